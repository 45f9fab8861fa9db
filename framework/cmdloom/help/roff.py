"""Plain text as roff input that shows just that text."""

import re
from collections.abc import Iterator

from cmdloom.help.blocks import Code, Inline, Line, Link
from cmdloom.help.wrapping import split_at_breaks
from cmdloom.i18n.messages import escape_controls

# Left alone, all but the backslash would become typographer's marks, which a shell does not take.
_SPECIAL = str.maketrans(
    {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}
)
# A line that starts with this character of no width is text, even if `.` or `'` comes next.
_TEXT = r"\&"
# Through a string, since `whatis` leaves those out but shows `\:` itself as a colon.
DEFINE_BREAK, _MAY_BREAK = r".ds Z \:", r"\*Z"
_WORD_OR_PART = re.compile(r"[^ ]{1,40} *| +")


def argument(text: str) -> str:
    """One argument of a macro."""
    return f'"{escape_controls(" ".join(text.split())).translate(_SPECIAL)}"'


def filled(line: Line) -> Iterator[str]:
    """Running text, with its own line breaks kept."""
    gap = None
    for text in "".join(map(_inline, line)).split("\n"):
        if text.strip():
            yield from [gap] if gap else []
            yield _TEXT + text.rstrip(" ")
            gap = ".br"
        elif gap:
            gap = ".sp"


def literal(text: str, bold: bool = False) -> Iterator[str]:
    """The lines of a display that is not filled."""
    for line in _inert(text).splitlines():
        shown = line.rstrip(" ").translate(_SPECIAL)
        yield _TEXT + (_bold(shown) if bold else shown)


def _inert(text: str) -> str:
    return escape_controls(text.expandtabs(4), keep="\n")


def _bold(text: str) -> str:
    return rf"\fB{text}\fR"


def _inline(part: Inline) -> str:
    if isinstance(part, Code | Link):
        return _bold(_breakable(escape_controls(part.text)))
    return "\n".join(map(_breakable, _inert(part if isinstance(part, str) else part.text).split("\n")))


def _breakable(text: str) -> str:
    """Formatters break only at spaces, of which Japanese, Chinese and long addresses have none."""
    pieces = (piece for whole in split_at_breaks(text) for piece in _WORD_OR_PART.findall(whole))
    marked = (piece.translate(_SPECIAL) + ("" if piece.endswith(" ") else _MAY_BREAK) for piece in pieces)
    return "".join(marked).removesuffix(_MAY_BREAK)

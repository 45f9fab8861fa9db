"""Escaping plain text for roff."""

import re
from collections.abc import Iterator

from cmdloom.help.blocks import Code, Inline, Line, Link
from cmdloom.help.wrapping import split_at_breaks
from cmdloom.i18n.messages import escape_controls

# Unescaped, all but the backslash would become typographic marks, which a shell does not accept.
_SPECIAL = str.maketrans(
    {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}
)
# A line that starts with this zero-width character is text, even if `.` or `'` follows.
_TEXT = r"\&"
# Defined as a string, since `whatis` omits strings but shows a direct `\:` as a colon.
DEFINE_BREAK, _MAY_BREAK = r".ds Z \:", r"\*Z"
_WORD_OR_PART = re.compile(r"[^ ]{1,40} *| +")


def argument(text: str) -> str:
    """One argument of a macro."""
    return f'"{escape_controls(" ".join(text.split())).translate(_SPECIAL)}"'


def filled(line: Line) -> Iterator[str]:
    """Text that roff may wrap, with its line breaks kept."""
    gap = None
    for text in "".join(map(_inline, line)).split("\n"):
        if text.strip():
            yield from [gap] if gap else []
            yield _TEXT + text.rstrip(" ")
            gap = ".br"
        elif gap:
            gap = ".sp"


def literal(text: str, bold: bool = False) -> Iterator[str]:
    """Lines that roff must not wrap."""
    for line in _escaped(text).splitlines():
        shown = line.rstrip(" ").translate(_SPECIAL)
        yield _TEXT + (_bold(shown) if bold else shown)


def _escaped(text: str) -> str:
    return escape_controls(text.expandtabs(4), keep="\n")


def _bold(text: str) -> str:
    return rf"\fB{text}\fR"


def _inline(part: Inline) -> str:
    if isinstance(part, Code | Link):
        return _bold(_breakable(escape_controls(part.text)))
    return "\n".join(map(_breakable, _escaped(part if isinstance(part, str) else part.text).split("\n")))


def _breakable(text: str) -> str:
    """Formatters break only at spaces, of which Japanese, Chinese and long addresses have none."""
    pieces = (piece for whole in split_at_breaks(text) for piece in _WORD_OR_PART.findall(whole))
    marked = (piece.translate(_SPECIAL) + ("" if piece.endswith(" ") else _MAY_BREAK) for piece in pieces)
    return "".join(marked).removesuffix(_MAY_BREAK)

"""Pages in the man(7) macros, for groff and mandoc alike."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from cmdloom.help import blocks
from cmdloom.help.blocks import Block, Code, Inline, Line, Link, Page, joined, plain_text
from cmdloom.help.manual import Manual, distinct_stems
from cmdloom.help.terminal import escaped, split_at_breaks
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.messages import escape_controls

# Unescaped, all but the backslash would become typographic marks, which a shell does not accept.
_SPECIAL = str.maketrans(
    {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}
)
# A line that starts with this zero-width character is text, even if `.` or `'` follows.
_TEXT = r"\&"
# Defined as a string, since `whatis` omits strings but shows a direct `\:` as a colon.
_DEFINE_BREAK, _MAY_BREAK = r".ds Z \:", r"\*Z"
_WORD_OR_PART = re.compile(r"[^ ]{1,40} *| +")
# A real date is not reproducible. groff (only it sets `.x`) needs none; mandoc needs one, and fills this in.
_PROLOGUE = [r".\" -*- coding: UTF-8 -*-", ".ds Dt $Mdocdate$", r".if \n(.x .ds Dt"]
# Without these, groff 1.23 turns justification and hyphenation back on at each paragraph.
_RAGGED = [".ds AD l", ".nr HY 0"]
# `.PP` after a heading causes a lint warning.
_REDUNDANT_BREAK = re.compile(r"^(\.S[HS] .*\n)\.PP\n", re.MULTILINE)
_INDENT = 4


def files(manual: Manual) -> Iterator[tuple[str, str]]:
    program = manual.pages[0].title
    pages = _with_main_first(manual.pages)
    stems = distinct_stems({page.name: re.sub(r"[^\w.+]+", "-", page.title).strip("-.") or "index" for page in pages})
    writer = _Writer(manual.say, stems, f"{program} {manual.version or ''}".strip())
    for page in pages:
        yield f"{stems[page.name]}.1", _REDUNDANT_BREAK.sub(r"\1", "".join(f"{line}\n" for line in writer.page(page)))


class _Writer(NamedTuple):
    say: Translator
    stems: Mapping[str, str]
    source: str

    def page(self, page: Page) -> Iterator[str]:
        say, stem = self.say, self.stems[page.name]
        yield from (*_PROLOGUE, *_RAGGED)
        yield rf'.TH {_argument(stem.upper())} 1 "\*(Dt" {_argument(self.source)} {_argument(say("man.manual"))}'
        yield from (".nh", ".ad l", _DEFINE_BREAK)
        yield from self._section(say("man.name"), [blocks.Paragraph([f"{stem} - {self._summary(page)}"])])
        usage = [block for block in page.blocks if isinstance(block, blocks.Usage)]
        yield from self._section(say("man.synopsis"), usage)
        opening, rest = _split([block for block in page.blocks if not isinstance(block, blocks.Usage)])
        yield from self._section(say("man.description"), opening)
        yield from self._blocks(rest)
        yield from self._section(say("man.see_also"), self._see_also(page))

    def _summary(self, page: Page) -> str:
        """One line, as `whatis` reads it."""
        first = page.blocks[0]
        about = plain_text(first.line) if isinstance(first, blocks.Paragraph) else self.say("help.all_commands")
        return " ".join((page.summary or about).split())

    def _see_also(self, page: Page) -> list[Block]:
        lines = (line for block in page.blocks if isinstance(block, blocks.Facts) for _, line in block.rows)
        linked = ["", *(part.target for line in lines for part in line if isinstance(part, Link))]
        names = dict.fromkeys(linked if page.name else self.stems)
        pages = [Code(f"{self.stems[name]}(1)") for name in names if name in self.stems and name != page.name]
        return [blocks.Paragraph(joined(pages, ", "))] if pages else []

    def _section(self, title: str, body: Sequence[Block]) -> Iterable[str]:
        return self._blocks([blocks.Heading([title]), *body]) if body else ()

    def _blocks(self, body: Sequence[Block]) -> Iterable[str]:
        return (line for block in body for line in self._block(block))

    def _block(self, block: Block) -> Iterable[str]:
        match block:
            case blocks.Heading([Code(text)]):
                return [f".SS {_argument(text)}"]
            case blocks.Heading(line):
                return [f".SH {_argument(plain_text(line).upper())}"]
            case blocks.Paragraph(line):
                return [".PP", *_filled(line)]
            case blocks.Footer(paragraphs):
                return self._section(self.say("man.notes"), paragraphs)
            case blocks.ForModels():
                return self._blocks(block.unfolded())
            case blocks.Usage(_, calls):
                return [line for name, *parts in calls for line in _call(name, parts)]
            case blocks.Facts(rows):
                return [line for label, text in rows for line in _entry([Code(label)], text)]
            case blocks.Table(_, rows, flexible):
                return [line for row in rows for line in _entry(self._tag(row, flexible), row[flexible])]
            case blocks.Sample(call, outcome):
                shown = [*_literal(f"$ {call}", bold=True), *_literal(outcome or "")]
                return [".PP", f".RS {_INDENT}", ".nf", *shown, ".fi", ".RE"]
            case blocks.Step():
                return self._step(block)

    def _step(self, step: blocks.Step) -> Iterator[str]:
        yield from (".PP", *_filled(step.title))
        for label, line in step.notes:
            yield from (".br", *_filled([self.say("labelled", label=label, text=""), *line]))
        if step.inner:
            yield from (f".RS {_INDENT}", *self._blocks(step.inner), ".RE")

    def _tag(self, row: Sequence[Line], flexible: int) -> Line:
        """A row's name, and its other short cells in brackets: a table would not fit a narrow terminal."""
        details = (plain_text(cell) for column, cell in enumerate(row) if column not in (0, flexible))
        return [*row[0], *(self.say("help.aside", text=text) for text in details if text)]


def _argument(text: str) -> str:
    """One argument of a macro."""
    return f'"{escape_controls(" ".join(text.split())).translate(_SPECIAL)}"'


def _filled(line: Line) -> Iterator[str]:
    """Text that roff may wrap, with its line breaks kept."""
    gap = None
    for text in "".join(map(_inline, line)).split("\n"):
        if text.strip():
            yield from [gap] if gap else []
            yield _TEXT + text.rstrip(" ")
            gap = ".br"
        elif gap:
            gap = ".sp"


def _literal(text: str, bold: bool = False) -> Iterator[str]:
    """Lines that roff must not wrap."""
    lines = (line.rstrip(" ").translate(_SPECIAL) for line in escaped(text).splitlines())
    return (_TEXT + (rf"\fB{line}\fR" if bold else line) for line in lines)


def _inline(part: Inline) -> str:
    if isinstance(part, Code | Link):
        return rf"\fB{_breakable(escape_controls(part.text))}\fR"
    return "\n".join(map(_breakable, escaped(plain_text([part])).split("\n")))


def _breakable(text: str) -> str:
    """Formatters break only at spaces, of which Japanese, Chinese and long addresses have none."""
    pieces = (piece for whole in split_at_breaks(text) for piece in _WORD_OR_PART.findall(whole))
    marked = (piece.translate(_SPECIAL) + ("" if piece.endswith(" ") else _MAY_BREAK) for piece in pieces)
    return "".join(marked).removesuffix(_MAY_BREAK)


def _with_main_first(pages: Sequence[Page]) -> Sequence[Page]:
    """When one command is the whole program, `man program` must show that command."""
    index, *commands = pages
    main = next((page for page in commands if page.title == index.title), None)
    if main is None:
        return pages
    opening, rest = _split(index.blocks)
    about = [block for block in opening if isinstance(block, blocks.Paragraph) and block not in main.blocks]
    merged = Page("", index.title, main.summary, [*about, *main.blocks, *rest])
    return [merged, *(page for page in commands if page is not main)]


def _split(body: Sequence[Block]) -> tuple[Sequence[Block], Sequence[Block]]:
    """The blocks before the first section, and the rest."""
    opening = list(takewhile(lambda block: not isinstance(block, blocks.Heading | blocks.ForModels), body))
    return opening, body[len(opening) :]


def _call(name: str, parts: Sequence[str]) -> list[str]:
    return [f".HP {_INDENT}", *_filled([Code(name), *(f" {part}" for part in parts)])]


def _entry(tag: Line, text: Line) -> list[str]:
    return [f".TP {_INDENT}", *_filled(tag), *_filled(text)]

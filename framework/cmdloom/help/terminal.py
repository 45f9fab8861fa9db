"""A help page as a terminal shows it, and the wrapping of text by its width in cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from math import ceil
from typing import NamedTuple

from cmdloom.help.blocks import (
    Badge,
    Block,
    Code,
    Facts,
    Footer,
    ForModels,
    Heading,
    Line,
    Link,
    Page,
    Paragraph,
    Sample,
    Step,
    Table,
    Usage,
    outline,
    plain_text,
)
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.characters import cell_width
from cmdloom.runtime.messages import escape_controls
from cmdloom.runtime.model import DESTRUCTIVE

_CLOSING = frozenset(
    "、。，．・：；？！）〕］｝〉》」』】〙〗”’…‥ー〜～々ゝゞヽヾぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶ％"
)
_ASCII_CLOSING = frozenset(",.;:!?)]}")
_OPENING = frozenset("（〔［｛〈《「『【〘〖“‘([{")
_LEAD = r" *(?:(?:[-*•]|\d{1,3}[.)]) +|・)?"
_ENDS_IN_NOTES = r"(.*?(?: |(?=（))|)(\([^()]*\)|（[^（）]*）)"
_AFTER_NOTE = r"(?<=; )(?! )|(?<=[；。])"

Spans = Sequence[tuple[str, str]]
"""The parts of a text, each with its style."""
_MAX_WIDTH, _MIN_WIDTH = 100, 30
_MIN_COLUMN_WIDTH = 24
_BELOW_MARGIN = 8
_NAMES_SHARE = 0.34
"""The most of a line that the names in a list may take from the descriptions."""
_INDENT = _GAP = "  "
_BOLD, _RED, _GREEN, _NAME, _PLACEHOLDER = "1", "31", "32", "1;36", "36"


def render_help(page: Page, say: Translator, columns: int, colour: bool) -> str:
    width = max(_MIN_WIDTH, min(columns, _MAX_WIDTH))
    return "\n".join(line.rstrip() for line in _Layout(page, say, width, colour).lines()) + "\n"


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells, except for a URL. Line breaks are kept, and an indent or a list's item hangs."""
    if "\n" not in text and cell_width(text) <= width:
        return [text.rstrip(" ")]
    return [line for part in text.split("\n") for line in _fill(split_at_breaks(part), width, _hanging(part, width))]


def split_at_breaks(text: str) -> Iterator[str]:
    """The unbreakable pieces, each with its trailing spaces."""
    start = 0
    for index in range(1, len(text)):
        if _may_break(text[index - 1], text[index], text[index + 1 : index + 2]):
            yield text[start:index]
            start = index
    yield text[start:]


def _wrap_with_notes(text: str, width: int) -> list[str]:
    """Like `wrap`, but brackets at the end stay on one line if they can, and else break between their notes."""
    found = None if "\n" in text or cell_width(text) <= width else re.fullmatch(_ENDS_IN_NOTES, text)
    if not found or _hanging(text, width):
        return wrap(text, width)
    notes = [found[2]] if cell_width(found[2]) <= width else re.split(_AFTER_NOTE, found[2])
    pieces = (
        piece for note in notes for piece in ([note] if cell_width(note.rstrip()) <= width else split_at_breaks(note))
    )
    return _fill([*split_at_breaks(found[1]), *pieces], width)


def _hanging(line: str, width: int) -> int:
    lead = re.match(_LEAD, line)
    return min(cell_width(lead[0]), width // 2) if lead else 0


def _fill(pieces: Iterable[str], width: int, hanging: int = 0) -> list[str]:
    """Join pieces into lines, splitting only those that are too wide. Pieces include their trailing space."""
    lines, used = [""], 0
    for piece in (part for whole in pieces for part in ([whole] if "://" in whole else _cut(whole, width - hanging))):
        if used > hanging and used + cell_width(piece.rstrip(" ")) > width:
            lines.append(" " * hanging)
            used = hanging
        lines[-1] += piece
        used += cell_width(piece)
    return [line.rstrip(" ") for line in lines]


def _restyled(lines: Iterable[str], spans: Spans) -> Iterator[Spans]:
    """Give the lines that were wrapped from `spans` their styles back. Wrapping changes only spaces and line breaks."""
    styles = (style for text, style in spans for char in text if char not in " \n")
    for line in lines:
        found: list[tuple[str, str]] = []
        for style, words in groupby(re.findall(" *[^ ]", line), key=lambda _: next(styles)):
            text = "".join(words)
            found += [(" " * (len(text) - len(text.lstrip(" "))), ""), (text.lstrip(" "), style)]
        yield found


def _cut(piece: str, width: int) -> Iterator[str]:
    start = used = 0
    if cell_width(piece.rstrip(" ")) > width:
        for index, char in enumerate(piece.rstrip(" ")):
            used += cell_width(char)
            if used > width and index > start:
                end = index
                while end > start + 1 and (piece[end] in _CLOSING or piece[end] in _ASCII_CLOSING):
                    end -= 1
                yield piece[start:end]
                start, used = end, cell_width(piece[end : index + 1])
    yield piece[start:]


def _may_break(before: str, char: str, after: str) -> bool:
    if char == " " or char in _CLOSING or before in _OPENING:
        return False
    if before == " ":
        return char not in _ASCII_CLOSING or after.isalnum()  # `.gitignore` may start a line.
    if char in _ASCII_CLOSING or (before.isascii() and char.isascii()):
        return False
    return cell_width(char) == 2 or (cell_width(before) == 2 and cell_width(char) == 1)


class _Row(NamedTuple):
    """A line of wrapped text with its escape codes, and its width without them."""

    text: str
    width: int

    def padded(self, width: int) -> str:
        return self.text + " " * (width - self.width)


def _escaped(text: str) -> str:
    return escape_controls(text.expandtabs(4), keep="\n")


def _width_of(line: Line) -> int:
    return max(map(cell_width, _escaped(plain_text(line)).split("\n")))


def _spans(line: Line) -> Iterator[tuple[str, str]]:
    for part in line:
        match part:
            case Badge(text, severity):
                yield _escaped(text), _RED if severity == DESTRUCTIVE else _GREEN
            case Code(text) if text.startswith("-") or text.isupper():
                yield from _syntax(text)
            case Code(text) | Link(text):
                yield _escaped(text), _NAME
            case str():
                yield _escaped(part), ""


def _syntax(text: str) -> Iterator[tuple[str, str]]:
    """Options and their placeholders."""
    for number, part in enumerate(re.split(r"((?<![\w-])-[^\s\[\]()=]+)", _escaped(text))):
        yield part, _NAME if number % 2 else _PLACEHOLDER


def _entries(table: Table) -> Sequence[Sequence[Line]]:
    """Long options stand under each other, to the right of the short ones."""
    names = "".join([f"\n{plain_text(name)}" for name, _ in table.rows])
    if not re.search(r"\n-[^-], --", names):
        return table.rows
    return [(["    ", *name] if plain_text(name).startswith("--") else name, about) for name, about in table.rows]


def _height(sizes: Counter[tuple[int, int]], width: int, margin: int) -> int:
    """About how many lines a list takes, given the widths of its names and descriptions."""
    return sum(
        count * max(1, (name + len(_GAP) > margin) + ceil(about / (width - margin)))
        for (name, about), count in sizes.items()
    )


class _Layout:
    def __init__(self, page: Page, say: Translator, width: int, colour: bool) -> None:
        self._page = page
        self._say = say
        self._width = width
        self._colour = colour
        self._margins: dict[tuple[object, ...], int] = {}

    def lines(self) -> Iterator[str]:
        """What follows a heading is indented under it."""
        page = self._page
        title = self._say("labelled", label=page.title, text=page.summary) if page.summary else page.title
        yield from self._bold([title], self._width)
        indent, before = "", None
        for block in page.blocks:
            if isinstance(block, Heading | Footer) or (isinstance(block, Facts) and block.stands_alone):
                indent = ""
            if not (lines := self._block(block, self._width - len(indent))):
                continue
            if not indent or (isinstance(before, Sample) and not isinstance(block, Sample)):
                yield ""
            yield from (indent + line for line in lines)
            indent, before = _INDENT if isinstance(block, Heading) else indent, block

    def _block(self, block: Block, width: int) -> Sequence[str]:
        match block:
            case Heading(line):
                return self._bold(line, width)
            case Paragraph(line):
                return self._text(line, width)
            case Footer(paragraphs):
                return [line for paragraph in paragraphs for line in ("", *self._block(paragraph, width))][1:]
            case ForModels():
                return []  # Only published pages have it.
            case Usage(label, calls):
                return list(self._usage(self._label(label), calls, width))
            case Facts(rows):
                return list(self._facts(rows, width))
            case Table(headers, rows, flexible):
                return list(self._list(block, width) if len(headers) == 2 else self._columns(rows, flexible, width))
            case Sample(call, outcome):
                first, *rest = self._text([call], width - 4)
                result = [] if outcome is None else self._text([outcome], width)
                return [f"$ {first}", *(f"    {line}" for line in rest), *result]
            case Step():
                return [line for depth, step in outline(block) for line in self._step(step, _INDENT * depth, width)]

    def _step(self, step: Step, indent: str, width: int) -> Iterator[str]:
        width = max(width - len(indent), _MIN_COLUMN_WIDTH)
        yield from (indent + line for line in self._text(step.title, width))
        for label, keys in step.notes:
            note = self._text([self._label(label), *keys], width - len(_INDENT * 2))
            yield from (indent + _INDENT * 2 + line for line in note)

    def _label(self, label: str) -> str:
        return self._say("labelled", label=label, text="")

    def _usage(self, label: str, calls: Sequence[Sequence[str]], width: int) -> Iterator[str]:
        margin = cell_width(label)
        for index, (name, *parts) in enumerate(calls):
            lines = _fill((_escaped(part) + " " for part in (name, *parts)), width - margin, len(_INDENT))
            rows = self._painted(lines, [(_escaped(name), _NAME), *_syntax(" ".join(parts))])
            yield from self._beside(None if index else self._rows([(label, _BOLD)], width)[0], rows, margin)

    def _facts(self, rows: Sequence[tuple[str, Line]], width: int) -> Iterator[str]:
        margin = max((cell_width(self._label(label)) for label, _ in rows), default=0)
        margin = margin if width - margin >= _MIN_COLUMN_WIDTH else len(_INDENT * 2)
        for label, line in rows:
            yield from self._entry([(self._label(label), _BOLD)], line, margin, width, gap=0)

    def _list(self, table: Table, width: int) -> Iterator[str]:
        """Names with descriptions. The lists of one kind share a margin, and a longer name gets a line of its own."""
        if (kind := (width, *table.headers)) not in self._margins:
            alike = (each for each in self._page.blocks if isinstance(each, Table) and each.headers == table.headers)
            self._margins[kind] = self._margin([entry for each in alike for entry in _entries(each)], width)
        for name, about in _entries(table):
            yield from self._entry(list(_spans(name)), about, self._margins[kind], width, len(_GAP))

    def _margin(self, entries: Sequence[Sequence[Line]], width: int) -> int:
        """Where descriptions start. They go under their names if that takes fewer lines."""
        sizes = Counter([(_width_of(name), _width_of(about)) for name, about in entries])
        most = min(self._width * _NAMES_SHARE, width - _MIN_COLUMN_WIDTH - len(_GAP))
        beside = max([len(_INDENT * 2), *(name for name, _ in sizes if name <= most)]) + len(_GAP)
        return min(beside, _BELOW_MARGIN, key=lambda margin: _height(sizes, width, margin))

    def _entry(self, name: Spans, about: Line, margin: int, width: int, gap: int) -> Iterator[str]:
        *above, last = self._rows(name, width)
        rows = self._rows(list(_spans(about)), width - margin, _wrap_with_notes) if plain_text(about) else []
        fits = bool(rows) and last.width + gap <= margin
        yield from (row.text for row in (above if fits else [*above, last]))
        yield from self._beside(last if fits else None, rows, margin)

    def _beside(self, name: _Row | None, rows: Sequence[_Row], margin: int) -> Iterator[str]:
        for number, row in enumerate(rows):
            yield (name.padded(margin) if name and not number else " " * margin) + row.text

    def _columns(self, rows: Sequence[Sequence[Line]], flexible: int, width: int) -> Iterator[str]:
        widths = [max(map(_width_of, column)) for column in zip(*rows, strict=True)]
        if not widths:
            return
        room = width - sum(widths) + widths[flexible] - len(_GAP) * (len(widths) - 1)
        is_stacked = room < min(widths[flexible], _MIN_COLUMN_WIDTH)
        widths[flexible] = min(room, widths[flexible])
        for row in rows:
            if is_stacked:
                others = [part for index, cell in enumerate(row) if index != flexible for part in (*cell, _GAP)]
                yield from self._entry(list(_spans(others)), row[flexible], len(_INDENT * 2), width, gap=width)
                continue
            cells = (self._rows(list(_spans(cell)), limit) for cell, limit in zip(row, widths, strict=True))
            for parts in zip_longest(*cells, fillvalue=_Row("", 0)):
                yield _GAP.join(map(_Row.padded, parts, widths))

    def _bold(self, line: Line, width: int) -> list[str]:
        return [row.text for row in self._rows([(_escaped(plain_text(line)), _BOLD)], width)]

    def _text(self, line: Line, width: int) -> list[str]:
        return [row.text for row in self._rows(list(_spans(line)), width)]

    def _rows(self, spans: Spans, width: int, wrapper: Callable[[str, int], list[str]] = wrap) -> list[_Row]:
        return self._painted(wrapper("".join(text for text, _ in spans), width), spans)

    def _painted(self, lines: Sequence[str], spans: Spans) -> list[_Row]:
        texts: Iterable[str] = lines
        if self._colour:
            texts = (
                "".join(f"\x1b[{style}m{text}\x1b[0m" if style else text for text, style in line)
                for line in _restyled(lines, spans)
            )
        return list(map(_Row, texts, map(cell_width, lines)))

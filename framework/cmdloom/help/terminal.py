"""A help page as a terminal shows it, and the wrapping of text by its width in cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, zip_longest
from math import ceil

from cmdloom.help import blocks
from cmdloom.help.blocks import Badge, Block, Code, Line, Link, Page, plain_text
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

_Spans = Iterable[tuple[str, str]]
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
    pieces = ([note] if cell_width(note.rstrip()) <= width else split_at_breaks(note) for note in notes)
    return _fill(chain(split_at_breaks(found[1]), *pieces), width)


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


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _visible_width(text))


def _visible_width(text: str) -> int:
    return cell_width(re.sub("\x1b[^m]*m", "", text) if "\x1b" in text else text)


def _beside(name: str, lines: Sequence[str], margin: int) -> list[str]:
    return [_padded("" if number else name, margin) + line for number, line in enumerate(lines)]


def _painted(line: str, styles: Iterator[str]) -> Iterator[str]:
    """`styles` has one for each character that is not a space: wrapping changes only spaces and line breaks."""
    for style, characters in groupby(re.findall(" *[^ ]", line), key=lambda _: next(styles)):
        text = "".join(characters)
        words = text.lstrip(" ")
        yield f"{text.removesuffix(words)}\x1b[{style}m{words}\x1b[0m" if style else text


def escaped(text: str) -> str:
    return escape_controls(text.expandtabs(4), keep="\n")


def _width_of(line: Line) -> int:
    return max(map(cell_width, escaped(plain_text(line)).split("\n")))


def _spans(line: Line) -> _Spans:
    for part in line:
        match part:
            case Badge(text, severity):
                yield escaped(text), _RED if severity == DESTRUCTIVE else _GREEN
            case Code(text) if text.startswith("-") or text.isupper():
                yield from _syntax(text)
            case Code(text) | Link(text):
                yield escaped(text), _NAME
            case str():
                yield escaped(part), ""


def _syntax(text: str) -> _Spans:
    """Options and their placeholders."""
    for number, part in enumerate(re.split(r"((?<![\w-])-[^\s\[\]()=]+)", escaped(text))):
        yield part, _NAME if number % 2 else _PLACEHOLDER


def _entries(table: blocks.Table) -> Sequence[Sequence[Line]]:
    """Long options stand under each other, to the right of the short ones."""
    names = "".join([f"\n{plain_text(name)}" for name, _ in table.rows])
    if not re.search(r"\n-[^-], --", names):
        return table.rows
    return [(["    ", *name] if plain_text(name).startswith("--") else name, about) for name, about in table.rows]


def _height(sizes: Counter[tuple[int, int]], width: int, margin: int) -> int:
    """About how many lines a list takes, given the widths of its names and descriptions."""
    lines = {(name, about): (name + len(_GAP) > margin) + ceil(about / (width - margin)) for name, about in sizes}
    return sum(count * max(1, lines[size]) for size, count in sizes.items())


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
        yield from self._block(blocks.Heading([title]), self._width)
        indent, before = "", None
        for block in page.blocks:
            stands_alone = isinstance(block, blocks.Facts) and block.stands_alone
            indent = "" if stands_alone or isinstance(block, blocks.Heading | blocks.Footer) else indent
            if not (lines := self._block(block, self._width - len(indent))):
                continue
            if not indent or (isinstance(before, blocks.Sample) and not isinstance(block, blocks.Sample)):
                yield ""
            yield from (indent + line for line in lines)
            indent, before = _INDENT if isinstance(block, blocks.Heading) else indent, block

    def _block(self, block: Block, width: int) -> Sequence[str]:
        match block:
            case blocks.Heading(line):
                return self._text([(escaped(plain_text(line)), _BOLD)], width)
            case blocks.Paragraph(line):
                return self._text(_spans(line), width)
            case blocks.Footer(paragraphs):
                return [line for paragraph in paragraphs for line in ("", *self._block(paragraph, width))][1:]
            case blocks.ForModels():
                return []  # Only published pages have it.
            case blocks.Usage(label, calls):
                return list(self._usage(self._label(label), calls, width))
            case blocks.Facts(rows):
                margin = max((cell_width(self._label(label)) for label, _ in rows), default=0)
                margin = margin if width - margin >= _MIN_COLUMN_WIDTH else len(_INDENT * 2)
                entries = (self._entry([(self._label(label), _BOLD)], line, margin, width, 0) for label, line in rows)
                return list(chain.from_iterable(entries))
            case blocks.Table(headers, rows, flexible):
                return list(self._list(block, width) if len(headers) == 2 else self._columns(rows, flexible, width))
            case blocks.Sample(call, outcome):
                result = [] if outcome is None else self._text(_spans([outcome]), width)
                first, *rest = self._text(_spans([call]), width - 4)
                return [f"$ {first}", *_beside("", rest, 4), *result]
            case blocks.Step(_, title, notes, inner):
                lines = self._text(_spans(title), width)
                for label, keys in notes:
                    lines += _beside("", self._text(_spans([self._label(label), *keys]), width - 4), 4)
                for step in inner:
                    lines += _beside("", self._block(step, max(width - 2, _MIN_COLUMN_WIDTH)), 2)
                return lines

    def _label(self, label: str) -> str:
        return self._say("labelled", label=label, text="")

    def _usage(self, label: str, calls: Sequence[Sequence[str]], width: int) -> Iterator[str]:
        margin = cell_width(label)
        for index, (name, *parts) in enumerate(calls):
            lines = _fill((escaped(part) + " " for part in (name, *parts)), width - margin, len(_INDENT))
            lines = self._styled(lines, [(escaped(name), _NAME), *_syntax(" ".join(parts))])
            yield from _beside("" if index else self._text([(label, _BOLD)], width)[0], lines, margin)

    def _list(self, table: blocks.Table, width: int) -> Iterator[str]:
        """Names with descriptions. The lists of one kind share a margin, and a longer name gets a line of its own."""
        if (kind := (width, *table.headers)) not in self._margins:
            tables = (block for block in self._page.blocks if isinstance(block, blocks.Table))
            alike = (each for each in tables if each.headers == table.headers)
            self._margins[kind] = self._margin([entry for each in alike for entry in _entries(each)], width)
        for name, about in _entries(table):
            yield from self._entry(_spans(name), about, self._margins[kind], width, len(_GAP))

    def _margin(self, entries: Sequence[Sequence[Line]], width: int) -> int:
        """Where descriptions start. They go under their names if that takes fewer lines."""
        sizes = Counter([(_width_of(name), _width_of(about)) for name, about in entries])
        most = min(self._width * _NAMES_SHARE, width - _MIN_COLUMN_WIDTH - len(_GAP))
        beside = max([len(_INDENT * 2), *(name for name, _ in sizes if name <= most)]) + len(_GAP)
        return min(beside, _BELOW_MARGIN, key=lambda margin: _height(sizes, width, margin))

    def _entry(self, name: _Spans, about: Line, margin: int, width: int, gap: int) -> list[str]:
        *above, last = self._text(name, width)
        lines = self._text(_spans(about), width - margin, _wrap_with_notes) if plain_text(about) else []
        if lines and _visible_width(last) + gap <= margin:
            return [*above, *_beside(last, lines, margin)]
        return [*above, last, *_beside("", lines, margin)]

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
                yield from self._entry(_spans(others), row[flexible], len(_INDENT * 2), width, gap=width)
                continue
            cells = (self._text(_spans(cell), limit) for cell, limit in zip(row, widths, strict=True))
            yield from (_GAP.join(map(_padded, parts, widths)) for parts in zip_longest(*cells, fillvalue=""))

    def _text(self, spans: _Spans, width: int, wrapper: Callable[[str, int], list[str]] = wrap) -> list[str]:
        spans = list(spans)
        return self._styled(wrapper("".join(text for text, _ in spans), width), spans)

    def _styled(self, lines: list[str], spans: _Spans) -> list[str]:
        """Give the lines that were wrapped from `spans` their styles back."""
        styles = (style for text, style in spans for char in text if char not in " \n")
        return ["".join(_painted(line, styles)) for line in lines] if self._colour else lines

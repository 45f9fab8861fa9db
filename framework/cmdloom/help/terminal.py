"""A help page as a terminal shows it."""

from collections.abc import Iterator, Sequence

from cmdloom.help.blocks import (
    Badge,
    Block,
    Facts,
    Footer,
    Heading,
    Line,
    Page,
    Paragraph,
    Sample,
    Step,
    Table,
    Usage,
    outline,
    plain_text,
)
from cmdloom.help.wrapping import fill, wrap
from cmdloom.i18n.cells import cell_width
from cmdloom.i18n.messages import escape_controls
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import DESTRUCTIVE

_MAX_WIDTH, _MIN_WIDTH = 100, 30
_MIN_COLUMN_WIDTH = 24
_INDENT = _GAP = "  "
_BOLD, _RED, _GREEN = "1", "31", "32"


def render_help(page: Page, say: Translator, columns: int, colour: bool) -> str:
    width = max(_MIN_WIDTH, min(columns, _MAX_WIDTH))
    return "\n".join(line.rstrip() for line in _Layout(say, width, colour).page(page)) + "\n"


def _escaped(line: Line) -> str:
    return escape_controls(plain_text(line).expandtabs(4), keep="\n")


class _Layout:
    def __init__(self, say: Translator, width: int, colour: bool) -> None:
        self._say = say
        self._width = width
        self._colour = colour

    def page(self, page: Page) -> Iterator[str]:
        """What follows a heading is indented under it."""
        title = self._say("labelled", label=page.title, text=page.summary) if page.summary else page.title
        yield from (self._styled(line, _BOLD) for line in wrap(_escaped([title]), self._width))
        indent, before = "", None
        for block in page.blocks:
            closes_page = block is page.blocks[-1] and isinstance(block, Paragraph) and isinstance(before, Table)
            if isinstance(block, Heading | Footer) or closes_page:
                indent = ""
            if not indent or (isinstance(before, Sample) and not isinstance(block, Sample)):
                yield ""
            yield from (indent + line for line in self._block(block, self._width - len(indent)))
            indent, before = _INDENT if isinstance(block, Heading) else indent, block

    def _block(self, block: Block, width: int) -> Sequence[str]:
        match block:
            case Heading(line):
                return [self._styled(part, _BOLD) for part in wrap(_escaped(line), width)]
            case Paragraph(line):
                return wrap(_escaped(line), width)
            case Footer(paragraphs):
                return [line for paragraph in paragraphs for line in ("", *self._block(paragraph, width))][1:]
            case Usage(label, calls):
                return list(self._usage(self._label(label), calls, width))
            case Facts(rows):
                gap = " " if self._label("").endswith(" ") else ""
                return self._columns([[[self._label(label).rstrip()], line] for label, line in rows], 1, width, gap)
            case Table(_, rows, flexible):
                return self._columns(rows, flexible, width, _GAP)
            case Sample(call, outcome):
                first, *rest = wrap(_escaped([call]), width - 4)
                result = [] if outcome is None else wrap(_escaped([outcome]), width)
                return [f"$ {first}", *(f"    {line}" for line in rest), *result]
            case Step():
                return [line for depth, step in outline(block) for line in self._step(step, _INDENT * depth, width)]

    def _step(self, step: Step, indent: str, width: int) -> Iterator[str]:
        width = max(width - len(indent), _MIN_COLUMN_WIDTH)
        yield from (indent + line for line in wrap(_escaped(step.title), width))
        for label, keys in step.notes:
            note = wrap(self._label(label) + _escaped(keys), width - len(_INDENT * 2))
            yield from (indent + _INDENT * 2 + line for line in note)

    def _label(self, label: str) -> str:
        return self._say("labelled", label=label, text="")

    def _usage(self, label: str, calls: Sequence[Sequence[str]], width: int) -> Iterator[str]:
        margin = " " * cell_width(label)
        for index, call in enumerate(calls):
            first, *rest = fill((_escaped([part]) + " " for part in call), width - len(margin) - len(_INDENT))
            yield (margin if index else label) + first
            yield from (margin + _INDENT + line for line in rest)

    def _columns(self, rows: Sequence[Sequence[Line]], flexible: int, width: int, gap: str) -> list[str]:
        texts = [[_escaped(cell) for cell in row] for row in rows]
        columns = zip(*texts, strict=True)
        widths = [max(cell_width(line) for cell in column for line in cell.split("\n")) for column in columns]
        if not widths:
            return []
        room = width - sum(widths) + widths[flexible] - len(gap) * (len(widths) - 1)
        if room < min(widths[flexible], _MIN_COLUMN_WIDTH):
            return [line for row in texts for line in _stacked(row, flexible, width)]
        widths[flexible] = min(room, widths[flexible])
        lines = []
        for row, cells in zip(rows, texts, strict=True):
            wrapped = [wrap(cell, limit) for cell, limit in zip(cells, widths, strict=True)]
            for index in range(max(map(len, wrapped))):
                parts = ("".join(cell[index : index + 1]) for cell in wrapped)
                lines.append(gap.join(map(self._cell, parts, row, widths)))
        return lines

    def _cell(self, text: str, source: Line, width: int) -> str:
        padding = " " * (width - cell_width(text))
        if source and isinstance(badge := source[0], Badge) and text.startswith(badge.text):
            style = _RED if badge.severity == DESTRUCTIVE else _GREEN
            text = self._styled(badge.text, style) + text[len(badge.text) :]
        return text + padding

    def _styled(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and text else text


def _stacked(cells: Sequence[str], flexible: int, width: int) -> Iterator[str]:
    """A row whose long text goes under the rest, when they don't fit side by side."""
    yield from wrap(_GAP.join(cell for index, cell in enumerate(cells) if index != flexible), width)
    if cells[flexible]:
        yield from (_INDENT * 2 + line for line in wrap(cells[flexible], width - len(_INDENT * 2)))

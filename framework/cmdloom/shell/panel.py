"""Laying out the rows under the prompt. Text is only ever paired with a style, never read as markup."""

from collections.abc import Iterator, Sequence

from cmdloom.help.parameters import explanation
from cmdloom.help.wrapping import wrap
from cmdloom.i18n.cells import cell_width
from cmdloom.i18n.messages import escape_controls
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import Form, Parameter
from cmdloom.parsing.partial import CallPreview
from cmdloom.parsing.usage import metavar, usage_part, usage_parts
from cmdloom.shell.advice import Advice
from cmdloom.shell.search import Choice
from cmdloom.types.base import type_label
from cmdloom.types.options import long_option

Row = list[tuple[str, str]]

STYLES = {
    "prompt": "bold ansicyan",
    "label": "ansicyan",
    "marked": "bold reverse",
    "current": "bold underline ansicyan",
    "faint": "dim",
    "problem": "ansired",
    "destructive": "ansired",
    "non-destructive": "ansigreen",
}
_MAX_CHOICES, _MAX_FORMS, _MAX_LINES = 10, 5, 2
_MAX_TITLE_WIDTH, _MIN_DESCRIPTION_WIDTH = 28, 20
_MARGIN = _GAP = "  "


class Panel:
    def __init__(self, say: Translator, width: int, height: int) -> None:
        self._say = say
        self._width = max(width - len(_MARGIN) - 1, 1)
        self._height = height

    def rows(self, advice: Advice, marked: int) -> list[Row]:
        rows = list(self._hints(advice.call, advice.preview)) if advice.preview else []
        if advice.nothing_found:
            rows += self._wrapped("faint", self._say("shell.no_match"))
        if advice.choices:
            rows += self._menu(advice.choices, marked, self._height - len(rows))
        return [[("", _MARGIN), *_clipped_row(row, self._width)] for row in rows[: self._height]]

    def _hints(self, call: str, preview: CallPreview) -> Iterator[Row]:
        say = self._say
        for form, current in preview.forms[:_MAX_FORMS]:
            yield from self._usage(call, form, current)
        if len(preview.forms) > _MAX_FORMS:
            yield [("faint", "...")]
        if preview.problem:
            yield from self._wrapped("problem", say.render(preview.problem))
        currents = (current for _, current in preview.forms[:_MAX_FORMS] if current)
        for text in dict.fromkeys(map(self._about, currents)):
            yield from self._wrapped("", text)

    def _usage(self, call: str, form: Form, current: Parameter | None) -> list[Row]:
        parts = usage_parts(form.signature, self._say)
        highlighted = usage_part(current) if current else None
        if highlighted and highlighted not in parts:
            # It is a group's, or one of those that `[OPTIONS]` stands for.
            parts.insert(int(f"[{self._say('usage.options')}]" in parts), highlighted)
        rows: list[Row] = [[("faint", call)]]
        for part in parts:
            if sum(cell_width(text) for _, text in rows[-1]) + 1 + cell_width(part) > self._width:
                rows.append([("", " ")])
            rows[-1] += [("", " "), ("current" if part == highlighted else "faint", _escaped(part))]
        return rows

    def _about(self, parameter: Parameter) -> str:
        say = self._say
        name = long_option(parameter) if parameter.option else metavar(parameter)
        label, text = name + say("help.aside", text=say.render(type_label(parameter))), explanation(parameter, say)
        return say("labelled", label=label, text=text) if text else label

    def _wrapped(self, style: str, text: str) -> list[Row]:
        lines = wrap(_escaped(text), self._width)
        if len(lines) > _MAX_LINES:
            lines[_MAX_LINES - 1 :] = [_clipped(lines[_MAX_LINES - 1] + "...", self._width)]
        return [[(style, line)] for line in lines]

    def _menu(self, choices: Sequence[Choice], marked: int, room: int) -> list[Row]:
        size = max(1, min(_MAX_CHOICES, room - _MAX_LINES - 1))
        first = marked - marked % size
        page = choices[first : first + size]
        widths = self._widths(page)
        rows = [self._row(choice, widths, index == marked) for index, choice in enumerate(page, first)]
        description = _escaped(choices[marked].description)
        if cell_width(description) > widths[-1]:
            rows += self._wrapped("", description)
        return [*rows, [("faint", f"{marked + 1}/{len(choices)}{_GAP}{self._say('shell.keys')}")]]

    def _cells(self, choice: Choice) -> list[str]:
        severity = self._say(f"severity.{choice.severity}") if choice.severity else ""
        return [_escaped(text) for text in (choice.label, choice.title, severity, choice.description)]

    def _widths(self, page: Sequence[Choice]) -> list[int]:
        """Shrinks the description first, then the human name, then the name; never the severity."""
        label, title, severity, _ = (
            max(map(cell_width, column)) for column in zip(*map(self._cells, page), strict=True)
        )
        room = self._width - (severity and severity + len(_GAP))
        label = max(1, min(label, room))
        title = max(0, min(title, _MAX_TITLE_WIDTH, room - label - len(_GAP)))
        left = room - label - (title and title + len(_GAP)) - len(_GAP)
        return [label, title, severity, left if left >= _MIN_DESCRIPTION_WIDTH else 0]

    def _row(self, choice: Choice, widths: Sequence[int], is_marked: bool) -> Row:
        styles = ("label,marked" if is_marked else "label", "", choice.severity, "faint")
        row: Row = []
        for style, text, width in zip(styles, self._cells(choice), widths, strict=True):
            if width:
                shown = _clipped(text, width)
                row += [(style, shown + " " * (width - cell_width(shown))), ("", _GAP)]
        return row[:-1]


def _escaped(text: str) -> str:
    return escape_controls(" ".join(text.split())).encode(errors="replace").decode()


def _clipped(text: str, width: int) -> str:
    if cell_width(text) <= width:
        return text
    ending = "..." if width > 5 else ""
    kept = text[: max(width, 0)]
    while kept and cell_width(kept + ending) > width:
        kept = kept[:-1]
    return kept + ending


def _clipped_row(row: Row, width: int) -> Iterator[tuple[str, str]]:
    for style, text in row:
        shown = _clipped(text, width)
        width -= cell_width(shown)
        yield style, shown

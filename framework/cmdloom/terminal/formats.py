"""The formats of `--output`."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, takewhile, zip_longest
from types import SimpleNamespace
from typing import Any, TextIO

from cmdloom.environment import has_colour, is_terminal, terminal_width
from cmdloom.help.terminal import wrap
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.characters import cell_width, padded, shares
from cmdloom.runtime.messages import Message, escape_controls, quoted
from cmdloom.runtime.model import Parameter, parameter_name
from cmdloom.runtime.results import as_items, as_mapping, as_records, is_renderable, plain_data, plain_text
from cmdloom.runtime.types import MAX_DEPTH
from cmdloom.terminal.console import as_line, is_utf8

_GAP = "   "
_NARROWEST = 2  # One wide character.
_SPARE_CELLS = 10
"""The least room that a generator's column keeps for wider values, if the terminal has it."""
_ONE_LINE = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False)
_INDENTED = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False, indent=2)
_YAML_ITEMS = 100
_YAML_NUMBER = r"[-+]?(0[oxb][0-9a-fA-F_]+|([0-9][0-9_]*(\.[0-9_.]*)?|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?)\Z"
_BEYOND_LIBYAML = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")
"""libyaml refuses surrogates, and escapes emoji."""
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[-+]([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_ECHO = SimpleNamespace(write=str)
"""A file with which `writerow` returns its line."""


@dataclass
class Format:
    """Formats the output of one run. After a method has raised, it can be called again with other data."""

    stream: TextIO | None
    fields: Mapping[str, Parameter]
    """Those that `returns` declares for a row."""
    labels: Mapping[str, str]
    say: Translator
    after_items = ""

    def item(self, value: Any) -> str | bytes:
        """The output for a generator's next item."""
        raise NotImplementedError

    def whole(self, value: Any) -> Sequence[str | bytes]:
        """The output for a whole result, in one or more parts."""
        raise NotImplementedError

    def no_items(self) -> str:
        """The output for a generator that gave nothing."""
        return "".join(map(str, self.whole([])))


class Text(Format):
    _keys: Sequence[Any] = ()
    """Of the rows so far. On a terminal, the next three have an entry for each."""
    _widest: Sequence[int] = ()
    _widths: Sequence[int] = ()
    _is_numeric: Sequence[bool] = ()

    def item(self, value: Any) -> str | bytes:
        if (row := _as_row(value)) is not None:
            return self._table([row], is_streamed=True)
        return "" if value is None else self._line(value)

    def whole(self, value: Any) -> Sequence[str | bytes]:
        if is_renderable(value):
            return [self._line(value)]
        if (mapping := as_mapping(value)) is not None:
            pairs = zip(self._headings(mapping), map(self._cell_writer(), mapping.values()), strict=True)
            return ["".join(f"{key}: {item}".rstrip(" ") + "\n" for key, item in pairs)]
        if (items := as_items(value)) is None:
            return self._lines([] if value is None else [value])
        if not items and is_terminal(self.stream):
            return [as_line(self.say("output.empty"), self.stream)]
        rows = list(takewhile(lambda row: row is not None, map(_as_row, items)))
        return [self._table(rows, is_streamed=False)] if len(rows) == len(items) else self._lines(items)

    def no_items(self) -> str:
        """Without declared fields it may be no table, but a command that had nothing to report."""
        return super().no_items() if self.fields else ""

    def _cell_writer(self) -> Callable[[Any], str]:
        return _cell_for_reading if is_terminal(self.stream) else _cell

    def _lines(self, items: list[Any]) -> list[str | bytes]:
        kinds = set(map(type, items))
        is_simple = kinds <= {str, int, float}
        if not is_simple and any(isinstance(item, bytes | bytearray) or is_renderable(item) for item in items):
            return list(map(self._line, items))
        texts = items if kinds == {str} else list(map(str if is_simple else plain_text, items))
        if all(map(str.isprintable, texts)):
            return ["\n".join([*texts, ""])]
        return ["".join([as_line(text, self.stream) for text in texts])]

    def _line(self, value: Any) -> str | bytes:
        if is_renderable(value):
            from cmdloom.runtime.rendering import as_plain_text, for_terminal

            return for_terminal(value, self.stream) if is_terminal(self.stream) else as_plain_text(value) + "\n"
        return bytes(value) if isinstance(value, bytes | bytearray) else as_line(plain_text(value), self.stream)

    def _headings(self, keys: Iterable[Any]) -> list[str]:
        labels = self.labels if self.labels and is_terminal(self.stream) else {}
        return [_cell(labels.get(parameter_name(str(key)), key) if labels else key) for key in keys]

    def _table(self, rows: Sequence[Any], is_streamed: bool) -> str:
        """The next rows of the table. A new key brings a new header."""
        hidden = {name for name, field in self.fields.items() if field.hidden}
        every = dict.fromkeys(chain(self._keys, *rows))
        if not (keys := [key for key in every if not (hidden and parameter_name(str(key)) in hidden)]):
            return ""
        values = [[row.get(key) for row in rows] for key in keys]
        cells = list(zip(*(map(self._cell_writer(), column) for column in values), strict=True))
        if is_terminal(self.stream):
            numeric = {int, float} if is_streamed else {int, float, type(None)}
            is_numeric = [set(map(type, column)) <= numeric for column in values]
            lines = [*self._header(self._headings(keys), cells, is_numeric, is_streamed), *map(self._row, cells)]
        else:
            lines = list(map("\t".join, cells if keys == self._keys else [self._headings(keys), *cells]))
        self._keys = keys
        return "\n".join([*lines, ""])

    def _header(
        self, headings: list[str], cells: Sequence[Sequence[str]], is_numeric: list[bool], is_streamed: bool
    ) -> list[str]:
        """Rows that outgrow their columns bring a wider header. Redrawing could erase what the handler printed."""
        needed = [max(map(cell_width, column)) for column in zip(headings, *cells, strict=True)]
        self._widest = [max(pair) for pair in zip_longest(needed, self._widest, fillvalue=0)]
        columns, gaps = terminal_width(self.stream), len(_GAP) * (len(headings) - 1)
        widths = shares(self._widest, columns - gaps, _NARROWEST)
        if all(min(need, most) <= has for need, most, has in zip_longest(needed, widths, self._widths, fillvalue=-1)):
            return []
        if is_streamed:
            spare = max(0, columns - gaps - sum(widths)) // len(widths)
            widths = [width + min(spare, max(_SPARE_CELLS, width)) for width in widths]
            if not is_numeric[-1]:
                widths[-1] += max(0, columns - gaps - sum(widths))
        above = [""] if self._widths else []
        self._widths, self._is_numeric = widths, is_numeric
        style = "\x1b[1m{}\x1b[0m" if has_colour(self.stream) else "{}"
        rule = ("─" if is_utf8(self.stream) else "-") * min(columns, sum(widths) + gaps)
        return [*above, *map(style.format, self._row(headings).split("\n")), rule]

    def _row(self, cells: Sequence[str]) -> str:
        """One line, or more if a cell is wrapped."""
        aligned = list(map(_aligned, cells, self._widths, self._is_numeric))
        if "\n" not in (line := _GAP.join(aligned)):
            return line.rstrip(" ")
        lines = zip_longest(*(cell.split("\n") for cell in aligned), fillvalue="")
        return "\n".join(_GAP.join(map(padded, parts, self._widths)).rstrip(" ") for parts in lines)


def _aligned(text: str, width: int, to_right: bool) -> str:
    """One or more lines of `width` cells; only a URL may be longer."""
    spare = width - cell_width(text)
    if spare >= 0:
        return " " * spare + text if to_right else text + " " * spare
    return "\n".join([padded(line, width) for line in wrap(text, width)])


def _as_row(value: Any) -> Mapping[Any, Any] | None:
    return value if type(value) is dict else None if is_renderable(value) else as_mapping(value)


def _cell(value: Any) -> str:
    return escape_controls(plain_text(value))


def _cell_for_reading(value: Any) -> str:
    """A list of texts or numbers has only commas."""
    if isinstance(value, str | int | float | None) or (items := as_items(value)) is None:
        return _cell(value)
    data = plain_data(items)
    return ", ".join(map(_cell, data)) if set(map(type, data)) <= {str, int, float} else _cell(data)


class Json(Format):
    after_items = "]\n"
    _lead = "[ "

    def item(self, value: Any) -> str:
        """The comma comes first, so that each item is a whole line before the next is known."""
        text, self._lead = self._lead + self._line(value), ", "
        return text

    def whole(self, value: Any) -> list[str]:
        encoder = _INDENTED if is_terminal(self.stream) else _ONE_LINE
        if _is_json(iter([value])):  # Copying a large result with `plain_data` would double the time.
            with suppress(ValueError):  # It has `nan` or `inf`.
                return [self._encoded(value, encoder)]
        return [self._encoded(plain_data(value), encoder)]

    def _line(self, value: Any) -> str:
        return self._encoded(plain_data(value), _ONE_LINE)

    def _encoded(self, data: Any, encoder: json.JSONEncoder) -> str:
        """Escaped to ASCII if the stream is not UTF-8 or the text has unprintable characters."""
        text = encoder.encode(data)
        if text.isascii():
            is_safe = "\x7f" not in text  # JSON escapes the other control characters.
        else:
            is_safe = is_utf8(self.stream) and text.replace("\n", "").replace("\u3000", "").isprintable()
        return (text if is_safe else json.dumps(data, indent=encoder.indent)) + "\n"


def _is_json(values: Iterator[Any], depth: int = 0) -> bool:
    """In batches, so that the loops run in C, and depth first, so that a cycle soon reaches the limit."""
    while batch := list(islice(values, 4096)):
        kinds = set(map(type, batch))
        if not kinds <= {str, int, float, bool, type(None), list, dict} or depth > MAX_DEPTH:
            return False
        for kind in kinds & {list, dict}:
            parts: list[Any] = batch if len(kinds) == 1 else [each for each in batch if type(each) is kind]
            if kind is dict and any(type(key) is not str for key in set().union(*parts)):
                return False
            if not _is_json(chain.from_iterable(map(dict.values, parts) if kind is dict else parts), depth + 1):
                return False
    return True


class JsonLines(Json):
    after_items = ""

    def item(self, value: Any) -> str:
        return self._line(value)

    def whole(self, value: Any) -> list[str]:
        return ["".join(map(self._line, as_records(value)))]


class Yaml(Format):
    def item(self, value: Any) -> str:
        return self._dumped([plain_data(value)])

    def whole(self, value: Any) -> list[str]:
        """A long list is dumped in parts, which halves the time: PyYAML first makes a node for every value."""
        if not (isinstance(data := plain_data(value), list) and data):
            return [self._dumped(data)]
        return ["".join(self._dumped(data[at : at + _YAML_ITEMS]) for at in range(0, len(data), _YAML_ITEMS))]

    def _dumped(self, data: Any) -> str:
        import yaml

        dumper = _yaml_dumper(uses_libyaml=not _BEYOND_LIBYAML.search(_ONE_LINE.encode(data)))
        text: str = yaml.dump(data, Dumper=dumper, allow_unicode=is_utf8(self.stream), sort_keys=False)
        return text.removesuffix("\n...\n").removesuffix("\n") + "\n"


@cache
def _yaml_dumper(uses_libyaml: bool) -> Any:
    """It also quotes the texts that YAML 1.2, or a strict reader of 1.1, would read as another type."""
    import yaml

    dumper: Any = type("Dumper", (yaml.CSafeDumper if uses_libyaml and yaml.__with_libyaml__ else yaml.SafeDumper,), {})
    dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(_YAML_NUMBER), "-+.0123456789")
    dumper.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"[yYnN]\Z"), "yYnN")
    return dumper


class Csv(Format):
    _columns: Mapping[str, None] = {}

    def item(self, value: Any) -> str:
        """The header has the first row's keys, and then the other fields that `returns` declares.

        A header that is written can't grow, so a row with another key brings a wider one.
        """
        row, columns = plain_data(value), self._columns
        if not isinstance(row, dict) or row.keys() <= columns.keys():
            return self._row(row, columns)
        declared = columns.keys() - row.keys()  # A row may spell a declared field with hyphens.
        renamed = {key: parameter_name(key) for key in row.keys() - columns.keys() if parameter_name(key) in declared}
        row = {renamed.get(key, key): cell for key, cell in row.items()}
        if not (added := [key for key in row if key not in columns]):
            return self._row(row, columns)
        names = set(map(parameter_name, [*columns, *added]))
        wider = dict.fromkeys([*columns, *added, *(name for name in self.fields if name not in names)])
        text = self._line(wider) + self._row(row, wider)
        if columns:
            self.say.warn(Message("output.new_column", name=quoted(added[0])))
        self._columns = wider
        return text

    def whole(self, value: Any) -> list[str]:
        rows = plain_data(as_records(value))
        keys = chain.from_iterable(row for row in rows if isinstance(row, dict))
        columns = dict.fromkeys(keys if rows or value is None else self.fields)
        return [self._line(columns) if columns else "", "".join([self._row(row, columns) for row in rows])]

    def _row(self, row: Any, columns: Iterable[str]) -> str:
        return self._line(map(row.get, columns) if isinstance(row, dict) else row if isinstance(row, list) else [row])

    def _line(self, cells: Iterable[Any]) -> str:
        # With its default line ending, the writer quotes both CR and LF.
        line = csv.writer(_ECHO).writerow(map(_csv_cell, cells))
        if not line.isascii():  # Raise, where the stream would write `?`.
            line.encode(getattr(self.stream, "encoding", None) or "utf-8", "surrogateescape")
        return as_line(line.removesuffix("\r\n"), self.stream)


def _csv_cell(value: Any) -> str:
    """A spreadsheet would run a text that starts like a formula."""
    text = plain_text(value)
    return "'" + text if text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


FORMATS: dict[str, type[Format]] = {"text": Text, "json": Json, "jsonl": JsonLines, "csv": Csv, "yaml": Yaml}

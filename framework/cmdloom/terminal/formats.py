"""The formats of `--output`, and writing a generator's items as they arrive."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice, zip_longest
from threading import Lock, Timer
from time import monotonic
from types import SimpleNamespace
from typing import Any, NamedTuple, TextIO

from cmdloom.environment import has_colour, is_terminal, terminal_width
from cmdloom.help.terminal import wrap
from cmdloom.runtime.characters import cell_width
from cmdloom.runtime.messages import Message, escape_controls, quoted
from cmdloom.runtime.model import Parameter, parameter_name
from cmdloom.runtime.results import as_items, as_mapping, as_records, is_renderable, plain_data, plain_text
from cmdloom.runtime.types import MAX_DEPTH
from cmdloom.terminal.console import as_line, is_utf8, write, write_bytes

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
_BURST_ITEMS = 256
_BURST_SECONDS = 0.05


class Format:
    """Formats the output of one run. After a method has raised, it can be called again with other data."""

    is_text = False
    """A string is written as it is."""
    after_items = ""
    """What follows a generator's last item."""

    def __init__(
        self,
        stream: TextIO | None,
        fields: Sequence[Parameter],
        labels: Mapping[str, str],
        warn: Callable[[Message], None],
    ) -> None:
        """`fields` are those that `returns` declares for a row, and `labels` their headings."""
        self.stream = stream
        self.fields = [field.name for field in fields]
        self.hidden = {field.name for field in fields if field.hidden}
        self.labels = labels
        self.warn = warn

    def item(self, value: Any, is_first: bool) -> str | bytes:
        """The output for a generator's next item."""
        raise NotImplementedError

    def whole(self, value: Any) -> Sequence[str | bytes]:
        """The output for a whole result, in one or more parts."""
        raise NotImplementedError


class Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    is_numeric: bool


def _header(columns: Sequence[Column], widths: list[int], stream: TextIO | None) -> list[str]:
    lines = list(_lines([column._replace(cells=[column.heading]) for column in columns], widths))
    if has_colour(stream):
        lines = [f"\x1b[1m{line}\x1b[0m" for line in lines]
    length = min(terminal_width(stream), sum(widths) + len(_GAP) * (len(columns) - 1))
    return [*lines, ("─" if is_utf8(stream) else "-") * length]


def _needed(column: Column) -> int:
    return max(map(cell_width, [column.heading, *column.cells]))


def _fitted(needed: list[int], room: int) -> list[int]:
    """The narrow columns get what they need, and the others share the rest and are wrapped. Nothing is cut."""
    widths = list(needed)
    for done, index in enumerate(sorted(range(len(needed)), key=needed.__getitem__)):
        widths[index] = min(needed[index], max(_NARROWEST, room // (len(needed) - done)))
        room -= widths[index]
    return widths


def _lines(columns: Sequence[Column], widths: Sequence[int]) -> Iterator[str]:
    blanks = [" " * width for width in widths]
    aligned = (
        [_aligned(cell, width, column.is_numeric) for cell in column.cells]
        for column, width in zip(columns, widths, strict=True)
    )
    for row in zip(*aligned, strict=True):
        line = _GAP.join(row)
        if "\n" not in line:
            yield line.rstrip(" ")
            continue
        for parts in zip_longest(*(cell.split("\n") for cell in row)):
            yield _GAP.join([part or blank for part, blank in zip(parts, blanks, strict=True)]).rstrip(" ")


def _aligned(text: str, width: int, to_right: bool) -> str:
    """One or more lines of `width` cells; only a URL may be longer."""
    spare = width - cell_width(text)
    if spare >= 0:
        return " " * spare + text if to_right else text + " " * spare
    return "\n".join([line + " " * (width - cell_width(line)) for line in wrap(text, width)])


class Text(Format):
    is_text = True
    _keys: Sequence[Any] = ()
    """Of a generator's rows so far. On a terminal, the next three have an entry for each."""
    _widest: Sequence[int] = ()
    _widths: Sequence[int] = ()
    _is_numeric: Sequence[bool] = ()

    def item(self, value: Any, is_first: bool) -> str | bytes:
        if (row := _as_row(value)) is not None:
            return self._streamed_row(row)
        return "" if value is None else self._line(value)

    def whole(self, value: Any) -> Sequence[str | bytes]:
        if is_renderable(value):
            return [self._line(value)]
        if (mapping := as_mapping(value)) is not None:
            pairs = zip(self._headings(mapping), map(_cell, mapping.values()), strict=True)
            return ["".join(f"{key}: {item}".rstrip(" ") + "\n" for key, item in pairs)]
        if (items := as_items(value)) is None:
            return self._lines([] if value is None else [value])
        return [self._table(rows)] if items and None not in (rows := _rows(items)) else self._lines(items)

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

    def _shown(self, keys: Iterable[Any]) -> list[Any]:
        return [key for key in keys if not (self.hidden and parameter_name(str(key)) in self.hidden)]

    def _room(self, columns: Sequence[Column]) -> int:
        return terminal_width(self.stream) - len(_GAP) * (len(columns) - 1)

    def _streamed_row(self, row: Mapping[Any, Any]) -> str:
        """A new key brings a new header."""
        added = self._shown(key for key in row if key not in self._keys)
        if not (keys := [*self._keys, *added]):
            return ""
        cells = [_cell(row.get(key)) for key in keys]
        if is_terminal(self.stream):
            is_numeric = [type(row.get(key)) in (int, float) for key in keys]
            text = self._aligned_row(list(map(Column, self._headings(keys), zip(cells), is_numeric)))
        else:
            text = _tab_separated([self._headings(keys), cells] if added else [cells])
        self._keys = keys
        return text

    def _aligned_row(self, columns: list[Column]) -> str:
        """A row that outgrows its columns brings a wider header. Redrawing could erase what the handler printed."""
        needed, room, header = list(map(_needed, columns)), self._room(columns), []
        widest = self._widest = [max(pair) for pair in zip_longest(needed, self._widest, fillvalue=0)]
        widths = _fitted(widest, room)
        if any(
            min(need, most) > width for need, most, width in zip_longest(needed, widths, self._widths, fillvalue=-1)
        ):
            spare = max(0, room - sum(widths)) // len(widths)
            widths = [width + min(spare, max(_SPARE_CELLS, width)) for width in widths]
            if not columns[-1].is_numeric:
                widths[-1] += max(0, room - sum(widths))
            header = [""] * bool(self._widths) + _header(columns, widths, self.stream)
            self._widths, self._is_numeric = widths, [column.is_numeric for column in columns]
        columns = [each._replace(is_numeric=right) for each, right in zip(columns, self._is_numeric, strict=True)]
        return "\n".join([*header, *_lines(columns, self._widths), ""])

    def _table(self, rows: Sequence[Any]) -> str:
        keys = self._shown(dict.fromkeys(chain.from_iterable(rows)))
        if not keys:
            return ""
        values = [[row.get(key) for row in rows] for key in keys]
        headings, cells = self._headings(keys), [list(map(_cell, column)) for column in values]
        if not is_terminal(self.stream):
            return _tab_separated([headings, *zip(*cells, strict=True)])

        is_numeric = [set(map(type, column)) <= {int, float, type(None)} for column in values]
        columns = list(map(Column, headings, cells, is_numeric))
        widths = _fitted(list(map(_needed, columns)), self._room(columns))
        return "\n".join([*_header(columns, widths, self.stream), *_lines(columns, widths), ""])


def _as_row(value: Any) -> Mapping[Any, Any] | None:
    return value if type(value) is dict else None if is_renderable(value) else as_mapping(value)


def _rows(items: list[Any]) -> list[Mapping[Any, Any] | None]:
    """Each item as a mapping; the first that is none ends the list."""
    rows = []
    for item in items:
        rows.append(row := _as_row(item))
        if row is None:
            break
    return rows


def _cell(value: Any) -> str:
    return escape_controls(plain_text(value))


def _tab_separated(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(map("\t".join, rows)) + "\n"


class Json(Format):
    after_items = "]\n"

    def item(self, value: Any, is_first: bool) -> str:
        """The comma comes first, so that each item is a whole line before the next is known."""
        return ("[ " if is_first else ", ") + self._line(value)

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

    def item(self, value: Any, is_first: bool) -> str:
        return self._line(value)

    def whole(self, value: Any) -> list[str]:
        return ["".join(map(self._line, as_records(value)))]


class Yaml(Format):
    def item(self, value: Any, is_first: bool) -> str:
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

    def item(self, value: Any, is_first: bool) -> str:
        """The header has the first row's keys, and then the other fields that `returns` declares.

        A header that is written can't grow, so a row with another key brings a wider one.
        """
        row, columns = plain_data(value), self._columns
        if not isinstance(row, dict) or row.keys() <= columns.keys():
            return self._row(row, columns)
        row = {self._column_for(key, row): cell for key, cell in row.items()}
        if not (added := [key for key in row if key not in columns]):
            return self._row(row, columns)
        names = set(map(parameter_name, [*columns, *added]))
        wider = dict.fromkeys([*columns, *added, *(name for name in self.fields if name not in names)])
        text = self._line(wider) + self._row(row, wider)
        if columns:
            self.warn(Message("output.new_column", name=quoted(added[0])))
        self._columns = wider
        return text

    def whole(self, value: Any) -> list[str]:
        rows = plain_data(as_records(value))
        keys = chain.from_iterable(row for row in rows if isinstance(row, dict))
        columns = dict.fromkeys(keys if rows or value is None else self.fields)
        return [self._line(columns) if columns else "", "".join([self._row(row, columns) for row in rows])]

    def _column_for(self, key: str, row: Mapping[str, Any]) -> str:
        """A declared field may be spelled with hyphens."""
        name = parameter_name(key)
        return name if key not in self._columns and name in self._columns and name not in row else key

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


class ItemWriter:
    """Flushes after each item, except in a burst to a file or a pipe: then a timer flushes shortly afterwards.

    Items wait in the buffer of the stream itself, so they stay in order with what the handler prints there.
    """

    def __init__(
        self,
        format: Format,
        stream: Callable[[], TextIO | None],
        guard: Callable[[Callable[[Any], str | bytes], Any], str | bytes],
    ) -> None:
        """`guard` calls an encoding function with an item, and deals with its failure."""
        self.is_closed = False
        """Later items are dropped: a stopped generator on another thread may give one more."""
        self._format = format
        self._is_text = format.is_text
        self._stream = stream
        self._guard = guard
        self._encode = partial(format.item, is_first=True)
        self._encode_later = partial(format.item, is_first=False)
        self._count = 0
        self._counted_since = monotonic()
        self._burst: TextIO | None = None
        """The stream, during a burst."""
        self._timer: Timer | None = None
        self._error: OSError | None = None
        self._lock = Lock()
        """Unlike the stream's own lock, it lets a signal end the wait for a flush that a slow reader blocks."""

    def write(self, item: Any) -> None:
        if (stream := self._burst) and self._is_text and type(item) is str and item.isascii() and item.isprintable():
            stream.write(item + "\n")  # The common case, with nothing to format or to adapt.
            if not self._burst:  # The timer may have flushed just before the write.
                self.flush()
            return
        with self._lock:
            if self.is_closed:
                return
            if isinstance(data := self._guard(self._encode, item), bytes):
                write_bytes(self._stream(), data)
            else:
                write(self._stream(), data, flush=False)
            self._encode = self._encode_later
            if not self._burst:
                self._flush()
                self._watch_for_burst()

    def flush(self) -> None:
        with self._lock:
            self._flush()

    def close(self) -> None:
        with self._lock:
            if not self.is_closed:
                self.is_closed = True
                has_items = self._encode is self._encode_later
                end = self._format.after_items if has_items else "".join(map(str, self._format.whole([])))
                write(self._stream(), end, flush=False)
                self._flush()

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        error, self._error, self._timer, self._burst = self._error, None, None, None
        if error:
            raise error
        if stream := self._stream():
            stream.flush()

    def _watch_for_burst(self) -> None:
        self._count += 1
        if self._count % _BURST_ITEMS:
            return
        since, self._counted_since = self._counted_since, monotonic()
        if self._counted_since - since < _BURST_SECONDS and not is_terminal(self._stream()):
            self._burst = self._stream()
            self._timer = Timer(_BURST_SECONDS, self._end_burst)
            self._timer.daemon = True
            self._timer.start()

    def _end_burst(self) -> None:
        with self._lock:
            stream, self._burst, self._counted_since = self._burst, None, monotonic()
            try:
                if stream:
                    with suppress(ValueError):  # The stream is closed.
                        stream.flush()
            except OSError as error:
                self._error = error

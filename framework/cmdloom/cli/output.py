"""Writing a result to standard output, as text, JSON or YAML."""

import re
import sys
from collections.abc import Mapping, Sequence
from datetime import date
from enum import Enum
from functools import cache
from typing import Any

from cmdloom.cli.streams import is_terminal, is_utf8, write, write_bytes
from cmdloom.i18n.messages import escape_controls


class Output:
    """The output of one run. `item` takes a generator's items, and `result` what the run returned."""

    def __init__(self, style: object) -> None:
        self._style = style
        self._items = 0
        self._columns: list[Any] | None = None

    def item(self, value: Any) -> None:
        from cmdloom.types.data import as_mapping

        self._items += 1
        if self._style == "json":
            write(sys.stdout, _json(value, indent=None))
        elif self._style == "yaml":
            write(sys.stdout, _yaml([value]))
        elif (row := as_mapping(value)) is not None:
            self._streamed_row(row)
        elif value is not None:
            _write_item(value)

    def result(self, value: Any, streamed: bool) -> None:
        if streamed and (self._items or self._style != "yaml" or value is None):
            return
        if self._style == "json":
            write(sys.stdout, _json(value, indent=2 if is_terminal(sys.stdout) else None))
        elif self._style == "yaml":
            write(sys.stdout, _yaml(value))
        elif isinstance(value, str | int | bytes | bytearray):
            _write_item(value)
        elif value is not None:
            _write_collection(value)

    def _streamed_row(self, row: Mapping[Any, Any]) -> None:
        """Rows that are still arriving can't be aligned. A new key brings a new header."""
        known = self._columns or []
        self._columns = [*known, *(key for key in row if key not in known)]
        header = [self._columns] if self._columns != known else []
        _write_tab_separated([*header, [row.get(key) for key in self._columns]])


def _write_collection(value: Any) -> None:
    from cmdloom.types.data import as_items, as_mapping

    if (mapping := as_mapping(value)) is not None:
        lines = (f"{_cell(key)}: {_cell(item)}".rstrip(" ") + "\n" for key, item in mapping.items())
        write(sys.stdout, "".join(lines))
        return
    items = as_items(value)
    if items is None:
        _write_item(value)
        return
    rows = [row for row in map(as_mapping, items) if row is not None]
    if rows and len(rows) == len(items):
        _write_table(rows)
    elif any(isinstance(item, bytes | bytearray) for item in items):
        for item in items:
            _write_item(item)
    else:
        write(sys.stdout, "".join(map(_line, items)))


def _write_item(value: Any) -> None:
    if isinstance(value, bytes | bytearray):
        write_bytes(sys.stdout, bytes(value))
    else:
        write(sys.stdout, _line(value))


def _line(value: Any) -> str:
    """A pipe gets the text unchanged; for a terminal, control characters are escaped."""
    text = _text(value)
    if not text.isprintable() and is_terminal(sys.stdout):
        text = escape_controls(text.replace("\r\n", "\n"), keep="\n\t")
    return text if text.endswith("\n") else text + "\n"


def _text(value: Any) -> str:
    if isinstance(value, Enum):
        return _text(value.value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | int | float | None):
        return "" if value is None else str(value)
    if isinstance(value, date):
        return value.isoformat()
    from cmdloom.types.data import plain_data

    data = plain_data(value)
    if isinstance(data, str):
        return data
    import json

    return json.dumps(data, ensure_ascii=False)


def _cell(value: Any) -> str:
    return escape_controls(_text(value))


def _write_tab_separated(rows: Sequence[Sequence[Any]]) -> None:
    write(sys.stdout, "".join("\t".join(map(_cell, row)) + "\n" for row in rows))


def _write_table(rows: Sequence[Mapping[Any, Any]]) -> None:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    cells = [[row.get(key) for key in columns] for row in rows]
    if not is_terminal(sys.stdout):
        _write_tab_separated([columns, *cells])
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, key in enumerate(columns):
        is_numeric = all(type(row[index]) in (int, float, type(None)) for row in cells)
        table.add_column(Text(_cell(key)), justify="right" if is_numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console(file=sys.stdout)
    with console.capture() as captured:
        console.print(table)
    write(sys.stdout, captured.get())


def _json(value: Any, indent: int | None) -> str:
    """Escaped to ASCII if the stream is not UTF-8 or the text has unprintable characters."""
    import json

    from cmdloom.types.data import plain_data

    data = plain_data(value)
    text = json.dumps(data, ensure_ascii=False, indent=indent)
    if not (is_utf8(sys.stdout) and text.replace("\n", "").replace("\u3000", "").isprintable()):
        text = json.dumps(data, indent=indent)
    return text + "\n"


def _yaml(value: Any) -> str:
    import yaml

    from cmdloom.types.data import plain_data

    text: str = yaml.dump(plain_data(value), Dumper=_dumper(), allow_unicode=is_utf8(sys.stdout), sort_keys=False)
    return text.removesuffix("\n...\n").removesuffix("\n") + "\n"


@cache
def _dumper() -> Any:
    """Also quotes the strings that YAML 1.2, or a strict reader of 1.1, would read as another type."""
    import yaml

    class Dumper(yaml.SafeDumper):
        pass

    number = r"[-+]?(0[oxb][0-9a-fA-F_]+|([0-9][0-9_]*(\.[0-9_.]*)?|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?)\Z"
    Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(number), "-+.0123456789")
    Dumper.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"[yYnN]\Z"), "yYnN")
    return Dumper

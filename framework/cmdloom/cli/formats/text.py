"""`--output text`: lines, `key: value` pairs and tables."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from cmdloom.cli.formats.base import Format
from cmdloom.cli.streams import as_line, has_colour, is_terminal, is_utf8, terminal_width, write, write_bytes
from cmdloom.i18n.messages import escape_controls
from cmdloom.model.records import parameter_name
from cmdloom.types.data import as_items, as_mapping, plain_text


class Text(Format):
    is_text = True
    _columns: Sequence[Any] = ()

    def item(self, value: Any) -> str | bytes:
        if type(value) is str and value.isprintable():
            return value + "\n"
        if (row := as_mapping(value)) is not None:
            return self._streamed_row(row)
        return "" if value is None else _line(value)

    def write(self, value: Any) -> None:
        if (mapping := as_mapping(value)) is not None:
            pairs = zip(self._headings(mapping), map(_cell, mapping.values()), strict=True)
            write(sys.stdout, "".join(f"{key}: {item}".rstrip(" ") + "\n" for key, item in pairs))
        elif (items := as_items(value)) is None:
            _write_lines([] if value is None else [value])
        elif items and None not in (rows := _rows(items)):
            write(sys.stdout, self._table(rows))
        else:
            _write_lines(items)

    def _headings(self, keys: Iterable[Any]) -> list[str]:
        labels = self.labels if self.labels and is_terminal(sys.stdout) else {}
        return [_cell(labels.get(parameter_name(str(key)), key) if labels else key) for key in keys]

    def _streamed_row(self, row: Mapping[Any, Any]) -> str:
        """Rows that are still arriving can't be aligned. A new key brings a new header."""
        header = []
        if added := [key for key in row if key not in self._columns]:
            self._columns = [*self._columns, *added]
            header = [self._headings(self._columns)]
        return _tab_separated([*header, [_cell(row.get(key)) for key in self._columns]])

    def _table(self, rows: Sequence[Any]) -> str:
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        if not keys:
            return ""
        values = [[row.get(key) for row in rows] for key in keys]
        headings, cells = self._headings(keys), [list(map(_cell, column)) for column in values]
        if not is_terminal(sys.stdout):
            return _tab_separated([headings, *zip(*cells, strict=True)])
        from cmdloom.cli.formats.table import Column, render_table

        is_numeric = [set(map(type, column)) <= {int, float, type(None)} for column in values]
        columns = list(map(Column, headings, cells, is_numeric))
        return render_table(columns, terminal_width(sys.stdout), has_colour(sys.stdout), is_utf8(sys.stdout))


FORMAT = Text


def _rows(items: list[Any]) -> list[Mapping[Any, Any] | None]:
    """Each item as a mapping; the first that is none ends the list."""
    rows = []
    for item in items:
        rows.append(row := as_mapping(item))
        if row is None:
            break
    return rows


def _write_lines(items: list[Any]) -> None:
    kinds = set(map(type, items))
    if any(issubclass(kind, bytes | bytearray) for kind in kinds):
        for data in map(_line, items):
            write_bytes(sys.stdout, data) if isinstance(data, bytes) else write(sys.stdout, data)
        return
    texts = items if kinds == {str} else list(map(str if kinds <= {str, int, float} else plain_text, items))
    if all(map(str.isprintable, texts)):
        write(sys.stdout, "\n".join([*texts, ""]))
    else:
        write(sys.stdout, "".join([as_line(text, sys.stdout) for text in texts]))


def _line(value: Any) -> str | bytes:
    return bytes(value) if isinstance(value, bytes | bytearray) else as_line(plain_text(value), sys.stdout)


def _cell(value: Any) -> str:
    return escape_controls(plain_text(value))


def _tab_separated(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(map("\t".join, rows)) + "\n"

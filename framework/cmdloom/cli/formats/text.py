"""`--output text`: lines, `key: value` pairs and tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from cmdloom.cli.formats.base import Format
from cmdloom.cli.streams import as_line, has_colour, is_terminal, is_utf8, terminal_width
from cmdloom.i18n.messages import escape_controls
from cmdloom.model.records import parameter_name
from cmdloom.types.data import as_items, as_mapping, plain_text


class Text(Format):
    is_text = True
    _columns: Sequence[Any] = ()

    def item(self, value: Any, is_first: bool) -> str | bytes:
        if type(value) is str and value.isprintable():
            return value + "\n"
        if (row := as_mapping(value)) is not None:
            return self._streamed_row(row)
        return "" if value is None else self._line(value)

    def whole(self, value: Any) -> Sequence[str | bytes]:
        if (mapping := as_mapping(value)) is not None:
            pairs = zip(self._headings(mapping), map(_cell, mapping.values()), strict=True)
            return ["".join(f"{key}: {item}".rstrip(" ") + "\n" for key, item in pairs)]
        if (items := as_items(value)) is None:
            return self._lines([] if value is None else [value])
        return [self._table(rows)] if items and None not in (rows := _rows(items)) else self._lines(items)

    def _lines(self, items: list[Any]) -> list[str | bytes]:
        kinds = set(map(type, items))
        if any(issubclass(kind, bytes | bytearray) for kind in kinds):
            return list(map(self._line, items))
        texts = items if kinds == {str} else list(map(str if kinds <= {str, int, float} else plain_text, items))
        if all(map(str.isprintable, texts)):
            return ["\n".join([*texts, ""])]
        return ["".join([as_line(text, self.stream) for text in texts])]

    def _line(self, value: Any) -> str | bytes:
        return bytes(value) if isinstance(value, bytes | bytearray) else as_line(plain_text(value), self.stream)

    def _headings(self, keys: Iterable[Any]) -> list[str]:
        labels = self.labels if self.labels and is_terminal(self.stream) else {}
        return [_cell(labels.get(parameter_name(str(key)), key) if labels else key) for key in keys]

    def _streamed_row(self, row: Mapping[Any, Any]) -> str:
        """Rows that are still arriving can't be aligned. A new key brings a new header."""
        added = [key for key in row if key not in self._columns]
        columns = [*self._columns, *added]
        header = [self._headings(columns)] if added else []
        text = _tab_separated([*header, [_cell(row.get(key)) for key in columns]])
        self._columns = columns
        return text

    def _table(self, rows: Sequence[Any]) -> str:
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        if not keys:
            return ""
        values = [[row.get(key) for row in rows] for key in keys]
        headings, cells = self._headings(keys), [list(map(_cell, column)) for column in values]
        if not is_terminal(self.stream):
            return _tab_separated([headings, *zip(*cells, strict=True)])
        from cmdloom.cli.formats.table import Column, render_table

        is_numeric = [set(map(type, column)) <= {int, float, type(None)} for column in values]
        columns = list(map(Column, headings, cells, is_numeric))
        return render_table(columns, terminal_width(self.stream), has_colour(self.stream), is_utf8(self.stream))


FORMAT = Text


def _rows(items: list[Any]) -> list[Mapping[Any, Any] | None]:
    """Each item as a mapping; the first that is none ends the list."""
    rows = []
    for item in items:
        rows.append(row := as_mapping(item))
        if row is None:
            break
    return rows


def _cell(value: Any) -> str:
    return escape_controls(plain_text(value))


def _tab_separated(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(map("\t".join, rows)) + "\n"

"""`--output csv`."""

import csv
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from types import SimpleNamespace
from typing import Any

from cmdloom.cli.formats.base import Format
from cmdloom.cli.streams import as_line
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.records import parameter_name
from cmdloom.types.data import as_records, plain_data, plain_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[-+]([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_ECHO = SimpleNamespace(write=str)
"""A file with which `writerow` returns its line."""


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
        columns = dict.fromkeys(chain.from_iterable(row for row in rows if isinstance(row, dict)))
        return [self._line(columns) if columns else "", "".join([self._row(row, columns) for row in rows])]

    def _column_for(self, key: str, row: Mapping[str, Any]) -> str:
        """A declared field may be spelled with hyphens."""
        name = parameter_name(key)
        return name if key not in self._columns and name in self._columns and name not in row else key

    def _row(self, row: Any, columns: Iterable[str]) -> str:
        return self._line(map(row.get, columns) if isinstance(row, dict) else row if isinstance(row, list) else [row])

    def _line(self, cells: Iterable[Any]) -> str:
        line = csv.writer(_ECHO).writerow(map(_cell, cells))  # With its default line ending, it quotes both CR and LF.
        if not line.isascii():  # Raise, where the stream would write `?`.
            line.encode(getattr(self.stream, "encoding", None) or "utf-8", "surrogateescape")
        return as_line(line.removesuffix("\r\n"), self.stream)


FORMAT = Csv


def _cell(value: Any) -> str:
    """A spreadsheet would run a text that starts like a formula."""
    text = plain_text(value)
    return "'" + text if text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text

"""`--output csv`."""

import csv
import re
import sys
from collections.abc import Iterable
from itertools import chain
from types import SimpleNamespace
from typing import Any

from cmdloom.cli.formats.base import Format
from cmdloom.cli.streams import as_line, write
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.errors import CommandError
from cmdloom.model.records import parameter_name
from cmdloom.types.data import as_records, plain_data, plain_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[-+]([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_ECHO = SimpleNamespace(write=str)
"""A file with which `writerow` returns its line."""


class Csv(Format):
    _columns: dict[str, None] | None = None

    def item(self, value: Any) -> str:
        """The header has the first row's keys, and then the other fields that `returns` declares."""
        row = plain_data(value)
        if self._columns is not None or not isinstance(row, dict):
            return self._line(row)
        names = set(map(parameter_name, row))
        self._columns = dict.fromkeys([*row, *(name for name in self.fields if name not in names)])
        return _line(self._columns) + self._line(row)

    def write(self, value: Any) -> None:
        rows = plain_data(as_records(value))
        self._columns = dict.fromkeys(chain.from_iterable(row for row in rows if isinstance(row, dict)))
        header = _line(self._columns) if self._columns else ""
        write(sys.stdout, header + "".join(map(self._line, rows)))

    def _line(self, row: Any) -> str:
        if not isinstance(row, dict):
            return _line(row if isinstance(row, list) else [row])
        columns = self._columns or {}
        if not row.keys() <= columns.keys():
            row = {self._column_for(key): cell for key, cell in row.items()}
        return _line(map(row.get, columns))

    def _column_for(self, key: str) -> str:
        for name in (key, parameter_name(key)):
            if name in (self._columns or {}):
                return name
        raise CommandError(Message("output.new_column", name=quoted(key)))


FORMAT = Csv


def _line(cells: Iterable[Any]) -> str:
    line = csv.writer(_ECHO).writerow(map(_cell, cells))  # With its default line ending, it quotes both CR and LF.
    return as_line(line.removesuffix("\r\n"), sys.stdout)


def _cell(value: Any) -> str:
    """A spreadsheet would run a text that starts like a formula."""
    text = plain_text(value)
    return "'" + text if text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text

"""Writing a result to standard output."""

import sys
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cmdloom.cli.streams import as_line, write
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import Parameter

if TYPE_CHECKING:
    from cmdloom.cli.formats.base import Format
    from cmdloom.cli.item_writer import ItemWriter
    from cmdloom.cli.query import Query


class Output:
    """The output of one run. `item` takes a generator's items, and `result` what the run returned."""

    def __init__(self, style: str, query: str | None, say: Translator, returns: Callable[[], Parameter | None]) -> None:
        """Raises `UsageError` for an invalid query. `returns` is called once the form is known."""
        self._style = style
        self._say = say
        self._returns = returns
        self._writer: ItemWriter | None = None
        self._collected: list[Any] = []
        self._query: Query | None = None
        if query is not None:
            from cmdloom.cli import query as queries

            self._query = queries.Query(query)

    def item(self, value: Any) -> None:
        if self._query is None:
            (self._writer or self._start_items()).write(value)
        elif self._query.is_for_each_item:
            for found in self._query.search([value]):
                (self._writer or self._start_items()).write(found)
        else:
            from cmdloom.types.data import plain_data

            self._collected.append(plain_data(value))  # A copy, since the generator may reuse its object.

    def end_items(self) -> None:
        """Write what is still in the buffer, so that a failure to write it fails the run."""
        if self._writer:
            self._writer.finish()

    def result(self, value: Any, streamed: bool) -> None:
        query = self._query
        if streamed and value is None:
            return
        if streamed and (query is None or query.is_for_each_item):
            self.end_items()
            if self._writer is None:
                write(sys.stdout, self._format.no_items)
            return
        if query and value is not None:
            value = query.search(self._collected if streamed else value)
        if self._style != "text" or type(value) not in (str, int, type(None)):
            self._format.write(value)
        elif value is not None:  # The commonest results need no further module.
            write(sys.stdout, as_line(str(value), sys.stdout))

    @cached_property
    def _format(self) -> "Format":
        kind: type[Format] = import_module(f"cmdloom.cli.formats.{self._style}").FORMAT
        shape = self._returns()
        fields = ((shape.items or shape).fields or ()) if shape else ()
        labels = {field.name: field.label.get(self._say.language) for field in fields if field.label}
        return kind([] if self._query else [field.name for field in fields], labels)

    def _start_items(self) -> "ItemWriter":
        from cmdloom.cli.item_writer import ItemWriter

        self._writer = ItemWriter(self._format)
        return self._writer

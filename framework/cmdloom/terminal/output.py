"""Writing a result to standard output. The command has done its work, so neither a query nor a format may lose it."""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from cmdloom.runtime import TYPE_CHECKING, Any, TextIO, TypeVar
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import CallError, describe_exception, error_text
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Parameter
from cmdloom.terminal.console import as_line, write, write_bytes

if TYPE_CHECKING:
    from cmdloom.terminal.formats import Format, ItemWriter
    from cmdloom.terminal.query import Query

T = TypeVar("T")


def is_for_program(settings: Mapping[str, Any]) -> bool:
    """Whether these global options ask for data: another format than text, or a query."""
    return settings.get("output", "text") != "text" or settings.get("query") is not None


class Output:
    """The output of one run. `item` takes a generator's items, `result` what the run returned."""

    def __init__(self, style: str, query: str | None, say: Translator, returns: Callable[[], Parameter | None]) -> None:
        """Raises `UsageError` for an invalid query. `returns` is called once the form is known."""
        self.reserved: TextIO | None = None
        """The stream for the result, if `sys.stdout` is diverted."""
        self.fault: Message | None = None
        """Why the output is not what was asked for."""
        self._style = style
        self._say = say
        self._returns = returns
        self._collected: list[Any] = []
        self._query: Query | None = None
        if query is not None:
            from cmdloom.terminal import query as queries

            self._query = queries.Query(query)

    def stream(self) -> TextIO | None:
        return self.reserved or sys.stdout

    def item(self, value: Any) -> None:
        if self._query is None:
            self._writer.write(value)
            return
        data = self._encoded(self._query.data, value)  # A copy, since the generator may reuse its object.
        if self._query.is_for_each_item:
            for found in self._searched([data]):
                self._writer.write(found)
        else:
            self._collected.append(data)

    def flush_items(self) -> None:
        """Write what is still in the buffer, so that a failure to write it fails the run."""
        self._writer.flush()

    def end_items(self, is_complete: bool) -> None:
        """End the document. An answer to the query from only some of the items would mislead, so they are written."""
        if is_complete and self._query and not self._query.is_for_each_item:
            found = self._searched(self._collected)
            self._writer.is_closed = True
            self._write(found)
            return
        for item in self._collected:
            self._writer.write(item)
        self._writer.close()

    def result(self, value: Any) -> None:
        if isinstance(value, Iterator):
            value = self._drained(value)
        if self._query and value is not None:
            value = self._searched(self._encoded(self._query.data, value))
        self._write(value)

    def _write(self, value: Any) -> None:
        stream = self.stream()
        for part in self._encoded(self._parts, value):
            write_bytes(stream, part) if isinstance(part, bytes) else write(stream, part)

    def _parts(self, value: Any) -> list[str | bytes]:
        if self._style != "text" or type(value) not in (str, int, type(None)):
            return [*self._format.whole(value)]
        return [] if value is None else [as_line(str(value), self.stream())]  # These need no further module.

    def _searched(self, data: Any) -> Any:
        """What the query selects; all of `data` once the query has failed."""
        if self._query:
            try:
                return self._query.search(data)
            except Exception as error:
                self._query, self.fault = None, Message("output.unfiltered", reason=self._reason(error))
        return data

    def _encoded(self, encode: Callable[[Any], T], value: Any) -> T:
        try:
            return encode(value)
        except Exception as error:
            from cmdloom.runtime.results import salvaged

            self._note(error)
            return encode(salvaged(value, getattr(self.stream(), "encoding", None) or "utf-8"))

    def _drained(self, iterator: Iterator[Any]) -> list[Any]:
        """An iterator such as `map` gives its items only once, and may fail after some."""
        items: list[Any] = []
        try:
            items.extend(iterator)
        except Exception as error:
            self._note(error)
        return items

    def _note(self, error: Exception) -> None:
        self.fault = self.fault or Message("output.salvaged", reason=self._reason(error))

    def _reason(self, error: Exception) -> str:
        return error_text(error, self._say) if isinstance(error, CallError) else describe_exception(error)

    @cached_property
    def _format(self) -> "Format":
        from cmdloom.terminal.formats import Csv, Json, JsonLines, Text, Yaml

        kind = {"text": Text, "json": Json, "jsonl": JsonLines, "csv": Csv, "yaml": Yaml}[self._style]
        shape = self._returns()
        fields = ((shape.items or shape).fields or ()) if shape else ()
        labels = {field.name: field.label.get(self._say.language) for field in fields if field.label}
        return kind(self.stream(), () if self._query else fields, labels, self._say.warn)

    @cached_property
    def _writer(self) -> "ItemWriter":
        from cmdloom.terminal.formats import ItemWriter

        return ItemWriter(self._format, self.stream, self._encoded)

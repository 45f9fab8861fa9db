"""Writing a result to standard output. The command has done its work, so neither a query nor a format may lose it."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from threading import Lock, Timer
from time import monotonic

from cmdloom.environment import is_terminal
from cmdloom.runtime import TYPE_CHECKING, Any, TextIO, TypeVar
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import CallError, describe_exception, error_text
from cmdloom.runtime.messages import Message
from cmdloom.runtime.state import RunState
from cmdloom.terminal.console import as_line, write

if TYPE_CHECKING:
    from cmdloom.terminal.formats import Format
    from cmdloom.terminal.query import Query

T = TypeVar("T")
_BURST_ITEMS, _BURST_SECONDS = 256, 0.05


def is_for_program(settings: Mapping[str, Any]) -> bool:
    """Whether these global options ask for data: another format than text, or a query."""
    return settings.get("output", "text") != "text" or settings.get("query") is not None


class Output:
    """The output of one run. `item` takes a generator's items, `result` what the run returned.

    Each item is flushed, except in a burst to a file or a pipe: then a timer flushes shortly afterwards.
    Items wait in the buffer of the stream itself, so they stay in order with what the handler prints there.
    """

    state: RunState | None = None
    """The top-level run, once it has started."""
    fault: Message | None = None
    """Why the output is not what was asked for."""
    _query: "Query | None" = None
    _count = 0
    _burst: TextIO | None = None
    """The stream, during a burst."""
    _timer_error: OSError | None = None
    _is_closed = False
    """Later items are dropped: a stopped generator on another thread may give one more."""

    def __init__(self, settings: Mapping[str, Any], say: Translator, reserved: TextIO | None) -> None:
        """`reserved` is the stream for the result, if `sys.stdout` is diverted. An invalid query is a `UsageError`."""
        self.reserved = reserved
        self._style = settings.get("output", "text")
        self._is_text = self._style == "text"
        self._say = say
        self._collected: list[Any] = []
        self._counted_since = monotonic()
        self._lock = Lock()
        """Unlike the stream's own lock, it lets a signal end the wait for a flush that a slow reader blocks."""
        if settings.get("query") is not None:
            from cmdloom.terminal import query

            self._query = query.Query(settings["query"])

    def stream(self) -> TextIO | None:
        return self.reserved or sys.stdout

    def item(self, value: Any) -> None:
        if self._query:
            data = self._encoded(self._query.data, value)  # A copy, since the generator may reuse its object.
            if self._query.is_for_each_item:
                for found in self._searched([data]):
                    self._write_item(found)
            else:
                self._collected.append(data)
        elif (
            (burst := self._burst) and self._is_text and type(value) is str and value.isascii() and value.isprintable()
        ):
            burst.write(value + "\n")  # The common case, with nothing to format or to adapt.
            if not self._burst:  # The timer may have flushed just before the write.
                self.flush_items()
        else:
            self._write_item(value)

    def flush_items(self) -> None:
        """Write what is still in the buffer, so that a failure to write it fails the run."""
        with self._lock:
            self._flush()

    def end_items(self, is_complete: bool) -> None:
        """End the document. An answer to the query from only some of the items would mislead, so they are written."""
        if is_complete and self._query and not self._query.is_for_each_item:
            found, self._is_closed = self._searched(self._collected), True
            self._write(found)
            return
        for item in self._collected:
            self._write_item(item)
        with self._lock:
            if not self._is_closed:
                self._is_closed = True
                end = self._format.after_items if self._count else self._format.no_items()
                write(self.stream(), end, flush=False)
                self._flush()

    def result(self, value: Any) -> None:
        if isinstance(value, Iterator):
            value = self._drained(value)
        if self._query and value is not None:
            value = self._searched(self._encoded(self._query.data, value))
        self._write(value)

    def _write(self, value: Any) -> None:
        for part in self._encoded(self._parts, value):
            write(self.stream(), part)

    def _write_item(self, value: Any) -> None:
        encode = self._format.item
        with self._lock:
            if self._is_closed:
                return
            write(self.stream(), self._encoded(encode, value), flush=False)
            self._count += 1
            if not self._burst:
                self._flush()
                if self._count % _BURST_ITEMS == 0:
                    self._watch_for_burst()

    def _flush(self) -> None:
        error, self._timer_error, self._burst = self._timer_error, None, None
        if error:
            raise error
        if stream := self.stream():
            stream.flush()

    def _watch_for_burst(self) -> None:
        since, self._counted_since = self._counted_since, monotonic()
        if self._counted_since - since < _BURST_SECONDS and not is_terminal(self.stream()):
            self._burst = self.stream()
            timer = Timer(_BURST_SECONDS, self._end_burst)
            timer.daemon = True
            timer.start()

    def _end_burst(self) -> None:
        with self._lock, suppress(ValueError):  # The stream may be closed.
            stream, self._burst, self._counted_since = self._burst, None, monotonic()
            try:
                if stream:
                    stream.flush()
            except OSError as error:
                self._timer_error = error

    def _parts(self, value: Any) -> list[str | bytes]:
        if not self._is_text or type(value) not in (str, int, type(None)):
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
        from cmdloom.terminal.formats import FORMATS

        shape = self.state.form.returns if self.state and self.state.form else None
        fields = {field.name: field for field in (shape.items or shape).fields or ()} if shape else {}
        labels = {name: field.label.get(self._say.language) for name, field in fields.items() if field.label}
        return FORMATS[self._style](self.stream(), {} if self._query else fields, labels, self._say)

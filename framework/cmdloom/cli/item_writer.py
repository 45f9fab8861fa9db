"""Writing a generator's items as they arrive."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Lock, Timer
from time import monotonic
from typing import Any, TextIO

from cmdloom.cli.formats.base import Format
from cmdloom.cli.streams import is_terminal, write, write_bytes

_BURST_ITEMS = 256
_BURST_SECONDS = 0.05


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
                write(self._stream(), self._format.after_items if has_items else self._format.no_items, flush=False)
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

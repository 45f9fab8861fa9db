"""Writing a generator's items as they arrive."""

import sys
from contextlib import suppress
from threading import Timer
from time import monotonic
from typing import Any, TextIO

from cmdloom.cli.formats.base import Format
from cmdloom.cli.streams import is_terminal, write, write_bytes

_BURST_ITEMS = 256
_BURST_SECONDS = 0.05


class ItemWriter:
    """Flushes after each item, except in a burst to a file or a pipe: then a timer flushes shortly afterwards.

    Items wait in the buffer of `sys.stdout` itself, so they stay in order with what the handler prints.
    """

    def __init__(self, format: Format) -> None:
        self._format = format
        self._is_text = format.is_text
        self._count = 0
        self._counted_since = monotonic()
        self._in_burst = False
        self._timer: Timer | None = None
        self._error: OSError | None = None

    def write(self, item: Any) -> None:
        if self._in_burst and self._is_text and type(item) is str and item.isascii() and item.isprintable():
            sys.stdout.write(item + "\n")  # The common case, with nothing to format or to adapt.
        elif isinstance(data := self._format.item(item), bytes):
            write_bytes(sys.stdout, data)
        else:
            write(sys.stdout, data, flush=False)
        if not self._in_burst:  # Read after the write, since the timer may have flushed just before it.
            self._flush()
            self._watch_for_burst()

    def finish(self) -> None:
        timer, self._timer = self._timer, None
        if timer:
            timer.cancel()
            timer.join()
            self._in_burst = False
            self._flush()

    def _flush(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error
        if sys.stdout:
            sys.stdout.flush()

    def _watch_for_burst(self) -> None:
        self._count += 1
        if self._count % _BURST_ITEMS:
            return
        since, self._counted_since = self._counted_since, monotonic()
        if self._counted_since - since < _BURST_SECONDS and sys.stdout and not is_terminal(sys.stdout):
            if self._timer:
                self._timer.join()
            self._in_burst = True
            self._timer = Timer(_BURST_SECONDS, self._end_burst, [sys.stdout])
            self._timer.start()

    def _end_burst(self, stream: TextIO) -> None:
        self._in_burst = False
        self._counted_since = monotonic()
        try:
            with suppress(ValueError):  # The stream is closed.
                stream.flush()
        except OSError as error:
            self._error = error

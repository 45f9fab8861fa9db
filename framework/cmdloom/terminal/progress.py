"""A long run on a terminal: its status lines, a bar, the time, and whether Ctrl-C can stop it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import Event, RLock, Thread
from time import monotonic
from typing import TYPE_CHECKING, Any, TextIO

from cmdloom.environment import is_terminal
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.state import RunState
from cmdloom.terminal.wire import intercepted

if TYPE_CHECKING:
    from rich.live import Live

_DELAY_SECONDS = 0.25
_FRAME_SECONDS = 0.1


class Progress:
    """Draws on standard error the runs that it watches, until `end`.

    A plain command that reports nothing gets no display, since it may be using the terminal itself.
    """

    _runs: Sequence[RunState] = ()
    _painter: Thread | None = None
    _live: "Live | None" = None
    _holds = 0
    _mid_line = _has_reported = _is_writing = False

    def __init__(self, say: Translator, reserved: TextIO | None) -> None:
        """`reserved` is the stream for the result, if `sys.stdout` is diverted."""
        self._say = say
        self._reserved = reserved
        self._lock = RLock()
        self._ended = Event()
        self._started = monotonic()
        self._intercepted = ExitStack()

    def watch(self, state: RunState) -> None:
        with self._lock:
            self._runs = [*(run for run in self._runs if not run.done), state]
        state.add_listener(self._follow)
        state.after_wait = self._follow  # Whoever waits for a nested run may use the terminal next.
        self._follow()

    def end(self) -> None:
        with self._lock:
            self._ended.set()
            painter, self._painter = self._painter, None
            self._hide()
            self._intercepted.close()
        if painter:
            painter.join()

    @contextmanager
    def uncovered(self) -> Iterator[None]:
        """Keep the display off the screen, as while a question waits for its answer."""
        with self._lock:
            self._holds += 1
            self._hide()
        try:
            yield
        finally:
            with self._lock:
                self._holds -= 1
                self._mid_line = False

    def _shown(self) -> list[RunState]:
        """The top-level run, and the nested ones that report something. Empty once all that was reported is cleared."""
        runs = [run for run in self._runs if not run.done]
        reporting = [run for run in runs if run.status or run.sub_status or run.progress]
        self._has_reported |= bool(reporting)
        if reporting or (not self._has_reported and any(run.off_thread or run.uninterruptible for run in runs)):
            return [runs[0], *(run for run in reporting if run is not runs[0])]
        return []

    def _follow(self) -> None:
        """On the handler's thread, so that the display is gone before its next statement."""
        with self._lock:
            if not self._shown():
                self._hide()
            elif not (self._painter or self._ended.is_set()):
                for stream in filter(is_terminal, {sys.stdout, sys.stderr, self._reserved}):
                    self._intercepted.enter_context(intercepted(stream, partial(self._write_above, stream)))
                self._painter = Thread(target=self._paint, args=[sys.stderr], name="cmdloom-progress", daemon=True)
                self._painter.start()

    def _write_above(self, stream: Any, write: Callable[[Any], int], data: Any) -> int:
        with self._lock:
            if self._is_writing or not data:
                return write(data)
            self._hide()
            with self._writing():
                written = write(data)
                (stream if isinstance(data, str) else stream.buffer).flush()
            self._mid_line = data[-1:] not in ("\n", b"\n")
            return written

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """With the lock held. What is written in the block goes straight to its stream."""
        before, self._is_writing = self._is_writing, True
        try:
            yield
        finally:
            self._is_writing = before

    def _paint(self, stream: TextIO) -> None:
        if self._ended.wait(max(0, self._started + _DELAY_SECONDS - monotonic())):
            return
        from rich.console import Console
        from rich.live import Live

        from cmdloom.terminal.status import status_panel

        console = Console(file=stream)
        live = partial(Live, console=console, transient=True, auto_refresh=False)
        while True:
            with self._lock, self._writing(), suppress(OSError):
                if (runs := self._shown()) and not (self._ended.is_set() or self._holds or self._mid_line):
                    self._live = self._live or live(redirect_stdout=False, redirect_stderr=False)
                    self._live.start()
                    self._live.update(status_panel(runs, monotonic() - self._started, self._say, console), refresh=True)
            if self._ended.wait(_FRAME_SECONDS):
                return

    def _hide(self) -> None:
        live, self._live = self._live, None
        if live:
            with self._writing(), suppress(OSError):
                live.stop()

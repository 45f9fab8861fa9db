"""A long run on a terminal: its status lines, a bar, the time, and whether Ctrl-C can stop it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, RLock, Thread
from time import monotonic
from typing import TYPE_CHECKING, Any, TextIO, cast

from cmdloom.environment import is_terminal
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.state import RunState

if TYPE_CHECKING:
    from rich.live import Live

_DELAY_SECONDS = 0.25
_FRAME_SECONDS = 0.1


class Progress:
    """Draws on standard error the runs that it watches, until `end`.

    A plain command that reports nothing gets no display, since it may be using the terminal itself.
    """

    def __init__(self, say: Translator) -> None:
        self._say = say
        self._runs: list[RunState] = []
        self._lock = RLock()
        self._ended = Event()
        self._started = monotonic()
        self._painter: Thread | None = None
        self._live: Live | None = None
        self._streams = sys.stdout, sys.stderr
        self._holds = 0
        self._mid_line = False

    def watch(self, state: RunState) -> None:
        self._runs = [*(run for run in self._runs if not run.done), state]
        state.add_listener(lambda: None if state.done else self._begin())
        if state.off_thread:
            self._begin()

    def end(self) -> None:
        with self._lock:
            self._ended.set()
            painter, self._painter = self._painter, None
            if painter:
                self._hide()
                sys.stdout, sys.stderr = self._streams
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

    def above(self, stream: TextIO) -> TextIO:
        """The stream; on a terminal, one that writes above the display."""
        return cast(TextIO, _Above(stream, self)) if is_terminal(stream) else stream

    def write_above(self, stream: TextIO, text: str) -> int:
        with self._lock:
            self._hide()
            written = stream.write(text)
            stream.flush()
            self._mid_line = not text.endswith("\n") if text else self._mid_line
            return written

    def _begin(self) -> None:
        with self._lock:
            if self._painter or self._ended.is_set():
                return
            self._streams = sys.stdout, sys.stderr
            sys.stdout, sys.stderr = map(self.above, self._streams)
            self._painter = Thread(target=self._paint, name="cmdloom-progress", daemon=True)
            self._painter.start()

    def _paint(self) -> None:
        if self._ended.wait(max(0, self._started + _DELAY_SECONDS - monotonic())):
            return
        from rich.console import Console
        from rich.live import Live

        from cmdloom.terminal.status import status_panel

        console = Console(file=self._streams[1])
        while True:
            with self._lock, suppress(OSError):
                runs = [run for run in self._runs if not run.done]
                if self._ended.is_set() or self._holds or self._mid_line or not runs:
                    self._hide()
                else:
                    self._live = self._live or Live(
                        console=console,
                        transient=True,
                        auto_refresh=False,
                        redirect_stdout=False,
                        redirect_stderr=False,
                    )
                    self._live.start()
                    self._live.update(status_panel(runs, monotonic() - self._started, self._say, console), refresh=True)
            if self._ended.wait(_FRAME_SECONDS):
                return

    def _hide(self) -> None:
        live, self._live = self._live, None
        if live:
            live.stop()


class _Above:
    """A terminal's stream that writes above the display. Rich's own would rewrap the text and read its markup."""

    def __init__(self, stream: TextIO, progress: Progress) -> None:
        self._stream = stream
        self._progress = progress

    def write(self, text: str) -> int:
        return self._progress.write_above(self._stream, text)

    def __getattr__(self, name: str) -> Any:
        if name in ("buffer", "writelines"):
            self.write("")
        return getattr(self._stream, name)

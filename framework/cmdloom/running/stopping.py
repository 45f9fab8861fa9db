"""Stopping handlers after a signal: each gets `KeyboardInterrupt` at the first point where that breaks no clean-up."""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from threading import main_thread
from time import monotonic
from types import FrameType
from typing import Any

from cmdloom.running.failures import is_cancellation
from cmdloom.running.state import RunState

GRACE_SECONDS = 1.0
"""For a handler that watches for a cancellation, and for one that has caught the `KeyboardInterrupt`."""
_BLOCKED_SECONDS = 0.3
_BOOKKEEPING = ("active", "context", "execution", "scope", "signals", "state", "stopping")
"""The modules whose records of runs and scopes an exception would damage. A cancellation ends their waits."""


class Stopper:
    """`running` gives the innermost run on each thread."""

    def __init__(self, running: Callable[[], Mapping[int, RunState]]) -> None:
        self._running = running
        self._since = monotonic()
        self._raised_at = float("-inf")
        self._interrupted: dict[FrameType, int] = {}
        """The line that each of the main thread's frames was at."""
        self._sent: dict[int, tuple[FrameType, int, float]] = {}
        """Where each other thread was when it was sent the exception, and when."""
        self._tracer = sys.gettrace()

    def stop_main(self, frame: FrameType | None) -> None:
        """Raise now, or else at the first line where it is safe. `frame` is the one that the signal interrupted."""
        # Polling would miss the short gaps between a loop's `finally` blocks or uninterruptible sections.
        for each in _handler_frames(frame):
            each.f_trace = self._trace
        sys.settrace(lambda *event: None)
        self._trace(frame, "line", None)

    def _trace(self, frame: FrameType | None, event: str, argument: object) -> Any:
        if event == "line" and self.is_main_due(frame):
            self._raised_at = monotonic()
            self._interrupted = {each: each.f_lineno or 0 for each in _handler_frames(frame)}
            _cancel_queued_work()
            if run := self._running().get(main_thread().ident or 0):
                run.was_interrupted = True
            raise KeyboardInterrupt
        return self._trace

    def close(self) -> None:
        sys.settrace(self._tracer)

    def is_main_due(self, frame: FrameType | None) -> bool:
        """A handler that has caught the exception gets time to return, unless it goes round a loop."""
        loops = frame is not None and (frame.f_lineno or 0) < self._interrupted.get(frame, 0)
        is_time = (loops and _starts_loop(frame)) or monotonic() - self._raised_at > GRACE_SECONDS
        return is_time and self._is_due(main_thread().ident or 0, frame)

    def stop_threads(self) -> None:
        """Call this often. A thread gets the exception as soon as it runs Python code."""
        for thread, frame in sys._current_frames().items():
            if thread != main_thread().ident and thread not in self._sent and self._is_due(thread, frame):
                import ctypes

                self._sent[thread] = frame, frame.f_lasti, monotonic()
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt))

    def is_blocked(self) -> bool:
        """Whether all remaining handlers are in a call that Python can interrupt only on the main thread."""
        frames = sys._current_frames()

        def has_not_moved(thread: int) -> bool:
            frame, position, when = self._sent.get(thread, (None, 0, monotonic()))
            is_there = frame is not None and frames.get(thread) is frame and frame.f_lasti == position
            return is_there and monotonic() - when > _BLOCKED_SECONDS

        running = self._running()
        return bool(running) and all(map(has_not_moved, running))

    def _is_due(self, thread: int, frame: FrameType | None) -> bool:
        run = self._running().get(thread)
        if run is None or run.is_finishing:
            return False
        if run.uninterruptible or run.is_committing:
            self._since = monotonic()
            return False
        if run.watches_cancel and monotonic() - self._since < GRACE_SECONDS:
            return False
        return not (_is_bookkeeping(frame) or _is_unwinding(thread) or any(map(in_finally, _handler_frames(frame))))


def _cancel_queued_work() -> None:
    """Leaving the `with` block of a thread pool or a process pool would run it all."""
    if futures := sys.modules.get("concurrent.futures._base"):
        for each in gc.get_objects():
            if type(each) is futures.Future:
                each.cancel()


def _starts_loop(frame: FrameType | None) -> bool:
    lines = _source(frame.f_code.co_filename)[(frame.f_lineno or 1) - 1 :] if frame else []
    return bool(lines) and lines[0].lstrip().startswith((b"for ", b"while ", b"async for "))


def _handler_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """From `frame` outward, as far as the start of its run."""
    while frame and not (frame.f_code.co_qualname == "Execution.work" and _module_of(frame).startswith("cmdloom.")):
        yield frame
        frame = frame.f_back


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_bookkeeping(frame: FrameType | None) -> bool:
    """Also true in a library call that such a module has made, such as an idle event loop."""
    while frame and _module_of(frame).partition(".")[0] in sys.stdlib_module_names:
        if _module_of(frame).startswith("importlib._bootstrap") and frame.f_code.co_name == "cb":
            return True  # Python prints and drops an exception from this weak reference's callback.
        frame = frame.f_back
    package, _, name = _module_of(frame).rpartition(".") if frame else ("", "", "")
    return package == __package__ and name in _BOOKKEEPING


def _is_unwinding(thread: int) -> bool:
    """Whether the thread is handling the stop, as in an `except` block or an `__exit__` method."""
    error: Any = sys._current_exceptions().get(thread)
    error = error[1] if isinstance(error, tuple) else error  # Python 3.11 gives a tuple.
    while isinstance(error, Exception) and not is_cancellation(error, True):
        error = error.__context__
    return error is not None


def in_finally(frame: FrameType) -> bool:
    """Only the source tells: a `finally` block that no exception has led to compiles to ordinary code."""
    code = frame.f_code
    lines = _source(code.co_filename)[code.co_firstlineno : frame.f_lineno] if code.co_exceptiontable else ()
    depth = sys.maxsize
    for line in reversed(lines):
        text = line.lstrip()
        if text and not text.startswith((b"#", b")")) and len(line) - len(text) < depth:
            depth = len(line) - len(text)
            if text.startswith(b"finally:"):
                return True
    return False


@lru_cache(maxsize=64)
def _source(path: str) -> list[bytes]:
    """Not from `linecache`: a signal handler must not import, since the code that it interrupted may be importing."""
    with suppress(OSError), open(path, "rb") as file:
        return file.read().splitlines()
    return []

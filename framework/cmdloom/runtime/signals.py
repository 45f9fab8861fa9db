"""The signals that ask a process to end, and stopping handlers at the first point where that breaks no clean-up."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from threading import current_thread, local, main_thread
from time import monotonic
from types import FrameType

from cmdloom.runtime import Any, signal
from cmdloom.runtime.failures import is_cancellation
from cmdloom.runtime.state import RunState

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
STOP_SIGNALS: list[int] = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_DUPLICATE_SECONDS = 0.2
"""`timeout` and service managers send one request as two signals."""


class _Process:
    def __init__(self) -> None:
        self.handlers: list[Callable[[int], object]] = []
        """The last one is active."""
        self.replaced: list[dict[int, Any]] = []
        self.postponed: list[int] = []
        self.ending: int | None = None
        """The signal by which the process must end, once it has cleaned up."""
        self.had_ctrl_c = False
        self.last_request = float("-inf")
        self.frame: FrameType | None = None
        self.action: Callable[[], object] | None = None
        """What the next signal is for, if another thread has sent it."""


_process, _forking = _Process(), local()


@contextmanager
def handling(handler: Callable[[int], object], overridable: Callable[[int, Any], bool] | None = None) -> Iterator[None]:
    """Within the block, the main thread calls `handler` with each signal's number. On other threads it does nothing.

    An ignored signal stays ignored. By default, a program's own handler is replaced only for Ctrl-C.
    """
    if current_thread() is not main_thread():
        yield
        return
    _watch_forks()
    process = _process
    replaced: dict[int, Any] = {}
    process.had_ctrl_c &= bool(process.handlers)
    process.handlers.append(handler)
    process.replaced.append(replaced)
    try:
        for number in STOP_SIGNALS:
            current = signal.getsignal(number)
            if current not in (signal.SIG_IGN, None, _dispatch) and (overridable or _is_ours)(number, current):
                replaced[number] = signal.signal(number, _dispatch)
        yield
    finally:
        try:
            _restore(replaced)
        finally:
            process.replaced.pop()
            process.handlers.pop()
            process.frame = None


def interrupt(number: int) -> None:
    """The handler for when no run is active."""
    raise KeyboardInterrupt


@contextmanager
def postponed() -> Iterator[None]:
    """Where no front end handles the signals, let them have their default effect only after the block."""
    if _process.handlers or current_thread() is not main_thread():
        yield
        return
    received = _process.postponed
    try:
        with handling(received.append, lambda number, current: current in (signal.SIG_DFL, signal.default_int_handler)):
            yield
    finally:
        _process.postponed = []
        end_process_if_asked()
        if received:
            signal.raise_signal(signal.SIGINT)


def is_postponing() -> bool:
    return bool(_process.postponed) and current_thread() is main_thread()


def is_ending() -> bool:
    return _process.ending is not None


def cancel_ending() -> None:
    """For a server, whose normal way to stop is a signal."""
    _process.ending = None


def end_by_ctrl_c() -> None:
    """Have the process end by SIGINT if it received one, which tells a calling shell to stop its loop too."""
    if _process.had_ctrl_c and not is_ending():
        _process.ending = signal.SIGINT


def end_process_if_asked(clean_up: Callable[[], object] = lambda: None) -> None:
    """End the process by the signal that asked for it, unless an outer front end still has to clean up."""
    number = _process.ending
    if number is None or _process.handlers or current_thread() is not main_thread():
        return
    import atexit

    try:
        with handling(lambda number: interrupt(number) if number == signal.SIGINT else None):
            clean_up()
            atexit._run_exitfuncs()  # A process that a signal ends skips them.
            for stream in (sys.stdout, sys.stderr):
                with suppress(Exception):
                    stream.flush()
    finally:
        if os.name != "nt":
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        os._exit(128 + number)  # A container's first process does not get its own signal.


def is_handling() -> bool:
    """Whether signals reach this thread."""
    return bool(_process.handlers) and current_thread() is main_thread()


def interrupted_frame() -> FrameType | None:
    """For a signal's handler: where the main thread was."""
    return _process.frame


def call_on_main(action: Callable[[], object], number: int) -> None:
    """Have the main thread call `action`. Sending it a signal that is being handled also ends a blocking call."""
    _process.action = action
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:
        signal.pthread_kill(main_thread().ident or 0, number)


def _is_ours(number: int, current: Any) -> bool:
    return number == signal.SIGINT or current == signal.SIG_DFL


def _dispatch(number: int, frame: FrameType | None) -> None:
    process = _process
    action, process.action, process.frame = process.action, None, frame
    if action:
        action()
        return
    if number == signal.SIGINT:
        process.had_ctrl_c = True
    elif monotonic() - process.last_request < _DUPLICATE_SECONDS:
        return
    else:
        process.ending, process.last_request = process.ending or number, monotonic()
    (process.handlers[-1] if process.handlers else interrupt)(number)


def _restore(replaced: dict[int, Any]) -> None:
    for number, handler in replaced.items():
        signal.signal(number, handler)


@cache
def _watch_forks() -> None:
    """A forked child gets the default handlers back: a process pool stops its workers with SIGTERM."""
    if sys.platform != "win32":

        def block() -> None:  # Python drops a signal that reaches the child before its handlers are restored.
            _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)

        def unblock() -> None:
            signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)

        def in_child() -> None:
            global _process
            for replaced in reversed(_process.replaced):
                _restore(replaced)
            _process = _Process()
            unblock()

        os.register_at_fork(before=block, after_in_parent=unblock, after_in_child=in_child)


GRACE_SECONDS = 1.0
"""For a handler that watches for a cancellation, and for one that has caught the `KeyboardInterrupt`."""
_BLOCKED_SECONDS = 0.3
_BOOKKEEPING = ("calls", "context", "execution", "signals", "state")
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
        self._report_unraisable, sys.unraisablehook = sys.unraisablehook, self._unraisable

    def _unraisable(self, details: "sys.UnraisableHookArgs") -> None:
        """Python discards an exception in `__del__` or a weak reference's callback, so the stop is due again."""
        if details.exc_type is not KeyboardInterrupt:
            self._report_unraisable(details)
        elif self._sent.pop(current_thread().ident or 0, None) is None:
            self._raised_at = float("-inf")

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
        sys.unraisablehook = self._report_unraisable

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

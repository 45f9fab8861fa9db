"""The signals that ask a process to end. Every front end handles them through `handling`."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from threading import current_thread, local, main_thread
from time import monotonic
from types import FrameType
from typing import Any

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

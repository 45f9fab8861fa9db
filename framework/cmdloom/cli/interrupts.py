"""Ctrl-C during a run: the first cancels, the second stops waiting. Neither stops an uninterruptible run."""

import signal
from collections.abc import Callable
from threading import Thread, current_thread, main_thread
from typing import Any, Self

from cmdloom.i18n.messages import Message
from cmdloom.running.state import RunState

_PATIENCE_SECONDS = 1.0
_LOCK_SECONDS = 0.1


def may_handle_ctrl_c() -> bool:
    """Only the main thread can, and only if the signal is neither ignored nor handled outside Python."""
    return current_thread() is main_thread() and signal.getsignal(signal.SIGINT) not in (signal.SIG_IGN, None)


class Interrupts:
    """Handles SIGINT within a `with` block, if possible."""

    def __init__(self, notify: Callable[[Message], None], is_busy: Callable[[], bool]) -> None:
        self._notify = notify
        self._is_busy = is_busy
        self._state: RunState | None = None
        self._previous: Any = None
        self._helpers: list[Thread] = []

    def watch(self, state: RunState) -> None:
        self._state = self._state or state

    def __enter__(self) -> Self:
        if may_handle_ctrl_c():
            self._previous = signal.signal(signal.SIGINT, self._pressed)
        return self

    def __exit__(self, kind: type | None, *exception: object) -> None:
        try:
            for helper in self._helpers if kind is None else ():
                helper.join()  # The `on_cancel` callbacks are part of cleaning up.
        finally:
            if self._previous is not None:
                signal.signal(signal.SIGINT, self._previous)

    def _pressed(self, number: int, frame: object) -> None:
        state = self._state
        if state and state.uninterruptible and self._is_busy():
            self._aside(lambda: self._notify(Message("run.cannot_stop")))
        elif state is None or state.done or not (state.notices_cancel or state.off_thread):
            raise KeyboardInterrupt
        else:
            self._helpers.append(self._aside(state.cancel))
            self._aside(self._explain_waiting, timeout=0)

    def _aside(self, action: Callable[[], object], timeout: float = _LOCK_SECONDS) -> Thread:
        """Act on another thread, since the code that the signal interrupted may hold the lock that is needed."""
        thread = Thread(target=action, name="cmdloom-interrupt", daemon=True)
        thread.start()
        thread.join(timeout)
        return thread

    def _explain_waiting(self) -> None:
        from time import monotonic, sleep

        deadline = monotonic() + _PATIENCE_SECONDS
        while self._is_busy() and self._state:
            if monotonic() > deadline and self._state.cancelled:
                self._notify(Message("run.waiting"))
                return
            sleep(0.02)

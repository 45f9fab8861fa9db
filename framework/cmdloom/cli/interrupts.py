"""Signals during a run: the first cancels it, and a second stops waiting. None breaks an uninterruptible section."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from signal import SIGINT
from threading import Thread
from time import monotonic, sleep

from cmdloom.i18n.messages import Message
from cmdloom.running import signals
from cmdloom.running.state import RunState

_QUIET_SECONDS = 1.0
_GRACE_SECONDS = 5.0
"""Nobody sends a second SIGTERM, and Docker kills the process after ten seconds."""
_LOCK_SECONDS = 0.1


class Interrupts:
    def __init__(self, notify: Callable[[Message], None], is_busy: Callable[[], bool]) -> None:
        self.asked_at: float | None = None
        """When a stop was first asked for."""
        self._notify = notify
        self._is_busy = is_busy
        self._state: RunState | None = None
        self._helpers: list[Thread] = []

    def watch(self, state: RunState) -> None:
        self._state = self._state or state

    @contextmanager
    def active(self) -> Iterator[None]:
        with signals.handling(self._handle):
            yield
            for helper in self._helpers:
                helper.join()  # The `on_cancel` callbacks are part of cleaning up.

    def _handle(self, number: int) -> None:
        state, is_first = self._state, self.asked_at is None
        if state is None or not self._is_busy():
            raise KeyboardInterrupt
        if state.uninterruptible and number == SIGINT:
            self._aside(lambda: self._notify(Message("run.cannot_stop")))
            return
        asked_at = self.asked_at = self.asked_at or monotonic()
        if state.is_finishing:  # Saving is broken off only if it seems to hang.
            state.cancel_requested = True
            if number == SIGINT and monotonic() - asked_at > _QUIET_SECONDS:
                raise KeyboardInterrupt
            return
        can_cancel = is_first and (state.off_thread or (state.notices_cancel and not state.done))
        if not (can_cancel or state.uninterruptible or state.is_committing):
            raise KeyboardInterrupt
        self._helpers.append(self._aside(state.request_cancel))
        if is_first:
            self._aside(lambda: self._wait_for_handler(state, number), timeout=0)

    def _aside(self, action: Callable[[], object], timeout: float = _LOCK_SECONDS) -> Thread:
        """Act on another thread, since the code that the signal interrupted may hold the lock that is needed."""
        thread = Thread(target=action, name="cmdloom-interrupt", daemon=True)
        thread.start()
        thread.join(timeout)
        return thread

    def _wait_for_handler(self, state: RunState, number: int) -> None:
        """Explain a long wait after Ctrl-C; after another signal, end it."""
        limit, since = _QUIET_SECONDS if number == SIGINT else _GRACE_SECONDS, monotonic()
        while self._is_busy():
            if state.uninterruptible or state.is_finishing or not state.done:
                since = monotonic()
            elif monotonic() - since > limit:
                return self._notify(Message("run.waiting")) if number == SIGINT else signals.repeat(number)
            sleep(0.02)

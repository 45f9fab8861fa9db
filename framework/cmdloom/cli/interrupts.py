"""Signals during a run: the first stops it, and a later one stops waiting for its clean-up."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from signal import SIGINT
from threading import Event, Thread, main_thread
from time import monotonic

from cmdloom.i18n.messages import Message
from cmdloom.running import signals
from cmdloom.running.state import RunState
from cmdloom.running.stopping import GRACE_SECONDS, Stopper

_POLL_SECONDS = 0.01
_LOCK_SECONDS = 0.1
_QUIET_SECONDS = GRACE_SECONDS + 0.5


class Interrupts:
    def __init__(self, notify: Callable[[Message], None], is_busy: Callable[[], bool]) -> None:
        self.asked_at: float | None = None
        """When a stop was first asked for."""
        self._notify = notify
        self._is_busy = is_busy
        self._state: RunState | None = None
        self._stopper: Stopper | None = None
        self._helpers: list[Thread] = []
        self._ended = Event()

    def watch(self, state: RunState) -> None:
        if self._state is None:
            self._state = state
            state.needs_main_thread = signals.is_handling()

    @contextmanager
    def active(self) -> Iterator[None]:
        with signals.handling(self._handle):
            try:
                yield
            finally:
                self._ended.set()
                if self._stopper:
                    self._stopper.close()
                for helper in self._helpers:
                    helper.join()  # The `on_cancel` callbacks are part of cleaning up.

    def _handle(self, number: int) -> None:
        state = self._state
        if state is None or not self._is_busy():
            raise KeyboardInterrupt
        if state.uninterruptible and number == SIGINT:
            self._aside(lambda: self._notify(Message("run.cannot_stop")))
        if self.asked_at is None:
            self._begin_stopping(state, number)
        elif monotonic() - self.asked_at > GRACE_SECONDS and not (state.uninterruptible or state.is_committing):
            raise KeyboardInterrupt  # Not sooner, since a key bounces and some programs forward a signal twice.

    def _begin_stopping(self, state: RunState, number: int) -> None:
        self.asked_at, frame = monotonic(), signals.interrupted_frame()
        state.cancel_requested = True
        if not state.is_finishing:
            self._helpers.append(self._aside(state.cancel))
        stopper = self._stopper = Stopper(state.running)
        self._helpers.append(self._aside(lambda: self._supervise(stopper, state, number), timeout=0))
        stopper.stop_main(frame)

    def _aside(self, action: Callable[[], object], timeout: float = _LOCK_SECONDS) -> Thread:
        """Act on another thread, since the code that the signal interrupted may hold the lock that is needed."""
        thread = Thread(target=action, name="cmdloom-interrupt", daemon=True)
        thread.start()
        thread.join(timeout)
        return thread

    def _supervise(self, stopper: Stopper, state: RunState, number: int) -> None:
        """Stop each handler when it is due, and explain a long wait after Ctrl-C."""
        quiet_since, has_told = monotonic(), number != SIGINT
        while not self._ended.wait(_POLL_SECONDS):
            stopper.stop_threads()
            if stopper.is_blocked():
                return signals.call_on_main(lambda: signals.interrupt(number), number)
            if stopper.is_main_due(sys._current_frames().get(main_thread().ident or 0)):
                signals.call_on_main(lambda: stopper.stop_main(signals.interrupted_frame()), number)
            if state.uninterruptible:
                quiet_since = monotonic()
            elif not has_told and monotonic() - quiet_since > _QUIET_SECONDS:
                has_told = True
                self._notify(Message("run.waiting"))

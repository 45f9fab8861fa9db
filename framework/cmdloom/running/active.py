"""Tracking running handlers: starting their threads and waiting for them."""

import sys
from collections.abc import Callable
from contextvars import copy_context
from threading import Condition, RLock, Thread, current_thread, get_ident
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cmdloom.running.caller import Caller
    from cmdloom.running.state import RunState

Watchers = tuple["Callable[[RunState], None]", ...]


class ActiveRuns:
    watchers: Watchers = ()
    """Called with every run of every caller, before it starts."""
    is_closed = False

    def __init__(self) -> None:
        self._active: dict[RunState, tuple[Caller, int | None]] = {}
        """Each run's caller, and the thread that it is on."""
        self._threads: list[Thread] = []
        self._lock = RLock()
        self._changed = Condition(self._lock)
        self._is_awaited = False

    def add(self, state: "RunState", caller: "Caller") -> None:
        self._active[state] = caller, get_ident()

    def remove(self, state: "RunState") -> None:
        with self._lock:
            del self._active[state]
            if self._is_awaited:
                self._is_awaited = False
                self._changed.notify_all()

    def start_thread(self, state: "RunState", caller: "Caller", work: Callable[[], None]) -> None:
        def run() -> None:
            self.add(state, caller)
            try:
                work()
            finally:
                with self._lock:
                    if state in self._active:  # The handler has deferred its answer.
                        self._active[state] = caller, None

        if state.needs_main_thread and not _has_event_loop():
            return copy_context().run(run)
        thread = Thread(target=copy_context().run, args=(run,), name="cmdloom-run", daemon=caller.may_abandon)
        with self._lock:
            self._active[state] = caller, None
            thread.start()
            self._threads = [*(other for other in self._threads if other.is_alive()), thread]

    def of(self, caller: "Caller") -> "list[RunState]":
        """The caller's runs, nested ones too."""
        return [state for state, (owner, _) in self._active.copy().items() if owner is caller]

    def is_busy_within(self, run: "RunState") -> bool:
        """Whether the handler of this run, or of one nested in it, is still running."""
        return any(run in state.lineage() for state in self._active.copy())

    def wait_while(self, is_busy: Callable[[], bool], seconds: float) -> None:
        """Wait until some run has ended, unless `is_busy` is false already."""
        with self._lock:
            if is_busy():
                self._is_awaited = True
                self._changed.wait(seconds)

    def wait_until_idle(self, caller: "Caller") -> None:
        while self.of(caller):
            self.wait_while(lambda: bool(self.of(caller)), 0.1)

    def close(self) -> None:
        """Cancel every run that allows it, and wait for all handlers, except the one that is calling this."""
        self.is_closed = True
        while others := [state for state, (_, thread) in self._active.copy().items() if thread != get_ident()]:
            for state in others:
                state.cancel()
            # A run that was uninterruptible is asked again shortly.
            self.wait_while(lambda: any(state in self._active for state in others), 0.05)
        for thread in self._threads:
            if thread is not current_thread():
                thread.join()


def _has_event_loop() -> bool:
    return "asyncio" in sys.modules and sys.modules["asyncio"]._get_running_loop() is not None

"""Cancellable waits, even for work that can't be interrupted."""

from collections.abc import Callable
from math import inf
from threading import Event, Thread
from time import monotonic
from typing import TypeVar

from cmdloom.runtime.state import cancelled_error

_POLL_SECONDS = 0.05
_T = TypeVar("_T")


class Waiter:
    """Polls, because a signal handler can't take a lock, and a long wait on Windows ignores Ctrl-C."""

    cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise cancelled_error()

    def sleep(self, seconds: float) -> None:
        self._wait(Event(), seconds)

    def call(self, work: Callable[[], _T], seconds: float = inf) -> _T:
        """Do `work` on a thread that is abandoned after a cancellation or a `TimeoutError`."""
        values: list[_T] = []
        errors: list[BaseException] = []
        ended = Event()

        def run() -> None:
            try:
                values.append(work())
            except BaseException as error:
                errors.append(error)
            ended.set()

        self.check()
        Thread(target=run, name="cmdloom-model", daemon=True).start()
        if not self._wait(ended, seconds):
            raise TimeoutError
        if errors:
            raise errors[0]
        return values[0]

    def _wait(self, event: Event, seconds: float) -> bool:
        deadline = monotonic() + seconds
        while not self.cancelled and (left := deadline - monotonic()) > 0 and not event.wait(min(left, _POLL_SECONDS)):
            pass
        self.check()
        return event.is_set()

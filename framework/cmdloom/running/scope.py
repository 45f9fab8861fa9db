"""What a call works on, opened on first use and closed when its last run ends."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import PurePath
from threading import RLock
from typing import Any


class Scope:
    def __init__(self, opener: Callable[[], Any]) -> None:
        self._opener: Callable[[], Any] | None = opener
        self._value: Any = None
        self._manager: AbstractContextManager[Any] | None = None
        self._holders = 0
        self._lock = RLock()

    def get(self) -> Any:
        with self._lock:
            if self._opener:
                value = self._opener()
                # Before Python 3.13 a path is also a context manager.
                if isinstance(value, AbstractContextManager) and not isinstance(value, PurePath):
                    self._value, self._manager = value.__enter__(), value
                else:
                    self._value = value
                self._opener = None
            return self._value

    @property
    def is_entered(self) -> bool:
        return self._manager is not None

    def abandon(self, error: BaseException) -> None:
        """Leave the context manager although runs still hold it."""
        manager, self._manager = self._manager, None
        if manager:
            manager.__exit__(type(error), error, error.__traceback__)

    def hold(self) -> None:
        with self._lock:
            self._holders += 1

    def release(self, error: BaseException | None = None) -> None:
        """The last holder exits the context manager, which sees `error` but can't suppress it."""
        with self._lock:
            self._holders -= 1
            if self._holders or self._manager is None:
                return
            manager, self._manager = self._manager, None
        manager.__exit__(type(error) if error else None, error, error.__traceback__ if error else None)

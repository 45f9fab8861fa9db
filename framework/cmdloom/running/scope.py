"""What a call works on: opened when first needed, and closed when its last run has ended."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from threading import RLock
from typing import Any

from cmdloom.types.values import is_instance_of


class Scope:
    """The scope of one group. While it is held it holds its `parent`, the scope of a group above."""

    def __init__(self, opener: Callable[[], Any], group: str, parent: "Scope | None") -> None:
        self.group = group
        self.parent = parent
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
                if isinstance(value, AbstractContextManager) and not is_instance_of(value, "pathlib", "PurePath"):
                    self._value, self._manager = value.__enter__(), value
                else:
                    self._value = value
                self._opener = None
            return self._value

    def lineage(self) -> Iterator["Scope"]:
        yield self
        yield from self.parent.lineage() if self.parent else ()

    def hold(self) -> None:
        with self._lock:
            self._holders += 1
            if self._holders == 1 and self.parent:
                self.parent.hold()

    def release(self, error: BaseException | None = None) -> None:
        """The last holder exits the context manager, which sees `error` but can't suppress it."""
        with self._lock:
            self._holders -= 1
            if self._holders:
                return
        self._exit(error, Scope.release)

    def abandon(self, error: BaseException | None) -> None:
        """Exit the context managers although runs still hold them."""
        self._exit(error, Scope.abandon)

    def _exit(self, error: BaseException | None, then: Callable[["Scope", BaseException | None], None]) -> None:
        manager, self._manager = self._manager, None
        try:
            if manager:
                manager.__exit__(type(error) if error else None, error, error.__traceback__ if error else None)
        except BaseException as failure:
            error = failure
            raise
        finally:
            if self.parent:
                then(self.parent, error)

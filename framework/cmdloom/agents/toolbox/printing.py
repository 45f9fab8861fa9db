"""Keeping what a model's call writes to `sys.stdout`, apart from what other threads write."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Lock
from typing import Any, TextIO, cast

_STREAM: ContextVar[TextIO | None] = ContextVar("cmdloom_printed", default=None)
"""A run's thread and its nested runs inherit this from the call."""
_LOCK = Lock()


class Printed(io.BufferedIOBase):
    """The output of one call. It also goes to standard error."""

    name = "<stdout>"

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._is_kept = False

    @property
    def text(self) -> str:
        return b"".join(self._chunks).decode(errors="replace")

    @contextmanager
    def capturing(self) -> Iterator[None]:
        stream = io.TextIOWrapper(cast(Any, self), "utf-8", "replace", newline="\n", write_through=True)
        self._is_kept = True
        try:
            with printing_to(stream), _routed():
                yield
        finally:
            self._is_kept = False  # A cancelled handler may go on printing.

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        """For a child process that is given `sys.stdout`."""
        return sys.stderr.fileno()

    def write(self, data: Any) -> int:
        chunk = bytes(data)
        if self._is_kept:
            self._chunks.append(chunk)
        with suppress(OSError, ValueError, AttributeError), printing_to(None):  # Standard error may be closed.
            sys.stderr.write(chunk.decode(errors="replace"))
        return len(chunk)


@contextmanager
def printing_to(stream: TextIO | None) -> Iterator[None]:
    """None is for code that talks to the user during a call, such as `approve`."""
    token = _STREAM.set(stream)
    try:
        yield
    finally:
        _STREAM.reset(token)


class _Router:
    """Stands in for `sys.stdout`: it is the current call's stream, or else the one that it replaced."""

    def __init__(self, replaced: TextIO) -> None:
        self.replaced = replaced
        self.users = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(_STREAM.get() or self.replaced or io.StringIO(), name)  # `pythonw` has no standard output.


@contextmanager
def _routed() -> Iterator[None]:
    with _LOCK:
        current: Any = sys.stdout
        router = current if isinstance(current, _Router) else _Router(current)
        router.users += 1
        sys.stdout = cast(TextIO, router)
    try:
        yield
    finally:
        with _LOCK:
            router.users -= 1
            if not router.users and cast(object, sys.stdout) is router:
                sys.stdout = router.replaced

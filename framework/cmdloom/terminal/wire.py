"""Reserving standard input and output for a protocol or a result, away from handlers and child processes."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import partial
from typing import Any, TextIO

STDIN, STDOUT, STDERR = 0, 1, 2
_BUFFER_BYTES = 2**20
"""A signal can't cut a write that fits in the buffer, so the document of a stopped generator can be completed."""

_copies: dict[int, int] = {}
"""The private copy of each reserved descriptor."""
_diversions: list[tuple[TextIO | None, ExitStack]] = []
"""Each active `diverted_output`: the stream that it gave, and what ends it."""


@contextmanager
def reserved_input() -> Iterator[int]:
    """Gives a descriptor for standard input; everyone else reads an empty file."""
    with open(os.devnull, "rb") as nothing, _reserved(STDIN, nothing.fileno()) as copy:
        yield os.dup(copy)  # It stays open: a thread may still be blocked on it, and its number must not be reused.


@contextmanager
def reserved_output() -> Iterator[int]:
    """Gives a descriptor for standard output; everyone else writes to standard error. It may be nested."""
    with _reserved_output() as copy, redirect_stdout(sys.stderr):
        yield os.dup(copy)


@contextmanager
def diverted_output(until_exit: bool = False) -> Iterator[TextIO | None]:
    """Gives a stream to where `sys.stdout` led; what anyone else writes, even a child process, goes to standard error.

    `until_exit` is for a call after which the process ends. It has no effect on a replaced `sys.stdout`.
    """
    stream: TextIO | None = sys.stdout
    is_own = STDOUT not in _copies and _is_on_descriptor(stream)
    _flush(stream)
    _flush(sys.__stdout__)
    with ExitStack() as stack:
        copy = stack.enter_context(_reserved_output()) if sys.__stdout__ else STDOUT
        if stream and is_own:
            # `sys.stdout` stays, so that a module which wraps or closes it can't close standard error.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(line_buffering=True)
            raw = open(copy, "wb", 0, closefd=False)  # noqa: SIM115
            buffer = io.BufferedWriter(raw, _BUFFER_BYTES)
            stream = io.TextIOWrapper(buffer, stream.encoding, stream.errors, write_through=True)
            stack.callback(raw.close)  # What a stop left in the buffer must not reach a later user of the descriptor.
        elif stream and not _is_on_descriptor(stream):
            stack.enter_context(redirect_stdout(sys.stderr))
        _diversions.append(diversion := (stream, stack))
        try:
            yield stream
        finally:
            if diversion in _diversions:  # Otherwise it was released.
                _diversions.remove(diversion)
                if until_exit and is_own:
                    keep_output_reserved()


def release_output() -> None:
    """End the current diversion early; for a command that only runs other commands, which have their own output."""
    if _diversions:
        _diversions.pop()[1].close()


@contextmanager
def output_for_session() -> Iterator[TextIO | None]:
    """The stream of the current diversion, or of a new one; for the results of several commands."""
    if _diversions:
        yield _diversions[-1][0]
    else:
        with diverted_output(until_exit=True) as stream:
            yield stream


def keep_output_reserved() -> None:
    """Never restore standard output, since threads and exit hooks can print until the process ends."""
    if STDOUT in _copies and not os.isatty(_copies[STDOUT]):
        del _copies[STDOUT]


@contextmanager
def intercepted(stream: Any, through: Callable[[Callable[[Any], int], Any], int]) -> Iterator[None]:
    """Each write to the stream or its buffer becomes `through(write, data)`.

    It changes the stream itself: a substitute in `sys` would miss those who hold it already, as `logging` does.
    """

    def restore(own: dict[str, Any], ours: object, before: object) -> None:
        if own.get("write") is ours:
            del own["write"]
            own.update({"write": before} if before else {})

    with ExitStack() as stack:
        for each in {stream, getattr(stream, "buffer", stream)}:
            if (own := getattr(each, "__dict__", None)) is not None:
                ours = partial(through, each.write)
                stack.callback(restore, own, ours, own.get("write"))
                own["write"] = ours
        yield


def _is_on_descriptor(stream: TextIO | None) -> bool:
    with suppress(OSError, ValueError, AttributeError):
        return stream is not None and stream.fileno() == STDOUT
    return False


def _flush(stream: TextIO | None) -> None:
    with suppress(OSError, ValueError):
        if stream:
            stream.flush()


@contextmanager
def _reserved_output() -> Iterator[int]:
    original = sys.stdout
    with open(os.devnull, "wb") as nowhere, _reserved(STDOUT, STDERR if sys.__stderr__ else nowhere.fileno()) as copy:
        try:
            yield copy
        finally:
            for stream in (original, sys.stdout, sys.__stdout__):
                _flush(stream)  # Before the descriptor is restored.


@contextmanager
def _reserved(descriptor: int, substitute: int) -> Iterator[int]:
    if descriptor in _copies:
        yield _copies[descriptor]
        return
    copy = _copies[descriptor] = os.dup(descriptor)
    _point(descriptor, substitute)
    try:
        yield copy
    finally:
        if _copies.pop(descriptor, None) is not None:
            _point(descriptor, copy)
            os.close(copy)


def _point(descriptor: int, target: int) -> None:
    os.dup2(target, descriptor)
    if sys.platform == "win32":  # A child process inherits the Win32 handle, and not the descriptor.
        import ctypes
        import msvcrt

        ctypes.windll.kernel32.SetStdHandle(-10 - descriptor, ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)))

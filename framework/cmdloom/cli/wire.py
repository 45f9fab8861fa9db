"""Reserving standard input and output for a protocol, away from handlers and child processes."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress

STDIN, STDOUT, STDERR = 0, 1, 2

_copies: dict[int, int] = {}
"""The private copy of each reserved descriptor."""


@contextmanager
def reserved_input() -> Iterator[int]:
    """Gives a descriptor for standard input; everyone else reads an empty file."""
    with open(os.devnull, "rb") as nothing, _reserved(STDIN, nothing.fileno()) as copy:
        yield copy


@contextmanager
def reserved_output() -> Iterator[int]:
    """Gives a descriptor for standard output; everyone else writes to standard error. It may be nested."""
    original = sys.stdout
    with _reserved(STDOUT, STDERR) as copy, redirect_stdout(sys.stderr):
        try:
            yield copy
        finally:
            with suppress(OSError, ValueError, AttributeError):
                original.flush()  # Flush before the descriptor is restored.


@contextmanager
def diverted_output() -> Iterator[None]:
    """Send everyone's output to standard error for a while, also that of child processes."""
    with ExitStack() as stack:
        with suppress(OSError, ValueError, AttributeError):
            sys.stdout.flush()
        stack.enter_context(reserved_output() if sys.__stdout__ and sys.__stderr__ else redirect_stdout(sys.stderr))
        yield


def keep_output_reserved() -> None:
    """Never restore standard output, since threads and exit hooks can print until the process ends."""
    if not os.isatty(_copies[STDOUT]):
        del _copies[STDOUT]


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
        # The copy stays open: a thread may still be blocked on it, and its number must not be reused.
        if _copies.pop(descriptor, None) is not None:
            _point(descriptor, copy)


def _point(descriptor: int, target: int) -> None:
    os.dup2(target, descriptor)
    if sys.platform == "win32":  # A child process inherits the Win32 handle, and not the descriptor.
        import ctypes
        import msvcrt

        ctypes.windll.kernel32.SetStdHandle(-10 - descriptor, ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)))

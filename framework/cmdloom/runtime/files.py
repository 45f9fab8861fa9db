"""A call's `file` arguments. Each is opened at its first use, and an output is first written as a draft."""

import errno
import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial
from pathlib import Path
from stat import S_ISREG
from threading import Lock
from time import sleep
from typing import IO, Any, Self

from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.matching import User
from cmdloom.runtime.messages import Message, os_reason, quoted
from cmdloom.runtime.types.paths import UnopenedFile
from cmdloom.storage import draft_beside, locked, swap

_MOST_LINKS = 40
_LOCK_TRIES, _LOCK_PAUSE_SECONDS = 100, 0.01
_Version = tuple[int, ...] | None


class OpenFiles:
    """The files of one run. `warn` is told of the outputs that are dropped."""

    def __init__(self, user: User | None, warn: Callable[[Message], object]) -> None:
        self._user, self._warn = user, warn
        self._open: list[Any] = []
        self._drafts: list[_Draft] = []
        self._outputs: set[object] = set()
        self._inputs: set[object] = set()
        """The identity of each file that the call may read, also through a `path`."""
        self._read: set[object] = set()
        self._appended: dict[object, str] = {}
        """The name of each output that has no draft."""

    def flush(self) -> None:
        for file in self._open:
            with suppress(ValueError):  # The handler has closed or detached it.
                file.flush()

    def close(self) -> None:
        with ExitStack() as stack:
            for file in self._open:
                stack.callback(file.close)

    def commit(self, exit_code: int = 0) -> None:
        """Put the drafts in place. One that would replace an input of the call needs exit code 0."""
        for draft in [draft for draft in self._drafts if not (exit_code and draft.is_input)]:
            try:
                with _turn_at(draft.target) if draft.is_input else nullcontext():
                    draft.commit()
            finally:
                if draft.is_settled:
                    self._drafts.remove(draft)

    def discard(self) -> None:
        """Remove the drafts that were not committed."""
        drafts, self._drafts = self._drafts, []
        for draft in drafts:
            with suppress(OSError):
                draft.path.unlink()
        if drafts:
            self._warn(Message("run.not_written", names=[quoted(draft.name) for draft in drafts], n=len(drafts)))

    def within(self, value: Any) -> Any:
        """The value with a file object for each file in it; the very same object if it has none."""
        if isinstance(value, UnopenedFile):
            return self._enter(value)
        if isinstance(value, Path):
            self._inputs.add(_identity(value))
        if not (type(value) in (list, dict) or (isinstance(value, tuple) and hasattr(value, "_make"))):
            return value
        before = list(value.values() if isinstance(value, dict) else value)
        after = [self.within(item) for item in before]
        if all(old is new for old, new in zip(before, after, strict=True)):
            return value
        return dict(zip(value, after, strict=True)) if isinstance(value, dict) else getattr(value, "_make", list)(after)

    def _enter(self, file: UnopenedFile) -> Any:
        reads = file.mode.startswith("r")
        encoding = None if "b" in file.mode else file.encoding or ("utf-8-sig" if reads else "utf-8")
        identity = _identity(file.path or (sys.stdin if reads else sys.stdout))
        if reads:
            self._inputs.add(identity)
            self._read.add(identity)
        elif file.path is None or file.mode == "a" or descriptor_for(file.path.absolute()) is not None:
            self._appended[identity] = str(file)
        elif file.path.is_file() or not file.path.exists():
            if (output := identity or os.path.realpath(file.path)) in self._outputs:
                raise UsageError(Message("run.output_twice", name=quoted(str(file))))
            self._outputs.add(output)
        if identity and identity in self._read and identity in self._appended:  # It would never end.
            raise UsageError(Message("run.appends_to_input", name=quoted(self._appended[identity])))
        if file.path is None:
            if reads and self._user:
                self._user.claim_stdin()
            stream: Any = _Borrowed(sys.stdin if reads else sys.stdout, reads)
            stream = io.TextIOWrapper(stream, encoding, write_through=True) if encoding else stream
            self._open.append(stream)
            return stream
        name, path = os.fspath(file.path), file.path.absolute()  # The handler may change the current folder.
        version = _version(path)

        def opener(_: str, flags: int) -> int:
            if reads:
                return os.open(path, flags)
            return self._open_output(name, path, flags, version if identity and identity in self._inputs else None)

        lazy = _LazyFile(name, file.mode, partial(open, name, file.mode, encoding=encoding, opener=opener))
        self._open.append(lazy)
        return lazy

    def _open_output(self, name: str, path: Path, flags: int, as_read: _Version) -> int:
        if (descriptor := descriptor_for(path)) is not None:
            return os.dup(descriptor)  # Opening it again would erase what a shell has redirected it to.
        is_special = (path.exists() and not path.is_file()) or path.as_posix().startswith(("/proc/", "/sys/"))
        if is_special or flags & os.O_APPEND:
            return os.open(path, flags, 0o666)
        self._drafts.append(draft := _Draft(name, path, as_read))
        return draft.open(flags)


class SharedFiles(OpenFiles):
    """Opens each file once, for several calls."""

    def __init__(self, warn: Callable[[Message], object]) -> None:
        super().__init__(None, warn)
        self._opened: dict[UnopenedFile, IO[Any]] = {}
        self._lock = Lock()

    def _enter(self, file: UnopenedFile) -> Any:
        with self._lock:
            if file not in self._opened:
                self._opened[file] = super()._enter(file)
            return self._opened[file]


class _LazyFile:
    """Stands for a file object, which it opens at the first use. `with`, `name` and `mode` are not uses."""

    def __init__(self, name: str, mode: str, open_now: Callable[[], IO[Any]]) -> None:
        self.name, self.mode = name, mode
        self._open_now = open_now
        self._file: IO[Any] | None = None
        self._is_closed = False
        self._lock = Lock()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For libraries that tell text from bytes with `isinstance`."""
        return {"rb": io.BufferedReader, "wb": io.BufferedWriter}.get(self.mode, io.TextIOWrapper)

    @property
    def closed(self) -> bool:
        return self._file.closed if self._file else self._is_closed

    def close(self) -> None:
        self._is_closed = True
        if self._file:
            self._file.close()

    def flush(self) -> None:
        if self._file:
            self._file.flush()

    def _opened(self) -> IO[Any]:
        with self._lock:
            if self._file is None:
                if self._is_closed:
                    raise ValueError("I/O operation on closed file.")
                self._file = self._open_now()
            return self._file

    def __getattr__(self, name: str) -> Any:
        if not hasattr(self.__class__, name):  # A library that probes for an attribute does not use the file.
            raise AttributeError(f"{self.__class__.__name__!r} object has no attribute {name!r}")
        if not callable(getattr(self.__class__, name)):
            return getattr(self._opened(), name)

        def method(*arguments: Any, **keywords: Any) -> Any:
            real = vars(self)[name] = getattr(self._opened(), name)
            return real(*arguments, **keywords)

        return method

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Any]:
        return iter(self._opened())

    def __next__(self) -> Any:
        return next(self._opened())

    def __repr__(self) -> str:
        return f"<file name={self.name!r} mode={self.mode!r}>"


class _Draft:
    """The new content of a regular file."""

    is_settled = False
    """It has replaced the file, or must be kept because it is the only whole copy."""

    def __init__(self, name: str, target: Path, as_read: _Version) -> None:
        """`as_read` is the file's version at the start of the call, if it is also an input."""
        self.name, self.is_input = name, as_read is not None
        self.target = Path(os.path.realpath(target))
        self.path = draft_beside(self.target)
        now = _version(self.target)
        self._version = now and (as_read or now)  # The handler may have moved its input away, as a backup.
        self._mode = 0

    def open(self, flags: int) -> int:
        try:
            descriptor = os.open(self.path, flags | os.O_EXCL, 0o600 if self._version else 0o666)
        except PermissionError:  # The file can be written, but not its folder.
            descriptor, temporary = tempfile.mkstemp(prefix="cmdloom-")
            self.path = Path(temporary)
        else:
            self._copy_attributes()
        self._mode = self.path.stat().st_mode
        return descriptor

    def _copy_attributes(self) -> None:
        if hasattr(os, "chown"):
            with suppress(OSError):
                owner = self.target.stat()
                os.chown(self.path, -1, owner.st_gid)
                os.chown(self.path, owner.st_uid, -1)  # Only root may.
        with suppress(OSError):
            shutil.copystat(self.target, self.path)
            os.utime(self.path)

    def commit(self) -> None:
        name, status = quoted(self.name), self.path.stat()
        new_mode = status.st_mode if status.st_mode != self._mode else None
        if _version(self.target) != self._version:  # The handler wrote it by its name, or someone else did.
            self.is_settled = True
            if status.st_size:
                raise CommandError(Message("run.changed_meanwhile", name=name, copy=str(self.path)))
            self.path.unlink()
        elif not self._renamed(keeps_mode=new_mode is None):
            self.is_settled = True
            try:
                if new_mode is not None:
                    self.target.chmod(new_mode)
                shutil.copyfile(self.path, self.target)
            except OSError as error:
                what = Message("run.partly_written", name=name, reason=os_reason(error), copy=str(self.path))
                raise CommandError(what) from error
            self.path.unlink()
        self.is_settled = True

    def _renamed(self, keeps_mode: bool) -> bool:
        """False if the file must be written in place: it has other names, or is a mount point."""
        if self.path.parent != self.target.parent or (self.target.exists() and self.target.stat().st_nlink > 1):
            return False
        try:
            (swap if keeps_mode else os.replace)(self.path, self.target)
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.EPERM, errno.EXDEV):
                raise
            return False
        return True


def _turn_at(path: Path) -> AbstractContextManager[object]:
    """Keeps other calls from replacing the file. It gives up soon, since the lock may be our parent process's."""
    stack = ExitStack()
    for _ in range(_LOCK_TRIES):
        with suppress(OSError):
            stack.enter_context(locked(path, waits=False))
            break
        sleep(_LOCK_PAUSE_SECONDS)
    return stack


def _identity(file: Path | int | IO[Any]) -> tuple[int, int] | None:
    """The same for all names, descriptors and streams of one regular file."""
    with suppress(OSError, ValueError, AttributeError):
        status = os.stat(file if isinstance(file, Path | int) else file.fileno())
        return (status.st_dev, status.st_ino) if status.st_ino and S_ISREG(status.st_mode) else None
    return None


def _version(path: Path) -> _Version:
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def descriptor_for(path: Path) -> int | None:
    """The descriptor that a path such as `/dev/fd/3` names, or the standard stream that is redirected to it."""
    link = os.fspath(path)
    with suppress(OSError):
        for _ in range(_MOST_LINKS):
            folder, name = os.path.split(link)
            if re.fullmatch(rf"(/dev|/proc/{os.getpid()})/fd/[0-9]+", f"{os.path.realpath(folder)}/{name}"):
                return int(name)
            link = os.path.join(folder, os.readlink(link))
    streams = {_identity(descriptor): descriptor for descriptor in (2, 1)}
    return streams.get(identity) if (identity := _identity(path)) else None


class _Borrowed(io.BufferedIOBase):
    """A standard stream, which stays open when this is closed."""

    def __init__(self, stream: Any, reads: bool) -> None:
        self.name = "<stdin>" if reads else "<stdout>"
        self._stream, self._reads = stream, reads
        self._buffer = getattr(stream, "buffer", None)

    def readable(self) -> bool:
        return self._reads

    def writable(self) -> bool:
        return not self._reads

    def isatty(self) -> bool:
        return bool(self._stream.isatty())

    def fileno(self) -> int:
        return int(self._stream.fileno())

    def read(self, size: int | None = -1) -> bytes:
        return bytes(self._buffer.read(size) if self._buffer else self._stream.read(size).encode())

    def read1(self, size: int = -1) -> bytes:
        return bytes(self._buffer.read1(size)) if self._buffer else self.read(size)

    def readline(self, size: int | None = -1) -> bytes:
        return bytes(self._buffer.readline(size) if self._buffer else self._stream.readline().encode())

    def write(self, data: Any) -> int:
        if self._buffer is None:
            self._stream.write(bytes(data).decode(errors="replace"))
        else:
            self._stream.flush()  # To stay in order with `print`.
            self._buffer.write(data)
        return len(data)

    def flush(self) -> None:
        if not self._reads:
            self._stream.flush()

"""Opening a call's `file` arguments. A regular file is written as a draft, which replaces it only on success."""

import errno
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Lock
from types import MappingProxyType
from typing import IO, Any

from cmdloom.parsing.sources import User
from cmdloom.running.prepared import PreparedCall
from cmdloom.storage.saving import draft_beside, swap
from cmdloom.types.files import UnopenedFile


class OpenFiles:
    def __init__(self, user: User | None) -> None:
        self._user = user
        self._open = ExitStack()
        self._drafts: list[tuple[Path, Path]] = []

    def opened(self, call: PreparedCall) -> PreparedCall:
        options = MappingProxyType(self.within(dict(call.options)))
        return call._replace(arguments=self.within(call.arguments), options=options)

    def detached(self, result: Any) -> Any:
        """A result that no longer needs the files: an iterator may still be reading one."""
        return list(result) if isinstance(result, Iterator) else result

    def abandon(self, leave_scope: Callable[[BaseException], None] | None, error: BaseException) -> None:
        """For a process that ends while the handler is still running."""
        self.discard()
        if leave_scope:
            leave_scope(error)

    def close(self) -> None:
        self._open.close()

    def commit(self) -> None:
        for draft, path in self._drafts:
            if not (draft.parent == path.parent and _replaced(draft, path)):
                shutil.copyfile(draft, path)

    def discard(self) -> None:
        for draft, _ in self._drafts:
            with suppress(OSError):
                draft.unlink()

    def within(self, value: Any) -> Any:
        """The value with each file in it opened; the very same object if it has none."""
        if isinstance(value, UnopenedFile):
            return self._enter(value)
        if not (type(value) in (list, dict) or (isinstance(value, tuple) and hasattr(value, "_make"))):
            return value
        before = list(value.values() if isinstance(value, dict) else value)
        after = [self.within(item) for item in before]
        if all(old is new for old, new in zip(before, after, strict=True)):
            return value
        return dict(zip(value, after, strict=True)) if isinstance(value, dict) else getattr(value, "_make", list)(after)

    def _enter(self, file: UnopenedFile) -> IO[Any]:
        return self._open.enter_context(self._file(file))

    def _file(self, file: UnopenedFile) -> IO[Any]:
        reads = file.mode.startswith("r")
        encoding = None if "b" in file.mode else file.encoding or ("utf-8-sig" if reads else "utf-8")
        if file.path is None:
            if reads and self._user:
                self._user.claim_stdin()
            stream: Any = _Borrowed(sys.stdin if reads else sys.stdout, reads)
            return io.TextIOWrapper(stream, encoding, write_through=True) if encoding else stream
        is_special = (file.path.exists() and not file.path.is_file()) or _names_descriptor(file.path)
        opener = self._open_draft if file.mode.startswith("w") and not is_special else None
        return open(os.fspath(file.path), file.mode, encoding=encoding, opener=opener)

    def _open_draft(self, name: str, flags: int) -> int:
        path = Path(os.path.realpath(name))
        draft = draft_beside(path)
        try:
            descriptor = os.open(draft, flags | os.O_EXCL, 0o600 if path.exists() else 0o666)
        except PermissionError:  # The file can be written, but not its folder.
            descriptor, temporary = tempfile.mkstemp(prefix="cmdloom-")
            draft = Path(temporary)
        self._drafts.append((draft, path))
        return descriptor


class SharedFiles(OpenFiles):
    """Opens each file once, for several calls."""

    def __init__(self) -> None:
        super().__init__(None)
        self._opened: dict[UnopenedFile, IO[Any]] = {}
        self._lock = Lock()

    def _enter(self, file: UnopenedFile) -> IO[Any]:
        with self._lock:
            if file not in self._opened:
                self._opened[file] = super()._enter(file)
            return self._opened[file]


def _replaced(draft: Path, path: Path) -> bool:
    """False if the file can only be written in place, as when it is a mount point."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            owner = path.stat()
            os.chown(draft, -1, owner.st_gid)
            os.chown(draft, owner.st_uid, -1)  # Only root may.
    try:
        swap(draft, path)
    except OSError as error:
        if error.errno not in (errno.EBUSY, errno.EPERM):
            raise
        return False
    return True


def _names_descriptor(path: Path) -> bool:
    return path.absolute().as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/"))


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

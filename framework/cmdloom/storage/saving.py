"""Writing a file atomically."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

_WINDOWS_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.3)  # seconds


def replace_file(path: Path | str, data: bytes, follow_link: bool = True, mode: int = 0o666) -> None:
    """Write beside the file, then swap. The file keeps its permissions and, where possible, its owner."""
    path = Path(os.path.realpath(path) if follow_link else path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_beside(path)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        swap(draft, path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


def draft_beside(path: Path) -> Path:
    return path.with_name(f".cmdloom-{os.urandom(8).hex()}.tmp")


def swap(draft: Path, path: Path) -> None:
    if os.name == "nt":
        # No file can be replaced while a reader or a virus scanner has it open, nor a read-only one at all.
        for pause in _WINDOWS_PAUSES:
            with suppress(PermissionError):
                return os.replace(draft, path)
            time.sleep(pause)
    else:
        with suppress(FileNotFoundError):
            old = path.stat()
            if sys.platform != "win32":
                with suppress(OSError):
                    os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(old.st_mode)
    os.replace(draft, path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for other processes that change this file. The file itself can't hold the lock, since it is replaced."""
    folder = Path(os.path.realpath(path)).parent
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        import msvcrt
        import tempfile

        with open(Path(tempfile.gettempdir(), "cmdloom.lock"), "ab") as file:
            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
            try:
                yield
            finally:
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def create_files(folder: Path, files: Mapping[Path, str]) -> None:
    """Create all of these new text files below `folder`, or leave nothing behind."""
    made: list[Path] = []
    try:
        for name, text in files.items():
            path = folder / name
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    made.append(parent)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                made.append(path)
                file.write(text)
    except BaseException as error:
        for each in reversed(made):
            with suppress(OSError):
                each.rmdir() if each.is_dir() else each.unlink()
        if isinstance(error, OSError) and error.filename is None:
            error.filename = str(path)
        raise

"""Private: writing files safely, keeping the cache small, and unpacking a zipapp."""

import atexit
import os
import re
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath
from threading import Lock
from zlib import crc32

_WINDOWS_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.3)  # seconds
_WINDOWS_LOCK_TRIES = 6000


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
def locked(path: Path, waits: bool = True) -> Iterator[None]:
    """Wait for other processes that change this file. The file itself can't hold the lock, since it is replaced."""
    folder = Path(os.path.realpath(path)).parent
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        import msvcrt

        with open(Path(tempfile.gettempdir(), "cmdloom.lock"), "ab") as file:
            for tries_left in reversed(range(_WINDOWS_LOCK_TRIES if waits else 1)):  # `LK_LOCK` tries only ten times.
                try:
                    msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                    break
                except OSError:
                    if not tries_left:
                        raise
                    time.sleep(_WINDOWS_PAUSES[0])
            try:
                yield
            finally:
                msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
            yield
        finally:
            os.close(descriptor)


def write_files(files: Mapping[Path, str]) -> None:
    """Write all, each with the line ends that it has, or else leave everything as it was."""
    with ExitStack() as undo:
        for path, text in files.items():
            old = path.read_bytes() if path.exists() else None
            for parent in (parent for parent in reversed(path.parents) if not parent.exists()):
                parent.mkdir()
                undo.callback(parent.rmdir)
            replace_file(path, (text.replace("\n", "\r\n") if old and b"\r\n" in old else text).encode())
            undo.callback(path.unlink) if old is None else undo.callback(replace_file, path, old)
        undo.pop_all()


# Earlier releases wrote JSON. The second pattern is a temporary file left by a killed process.
OWN_FILE = re.compile(r"cmdloom-[0-9a-f]{16}\.(plan|page|json)|\.cmdloom-[0-9a-f]{16}\.tmp")
_MAX_CACHE_BYTES = 100 << 20
_MAX_CACHE_FILES = 10_000
_KEPT_SHARE = 0.75

_lock = Lock()
_room: dict[str, float] = {}
"""For each folder, the share of the limits that this process may fill before it rescans."""


def add_to_cache(path: str, content: bytes) -> None:
    """Remove the oldest files as needed. One that is too large is not kept."""
    folder, share = os.path.dirname(path), max(len(content) / _MAX_CACHE_BYTES, 1 / _MAX_CACHE_FILES)
    if share <= 1 - _KEPT_SHARE:
        with _lock:
            if _room.get(folder, 0) < share:
                _trim(folder)
                _room[folder] = 1 - _KEPT_SHARE
            _room[folder] -= share
        replace_file(path, content, follow_link=False)


def _trim(folder: str) -> None:
    found = []
    for name in filter(OWN_FILE.fullmatch, os.listdir(folder)):
        with suppress(OSError):  # Another process may be trimming too.
            status = os.lstat(path := os.path.join(folder, name))
            found.append((status.st_mtime_ns, status.st_size, path))
    total = 0
    for count, (_, size, path) in enumerate(sorted(found, reverse=True), 1):
        total += size
        if max(total / _MAX_CACHE_BYTES, count / _MAX_CACHE_FILES) > _KEPT_SHARE:
            with suppress(OSError):
                os.unlink(path)


def unpacked(location: str, data_folders: Sequence[str], copy_of: Callable[[str], str]) -> str:
    """A copy on disk of a folder in a zip file; any other path as it is. `data_folders` are those of a project."""
    folder = Path(location)
    archive = next((path for path in (folder, *folder.parents) if os.path.isfile(path)), None)
    if archive is None or not zipfile.is_zipfile(archive):
        return location
    top, inner = Path(copy_of(str(archive))), folder.relative_to(archive).parts
    with zipfile.ZipFile(archive) as opened:
        wanted = {top / each.filename: each for each in opened.infolist() if _is_needed(each, inner, data_folders)}
        for path, member in wanted.items():
            if not (path.is_file() and crc32(path.read_bytes()) == member.CRC):
                replace_file(path, opened.read(member), follow_link=False)
    for path in [path for name in data_folders for path in top.joinpath(*inner, name).rglob("*")]:
        if path not in wanted and path.is_file():  # From an earlier archive with the same path.
            path.unlink(missing_ok=True)
    return str(top.joinpath(*inner))


@cache
def private_folder(wanted: str, is_ours: Callable[[os.stat_result], bool]) -> str:
    """That folder, or else a temporary one for as long as the process lasts."""
    with suppress(OSError):
        os.makedirs(wanted, 0o700, exist_ok=True)
        if is_ours(os.stat(wanted)) and os.access(wanted, os.W_OK):
            return os.path.realpath(wanted)
    temporary = tempfile.mkdtemp(prefix="cmdloom-zip-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return os.path.realpath(temporary)


def _is_needed(member: zipfile.ZipInfo, inner: tuple[str, ...], data_folders: Sequence[str]) -> bool:
    """The top of an archive may also hold all the libraries, which stay in it."""
    parts = PurePosixPath(member.filename).parts
    if member.is_dir() or ".." in parts or member.filename.startswith("/") or {"\\", ":"} & set(member.filename):
        return False
    if not inner:
        return len(parts) == 1 or parts[0] in data_folders
    return parts[: len(inner)] == inner or (parts[-1] == "__init__.py" and parts[:-1] == inner[: len(parts) - 1])

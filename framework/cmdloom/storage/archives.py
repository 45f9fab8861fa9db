"""Folders inside a zip file, as in a zipapp. They are unpacked into the cache's folder and read from there."""

import atexit
import os
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from zlib import crc32

from cmdloom.storage.cache import COMPILED_FOLDER, cache_folder, digest_of, is_ours
from cmdloom.storage.saving import replace_file


def unpacked(location: str, data_folders: Sequence[str]) -> str:
    """A copy on disk of a folder in a zip file; any other path as it is. `data_folders` are those of a project."""
    folder, data_folders = Path(location), (*data_folders, COMPILED_FOLDER)
    archive = next((path for path in (folder, *folder.parents) if os.path.isfile(path)), None)
    if archive is None or not zipfile.is_zipfile(archive):
        return location
    top, inner = copy_of(str(archive)), folder.relative_to(archive).parts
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
def copy_of(archive: str) -> Path:
    """The folder that an archive is unpacked into."""
    with suppress(OSError):
        folder = Path(cache_folder(), f"cmdloom-zip-{digest_of(archive)}").resolve()
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if is_ours(folder.stat()) and os.access(folder, os.W_OK):
            return folder
    temporary = tempfile.mkdtemp(prefix="cmdloom-zip-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary).resolve()


def _is_needed(member: zipfile.ZipInfo, inner: tuple[str, ...], data_folders: Sequence[str]) -> bool:
    """The top of an archive may also hold all the libraries, which stay in it."""
    parts = PurePosixPath(member.filename).parts
    if member.is_dir() or ".." in parts or member.filename.startswith("/") or {"\\", ":"} & set(member.filename):
        return False
    if not inner:
        return len(parts) == 1 or parts[0] in data_folders
    return parts[: len(inner)] == inner or (parts[-1] == "__init__.py" and parts[:-1] == inner[: len(parts) - 1])

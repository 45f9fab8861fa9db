"""Backups: zip files in the book's .desk/backups, with a manifest and the book's files under book/."""

import hashlib
import io
import json
import lzma
import secrets
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from .book import Book
from .errors import DeskError
from .saving import Write, content_of, save

FORMAT = 1
_FOLDER = ".desk/backups"
_MANIFEST = "manifest.json"
# A wrong offset in an archive is an OSError, and an unknown method a RuntimeError.
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)
_BAD_MANIFEST = (LookupError, OverflowError, TypeError, ValueError)


class Backup(NamedTuple):
    name: str
    created: datetime
    note: str
    files: dict[str, tuple[str, int]]  # each one's SHA-256 and mode


def pack(book: Book, note: str, on_file: Callable[[str, int, int], object] = lambda *_: None) -> Write:
    """A backup, not yet saved. `on_file` gets each file's name, how many are done, and how many there are."""
    now, names, files, buffer = datetime.now().astimezone(), book.files(), {}, io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for done, name in enumerate(names):
            on_file(name, done, len(names))
            path = book.path(name)
            data = path.read_bytes()
            try:
                archive.writestr(f"book/{name}", data)
            except UnicodeEncodeError:
                raise DeskError("error.file_name", name=ascii(name)) from None
            files[name] = {"sha256": hashlib.sha256(data).hexdigest(), "mode": path.stat().st_mode & 0o777}
        manifest = {"format": FORMAT, "created": now.isoformat(), "note": note, "files": files}
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
    path = book.path(f"{_FOLDER}/{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.zip", hidden=True)
    return Write(path, None, buffer.getvalue(), mode=0o600)


def store(backup: Write) -> str:
    """Save what `pack` made, and give its name."""
    save([backup])
    return backup.path.stem


def backup_names(book: Book) -> list[str]:
    return sorted(path.stem for path in book.path(_FOLDER, hidden=True).glob("*.zip") if path.is_file())


def describe(book: Book, name: str) -> Backup:
    with _opened(book, name) as archive:
        return _read_manifest(name, archive)


def plan_restore(book: Book, name: str) -> list[Write]:
    """Check the whole backup, and give a write for each file that differs. Files added since are left alone."""
    with _opened(book, name) as archive:
        files = _read_manifest(name, archive).files
        contents = {file: archive.read(f"book/{file}") for file in files}
    paths = {book.path(file): file for file in files}
    writes = []
    for path, file in paths.items():
        digest, mode = files[file]
        if hashlib.sha256(contents[file]).hexdigest() != digest or any(parent in paths for parent in path.parents):
            raise DeskError("error.damaged_backup", name=name)
        if (path.exists() and not path.is_file()) or any(parent.is_file() for parent in path.parents):
            raise DeskError("error.in_the_way", name=file)
        writes.append(Write(path, content_of(path), contents[file], mode))
    return [write for write in writes if write.old != write.new]


def restore(book: Book, writes: list[Write], note: str) -> str:
    """Back the book up as it is, then make the writes. Gives the name of that backup."""
    undo = store(pack(book, note))
    save(writes)
    return undo


@contextmanager
def _opened(book: Book, name: str) -> Iterator[zipfile.ZipFile]:
    if name not in backup_names(book):
        raise DeskError("error.no_backup", name=name)
    with book.path(f"{_FOLDER}/{name}.zip", hidden=True).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except (*_BAD_ARCHIVE, *_BAD_MANIFEST) as error:
            raise DeskError("error.damaged_backup", name=name) from error


def _read_manifest(name: str, archive: zipfile.ZipFile) -> Backup:
    manifest: Any = json.loads(archive.read(_MANIFEST))
    if manifest["format"] > FORMAT:
        raise DeskError("error.newer_backup", name=name, found=manifest["format"], known=FORMAT)
    if manifest["format"] != FORMAT or not isinstance(manifest["files"], dict):
        raise DeskError("error.damaged_backup", name=name)
    files = {file: (entry["sha256"], entry["mode"] & 0o777) for file, entry in manifest["files"].items()}
    return Backup(name, datetime.fromisoformat(manifest["created"]).astimezone(), str(manifest["note"]), files)

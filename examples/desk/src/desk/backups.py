"""Backups and checkpoints: zip files in the book's .desk folder, with a manifest and files under book/."""

import io
import json
import lzma
import secrets
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from .book import Book
from .errors import DeskError
from .saving import Write, content_of, digest, is_blocked, save

FORMAT = 1
_MANIFEST = "manifest.json"
# A wrong offset in an archive is an OSError, and an unknown method a RuntimeError.
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)
_BAD_MANIFEST = (AttributeError, LookupError, OverflowError, TypeError, ValueError)


class Backup(NamedTuple):
    name: str
    created: datetime
    note: str
    files: dict[str, tuple[str, int]]  # each one's SHA-256 and mode
    base: dict[str, str | None]  # in a checkpoint: for each changed file, the SHA-256 of what it was changed from


class Shelf(NamedTuple):
    """A folder of archives in the writer's book. `missing` is the key of the error for an unknown name."""

    owner: Book
    folder: str
    missing: str

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.owner.path(self.folder, hidden=True).glob("*.zip") if path.is_file())

    def path(self, name: str) -> Path:
        return self.owner.path(f"{self.folder}/{name}.zip", hidden=True)


def shelf_of(book: Book) -> Shelf:
    """A working copy has no backups of its own, and reads the writer's."""
    return Shelf(book.original, ".desk/backups", "error.no_backup")


def pack(
    book: Book,
    shelf: Shelf,
    note: str,
    on_file: Callable[[str, int, int], object] = lambda *_: None,
    base: dict[str, str | None] | None = None,
) -> Write:
    """An archive, not yet saved: of the whole book, or of the files in `base`.

    `on_file` gets each file's name, how many are done, and how many there are.
    """
    now, files, buffer = datetime.now().astimezone(), {}, io.BytesIO()
    names = [name for name in book.files() if base is None or name in base]
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for done, name in enumerate(names):
            on_file(name, done, len(names))
            path = book.path(name)
            data = path.read_bytes()
            try:
                archive.writestr(f"book/{name}", data)
            except UnicodeEncodeError:
                raise DeskError("error.file_name", name=ascii(name)) from None
            files[name] = {"sha256": digest(data), "mode": path.stat().st_mode & 0o777}
        manifest = {"format": FORMAT, "created": now.isoformat(), "note": note, "files": files}
        archive.writestr(_MANIFEST, json.dumps(manifest if base is None else manifest | {"base": base}, indent=1))
    return Write(shelf.path(f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"), None, buffer.getvalue(), mode=0o600)


def store(backup: Write) -> str:
    """Save what `pack` made, and give its name."""
    save([backup])
    return backup.path.stem


def survey(shelf: Shelf) -> tuple[list[Backup], dict[str, DeskError]]:
    """The archives that can be read, newest first, and what is wrong with each of the others."""
    readable, refused = [], {}
    for name in shelf.names():
        try:
            readable.append(describe(shelf, name))
        except DeskError as error:
            refused[name] = error
    return sorted(readable, key=lambda backup: backup.created, reverse=True), refused


def describe(shelf: Shelf, name: str) -> Backup:
    with _opened(shelf, name) as archive:
        return _read_manifest(name, archive)


def plan_restore(book: Book, shelf: Shelf, name: str) -> list[Write]:
    """Check the whole archive, and give a write for each file that differs. Files added since are left alone."""
    with _opened(shelf, name) as archive:
        files = _read_manifest(name, archive).files
        contents = {file: archive.read(f"book/{file}") for file in files}
    paths = {book.path(file): file for file in files}
    writes = []
    for path, file in paths.items():
        sha256, mode = files[file]
        if digest(contents[file]) != sha256 or any(parent in paths for parent in path.parents):
            raise DeskError("error.damaged_backup", name=name)
        if is_blocked(path):
            raise DeskError("error.in_the_way", name=file)
        writes.append(Write(path, content_of(path), contents[file], mode))
    return [write for write in writes if write.old != write.new]


def overwrite(book: Book, writes: list[Write], note: str) -> str | None:
    """Back the book up as it is, then make the writes. Gives that backup's name; a working copy takes none."""
    undo = store(pack(book, shelf_of(book), note)) if book is book.original else None
    save(writes)
    return undo


@contextmanager
def _opened(shelf: Shelf, name: str) -> Iterator[zipfile.ZipFile]:
    if name not in shelf.names():
        raise DeskError(shelf.missing, name=name)
    with shelf.path(name).open("rb") as file:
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
    created = datetime.fromisoformat(manifest["created"]).astimezone()
    return Backup(name, created, str(manifest["note"]), files, dict(manifest.get("base", {}).items()))

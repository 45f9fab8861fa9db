"""The copy of a book that a model works on, in the book's .desk/copy.

Its base is the SHA-256 that each file had when it was last the same as the writer's. That tells who changed a file.
"""

import json
import sqlite3
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from .book import Book
from .errors import DeskError
from .saving import Write, content_of, digest, is_blocked, save

FORMAT = 1
_FOLDER = ".desk/copy"
_BASE = ".desk/base.json"  # inside the copy, so that removing the folder by hand leaves nothing behind
_LOCK = ".desk/copy.lock"
_PATIENCE = 30  # seconds


class Versions(NamedTuple):
    """One file's SHA-256 in three places; None where there is no such file."""

    base: str | None
    copy: str | None
    writer: str | None

    @property
    def is_changed(self) -> bool:
        """Whether it holds work that the writer has neither applied nor discarded."""
        return self.copy not in (self.base, self.writer)

    @property
    def is_conflict(self) -> bool:
        return self.is_changed and self.writer != self.base


class WorkingCopy(Book):
    """Only `exists` and `held` may be used outside a `held` block."""

    def __init__(self, original: Book) -> None:
        self._original = original
        self.folder = original.folder / _FOLDER

    @property
    def original(self) -> Book:
        return self._original

    def exists(self) -> bool:
        return self.original.path(_FOLDER, hidden=True).is_dir()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other threads and processes off the copy. SQLite's lock works on every system, and ends with a kill."""
        with self.original.opened():
            self.original.path(_FOLDER, hidden=True).mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.original.path(_LOCK, hidden=True), timeout=_PATIENCE)) as lock:
                try:
                    lock.execute("BEGIN EXCLUSIVE")
                except sqlite3.Error as error:
                    raise DeskError("error.locked", path=_LOCK, reason=error) from error
                yield

    def versions(self) -> dict[str, Versions]:
        base, copy, writer = self._base(), _digests(self), _digests(self.original)
        return {name: Versions(base.get(name), copy.get(name), writer.get(name)) for name in writer | copy | base}

    def changes(self) -> dict[str, Versions]:
        return {name: file for name, file in self.versions().items() if file.is_changed}

    def follow(self, discard: Iterable[str] = ()) -> dict[str, Versions]:
        """Take the writer's version of each file that is unchanged here or is in `discard`. Gives the changed rest."""
        files, dropped = self.versions(), set(discard)
        kept = {name: file for name, file in files.items() if file.is_changed and name not in dropped}
        base = {name: file.base for name, file in kept.items()}
        # Removals come first, because a new file may need the place of an old one.
        for name, file in sorted(files.items(), key=lambda item: item[1].writer is not None):
            if name not in kept:
                base[name] = file.copy if file.copy == file.writer else self._take(name, file)
        self.rebase(base)
        return kept

    def rebase(self, digests: Mapping[str, str | None]) -> None:
        old = self._base()
        new = {name: sha256 for name, sha256 in {**old, **digests}.items() if sha256}
        if new != old:
            self.put(self.path(_BASE, hidden=True), json.dumps({"format": FORMAT, "files": new}, indent=1).encode())

    def put(self, path: Path, data: bytes | None, mode: int = 0o600) -> None:
        """Replace or remove a file of the copy, even a read-only one."""
        if (old := content_of(path)) == data:
            return
        if old is not None:
            path.chmod(stat.S_IMODE(path.stat().st_mode) | stat.S_IWUSR)
        save([Write(path, old, data, mode)])
        with suppress(OSError):
            while (path := path.parent) != self.folder:
                path.rmdir()

    def _take(self, name: str, file: Versions) -> str | None:
        """Copy the writer's file, and give its new base."""
        if is_blocked(path := self.path(name)):
            return None
        data = content_of(self.original.path(name)) if file.writer else None
        self.put(path, data)
        return None if data is None else digest(data)

    def _base(self) -> dict[str, str]:
        """Without a readable base, every file that differs is a conflict, and so nothing is lost."""
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            record = json.loads(content_of(self.path(_BASE, hidden=True)) or b"")
            if record["format"] > FORMAT:
                raise DeskError("error.newer_copy", found=record["format"], known=FORMAT)
            return dict(record["files"].items())
        return {}


def _digests(book: Book) -> dict[str, str]:
    found = {}
    for name in book.files():
        with suppress(FileNotFoundError):  # An editor's temporary file may be gone by now.
            found[name] = digest((book.folder / name).read_bytes())
    return found

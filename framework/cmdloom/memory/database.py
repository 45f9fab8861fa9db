"""A memory's SQLite file: its format, its transactions and its errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from time import monotonic

from cmdloom.runtime import signals
from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.state import CURRENT_RUN, cancelled_error

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"Loom")
_BUSY_SECONDS = 60
_POLL_SECONDS = 0.05
_SCHEMA = (
    "CREATE TABLE entries (id INTEGER PRIMARY KEY, content TEXT NOT NULL)",
    "CREATE TABLE keys (key TEXT NOT NULL, entry INTEGER NOT NULL, PRIMARY KEY (key, entry)) WITHOUT ROWID",
    "CREATE INDEX keys_of_entry ON keys (entry)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class StoreError(CommandError, ValueError):
    """A memory rejected a file, content or a key."""


def damaged(path: Path | None) -> StoreError:
    return StoreError(Message("memory.damaged_file", path=quoted(str(path))))


def connect(path: Path | None) -> sqlite3.Connection:
    """A connection to the memory in `path`, which is made if the file is missing or empty."""
    if path:
        _check_file(path)
    with _explained(path):
        uri = _uri(path) if path else ":memory:"
        connection = sqlite3.connect(
            uri, timeout=_POLL_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
    try:
        for writes in (False, True):  # Only a blank file needs the lock, and another process may get it first.
            with transaction(connection, path, writes):
                if connection.execute("PRAGMA schema_version").fetchone()[0]:
                    _check_format(connection, path)
                    break
                for statement in _SCHEMA if writes else ():
                    connection.execute(statement)
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection, path: Path | None, writes: bool = False) -> Iterator[None]:
    with _explained(path):
        try:
            _when_unlocked(connection, "BEGIN IMMEDIATE" if writes else "BEGIN")
            if not writes:
                _when_unlocked(connection, "PRAGMA schema_version")  # The first read takes the lock.
            yield
            _when_unlocked(connection, "COMMIT")
        finally:
            connection.rollback()


def _when_unlocked(connection: sqlite3.Connection, statement: str) -> None:
    """Waits in short steps, since no signal or cancellation can end SQLite's own wait."""
    deadline = monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute(statement).close()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or monotonic() > deadline:
                raise
        if (run := CURRENT_RUN.get()) and (run.should_stop or (signals.is_postponing() and not run.uninterruptible)):
            raise cancelled_error()


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    """Convert SQLite errors to a `StoreError` that names the file."""
    try:
        yield
    except sqlite3.Error as error:
        name = quoted(str(path or ":memory:"))
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The primary result code.
        if code == sqlite3.SQLITE_CORRUPT:
            raise damaged(path) from error
        if code == sqlite3.SQLITE_NOTADB:
            raise StoreError(Message("memory.foreign_file", path=name)) from error
        raise StoreError(Message("memory.unusable", path=name, reason=str(error))) from error


def _uri(path: Path) -> str:
    """SQLite rejects a host in a URI, so a Windows share's host goes in the path."""
    rest = path.absolute().as_uri().removeprefix("file://")
    return f"file://{rest}" if rest.startswith("/") else f"file:////{rest}"


def _check_file(path: Path) -> None:
    """A normal open could replay the journal of another program's database, changing it."""
    name = quoted(str(path))
    if not os.path.exists(path):
        if not path.absolute().parent.is_dir():
            raise StoreError(Message("memory.no_folder", path=name))
        # SQLite would let everyone read it. Its journals get the same mode, and it reports a failure itself.
        with suppress(OSError):
            os.close(os.open(os.path.realpath(path), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    elif not path.is_file():
        raise StoreError(Message("memory.foreign_file", path=name))
    elif path.stat().st_size:
        # Ignore errors: a writer may be active, or may have been killed.
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{_uri(path)}?immutable=1", uri=True)) as peek:
            _check_format(peek, path)


def _check_format(connection: sqlite3.Connection, path: Path | None) -> None:
    name = quoted(str(path))
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise StoreError(Message("memory.foreign_file", path=name))
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise StoreError(Message("memory.newer_file", path=name, found=version, known=FORMAT_VERSION))

"""Opening a memory's SQLite file, and refusing any other."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from time import monotonic

from cmdloom.i18n.messages import Message, quoted
from cmdloom.memory.entries import StoreError, damaged
from cmdloom.running import signals
from cmdloom.running.state import CURRENT_RUN, cancelled_error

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


def connect(path: Path | None) -> sqlite3.Connection:
    """A connection to the memory in `path`, which is made if the file is missing or empty."""
    if path:
        _check_file(path)
    with explained(path):
        uri = _uri(path) if path else ":memory:"
        connection = sqlite3.connect(
            uri, timeout=_POLL_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            _prepare(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection, writes: bool) -> Iterator[None]:
    try:
        _when_unlocked(connection, "BEGIN IMMEDIATE" if writes else "BEGIN")
        if not writes:
            _when_unlocked(connection, "PRAGMA schema_version")  # The first read takes the lock.
        yield
        _when_unlocked(connection, "COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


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
def explained(path: Path | None) -> Iterator[None]:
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
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{_uri(path)}?immutable=1", uri=True)) as peek,
        ):
            _check_format(peek, path)


def _prepare(connection: sqlite3.Connection, path: Path | None) -> None:
    with transaction(connection, writes=False):
        is_blank = _is_blank(connection)
    if is_blank:
        with transaction(connection, writes=True):
            for statement in _SCHEMA if _is_blank(connection) else ():  # Another process may have been quicker.
                connection.execute(statement)
    with transaction(connection, writes=False):
        _check_format(connection, path)


def _is_blank(connection: sqlite3.Connection) -> bool:
    return not connection.execute("PRAGMA schema_version").fetchone()[0]


def _check_format(connection: sqlite3.Connection, path: Path | None) -> None:
    name = quoted(str(path))
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise StoreError(Message("memory.foreign_file", path=name))
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise StoreError(Message("memory.newer_file", path=name, found=version, known=FORMAT_VERSION))

"""A memory in SQLite."""

import math
import os
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from os import PathLike
from pathlib import Path
from threading import RLock
from time import monotonic
from typing import Any, Self

from cmdloom.memory.operations import KeyWeight, Moves, Operations, Stored, StoreError, damaged
from cmdloom.runtime import signals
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


class Memory(Operations):
    """Entries, each a JSON value with a set of keys. Threads may share one, and processes may share its file."""

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self._path = None if path is None else Path(path)
        self._connection = _connect(self._path)
        self._lock = RLock()
        self._close = weakref.finalize(self, self._connection.close)
        self._close.atexit = False  # An abandoned thread may still be using it.

    def close(self) -> None:
        with self._lock:
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _best(self, query: Sequence[KeyWeight], every: bool) -> tuple[float, list[str]]:
        with self._transaction(writes=False):
            weights: dict[int, list[float]] = {}
            # With one weight, all matches score the same, so each key's newest entry is enough.
            limit = 1 if len(query) == 1 and not every else -1
            for keys, weight in query:
                for entry in {entry for key in keys for entry in self._ids_with(key, limit)}:
                    weights.setdefault(entry, []).append(weight)
            scores = {entry: math.fsum(each) for entry, each in weights.items()}
            best = max([0, *scores.values()])
            winners = sorted(entry for entry, score in scores.items() if score == best > 0)
            chosen = winners if every else winners[-1:]
            return best, [self._text_of(entry) for entry in chosen]

    def _text_of(self, entry: int) -> str:
        if not (found := self._column("SELECT content FROM entries WHERE id = ?", entry)):
            raise damaged(self._path)
        return str(found[0])

    def _stored(self, newest: int | None) -> list[Stored]:
        with self._transaction(writes=False):
            sql = "SELECT id, content FROM entries ORDER BY id DESC LIMIT ?"
            rows = self._connection.execute(sql, (-1 if newest is None else newest,)).fetchall()
            return [
                Stored(text, frozenset(self._column("SELECT key FROM keys WHERE entry = ?", entry)))
                for entry, text in reversed(rows)
            ]

    def _apply(self, moves: Moves, added: Sequence[Stored]) -> None:
        if not (moves or added):
            return
        execute, many = self._connection.execute, self._connection.executemany
        with self._transaction(writes=True):
            moved = [(new, entry) for old, new in moves.items() for entry in self._ids_with(old)]
            many("DELETE FROM keys WHERE key = ?", [(old,) for old in moves])
            many("INSERT OR IGNORE INTO keys VALUES (?, ?)", [pair for pair in moved if pair[0]])
            orphans = "DELETE FROM entries WHERE id = ? AND NOT EXISTS (SELECT 1 FROM keys WHERE entry = id)"
            many(orphans, [(entry,) for new, entry in moved if new is None])
            for text, keys in added:
                entry = execute("INSERT INTO entries (content) VALUES (?)", (text,)).lastrowid
                many("INSERT INTO keys VALUES (?, ?)", [(key, entry) for key in keys])

    def _ids_with(self, key: str, limit: int = -1) -> list[int]:
        return self._column("SELECT entry FROM keys WHERE key = ? ORDER BY entry DESC LIMIT ?", key, limit)

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self._connection.execute(sql, values)]

    @contextmanager
    def _transaction(self, writes: bool) -> Iterator[None]:
        with self._lock, _explained(self._path), _atomic(self._connection, writes):
            yield


def _connect(path: Path | None) -> sqlite3.Connection:
    """A connection to the memory in `path`, which is made if the file is missing or empty."""
    if path:
        _check_file(path)
    with _explained(path):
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
def _atomic(connection: sqlite3.Connection, writes: bool) -> Iterator[None]:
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
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{_uri(path)}?immutable=1", uri=True)) as peek,
        ):
            _check_format(peek, path)


def _prepare(connection: sqlite3.Connection, path: Path | None) -> None:
    with _atomic(connection, writes=False):
        is_blank = _is_blank(connection)
    if is_blank:
        with _atomic(connection, writes=True):
            for statement in _SCHEMA if _is_blank(connection) else ():  # Another process may have been quicker.
                connection.execute(statement)
    with _atomic(connection, writes=False):
        _check_format(connection, path)


def _is_blank(connection: sqlite3.Connection) -> bool:
    return not connection.execute("PRAGMA schema_version").fetchone()[0]


def _check_format(connection: sqlite3.Connection, path: Path | None) -> None:
    name = quoted(str(path))
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise StoreError(Message("memory.foreign_file", path=name))
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise StoreError(Message("memory.newer_file", path=name, found=version, known=FORMAT_VERSION))

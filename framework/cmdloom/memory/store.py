"""A memory in SQLite."""

import math
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import Any, Self

from cmdloom.memory.database import connect, explained, transaction
from cmdloom.memory.entries import damaged
from cmdloom.memory.operations import KeyWeight, Moves, Operations, Stored


class Memory(Operations):
    """Entries, each a JSON value with a set of keys. Threads may share one, and processes may share its file."""

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self._path = None if path is None else Path(path)
        self._connection = connect(self._path)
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
        with self._lock, explained(self._path), transaction(self._connection, writes):
            yield

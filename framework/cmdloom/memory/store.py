"""A memory, and a draft of changes to one."""

import json
import math
import weakref
from bisect import insort
from collections.abc import Iterable, Mapping, Sequence
from heapq import merge
from itertools import count, groupby
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple, Self, TypeGuard

from cmdloom.memory.database import StoreError, connect, damaged, transaction
from cmdloom.runtime.messages import Message, sentence
from cmdloom.runtime.types import MAX_DEPTH, echo

Keys = str | Iterable[str]
Weights = Keys | Mapping[str, float]
Moves = Mapping[str, str | None]
"""Simultaneous key renames; None removes the key."""
Stored = tuple[str, frozenset[str]]
"""An entry's JSON and its keys."""
KeyWeight = tuple[frozenset[str], float]
"""An entry scores the weight once if it has any of the keys."""


class Entry(NamedTuple):
    content: Any
    keys: frozenset[str]


class Memory:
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

    def store(self, content: Any, keys: Keys) -> None:
        """Add a JSON value under one key or several."""
        text, keys = as_json(content), as_keys(keys)
        if not keys:
            raise StoreError(Message("memory.no_keys"))
        self._apply({}, [(text, keys)])

    def retrieve(self, keys: Weights) -> Any:
        """The content whose keys have the highest positive sum of weights, the newest on a tie; or None."""
        found = self._best(_query(keys), every=False)[1]
        return self._content(found[-1]) if found else None

    def retrieve_all(self, keys: Weights) -> list[Any]:
        """Every content with that best score, oldest first."""
        return [self._content(text) for text in self._best(_query(keys), every=True)[1]]

    def rename(self, old: str, new: str) -> None:
        self._apply({as_key(old): as_key(new)})

    def delete(self, keys: Keys) -> None:
        """Remove the keys from every entry, and drop entries left with none."""
        self._apply(dict.fromkeys(as_keys(keys)))

    def entries(self) -> list[Entry]:
        """All that is stored, oldest first."""
        return self._entries(None)

    def __contains__(self, key: object) -> bool:
        return _is_key(key) and bool(self._best(_query(key), every=False)[1])

    def _entries(self, newest: int | None) -> list[Entry]:
        return [Entry(self._content(text), keys) for text, keys in self._stored(newest)]

    def _content(self, text: str) -> Any:
        try:
            return json.loads(text)
        except (ValueError, TypeError) as error:
            raise damaged(self._path) from error

    def _best(self, query: Sequence[KeyWeight], every: bool) -> tuple[float, list[str]]:
        """The best positive score, or 0, and the entries that have it, oldest first: at least the newest."""
        with self._lock, transaction(self._connection, self._path):
            weights: dict[int, list[float]] = {}
            # With one weight, all matches score the same, so each key's newest entry is enough.
            limit = 1 if len(query) == 1 and not every else -1
            for keys, weight in query:
                for entry in {entry for key in keys for entry in self._ids_with(key, limit)}:
                    weights.setdefault(entry, []).append(weight)
            scores = {entry: math.fsum(each) for entry, each in weights.items()}
            best = max([0, *scores.values()])
            winners = sorted(entry for entry, score in scores.items() if score == best > 0)
            return best, [self._text_of(entry) for entry in (winners if every else winners[-1:])]

    def _text_of(self, entry: int) -> str:
        if not (found := self._column("SELECT content FROM entries WHERE id = ?", entry)):
            raise damaged(self._path)
        return str(found[0])

    def _stored(self, newest: int | None = None) -> list[Stored]:
        """The newest entries, or all, oldest first."""
        with self._lock, transaction(self._connection, self._path):
            sql = "SELECT id, content FROM entries ORDER BY id DESC LIMIT ?"
            rows = self._connection.execute(sql, (-1 if newest is None else newest,)).fetchall()
            return [
                (text, frozenset(self._column("SELECT key FROM keys WHERE entry = ?", entry)))
                for entry, text in reversed(rows)
            ]

    def _apply(self, moves: Moves, added: Sequence[Stored] = ()) -> None:
        """Atomically rename existing keys, then add entries."""
        if not (moves or added):
            return
        execute, many = self._connection.execute, self._connection.executemany
        with self._lock, transaction(self._connection, self._path, writes=True):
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


class Draft(Memory):
    """A view of `base` with a command's changes. An open transaction would lock the file while a model answers."""

    def __init__(self, base: Memory) -> None:
        # It has no database of its own, which would make a memory command three times as slow.
        self._base, self._path, self._lock = base, base._path, RLock()
        self._moves: dict[str, str | None] = {}
        self._numbers = count()
        self._added: dict[int, Stored] = {}
        self._by_key: dict[str, list[int]] = {}
        """The numbers of each key's added entries, oldest first."""
        self._is_open = True

    def close(self) -> None:
        """Drop the changes and reject further ones, which would be lost silently."""
        with self._lock:
            self._moves, self._added, self._by_key, self._is_open = {}, {}, {}, False

    def commit(self, *last_moves: Moves) -> None:
        with self._lock:
            for moves in last_moves:
                self._apply(moves)
            if self._moves or self._added:
                self._base._apply(self._moves, list(self._added.values()))
            self.close()

    def _best(self, query: Sequence[KeyWeight], every: bool) -> tuple[float, list[str]]:
        with self._lock:
            best, found = self._base._best([(self._origins(keys), weight) for keys, weight in query], every)
            own_best, own = self._best_added(query, every)
        if own_best == best:
            return best, found + own
        return (own_best, own) if own_best > best else (best, found)

    def _best_added(self, query: Sequence[KeyWeight], every: bool) -> tuple[float, list[str]]:
        """Newest first, so that a handler that stores and retrieves in turn takes linear time."""
        wanted = [(keys, weight) for keys, weight in query if weight > 0 and any(key in self._by_key for key in keys)]
        highest_possible = math.fsum(weight for _, weight in wanted)
        newest_first = (reversed(self._by_key.get(key, ())) for keys, _ in wanted for key in keys)
        best = 0.0
        found: list[str] = []
        for number, _ in groupby(merge(*newest_first, reverse=True)):
            text, own = self._added[number]
            score = math.fsum(weight for keys, weight in query if not own.isdisjoint(keys))
            if score > best:
                best, found = score, []
            if score == best > 0:
                found.append(text)
            if best == highest_possible and not every:
                break
        return best, found[::-1]

    def _origins(self, keys: frozenset[str]) -> frozenset[str]:
        """The base's keys that now map to any of `keys`."""
        return keys.difference(self._moves).union(old for old, new in self._moves.items() if new in keys)

    def _stored(self, newest: int | None = None) -> list[Stored]:
        with self._lock:
            older = self._base._stored(None if None in self._moves.values() else newest)
            stored = [(text, left) for text, keys in older if (left := moved_keys(keys, self._moves))]
            stored += self._added.values()
        return stored if newest is None else stored[-newest:]

    def _apply(self, moves: Moves, added: Sequence[Stored] = ()) -> None:
        with self._lock:
            if not self._is_open:
                raise StoreError(Message("memory.too_late"))
            if moves:
                self._move(moves)
            for entry in added:
                self._added[number := next(self._numbers)] = entry
                for key in entry[1]:
                    self._by_key.setdefault(key, []).append(number)

    def _move(self, moves: Moves) -> None:
        self._moves = {**moves, **{old: new and moves.get(new, new) for old, new in self._moves.items()}}
        for number in sorted({number for old in moves for number in self._by_key.pop(old, ())}):
            text, before = self._added[number]
            if after := moved_keys(before, moves):
                self._added[number] = text, after
            else:
                del self._added[number]
            for key in after.difference(before.difference(moves)):
                insort(self._by_key.setdefault(key, []), number)


def moved_keys(keys: frozenset[str], moves: Moves) -> frozenset[str]:
    return frozenset(new for key in keys if (new := moves.get(key, key)))


def as_json(content: object) -> str:
    """Accepts only values that round-trip, and tuples, which come back as lists."""
    _check_json(content, "content", 0)
    try:
        return json.dumps(content)
    except ValueError as error:  # A number with thousands of digits.
        raise StoreError(Message("memory.not_json", where="content", type="int")) from error


def _check_json(value: object, where: str, depth: int) -> None:
    if isinstance(value, dict | list | tuple) and depth >= MAX_DEPTH:
        raise StoreError(sentence(Message("value.too_deep", name="content", limit=MAX_DEPTH)))
    if isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str):
                raise StoreError(Message("memory.not_json_key", where=where, type=type(key).__name__))
            _check_json(item, f"{where}[{echo(key)}]", depth + 1)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _check_json(item, f"{where}[{index}]", depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise StoreError(Message("memory.not_json", where=where, type=str(value)))
    elif not isinstance(value, str | int | float | None):
        raise StoreError(Message("memory.not_json", where=where, type=type(value).__name__))


def _is_key(key: object) -> TypeGuard[str]:
    return isinstance(key, str) and key != "" and "\0" not in key and key.encode(errors="replace").decode() == key


def as_key(key: object) -> str:
    if not _is_key(key):
        raise StoreError(Message("memory.bad_key", key=ascii(key)[:80]))
    return key


def as_keys(keys: Keys) -> frozenset[str]:
    return frozenset(map(as_key, keys if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]))


def as_weights(keys: Weights) -> dict[str, float]:
    if not isinstance(keys, Mapping):
        return dict.fromkeys(as_keys(keys), 1.0)
    for key, weight in keys.items():
        if isinstance(weight, bool) or not isinstance(weight, int | float) or not abs(weight) < 1e300:
            raise StoreError(Message("memory.bad_weight", key=echo(as_key(key)), value=echo(weight)))
    return {as_key(key): weight for key, weight in keys.items()}


def _query(keys: Weights) -> list[KeyWeight]:
    return [(frozenset([key]), weight) for key, weight in as_weights(keys).items() if weight]

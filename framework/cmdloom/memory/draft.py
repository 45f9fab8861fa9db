"""A command's changes, buffered until it succeeds.

An open transaction would lock the file while a model answers.
"""

import math
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import count, groupby
from threading import RLock

from cmdloom.memory.operations import KeyWeight, Moves, Operations, Stored, StoreError
from cmdloom.runtime.messages import Message


class Draft(Operations):
    """A view of `base`, which may be another draft, with the changes applied."""

    def __init__(self, base: Operations) -> None:
        self._base = base
        self._path = base._path
        self._moves: dict[str, str | None] = {}
        self._added = PendingEntries()
        self._lock = RLock()
        self._is_open = True

    def close(self) -> None:
        """Drop the changes and reject further ones, which would be lost silently."""
        with self._lock:
            self._moves, self._added, self._is_open = {}, PendingEntries(), False

    def commit(self, *last_moves: Moves) -> None:
        with self._lock:
            for moves in last_moves:
                self._apply(moves, [])
            added = list(self._added)
            if self._moves or added:
                self._base._apply(self._moves, added)
            self.close()

    def _best(self, query: Sequence[KeyWeight], every: bool) -> tuple[float, list[str]]:
        with self._lock:
            best, found = self._base._best([KeyWeight(self._origins(keys), weight) for keys, weight in query], every)
            own_best, own = self._added.best(query, every)
            if own_best == best:
                return best, found + own
            return (own_best, own) if own_best > best else (best, found)

    def _origins(self, keys: frozenset[str]) -> frozenset[str]:
        """The base's keys that now map to any of `keys`."""
        return keys.difference(self._moves).union(old for old, new in self._moves.items() if new in keys)

    def _stored(self, newest: int | None) -> list[Stored]:
        with self._lock:
            drops_some = None in self._moves.values()
            stored = [*_moved(self._base._stored(None if drops_some else newest), self._moves), *self._added]
        return stored if newest is None else stored[-newest:]

    def _apply(self, moves: Moves, added: Sequence[Stored]) -> None:
        with self._lock:
            if not self._is_open:
                raise StoreError(Message("memory.too_late"))
            if moves:
                self._moves = {**moves, **{old: new and moves.get(new, new) for old, new in self._moves.items()}}
                self._added.move(moves)
            self._added.add(added)


def moved_keys(keys: frozenset[str], moves: Moves) -> frozenset[str]:
    return frozenset(new for key in keys if (new := moves.get(key, key)))


class PendingEntries:
    """Indexed by key, so that an operation visits only entries that have one of its keys."""

    def __init__(self) -> None:
        self._numbers = count()
        self._entries: dict[int, Stored] = {}
        self._by_key: dict[str, list[int]] = {}
        """The numbers of each key's entries, oldest first."""

    def __iter__(self) -> Iterator[Stored]:
        return iter(self._entries.values())

    def add(self, entries: Iterable[Stored]) -> None:
        for entry in entries:
            self._entries[number := next(self._numbers)] = entry
            for key in entry.keys:
                self._by_key.setdefault(key, []).append(number)

    def move(self, moves: Moves) -> None:
        for number in sorted({number for old in moves for number in self._by_key.pop(old, ())}):
            text, before = self._entries[number]
            if after := moved_keys(before, moves):
                self._entries[number] = Stored(text, after)
            else:
                del self._entries[number]
            for key in after:
                if key in moves or key not in before:
                    insort(self._by_key.setdefault(key, []), number)

    def best(self, query: Sequence[KeyWeight], every: bool) -> tuple[float, list[str]]:
        """The best positive score, or 0, and the entries that have it, oldest first: at least the newest."""
        wanted = [each for each in query if each.weight > 0 and any(key in self._by_key for key in each.keys)]
        highest_possible = math.fsum(weight for _, weight in wanted)
        newest_first = (reversed(self._by_key.get(key, ())) for keys, _ in wanted for key in keys)
        best = 0.0
        found: list[str] = []
        for number, _ in groupby(merge(*newest_first, reverse=True)):
            text, own = self._entries[number]
            score = math.fsum(weight for keys, weight in query if not own.isdisjoint(keys))
            if score > best:
                best, found = score, []
            if score == best > 0:
                found.append(text)
            if best == highest_possible and not every:
                break
        return best, found[::-1]


def _moved(entries: Iterable[Stored], moves: Moves) -> Iterator[Stored]:
    for text, keys in entries:
        if left := moved_keys(keys, moves):
            yield Stored(text, left)

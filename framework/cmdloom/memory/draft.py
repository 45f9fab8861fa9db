"""A command's changes, buffered until it succeeds.

An open transaction would lock the file while a model answers.
"""

from collections.abc import Iterable, Iterator, Sequence
from threading import RLock

from cmdloom.i18n.messages import Message
from cmdloom.memory.entries import StoreError
from cmdloom.memory.operations import KeyWeight, Moves, Operations, Stored
from cmdloom.memory.pending import PendingEntries, moved_keys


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


def _moved(entries: Iterable[Stored], moves: Moves) -> Iterator[Stored]:
    for text, keys in entries:
        if left := moved_keys(keys, moves):
            yield Stored(text, left)

"""The entries that a command has added and not yet committed."""

import math
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import count, groupby

from cmdloom.memory.operations import KeyWeight, Moves, Stored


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


def moved_keys(keys: frozenset[str], moves: Moves) -> frozenset[str]:
    return frozenset(new for key in keys if (new := moves.get(key, key)))

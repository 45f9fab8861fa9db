"""The operations of a memory, written once over the three that a file and a draft each have."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from cmdloom.i18n.messages import Message
from cmdloom.memory.entries import Entry, Keys, StoreError, Weights, as_json, as_key, as_keys, as_weights

Moves = Mapping[str, str | None]
"""What each key becomes, all at once; None takes it off."""


class Stored(NamedTuple):
    json: str
    keys: frozenset[str]


class Wish(NamedTuple):
    """An entry scores `weight` once if it has any of these keys."""

    keys: frozenset[str]
    weight: float


class Operations(ABC):
    def store(self, content: Any, keys: Keys) -> None:
        """Add a JSON value under one key or several."""
        stored = Stored(as_json(content), as_keys(keys))
        if not stored.keys:
            raise StoreError(Message("memory.no_keys"))
        self._apply({}, [stored])

    def retrieve(self, keys: Weights) -> Any:
        """The content whose keys have the highest positive sum of weights, the newest on a tie; or None."""
        found = self._best(_wishes(keys), every=False)[1]
        return json.loads(found[-1]) if found else None

    def retrieve_all(self, keys: Weights) -> list[Any]:
        """Every content with that best score, oldest first."""
        return [json.loads(text) for text in self._best(_wishes(keys), every=True)[1]]

    def rename(self, old: str, new: str) -> None:
        self._apply({as_key(old): as_key(new)}, [])

    def delete(self, keys: Keys) -> None:
        """Take the keys off every entry, and drop the entries that are left with none."""
        self._apply(dict.fromkeys(as_keys(keys)), [])

    def entries(self) -> list[Entry]:
        """All that is stored, oldest first."""
        return [Entry(json.loads(text), keys) for text, keys in self._newest_first()][::-1]

    def __contains__(self, key: object) -> bool:
        try:
            wishes = [Wish(frozenset([as_key(key)]), 1)]
        except StoreError:
            return False
        return bool(self._best(wishes, every=False)[1])

    @abstractmethod
    def _best(self, wishes: Sequence[Wish], every: bool) -> tuple[float, list[str]]:
        """The best positive score, or 0, and the entries that have it, oldest first: at least the newest."""

    @abstractmethod
    def _newest_first(self) -> Iterator[Stored]: ...

    @abstractmethod
    def _apply(self, moves: Moves, added: Sequence[Stored]) -> None:
        """Move the keys of what is there, and then add: all of it or none."""


def _wishes(keys: Weights) -> list[Wish]:
    return [Wish(frozenset([key]), weight) for key, weight in as_weights(keys).items() if weight]

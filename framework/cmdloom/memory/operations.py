"""Memory operations, built on three methods that `Memory` and `Draft` implement."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cmdloom.i18n.messages import Message
from cmdloom.memory.entries import Entry, Keys, StoreError, Weights, as_json, as_key, as_keys, as_weights, damaged

Moves = Mapping[str, str | None]
"""Simultaneous key renames; None removes the key."""


class Stored(NamedTuple):
    json: str
    keys: frozenset[str]


class KeyWeight(NamedTuple):
    """An entry scores `weight` once if it has any of these keys."""

    keys: frozenset[str]
    weight: float


class Operations(ABC):
    _path: Path | None

    def store(self, content: Any, keys: Keys) -> None:
        """Add a JSON value under one key or several."""
        stored = Stored(as_json(content), as_keys(keys))
        if not stored.keys:
            raise StoreError(Message("memory.no_keys"))
        self._apply({}, [stored])

    def retrieve(self, keys: Weights) -> Any:
        """The content whose keys have the highest positive sum of weights, the newest on a tie; or None."""
        found = self._best(_query(keys), every=False)[1]
        return self._content(found[-1]) if found else None

    def retrieve_all(self, keys: Weights) -> list[Any]:
        """Every content with that best score, oldest first."""
        return [self._content(text) for text in self._best(_query(keys), every=True)[1]]

    def rename(self, old: str, new: str) -> None:
        self._apply({as_key(old): as_key(new)}, [])

    def delete(self, keys: Keys) -> None:
        """Remove the keys from every entry, and drop entries left with none."""
        self._apply(dict.fromkeys(as_keys(keys)), [])

    def entries(self) -> list[Entry]:
        """All that is stored, oldest first."""
        return self._entries(None)

    def __contains__(self, key: object) -> bool:
        try:
            query = [KeyWeight(frozenset([as_key(key)]), 1)]
        except StoreError:
            return False
        return bool(self._best(query, every=False)[1])

    def _entries(self, newest: int | None) -> list[Entry]:
        return [Entry(self._content(text), keys) for text, keys in self._stored(newest)]

    def _content(self, text: str) -> Any:
        try:
            return json.loads(text)
        except (ValueError, TypeError) as error:
            raise damaged(self._path) from error

    @abstractmethod
    def _best(self, query: Sequence[KeyWeight], every: bool) -> tuple[float, list[str]]:
        """The best positive score, or 0, and the entries that have it, oldest first: at least the newest."""

    @abstractmethod
    def _stored(self, newest: int | None) -> list[Stored]:
        """A snapshot of the newest entries, or of all, oldest first."""

    @abstractmethod
    def _apply(self, moves: Moves, added: Sequence[Stored]) -> None:
        """Atomically rename existing keys, then add entries."""


def _query(keys: Weights) -> list[KeyWeight]:
    return [KeyWeight(frozenset([key]), weight) for key, weight in as_weights(keys).items() if weight]

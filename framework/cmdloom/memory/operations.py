"""Memory operations, built on three methods that `Memory` and `Draft` implement."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.messages import Message, quoted, sentence
from cmdloom.runtime.types import MAX_DEPTH, echo

Keys = str | Iterable[str]
Weights = Keys | Mapping[str, float]
Moves = Mapping[str, str | None]
"""Simultaneous key renames; None removes the key."""


class StoreError(CommandError, ValueError):
    """A memory rejected a file, content or a key."""


class Entry(NamedTuple):
    content: Any
    keys: frozenset[str]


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


def damaged(path: Path | None) -> StoreError:
    return StoreError(Message("memory.damaged_file", path=quoted(str(path))))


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


def as_key(key: object) -> str:
    if not (isinstance(key, str) and key and "\0" not in key and key.encode(errors="replace").decode() == key):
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
    return [KeyWeight(frozenset([key]), weight) for key, weight in as_weights(keys).items() if weight]

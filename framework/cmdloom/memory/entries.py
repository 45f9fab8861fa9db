"""Memory entries and their validation."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cmdloom.i18n.messages import Message, quoted, sentence
from cmdloom.model.errors import CommandError
from cmdloom.types.base import echo
from cmdloom.types.values import MAX_DEPTH

Keys = str | Iterable[str]
Weights = Keys | Mapping[str, float]


class StoreError(CommandError, ValueError):
    """A memory rejected a file, content or a key."""


def damaged(path: Path | None) -> StoreError:
    return StoreError(Message("memory.damaged_file", path=quoted(str(path))))


class Entry(NamedTuple):
    content: Any
    keys: frozenset[str]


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

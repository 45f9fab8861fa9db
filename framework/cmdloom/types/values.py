"""Helpers for values of any type: showing them as text, reading JSON, and the error for an invalid one."""

import os
import sys
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

from cmdloom.i18n.messages import Message, did_you_mean, sentence

if TYPE_CHECKING:
    from datetime import date

MASK = "***"
MAX_TEXT_MB = 1
MAX_DEPTH = 64
_MOST_LISTED = 50
_MOST_INDEXED = 256
_indexes: dict[int, tuple[object, frozenset[object]]] = {}


class InvalidValue(Exception):
    """A rejected value. `near` is the word and the candidates for a "did you mean" hint."""

    def __init__(
        self, reason: Message, hint: Message | None = None, near: tuple[str, Collection[str]] | None = None
    ) -> None:
        self.reason = reason
        self.near = near
        self._hint = hint

    @property
    def hint(self) -> Message | None:
        return did_you_mean(*self.near) if self.near else self._hint

    @property
    def sentence(self) -> Message:
        return sentence(self.reason, self.hint)


def listed(values: Sequence[object]) -> list[str]:
    """As many of the values as a message can show."""
    return [*map(as_text, values[:_MOST_LISTED]), *["..."] * (len(values) > _MOST_LISTED)]


def is_among(value: object, choices: tuple[Any, ...]) -> bool:
    """Like `in`, but a boolean never equals a number."""
    if len(choices) > _MOST_LISTED and (isinstance(value, str | int | float | os.PathLike) or _is_date(value)):
        return (isinstance(value, bool), value) in _index(choices)
    if isinstance(value, str):
        return value in choices
    return any(value == choice and isinstance(value, bool) == isinstance(choice, bool) for choice in choices)


def _index(choices: tuple[Any, ...]) -> frozenset[object]:
    """Cached by `id`, since hashing a tuple is as slow as searching it. Storing the tuple prevents `id` reuse."""
    if not (known := _indexes.get(id(choices))):
        if len(_indexes) >= _MOST_INDEXED:
            _indexes.clear()
        scalars = (choice for choice in choices if not isinstance(choice, list | dict))
        known = _indexes[id(choices)] = choices, frozenset((isinstance(choice, bool), choice) for choice in scalars)
    return known[1]


def as_text(value: object) -> str:
    """A value as a user would type it."""
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if _is_date(value):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    import json

    try:
        return json.dumps(value, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError, RecursionError):
        return type(value).__name__


def is_instance_of(value: object, module: str, name: str) -> bool:
    """Like `isinstance`, without importing the module: unless something else has, no value is of its class."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_date(value: object) -> "TypeGuard[date]":
    return is_instance_of(value, "datetime", "date")


def _plain(value: object) -> str:
    from datetime import timedelta
    from numbers import Number
    from pathlib import PurePath

    if isinstance(value, Number | timedelta) or type(value).__name__ == "UUID":
        return str(value)
    if isinstance(value, PurePath):
        return value.as_posix()
    return as_text(value) if _is_date(value) else type(value).__name__


def is_too_long(text: str) -> bool:
    limit = MAX_TEXT_MB * 1024 * 1024
    return len(text) > limit // 4 and len(text.encode(errors="replace")) > limit


def read_json(text: str, name: str) -> Any:
    """Parse JSON. Raises ValueError if it is malformed, and `InvalidValue` if too long or too deep."""
    import json
    import math

    def finite(word: str) -> float:
        if not math.isfinite(number := float(word)):
            raise ValueError(word)
        return number

    if is_too_long(text):
        raise InvalidValue(Message("value.too_long", name=name, limit=MAX_TEXT_MB))
    try:
        value = json.loads(text, parse_constant=finite, parse_float=finite)
    except RecursionError:
        raise _too_deep(name) from None
    check_depth(value, name)
    return value


def check_depth(value: object, name: str) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = {id(item): item for item in level if isinstance(item, list | dict)}
        if not containers:
            return
        level = [part for item in containers.values() for part in (item.values() if isinstance(item, dict) else item)]
    raise _too_deep(name)


def _too_deep(name: str) -> InvalidValue:
    return InvalidValue(Message("value.too_deep", name=name, limit=MAX_DEPTH))


def ascii_spelling(text: str) -> str:
    """The text without surrounding space, and with ASCII characters in place of their look-alikes."""
    if text.isascii():
        return text.strip()
    from cmdloom.i18n.lookalikes import as_ascii

    return as_ascii(text).strip()


def declared_spelling(text: str, choices: tuple[Any, ...], ignore_case: bool) -> str | None:
    from cmdloom.i18n.lookalikes import equivalent

    return equivalent(text, choices, ignore_case)

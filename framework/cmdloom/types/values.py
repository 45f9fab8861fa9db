"""Converting an argument to its parameter's type, and saying why that can't be done."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from enum import Enum
from pathlib import PurePath
from typing import Any

from cmdloom.i18n.messages import Message, did_you_mean, escape_controls, quoted
from cmdloom.model.records import Parameter, holds_secret, is_sequence, parameter_name
from cmdloom.types.scalars import CONVERTED, CONVERTERS, EXACT, IMAGE, Converted, half_width

MASK = "***"
MAX_TEXT_MB = 1
MAX_DEPTH = 64
_MOST_LISTED = 50
_MOST_INDEXED = 256
_indexes: dict[int, tuple[object, frozenset[object]]] = {}


class InvalidValue(Exception):
    """A value that its parameter does not take. `near` is a word, and those that it may be a slip for."""

    def __init__(
        self, reason: Message, hint: Message | None = None, near: tuple[str, Collection[str]] | None = None
    ) -> None:
        self.reason = reason
        self.near = near
        self._hint = hint

    @property
    def hint(self) -> Message | None:
        return did_you_mean(*self.near) if self.near else self._hint


def convert(value: object, parameter: Parameter, name: str) -> Converted:
    """The value in the parameter's type, and what that cost. Messages call the parameter `name`."""
    converter = CONVERTERS.get(parameter.type)
    if converter:
        converted = converter(value)
    elif parameter.enum is not None:
        converted = _enum(value, parameter.enum)
    elif is_sequence(parameter):
        converted = _list(value, parameter, name)
    else:
        converted = _object(value, parameter, name)
    if converted is None:
        reason = Message("value.wrong_type", name=name, expected=expected(parameter), value=echo(value, parameter))
        if parameter.secret or not isinstance(value, str):
            raise InvalidValue(reason)
        raise InvalidValue(reason, _hint(value, parameter), (value, parameter.enum) if parameter.enum else None)
    return converted


def expected(parameter: Parameter) -> Message:
    """What a parameter takes, as in "must be a whole number"."""
    if parameter.enum is not None:
        return Message("expected.one_of", values=listed(parameter.enum))
    return Message(f"expected.{'path' if parameter.type == IMAGE else parameter.type}")


def listed(values: Sequence[object]) -> list[str]:
    """As many of the values as a message can show."""
    return [*map(as_text, values[:_MOST_LISTED]), *["..."] * (len(values) > _MOST_LISTED)]


def is_among(value: object, choices: tuple[Any, ...]) -> bool:
    """To Python `True` is 1; here a boolean is never a number."""
    if len(choices) > _MOST_LISTED and isinstance(value, str | int | float | date | PurePath):
        return (isinstance(value, bool), value) in _index(choices)
    if isinstance(value, str):
        return value in choices
    return any(value == choice and isinstance(value, bool) == isinstance(choice, bool) for choice in choices)


def _index(choices: tuple[Any, ...]) -> frozenset[object]:
    """Found by identity, since hashing a tuple takes as long as searching it. Holding it keeps its `id` its own."""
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
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    import json

    try:
        return json.dumps(value, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError, RecursionError):
        return type(value).__name__


def _plain(value: object) -> str:
    from numbers import Number

    if isinstance(value, Number):
        return str(value)
    if isinstance(value, PurePath):
        return value.as_posix()
    return as_text(value) if isinstance(value, date) else type(value).__name__


def echo(value: object, parameter: Parameter | None = None) -> str:
    """A value as a message shows it; never a secret."""
    if parameter and holds_secret(parameter):
        return MASK
    text = quoted(as_text(value))
    return text if isinstance(value, str | PurePath) else escape_controls(text[1:-1])


def is_too_long(text: str) -> bool:
    limit = MAX_TEXT_MB * 1024 * 1024
    return len(text) > limit // 4 and len(text.encode(errors="replace")) > limit


def read_json(text: str, name: str) -> Any:
    """The JSON value in `text`; raises ValueError if there is none, and Refusal if it is past the limits."""
    import json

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


def _decoded(value: object, name: str) -> Converted:
    if not isinstance(value, str):
        return value, EXACT
    try:
        return read_json(value, name), CONVERTED
    except ValueError:
        return None, CONVERTED


def _enum(value: object, members: tuple[str, ...]) -> Converted | None:
    if isinstance(value, Enum):
        word = next((word for word in (str(value.value), value.name) if word in members), None)
        return None if word is None else (word, EXACT)
    if isinstance(value, int) and not isinstance(value, bool) and is_among(as_text(value), members):
        return str(value), CONVERTED
    return (value, EXACT) if isinstance(value, str) and is_among(value, members) else None


def _list(value: object, parameter: Parameter, name: str) -> Converted | None:
    items, cost = _decoded(value, name)
    if not isinstance(items, list | tuple):
        if parameter.type != "attachments":
            return None
        items = [value]
    assert parameter.items is not None
    converted = [convert(item, parameter.items, name) for item in items]
    costs = (min(item_cost, CONVERTED) for _, item_cost in converted)
    return [item for item, _ in converted], max([cost, *costs])


def _object(value: object, parameter: Parameter, name: str) -> Converted | None:
    mapping, cost = _decoded(value, name)
    if not isinstance(mapping, Mapping):
        return None
    if parameter.fields is None:
        return dict(mapping), cost
    fields = {field.name: field for field in parameter.fields}
    given: dict[str, Any] = {}
    for key, item in mapping.items():
        field = fields.get(parameter_name(str(key)))
        if field is None and parameter.secret:
            raise InvalidValue(Message("value.unknown_field", name=name, field=MASK))
        if field is None:
            unknown = Message("value.unknown_field", name=name, field=quoted(str(key)))
            raise InvalidValue(unknown, near=(str(key), fields))
        if field.name in given:
            raise InvalidValue(Message("value.given_twice", name=f"{name}.{field.name}"))
        if item is not None or field.type == "any":
            given[field.name], item_cost = convert(item, field, f"{name}.{field.name}")
            cost = max(cost, min(item_cost, CONVERTED))
    for field in parameter.fields:
        if field.required and field.name not in given:
            raise InvalidValue(Message("value.missing", name=f"{name}.{field.name}"))
    return given, cost


def _hint(value: str, parameter: Parameter) -> Message | None:
    text = half_width(value)
    if parameter.type in ("integer", "number") and re.fullmatch(r"[+-]?[0-9][0-9.]*[,，][0-9,.]+", text):
        return Message("hint.comma_in_number")
    if parameter.type in ("date", "datetime") and re.match(r"[0-9]{1,4}[/.年]|[0-9]{1,2}[- ]", text):
        return Message("hint.date_order")
    return None

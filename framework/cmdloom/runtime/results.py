"""A handler's result as the data that JSON and YAML can hold, and its validation against `returns`."""

import json
import math
import sys
from binascii import b2a_base64
from collections import Counter
from collections.abc import Callable, Collection, Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from contextlib import suppress
from datetime import date, time
from enum import Enum
from functools import partial
from numbers import Integral
from types import SimpleNamespace
from typing import Any

from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Frozen, Parameter, fields_of
from cmdloom.runtime.types import EXACT, InvalidValue, convert, echo, type_of, wrong_type

_UNCHANGED = frozenset((str, int, bool, type(None)))
_MAX_SALVAGED_DEPTH = 100


def stand_in(value: object, mask: Callable[[str], str] = str) -> str | None:
    """For a value that has no type in JSON: None for `nan` and `inf`, and otherwise its text."""
    if isinstance(value, float):
        return None
    if is_renderable(value):
        from cmdloom.runtime.rendering import as_plain_text

        return as_plain_text(value, mask)
    return value.isoformat() if isinstance(value, date | time) else str.__str__(str(value))


def is_renderable(value: object) -> bool:
    """Whether it draws itself with Rich. A `__rich_repr__`, which every pydantic model has, does not count."""
    return not isinstance(value, str) and (hasattr(type(value), "__rich_console__") or hasattr(type(value), "__rich__"))


def plain_data(
    value: Any,
    keep_iterators: bool = False,
    swap: Callable[[Any], Any] | None = None,
    otherwise: Callable[[Any], Any] = stand_in,
) -> Any:
    """Records become mappings, bytes Base64, and anything else that JSON lacks what `otherwise` gives.

    An iterator is consumed; with `keep_iterators` it is replaced by its type's name. `swap` may replace any part first.
    """
    if swap:
        value = swap(value)
    kind = type(value)
    if kind in _UNCHANGED or (kind is float and math.isfinite(value)):
        return value
    if kind is dict:
        data = {
            key if type(key) is str else _key(key): plain_data(item, keep_iterators, swap, otherwise)
            for key, item in value.items()
        }
        if len(data) == len(value):
            return data
    if keep_iterators and isinstance(value, Iterator):
        return type(value).__name__
    if isinstance(value, Enum):
        return plain_data(value.value, otherwise=otherwise)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else otherwise(value)
    if isinstance(value, int | Integral):
        return int(value)
    if isinstance(value, bytes | bytearray):
        return b2a_base64(value, newline=False).decode()
    if _is_pydantic(value):
        return plain_data(_dumped(value), keep_iterators, swap, otherwise)
    if (mapping := as_mapping(value)) is not None:
        return _keyed(mapping, [plain_data(item, keep_iterators, swap, otherwise) for item in mapping.values()])
    if (items := as_items(value)) is not None:
        return [plain_data(item, keep_iterators, swap, otherwise) for item in items]
    return otherwise(value)


def salvaged(value: Any, encoding: str, above: tuple[int, ...] = ()) -> Any:
    """Plain data that any format can write in `encoding`: a part that has no such form is replaced by a text."""
    if id(value) in above:
        return "..."
    with suppress(Exception):
        if len(above) < _MAX_SALVAGED_DEPTH:
            part = partial(salvaged, encoding=encoding, above=(*above, id(value)))
            if (mapping := as_mapping(value)) is not None:
                return _keyed(list(map(part, mapping)), list(map(part, mapping.values())))
            if (items := as_items(value)) is not None:
                return list(map(part, items))
            text = str(data := plain_data(value))  # It raises for an integer of thousands of digits.
            return _encodable(text, encoding) if isinstance(data, str) else data
    with suppress(Exception):
        from decimal import Decimal

        return _encodable(str(Decimal(value)) if isinstance(value, int) else repr(value), encoding)
    return _encodable(object.__repr__(value), encoding)


def _encodable(text: str, encoding: str) -> str:
    return text.encode(encoding, "backslashreplace").decode(encoding)


def plain_text(value: Any) -> str:
    """A value as a line or a cell shows it: None is empty, and a collection is JSON."""
    if isinstance(value, Enum):
        return plain_text(value.value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or isinstance(value, (str, int, float)):
        return "" if value is None else str(value)
    data = plain_data(value)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def as_records(value: Any) -> list[Any]:
    """The items of a list, nothing for None, and any other result alone."""
    items = as_items(value) if as_mapping(value) is None else None
    return items if items is not None else [] if value is None else [value]


def as_mapping(value: Any) -> Mapping[Any, Any] | None:
    """A mapping or a record as a mapping: a dataclass, a named tuple, or an object of pydantic, attrs or msgspec."""
    if type(value) in _UNCHANGED:
        return None
    if isinstance(value, Mapping):
        return value
    if isinstance(value, Frozen):
        return fields_of(value)
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields

        return {field.name: getattr(value, field.name) for field in fields(value)}
    if _is_pydantic(value):
        return dumped if isinstance(dumped := _dumped(value), Mapping) else None
    if hasattr(type(value), "__attrs_attrs__"):
        return {field.name: getattr(value, field.name) for field in type(value).__attrs_attrs__}
    if hasattr(type(value), "__struct_fields__"):  # msgspec
        pairs = zip(value.__struct_encode_fields__, value.__struct_fields__, strict=True)
        unset = sys.modules["msgspec"].UNSET
        return {key: item for key, name in pairs if (item := getattr(value, name)) is not unset}
    if isinstance(value, SimpleNamespace):
        return vars(value)
    return value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else None


def as_items(value: Any) -> list[Any] | None:
    """The items of anything like a list; a set's are sorted, so that a result is the same on every run."""
    if isinstance(value, str | bytes | bytearray):
        return None
    if _is_pydantic(value):
        return as_items(_dumped(value))
    if isinstance(value, Sequence | Iterator | KeysView | ValuesView):
        return list(value)
    if not isinstance(value, Set):
        return None
    try:
        return sorted(value)
    except TypeError:
        return sorted(value, key=repr)


def _is_pydantic(value: object) -> bool:
    return hasattr(type(value), "model_dump") or hasattr(type(value), "__fields_set__")


def _dumped(model: Any) -> Any:
    """Through pydantic itself, so that excluded fields stay out. A root model gives its root."""
    if hasattr(type(model), "model_dump"):
        return model.model_dump()
    return (data := model.dict()).get("__root__", data)


def _keyed(keys: Collection[Any], values: list[Any]) -> dict[str, Any]:
    """Keys become texts. Those that would be the same, such as `1` and `"1"`, are written as in Python."""
    texts = [key if type(key) is str else _key(key) for key in keys]
    if len(data := dict(zip(texts, values, strict=True))) == len(values):
        return data
    uses = Counter(texts)
    names = (repr(key) if uses[text] > 1 else text for key, text in zip(keys, texts, strict=True))
    return dict(zip(names, values, strict=True))


def _key(key: object) -> str:
    plain = plain_data(key)
    return str(plain).lower() if isinstance(plain, bool) else str(plain)


def result_mismatch(data: Any, shape: Parameter, name: str = "") -> Message | None:
    """Why a result's `plain_data` doesn't match `shape`, or None. Unlike in arguments, `"5"` is not an integer."""
    name = name or shape.name or "result"
    if not type_of(shape).validates_results or (data is None and not shape.required):
        return None
    is_object = type_of(shape).json_schema["type"] == "object"
    if shape.items and isinstance(data, dict if is_object else list):
        pairs = data.items() if isinstance(data, dict) else enumerate(data)
        mismatches = (result_mismatch(item, shape.items, f"{name}[{key}]") for key, item in pairs)
    elif is_object and isinstance(data, dict):
        spelled = {key.replace("-", "_"): value for key, value in data.items()}
        mismatches = (_of_field(spelled, field, f"{name}.{field.name}") for field in shape.fields or ())
    elif _is_scalar_of(data, shape):
        return None
    else:
        return wrong_type(name, type_of(shape).expected(shape), echo(data))
    return next(filter(None, mismatches), None)


def _of_field(data: dict[str, Any], field: Parameter, name: str) -> Message | None:
    if field.required and field.name not in data:
        return Message("value.missing", name=name)
    return result_mismatch(data.get(field.name), field, name)


def _is_scalar_of(data: Any, shape: Parameter) -> bool:
    try:
        cost = convert(data, shape, "")[1]
    except InvalidValue:
        return False
    json_type = type_of(shape).json_schema["type"]
    return cost == EXACT or (json_type, type(data)) in (("string", str), ("number", int))

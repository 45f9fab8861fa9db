"""A handler's result as the data that JSON and YAML can hold."""

import math
import sys
from collections.abc import Callable, Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from datetime import date, time
from enum import Enum
from types import SimpleNamespace
from typing import Any

from cmdloom.model.frozen import Frozen, fields_of


def plain_data(value: Any, keep_iterators: bool = False, swap: Callable[[Any], Any] | None = None) -> Any:
    """Records become mappings, bytes Base64, `nan` and `inf` None, and anything unknown its text.

    An iterator is consumed; with `keep_iterators` it is replaced by its type's name. `swap` may replace any part first.
    """
    if swap:
        value = swap(value)
    if keep_iterators and isinstance(value, Iterator):
        return type(value).__name__
    if isinstance(value, Enum):
        return plain_data(value.value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, int):
        return int(value)
    if isinstance(value, bytes | bytearray):
        from base64 import b64encode

        return b64encode(value).decode()
    if _is_pydantic(value):
        return plain_data(_dumped(value), keep_iterators, swap)
    if (mapping := as_mapping(value)) is not None:
        return {_key(key): plain_data(item, keep_iterators, swap) for key, item in mapping.items()}
    if (items := as_items(value)) is not None:
        return [plain_data(item, keep_iterators, swap) for item in items]
    return value.isoformat() if isinstance(value, date | time) else str.__str__(str(value))


def as_mapping(value: Any) -> Mapping[Any, Any] | None:
    """A mapping or a record as a mapping: a dataclass, a named tuple, or an object of pydantic, attrs or msgspec."""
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


def _key(key: object) -> str:
    plain = plain_data(key)
    return str(plain).lower() if isinstance(plain, bool) else str(plain)

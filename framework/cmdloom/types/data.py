"""A handler's result as the data that JSON and YAML can hold."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from datetime import date, time
from enum import Enum
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

from cmdloom.model.frozen import Frozen, fields_of

_UNCHANGED = frozenset((str, int, bool, type(None)))
_JSON_TYPES = _UNCHANGED | {float, list, tuple, dict}
_BATCH = 4096
_MAX_CHECKED_DEPTH = 32


def plain_data(value: Any, keep_iterators: bool = False, swap: Callable[[Any], Any] | None = None) -> Any:
    """Records become mappings, bytes Base64, `nan` and `inf` None, and anything unknown its text.

    An iterator is consumed; with `keep_iterators` it is replaced by its type's name. `swap` may replace any part first.
    """
    if swap:
        value = swap(value)
    kind = type(value)
    if kind in _UNCHANGED:
        return value
    if kind is dict and not swap:
        return {key if type(key) is str else _key(key): plain_data(item, keep_iterators) for key, item in value.items()}
    if keep_iterators and isinstance(value, Iterator):
        return type(value).__name__
    if isinstance(value, Enum):
        return plain_data(value.value)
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


def plain_text(value: Any) -> str:
    """A value as a line or a cell shows it: None is empty, and a collection is JSON."""
    if type(value) in (str, int, float):
        return str(value)
    if isinstance(value, Enum):
        return plain_text(value.value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | int | float | None):
        return "" if value is None else str(value)
    data = plain_data(value)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def has_only_json_types(value: Any) -> bool:
    """Whether `json` would read it as `plain_data` does, apart from `nan` and `inf`. Much quicker than converting."""
    return _are_json_types(iter([value]), 0)


def _are_json_types(values: Iterator[Any], depth: int) -> bool:
    """In batches, so that the loops run in C, and depth first, so that a cycle soon reaches the limit."""
    while batch := list(islice(values, _BATCH)):
        kinds = set(map(type, batch))
        if not kinds <= _JSON_TYPES or depth > _MAX_CHECKED_DEPTH:
            return False
        for kind in kinds & {list, tuple, dict}:
            parts: list[Any] = batch if len(kinds) == 1 else [each for each in batch if type(each) is kind]
            if kind is dict and any(type(key) is not str for key in set().union(*parts)):
                return False
            contents: Iterable[Any] = map(dict.values, parts) if kind is dict else parts
            if not _are_json_types(chain.from_iterable(contents), depth + 1):
                return False
    return True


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


def _key(key: object) -> str:
    plain = plain_data(key)
    return str(plain).lower() if isinstance(plain, bool) else str(plain)

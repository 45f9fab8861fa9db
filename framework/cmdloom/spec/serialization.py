"""The model as JSON data, and back."""

import os
from collections.abc import Callable
from types import MappingProxyType
from typing import Any

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.model.frozen import replace
from cmdloom.model.records import Command, Example, Flow, Form, Group, Manifest, Parameter, Suite, Text
from cmdloom.types.base import all_types, convert, format_value

_RECORDS: dict[str, Callable[..., object]] = {
    kind.__name__: kind for kind in (Command, Example, Flow, Form, Group, Manifest, Parameter, Suite, Text)
}


def to_json(value: Any) -> Any:
    """A record as JSON data. Mappings and non-JSON types become lists that start with their kind."""
    return _encoded(value, set())


def _encoded(value: Any, enums: set[str]) -> Any:
    """An enum's values are written where it is first used, since many parameters may share a long one."""
    kind = type(value)
    if kind is Parameter and value.enum:
        value = replace(value, enum=()) if value.type in enums else value
        enums.add(value.type)
    if kind.__name__ in _RECORDS:
        own = ((name, item) for name, item in vars(value).items() if name[0] != "_")
        given = {name: _encoded(item, enums) for name, item in own if item is not getattr(kind, name, kind)}
        return [kind.__name__, given, {name: list(place) for name, place in value._places.items()}]
    if kind in (list, tuple):
        return [kind.__name__, [_encoded(item, enums) for item in value]]
    if kind in (dict, MappingProxyType):
        return [kind.__name__, {key: _encoded(item, enums) for key, item in value.items()}]
    if kind in (str, int, float, bool, type(None)):
        return value
    if isinstance(value, os.PathLike):  # Finding any other type imports them all.
        return ["typed", format_value(value, Parameter(type="path")), "path"]
    value_type = next(each for base in kind.__mro__ for each in all_types().values() if each.python_type is base)
    return ["typed", value_type.format(value), value_type.name]


def from_json(data: Any, catalogs: Catalogs) -> Any:
    """The record that `to_json` was given, with its keys looked up in `catalogs`."""
    return _decoded(data, catalogs, {})


def _decoded(data: Any, catalogs: Catalogs, enums: dict[str, tuple[str, ...]]) -> Any:
    if type(data) is not list:
        return data
    kind, content = data[0], data[1]
    if kind == "typed":
        return convert(content, Parameter(type=data[2]), "")[0]
    if kind in ("list", "tuple"):
        items = [_decoded(item, catalogs, enums) for item in content]
        return items if kind == "list" else tuple(items)
    given = {key: _decoded(item, catalogs, enums) if type(item) is list else item for key, item in content.items()}
    if kind not in _RECORDS:
        return given if kind == "dict" else MappingProxyType(given)
    if kind == "Text":
        given["_catalogs"] = catalogs
    elif "enum" in given:
        given["enum"] = enums.setdefault(given["type"], given["enum"])
    return _RECORDS[kind](**given, _places=data[2])

"""The model as JSON data, and back."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path, PurePath
from types import MappingProxyType
from typing import Any

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.model.records import Command, Example, Flow, Form, Group, Manifest, Parameter, Suite, Text

_RECORDS: dict[str, Callable[..., object]] = {
    kind.__name__: kind for kind in (Command, Example, Flow, Form, Group, Manifest, Parameter, Suite, Text)
}
_FROM_TEXT: dict[str, Callable[[str], object]] = {
    "path": Path,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
}


def to_json(value: Any) -> Any:
    """JSON data for a record. What JSON lacks, and a mapping too, is a list that starts with its kind."""
    kind = type(value)
    if kind.__name__ in _RECORDS:
        own = ((name, item) for name, item in vars(value).items() if name[0] != "_")
        given = {name: to_json(item) for name, item in own if item is not getattr(kind, name, kind)}
        return [kind.__name__, given, dict(value._places)]
    if kind in (list, tuple):
        return [kind.__name__, [to_json(item) for item in value]]
    if kind in (dict, MappingProxyType):
        return [kind.__name__, {key: to_json(item) for key, item in value.items()}]
    if isinstance(value, PurePath):
        return ["path", str(value)]
    return [kind.__name__, value.isoformat()] if isinstance(value, date) else value


def from_json(data: Any, catalogs: Catalogs) -> Any:
    """The record that `to_json` was given, with its keys looked up in `catalogs`."""
    if type(data) is not list:
        return data
    kind, content = data[0], data[1]
    if kind in _FROM_TEXT:
        return _FROM_TEXT[kind](content)
    if kind in ("list", "tuple"):
        items = [from_json(item, catalogs) for item in content]
        return items if kind == "list" else tuple(items)
    given = {key: from_json(item, catalogs) if type(item) is list else item for key, item in content.items()}
    if kind not in _RECORDS:
        return given if kind == "dict" else MappingProxyType(given)
    if kind == "Text":
        given["_catalogs"] = catalogs
    return _RECORDS[kind](**given, _places={name: tuple(place) for name, place in data[2].items()})

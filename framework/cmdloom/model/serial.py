"""The model as JSON data, and back."""

from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from datetime import date, datetime
from pathlib import Path, PurePath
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
    if is_dataclass(value):
        own = ((field, getattr(value, field.name)) for field in fields(value) if field.name[0] != "_")
        given = {f.name: to_json(item) for f, item in own if f.default is MISSING or item is not f.default}
        return [type(value).__name__, given, value._places]  # type: ignore[union-attr]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", [to_json(item) for item in value]]
    if isinstance(value, dict):
        return ["dict", {key: to_json(item) for key, item in value.items()}]
    if isinstance(value, PurePath):
        return ["path", str(value)]
    if isinstance(value, date):
        return [type(value).__name__, value.isoformat()]
    return value


def from_json(data: Any, catalogs: Catalogs) -> Any:
    """The record that `to_json` was given, with its keys looked up in `catalogs`."""
    if not isinstance(data, list):
        return data
    kind, content = data[0], data[1]
    if kind in _FROM_TEXT:
        return _FROM_TEXT[kind](content)
    if kind in ("list", "tuple"):
        items = [from_json(item, catalogs) for item in content]
        return items if kind == "list" else tuple(items)
    given = {key: from_json(item, catalogs) for key, item in content.items()}
    if kind == "dict":
        return given
    if kind == "Text":
        given["_catalogs"] = catalogs
    return _RECORDS[kind](**given, _places={name: tuple(place) for name, place in data[2].items()})

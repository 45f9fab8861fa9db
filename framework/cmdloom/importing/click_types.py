"""The types of click's and Typer's parameters. Typer has its own copy of click, so classes are known by their names."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from math import isfinite
from typing import Any, get_args, get_origin

from cmdloom.importing.annotations import annotated_type
from cmdloom.importing.program import choices, file_of
from cmdloom.model.frozen import replace
from cmdloom.model.records import Parameter

_SIMPLE = {
    "StringParamType": "string",
    "UnprocessedParamType": "string",
    "UUIDParameterType": "uuid",
    "BoolParamType": "boolean",
}
_NUMBERS = {"IntParamType": "integer", "IntRange": "integer", "FloatParamType": "number", "FloatRange": "number"}
_ISO_FORMATS = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S"]
_LIBRARIES = ("click", "typer", "rich_click")


class ClickTypes:
    def __init__(self, note: Callable[[str, str], None]) -> None:
        """`note` is given a parameter's name and why it is not exact."""
        self._note = note

    def of_words(self, name: str, param: Any) -> list[Parameter]:
        """The type of each word of one value."""
        count = max(param.nargs, 1)
        if hasattr(param, "type"):
            return [self._type(name, kind) for kind in getattr(param.type, "types", None) or [param.type] * count]
        # Newer versions of Typer keep the annotation instead.
        annotation, info = param.type_descriptor.annotation, param.type_descriptor.parameter_info
        annotation = get_args(annotation)[0] if get_origin(annotation) is list else annotation
        parts = get_args(annotation) if get_origin(annotation) is tuple else [annotation] * count
        return [self._annotated(name, part, info) for part in parts]

    def _annotated(self, name: str, annotation: Any, info: Any) -> Parameter:
        modes = {"FileText": "r", "FileTextWrite": "w", "FileBinaryRead": "rb", "FileBinaryWrite": "wb"}
        if mode := modes.get(getattr(annotation, "__name__", "")):
            return self._file(name, info.mode or mode, info.encoding)
        found = None if info.parser else annotated_type(annotation)
        if found is None or found.type not in ("string", "integer", "number", "boolean", "uuid", "path", "datetime"):
            self._note(name, "own_type")
            return Parameter()
        if found.allowed:
            return replace(found, ignore_case=not info.case_sensitive and found.type == "string")
        if found.type == "datetime" and list(info.formats or _ISO_FORMATS) != _ISO_FORMATS:
            self._note(name, "type")
            return Parameter()
        if found.type == "path":
            return self._path(name, info)
        return self._number(name, info, found.type) if found.type in ("integer", "number") else found

    def _type(self, name: str, kind: Any) -> Parameter:
        """One word. A subclass counts as its base if it converts as that does."""
        owner = next(base for base in type(kind).__mro__ if "convert" in vars(base))
        if owner.__module__.partition(".")[0] not in _LIBRARIES:
            self._note(name, "own_type")
            return Parameter()
        classes = [base.__name__ for base in type(kind).__mro__]
        if simple := next(filter(None, map(_SIMPLE.get, classes)), None):
            return Parameter(type=simple)
        if number := next(filter(None, map(_NUMBERS.get, classes)), None):
            return self._number(name, kind, number)
        if hasattr(kind, "choices"):
            words = (word_of(choice, is_typer(kind)) for choice in kind.choices)
            found = choices(words) or choices(map(str, kind.choices)) or Parameter()
            return replace(
                found, ignore_case=not kind.case_sensitive and found.type == "string" and bool(found.allowed)
            )
        if hasattr(kind, "dir_okay"):
            return self._path(name, kind)
        if "File" in classes:
            return self._file(name, kind.mode, kind.encoding)
        if "DateTime" in classes and list(kind.formats) == _ISO_FORMATS:
            return Parameter(type="datetime")
        self._note(name, "own_type" if "FuncParamType" in classes else "type")
        return Parameter()

    def _number(self, name: str, kind: Any, type_name: str) -> Parameter:
        low, high = getattr(kind, "min", None), getattr(kind, "max", None)
        is_open = getattr(kind, "min_open", False), getattr(kind, "max_open", False)
        if getattr(kind, "clamp", False) or (type_name == "number" and any(is_open)):
            self._note(name, "limit")
        if getattr(kind, "clamp", False):
            return Parameter(type=type_name)
        step = int(type_name == "integer")
        low, high = None if low is None else low + step * is_open[0], None if high is None else high - step * is_open[1]
        return Parameter(
            type=type_name,
            min=low if low is None or isfinite(low) else None,
            max=high if high is None or isfinite(high) else None,
        )

    def _path(self, name: str, kind: Any) -> Parameter:
        only = "file" if not kind.dir_okay else "directory" if not kind.file_okay else None
        if kind.resolve_path:
            self._note(name, "type")
        exists = (only or "any") if kind.exists else None
        writable = bool(kind.exists and kind.writable)
        return Parameter(
            type="path",
            exists=exists,
            if_exists=None if exists else only,
            writable=writable,
            dash=kind.allow_dash and kind.file_okay,
        )

    def _file(self, name: str, mode: str, encoding: str | None) -> Parameter:
        return file_of(mode, encoding, partial(self._note, name))


def is_typer(value: object) -> bool:
    return type(value).__module__.startswith("typer")


def word_of(choice: Any, by_value: bool) -> Any:
    return (str(choice.value) if by_value else choice.name) if isinstance(choice, Enum) else choice

"""`path`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter
from cmdloom.types.base import CONVERTED, EXACT, Converted, Locate, Schema, ValueType, echo
from cmdloom.types.values import InvalidValue


def _is_file(path: Path) -> bool:
    """Also a pipe or a device, such as `<(echo hi)` and `/dev/stdin`."""
    return os.path.exists(path) and not (os.path.isdir(path) or path.is_socket())


class _LiteralPath(type(Path())):  # type: ignore[misc]
    """One that was written `./~`, which pathlib would shorten to `~`."""


def with_home(path: Path) -> Path:
    """The path with a leading `~` expanded."""
    if path.parts[:1] != ("~",) or isinstance(path, _LiteralPath):
        return path
    return Path(os.path.expanduser("~"), *path.parts[1:])


_EXISTS = {"file": _is_file, "directory": os.path.isdir, "any": os.path.exists}


class PathType(ValueType):
    name = "path"
    python_type: type = type(Path())
    spec_fields = ("pattern", "exists")
    tool_note = Message("tool.path")
    is_path = True

    def format(self, value: Path) -> str:
        return (
            "./" * isinstance(value, _LiteralPath) + value.as_posix()
        )  # So that a help page is the same on every system.

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
        if not isinstance(text, str) or not text or "\0" in text:
            return None
        if isinstance(value, Path):
            return value, EXACT
        path = Path(text)
        return _LiteralPath(text) if path.parts[:1] == ("~",) and text[0] != "~" else path, CONVERTED

    def schema(self, parameter: Parameter, describe: Callable[[Parameter], Schema]) -> Schema:
        return {**self.json_schema, "minLength": 1}

    def resolve(self, value: Any, parameter: Parameter, name: str, locate: Locate) -> Any:
        path = Path(locate(value))
        if parameter.exists and not _EXISTS[parameter.exists](path):
            raise InvalidValue(Message(f"limit.exists.{parameter.exists}", name=name, value=echo(value, parameter)))
        return path

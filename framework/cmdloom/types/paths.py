"""`path`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter
from cmdloom.types.base import CONVERTED, EXACT, STDIN_WORD, Converted, Locate, Schema, ValueType, echo, type_of
from cmdloom.types.values import InvalidValue


def _is_file(path: Path) -> bool:
    """Also a pipe or a device, such as `<(echo hi)` and `/dev/stdin`."""
    return os.path.exists(path) and not (os.path.isdir(path) or path.is_socket())


class _LiteralPath(type(Path())):  # type: ignore[misc]
    """One that was written `./~` or `./-`, which pathlib would shorten."""


def is_dash(path: object, parameter: Parameter) -> bool:
    """Whether it stands for a standard stream."""
    if not (parameter.dash or type_of(parameter).is_opened):
        return False
    return isinstance(path, Path) and str(path) == STDIN_WORD and not isinstance(path, _LiteralPath)


def reads_file(parameter: Parameter) -> bool:
    """Whether it is a `file` that is opened for reading."""
    return type_of(parameter).is_opened and (parameter.mode or "r").startswith("r")


def with_home(path: Path) -> Path:
    """The path with a leading `~` expanded."""
    if path.parts[:1] != ("~",) or isinstance(path, _LiteralPath):
        return path
    return Path(os.path.expanduser("~"), *path.parts[1:])


_EXISTS = {"file": _is_file, "directory": os.path.isdir, "any": os.path.exists}


class PathType(ValueType):
    name = "path"
    python_type: type = type(Path())
    spec_fields: tuple[str, ...] = ("pattern", "exists", "if_exists", "writable", "dash")
    tool_note = Message("tool.path")
    placeholder_words: tuple[str, ...] = ("FILE", "FILENAME", "DIR", "DIRECTORY", "FOLDER")
    is_path = True

    def format(self, value: Path) -> str:
        """With forward slashes, so that a help page is the same on every system."""
        return "./" * isinstance(value, _LiteralPath) + value.as_posix()

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
        if not isinstance(text, str) or not text or "\0" in text:
            return None
        if isinstance(value, Path):
            return value, EXACT
        path = Path(text)
        return _LiteralPath(text) if path.parts[:1] in (("~",), ("-",)) and text[0] == "." else path, CONVERTED

    def schema(self, parameter: Parameter, describe: Callable[[Parameter], Schema]) -> Schema:
        return {**self.json_schema, "minLength": 1}

    def resolve(self, value: Any, parameter: Parameter, name: str, locate: Locate) -> Any:
        if is_dash(value, parameter):
            return value
        path, shown = Path(locate(value)), echo(value, parameter)
        if parameter.exists and not _EXISTS[parameter.exists](path):
            raise InvalidValue(Message(f"limit.exists.{parameter.exists}", name=name, value=shown))
        if parameter.if_exists and os.path.exists(path) and not _EXISTS[parameter.if_exists](path):
            raise InvalidValue(Message(f"limit.if_exists.{parameter.if_exists}", name=name, value=shown))
        if parameter.writable and not _is_writable(path):
            raise InvalidValue(Message("limit.writable", name=name, value=shown))
        return path.absolute() if is_dash(path, parameter) else path


def _is_writable(path: Path) -> bool:
    """It can be written, or created in a folder that exists."""
    if os.path.exists(path):
        return os.access(path, os.W_OK)
    folder = os.path.dirname(os.path.realpath(path))
    return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)

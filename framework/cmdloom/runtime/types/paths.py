"""`path`, and `file`, which runtime/files.py opens."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from cmdloom.runtime import types
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Frozen, Parameter, replace
from cmdloom.runtime.types import CONVERTED, EXACT, STDIN_WORD, Converted, InvalidValue, Locate, Schema, echo, type_of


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
    """The path with a leading `~` or `~user` expanded. On Windows, Python would only guess a user's folder."""
    first = path.parts[0] if path.parts else ""
    if first[:1] != "~" or isinstance(path, _LiteralPath) or (os.name == "nt" and first != "~"):
        return path
    return Path(os.path.expanduser(first), *path.parts[1:])


_EXISTS = {"file": _is_file, "directory": os.path.isdir, "any": os.path.exists}


class PathType(types.ValueType):
    name = "path"
    python_type: type = type(Path())
    spec_fields: tuple[str, ...] = ("pattern", "exists", "if_exists", "writable", "dash")
    json_schema: ClassVar[Schema] = {"type": "string", "minLength": 1}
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
        is_literal = text[0] == "." and (str(path)[0] == "~" or path.parts[:1] == ("-",))
        return _LiteralPath(text) if is_literal else path, CONVERTED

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


class UnopenedFile(Frozen):
    """A file argument between its validation and the handler's start. A `path` of None is the standard stream."""

    path: Path | None
    mode: str
    encoding: str | None
    name: str
    """The parameter's, for messages."""

    @property
    def replaces_a_file(self) -> bool:
        return self.mode.startswith("w") and self.path is not None and os.path.isfile(self.path)

    def __str__(self) -> str:
        return str(self.path or STDIN_WORD)


class FileType(PathType):
    name = "file"
    spec_fields = (*PathType.spec_fields, "mode", "encoding")
    placeholder_words = ("FILENAME", "PATH")
    is_opened = True
    checks_annotation = False

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        """A Python caller may pass a file that is open already."""
        if hasattr(value, "read" if reads_file(parameter) else "write") and not isinstance(value, os.PathLike):
            return value, EXACT
        return super().convert(value, parameter, name)

    def resolve(self, value: Any, parameter: Parameter, name: str, locate: Locate) -> Any:
        if not isinstance(value, Path):
            return value
        implied = {"exists": "file"} if reads_file(parameter) else {"if_exists": "file", "writable": True}
        path = super().resolve(value, replace(parameter, **implied), name, locate)
        is_stream = is_dash(value, parameter)
        if reads_file(parameter) and not (is_stream or os.access(path, os.R_OK)):
            raise InvalidValue(Message("limit.readable", name=name, value=echo(value, parameter)))
        mode = parameter.mode or "r"
        return UnopenedFile(path=None if is_stream else path, mode=mode, encoding=parameter.encoding, name=name)


def outputs_in(value: Any) -> Iterator[UnopenedFile]:
    """The files in a final argument, at any depth, that are to be written. Standard output is not one."""
    if isinstance(value, UnopenedFile):
        if value.path and not value.mode.startswith("r"):
            yield value
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from outputs_in(part)

"""`path`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter
from cmdloom.types.base import CONVERTED, EXACT, Converted, Locate, Schema, ValueType, echo
from cmdloom.types.values import InvalidValue

_EXISTS = {"file": os.path.isfile, "directory": os.path.isdir, "any": os.path.exists}


class PathType(ValueType):
    name = "path"
    python_type: type = type(Path())
    spec_fields = ("pattern", "exists")
    tool_note = Message("tool.path")
    is_path = True

    def format(self, value: Path) -> str:
        return value.as_posix()  # So that a help page is the same on every system.

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
        if not isinstance(text, str) or not text or "\0" in text:
            return None
        return (value, EXACT) if isinstance(value, Path) else (Path(text), CONVERTED)

    def schema(self, parameter: Parameter, describe: Callable[[Parameter], Schema]) -> Schema:
        return {**self.json_schema, "minLength": 1}

    def resolve(self, value: Any, parameter: Parameter, name: str, locate: Locate) -> Any:
        path = locate(value)
        if parameter.exists and not _EXISTS[parameter.exists](path):
            raise InvalidValue(Message(f"limit.exists.{parameter.exists}", name=name, value=echo(value, parameter)))
        return path

"""`file`. running/files.py opens it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cmdloom.i18n.messages import Message
from cmdloom.model.frozen import Frozen, replace
from cmdloom.model.records import Parameter
from cmdloom.types.base import EXACT, STDIN_WORD, Converted, Locate, echo
from cmdloom.types.paths import PathType, is_dash, reads_file
from cmdloom.types.values import InvalidValue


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
        if reads_file(parameter) and not (is_dash(value, parameter) or os.access(path, os.R_OK)):
            raise InvalidValue(Message("limit.readable", name=name, value=echo(value, parameter)))
        mode = parameter.mode or "r"
        return UnopenedFile(
            path=None if is_dash(value, parameter) else path, mode=mode, encoding=parameter.encoding, name=name
        )


def outputs_in(value: Any) -> Iterator[UnopenedFile]:
    """The files in a final argument, at any depth, that are to be written. Standard output is not one."""
    if isinstance(value, UnopenedFile):
        if value.path and not value.mode.startswith("r"):
            yield value
    elif isinstance(value, list | tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from outputs_in(part)

"""The values in an application's configuration files, as sources for its options."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from cmdloom.config.files import (
    READS_USERS_FILES,
    ConfigFile,
    YamlScalar,
    named_file,
    project_file,
    read_table,
    user_file,
)
from cmdloom.config.keys import Key, Keys
from cmdloom.i18n.messages import Message, escape_controls, quoted
from cmdloom.model.records import Parameter, holds_secret, parameter_name
from cmdloom.parsing.parser import TreeNode
from cmdloom.parsing.sources import ABSENT, Validate, ValueSource
from cmdloom.registry.application import Application
from cmdloom.types.base import Words, convert, is_sequence, type_of
from cmdloom.types.paths import is_dash, with_home
from cmdloom.types.values import as_text


class Setting(NamedTuple):
    key: Key
    written: tuple[str, ...]
    """The tables and the key, as the file spells them."""
    value: Any


class Settings:
    """Reads the files when a value is first needed, so that `--help` works with a broken one."""

    def __init__(self, app: Application, options: Mapping[str, Any], for_model: bool) -> None:
        """`options` are the global ones."""
        self.keys = Keys(app.tree)
        self.name = app.name
        self.named = named_file(with_home(options["config"]), app.name) if options.get("config") else None
        """The file that `--config` gives."""
        self._app = app
        self._options = options
        self._for_model = for_model

    @cached_property
    def files(self) -> list[ConfigFile]:
        """The first that has a value wins."""
        name = self.name
        if self._options.get("no_config"):
            return []
        if self.named:
            return [self.named]
        if not READS_USERS_FILES.get():
            return []
        found = (None if self._for_model else project_file(name), user_file(name))
        return [file for file in found if file and os.path.exists(file.path)]

    def sources(self, name: str, may_require: Container[str]) -> Sequence[ValueSource]:
        return [_FileSource(file, settings, name, may_require) for file, settings in self._contents]

    def secrets(self) -> Iterator[Any]:
        settings = (setting for _, found in self._contents for setting in found.values())
        return (as_written(each.value, each.key.option) for each in settings if holds_secret(each.key.option))

    @cached_property
    def _contents(self) -> list[tuple[ConfigFile, dict[tuple[str, str], Setting]]]:
        return [(file, self.read(file)) for file in self.files]

    def read(self, file: ConfigFile, warns: bool = True) -> dict[tuple[str, str], Setting]:
        """Raises `UsageError` for a broken file."""
        found: dict[tuple[str, str], Setting] = {}
        for written, key, value in self._walk(read_table(file), self._app.tree.root, file.table):
            name = quoted(".".join(written))
            if not isinstance(key, Key):
                problem = Message("config.unknown_key", key=name)
                problem = Message("hint.after_problem", message=problem, hint=key) if key else problem
            elif not (file.is_trusted or key.option.config):
                problem = Message("config.not_from_project", key=name)
            elif key.identity in found:
                problem = Message("config.repeated_key", key=name)
            else:
                found[key.identity] = Setting(key, written, value)
                continue
            if warns:
                warning = Message("config.unreadable", path=escape_controls(str(file.path)), reason=problem)
                self._app.languages.choose(self._options.get("lang")).warn(warning)
        return found

    def _walk(
        self, table: dict[str, Any], node: TreeNode, above: tuple[str, ...]
    ) -> Iterator[tuple[tuple[str, ...], Key | Message | None, Any]]:
        """Each value, with its key or else a hint."""
        for word, value in table.items():
            key, child = self.keys.named(node, word), self.keys.child(node, word)
            takes_table = key and type_of(key.option).json_schema.get("type", "object") == "object"
            if child and isinstance(value, dict) and not takes_table:
                yield from self._walk(value, child, (*above, word))
            elif value is not None:
                yield (*above, word), key or (None if child else self.keys.hint(node, word)), value


class _FileSource(ValueSource):
    origin = "config"

    def __init__(
        self, file: ConfigFile, settings: Mapping[tuple[str, str], Setting], owner: str, may_require: Container[str]
    ) -> None:
        self._file, self._settings, self._owner, self._may_require = file, settings, owner, may_require

    def has(self, parameter: Parameter) -> bool:
        return parameter.name in self._may_require and self.peek(parameter) is not None

    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        setting = self._settings.get((self._owner, parameter.name))
        if setting is None or not parameter.option or not (self._file.is_trusted or parameter.config):
            return None
        return escape_controls(f"{'.'.join(setting.written)} ({self._file.path})"), as_written(setting.value, parameter)

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        if (found := self.peek(parameter)) is None:
            return ABSENT
        return validate(converted(found[1], parameter, found[0], self._file.path.parent), parameter, found[0])


def converted(value: Any, parameter: Parameter, name: str, folder: Path) -> Any:
    """A value of `as_written` in the option's type, with each relative path starting from `folder`."""
    return _located(folder, convert(value, parameter, name)[0], parameter, name)


def _located(folder: Path, value: Any, parameter: Parameter, name: str) -> Any:
    if isinstance(value, Path):
        return value if is_dash(value, parameter) else folder / with_home(value)
    return None if value is None else type_of(parameter).map_parts(value, parameter, name, partial(_located, folder))


def as_written(value: Any, parameter: Parameter | None) -> Any:
    """A file's value with each scalar as a word, so that quotes around a number or a boolean make no difference."""
    is_typed = parameter is not None and not type_of(parameter).is_untyped
    item, fields = parameter and parameter.items, (parameter and parameter.fields) or ()
    if isinstance(value, dict):
        by_name = {field.name: field for field in fields}
        return {key: as_written(each, by_name.get(parameter_name(key), item)) for key, each in value.items()}
    if isinstance(value, list):
        parts = fields if len(fields) == len(value) else [item] * len(value)
        items = [as_written(each, part) for each, part in zip(value, parts, strict=True)]
        is_pairs = parameter and is_sequence(parameter) and type_of(parameter).python_type is dict
        return Words(items) if is_pairs else items
    if isinstance(value, YamlScalar):
        value = value.text if is_typed else value.untyped
    if value is None or parameter is None or not is_typed:
        return value
    text = (
        value.isoformat()
        if hasattr(value, "isoformat")
        else repr(value)
        if isinstance(value, float)
        else as_text(value)
    )
    return (
        Words([text])
        if is_sequence(parameter) and not text.startswith("[")
        else type_of(parameter).from_variable(text, parameter)
    )

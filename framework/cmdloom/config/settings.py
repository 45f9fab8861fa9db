"""The values in an application's configuration files, as sources for its options."""

import os
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from cmdloom.config.files import (
    READS_USERS_FILES,
    ConfigFile,
    is_pipe,
    named_file,
    project_file,
    read_table,
    user_file,
    with_hint,
)
from cmdloom.config.keys import Key, Keys
from cmdloom.config.values import as_written, converted, secrets_in
from cmdloom.i18n.messages import Message, escape_controls, quoted
from cmdloom.model.records import Parameter
from cmdloom.parsing.parser import TreeNode
from cmdloom.parsing.sources import ABSENT, Validate, ValueSource
from cmdloom.registry.application import Application
from cmdloom.types.base import type_of
from cmdloom.types.paths import with_home


class _History(NamedTuple):
    """What an application remembers, since the shell reads the files again for each line."""

    warnings: set[str]
    pipes: dict[ConfigFile, dict[str, Any]]
    """A pipe can be read only once."""


_HISTORIES: WeakKeyDictionary[Application, _History] = WeakKeyDictionary()


def forget_history(app: Application) -> None:
    """The next call behaves like the first of a process."""
    _HISTORIES.pop(app, None)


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
        self._history = _HISTORIES.setdefault(app, _History(set(), {}))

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

    def secrets(self) -> Iterator[str]:
        settings = (setting for _, found in self._contents for setting in found.values())
        return (text for each in settings for text in secrets_in(each.value, each.key.option))

    @cached_property
    def _contents(self) -> list[tuple[ConfigFile, dict[tuple[str, str], Setting]]]:
        return [(file, self.read(file, self._warn_once)) for file in self.files]

    def _warn_once(self, warning: Message) -> None:
        say = self._app.languages.choose(self._options.get("lang"))
        if (text := say.render(warning)) not in self._history.warnings:
            self._history.warnings.add(text)
            say.warn(warning)

    def _table(self, file: ConfigFile) -> dict[str, Any]:
        pipes = self._history.pipes
        if file not in pipes and is_pipe(file.path):
            pipes[file] = read_table(file)
        return pipes[file] if file in pipes else read_table(file)

    def read(self, file: ConfigFile, warn: Callable[[Message], None] | None = None) -> dict[tuple[str, str], Setting]:
        """Raises `UsageError` for a broken file."""
        found: dict[tuple[str, str], Setting] = {}
        for written, key, value in self._walk(self._table(file), self._app.tree.root, file.table):
            name = quoted(".".join(written))
            if not isinstance(key, Key):
                problem = with_hint(Message("config.unknown_key", key=name), key)
            elif not (file.is_trusted or key.option.config):
                problem = Message("config.not_from_project", key=name)
            elif key.identity in found:
                problem = Message("config.repeated_key", key=name)
            else:
                found[key.identity] = Setting(key, written, value)
                continue
            if warn:
                warn(Message("config.unreadable", path=escape_controls(str(file.path)), reason=problem))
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

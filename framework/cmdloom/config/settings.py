"""The values in an application's configuration files, as sources for its options."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from cmdloom.config import files
from cmdloom.config.files import ConfigFile, Scalar, is_pipe, with_hint
from cmdloom.runtime.application import Application
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.masking import described_parts, secrets_in
from cmdloom.runtime.matching import ABSENT, ENVIRONMENT, EnvironmentSource, Sources, Validate, ValueSource
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls, nearest, quoted, sentence
from cmdloom.runtime.model import Frozen, Parameter, holds_secret, parameter_name, parameters_of
from cmdloom.runtime.parser import TreeNode
from cmdloom.runtime.preferences import NO_PROFILE, is_typed_profile, never_stored, settable
from cmdloom.runtime.tokens import field_parameters, option_of
from cmdloom.runtime.types import MAX_DEPTH, InvalidValue, Words, as_text, convert, is_mapping, is_sequence, type_of
from cmdloom.runtime.types.paths import is_dash, with_home

PROFILES = "profiles"
"""The table of the profiles."""
_MAX_WARNINGS = 20


class Key(NamedTuple):
    owner: str
    """The command or group; empty for the application."""
    option: Parameter
    field: Parameter | None = None
    """One of the option's fields, with its dotted name."""

    @property
    def leaf(self) -> Parameter:
        return self.field or self.option

    @property
    def field_names(self) -> list[str]:
        """Those that lead from the option to the field."""
        return self.leaf.name.split(".")[1:]

    @property
    def identity(self) -> tuple[str, str]:
        return self.owner, self.option.name


class Keys:
    def __init__(self, app: Application) -> None:
        self.tree = app.tree
        self.has_profiles = "profile" in self.tree.globals
        self._app = app

    @cached_property
    def _globals(self) -> dict[str, Parameter]:
        return settable(self._app)

    def of(self, node: TreeNode) -> list[Key]:
        """The keys in one table. Those of a `main` command are also at the top level, as are the preferences."""
        if self.tree.index.is_builtin(node.name) or (self.has_profiles and node.name.split(".")[0] == PROFILES):
            return []
        groups = (group.group.options for group in node.groups[-1:] if group.name == node.name)
        parameters = parameters_of(node.command) if node.command else next(groups, ())
        options = {parameter.name: parameter for parameter in reversed(list(parameters)) if parameter.option}
        main = None if node.name or not self.tree.main else self.tree.find(self.tree.main)
        own = [*(Key(node.name, option) for option in reversed(options.values())), *(self.of(main) if main else ())]
        return own if node.name else [*own, *(Key("", each) for each in self._globals.values() if each.name != "yes")]

    def refusal(self, word: str, key: Key | None, file: ConfigFile, in_profile: bool = False) -> Message | None:
        """Why a key or a top-level word can't be in this place, if it is the framework's or the original's."""
        name = quoted(word)
        if key and self.is_originals(key):
            return Message("config.wrapped", key=quoted(self.text(key)))
        if word == "yes" and not key and word in self._globals:
            return never_stored(self._app, name)
        if not (key.option._is_global if key else word == PROFILES and self.has_profiles):
            return None
        if file.is_project:
            return Message("config.not_in_project", key=name)
        is_nested = in_profile and (not key or key.option.name == "profile")
        return Message("config.not_in_profile", key=name) if is_nested else None

    def wrapped(self, key: Key) -> list[bool]:
        """For each command that has the option, whether it is wrapped. Empty in a project that wraps nothing."""
        if key.option._is_global or not self._app.manifest.wraps:
            return []
        index = self.tree.index
        below = (name for name in index if not key.owner or f"{name}.".startswith(f"{key.owner}."))
        return [index[name].wrapped for name in below if not index.is_builtin(name)]

    def is_originals(self, key: Key) -> bool:
        """The original program reads its own command line, so no file can set such an option."""
        return set(self.wrapped(key)) == {True}

    def all(self) -> Iterator[Key]:
        names = sorted({*self.tree.index, *self.tree.index.names.configured} - {self.tree.main})
        for node in (self.tree.root, *filter(None, map(self.tree.find, names))):
            yield from self.of(node)

    def named(self, node: TreeNode, word: str) -> Key | None:
        """By its name, or else by one of its long options."""
        keys, flag = self.of(node), "--" + word.replace("_", "-")
        by_name = (key for key in keys if key.option.name == parameter_name(word))
        return next(by_name, None) or next((key for key in keys if flag in option_of(key.option).flags), None)

    def child(self, node: TreeNode, word: str) -> TreeNode | None:
        spellings = (word, word.replace("_", "-"), word.replace("-", "_"))
        return None if node.command or not word else next(filter(None, map(node.child, spellings)), None)

    def find(self, dotted: str) -> Key | None:
        words = dotted.split(".", 2 * MAX_DEPTH)
        for at in reversed(range(len(words))):
            node = self.child(self.tree.root, ".".join(words[:at])) if at else self.tree.root
            key, names = self.named(node, words[at]) if node else None, list(map(parameter_name, words[at + 1 :]))
            for each in with_fields([key] if key else []):
                if each.field_names == names:
                    return each
        return None

    def text(self, key: Key) -> str:
        owner = "" if key.owner == self.tree.main else key.owner
        return f"{owner}.{key.leaf.name.replace('_', '-')}".removeprefix(".")

    def hint(self, node: TreeNode, word: str) -> Message | None:
        names = [key.option.name.replace("_", "-") for key in self.of(node)]
        tables = () if node.command else self.tree.index.children(node.name)
        return None if self.child(node, word) else self.misplaced(word) or did_you_mean(word, [*names, *tables])

    def misplaced(self, word: str) -> Message | None:
        """A hint for an option's name in the wrong table."""
        key = next((key for key in self.all() if key.option.name == parameter_name(word)), None)
        return Message("hint.did_you_mean", name=quoted(self.text(key))) if key else None


def with_fields(keys: Iterable[Key]) -> Iterator[Key]:
    for key in keys:
        yield key
        yield from (key._replace(field=field) for field in field_parameters(key.option))


def as_written(value: Any, parameter: Parameter | None) -> Any:
    """A file's value with each scalar as a word, so that quotes around a number or a boolean make no difference."""
    if isinstance(value, dict):
        return dict(zip(value, (as_written(*part) for part in described_parts(value, parameter)), strict=True))
    if isinstance(value, list):
        items = [as_written(*part) for part in described_parts(value, parameter)]
        return Words(items) if parameter and is_mapping(parameter) else items
    if value is None or parameter is None or type_of(parameter).is_untyped:
        return value.untyped if isinstance(value, Scalar) else value
    text = _text(value)
    return Words([text]) if is_sequence(parameter) else type_of(parameter).from_variable(text, parameter)


def converted(value: Any, parameter: Parameter, name: str, folder: Path) -> Any:
    """A value of `as_written` in the option's type, with each relative path starting from `folder`."""

    def locate(path: Path, part: Parameter) -> Path:
        return path if is_dash(path, part) else folder / with_home(path)

    try:
        return map_paths(locate, convert(value, parameter, name)[0], parameter, name)
    except InvalidValue as invalid:
        reason, shown = invalid.reason, str(invalid.reason.values.get("value"))
        if not (shown[0] in "[{" and "{" in shown):
            raise
    # A table in the wrong place may have a secret at any depth.
    is_profile = parameter._is_global and parameter.name == "profile"
    hint = Message("hint.did_you_mean", name=quoted(PROFILES)) if is_profile else None
    raise InvalidValue(Message(reason.key, **{**reason.values, "value": "{...}" if shown[0] == "{" else "[...]"}), hint)


def map_paths(change: Callable[[Path, Parameter], Path], value: Any, parameter: Parameter, name: str) -> Any:
    """A converted value with `change` applied to each path in it."""
    if isinstance(value, Path):
        return change(value, parameter)
    return None if value is None else type_of(parameter).map_parts(value, parameter, name, partial(map_paths, change))


def _text(value: Any) -> str:
    if isinstance(value, Scalar):
        return value.text
    return str(value.isoformat()) if hasattr(value, "isoformat") else as_text(value)


class _History(NamedTuple):
    """What an application remembers, since the shell reads the files again for each line."""

    warnings: set[str]
    pipes: dict[ConfigFile, dict[str, Any]]
    """A pipe can be read only once."""


_HISTORIES: WeakKeyDictionary[Application, _History] = WeakKeyDictionary()


def forget_history(app: Application) -> None:
    """The next call behaves like the first of a process."""
    _HISTORIES.pop(app, None)


class Entry(NamedTuple):
    """A key in a file."""

    node: TreeNode
    """Whose table it is in."""
    written: tuple[str, ...]
    """The tables and the key, as the file spells them."""
    value: Any
    key: Key | None
    """None if it is unknown."""
    refusal: Message | None = None
    """For a key of the framework's or of the original program's."""


class Contents(NamedTuple):
    file: ConfigFile
    settings: dict[tuple[str, str], Entry]
    strays: list[Entry]
    """The keys that can't be honoured."""
    profiles: "dict[str, Contents]"
    is_trusted: bool = True
    """If not, the file was not read."""
    profile: str | None = None
    """Whose table this is; None for the rest of the file."""

    def layers(self, profile: str | None) -> "list[Contents]":
        """The first that has a value wins."""
        return [self.profiles[profile], self] if profile and profile in self.profiles else [self]


class Settings:
    """Reads the files when a value is first needed, so that `--help` works with a broken one."""

    def __init__(self, app: Application, options: Mapping[str, Any], for_model: bool) -> None:
        """`options` are the global ones."""
        self.keys = Keys(app)
        self.profile: str | None = None if options.get("profile") == NO_PROFILE else options.get("profile")
        self.name = app.name
        self.named = files.named_file(with_home(options["config"]), app.name) if options.get("config") else None
        """The file that `--config` gives."""
        self._app = app
        self._options = options
        self._for_model = for_model
        self._history = _HISTORIES.setdefault(app, _History(set(), {}))

    @cached_property
    def own_file(self) -> ConfigFile | None:
        """The user's file, or the one in its place. Only it has preferences and profiles."""
        if self._options.get("no_config"):
            return None
        return self.named or (files.user_file(self.name) if files.READS_USERS_FILES.get() else None)

    @cached_property
    def files(self) -> list[ConfigFile]:
        """The first that has a value wins."""
        if self.named or not self.own_file:
            return [self.own_file] if self.own_file else []
        found = (None if self._for_model else files.project_file(self.name), self.own_file)
        return [file for file in found if file and os.path.exists(file.path)]

    @cached_property
    def _own(self) -> Contents | None:
        file = self.own_file
        return self.read(file) if file and (self.named or os.path.exists(file.path)) else None

    def _own_unless_piped(self) -> Contents | None:
        """Help and Tab must not wait for a pipe."""
        return None if self.own_file and is_pipe(self.own_file.path) else self._own

    def own_sources(self, profile: str | None, may_wait: bool) -> list[ValueSource]:
        """For the preferences."""
        own = self._own if may_wait else self._own_unless_piped()
        return [FileSource(contents=each) for each in own.layers(profile)] if own else []

    def profile_names(self) -> Sequence[str]:
        try:
            return [*own.profiles] if (own := self._own_unless_piped()) else []
        except UsageError:
            return []

    def check_profile(self, name: str | None) -> None:
        """Raises `UsageError` if there is no such profile."""
        if name == "":
            raise UsageError(Message("config.empty_profile", none=NO_PROFILE))
        if name and not (self._own and name in self._own.profiles):
            hint = did_you_mean(name, self.profile_names())
            raise UsageError(sentence(Message("config.unknown_profile", name=quoted(name)), hint))

    def check(self, node: TreeNode, is_nested: bool) -> None:
        assert node.command is not None
        # A builtin reads no settings of its own, and each call that it makes is checked.
        if not (node.command.read_only or node.command.wrapped or self._app.index.is_builtin(node.name)):
            nodes = [*_lineage(node)]
            for contents in self._contents:
                strays = [each for each in contents.strays if self._concerns(each, nodes, is_nested)]
                for problem in self.problems(contents._replace(strays=strays[:1])):
                    raise UsageError(problem)
        for contents in () if is_nested else self._contents:
            for problem in self.problems(contents):
                self._warn_once(problem)

    def _concerns(self, stray: Entry, nodes: Sequence[TreeNode], is_nested: bool) -> bool:
        """Whether it may have been meant for a call. `nodes` are its command, then those above it."""
        owner = stray.key.owner if stray.key else stray.node.name
        if owner not in (node.name for node in nodes[is_nested:]):  # No file gives a nested call its arguments.
            return False
        if stray.key or stray.refusal or stray.node.command or not isinstance(stray.value, dict):
            return True
        # An unknown table may be for a command that is not installed, such as a plugin's.
        options = {key.option.name for node in nodes for key in self.keys.of(node) if not key.option._is_global}
        names = [*options, *nodes[0].name.split("."), nodes[0].name]
        return bool(nearest(stray.written[-1], names)) or not options.isdisjoint(_names_in(stray.value))

    def problems(self, contents: Contents) -> Iterator[Message]:
        """Why the file, or each of its first stray keys, can't be honoured."""
        file = contents.file
        if not contents.is_trusted:
            yield Message("config.untrusted", path=file.shown)
        for node, written, _, key, refusal in contents.strays[:_MAX_WARNINGS]:
            name, word = quoted(".".join(written)), written[-1]
            if refusal:
                reason = refusal
            elif key is None:
                reason = with_hint(Message("config.unknown_key", key=name), self.keys.hint(node, word))
            else:
                is_repeated = key.identity in contents.settings
                reason = Message("config.repeated_key" if is_repeated else "config.not_from_project", key=name)
            yield Message("config.unreadable", path=file.shown, reason=reason)

    def sources(self, usual: Sources, name: str | None, may_require: Container[str] = ()) -> Sources:
        ordered = self.in_order([] if name is None else self._contents, name or "", may_require)
        hint = Message("config.own_secrets", name=quoted(self.profile)) if self.profile and name is not None else None
        return Sources((*ordered, *(each for each in usual.ordered if each is not ENVIRONMENT)), usual.user, hint)

    def in_order(self, layers: Sequence[Contents], owner: str, may_require: Container[str] = ()) -> list[ValueSource]:
        """The environment and the files. A profile may name another server, so it inherits no secret."""
        source = partial(FileSource, owner=owner, may_require=may_require)
        sources = [source(contents=each, gives_secrets=each.profile == self.profile) for each in layers]
        if not is_typed_profile(self.profile):
            return [ENVIRONMENT, *sources]
        own = [each for each in sources if each.contents.profile]
        return [*own, _VariablesWithoutSecrets(), *(each for each in sources if not each.contents.profile)]

    def secrets(self) -> Iterator[str]:
        """Those of the other profiles too."""
        tables = (table for each in self._contents for table in (each, *each.profiles.values()))
        found = ((entry.value, entry.key.option) for each in tables for entry in each.settings.values() if entry.key)
        return (text for value, option in found for text in secrets_in(as_written(value, option), option))

    @cached_property
    def _contents(self) -> list[Contents]:
        self.check_profile(self.profile)
        read = (self._own if file is self.own_file else self.read(file) for file in self.files)
        return [layer for each in read if each for layer in each.layers(self.profile)]

    def _warn_once(self, warning: Message) -> None:
        say = self._app.languages.choose(self._options.get("lang"))
        if (text := say.render(warning)) not in self._history.warnings:
            self._history.warnings.add(text)
            say.warn(warning)

    def read(self, file: ConfigFile) -> Contents:
        """Raises `UsageError` for a broken file."""
        contents, pipes = Contents(file, {}, [], {}, files.is_trusted(file)), self._history.pipes
        if contents.is_trusted:
            if file not in pipes and is_pipe(file.path):
                pipes[file] = files.read_table(file)
            table = pipes[file] if file in pipes else files.read_table(file)
            self._collect(contents, table, self._app.tree.root, file.table)
        return contents

    def _collect(self, contents: Contents, table: dict[str, Any], node: TreeNode, above: tuple[str, ...]) -> None:
        file = contents.file
        for word, value in table.items():
            if value is None:
                continue
            key, child = self.keys.named(node, word), self.keys.child(node, word)
            refusal = self.keys.refusal(word, key, file, bool(contents.profile)) if key or not node.name else None
            entry = Entry(node, (*above, word), value, key, refusal)
            takes_table = key and type_of(key.option).json_schema.get("type", "object") == "object"
            is_profiles = not (node.name or key) and word == PROFILES and self.keys.has_profiles
            is_allowed = key and not refusal and (key.option.config or not file.is_project)
            if child and isinstance(value, dict) and not (takes_table or is_profiles):
                self._collect(contents, value, child, entry.written)
            elif is_profiles and not refusal:
                self._collect_profiles(contents, entry)
            elif key and is_allowed and key.identity not in contents.settings:
                contents.settings[key.identity] = entry
            else:
                contents.strays.append(entry)

    def _collect_profiles(self, contents: Contents, entry: Entry) -> None:
        def refuse(written: tuple[str, ...], value: Any) -> None:
            reason = Message("config.not_a_profile", key=quoted(".".join(written)))
            contents.strays.append(Entry(entry.node, written, value, None, reason))

        if not isinstance(entry.value, dict):
            return refuse(entry.written, entry.value)
        for name, table in entry.value.items():
            if name and isinstance(table, dict | None):
                profile = contents.profiles[name] = Contents(contents.file, {}, [], {}, profile=name)
                self._collect(profile, table or {}, entry.node, (*entry.written, name))
            else:
                refuse((*entry.written, name), table)


def _lineage(node: TreeNode | None) -> Iterator[TreeNode]:
    while node:
        yield node
        node = node.parent


def _names_in(table: dict[str, Any]) -> Iterator[str]:
    for word, value in table.items():
        yield parameter_name(word)
        if isinstance(value, dict):
            yield from _names_in(value)


class _VariablesWithoutSecrets(EnvironmentSource):
    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        return None if holds_secret(parameter) else super().peek(parameter)


class FileSource(Frozen, ValueSource):
    contents: Contents
    owner: str = ""
    may_require: Container[str] = ()
    gives_secrets: bool = True
    origin = "config"

    def has(self, parameter: Parameter) -> bool:
        return parameter.name in self.may_require and self.peek(parameter) is not None

    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        entry, file = self.contents.settings.get((self.owner, parameter.name)), self.contents.file
        if entry is None or not parameter.option or (file.is_project and not parameter.config):
            return None
        if not self.gives_secrets and holds_secret(parameter):
            return None
        return escape_controls(f"{'.'.join(entry.written)} ({file.path})"), as_written(entry.value, parameter)

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        if (found := self.peek(parameter)) is None:
            return ABSENT
        return validate(converted(found[1], parameter, found[0], self.contents.file.path.parent), parameter, found[0])

"""A project's spec files, and their records in the plan."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, TypeVar

from cmdloom import plan as cache
from cmdloom.plan import LOCALES_FOLDER, SPECS_FOLDER, StrPath
from cmdloom.runtime.catalogs import Catalogs, Languages
from cmdloom.runtime.errors import Problem, problem_at
from cmdloom.runtime.messages import Message, os_reason
from cmdloom.runtime.model import (
    Command,
    Example,
    Flow,
    Form,
    Group,
    Manifest,
    Parameter,
    Suite,
    Text,
    declared_severity,
    fields_of,
    full_aliases,
    replace,
)
from cmdloom.runtime.types import all_types, convert, format_value

MAX_SPEC_MB = 16
_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def read_bytes(path: StrPath) -> bytes | Message:
    """A file's content, or why there is none."""
    try:
        status = os.stat(path)
        if status.st_size > MAX_SPEC_MB << 20:
            return Message("file.too_large", limit=MAX_SPEC_MB)
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            return Message("file.unreadable", reason=Message("file.special"))  # A pipe or a device may have no end.
        return _content(path, status.st_size)
    except OSError as error:
        return Message("file.unreadable", reason=os_reason(error))


def _content(path: StrPath, size: int) -> bytes:
    """Every start reads every suite, and `open` would make twice the system calls."""
    descriptor = os.open(path, _READING)
    try:
        data = os.read(descriptor, size + 1)
        while len(data) != size and (more := os.read(descriptor, 1 << 20)):  # File changed, or a short read.
            data += more
        return data
    finally:
        os.close(descriptor)


_RECORDS: dict[str, Callable[..., object]] = {
    kind.__name__: kind for kind in (Command, Example, Flow, Form, Group, Manifest, Parameter, Suite, Text)
}


def to_json(value: Any) -> Any:
    """A record as JSON data. Mappings and non-JSON types become lists that start with their kind."""
    return _encoded(value, set())


def _encoded(value: Any, enums: set[str]) -> Any:
    """An enum's values are written where it is first used, since many parameters may share a long one."""
    kind = type(value)
    if kind is Parameter and value.enum:
        value = replace(value, enum=()) if value.type in enums else value
        enums.add(value.type)
    if kind.__name__ in _RECORDS:
        own = ((name, item) for name, item in vars(value).items() if name not in ("_places", "_catalogs", "_file"))
        given = {name: _encoded(item, enums) for name, item in own if item is not getattr(kind, name, kind)}
        return [kind.__name__, given, {name: list(place) for name, place in value._places.items()}]
    if kind in (list, tuple):
        return [kind.__name__, [_encoded(item, enums) for item in value]]
    if kind in (dict, MappingProxyType):
        return [kind.__name__, {key: _encoded(item, enums) for key, item in value.items()}]
    if kind in (str, int, float, bool, type(None)):
        return value
    if isinstance(value, os.PathLike):  # Finding any other type imports them all.
        return ["typed", format_value(value, Parameter(type="path")), "path"]
    value_type = next(each for base in kind.__mro__ for each in all_types().values() if each.python_type is base)
    return ["typed", value_type.format(value), value_type.name]


def from_json(data: Any, catalogs: Catalogs) -> Any:
    """The record that `to_json` was given, with its keys looked up in `catalogs`."""
    return _decoded(data, catalogs, {})


def _decoded(data: Any, catalogs: Catalogs, enums: dict[str, tuple[str, ...]]) -> Any:
    if type(data) is not list:
        return data
    kind, content = data[0], data[1]
    if kind == "typed":
        return convert(content, Parameter(type=data[2]), "")[0]
    if kind in ("list", "tuple"):
        items = [_decoded(item, catalogs, enums) for item in content]
        return items if kind == "list" else tuple(items)
    given = {key: _decoded(item, catalogs, enums) if type(item) is list else item for key, item in content.items()}
    if kind not in _RECORDS:
        return given if kind == "dict" else MappingProxyType(given)
    if kind == "Text":
        given["_catalogs"] = catalogs
    elif "enum" in given:
        given["enum"] = enums.setdefault(given["type"], given["enum"])
    return _RECORDS[kind](**given, _places=data[2])


_Read = TypeVar("_Read", Manifest, Suite)


class SpecFile:
    """A snapshot of a file. Everything later uses these bytes, never the disk."""

    def __init__(self, path: StrPath, catalogs: Catalogs, root: StrPath = "") -> None:
        """`root` is the project whose compiled specs may have this file."""
        self._location, self._root = os.fspath(path), os.fspath(root)
        self._data = read_bytes(path)
        self.catalogs = catalogs
        self.stamp = cache.digest(self._data) if isinstance(self._data, bytes) else None
        self._problems: list[Problem] = []

    def _record(self, kind: str, read: Callable[[str, Any, Catalogs], tuple[_Read, list[Problem]]]) -> _Read:
        if saved := self._load(kind):
            return replace(from_json(saved, self.catalogs), _file=self._location)  # type: ignore[no-any-return]
        record, self._problems = read(self._location, self._data, self.catalogs)
        self._save(kind, lambda: to_json(record))
        return record

    def _load(self, kind: str) -> Any:
        return self.stamp and cache.load(self._slot(kind), self.stamp, self._root)

    def _save(self, kind: str, data: Callable[[], object]) -> None:
        """Only valid files are saved, so a cache hit also proves validity."""
        if self.stamp and not self._problems:
            cache.save(self._slot(kind), self.stamp, data(), self._root)

    def _slot(self, kind: str) -> str:
        return f"{kind} {self._location.removeprefix(self._root).lstrip(os.sep)}"


class ManifestFile(SpecFile):
    def read(self) -> tuple[Manifest, list[Problem]]:
        return self._record("manifest", _read_manifest), self._problems


class SuiteFile(SpecFile):
    def __init__(
        self, path: StrPath, catalogs: Catalogs, project: Manifest, project_stamp: str = "", root: StrPath = ""
    ) -> None:
        """`project` is the `app.yaml` that the suite is read with. Pass its `stamp_for_suites` to compute that once."""
        super().__init__(path, catalogs, root)
        self.stamp = self.stamp and f"{self.stamp} {project_stamp or stamp_for_suites(project)}"
        self._project = project

    @cached_property
    def suite(self) -> Suite:
        return self._record("suite", partial(_read_suite, project=self._project))

    @cached_property
    def outline(self) -> "Outline":

        if not (data := self._load("outline")):
            data = outline_data(self.suite)
            self._save("outline", lambda: data)
        return Outline(data, self.catalogs)

    def validate(self) -> list[Problem]:
        """The errors within this file alone."""
        _ = self.outline
        return self._problems


def stamp_for_suites(project: Manifest) -> str:
    """Stands for the parts of `app.yaml` that change what a suite means."""
    reused = to_json([project.types, project.parameter_sets]) if project.types or project.parameter_sets else None
    prefix = project.env_prefix and (project.env_prefix, project.main)
    return cache.digest_of(bool(project.wraps), prefix, reused, project._has_invalid_definitions)


def _read_manifest(path: str, data: bytes | Message, catalogs: Catalogs) -> tuple[Manifest, list[Problem]]:
    from cmdloom.compiler.reader import read_manifest

    return read_manifest(path, data, catalogs)


def _read_suite(path: str, data: bytes | Message, catalogs: Catalogs, project: Manifest) -> tuple[Suite, list[Problem]]:
    from cmdloom.compiler.reader import read_suite

    return read_suite(path, data, catalogs, project)


_SavedText = list[Any]
"""A text's `plain`, `key`, `context` and `translate`."""


class Outline:
    """Reads the JSON data of `outline_data`, so that loading it builds no records."""

    def __init__(self, data: dict[str, Any], catalogs: Catalogs) -> None:
        self._catalogs = catalogs
        self._sections: dict[str, _SavedText] = data["sections"]
        self._severities: dict[str, str | None] = data["severities"]
        self.commands: dict[str, _SavedText] = data["commands"]
        """Each command's human name."""
        self.aliases: dict[str, list[str]] = data["aliases"]
        """As whole names, for the commands that have any."""
        self.hidden: list[str] = data["hidden"]
        self.deprecated = set(data["deprecated"])
        self.not_for_agents = set(data["not_for_agents"])
        self.groups: dict[str, _SavedText | None] = data["groups"]
        self.configured: dict[str, tuple[list[str], bool]] = data["configured"]
        """The groups that have more than a description: their aliases, and whether they are hidden."""
        self.with_memory: bool = data["with_memory"]
        """It has a memory command or a flow."""

    def title(self, name: str, language: str) -> str:
        saved = self.commands[name]
        return self._catalogs.text(saved[1], language, {}) if saved[1] else self._text(saved).get(language)

    def severity(self, name: str, command_named: Callable[[str], Command]) -> str | None:
        """Like `declared_severity`. A flow's is not saved, since it depends on other suites."""
        return self._severities[name] if name in self._severities else declared_severity(command_named(name))

    def section(self, name: str) -> Text | None:
        return self._text(self._sections[name]) if name in self._sections else None

    def group_description(self, name: str) -> Text | None:
        return self._text(saved) if (saved := self.groups.get(name)) else None

    def _text(self, saved: _SavedText) -> Text:
        plain, key, context, translate = saved
        return Text(plain=plain, key=key, context=context, translate=translate, _catalogs=self._catalogs)


def outline_data(suite: Suite) -> dict[str, Any]:
    commands, groups = suite.commands, suite.groups
    return {
        "commands": {command.name: _saved(command.human_name) for command in commands},
        "sections": {command.name: _saved(command.section) for command in commands if command.section},
        "severities": {command.name: declared_severity(command) for command in commands if not command.flow},
        "aliases": {command.name: full_aliases(command) for command in commands if command.aliases},
        "hidden": [command.name for command in commands if command.hidden],
        "deprecated": [command.name for command in commands if command.deprecated],
        "not_for_agents": [command.name for command in commands if not command.available_for_agent],
        "groups": {group.name: _saved(group.description) if group.description else None for group in groups},
        "configured": {group.name: (full_aliases(group), group.hidden) for group in groups if _is_configured(group)},
        "with_memory": any(command.uses_memory or command.flow for command in commands),
    }


def _saved(text: Text) -> _SavedText:
    return [text.plain, text.key, text.context, text.translate]


def _is_configured(group: Group) -> bool:
    return any(value for name, value in fields_of(group).items() if name not in ("name", "description"))


_NONE: Mapping[str, Any] = MappingProxyType({})


class Names:
    """The number of the suite that owns each name. Plain data, so it can be cached."""

    def __init__(
        self,
        commands: Mapping[str, int] = _NONE,
        aliases: Mapping[str, str] = _NONE,
        groups: Mapping[str, list[int]] = _NONE,
        tools: Mapping[str, str] = _NONE,
        with_memory: Iterable[int] = (),
        configured: Mapping[str, int] = _NONE,
        group_aliases: Mapping[str, str] = _NONE,
        hidden_groups: Iterable[str] = (),
        hidden: Iterable[str] = (),
    ) -> None:
        self.commands = dict(commands)
        self.aliases = dict(aliases)
        self.groups = dict(groups)
        """The suites that describe a group or have a name below it."""
        self.tools = dict(tools)
        """The command for each tool name that could collide with another."""
        self.with_memory = list(with_memory)
        """The suites that have a memory command or a flow."""
        self.configured = dict(configured)
        """The one suite that gives a group more than a description."""
        self.group_aliases = dict(group_aliases)
        self.hidden_groups = list(hidden_groups)
        self.hidden = dict.fromkeys(hidden)

    def copy(self) -> "Names":
        return Names(**vars(self))

    def without(self, number: int) -> "Names":
        commands = {name: owner for name, owner in self.commands.items() if owner != number}
        groups = {name: [n for n in owners if n != number] for name, owners in self.groups.items()}
        configured = {name: owner for name, owner in self.configured.items() if owner != number}
        return Names(
            commands,
            {alias: name for alias, name in self.aliases.items() if name in commands},
            {name: owners for name, owners in groups.items() if owners},
            {tool: name for tool, name in self.tools.items() if name in commands},
            [other for other in self.with_memory if other != number],
            configured,
            {alias: name for alias, name in self.group_aliases.items() if name in configured},
            [name for name in self.hidden_groups if name in configured],
            [name for name in self.hidden if name in commands],
        )


_MANIFEST_NAMES = ("app.yaml", "app.yml")
_SUITE_ENDINGS = (".yaml", ".yml")
_EDITORS_MARKS = (".", "#", "~")


def project_settings(root: StrPath) -> tuple[Manifest, Languages, list[Problem]]:
    languages = Languages(os.path.join(root, LOCALES_FOLDER))
    manifest, problems = manifest_in(root, languages.catalogs)
    configure_languages(languages, manifest)
    return manifest, languages, problems


def configure_languages(languages: Languages, manifest: Manifest) -> None:
    catalogs = languages.catalogs
    languages.default = catalogs.default = manifest.language
    catalogs.fallbacks = (manifest.fallback_language,) if manifest.fallback_language else ()
    catalogs.source = manifest.language


def manifest_in(root: StrPath, catalogs: Catalogs) -> tuple[Manifest, list[Problem]]:
    path = manifest_path(root)
    return ManifestFile(path, catalogs, root).read() if path else (Manifest(), [])


def suite_files(root: StrPath, catalogs: Catalogs, manifest: Manifest) -> tuple[list[SuiteFile], list[Problem]]:
    """Returns only folder errors; each file reports its own."""
    problems: list[Problem] = []
    stamp = stamp_for_suites(manifest)
    return [SuiteFile(path, catalogs, manifest, stamp, root) for path in suite_paths(root, problems)], problems


def manifest_path(root: StrPath) -> str | None:
    try:
        return next(
            (os.path.join(root, name) for name in sorted(os.listdir(root)) if name.lower() in _MANIFEST_NAMES), None
        )
    except OSError:
        return None


def suite_paths(root: StrPath, problems: list[Problem]) -> Iterator[str]:
    """Every suite's path, in a fixed order. Hidden files and editor backups are ignored."""

    def report(error: OSError) -> None:
        what = Message("file.folder_unreadable", reason=os_reason(error))
        problems.append(problem_at(error.filename, (1, 1), what))

    visited = set()
    for folder, folders, files in os.walk(os.path.join(root, SPECS_FOLDER), onerror=report, followlinks=True):
        real = os.path.realpath(folder)
        folders[:] = [] if real in visited else sorted(name for name in folders if name[0] != ".")
        if real not in visited:
            visited.add(real)
            for name in sorted(files):
                if name.lower().endswith(_SUITE_ENDINGS) and not name.startswith(_EDITORS_MARKS):
                    yield os.path.join(folder, name)

"""A project's suites as the plan has them. A command's record is decoded only when it is needed."""

import marshal
import os
import stat
from _thread import RLock
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from operator import attrgetter
from types import MappingProxyType

from cmdloom.plan import MAX_SPEC_MB as MAX_SPEC_MB
from cmdloom.plan import Plan, StrPath, digest_of, encoded, file_digest, read_file
from cmdloom.runtime import TYPE_CHECKING, Any, model
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.runtime.errors import Problem
from cmdloom.runtime.messages import Message, os_reason
from cmdloom.runtime.model import Command, Frozen, Group, Manifest, Parameter, Suite, Text, place_of, replace
from cmdloom.runtime.modules import Functions, ProjectModules
from cmdloom.runtime.types import all_types, convert, format_value

if TYPE_CHECKING:
    from cmdloom.runtime.binding import Binder, Binding

BUILTIN, REGISTERED = "(builtin)", "(registered)"
_RECORDS = ("Command", "Example", "Flow", "Form", "Group", "Manifest", "Parameter", "Suite", "Text")
_NOT_SAVED = ("_catalogs", "_file", "_places")
_SavedText = tuple[Any, ...]
"""A text's `plain`, `key`, `context` and `translate`."""
_Enums = dict[tuple[str, ...], int]
"""Each enum's number. Its values are saved once, since many parameters may share a long one."""


class Project(Frozen):
    """What the suites of one folder share."""

    plan: Plan
    manifest: Manifest
    compile: Callable[[str, bytes | Message], tuple[Suite, list[Problem]]]
    catalogs: Catalogs
    modules: ProjectModules
    binder: "Binder"
    handlers: object = None
    """What replaces the suites' `handlers` field."""
    origin: str = ""
    """Empty for the application's own suites; else `BUILTIN`, `REGISTERED` or a plugin's name."""

    @cached_property
    def stamp(self) -> str:
        """Stands for the parts of `app.yaml` that change what a suite means."""
        app = self.manifest
        reused = to_json([app.types, app.parameter_sets]) if app.types or app.parameter_sets else None
        prefix = app.env_prefix and (app.env_prefix, app.main)
        return digest_of(bool(app.wraps), prefix, reused, app._has_invalid_definitions)


class LoadedSuite:
    """A suite with its catalogs and handlers. It is read when first needed, since most never are."""

    def __init__(self, project: Project, name: str, digest: str | None = None) -> None:
        """`name` is its path from the plan's folder."""
        self.digest = file_digest(os.path.join(project.plan.root, name)) if digest is None else digest
        self.origin, self.catalogs, self.modules = project.origin, project.catalogs, project.modules
        self._project = project
        self._name = name
        self._problems: list[Problem] = []
        self._lock = RLock()
        self.bindings: dict[str, tuple[Binding, ...]] = {}
        """Those of the commands that have been bound."""

    @property
    def head(self) -> Suite:
        """The suite's record, without its commands."""
        return self._parts[0]

    @property
    def commands(self) -> Mapping[str, Command]:
        return self._parts[1]

    @cached_property
    def suite(self) -> Suite:
        return replace(self.head, commands=tuple(self.commands.values()))

    @cached_property
    def outline(self) -> "Outline":
        if saved := self._load("outline"):
            return Outline(**saved)
        outline = _outline_of(self.suite)
        self._save("outline", lambda: vars(outline))
        return outline

    def text(self, saved: _SavedText) -> Text:
        """One of the outline's."""
        plain, key, context, translate = saved
        return Text(plain=plain, key=key, context=context, translate=translate, _catalogs=self.catalogs)

    def title(self, name: str, language: str) -> str:
        """A command's human name. Tab needs thousands, so a key is looked up without making a `Text`."""
        saved = self.outline.commands[name]
        return self.catalogs.text(saved[1], language, {}) if saved[1] else self.text(saved).get(language)

    @cached_property
    def functions(self) -> Functions:
        handlers = self.head.handlers if self._project.handlers is None else self._project.handlers
        return Functions(self.head._file, self.modules, handlers, place_of(self.head, "handlers"))

    def validate(self) -> list[Problem]:
        """The errors within this file alone."""
        _ = self.outline
        return self._problems

    def bind(self, name: str | None = None) -> list[Problem]:
        """Import and bind the handlers of one command or of all, once. Returns the suite's errors so far."""
        from cmdloom.runtime.binding import bind_command, bind_helpers

        with self._lock:
            for group in () if name else self.head.groups:
                bind_helpers(group.options, self.functions)
                self.functions.find(group.scope or "", place_of(group, "scope"))
            for each in [name] if name else self.commands:
                if each not in self.bindings:
                    self.bindings[each] = bind_command(self.commands[each], self.functions, self._project.binder)
            return self.functions.problems

    @cached_property
    def _parts(self) -> tuple[Suite, Mapping[str, Command]]:
        path = os.path.join(self._project.plan.root, self._name)
        if saved := self._load("suite"):
            enums, head, commands = saved
            decode = partial(_decoded, enums, self.catalogs)
            return replace(decode(head), _file=path), _Commands(commands, decode)
        self._project.plan.note_source(data := read_bytes(path), self.digest)
        suite, self._problems = self._project.compile(path, data)
        self._save("suite", lambda: _suite_data(suite))
        return replace(suite, commands=()), {command.name: command for command in suite.commands}

    def _load(self, kind: str) -> Any:
        return self.digest and self._project.plan.get((kind, self._name), self.digest + self._project.stamp)

    def _save(self, kind: str, data: Callable[[], object]) -> None:
        """Only valid files are saved, so an entry also proves that its file is valid."""
        if self.digest and not self._problems:
            self._project.plan.put((kind, self._name), self.digest + self._project.stamp, data())


class _Commands(Mapping[str, Command]):
    def __init__(self, saved: dict[str, bytes], decode: Callable[[Any], Command]) -> None:
        self._saved = saved
        self._decode = decode
        self._decoded: dict[str, Command] = {}

    def __getitem__(self, name: str) -> Command:
        return self._decoded.get(name) or self._decoded.setdefault(name, self._decode(marshal.loads(self._saved[name])))

    def __iter__(self) -> Iterator[str]:
        return iter(self._saved)

    def __len__(self) -> int:
        return len(self._saved)


class Outline(Frozen):
    """What the linker and the lists of commands need of a suite. Plain data, so that loading it builds no records."""

    commands: dict[str, _SavedText]
    """Each command's human name."""
    sections: dict[str, _SavedText]
    severities: dict[str, str | None]
    """As declared. A flow's is not saved, since it depends on other suites."""
    aliases: dict[str, list[str]]
    hidden: list[str]
    deprecated: dict[str, None]
    not_for_agents: dict[str, None]
    groups: dict[str, _SavedText | None]
    configured: dict[str, tuple[list[str], bool]]
    """The groups that have more than a description: their aliases, and whether they are hidden."""
    with_memory: bool
    """It has a memory command or a flow."""


def _outline_of(suite: Suite) -> Outline:
    commands, saved = suite.commands, attrgetter("plain", "key", "context", "translate")
    configured = (group for group in suite.groups if group != Group(name=group.name, description=group.description))
    return Outline(
        commands={command.name: saved(command.human_name) for command in commands},
        sections={command.name: saved(command.section) for command in commands if command.section},
        severities={command.name: model.declared_severity(command) for command in commands if not command.flow},
        aliases={command.name: model.full_aliases(command) for command in commands if command.aliases},
        hidden=[command.name for command in commands if command.hidden],
        deprecated=dict.fromkeys(command.name for command in commands if command.deprecated),
        not_for_agents=dict.fromkeys(command.name for command in commands if not command.available_for_agent),
        groups={group.name: saved(group.description) if group.description else None for group in suite.groups},
        configured={group.name: (model.full_aliases(group), group.hidden) for group in configured},
        with_memory=any(command.uses_memory or command.flow for command in commands),
    )


def _suite_data(suite: Suite) -> tuple[Any, ...]:
    enums: _Enums = {}
    head = _plain(replace(suite, commands=()), enums)
    commands = {command.name: encoded(_plain(command, enums)) for command in suite.commands}
    return list(enums), head, commands


def to_json(value: Any) -> Any:
    """Records as plain data."""
    enums: _Enums = {}
    data = _plain(value, enums)
    return [list(map(list, enums)), data]


def from_json(data: Any, catalogs: Catalogs) -> Any:
    """What `to_json` was given, with its keys looked up in `catalogs`."""
    return _decoded(list(map(tuple, data[0])), catalogs, data[1])


def _plain(value: Any, enums: _Enums) -> Any:
    """Anything but a scalar becomes a list that starts with its kind. Fields that have their defaults are left out."""
    kind = type(value)
    if kind in (str, int, float, bool, type(None)):
        return value
    if kind.__name__ in _RECORDS:
        own = {name: item for name, item in vars(value).items() if name not in _NOT_SAVED}
        enum = own.pop("enum", None)
        given = {name: _plain(item, enums) for name, item in own.items() if item is not getattr(kind, name, kind)}
        given |= {} if enum is None else {"enum": ["enum", enums.setdefault(enum, len(enums))]}
        return [kind.__name__, given, {name: list(place) for name, place in value._places.items()}]
    if kind in (list, tuple):
        return [kind.__name__, [_plain(item, enums) for item in value]]
    if kind in (dict, MappingProxyType):
        return [kind.__name__, {key: _plain(item, enums) for key, item in value.items()}]
    if isinstance(value, os.PathLike):  # Finding any other type imports them all.
        return ["typed", format_value(value, Parameter(type="path")), "path"]
    value_type = next(each for base in kind.__mro__ for each in all_types().values() if each.python_type is base)
    return ["typed", value_type.format(value), value_type.name]


def _decoded(enums: list[tuple[str, ...]], catalogs: Catalogs, data: Any) -> Any:
    if type(data) is not list:
        return data
    kind, content = data[0], data[1]
    if kind == "enum":
        return enums[content]
    if kind == "typed":
        return convert(content, Parameter(type=data[2]), "")[0]
    if kind in ("list", "tuple"):
        items = [_decoded(enums, catalogs, item) for item in content]
        return items if kind == "list" else tuple(items)
    given = {key: _decoded(enums, catalogs, item) for key, item in content.items()}
    if kind not in _RECORDS:
        return given if kind == "dict" else MappingProxyType(given)
    if kind == "Text":
        given["_catalogs"] = catalogs
    return getattr(model, kind)(**given, _places=data[2])


def read_bytes(path: StrPath) -> bytes | Message:
    """A spec file's content, or why there is none."""
    if (data := read_file(os.fspath(path))) is not None:
        return data
    try:
        status = os.stat(path)
        if status.st_size > MAX_SPEC_MB << 20:
            return Message("file.too_large", limit=MAX_SPEC_MB)
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            return Message("file.unreadable", reason=Message("file.special"))  # A pipe or a device may have no end.
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        return Message("file.unreadable", reason=os_reason(error))

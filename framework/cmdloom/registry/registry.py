"""The commands of an application, and the routing of names and words to them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING

from cmdloom.binding.functions import Functions
from cmdloom.binding.handlers import Binder, Binding, bind_suite
from cmdloom.binding.modules import ProjectModules
from cmdloom.i18n.messages import Message, did_you_mean, quoted
from cmdloom.model.errors import UsageError
from cmdloom.model.problems import Problem
from cmdloom.model.records import Command, Suite, Text, place_of
from cmdloom.parsing.matching import sentence
from cmdloom.spec.files import SuiteFile
from cmdloom.spec.names import Names
from cmdloom.spec.outlines import text_of
from cmdloom.storage import cache

if TYPE_CHECKING:
    from cmdloom.model.flow_graph import FlowGraph

BUILTIN, REGISTERED = "(builtin)", "(registered)"


class LoadedSuite:
    """A suite within an application, with its catalogs and the way to its handlers."""

    def __init__(
        self,
        file: SuiteFile,
        modules: ProjectModules,
        binder: Binder,
        handlers: object = None,
        origin: str = "",
    ) -> None:
        self._binder = binder
        self.file = file
        self.origin = origin
        """Empty for the project's own suites; else `BUILTIN`, `REGISTERED` or a plugin's name."""
        self.catalogs = file.catalogs
        self.modules = modules
        self.bindings: dict[str, tuple[Binding, ...]] | None = None
        self._handlers = handlers
        self._lock = RLock()

    @property
    def suite(self) -> Suite:
        return self.file.suite

    @cached_property
    def commands(self) -> dict[str, Command]:
        return {command.name: command for command in self.suite.commands}

    @cached_property
    def functions(self) -> Functions:
        suite = self.suite
        handlers = suite.handlers if self._handlers is None else self._handlers
        return Functions(suite.path, self.modules, handlers, place_of(suite, "handlers"))

    def bind(self) -> list[Problem]:
        """Import and bind the handlers, once; gives what is wrong with them."""
        with self._lock:
            if self.bindings is None:
                self.bindings = bind_suite(self.suite, self.functions, self._binder)
            return self.functions.problems


class CommandIndex(Mapping[str, Command]):
    """The commands at one moment. It never changes, so a call sees a suite whole or not at all."""

    def __init__(self, names: Names, suites: Mapping[int, LoadedSuite]) -> None:
        self.names = names
        self.suites = suites
        self._flows: dict[str, Command] = {}

    def __getitem__(self, name: str) -> Command:
        command = self.suite_of(name).commands[name]
        if command.flow is None:
            return command
        if name not in self._flows:
            self._flows[name] = self._flow_graph.with_risks_of_steps(command)
        return self._flows[name]

    @cached_property
    def _flow_graph(self) -> "FlowGraph":
        from cmdloom.model.flow_graph import FlowGraph

        return FlowGraph(self.as_declared)

    def __contains__(self, name: object) -> bool:
        return name in self.names.commands

    def __iter__(self) -> Iterator[str]:
        return iter(self.names.commands)

    def __len__(self) -> int:
        return len(self.names.commands)

    def listed_as(self, name: str, language: str) -> str | None:
        """The human name for a command or an alias, without its whole suite being read; None if it is hidden."""
        name = self.names.aliases.get(name, name)
        file = self.suites[self.names.commands[name]].file
        if name in file.outline.hidden:
            return None
        plain, key = file.outline.commands[name]
        return file.catalogs.text(key, language, {}) if key else plain or ""

    def suite_of(self, name: str) -> LoadedSuite:
        return self.suites[self.names.commands[name]]

    @property
    def own(self) -> list[LoadedSuite]:
        """The suites in the project's own folder."""
        return [loaded for loaded in self.suites.values() if not loaded.origin]

    def is_builtin(self, name: str) -> bool:
        return name in self and self.suite_of(name).origin == BUILTIN

    def resolve(self, name: str) -> str | None:
        """The name of the command that a name or an alias stands for."""
        return name if name in self.names.commands else self.names.aliases.get(name)

    def require(self, name: str) -> str:
        """Like `resolve`, but raises `UsageError` where there is no such command."""
        if found := self.resolve(name):
            return found
        raise self.no_command(name, None) if self.is_group(name) else self.no_command("", name)

    def find(self, name: str) -> Command | None:
        """The command for a name or an alias."""
        return self[found] if (found := self.resolve(name)) else None

    def as_declared(self, name: str) -> Command | None:
        """Like `find`, but a flow is without what it takes from its steps."""
        return self.suite_of(found).commands[found] if (found := self.resolve(name)) else None

    def may_lack_names(self, problems: Sequence[Problem]) -> bool:
        """Whether a suite was too broken to be read, so that a name which seems unknown may be one of its own."""
        troubled = {problem.path for problem in problems}
        return any(loaded.suite.path in troubled and not loaded.commands for loaded in self.suites.values())

    def is_group(self, name: str) -> bool:
        return not name or name in self.names.groups

    def route(self, words: Sequence[str], start: str = "") -> tuple[str, Sequence[str]]:
        """Follow words from the group `start` to a command, or to the deepest group; also the words left."""
        name = start
        for index, word in enumerate(words):
            inner = f"{name}.{word}" if name else word
            if command := self.resolve(inner):
                return command, words[index + 1 :]
            if inner not in self.names.groups:
                return name, words[index:]
            name = inner
        return name, ()

    def below(self, group: str) -> list[Command]:
        """The commands that are not hidden, at any depth below a group, by name."""
        prefix = f"{group}." if group else ""
        found = (self[name] for name in sorted(self.names.commands) if name.startswith(prefix))
        return [command for command in found if not command.hidden]

    def children(self, group: str) -> dict[str, list[Command]]:
        """Each word that can follow a group, with the visible commands that it leads to."""
        found: dict[str, list[Command]] = {}
        for command in self.below(group):
            found.setdefault(command.name[len(group) + bool(group) :].partition(".")[0], []).append(command)
        return found

    def group_description(self, name: str) -> Text | None:
        files = (self.suites[number].file for number in self.names.groups.get(name, ()))
        return next((text_of(about, f.catalogs) for f in files if (about := f.outline.groups.get(name))), None)

    def no_command(self, group: str, word: str | None) -> UsageError:
        """The error for a call that stopped at `group`, before `word` or for lack of one."""
        children = self.children(group)
        if word is None and not group:
            return UsageError(Message("call.no_command"))
        if word is None:
            return UsageError(Message("call.is_group", name=quoted(group), names=list(children)))
        start = len(group) + bool(group)
        deeper = [command.name[start:] for commands in children.values() for command in commands]
        prefix = f"{group}." if group else ""
        aliases = [
            alias[start:]
            for alias, name in self.names.aliases.items()
            if alias.startswith(prefix) and not self[name].hidden
        ]
        same_word = [name for name in (*deeper, *aliases) if name.endswith(f".{word}")]
        hint = did_you_mean(same_word[0] if same_word else word, [*children, *deeper, *aliases])
        unknown = Message("call.unknown_command", name=quoted(prefix.replace(".", " ") + word))
        return UsageError(sentence(unknown, hint))


class Registry:
    """Holds the current directory, and replaces it when suites come and go."""

    def __init__(self) -> None:
        self.index = CommandIndex(Names(), {})
        self.listeners: list[Callable[[], object]] = []
        """Each is called after a change, with the lock held, so it may only pass the news on."""
        self._lock = RLock()
        self._next_number = 1
        self._stamp: str | None = ""
        """Stands for the content of all the suites, as long as each came in through the cache."""

    def add(
        self, suites: Sequence[LoadedSuite], problems: Sequence[Problem] = (), anyway: bool = False, slot: str = ""
    ) -> list[Problem]:
        """Add all of the suites; or none, if there are `problems` already, one has a mistake or a name is taken.

        With `anyway`, what can be added is: for a project that will be reported on, and never run.
        With a `slot` of the cache, suites that were added in the same way before are not looked into at all.
        """
        with self._lock:
            new = dict(enumerate(suites, self._next_number))
            self._next_number += len(suites)
            stamps = [self._stamp, self._next_number, *(loaded.file.stamp for loaded in suites)]
            stamp = cache.digest_of(*stamps) if slot and None not in stamps and not problems else None
            found: list[Problem]
            if stamp and (saved := cache.load(f"names {slot}", stamp)):
                index, found = CommandIndex(Names(**saved), {**self.index.suites, **new}), []
            else:
                index, found = _extended(self.index, new, problems)
                if stamp and not found:
                    cache.save(f"names {slot}", stamp, vars(index.names))
            if anyway or not found:
                self._replace(index, None if found else stamp)
            return found

    def remove(self, suite: Suite) -> None:
        with self._lock:
            suites = dict(self.index.suites)
            for number in [number for number, loaded in suites.items() if loaded.suite is suite]:
                del suites[number]
                self._replace(CommandIndex(self.index.names.without(number), suites), None)

    def _replace(self, index: CommandIndex, stamp: str | None) -> None:
        self.index, self._stamp = index, stamp
        for listener in self.listeners.copy():
            listener()


def _extended(
    old: CommandIndex, new: dict[int, LoadedSuite], problems: Sequence[Problem]
) -> tuple[CommandIndex, list[Problem]]:
    from cmdloom.spec.name_rules import claim

    index, found = CommandIndex(old.names.copy(), {**old.suites, **new}), list(problems)
    for number, loaded in new.items():
        found += loaded.file.validate()
        found += claim(index.names, number, lambda other: index.suites[other].file)
    if with_memory := [new[number].suite for number in index.names.with_memory if number in new]:
        from cmdloom.spec.memory_rules import check_across

        every = [loaded.suite for loaded in index.suites.values()]
        names = None if index.may_lack_names(found) else list(index)
        found += check_across(with_memory, every, index.as_declared, names)
    return index, found


class Commands(Mapping[str, Command]):
    """A read-only view of a registry's commands that follows its changes."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def __getitem__(self, name: str) -> Command:
        return self._registry.index[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._registry.index)

    def __len__(self) -> int:
        return len(self._registry.index)

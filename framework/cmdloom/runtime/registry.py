"""An application's suites, and looking their commands up by name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING, Any

from cmdloom import plan as cache
from cmdloom.runtime.errors import Problem, UsageError
from cmdloom.runtime.messages import Message, did_you_mean, quoted, sentence
from cmdloom.runtime.model import Command, Group, Manifest, Suite, Text, groups_above, place_of
from cmdloom.runtime.modules import ProjectModules
from cmdloom.runtime.specs import Names, SuiteFile
from cmdloom.runtime.types import MAX_DEPTH

if TYPE_CHECKING:
    from cmdloom.runtime.binding import Binder, Binding, Functions
    from cmdloom.runtime.flows import FlowGraph

BUILTIN, REGISTERED = "(builtin)", "(registered)"


class LoadedSuite:
    """A suite with its catalogs and handlers."""

    def __init__(
        self,
        file: SuiteFile,
        modules: ProjectModules,
        binder: "Binder",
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
    def functions(self) -> "Functions":
        from cmdloom.runtime.binding import Functions

        suite = self.suite
        handlers = suite.handlers if self._handlers is None else self._handlers
        return Functions(suite._file, self.modules, handlers, place_of(suite, "handlers"))

    def bind(self) -> list[Problem]:
        """Import and bind the handlers, once. Returns the errors."""
        from cmdloom.runtime.binding import bind_helpers, bind_suite

        with self._lock:
            if self.bindings is None:
                for group in self.suite.groups:
                    bind_helpers(group.options, self.functions)
                    self.functions.find(group.scope or "", place_of(group, "scope"))
                self.bindings = bind_suite(self.suite, self.functions, self._binder)
            return self.functions.problems


class CommandIndex(Mapping[str, Command]):
    """The commands at one moment. It never changes, so a call sees a suite whole or not at all."""

    tree: Any = None
    """Its `CommandTree`, once made. It is kept here so that it is freed with the suites that it refers to."""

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
        from cmdloom.runtime.flows import FlowGraph

        return FlowGraph(self.as_declared)

    def __contains__(self, name: object) -> bool:
        return name in self.names.commands

    def __iter__(self) -> Iterator[str]:
        return iter(self.names.commands)

    def __len__(self) -> int:
        return len(self.names.commands)

    def listed_as(self, name: str, language: str, within: str = "") -> str | None:
        """The human name of a command or alias; None if it is hidden."""
        name = self.names.aliases.get(name, name)
        return None if self.is_hidden(name, within) else self.title(name, language)

    def title(self, name: str, language: str) -> str:
        """A command's human name. Like the next three methods, it reads only the suite's outline."""
        return self.suite_of(name).file.outline.title(name, language)

    def declared_severity(self, name: str) -> str | None:
        return self.suite_of(name).file.outline.severity(name, self.__getitem__)

    def is_deprecated(self, name: str) -> bool:
        return name in self.suite_of(name).file.outline.deprecated

    def section(self, name: str) -> Text | None:
        """Of a command or a group."""
        if name not in self.names.commands:
            return group.section if (group := self.group(name)) else None
        return self.suite_of(name).file.outline.section(name)

    def suite_of(self, name: str) -> LoadedSuite:
        return self.suites[self.names.commands[name]]

    @property
    def own(self) -> list[LoadedSuite]:
        """The suites in the project's own folder."""
        return [loaded for loaded in self.suites.values() if not loaded.origin]

    def is_builtin(self, name: str) -> bool:
        """Of a command or a group."""
        return bool(number := self.owner(name)) and self.suites[number].origin == BUILTIN

    def owner(self, name: str) -> int:
        """The number of a command's suite, or of a group's first suite; 0 for an unknown name."""
        return self.names.commands.get(name) or self.names.groups.get(name, [0])[0]

    def resolve(self, name: str) -> str | None:
        """The name of the command that a name or an alias stands for."""
        names = self.names
        found = name if name in names.commands else names.aliases.get(name)
        if found is None and names.group_aliases:
            real = self._without_group_aliases(name)
            return real if real in names.commands else names.aliases.get(real)
        return found

    def _without_group_aliases(self, name: str) -> str:
        real = ""
        for word in name.split(".", MAX_DEPTH):
            real = f"{real}.{word}" if real else word or "."
            real = self.names.group_aliases.get(real, real)
        return real

    def find(self, name: str) -> Command | None:
        """The command for a name or an alias."""
        return self[found] if (found := self.resolve(name)) else None

    def as_declared(self, name: str) -> Command | None:
        """Like `find`, but a flow lacks the risks inherited from its steps."""
        return self.suite_of(found).commands[found] if (found := self.resolve(name)) else None

    def may_lack_names(self, problems: Sequence[Problem]) -> bool:
        """Whether a suite was unreadable, so that an unknown name may belong to it."""
        troubled = {problem.path for problem in problems}
        return any(loaded.suite.path in troubled and not loaded.commands for loaded in self.suites.values())

    def in_spec_order(self) -> Iterator[str]:
        """Each command's name, after those of its groups."""
        return (each for name in self for each in (*groups_above(name), name))

    def is_hidden(self, name: str, within: str = "") -> bool:
        """Whether a command is left out of the list of the group `within`."""
        return name in self.names.hidden or self._is_in_hidden_group(name, within)

    def is_listed(self, group: str, within: str) -> bool:
        """Whether the list of the group `within` has a command that is below `group`."""
        below = (name for name in self.names.commands if name.startswith(f"{group}."))
        return any(not self.is_hidden(name, within) for name in below)

    def _is_in_hidden_group(self, name: str, within: str) -> bool:
        return bool(self.names.hidden_groups) and any(
            name.startswith(f"{group}.") and not f"{within}.".startswith(f"{group}.")
            for group in self.names.hidden_groups
        )

    def group(self, name: str) -> Group | None:
        """The record of a group that has more than a description."""
        number = self.names.configured.get(name)
        return None if number is None else next(each for each in self.suites[number].suite.groups if each.name == name)

    def names_below(self, group: str) -> list[str]:
        """The commands that are not hidden, at any depth below a group, sorted."""
        prefix, names = f"{group}." if group else "", self.names
        found = sorted([name for name in names.commands if name.startswith(prefix)])
        return (
            [name for name in found if not self.is_hidden(name, group)]
            if names.hidden or names.hidden_groups
            else found
        )

    def below(self, group: str) -> list[Command]:
        return [self[name] for name in self.names_below(group)]

    def children(self, group: str) -> list[str]:
        """The words that can follow a group and lead to a visible command."""
        start = len(group) + bool(group)
        return list(dict.fromkeys([name[start:].partition(".")[0] for name in self.names_below(group)]))

    def group_description(self, name: str) -> Text | None:
        outlines = (self.suites[number].file.outline for number in self.names.groups.get(name, ()))
        return next(filter(None, (outline.group_description(name) for outline in outlines)), None)

    def no_command(self, group: str, word: str | None) -> UsageError:
        """The error for a call that stopped at `group`, before `word` or for lack of one."""
        children = self.children(group)
        if word is None and not group:
            return UsageError(Message("call.no_command"))
        if word is None:
            return UsageError(Message("call.is_group", name=quoted(group), names=children))
        start = len(group) + bool(group)
        deeper = [name[start:] for name in self.names_below(group) if "." in name[start:]]
        prefix = f"{group}." if group else ""
        aliases = [
            alias[start:]
            for alias, name in self.names.aliases.items()
            if alias.startswith(prefix) and not self.is_hidden(name, group)
        ]
        aliases += [
            alias[start:]
            for alias, name in self.names.group_aliases.items()
            if alias.startswith(prefix) and self.is_listed(name, group)
        ]
        same_word = [name for name in (*deeper, *aliases) if name.endswith(f".{word}")]
        hint = did_you_mean(same_word[0] if same_word else word, [*children, *deeper, *aliases])
        unknown = Message("call.unknown_command", name=quoted(prefix.replace(".", " ") + word))
        return UsageError(sentence(unknown, hint))


class Registry:
    """Holds the current `CommandIndex`, and replaces it when suites change."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self.index = CommandIndex(Names(), {})
        self.listeners: list[Callable[[], object]] = []
        """Called after a change with the lock held, so they must only send a notification."""
        self._lock = RLock()
        self._next_number = 1
        self._stamp: str | None = repr(
            [(p.name, p.short, p.flags, *p.switches) for p in manifest.options] + [bool(manifest.wraps)]
        )
        """A digest of all the suites; None unless all were added through the cache."""

    def add(
        self,
        suites: Sequence[LoadedSuite],
        problems: Sequence[Problem] = (),
        anyway: bool = False,
        slot: str = "",
        root: str = "",
    ) -> list[Problem]:
        """Add all of the suites; or none, if there are `problems` already, one has a mistake or a name is taken.

        With `anyway`, the valid parts are added, for a project that is only reported on and never run.
        With a cache `slot`, suites that were added in the same way before are not validated again.
        `root` is the project whose compiled specs may have that slot.
        """
        with self._lock:
            new = dict(enumerate(suites, self._next_number))
            self._next_number += len(suites)
            stamps = [self._stamp, self._next_number, *(loaded.file.stamp for loaded in suites)]
            stamp = cache.digest_of(*stamps) if slot and None not in stamps and not problems else None
            found: list[Problem]
            if stamp and (saved := cache.load(f"names {slot}", stamp, root)):
                index, found = CommandIndex(Names(**saved), {**self.index.suites, **new}), []
            else:
                index, found = _extended(self.index, new, problems, self._manifest)
                if stamp and not found:
                    cache.save(f"names {slot}", stamp, vars(index.names), root)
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
    old: CommandIndex, new: dict[int, LoadedSuite], problems: Sequence[Problem], manifest: Manifest
) -> tuple[CommandIndex, list[Problem]]:
    from cmdloom.compiler.linking import claim

    index, found = CommandIndex(old.names.copy(), {**old.suites, **new}), list(problems)
    for number, loaded in new.items():
        found += loaded.file.validate()
        found += claim(index.names, number, lambda other: index.suites[other].file)
    if with_memory := [new[number].suite for number in index.names.with_memory if number in new]:
        from cmdloom.compiler.linking import check_across

        every = [loaded.suite for loaded in index.suites.values()]
        names = None if index.may_lack_names(found) else list(index)
        found += check_across(with_memory, every, index.as_declared, names)
    if index.names.configured:
        from cmdloom.compiler.linking import check_groups

        found += check_groups(index, manifest, knows_all=not index.may_lack_names(found))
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

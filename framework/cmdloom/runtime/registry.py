"""An application's suites, and looking their commands up by name."""

from _thread import RLock
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from cmdloom.plan import Plan, digest_of
from cmdloom.runtime import TYPE_CHECKING, Any
from cmdloom.runtime.errors import Problem, UsageError
from cmdloom.runtime.messages import Message, nearest, quoted, sentence
from cmdloom.runtime.model import Command, Group, Manifest, Parameter, Suite, Text, declared_severity, groups_above
from cmdloom.runtime.specs import BUILTIN as BUILTIN
from cmdloom.runtime.specs import LoadedSuite as LoadedSuite
from cmdloom.runtime.types import MAX_DEPTH, echo_name

if TYPE_CHECKING:
    from cmdloom.runtime.flows import FlowGraph

_NAMES = ("names", "")


class Names:
    """The number of the suite that owns each name. Its `vars` are plain data, so they can be saved."""

    def __init__(self, saved: Mapping[str, Any] | None = None) -> None:
        self.commands: dict[str, int] = {}
        self.aliases: dict[str, str] = {}
        self.groups: dict[str, list[int]] = {}
        """The suites that describe a group or have a name below it."""
        self.tools: dict[str, str] = {}
        """The command for each tool name that could collide with another."""
        self.with_memory: list[int] = []
        """The suites that have a memory command or a flow."""
        self.configured: dict[str, int] = {}
        """The one suite that gives a group more than a description."""
        self.group_aliases: dict[str, str] = {}
        self.hidden_groups: list[str] = []
        self.hidden: dict[str, None] = {}
        vars(self).update(saved or {})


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
        return self.suite_of(name).title(name, language)

    def declared_severity(self, name: str) -> str | None:
        saved = self.suite_of(name).outline.severities
        return saved[name] if name in saved else declared_severity(self[name])

    def is_deprecated(self, name: str) -> bool:
        return name in self.suite_of(name).outline.deprecated

    def section(self, name: str) -> Text | None:
        """Of a command or a group."""
        if name not in self.names.commands:
            return group.section if (group := self.group(name)) else None
        loaded = self.suite_of(name)
        return loaded.text(saved) if (saved := loaded.outline.sections.get(name)) else None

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
            real = ""
            for word in name.split(".", MAX_DEPTH):
                real = f"{real}.{word}" if real else word or "."
                real = names.group_aliases.get(real, real)
            return real if real in names.commands else names.aliases.get(real)
        return found

    def find(self, name: str) -> Command | None:
        """The command for a name or an alias."""
        return self[found] if (found := self.resolve(name)) else None

    def as_declared(self, name: str) -> Command | None:
        """Like `find`, but a flow lacks the risks inherited from its steps."""
        return self.suite_of(found).commands[found] if (found := self.resolve(name)) else None

    def may_lack_names(self, problems: Sequence[Problem]) -> bool:
        """Whether a suite was unreadable, so that an unknown name may belong to it."""
        troubled = {problem.path for problem in problems}
        return any(loaded.head.path in troubled and not loaded.commands for loaded in self.suites.values())

    def in_spec_order(self) -> Iterator[str]:
        """Each command's name, after those of its groups."""
        return (each for name in self for each in (*groups_above(name), name))

    def is_hidden(self, name: str, within: str = "") -> bool:
        """Whether a command is left out of the list of the group `within`."""
        for group in self.names.hidden_groups:
            if name.startswith(f"{group}.") and not f"{within}.".startswith(f"{group}."):
                return True
        return name in self.names.hidden

    def is_listed(self, group: str, within: str) -> bool:
        """Whether the list of the group `within` has a command that is below `group`."""
        below = (name for name in self.names.commands if name.startswith(f"{group}."))
        return any(not self.is_hidden(name, within) for name in below)

    def group(self, name: str) -> Group | None:
        """The record of a group that has more than a description."""
        number = self.names.configured.get(name)
        return None if number is None else next(each for each in self.suites[number].head.groups if each.name == name)

    def options_above(self, name: str) -> list[tuple[str, Parameter]]:
        """Those of the groups above a command or a group, each after its group's name."""
        groups = filter(None, map(self.group, groups_above(name)))
        return [(group.name, option) for group in groups for option in group.options]

    def names_below(self, group: str) -> list[str]:
        """The commands that are not hidden, at any depth below a group, sorted."""
        prefix, names = f"{group}." if group else "", self.names
        found = sorted([name for name in names.commands if name.startswith(prefix)])
        if names.hidden or names.hidden_groups:
            return [name for name in found if not self.is_hidden(name, group)]
        return found

    def below(self, group: str) -> list[Command]:
        return [self[name] for name in self.names_below(group)]

    def children(self, group: str) -> list[str]:
        """The words that can follow a group and lead to a visible command."""
        start = len(group) + bool(group)
        return list(dict.fromkeys([name[start:].partition(".")[0] for name in self.names_below(group)]))

    def group_description(self, name: str) -> Text | None:
        suites = (self.suites[number] for number in self.names.groups.get(name, ()))
        return next((loaded.text(saved) for loaded in suites if (saved := loaded.outline.groups.get(name))), None)

    def no_command(self, group: str, word: str | None, separator: str = " ") -> UsageError:
        """The error for a call that stopped at `group`, before `word` or for lack of one."""
        children = self.children(group)
        if word is None and not group:
            return UsageError(Message("call.no_command"))
        if word is None:
            return UsageError(Message("call.is_group", name=quoted(group.replace(".", separator)), names=children))
        prefix, names = f"{group}." if group else "", self.names
        whole = [alias for alias, name in names.aliases.items() if not self.is_hidden(name, group)]
        whole += [alias for alias, name in names.group_aliases.items() if self.is_listed(name, group)]
        aliases = [alias.removeprefix(prefix) for alias in whole if alias.startswith(prefix)]
        deeper = [name.removeprefix(prefix) for name in self.names_below(group) if "." in name.removeprefix(prefix)]
        same_word = [name for name in (*deeper, *aliases) if name.endswith(f".{word}")]
        near = same_word[0] if same_word else nearest(word, [*children, *deeper, *aliases])
        hint = Message("hint.did_you_mean", name=quoted(near.replace(".", separator))) if near else None
        unknown = Message("call.unknown_command", name=echo_name(prefix.replace(".", " ") + word))
        return UsageError(sentence(unknown, hint))


Link = Callable[[CommandIndex, Mapping[int, LoadedSuite], Sequence[Problem]], list[Problem]]
"""Validates an index's new suites and adds their names. Gives the errors so far, with any new ones."""


class Registry:
    """Holds the current `CommandIndex`, and replaces it when suites change."""

    def __init__(self, manifest: Manifest, link: Link) -> None:
        self._link = link
        self.index = CommandIndex(Names(), {})
        self.listeners: list[Callable[[], object]] = []
        """Called after a change with the lock held, so they must only send a notification."""
        self._lock = RLock()
        self._next_number = 1
        self._stamp = repr([(p.name, p.short, p.flags, *p.switches) for p in manifest.options] + [bool(manifest.wraps)])
        """Stands for all the suites; empty unless each addition had a stamp."""

    def add(
        self,
        suites: Sequence[LoadedSuite],
        problems: Sequence[Problem] = (),
        anyway: bool = False,
        plan: Plan | None = None,
        stamp: str = "",
    ) -> list[Problem]:
        """Add all of the suites; or none, if there are `problems` already, one has a mistake or a name is taken.

        With `anyway`, the valid parts are added, for a project that is only reported on and never run.
        With a `stamp` of their content, suites that the `plan` has seen added in the same way are not validated again.
        """
        with self._lock:
            new = dict(enumerate(suites, self._next_number))
            self._next_number += len(suites)
            stamp = digest_of(self._stamp, self._next_number, stamp) if stamp and self._stamp and not problems else ""
            saved = plan.get(_NAMES, stamp) if plan and stamp else None
            names = Names(saved or {field: value.copy() for field, value in vars(self.index.names).items()})
            index = CommandIndex(names, {**self.index.suites, **new})
            found = [] if saved else self._link(index, new, problems)
            if plan and stamp and not (saved or found):
                plan.put(_NAMES, stamp, vars(index.names))
            if anyway or not found:
                self._replace(index, "" if found else stamp)
            return found

    def remove(self, suite: Suite) -> None:
        with self._lock:
            kept = {number: loaded for number, loaded in self.index.suites.items() if loaded.suite is not suite}
            if len(kept) < len(self.index.suites):
                index = CommandIndex(Names(), kept)
                self._link(index, kept, ())  # A flow that has lost a step says so when it runs.
                self._replace(index, "")

    def _replace(self, index: CommandIndex, stamp: str) -> None:
        self.index, self._stamp = index, stamp
        for listener in self.listeners.copy():
            listener()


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

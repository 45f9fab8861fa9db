"""The names that an application's suites hold, and the rules between suites."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.errors import Problem, problem_at, shown_path
from cmdloom.model.records import Command, Place, Suite, full_aliases, groups_above, place_of, tool_name

MAX_TOOL_NAME = 64


@dataclass
class Names:
    """Which suite, known by its number, holds each name. Plain data, so that it can be saved."""

    commands: dict[str, int] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    groups: dict[str, list[int]] = field(default_factory=dict)
    """The suites that describe a group or have a name below it."""
    tools: dict[str, str] = field(default_factory=dict)
    """The command behind each tool name that another command's name could also give."""
    with_memory: list[int] = field(default_factory=list)
    """The suites that have a memory command or a flow."""

    def copy(self) -> "Names":
        return Names(dict(self.commands), dict(self.aliases), dict(self.groups), dict(self.tools), [*self.with_memory])

    def without(self, number: int) -> "Names":
        commands = {name: owner for name, owner in self.commands.items() if owner != number}
        groups = {name: [n for n in owners if n != number] for name, owners in self.groups.items()}
        return Names(
            commands,
            {alias: name for alias, name in self.aliases.items() if name in commands},
            {name: owners for name, owners in groups.items() if owners},
            {tool: name for tool, name in self.tools.items() if name in commands},
            [other for other in self.with_memory if other != number],
        )

    def claim(self, suite: Suite, number: int, suites: Callable[[int], Suite]) -> list[Problem]:
        """Add a suite's names. `suites` gives a suite by its number, to say where a taken name is."""
        claim = _Claim(self, suite, number, suites)
        for command in suite.commands:
            claim.command(command)
        for command in suite.commands:
            claim.aliases(command)
        for group in suite.groups:
            claim.groups([*groups_above(group.name), group.name], place_of(group))
        if any(command.uses_memory or command.flow for command in suite.commands):
            self.with_memory.append(number)
        return claim.problems


class _Claim:
    def __init__(self, names: Names, suite: Suite, number: int, suites: Callable[[int], Suite]) -> None:
        self._names = names
        self._suite = suite
        self._number = number
        self._suites = suites
        self.problems: list[Problem] = []

    def command(self, command: Command) -> None:
        place = place_of(command)
        if self._is_free(command.name, place):
            self._names.commands[command.name] = self._number
            if command.available_for_agent:
                self._tool(command.name, place)

    def aliases(self, command: Command) -> None:
        if self._names.commands.get(command.name) == self._number:
            for alias, place in _aliases(command):
                if self._is_free(alias, place):
                    self._names.aliases[alias] = command.name

    def groups(self, groups: list[str], place: Place) -> bool:
        for group in groups:
            if group in self._names.commands or group in self._names.aliases:
                return self._refuse(place, Message("names.is_command", name=quoted(group), where=self._where(group)))
        for group in groups:
            owners = self._names.groups.get(group, [])
            if self._number not in owners[-1:]:
                self._names.groups[group] = [*owners, self._number]
        return True

    def _is_free(self, name: str, place: Place) -> bool:
        if name in self._names.commands or name in self._names.aliases:
            return self._refuse(place, Message("names.taken", name=quoted(name), where=self._where(name)))
        if name in self._names.groups:
            return self._refuse(place, Message("names.is_group", name=quoted(name), where=self._where(name)))
        return self.groups(groups_above(name), place)

    def _tool(self, name: str, place: Place) -> None:
        tool = tool_name(name)
        if len(tool) > MAX_TOOL_NAME:
            what = Message("names.tool_too_long", tool=quoted(tool), limit=MAX_TOOL_NAME)
            self._refuse(place, what, Message("hint.not_for_agents"))
        elif ("__" in tool or tool[0] == "_") and (other := self._names.tools.setdefault(tool, name)) != name:
            what = Message("names.tool_taken", tool=quoted(tool), name=quoted(other), where=self._where(other))
            self._refuse(place, what)

    def _refuse(self, place: Place, what: Message, hint: Message | None = None) -> bool:
        self.problems.append(problem_at(self._suite.path, place, what, hint))
        return False

    def _where(self, name: str) -> str:
        owner = self._names.commands.get(self._names.aliases.get(name, name))
        suite = self._suites(self._names.groups[name][0] if owner is None else owner)
        line, column = next(place for held, place in _held(suite) if f"{held}.".startswith(f"{name}."))
        return f"{shown_path(suite.path)}:{line}:{column}"


def _aliases(command: Command) -> Iterator[tuple[str, Place]]:
    for written, alias in zip(command.aliases, full_aliases(command), strict=True):
        yield alias, place_of(command, f"aliases {written}")


def _held(suite: Suite) -> Iterator[tuple[str, Place]]:
    yield from ((command.name, place_of(command)) for command in suite.commands)
    for command in suite.commands:
        yield from _aliases(command)
    yield from ((group.name, place_of(group)) for group in suite.groups)

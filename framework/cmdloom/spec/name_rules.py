"""Adding a suite's names to an application, and detecting conflicts."""

from collections.abc import Callable, Iterator

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.problems import Problem, problem_at, shown_path
from cmdloom.model.records import Command, Group, Place, Suite, full_aliases, groups_above, place_of, tool_name
from cmdloom.spec.files import SuiteFile
from cmdloom.spec.names import Names

MAX_TOOL_NAME = 64

_Owner = tuple[str, str]
"""A name's owner: `(command, "")`, `(command or group, alias)` or `("", group)`."""


def claim(names: Names, number: int, files: Callable[[int], SuiteFile]) -> list[Problem]:
    """Add the names of suite `number`. Reads only outlines unless names conflict."""
    outline, claiming = files(number).outline, _NameClaims(names, number, files)
    for name in outline.commands:
        claiming.command(name, is_tool=name not in outline.not_for_agents)
    names.hidden |= {name: None for name in outline.hidden if names.commands.get(name) == number}
    for name, aliases in outline.aliases.items():
        claiming.aliases(name, aliases)
    for group in outline.groups:
        claiming.groups([*groups_above(group), group], ("", group))
    for group, (aliases, is_hidden) in outline.configured.items():
        claiming.configured(group, aliases, is_hidden)
    if outline.with_memory:
        names.with_memory.append(number)
    return claiming.problems


class _NameClaims:
    def __init__(self, names: Names, number: int, files: Callable[[int], SuiteFile]) -> None:
        self._names = names
        self._number = number
        self._files = files
        self._places: dict[int, dict[_Owner, Place]] = {}
        self.problems: list[Problem] = []

    def command(self, name: str, is_tool: bool) -> None:
        if self._is_free(name, (name, "")):
            self._names.commands[name] = self._number
            if is_tool:
                self._tool(name)

    def aliases(self, name: str, aliases: list[str]) -> None:
        if self._names.commands.get(name) == self._number:
            for alias in aliases:
                if self._is_free(alias, (name, alias)):
                    self._names.aliases[alias] = name

    def groups(self, groups: list[str], owner: _Owner) -> bool:
        for group in groups:
            if group in self._names.group_aliases:
                return self._refuse(owner, Message("names.taken", name=quoted(group), where=self._where(group)))
            if group in self._names.commands or group in self._names.aliases:
                return self._refuse(owner, Message("names.is_command", name=quoted(group), where=self._where(group)))
        for group in groups:
            owners = self._names.groups.get(group, [])
            if self._number not in owners[-1:]:
                self._names.groups[group] = [*owners, self._number]
        return True

    def configured(self, group: str, aliases: list[str], is_hidden: bool) -> None:
        if (other := self._names.configured.setdefault(group, self._number)) != self._number:
            where = shown_path(self._files(other).suite.path)
            self._refuse(("", group), Message("names.group_configured", name=quoted(group), where=where))
            return
        self._names.hidden_groups += [group] * is_hidden
        for alias in aliases:
            if self._is_free(alias, (group, alias)):
                self._names.group_aliases[alias] = group

    def _is_free(self, name: str, owner: _Owner) -> bool:
        if name in self._names.commands or name in self._names.aliases:
            return self._refuse(owner, Message("names.taken", name=quoted(name), where=self._where(name)))
        if name in self._names.groups or name in self._names.group_aliases:
            return self._refuse(owner, Message("names.is_group", name=quoted(name), where=self._where(name)))
        return self.groups(groups_above(name), owner)

    def _tool(self, name: str) -> None:
        tool, owner = tool_name(name), (name, "")
        if len(tool) > MAX_TOOL_NAME:
            what = Message("names.tool_too_long", tool=quoted(tool), limit=MAX_TOOL_NAME)
            self._refuse(owner, what, Message("hint.not_for_agents"))
        elif ("__" in tool or tool.startswith("_")) and (other := self._names.tools.setdefault(tool, name)) != name:
            what = Message("names.tool_taken", tool=quoted(tool), name=quoted(other), where=self._where(other))
            self._refuse(owner, what)

    def _refuse(self, owner: _Owner, what: Message, hint: Message | None = None) -> bool:
        path = self._files(self._number).suite.path
        self.problems.append(problem_at(path, self._places_in(self._number)[owner], what, hint))
        return False

    def _where(self, name: str) -> str:
        names = self._names
        command = names.aliases.get(name) or names.group_aliases.get(name, name)
        number = names.commands.get(command) or (
            names.groups[name][0] if command == name else names.configured[command]
        )
        places = self._places_in(number)
        below = (place for (own, other), place in places.items() if f"{other or own}.".startswith(f"{name}."))
        line, column = places.get((command, "" if command == name else name)) or next(below)
        return f"{shown_path(self._files(number).suite.path)}:{line}:{column}"

    def _places_in(self, number: int) -> dict[_Owner, Place]:
        if number not in self._places:
            self._places[number] = dict(_places_of_names(self._files(number).suite))
        return self._places[number]


def _places_of_names(suite: Suite) -> Iterator[tuple[_Owner, Place]]:
    yield from (((command.name, ""), place_of(command)) for command in suite.commands)
    records: list[Command | Group] = [*suite.commands, *suite.groups]
    for record in records:
        for written, alias in zip(record.aliases, full_aliases(record), strict=True):
            yield (record.name, alias), place_of(record, f"aliases {written}")
    yield from ((("", group.name), place_of(group)) for group in suite.groups)

"""The names defined by an application's suites."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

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

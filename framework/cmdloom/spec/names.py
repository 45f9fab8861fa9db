"""The names that an application's suites hold."""

from dataclasses import dataclass, field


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

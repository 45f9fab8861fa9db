"""Private: a suite's command names and titles, without the rest of its model. Fast to load."""

from collections.abc import Callable
from typing import Any

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.model.frozen import fields_of
from cmdloom.model.records import Command, Group, Suite, Text, declared_severity, full_aliases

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

"""A suite's command names and titles, without the rest of its model. Fast to load."""

from typing import Any, NamedTuple

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.model.frozen import fields_of
from cmdloom.model.records import DESTRUCTIVE, Command, Group, Suite, Text, full_aliases

Wording = list[Any]
"""A text's `plain`, `key`, `context` and `translate`."""


class Marks(NamedTuple):
    """What a list shows of a command, apart from its title."""

    severity: str = DESTRUCTIVE
    declares_severity: bool = False
    is_deprecated: bool = False
    section: Wording | None = None


class Outline(NamedTuple):
    """JSON data, so that loading it builds nothing."""

    commands: dict[str, Wording]
    """Each command's human name."""
    aliases: dict[str, list[str]]
    """As whole names, for the commands that have any."""
    hidden: dict[str, None]
    not_for_agents: dict[str, None]
    groups: dict[str, Wording | None]
    configured: dict[str, tuple[list[str], bool]]
    """The groups that have more than a description: their aliases, and whether they are hidden."""
    with_memory: bool
    """It has a memory command or a flow."""
    marks: dict[str, list[Any]]
    """Each command's `Marks`. A flow has none here, since its severity depends on other suites."""


def outline_of(suite: Suite) -> Outline:
    commands = suite.commands
    return Outline(
        {command.name: _wording(command.human_name) for command in commands},
        {command.name: full_aliases(command) for command in commands if command.aliases},
        {command.name: None for command in commands if command.hidden},
        {command.name: None for command in commands if not command.available_for_agent},
        {group.name: _wording(group.description) if group.description else None for group in suite.groups},
        {group.name: (full_aliases(group), group.hidden) for group in suite.groups if _is_configured(group)},
        any(command.uses_memory or command.flow for command in commands),
        {command.name: list(marks_of(command)) for command in commands if not command.flow},
    )


def marks_of(command: Command) -> Marks:
    section = _wording(command.section) if command.section else None
    return Marks(command.severity, "severity" in command._places, bool(command.deprecated), section)


def _wording(text: Text) -> Wording:
    return [text.plain, text.key, text.context, text.translate]


def text_of(wording: Wording, catalogs: Catalogs) -> Text:
    plain, key, context, translate = wording
    return Text(plain=plain, key=key, context=context, translate=translate, _catalogs=catalogs)


def _is_configured(group: Group) -> bool:
    return any(value for name, value in fields_of(group).items() if name not in ("name", "description"))

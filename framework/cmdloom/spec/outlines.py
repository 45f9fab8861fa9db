"""A suite's command names and titles, without the rest of its model. Fast to load."""

from typing import Any, NamedTuple

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.model.records import Suite, Text, full_aliases

Wording = list[Any]
"""A text's `plain` and `key`."""


class Outline(NamedTuple):
    """JSON data, so that loading it builds nothing."""

    commands: dict[str, Wording]
    """Each command's human name."""
    aliases: dict[str, list[str]]
    """As whole names, for the commands that have any."""
    hidden: dict[str, None]
    not_for_agents: dict[str, None]
    groups: dict[str, Wording | None]
    with_memory: bool
    """It has a memory command or a flow."""


def outline_of(suite: Suite) -> Outline:
    commands = suite.commands
    return Outline(
        {command.name: _wording(command.human_name) for command in commands},
        {command.name: full_aliases(command) for command in commands if command.aliases},
        {command.name: None for command in commands if command.hidden},
        {command.name: None for command in commands if not command.available_for_agent},
        {group.name: _wording(group.description) if group.description else None for group in suite.groups},
        any(command.uses_memory or command.flow for command in commands),
    )


def _wording(text: Text) -> Wording:
    return [text.plain, text.key]


def text_of(wording: Wording, catalogs: Catalogs) -> Text:
    return Text(plain=wording[0], key=wording[1], _catalogs=catalogs)

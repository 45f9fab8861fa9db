"""The little of a suite that claiming its names and listing them need, which is quick to load for many suites."""

from typing import Any, NamedTuple

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.model.records import Suite, Text, full_aliases


class Heading(NamedTuple):
    name: str
    aliases: list[str]
    """As whole names."""
    hidden: bool
    available_for_agent: bool
    human_name: Text


class Outline(NamedTuple):
    commands: dict[str, Heading]
    groups: dict[str, Text | None]
    with_memory: bool
    """It has a memory command or a flow."""


def outline_of(suite: Suite) -> Outline:
    return Outline(
        {
            c.name: Heading(c.name, full_aliases(c), c.hidden, c.available_for_agent, c.human_name)
            for c in suite.commands
        },
        {group.name: group.description for group in suite.groups},
        any(command.uses_memory or command.flow for command in suite.commands),
    )


def outline_to_json(outline: Outline) -> object:
    commands = [[*rest, text.plain, text.key] for *rest, text in outline.commands.values()]
    groups = {name: text and [text.plain, text.key] for name, text in outline.groups.items()}
    return [commands, groups, outline.with_memory]


def outline_from_json(data: Any, catalogs: Catalogs) -> Outline:
    def text(plain: str | None, key: str | None) -> Text:
        return Text(plain=plain, key=key, _catalogs=catalogs)

    commands, groups, with_memory = data
    return Outline(
        {row[0]: Heading(row[0], row[1], row[2], row[3], text(row[4], row[5])) for row in commands},
        {name: pair and text(*pair) for name, pair in groups.items()},
        with_memory,
    )

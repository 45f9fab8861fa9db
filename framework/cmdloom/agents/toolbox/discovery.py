"""The four tools that stand in for all commands: their definitions, and what the first two answer."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from cmdloom.agents.toolbox.inputs import FREE_ARGUMENTS, read_arguments, unknown_argument
from cmdloom.agents.toolbox.tools import Definition, Tool, is_read_only
from cmdloom.runtime.application import CommandTree
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.matching import best_fit
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Command, Example, holds_secret
from cmdloom.runtime.registry import CommandIndex
from cmdloom.runtime.results import plain_data
from cmdloom.runtime.search import Ranking, documents_of
from cmdloom.runtime.types import Schema, json_value

FIND, DESCRIBE, RUN_READ_ONLY, RUN = "find_commands", "describe_command", "run_read_only", "run_command"
PARAMETERS = {FIND: ("query",), DESCRIBE: ("name",), RUN_READ_ONLY: ("name", "arguments"), RUN: ("name", "arguments")}
"""The first of each is a required text."""
_MOST_FOUND = 10
_LONGEST_SUMMARY = 200


def discovery_tools(say: Translator, may_destroy: bool) -> Iterator[Definition]:
    properties: dict[str, Schema] = {
        "query": {"type": "string", "description": say("discover.query")},
        "name": {"type": "string", "description": say("discover.name")},
        "arguments": {"type": "object", "additionalProperties": True, "description": say("discover.arguments")},
    }
    texts = {
        FIND: (say("discover.find.title"), say("discover.find")),
        DESCRIBE: (say("discover.describe.title"), say("discover.describe")),
        RUN_READ_ONLY: (say("discover.read.title"), say("discover.read")),
        RUN: (say("discover.run.title"), say("discover.run")),
    }
    for tool, names in PARAMETERS.items():
        own = {name: dict(properties[name]) for name in names}
        schema = {"type": "object", "properties": own, "required": [names[0]], "additionalProperties": False}
        yield Definition(tool, *texts[tool], schema, read_only=tool != RUN, destructive=tool == RUN and may_destroy)


def read_request(tool: str, arguments: object) -> tuple[str, object]:
    """A call's query or command name, and the arguments for that command; raises `UsageError`."""
    if tool not in PARAMETERS:
        raise UsageError(Message("discover.missing", name=quoted(tool), names=list(PARAMETERS)))
    names, given = PARAMETERS[tool], read_arguments(arguments)
    if unknown := [key for key in given if key not in names]:
        raise UsageError(unknown_argument(str(unknown[0]), names))
    if not isinstance(text := given.get(names[0]), str):
        raise UsageError(Message("discover.needs_text", name=names[0]))
    return text, given.get("arguments")


class Discovery:
    """Knows only the offered commands, so that no other can affect an answer."""

    def __init__(self, index: CommandIndex, names: Sequence[str], say: Translator) -> None:
        self.index = index
        self._names = names
        self._say = say

    def find(self, query: str) -> list[dict[str, Any]]:
        commands = (self.index[self._names[number]] for number in self._ranking.best(query, _MOST_FOUND))
        return [
            {"name": each.name, "summary": self._summary(each), "read_only": is_read_only(each)} for each in commands
        ]

    def describe(self, tool: Tool, tree: CommandTree) -> dict[str, Any]:
        command, definition = tool.command, tool.definition
        return {
            "name": command.name,
            "description": definition.description,
            "read_only": definition.read_only,
            "destructive": definition.destructive,
            "schema": definition.parameters,
            "examples": [shown for example in command.examples if (shown := self._example(example, tool, tree))],
            "links": list(dict.fromkeys(map(self.index.resolve, command.links))),
        }

    @cached_property
    def _ranking(self) -> Ranking:
        """A model may search in another language than the user's."""
        suites = {self.index.suite_of(name).catalogs for name in self._names}
        languages = sorted({self._say.language, *(language for each in suites for language in each.files)})
        return Ranking(documents_of(self.index, {name: self.index[name] for name in self._names}, languages))

    def _summary(self, command: Command) -> str:
        title, about = command.human_name.get(self._say.language), command.llm_description or command.description
        text = " ".join(about.get(self._say.language).strip().partition("\n\n")[0].split()) if about else ""
        text = text if text.startswith(title) else self._say("labelled", label=title, text=text) if text else title
        return text if len(text) <= _LONGEST_SUMMARY else text[: _LONGEST_SUMMARY - 1] + "…"

    def _example(self, example: Example, tool: Tool, tree: CommandTree) -> dict[str, Any] | None:
        """With its line as the arguments that a model would send; None if a model could not make that call."""
        try:
            parsed = tree.parse_line(example.line)
        except UsageError:
            return None
        is_usable = parsed.node.name == tool.command.name and not parsed.shared and example.error is None
        if not (match := best_fit(parsed.matches()) if is_usable else None):
            return None
        known = match.signature.by_name
        public = {name for name in match.values if name in tool.inputs.variants and not holds_secret(known[name])}
        if not public.issuperset(match.given):
            return None
        arguments: Mapping[str, Any] = {name: json_value(match.values[name], known[name]) for name in match.given}
        shown = {"arguments": {FREE_ARGUMENTS.name: match.rest} if match.rest else arguments}
        about = example.description and example.description.get(self._say.language).strip()
        more = {"description": about, "result": example.result}
        return dict(plain_data(shown | {key: value for key, value in more.items() if value is not None}))

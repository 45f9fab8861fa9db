"""What a model is told: each command as a tool, or the four tools that stand in for all, in a provider's dialect."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from cmdloom.agents.toolbox.inputs import FREE_ARGUMENTS, Inputs, read_arguments, unknown_argument
from cmdloom.runtime import model
from cmdloom.runtime.application import CommandTree
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.matching import best_fit
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Command, Example, Parameter, Text
from cmdloom.runtime.registry import CommandIndex
from cmdloom.runtime.results import plain_data
from cmdloom.runtime.search import Ranking, documents_of
from cmdloom.runtime.types import Schema, format_bound, json_value, names_stdin, type_of
from cmdloom.runtime.types.paths import is_dash

FIND, DESCRIBE, RUN_READ_ONLY, RUN = "find_commands", "describe_command", "run_read_only", "run_command"
PARAMETERS = {FIND: ("query",), DESCRIBE: ("name",), RUN_READ_ONLY: ("name", "arguments"), RUN: ("name", "arguments")}
"""The first of each is a required text."""
_MOST_FOUND = 10
_LONGEST_SUMMARY = 200
_TOKEN = re.compile(
    r"""(?P<set>\[\^?(?:[^\\\[\]]|\\[^\w\s]|\\_)+\])
      | \\(?P<escaped>[^\w\n]|_)
      | (?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})(?![*+?{])
      | \(\?: | \((?!\?) | [^\\\[\]{}(*+?^$]""",
    re.VERBOSE,
)
_SPECIAL = r"\^$.*+?()[]{}|"
_BOUNDS = {"characters": ("minLength", "maxLength"), "items": ("minItems", "maxItems")}


def declared_returns(command: Command) -> list[Parameter]:
    """Empty unless every form declares `returns`."""
    declared = [form.returns for form in command.forms if form.returns]
    return declared if len(declared) == len(command.forms) else []


def result_key(command: Command) -> str | None:
    """The property of a tool's `output` that holds the result; None if the result is that object itself."""
    first, *others = declared_returns(command) or [Parameter()]
    kind = type_of(first)
    is_object = kind.json_schema.get("type") == "object" and kind.validates_results
    is_root = is_object and all(other == first for other in others)
    return None if is_root else first.name or "result"


def _is_read_only(command: Command) -> bool:
    """A client may run such a tool without asking, so it must write no `file` either."""
    return command.read_only and not _output_modes(command)


def _output_modes(command: Command) -> set[str]:
    parts = (part for parameter in model.parameters_of(command) for part in model.with_parts(parameter))
    return {part.mode for part in parts if part.mode and not part.mode.startswith("r")}


class Definition(NamedTuple):
    """What a model is told about a tool, in no dialect."""

    name: str
    title: str
    description: str
    parameters: Schema
    read_only: bool
    destructive: bool = False
    output: Schema | None = None


class Tool(NamedTuple):
    command: Command
    inputs: Inputs
    say: Translator
    is_imported: bool

    @property
    def definition(self) -> Definition:
        command, inputs = self.command, self.inputs
        may_destroy = command.severity == model.DESTRUCTIVE or bool(_output_modes(command) - {"a"})
        properties = {name: _merged(variants, self.say) for name, variants in inputs.variants.items()}
        required = {"required": inputs.required} if inputs.required else {}
        parameters = {"type": "object", "properties": properties, **required, "additionalProperties": False}
        name, title = model.tool_name(command.name), command.human_name.get(self.say.language)
        description = "\n".join(filter(None, self._sentences()))
        return Definition(name, title, description, parameters, _is_read_only(command), may_destroy, self._output())

    def _output(self) -> Schema | None:
        """With an object at the root, as MCP requires."""
        shapes = _distinct(_result_schema(returns, self.say) for returns in declared_returns(self.command))
        if not shapes:
            return None
        schema = shapes[0] if len(shapes) == 1 else {"anyOf": shapes}
        key = result_key(self.command)
        return {"type": "object", "properties": {key: schema}, "required": [key]} if key else schema

    def _text(self, *texts: Text | None) -> str:
        return next((text.get(self.say.language).strip() for text in texts if text), "")

    def _sentences(self) -> Iterator[str]:
        command, say, inputs = self.command, self.say, self.inputs
        if self.is_imported and not command.llm_description:  # Its title is the first sentence of the original's help.
            yield self._text(command.description and command.human_name)
        yield self._text(command.llm_description, command.description, command.human_name)
        if len(command.forms) > 1:
            yield say("tool.forms")
        for form, parameters in zip(command.forms, inputs.forms, strict=True):
            about = self._text(form.llm_description, form.description)
            call = f"({', '.join(parameter.name for parameter in parameters)})"
            yield about if len(command.forms) == 1 else f"- {call} {about}".rstrip()
        for names in command.exclusive:
            if len(visible := [name for name in names if name in inputs.variants]) > 1:
                yield say("labelled", label=say("help.exclusive"), text=visible)
        for names in command.require_one:
            if all(name in inputs.variants for name in names):  # Otherwise a secret may satisfy it.
                yield say("labelled", label=say("help.require_one"), text=list(names))
        for about in dict.fromkeys(self._text(returns.description) for returns in declared_returns(command)):
            yield about and say("labelled", label=say("help.returns"), text=about)
        if command.batch == "single":
            yield say("tool.single")
        if command.deprecated:
            yield say("labelled", label=say("help.deprecated"), text=self._text(command.deprecated))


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
            {"name": each.name, "summary": self._summary(each), "read_only": _is_read_only(each)} for each in commands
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
        public = {name for name in match.values if name in tool.inputs.variants and not model.holds_secret(known[name])}
        if not public.issuperset(match.given):
            return None
        arguments: Mapping[str, Any] = {name: json_value(match.values[name], known[name]) for name in match.given}
        shown = {"arguments": {FREE_ARGUMENTS.name: match.rest} if match.rest else arguments}
        about = example.description and example.description.get(self._say.language).strip()
        more = {"description": about, "result": example.result}
        return dict(plain_data(shown | {key: value for key, value in more.items() if value is not None}))


def _plain(tool: Definition, key: str) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, key: tool.parameters}


def _mcp(tool: Definition) -> dict[str, Any]:
    # A client treats a missing `destructiveHint` as true.
    hints = {"readOnlyHint": tool.read_only, "destructiveHint": tool.destructive}
    described = _plain(tool, "inputSchema") | {"title": tool.title, "annotations": {"title": tool.title, **hints}}
    return described | ({"outputSchema": output} if (output := tool.output) else {})


DIALECTS: dict[str, Callable[[Definition], dict[str, Any]]] = {
    "openai": lambda tool: {"type": "function", "function": _plain(tool, "parameters")},
    # Without `strict`, the Responses API tries strict mode, where models fill optional parameters with "" and 0.
    "openai-responses": lambda tool: {"type": "function", **_plain(tool, "parameters"), "strict": False},
    "anthropic": lambda tool: _plain(tool, "input_schema"),
    "gemini": lambda tool: _plain(tool, "parameters_json_schema"),
    "mcp": _mcp,
}


def _result_schema(shape: Parameter, say: Translator) -> Schema:
    """Only types and descriptions, since results are not validated further."""
    value_type = type_of(shape)
    schema = value_type.schema(shape, lambda part: _result_schema(part, say)) if value_type.validates_results else {}
    schema = {key: value for key, value in schema.items() if key not in ("format", "minLength")}
    if schema.get("type") == "object" and not schema.get("additionalProperties"):
        schema = {"type": "object", "properties": {}} | schema
        schema.pop("additionalProperties", None)
    if shape.enum:
        schema["enum"] = list(shape.enum)
    if schema and not shape.required:
        schema = {"anyOf": [schema, {"type": "null"}]}
    return schema | ({"description": shape.description.get(say.language).strip()} if shape.description else {})


def _distinct(schemas: Iterable[Schema]) -> list[Schema]:
    found = list(schemas)
    return [schema for index, schema in enumerate(found) if schema not in found[:index]]


def _portable_pattern(pattern: str) -> str | None:
    r"""None if it needs more than literals, sets, groups and greedy repeats.

    That includes `\w`, `\d` and `\s`, which match fewer characters outside Python.
    """
    body = re.sub(r"^\^|(?<!\\)\$\Z", "", pattern)
    tokens = list(_TOKEN.finditer(body))
    if sum(len(token[0]) for token in tokens) != len(body):
        return None
    parts = [_portable(token) for token in tokens]
    return None if None in parts else f"^(?:{''.join(filter(None, parts))})$"


def _portable(token: re.Match[str]) -> str | None:
    """Without needless escapes, which strict validators refuse."""
    if token["set"]:
        plain = re.sub(r"\\(.)", lambda pair: pair[0] if pair[1] in "\\[]^-" else pair[1], token["set"])
        return None if re.search(r"\\[-^]", plain) else plain
    return token["escaped"] if token["escaped"] and token["escaped"] not in _SPECIAL else token[0]


def _merged(variants: Sequence[Parameter], say: Translator) -> Schema:
    """Merge a parameter across forms: any of their types, and a default only if they agree."""
    shapes = _distinct(_shape(parameter, say) for parameter in variants)
    schema: Schema = shapes[0] if len(shapes) == 1 else {} if {} in shapes else {"anyOf": shapes}
    if notes := dict.fromkeys(text for parameter in variants for text in _notes(parameter, say) if text):
        schema["description"] = "\n".join(notes)
    defaults = [
        plain_data(json_value(parameter.default, parameter)) for parameter in variants if not parameter.required
    ]
    if any(names_stdin(each.default, each) or is_dash(each.default, each) for each in variants):
        return schema  # A model can't name a standard stream.
    if defaults and defaults[0] is not None and all(default == defaults[0] for default in defaults):
        schema["default"] = defaults[0]
    return schema


def _shape(parameter: Parameter, say: Translator) -> Schema:
    schema = type_of(parameter).schema(parameter, lambda part: _merged([part], say))
    if not parameter.items and (choices := model.choices_of(parameter)):
        schema["enum"] = plain_data([json_value(choice, parameter) for choice in choices])
    for keyword, bound in zip(_bound_keywords(parameter), (parameter.min, parameter.max), strict=False):
        if bound is not None:
            schema[keyword] = bound
    if parameter.pattern is not None and (pattern := _portable_pattern(parameter.pattern)):
        schema["pattern"] = pattern
    return schema


def _bound_keywords(parameter: Parameter) -> tuple[str, ...]:
    """JSON Schema's names for `min` and `max`; none for a value that is sent as text, such as a date."""
    kind = type_of(parameter).json_schema.get("type")
    if kind in ("integer", "number"):
        return "minimum", "maximum"
    if kind == "object":
        return "minProperties", "maxProperties"
    return _BOUNDS.get(type_of(parameter).range_unit, ())


def _notes(parameter: Parameter, say: Translator) -> Iterator[str]:
    """The author's description, and what JSON Schema has no keyword for."""
    if parameter.description:
        yield parameter.description.get(say.language).strip()
    if parameter is FREE_ARGUMENTS:
        yield say("tool.free_arguments")
    kind = type_of(parameter)
    if kind.tool_note:
        yield say.render(kind.tool_note)
    elif kind.json_schema == {"type": "string"} and not (kind.is_text or kind.is_path or parameter.enum):
        yield say.render(kind.expected(parameter))
    if parameter.exists:
        yield say(f"note.exists.{parameter.exists}")
    if parameter.if_exists:
        yield say(f"note.if_exists.{parameter.if_exists}")
    if parameter.requires:
        yield say("note.requires", names=list(parameter.requires))
    if parameter.deprecated:
        yield say("labelled", label=say("help.deprecated"), text=parameter.deprecated.get(say.language))
    if parameter.pattern is not None and not _portable_pattern(parameter.pattern):
        yield say("note.pattern", pattern=parameter.pattern)
    for side, bound in (("min", parameter.min), ("max", parameter.max)):
        if bound is not None and not _bound_keywords(parameter):
            yield say(f"note.{side}.value", n=format_bound(bound, parameter))

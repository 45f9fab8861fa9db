"""One command as a tool, and that tool in each provider's dialect."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from cmdloom.agents.toolbox.inputs import Inputs
from cmdloom.agents.toolbox.schemas import distinct, input_schema, result_schema
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.model import DESTRUCTIVE, Command, Parameter, Text, parameters_of, tool_name, with_parts
from cmdloom.runtime.tokens import SignatureIndex
from cmdloom.runtime.types import Schema, type_of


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


def is_read_only(command: Command) -> bool:
    """A client may run such a tool without asking, so it must write no `file` either."""
    return command.read_only and not _output_modes(command)


def _output_modes(command: Command) -> set[str]:
    parts = (part for parameter in parameters_of(command) for part in with_parts(parameter))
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


class Tool:
    def __init__(
        self, command: Command, signatures: Sequence[SignatureIndex], say: Translator, is_imported: bool
    ) -> None:
        self._is_imported = is_imported
        self.command = command
        self.inputs = Inputs(signatures)
        self._say = say

    @property
    def definition(self) -> Definition:
        may_destroy = self.command.severity == DESTRUCTIVE or bool(_output_modes(self.command) - {"a"})
        description, parameters = "\n".join(filter(None, self._sentences())), input_schema(self.inputs, self._say)
        name, title = tool_name(self.command.name), self.command.human_name.get(self._say.language)
        return Definition(name, title, description, parameters, is_read_only(self.command), may_destroy, self._output())

    def _output(self) -> Schema | None:
        """With an object at the root, as MCP requires."""
        shapes = distinct(result_schema(returns, self._say) for returns in declared_returns(self.command))
        if not shapes:
            return None
        schema = shapes[0] if len(shapes) == 1 else {"anyOf": shapes}
        key = result_key(self.command)
        return {"type": "object", "properties": {key: schema}, "required": [key]} if key else schema

    def _text(self, *texts: Text | None) -> str:
        return next((text.get(self._say.language).strip() for text in texts if text), "")

    def _sentences(self) -> Iterator[str]:
        command, say, inputs = self.command, self._say, self.inputs
        if self._is_imported and not command.llm_description:  # Its title is the first sentence of the original's help.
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

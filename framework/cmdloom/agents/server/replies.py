"""Results and approval questions, formatted for a client."""

from collections.abc import Mapping
from typing import Any

from mcp.types import CallToolResult, TextContent

from cmdloom.agents.toolbox.approval import for_reading
from cmdloom.agents.toolbox.results import ToolResult
from cmdloom.agents.toolbox.sending import sendable, sendable_data
from cmdloom.i18n.messages import Message, escape_controls
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import Command, Parameter
from cmdloom.types.results import result_mismatch
from cmdloom.types.values import InvalidValue, check_depth


def text_reply(text: str, is_error: bool = False) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=is_error)


def structured_reply(result: ToolResult, shape: Parameter, key: str | None, say: Translator) -> CallToolResult:
    """A client raises on a result that breaks the output schema, unless that result is marked as an error."""
    if mismatch := _too_deep(result._data) or result_mismatch(result._data, shape):
        return text_reply(sendable(say("serve.misfit", reason=mismatch, result=result.text)), is_error=True)
    data = sendable_data(_normalized(result._data, shape))
    return CallToolResult(content=[TextContent(text=result.text)], structured_content={key: data} if key else data)


def question(command: Command, arguments: Mapping[str, Any], say: Translator) -> str:
    """Every argument is shown whole and on one line, so that none can hide or pose as another."""
    lines = [say("serve.question", title=command.human_name.get(say.language), name=command.name)]
    for name, value in arguments.items():
        if value is not None:
            lines.append(f"{name}: {escape_controls(for_reading(value))}")
    return sendable("\n".join(lines))


def _too_deep(data: Any) -> Message | None:
    try:
        check_depth(data, "result")
    except InvalidValue as invalid:
        return invalid.reason
    return None


def _normalized(data: Any, shape: Parameter) -> Any:
    """A result may spell a field with `-`, but the schema has it with `_`."""
    if shape.items and isinstance(data, list):
        return [_normalized(item, shape.items) for item in data]
    if not (shape.fields and isinstance(data, dict)):
        return data
    fields = {field.name: field for field in shape.fields}
    found = ((key, item, fields.get(key.replace("-", "_"))) for key, item in data.items())
    return {field.name if field else key: _normalized(item, field) if field else item for key, item, field in found}

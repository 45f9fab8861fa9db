"""Results and approval questions, formatted for a client."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from mcp.types import (
    AudioContent,
    BlobResourceContents,
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ImageContent,
    TextContent,
)

from cmdloom.agents.toolbox.policy import QUESTION, asking, for_reading
from cmdloom.agents.toolbox.results import Cutter, ToolResult, as_json, failure, sendable, sendable_data
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.agents.toolbox.tools import result_key
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.messages import Message, escape_controls
from cmdloom.runtime.model import Command, Parameter
from cmdloom.runtime.results import result_mismatch
from cmdloom.runtime.types import MASK, InvalidValue, check_depth
from cmdloom.runtime.types.attachments import IMAGE_TYPES, Attachment

_CUT_KEY = "_cut"


def text_reply(text: str, is_error: bool = False) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=is_error)


def plain_reply(result: ToolResult, structured: Any = None) -> CallToolResult:
    attached = map(_content, result._attachments)
    reply = CallToolResult(content=[TextContent(text=result.text), *attached], is_error=result.is_error)
    return reply if structured is None else reply.model_copy(update={"structured_content": structured})


def structured_reply(
    result: ToolResult, shape: Parameter, command: Command, settings: ToolboxSettings
) -> CallToolResult:
    """A client raises on a result that breaks the output schema, unless that result is marked as an error."""
    say, limit, key = settings.say, settings.max_result, result_key(command)
    too_deep = _too_deep(result._data)
    data: Any = None if too_deep else sendable_data(_normalized(result._data, shape))
    if mismatch := too_deep or result_mismatch(data, shape):
        reason = Message("serve.misfit", reason=mismatch, result=result.text)
        return text_reply(failure(reason, say, limit).text, is_error=True)
    whole = {key: data} if key else data
    if (size := len(as_json(whole))) <= limit:
        return plain_reply(result, whole)
    # Some clients show a model only the structured result, so that must say that it is cut.
    note = {_CUT_KEY: say("serve.cut", total=f"{size:,}")}
    data = Cutter(say, adds_notes=False).fit(data, limit - len(as_json(note | ({key: 0} if key else {}))))
    cut = ({key: data} if key else data) | note
    has_room_for_note = key != _CUT_KEY if key else not (shape.items or _CUT_KEY in whole)
    if has_room_for_note and len(as_json(cut)) <= limit and not result_mismatch(data, shape):
        return plain_reply(result, cut)
    return text_reply(say("serve.too_large", total=f"{size:,}", limit=f"{limit:,}"), is_error=True)


def question(command: Command, arguments: Mapping[str, Any], say: Translator) -> str:
    """Every argument is shown whole and on one line, so that none can hide or pose as another."""
    title = command.human_name.get(say.language)
    lines = [asking(command, arguments, say) or say("serve.question", title=title, name=command.name)]
    for name, value in arguments.items():
        if value is not None and name != QUESTION:
            lines.append(f"{name}: {escape_controls(for_reading(value))}")
    return sendable("\n".join(lines))


def _content(attachment: Attachment) -> ContentBlock:
    """A handler can make an attachment of any type, and a client forwards an image to its model unchecked."""
    data, kind = b64encode(attachment.data).decode(), attachment.media_type
    if kind in IMAGE_TYPES:
        return ImageContent(data=data, mime_type=kind)
    if kind.startswith("audio/"):
        return AudioContent(data=data, mime_type=kind)
    if kind == "image/svg+xml":  # Anthropic's client raises on a resource of this type, but passes on any text.
        kind = "text/xml"
    uri = f"attachment:///{quote(sendable(attachment.name))}"
    return EmbeddedResource(resource=BlobResourceContents(uri=uri, blob=data, mime_type=kind))


def _too_deep(data: Any) -> Message | None:
    try:
        check_depth(data, "result")
    except InvalidValue as invalid:
        return invalid.reason
    return None


def _normalized(data: Any, shape: Parameter) -> Any:
    """A result may spell a field with `-`, but the schema has it with `_`. A masked number is null where it may be."""
    if data == MASK and not shape.required and result_mismatch(data, shape):
        return None
    if shape.items and isinstance(data, list):
        return [_normalized(item, shape.items) for item in data]
    if not (shape.fields and isinstance(data, dict)):
        return data
    fields = {field.name: field for field in shape.fields}
    found = ((key, item, fields.get(key.replace("-", "_"))) for key, item in data.items())
    return {field.name if field else key: _normalized(item, field) if field else item for key, item, field in found}

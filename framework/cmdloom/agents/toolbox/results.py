"""A call's result, as sent to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cmdloom.agents.toolbox.cutting import as_json, cut_json, cut_text, shares
from cmdloom.agents.toolbox.sending import sendable
from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Translator
from cmdloom.model.errors import CommandError, describe_exception
from cmdloom.running.failures import HandlerExit
from cmdloom.running.state import RunState
from cmdloom.types.attachments import Attachment
from cmdloom.types.data import plain_data

MAX_RESULT_CHARACTERS = 20_000
SMALLEST_LIMIT = 200
"""Leaves room for a note on what was cut."""

_Part = tuple[str, Any]
"""A heading, and the text or JSON data below it."""


@dataclass(frozen=True)
class ToolResult:
    """`text` and `images` are for the model; `value` is what the handler returned, or None if it raised."""

    text: str
    value: Any = None
    is_error: bool = False
    images: tuple[Attachment, ...] = ()
    _data: Any = field(default=None, repr=False, compare=False)
    """The result as JSON data, whole and without secrets."""


def failure(reason: Message | str, say: Translator, limit: int = MAX_RESULT_CHARACTERS) -> ToolResult:
    return ToolResult(_text(say.render(reason) or say("tool.failed"), limit, say), is_error=True)


def data_result(data: Any, say: Translator, limit: int) -> ToolResult:
    return ToolResult(_text(data, limit, say), data, _data=data)


def result_of(state: RunState, printed: str, stopped: Message, say: Translator, limit: int) -> ToolResult:
    """`stopped` is what to say if the run was cancelled."""
    printed, images = state.secrets.mask(printed), list[Attachment]()
    output: list[_Part] = [(say("tool.printed"), printed)] if printed.strip() else []
    reason = say.render(stopped) if state.cancelled else _reason(state, say)
    has_value = not (state.cancelled or state.error)
    try:
        data = _without_images(state.value if has_value else list(state.yielded), images)
        masked = state.secrets.mask_data(data)
        if reason:
            is_shown = masked is not None if has_value else bool(masked)
            parts = [(say("tool.result") if has_value else say("tool.yielded"), masked)] * is_shown
            text = _joined([("", reason), *parts, *output], limit, say)
        else:
            text = _text(printed if masked is None and printed else masked, limit, say)
    except (Exception, SystemExit) as error:  # Serializing a result runs user code too.
        unwritable = say("tool.unwritable", reason=state.secrets.mask(describe_exception(error)))
        return ToolResult(_joined([("", reason or unwritable), *output], limit, say), is_error=True)
    value = masked if hasattr(state.value, "__next__") or masked != data else state.value
    return ToolResult(text, value if has_value else None, bool(reason), tuple(images), _data=masked)


def _reason(state: RunState, say: Translator) -> str:
    """Why the run counts as failed; empty if it succeeded."""
    error = state.error
    if error is None:
        return say("tool.exit_code", code=state.exit_code) if state.exit_code else ""
    if isinstance(error, CommandError) and error.exit_code != 1 and not isinstance(error, HandlerExit):
        return f"{say('tool.exit_code', code=error.exit_code)}\n{error}".rstrip()
    return str(error) or say("tool.failed")


def _without_images(value: Any, images: list[Attachment]) -> Any:
    """The value as JSON data. Each image moves to `images`, and leaves its name and type behind."""

    def swap(part: Any) -> Any:
        if not isinstance(part, Attachment):
            return part
        images.append(part)
        return {"name": part.name, "media_type": part.media_type}

    return plain_data(value, swap=swap)


def _text(data: Any, limit: int, say: Translator) -> str:
    return sendable(cut_text(data, limit, say) if isinstance(data, str) else cut_json(data, limit, say))


def _joined(parts: Sequence[_Part], limit: int, say: Translator) -> str:
    """Each part is cut by itself, so that a long one can't push out the others."""
    headings = [f"\n{heading}\n" if heading else "" for heading, _ in parts]
    sizes = [len(data if isinstance(data, str) else as_json(data)) for _, data in parts]
    rooms = shares(sizes, limit - sum(map(len, headings)))
    texts = (heading + _text(data, room, say) for heading, (_, data), room in zip(headings, parts, rooms, strict=True))
    return cut_text("".join(texts), limit, say)

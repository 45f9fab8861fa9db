"""A call's result, as sent to a model."""

import json
from dataclasses import dataclass, field
from typing import Any

from cmdloom.agents.toolbox.sending import sendable
from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Translator
from cmdloom.model.errors import describe_exception
from cmdloom.running.state import RunState
from cmdloom.types.data import plain_data

MAX_RESULT_CHARACTERS = 20_000


@dataclass(frozen=True)
class ToolResult:
    """`text` is for the model; `value` is what the handler returned, or None after a failure."""

    text: str
    value: Any = None
    is_error: bool = False
    _data: Any = field(default=None, repr=False, compare=False)
    """The result as JSON data, whole and without secrets."""


def failure(reason: Message | str, say: Translator) -> ToolResult:
    return ToolResult(_truncated(say.render(reason) or say("tool.failed"), say), is_error=True)


def result_of(state: RunState, say: Translator) -> ToolResult:
    if state.cancelled:
        return failure(Message("tool.stopped"), say)
    if state.error:
        return failure(str(state.error), say)
    try:
        data = plain_data(state.value)
        masked = state.secrets.mask_data(data)
        text = masked if isinstance(masked, str) else json.dumps(masked, ensure_ascii=False)
    except (Exception, SystemExit) as error:  # Serializing a result runs user code too.
        return failure(Message("tool.unwritable", reason=state.secrets.mask(describe_exception(error))), say)
    is_iterator = hasattr(state.value, "__next__")
    return ToolResult(_truncated(text, say), masked if is_iterator or masked != data else state.value, _data=masked)


def _truncated(text: str, say: Translator) -> str:
    if len(text) > MAX_RESULT_CHARACTERS:
        note = say("tool.cut", shown=f"{MAX_RESULT_CHARACTERS:,}", total=f"{len(text):,}")
        text = f"{text[:MAX_RESULT_CHARACTERS]}\n{note}"
    return sendable(text)

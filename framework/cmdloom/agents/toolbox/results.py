"""A call's result, as sent to a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cmdloom.agents.toolbox.cutting import as_json, cut_json, cut_text, shares
from cmdloom.agents.toolbox.sending import sendable
from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Translator
from cmdloom.model.errors import CommandError, describe_exception
from cmdloom.model.records import Form, choices_of, with_parts
from cmdloom.parsing.secrets import Secrets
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


def result_of(
    state: RunState, printed: str, stopped: Message, unconfirmed: Message | None, say: Translator, limit: int
) -> ToolResult:
    """`stopped` is what to say if the run was cancelled, and `unconfirmed` why a question was answered with no."""
    printed, binary = state.secrets.mask(printed), _BinaryParts(state.secrets)
    output: list[_Part] = [(say("tool.printed"), printed)] if printed.strip() else []
    reason = say.render(stopped) if state.cancelled else _reason(state, say)
    if unconfirmed and not state.cancelled and (reason or state.value is None):  # `null` would pass for success.
        reason = f"{reason}\n{say.render(unconfirmed)}".lstrip()
    has_value = not (state.cancelled or state.error)
    try:
        data = plain_data(state.value if has_value else list(state.yielded), swap=binary.swap)
        masked = state.secrets.mask_data(data, _declared_words(state.form))
        if reason:
            is_shown = masked is not None if has_value else bool(masked)
            parts = [(say("tool.result") if has_value else say("tool.yielded"), masked)] * is_shown
            text = _joined([("", reason), *parts, *output], limit, say)
        else:
            text = _text(printed if masked is None and printed else masked, limit, say)
    except (Exception, SystemExit) as error:  # Serializing a result runs user code too.
        unwritable = say("tool.unwritable", reason=state.secrets.mask(describe_exception(error)))
        return ToolResult(_joined([("", reason or unwritable), *output], limit, say), is_error=True)
    value = masked if hasattr(state.value, "__next__") or masked != data or binary.had_secret else state.value
    return ToolResult(text, value if has_value else None, bool(reason), tuple(binary.images), _data=masked)


def _reason(state: RunState, say: Translator) -> str:
    """Why the run counts as failed; empty if it succeeded."""
    error = state.error
    if error is None:
        return say("tool.exit_code", code=state.exit_code) if state.exit_code else ""
    if isinstance(error, CommandError) and error.exit_code != 1 and not isinstance(error, HandlerExit):
        return f"{say('tool.exit_code', code=error.exit_code)}\n{error}".rstrip()
    return str(error) or say("tool.failed")


def _declared_words(form: Form | None) -> set[str]:
    """The field names and choices of `returns`. A model has them from the schema, which the result must fit."""
    parts = list(with_parts(form.returns)) if form and form.returns else []
    names = {name for part in parts for name in (part.name, part.name.replace("_", "-"))}
    return names | {choice for part in parts for choice in choices_of(part) or () if isinstance(choice, str)}


class _BinaryParts:
    """Masks a result's bytes before they become Base64. Each image moves to `images`, and leaves its name and type."""

    def __init__(self, secrets: Secrets) -> None:
        self.images: list[Attachment] = []
        self.had_secret = False
        self._secrets = secrets

    def swap(self, part: Any) -> Any:
        if isinstance(part, Attachment):
            name = self._secrets.mask(part.name)
            self.images.append(Attachment(data=self.swap(part.data), media_type=part.media_type, name=name))
            return {"name": part.name, "media_type": part.media_type}
        if isinstance(part, bytes | bytearray) and (masked := self._secrets.mask_bytes(bytes(part))) != part:
            self.had_secret = True
            return masked
        return part


def _text(data: Any, limit: int, say: Translator) -> str:
    return sendable(cut_text(data, limit, say) if isinstance(data, str) else cut_json(data, limit, say))


def _joined(parts: Sequence[_Part], limit: int, say: Translator) -> str:
    """Each part is cut by itself, so that a long one can't push out the others."""
    headings = [f"\n{heading}\n" if heading else "" for heading, _ in parts]
    sizes = [len(data if isinstance(data, str) else as_json(data)) for _, data in parts]
    rooms = shares(sizes, limit - sum(map(len, headings)))
    texts = (heading + _text(data, room, say) for heading, (_, data), room in zip(headings, parts, rooms, strict=True))
    return cut_text("".join(texts), limit, say)

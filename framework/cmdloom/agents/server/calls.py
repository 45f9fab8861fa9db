"""One tool call on its own thread, seen from the event loop: its progress, its questions and its reply."""

import asyncio
import math
from base64 import b64encode
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from threading import Event, Thread
from typing import Any, NamedTuple
from urllib.parse import quote

from mcp import types
from mcp.types import CallToolResult

from cmdloom.agents.toolbox.box import ThreadedCall, settle
from cmdloom.agents.toolbox.policy import QUESTION, asking, for_reading
from cmdloom.agents.toolbox.results import Cutter, ToolResult, as_json, failure, sendable, sendable_data
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.agents.toolbox.tools import declared_returns, result_key
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, escape_controls, quoted
from cmdloom.runtime.model import Command, Parameter, tool_name
from cmdloom.runtime.results import result_mismatch
from cmdloom.runtime.state import RunState
from cmdloom.runtime.types import MASK, InvalidValue, check_depth
from cmdloom.runtime.types.attachments import IMAGE_TYPES, Attachment

_CUT_KEY = "_cut"
_STEP = 0.001
_KEPT_STATUSES = 100
"""A handler that reports faster than the client reads loses its oldest reports, and is not slowed."""


class Status(NamedTuple):
    """What a run shows at one moment."""

    message: str | None = None
    done: float | None = None
    total: float | None = None

    @classmethod
    def of(cls, state: RunState) -> "Status":
        done, total = state.progress or (None, None)
        message = " - ".join(filter(None, (state.status, state.sub_status)))
        return cls(sendable(message) or None, _finite(done), _finite(total))


class Question(NamedTuple):
    """An approval request that a thread waits on."""

    text: str
    approved: Future[bool | None]
    """None if the client could not ask."""

    def answer(self, approved: bool | None) -> None:
        settle(self.approved, lambda: approved)


class Call(ThreadedCall):
    """It outlives its request while a question is open or a handler is ending."""

    _reply: CallToolResult | None = None
    _is_woken = False

    def __init__(self, settings: ToolboxSettings, params: types.CallToolRequestParams, can_ask: bool) -> None:
        super().__init__(settings, params.name, params.arguments)
        self.meter = Meter()
        self._changed, self._stopped = asyncio.Event(), Event()
        self._statuses: deque[Status] = deque(maxlen=_KEPT_STATUSES)
        self._unasked: deque[Question] = deque()
        self._round.watch = self._watch
        if can_ask and not settings.approve:
            self._round.approve = self._ask_client
        self.result.add_done_callback(self._set_reply)

    def start(self, on_end: Callable[["Call"], object]) -> None:
        """`on_end` is called once every handler of the call has returned."""

        def work() -> None:
            self.make()
            if self._round.caller:
                self._settings.engine.runs.wait_until_idle(self._round.caller)
            if self._is_stopping:
                self._stopped.wait()
            on_end(self)

        Thread(target=work, name="cmdloom-call", daemon=True).start()

    async def next(self) -> Status | Question | CallToolResult:
        while True:
            self._changed.clear()
            self._is_woken = False
            reply = self._reply  # Read first, so that no earlier status is missed.
            if self._statuses:
                return self._statuses.popleft()
            if reply is not None:
                return reply
            if self._unasked:
                return self._unasked.popleft()
            await self._changed.wait()

    def active_runs(self) -> list[RunState]:
        return self._settings.engine.runs.of(self._round.caller) if self._round.caller else []

    def _stop(self) -> None:
        try:
            super()._stop()
            for state in self.active_runs():  # A handler that has answered may have left a run active.
                state.cancel()
        finally:
            self._stopped.set()

    def _set_reply(self, done: Future[ToolResult]) -> None:
        command, state = self._round.command, self._round.state
        shape = state.form.returns if state and state.form else None
        try:
            result = done.result()
            if result.is_error or self._settings.discover or not (command and shape and declared_returns(command)):
                self._reply = _plain_reply(result)
            else:
                self._reply = _structured_reply(result, shape, result_key(command), self._settings)
        except BaseException as error:  # On this thread, even KeyboardInterrupt comes from the handler.
            self._reply = error_reply(self._settings.say("serve.broke", reason=type(error).__name__))
        self._wake()

    def _ask_client(self, command: Command, arguments: Mapping[str, Any]) -> bool:
        """Every argument is shown whole and on one line, so that none can hide or pose as another."""
        if self._is_over():
            return False
        say, name = self._settings.say, quoted(tool_name(command.name))
        title = command.human_name.get(say.language)
        lines = [asking(command, arguments, say) or say("serve.question", title=title, name=command.name)]
        for key, value in arguments.items():
            if value is not None and key != QUESTION:
                lines.append(f"{key}: {escape_controls(for_reading(value))}")
        self._unasked.append(question := Question(sendable("\n".join(lines)), Future()))
        self._wake()
        approved = self._is_answered(question.approved) and question.approved.result()
        if approved is None:
            raise UsageError(Message("tool.nobody_to_ask", name=name))
        if self._settings.index.get(command.name) is not command:
            raise UsageError(Message("serve.withdrawn", name=name))
        return approved

    def _watch(self, state: RunState) -> None:
        shown = Status()

        def changed() -> None:
            nonlocal shown
            if state.done:
                return
            if self._round.cancelled:
                state.cancel()  # Ignored in an uninterruptible section; retried at its end.
            elif (status := Status.of(state)) != shown:
                shown = status
                self._statuses.append(status)
                self._wake()

        state.add_listener(changed)

    def _wake(self) -> None:
        if not self._is_woken:
            self._is_woken = True
            with suppress(RuntimeError):  # The loop may have closed by now.
                self._loop.call_soon_threadsafe(self._changed.set)


class Meter:
    """Follows the bar while it rises; otherwise adds a tiny step."""

    def __init__(self) -> None:
        self._value: float | None = None
        self._highest = -math.inf

    def advance(self, status: Status) -> tuple[float, float | None, str | None]:
        """The progress, the total and the message of the next notification."""
        last = self._value
        least = 0.0 if last is None else max(round(last + _STEP, 6), math.nextafter(last, math.inf))
        done, total = status.done, status.total
        value = self._value = done if done is not None and (last is None or done > last) else least
        if done is None or done < self._highest:  # A restarted bar would show a wrong percentage.
            return value, None, status.message
        self._highest = done
        return value, total and max(total, value), status.message


def _finite(number: object) -> float | None:
    try:
        return value if math.isfinite(value := float(number)) else None  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None


def error_reply(text: str) -> CallToolResult:
    return _plain_reply(ToolResult(text, is_error=True))


def _plain_reply(result: ToolResult, structured: Any = None) -> CallToolResult:
    content = [types.TextContent(text=result.text), *map(_content, result._attachments)]
    reply = CallToolResult(content=content, is_error=result.is_error)
    return reply if structured is None else reply.model_copy(update={"structured_content": structured})


def _structured_reply(
    result: ToolResult, shape: Parameter, key: str | None, settings: ToolboxSettings
) -> CallToolResult:
    """A client raises on a result that breaks the output schema, unless that result is marked as an error."""
    say, limit = settings.say, settings.max_result
    try:
        check_depth(result._data, "result")
        data = _normalized(sendable_data(result._data), shape)
        mismatch = result_mismatch(data, shape)
    except InvalidValue as too_deep:
        mismatch = too_deep.reason
    if mismatch:
        return _plain_reply(failure(Message("serve.misfit", reason=mismatch, result=result.text), say, limit))
    whole = {key: data} if key else data
    if (size := len(as_json(whole))) <= limit:
        return _plain_reply(result, whole)
    # Some clients show a model only the structured result, so that must say that it is cut.
    note = {_CUT_KEY: say("serve.cut", total=f"{size:,}")}
    data = Cutter(say, adds_notes=False).fit(data, limit - len(as_json(note | ({key: 0} if key else {}))))
    cut = ({key: data} if key else data) | note
    has_room_for_note = key != _CUT_KEY if key else not (shape.items or _CUT_KEY in whole)
    if has_room_for_note and len(as_json(cut)) <= limit and not result_mismatch(data, shape):
        return _plain_reply(result, cut)
    return error_reply(say("serve.too_large", total=f"{size:,}", limit=f"{limit:,}"))


def _content(attachment: Attachment) -> types.ContentBlock:
    """A handler can make an attachment of any type, and a client forwards an image to its model unchecked."""
    data, kind = b64encode(attachment.data).decode(), attachment.media_type
    if kind in IMAGE_TYPES:
        return types.ImageContent(data=data, mime_type=kind)
    if kind.startswith("audio/"):
        return types.AudioContent(data=data, mime_type=kind)
    if kind == "image/svg+xml":  # Anthropic's client raises on a resource of this type, but passes on any text.
        kind = "text/xml"
    uri = f"attachment:///{quote(sendable(attachment.name))}"
    return types.EmbeddedResource(resource=types.BlobResourceContents(uri=uri, blob=data, mime_type=kind))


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

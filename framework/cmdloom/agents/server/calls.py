"""One tool call on its own thread, seen from the event loop."""

import asyncio
import math
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Event, Thread
from typing import Any, NamedTuple

from mcp.types import CallToolResult

from cmdloom.agents.server.replies import plain_reply, question, structured_reply, text_reply
from cmdloom.agents.toolbox.policy import Approve
from cmdloom.agents.toolbox.results import ToolResult, sendable
from cmdloom.agents.toolbox.rounds import Round
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.agents.toolbox.tools import declared_returns
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Command, tool_name
from cmdloom.runtime.state import RunState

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


class Question:
    """An approval request that a thread waits on."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.approved: bool | None = False
        """None if the client could not ask."""
        self.answered = Event()

    def answer(self, approved: bool | None) -> None:
        if not self.answered.is_set():
            self.approved = approved
            self.answered.set()


class Call:
    """Created on the event loop. It outlives its request while a question is open or a handler is ending."""

    def __init__(
        self,
        settings: ToolboxSettings,
        name: str,
        arguments: Mapping[str, Any] | None,
        can_ask: bool,
        approve: Approve | None,
    ) -> None:
        self.meter = Meter()
        self._settings = settings
        self._name = name
        self._arguments = arguments
        self._round = Round(settings, approve or (self._approve if can_ask else None), self._watch)
        self._round.on_timeout = self._reply_early
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._statuses: deque[Status] = deque(maxlen=_KEPT_STATUSES)
        self._unasked: deque[Question] = deque()
        self._questions: list[Question] = []
        self._reply: CallToolResult | None = None
        self._is_woken = False
        self._is_over = False
        """No question will reach the client any more."""
        self._stopped = Event()

    def start(self, on_end: Callable[["Call"], object]) -> None:
        """`on_end` is called once every handler of the call has returned."""
        Thread(target=self._work, args=(on_end,), name="cmdloom-call", daemon=True).start()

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

    @property
    def uninterruptible(self) -> bool:
        return any(state.uninterruptible for state in self.active_runs())

    def cancel(self) -> None:
        """Stop the call now, or as soon as its uninterruptible section has finished."""
        if not self._round.cancelled:
            self._round.cancelled = True
            # `on_cancel` callbacks are user code and must not block the loop.
            Thread(target=self._stop, name="cmdloom-cancel", daemon=True).start()

    def _stop(self) -> None:
        try:
            self._round.cancel()
            for state in self.active_runs():  # A handler that has answered may have left a run active.
                state.cancel()
        finally:
            self._end_questions()
            self._stopped.set()

    def _work(self, on_end: Callable[["Call"], object]) -> None:
        try:
            self._reply = self._execute()
        except BaseException as error:  # On this thread, even KeyboardInterrupt comes from the handler.
            self._reply = text_reply(self._settings.say("serve.broke", reason=type(error).__name__), is_error=True)
        self._wake()
        self._end_questions()
        if self._round.caller:
            self._settings.engine.runs.wait_until_idle(self._round.caller)
        if self._round.cancelled:
            self._stopped.wait()
        on_end(self)

    def _execute(self) -> CallToolResult:
        (result,) = self._round.results([(self._name, self._arguments)])
        command, state = self._round.command, self._round.state
        shape = state.form.returns if state and state.form else None
        if result.is_error or self._settings.discover or not (command and shape and declared_returns(command)):
            return plain_reply(result)
        return structured_reply(result, shape, command, self._settings)

    def _reply_early(self, result: ToolResult) -> None:
        self._reply = plain_reply(result)
        self._wake()
        self._end_questions()

    def _approve(self, command: Command, arguments: dict[str, Any]) -> bool:
        asked, name = Question(question(command, arguments, self._settings.say)), quoted(tool_name(command.name))
        self._questions.append(asked)
        if self._is_over:
            return False
        self._unasked.append(asked)
        self._wake()
        asked.answered.wait()
        if asked.approved is None:
            raise UsageError(Message("tool.nobody_to_ask", name=name))
        if self._settings.index.get(command.name) is not command:
            raise UsageError(Message("serve.withdrawn", name=name))
        return asked.approved

    def _end_questions(self) -> None:
        self._is_over = True
        for asked in self._questions.copy():
            asked.answer(False)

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

    def active_runs(self) -> list[RunState]:
        return self._settings.engine.runs.of(self._round.caller) if self._round.caller else []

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

"""A call from an event loop. It runs on a thread of its own, so that no handler blocks the loop."""

import asyncio
from collections.abc import Awaitable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from contextvars import copy_context
from inspect import isawaitable
from threading import Thread
from typing import Any

from cmdloom.agents.toolbox.policy import Approve
from cmdloom.agents.toolbox.results import ToolResult
from cmdloom.agents.toolbox.rounds import Call, Round
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.i18n.messages import Message
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Command

_POLL_SECONDS = 0.05


class AwaitedCall:
    def __init__(self, settings: ToolboxSettings, approve: Approve | None) -> None:
        self._loop = asyncio.get_running_loop()
        self._approve = approve
        self._round = Round(settings, self._decide if approve else None)
        self._round.on_timeout = self._answer
        self._result: Future[ToolResult] = Future()

    async def result(self, call: Call) -> ToolResult:
        Thread(target=copy_context().run, args=(self._work, call), name="cmdloom-call").start()
        try:
            return await asyncio.wrap_future(self._result)
        except asyncio.CancelledError:
            self._round.cancelled = True
            # `on_cancel` callbacks are user code and must not block the loop.
            Thread(target=self._round.cancel, name="cmdloom-cancel", daemon=True).start()
            raise

    def _work(self, call: Call) -> None:
        try:
            (result,) = self._round.results([call])
            self._answer(result)
        except BaseException as error:
            with suppress(InvalidStateError):
                self._result.set_exception(error)

    def _answer(self, result: ToolResult) -> None:
        with suppress(InvalidStateError):  # It has timed out or been cancelled.
            self._result.set_result(result)

    def _decide(self, command: Command, arguments: dict[str, Any]) -> object:
        """An awaitable answer is awaited on the caller's loop."""
        answer = self._approve and self._approve(command, arguments)
        if not isawaitable(answer):
            return answer
        pending = asyncio.run_coroutine_threadsafe(awaited(answer), self._loop)
        while not (pending.done() or self._round.cancelled or self._result.done() or self._loop.is_closed()):
            wait([pending], _POLL_SECONDS)
        if pending.cancel():
            raise UsageError(Message("tool.not_made.stopped"))
        return pending.result()


async def awaited(answer: Awaitable[object]) -> object:
    """As a coroutine, which is all that `run_coroutine_threadsafe` takes."""
    return await answer

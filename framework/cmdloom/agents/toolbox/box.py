"""An application's commands as tools."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from contextvars import copy_context
from inspect import isawaitable
from os import PathLike
from threading import Thread
from typing import Any

from cmdloom.agents.toolbox.audit import AuditFile
from cmdloom.agents.toolbox.policy import Approve
from cmdloom.agents.toolbox.results import MAX_RESULT_CHARACTERS, SMALLEST_LIMIT, ToolResult
from cmdloom.agents.toolbox.rounds import Call, Round
from cmdloom.agents.toolbox.settings import ToolboxSettings, as_patterns, as_policy
from cmdloom.agents.toolbox.tools import DIALECTS
from cmdloom.agents.toolbox.workspace import Workspace
from cmdloom.runtime.engine import HasEngine, engine_of
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Command, tool_name
from cmdloom.wrapped.folder import CURRENT_FOLDER

_POLL_SECONDS = 0.05
_Arguments = Mapping[str, Any] | str | None


class Toolbox:
    """Offers commands to a model and enforces the call policy. Thread-safe."""

    def __init__(
        self,
        app: HasEngine,
        allow: Iterable[str] | None = None,
        *,
        destructive: str = "ask",
        approve: Approve | None = None,
        scope: object = None,
        workspace: str | PathLike[str] | None = None,
        language: str | None = None,
        options: Mapping[str, Any] | None = None,
        agent: object = None,
        ignore_batch: bool = False,
        exclude: Iterable[str] | None = None,
        auto_approve: Iterable[str] | None = None,
        discover: bool = False,
        max_result: int = MAX_RESULT_CHARACTERS,
        audit: str | PathLike[str] | None = None,
    ) -> None:
        if not isinstance(max_result, int) or max_result < SMALLEST_LIMIT:
            raise ValueError(f"max_result must be a whole number of at least {SMALLEST_LIMIT}, not {max_result!r}")
        self._approve = approve
        self._settings = ToolboxSettings(
            engine=engine_of(app),
            say=engine_of(app).languages.choose(language),
            allow=None if allow is None else as_patterns(allow),
            destructive=as_policy(destructive),
            workspace=Workspace(workspace, audit),
            options=options,
            agent=agent,
            scope=scope,
            ignore_batch=ignore_batch,
            exclude=as_patterns(exclude or ()),
            auto_approve=as_patterns(auto_approve or ()),
            discover=discover,
            max_result=max_result,
            audit=None if audit is None else AuditFile(CURRENT_FOLDER.absolute(audit)),
        )

    @property
    def commands(self) -> list[str]:
        """The names of the commands that are offered now."""
        return list(self._settings.tools(self._settings.index).values())

    @staticmethod
    def tool_name(command: str | Command) -> str:
        return tool_name(command if isinstance(command, str) else command.name)

    def schemas(self, dialect: str) -> list[dict[str, Any]]:
        """The tools as a provider's API takes them: openai, openai-responses, anthropic, gemini or mcp."""
        if dialect not in DIALECTS:
            raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}")
        return self._settings.schemas(dialect)

    def call(self, name: str, arguments: _Arguments = None) -> ToolResult:
        """Make one call. Errors are returned as results."""
        return self.run_round([(name, arguments)])[0]

    async def acall(self, name: str, arguments: _Arguments = None) -> ToolResult:
        """Like `call`, without blocking the event loop. Cancelling the task cancels the call."""
        return await _AwaitedCall(self._settings, self._approve).result((name, arguments))

    def run_round(self, calls: Iterable[tuple[str, _Arguments]]) -> list[ToolResult]:
        """Make the calls in order, and return a result for each."""
        return list(Round(self._settings, self._approve).results(list(calls)))

    def cancel(self) -> None:
        """Stop running rounds and agents. Later ones run as usual."""
        for each in self._settings.in_progress.copy():
            each.cancel()


class _AwaitedCall:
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

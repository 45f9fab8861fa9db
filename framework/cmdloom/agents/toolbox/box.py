"""An application's commands as tools, to be called from a thread or from an event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from contextvars import copy_context
from inspect import isawaitable
from os import PathLike
from threading import Thread
from typing import Any, TypeVar

from cmdloom.agents.toolbox.audit import AuditFile
from cmdloom.agents.toolbox.results import MAX_RESULT_CHARACTERS, SMALLEST_LIMIT, ToolResult
from cmdloom.agents.toolbox.rounds import Round
from cmdloom.agents.toolbox.settings import Approve, ToolboxSettings, as_patterns, as_policy
from cmdloom.agents.toolbox.tools import DIALECTS
from cmdloom.agents.toolbox.workspace import Workspace
from cmdloom.runtime.engine import HasEngine, engine_of
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Command, tool_name

POLL_SECONDS = 0.05
_T = TypeVar("_T")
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
        folder = Workspace(workspace)
        if memory := getattr(agent, "_file", None):
            for ending in ("", "-journal", "-wal"):  # SQLite would apply these to the file.
                folder.reserve(f"{memory}{ending}")
        self._settings = ToolboxSettings(
            engine=engine_of(app),
            say=engine_of(app).languages.choose(language),
            allow=None if allow is None else as_patterns(allow),
            destructive=as_policy(destructive),
            approve=approve,
            workspace=folder,
            options=options,
            agent=agent,
            scope=scope,
            ignore_batch=ignore_batch,
            exclude=as_patterns(exclude or ()),
            auto_approve=as_patterns(auto_approve or ()),
            discover=discover,
            max_result=max_result,
            audit=None if audit is None else AuditFile(folder.reserve(audit)),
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
        call = ThreadedCall(self._settings, name, arguments)
        Thread(target=copy_context().run, args=(call.make,), name="cmdloom-call").start()
        try:
            return await asyncio.wrap_future(call.result)
        except asyncio.CancelledError:
            call.cancel()
            raise

    def run_round(self, calls: Iterable[tuple[str, _Arguments]]) -> list[ToolResult]:
        """Make the calls in order, and return a result for each."""
        return Round(self._settings, self._settings.approve).run(calls)

    def cancel(self) -> None:
        """Stop running rounds and agents. Later ones run as usual."""
        for cancel in self._settings.in_progress.copy():
            cancel()


class ThreadedCall:
    """A round of one call. It is created on an event loop, which awaits an `async` approver, and made on a thread."""

    _is_stopping = False

    def __init__(self, settings: ToolboxSettings, name: str, arguments: _Arguments) -> None:
        self.result: Future[ToolResult] = Future()
        """After a timeout it is set at once, although the handler may still be running."""
        self._settings = settings
        self._call = name, arguments
        self._loop = asyncio.get_running_loop()
        self._round = Round(settings, self._approve if settings.approve else None)
        self._round.on_timeout = lambda result: settle(self.result, lambda: result)

    def make(self) -> None:
        settle(self.result, lambda: self._round.run([self._call])[0])

    def cancel(self) -> None:
        """Stop the call now, or as soon as its uninterruptible section has finished."""
        if not self._is_stopping:
            self._is_stopping = self._round.cancelled = True
            # `on_cancel` callbacks are user code and must not block the loop.
            Thread(target=self._stop, name="cmdloom-cancel", daemon=True).start()

    def _stop(self) -> None:
        self._round.cancel()

    def _approve(self, command: Command, arguments: dict[str, Any]) -> object:
        answer = self._settings.approve and self._settings.approve(command, arguments)
        if not isawaitable(answer):
            return answer
        if not self._is_answered(pending := asyncio.run_coroutine_threadsafe(_awaited(answer), self._loop)):
            raise UsageError(Message("tool.not_made.stopped"))
        return pending.result()

    def _is_answered(self, answer: Future[Any]) -> bool:
        """Wait for an answer, and cancel it if the call is over first."""
        while not (answer.done() or self._is_over()):
            wait([answer], POLL_SECONDS)
        return not answer.cancel()

    def _is_over(self) -> bool:
        return self._round.cancelled or self.result.done() or self._loop.is_closed()


def settle(future: Future[_T], work: Callable[[], _T]) -> None:
    """Do `work`, and give the future its result or exception, unless the future is done by then."""
    with suppress(InvalidStateError):
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)


async def _awaited(answer: Awaitable[object]) -> object:
    """As a coroutine, which is all that `run_coroutine_threadsafe` takes."""
    return await answer

"""Starting and stopping a server. The loop has its own thread, so signals can't interrupt it."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from signal import SIGINT
from threading import Thread
from time import monotonic, sleep

import anyio
from mcp.server.stdio import stdio_server

from cmdloom.agents.server.protocol import ToolServer
from cmdloom.runtime import signals
from cmdloom.runtime.messages import Message
from cmdloom.runtime.signals import Stopper
from cmdloom.runtime.state import RunState

Transport = Callable[[ToolServer, asyncio.Event], Awaitable[None]]
"""Serves until the event is set, or its client leaves."""

_POLL_SECONDS = 0.05
_QUIET_SECONDS = 0.5
_JOIN_SECONDS = 2.0


class ServerLifecycle:
    """`tell` shows the user a message when shutdown has to wait."""

    def __init__(self, server: ToolServer, transport: Transport, tell: Callable[[Message], object]) -> None:
        self._server = server
        self._transport = transport
        self._tell = tell
        self._signals = 0
        self._was_interrupted = False
        self._error: BaseException | None = None
        self._loop = asyncio.new_event_loop()
        self._ended = asyncio.Event()
        self._thread = Thread(target=self._serve, name="cmdloom-serve", daemon=True)

    def run(self, is_stopped: Callable[[], bool]) -> None:
        """Serve until the client leaves, a signal comes or `is_stopped()`; then wait for handlers."""
        with signals.handling(self._count, overridable=lambda number, current: True):
            self._thread.start()
            while self._thread.is_alive() and not (self._signals or is_stopped()):
                sleep(_POLL_SECONDS)
            self._server.stop_calls()
            self._wait_for_handlers(signals_seen=min(self._signals, 1))
        self._close()
        if self._error:
            raise self._error
        if self._was_interrupted:
            raise KeyboardInterrupt

    def _serve(self) -> None:
        async def serve() -> None:
            await self._transport(self._server, self._ended)

        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(serve())
        except BaseException as error:
            self._error = error

    def _close(self) -> None:
        with suppress(RuntimeError):  # The loop has closed if the client left.
            # The delay lets the replies to the stopped calls go out.
            self._loop.call_soon_threadsafe(self._loop.call_later, _POLL_SECONDS, self._ended.set)
        self._thread.join(_JOIN_SECONDS)

    def _wait_for_handlers(self, signals_seen: int) -> None:
        """Another signal ends the wait, except during an uninterruptible section."""
        quiet_until, told = monotonic() + _QUIET_SECONDS, None
        stopper = Stopper(self._running)
        while calls := self._server.calls.copy():
            is_guarded = any(call.uninterruptible for call in calls)
            if self._signals:
                stopper.stop_threads()
            if (self._signals > signals_seen and not is_guarded) or stopper.is_blocked():
                return
            if told != is_guarded and monotonic() > quiet_until:
                told = is_guarded
                self._tell(Message("serve.finishing") if is_guarded else Message("run.waiting"))
            sleep(_POLL_SECONDS)

    def _running(self) -> dict[int, RunState]:
        return {run.thread: run for call in self._server.calls.copy() for run in call.active_runs() if run.thread}

    def _count(self, number: int) -> None:
        self._signals += 1
        self._was_interrupted |= number == SIGINT
        signals.cancel_ending()


class _Lines(anyio.AsyncFile[str]):
    async def readline(self) -> str:
        """The SDK's own read can't be cancelled, so it would block shutdown until the client's next line."""
        if os.name == "posix" and self.wrapped.isatty():
            # An abandoned read would take a line from the command bar. A terminal gives one line a read, so none
            # waits in the buffer meanwhile.
            await anyio.wait_readable(self.wrapped.fileno())
        return await anyio.to_thread.run_sync(self.wrapped.readline, abandon_on_cancel=True)


async def serve_stdio(server: ToolServer, ended: asyncio.Event, source: int, sink: int) -> None:
    """Until `ended` is set, or the client closes either end."""
    # Neither is closed here, since closing waits for a read or a write that is under way.
    lines = _Lines(open(source, encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115
    replies = anyio.wrap_file(open(sink, "w", encoding="utf-8", newline="\n", closefd=False))  # noqa: SIM115

    async def serve() -> None:
        try:
            async with stdio_server(lines, replies) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        except* OSError:
            with suppress(OSError):
                replies.wrapped.close()  # Otherwise Python reports the unwritten data at exit.
        finally:
            ended.set()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(serve)
        await ended.wait()
        tasks.cancel_scope.cancel()

"""Starting and stopping a server. The loop has its own thread, so signals can't interrupt it."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from signal import SIGINT
from threading import Thread
from time import monotonic, sleep

import anyio
from mcp.server.stdio import stdio_server

from cmdloom.agents.server.protocol import ToolServer
from cmdloom.agents.toolbox.box import POLL_SECONDS, settle
from cmdloom.runtime import signals
from cmdloom.runtime.messages import Message
from cmdloom.runtime.state import RunState

Transport = Callable[[ToolServer, asyncio.Event], Coroutine[None, None, None]]
"""Serves until the event is set, or its client leaves."""

_QUIET_SECONDS = 0.5
_JOIN_SECONDS = 2.0


def run_server(
    server: ToolServer, transport: Transport, tell: Callable[[Message], object], is_stopped: Callable[[], bool]
) -> None:
    """Serve until the client leaves, a signal comes or `is_stopped()`; then wait for handlers, and `tell` the user."""
    loop, ended = asyncio.new_event_loop(), asyncio.Event()
    received: list[int] = []
    outcome: Future[None] = Future()

    def note(number: int) -> None:
        received.append(number)
        signals.cancel_ending()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(transport(server, ended))

    with signals.handling(note, overridable=lambda number, current: True):
        Thread(target=settle, args=(outcome, serve), name="cmdloom-serve", daemon=True).start()
        while not (outcome.done() or received or is_stopped()):
            sleep(POLL_SECONDS)
        server.stop_calls()
        _wait_for_handlers(server, received, tell)
    with suppress(RuntimeError):  # The loop has closed if the client left.
        # The delay lets the replies to the stopped calls go out.
        loop.call_soon_threadsafe(loop.call_later, POLL_SECONDS, ended.set)
    if wait([outcome], _JOIN_SECONDS).done:
        outcome.result()
    if SIGINT in received:
        raise KeyboardInterrupt


def _wait_for_handlers(server: ToolServer, received: list[int], tell: Callable[[Message], object]) -> None:
    """If another signal is `received`, the wait ends, except during an uninterruptible section."""

    def runs() -> list[RunState]:
        return [run for call in server.calls.copy() for run in call.active_runs()]

    seen, quiet_until, told = min(len(received), 1), monotonic() + _QUIET_SECONDS, None
    stopper = signals.Stopper(lambda: {run.thread: run for run in runs() if run.thread})
    while server.calls:
        is_guarded = any(run.uninterruptible for run in runs())
        if received:
            stopper.stop_threads()
        if (len(received) > seen and not is_guarded) or stopper.is_blocked():
            return
        if told != is_guarded and monotonic() > quiet_until:
            told = is_guarded
            tell(Message("serve.finishing") if is_guarded else Message("run.waiting"))
        sleep(POLL_SECONDS)


class _Lines(anyio.AsyncFile[str]):
    async def readline(self) -> str:
        """The SDK's own read can't be cancelled, so it would block shutdown until the client's next line."""
        if os.name == "posix" and self.wrapped.isatty():
            # An abandoned read would take a line from the command bar. A terminal gives one line a read, so none
            # waits in the buffer meanwhile.
            await anyio.wait_readable(self.wrapped.fileno())
        return await anyio.to_thread.run_sync(self.wrapped.readline, abandon_on_cancel=True)

    async def flush(self) -> None:
        """The file is line-buffered, which saves each reply a second trip to a worker thread."""


async def serve_stdio(server: ToolServer, ended: asyncio.Event, source: int, sink: int) -> None:
    """Until `ended` is set, or the client closes either end."""
    # Neither is closed here, since closing waits for a read or a write that is under way.
    lines = _Lines(open(source, encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115
    replies = _Lines(open(sink, "w", buffering=1, encoding="utf-8", newline="\n", closefd=False))  # noqa: SIM115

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

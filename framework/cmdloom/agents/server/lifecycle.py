"""Starting and stopping a server. The loop has its own thread, so signals can't interrupt it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from signal import SIGINT
from threading import Thread
from time import monotonic, sleep

from cmdloom.agents.server.protocol import ToolServer
from cmdloom.i18n.messages import Message
from cmdloom.running import signals
from cmdloom.running.state import RunState
from cmdloom.running.stopping import Stopper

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

"""A server whose event loop and sockets belong to someone else's ASGI server."""

import asyncio
from concurrent.futures import CancelledError, Future
from contextvars import Context
from inspect import isawaitable
from typing import Any

from starlette.types import Receive, Scope, Send

from cmdloom.agents.server.guards import LOCAL_NAMES, GuardedApp
from cmdloom.agents.server.protocol import ToolServer
from cmdloom.agents.toolbox.awaiting import awaited
from cmdloom.agents.toolbox.policy import Approve
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.model.records import Command

_POLL_SECONDS = 0.05


class McpApp:
    """Starts at its first event, since an application that is mounted in another gets no lifespan events."""

    def __init__(
        self, settings: ToolboxSettings, approve: Approve | None, token: str | None, origins: list[str]
    ) -> None:
        self._settings = settings
        self._approve = approve
        self._token = token
        self._origins = origins
        self._services: dict[asyncio.AbstractEventLoop, _Service] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await (await self._service()).app(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self._lifespan(receive, send)
        else:
            await send({"type": "websocket.close"})

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        service = await self._service()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        service.task.cancel()
        await asyncio.wait([service.task])
        await send({"type": "lifespan.shutdown.complete"})

    async def _service(self) -> "_Service":
        """The SDK's session manager runs once and on one loop, so each loop and each restart gets its own."""
        loop = asyncio.get_running_loop()
        if (service := self._services.get(loop)) is None:
            service = self._services[loop] = _Service(self._settings, self._approve, self._token, self._origins)
            service.task.add_done_callback(lambda task: self._services.pop(loop))
        await service.started.wait()
        if service.task.done():
            service.task.result()
        return service


class _Service:
    """Runs until its task is cancelled, at shutdown or when the loop ends; then it waits for the handlers."""

    def __init__(
        self, settings: ToolboxSettings, approve: Approve | None, token: str | None, origins: list[str]
    ) -> None:
        self._approve = approve
        self._approvals: set[Future[object]] = set()
        self._server = ToolServer(settings, self._approve_on_loop if approve else None)
        # With a token, clients may use any host name, as they do through a proxy.
        self.app = GuardedApp(self._server, token, None if token else LOCAL_NAMES, origins)
        self.started = asyncio.Event()
        # An empty context, or later sessions would inherit the first request's variables.
        self.task = asyncio.create_task(self._run(), context=Context())

    async def _run(self) -> None:
        try:
            async with self._server.session_manager.run():
                self.started.set()
                await asyncio.Event().wait()
        finally:
            self.started.set()
            self._server.stop_calls()
            self._server.listing.listen.close()
            while self._server.calls:
                for approval in self._approvals.copy():
                    approval.cancel()
                await asyncio.sleep(_POLL_SECONDS)

    def _approve_on_loop(self, command: Command, arguments: dict[str, Any]) -> object:
        """Called on the call's thread. An `async` function runs on the server's loop, like the rest of its program."""
        assert self._approve is not None
        if not isawaitable(answer := self._approve(command, arguments)):
            return answer
        self._approvals.add(approval := asyncio.run_coroutine_threadsafe(awaited(answer), self.task.get_loop()))
        try:
            return approval.result()
        except CancelledError:
            return False
        finally:
            self._approvals.discard(approval)

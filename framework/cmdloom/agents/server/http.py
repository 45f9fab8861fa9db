"""Serving over streamable HTTP, from our own server or someone else's, and who may reach it."""

import asyncio
import hmac
import socket
from collections.abc import Iterable
from contextvars import Context
from ipaddress import ip_address

import anyio
import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cmdloom.agents.server.address import PATH, Address
from cmdloom.agents.server.protocol import ToolServer
from cmdloom.agents.toolbox.box import POLL_SECONDS
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.runtime.model import TOKEN_VARIABLE

HEALTH_PATH = "/health"
LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")
_GRACE_SECONDS = 1


async def serve_http(
    server: ToolServer, ended: asyncio.Event, listener: socket.socket, address: Address, token: str | None
) -> None:
    """Until `ended` is set."""
    # Off loopback, clients may use any host name, so the token replaces the Host check.
    hosts = [*LOCAL_NAMES, address.name] if address.is_loopback else None
    config = uvicorn.Config(
        GuardedApp(server, token, hosts, [f"http://{address.name}:{address.port}"]),
        interface="asgi3",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    web = uvicorn.Server(config)
    async with anyio.create_task_group() as tasks, server.session_manager.run():
        tasks.start_soon(web.serve, [listener])
        await ended.wait()
        # uvicorn waits for open streams: close these now; sessions close when the manager exits.
        server.listing.listen.close()
        web.should_exit = True


class McpApp:
    """Starts at its first event, since an application that is mounted in another gets no lifespan events."""

    def __init__(self, settings: ToolboxSettings, token: str | None, origins: list[str]) -> None:
        self._settings, self._token, self._origins = settings, token, origins
        self._services: dict[asyncio.AbstractEventLoop, tuple[GuardedApp, asyncio.Task[None], asyncio.Event]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            app, _ = await self._service()
            await app(scope, receive, send)
        elif scope["type"] == "lifespan":
            await receive()
            _, task = await self._service()
            await send({"type": "lifespan.startup.complete"})
            await receive()
            task.cancel()
            await asyncio.wait([task])
            await send({"type": "lifespan.shutdown.complete"})
        else:
            await send({"type": "websocket.close"})

    async def _service(self) -> tuple["GuardedApp", asyncio.Task[None]]:
        """The SDK's session manager runs once and on one loop, so each loop and each restart gets its own."""
        loop = asyncio.get_running_loop()
        if loop not in self._services:
            server, started = ToolServer(self._settings), asyncio.Event()
            # With a token, clients may use any host name, as they do through a proxy.
            app = GuardedApp(server, self._token, None if self._token else LOCAL_NAMES, self._origins)
            # An empty context, or later sessions would inherit the first request's variables.
            task = asyncio.create_task(_run_sessions(server, started), context=Context())
            task.add_done_callback(lambda task: self._services.pop(loop))
            self._services[loop] = app, task, started
        app, task, started = self._services[loop]
        await started.wait()
        if task.done():
            task.result()
        return app, task


async def _run_sessions(server: ToolServer, started: asyncio.Event) -> None:
    """Until its task is cancelled, at shutdown or when the loop ends; then it waits for the handlers."""
    try:
        async with server.session_manager.run():
            started.set()
            await asyncio.Event().wait()
    finally:
        started.set()
        server.stop_calls()
        server.listing.listen.close()
        while server.calls:
            await asyncio.sleep(POLL_SECONDS)


class GuardedApp:
    """A server's routes behind its checks. With `hosts` of None, clients may use any host name."""

    def __init__(
        self, server: ToolServer, token: str | None, hosts: Iterable[str] | None, origins: Iterable[str]
    ) -> None:
        security = TransportSecuritySettings(
            validate_host=hosts is not None,
            allowed_hosts=[name + port for name in hosts or () for port in ("", ":*")],  # A tunnel changes the port.
            validate_origin=False,  # The server's own origin depends on its port, which only a request may tell.
        )
        self._app: ASGIApp = server.streamable_http_app(streamable_http_path=PATH, transport_security=security)
        self._server = server
        self._token = token
        self._origins = {origin.lower() for origin in origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._health(scope) or self._rejection(scope) or self._app)(scope, receive, send)

    def _health(self, scope: Scope) -> Response | None:
        """A load balancer asks without a token, so the reply says nothing about the application."""
        if scope["path"] not in (HEALTH_PATH, scope.get("root_path", "") + HEALTH_PATH):
            return None
        if scope["method"] not in ("GET", "HEAD"):
            return PlainTextResponse("Method Not Allowed", 405, {"Allow": "GET, HEAD"})
        text, status = ("stopping", 503) if self._server.is_closing else ("ok", 200)
        return PlainTextResponse(text, status, {"Cache-Control": "no-store"})

    def _rejection(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if not (scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self._token.encode())):
                return PlainTextResponse("Unauthorized", 401, {"WWW-Authenticate": "Bearer"})
        elif _is_remote(scope.get("server")) or _is_remote(scope.get("client")):
            return PlainTextResponse(f"Forbidden: without {TOKEN_VARIABLE}, only loopback clients are served", 403)
        if not all(self._allows(origin.lower(), scope) for origin in headers.getlist("origin") if origin):
            return PlainTextResponse("Invalid Origin header", 403)
        return None

    def _allows(self, origin: str, scope: Scope) -> bool:
        _, port = scope.get("server") or (None, None)
        return origin in self._origins or (bool(port) and any(origin == f"http://{n}:{port}" for n in LOCAL_NAMES))


def _is_remote(end: tuple[str, int | None] | None) -> bool:
    """A Unix socket has no IP address, and is local."""
    try:
        address = ip_address(end[0] if end else "")
    except ValueError:
        return False
    return not (getattr(address, "ipv4_mapped", None) or address).is_loopback

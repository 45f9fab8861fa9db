"""Serving over streamable HTTP."""

import asyncio
import hmac
import socket

import anyio
import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from cmdloom.agents.server.address import PATH, Address
from cmdloom.agents.server.protocol import ToolServer

_LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")
_GRACE_SECONDS = 1


async def serve_http(
    server: ToolServer, ended: asyncio.Event, listener: socket.socket, address: Address, token: str | None
) -> None:
    """Until `ended` is set."""
    app: ASGIApp = server.streamable_http_app(streamable_http_path=PATH, transport_security=_security(address))
    config = uvicorn.Config(
        _require_token(app, token) if token else app,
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


def _security(address: Address) -> TransportSecuritySettings:
    """Off loopback, clients may use any host name, so the token replaces the Host check."""
    names = [*_LOCAL_NAMES, address.name]
    return TransportSecuritySettings(
        validate_host=address.is_loopback,
        allowed_hosts=[*names, *(f"{name}:*" for name in names)],  # A tunnel changes the port.
        allowed_origins=[f"http://{name}:{address.port}" for name in names],
    )


def _require_token(app: ASGIApp, token: str) -> ASGIApp:
    rejection = PlainTextResponse("Unauthorized", 401, {"WWW-Authenticate": "Bearer"})

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        is_valid = scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())
        await (app if is_valid else rejection)(scope, receive, send)

    return guarded

"""Serving over streamable HTTP."""

import asyncio
import socket

import anyio
import uvicorn

from cmdloom.agents.server.address import Address
from cmdloom.agents.server.guards import LOCAL_NAMES, GuardedApp
from cmdloom.agents.server.protocol import ToolServer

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

"""Serving one client over a pair of file descriptors."""

import asyncio
import os
from contextlib import suppress

import anyio
from mcp.server.stdio import stdio_server

from cmdloom.agents.server.protocol import ToolServer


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

"""The tool list and its change notifications."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from cmdloom.agents.toolbox.sending import sendable_data
from cmdloom.agents.toolbox.settings import ToolboxSettings


class Listing:
    def __init__(self, settings: ToolboxSettings) -> None:
        self._settings = settings
        self._registry = settings.engine.registry
        self._bus = InMemorySubscriptionBus()
        self._listed: tuple[object, list[types.Tool]] = (None, [])
        self.listen = ListenHandler(self._bus)

    async def list_tools(self, ctx: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await anyio.to_thread.run_sync(self._tools))

    async def follow(self, ctx: ServerRequestContext[Any], params: object) -> None:
        """Notify a pre-2026-07-28 client of each change, until its connection ends."""
        changed = asyncio.Event()
        unsubscribe = self._bus.subscribe(lambda event: changed.set())
        try:
            while await changed.wait():
                changed.clear()
                await ctx.session.send_tool_list_changed()
        finally:
            unsubscribe()

    @asynccontextmanager
    async def watched(self, server: object) -> AsyncIterator[None]:
        """The server's lifespan: listens for `register` and `unregister` from any thread."""
        loop, changed = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # The loop may have closed by now.
                loop.call_soon_threadsafe(changed.set)

        self._registry.listeners.append(wake)
        announcer = asyncio.create_task(self._announce(changed, self._offer()))
        try:
            yield
        finally:
            announcer.cancel()
            self._registry.listeners.remove(wake)

    async def _announce(self, changed: asyncio.Event, offer: dict[str, int]) -> None:
        while await changed.wait():
            changed.clear()
            before, offer = offer, self._offer()
            if offer != before:
                await self._bus.publish(ToolsListChanged())

    def _offer(self) -> dict[str, int]:
        """Each offered command's suite number, which changes if the suite is replaced."""
        if self._settings.discover:  # The four tools never change.
            return {}
        index = self._registry.index
        return {name: index.names.commands[name] for name in self._settings.tools(index).values()}

    def _tools(self) -> list[types.Tool]:
        index, (listed_for, tools) = self._registry.index, self._listed
        if listed_for is not index:
            tools = [types.Tool.model_validate(sendable_data(schema)) for schema in self._settings.schemas("mcp")]
            self._listed = index, tools
        return tools

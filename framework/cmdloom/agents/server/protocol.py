"""MCP request handlers, for any transport."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import NotificationOptions, Server
from mcp.server.context import ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from cmdloom.agents.server.calls import Call, Question, Status, error_reply
from cmdloom.agents.toolbox.results import sendable_data
from cmdloom.agents.toolbox.settings import ToolboxSettings

APPROVAL_SECONDS = 600.0
_MAX_OPEN = 100
_KEY = "approval"
# A form without fields: the answer is whether it is accepted.
_NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}
_FORMS = types.ClientCapabilities(elicitation=types.ElicitationCapability(form=types.FormElicitationCapability()))
_Request = ServerRequestContext[Any]
_Reply = types.CallToolResult | types.InputRequiredResult


class ToolServer(Server[None]):
    """If the toolbox has an `approve` function, that decides on destructive calls, and no client is asked.

    From 2026-07-28 a question ends its request, and the client sends the call again with the answer. The first call
    waits meanwhile and the second only resumes it. So the call runs with the arguments that were shown, an approval
    can't be used twice, and a handler whose nested run asks is not started a second time.
    """

    def __init__(self, settings: ToolboxSettings) -> None:
        engine = settings.engine
        about = engine.manifest.description
        self.listing = Listing(settings)
        self.calls: set[Call] = set()
        """Calls with a running handler or an open question."""
        self._settings = settings
        self._waiting: dict[str, tuple[Call, Question]] = {}
        """By ticket, which the SDK seals and binds to the request's tool and arguments."""
        self.is_closing = False
        super().__init__(
            engine.name,
            version=engine.manifest.version or "",
            instructions=about.get(settings.say.language).strip() if about else None,
            lifespan=self.listing.watched,
            # No argument travels in a header. Without this, the SDK lists every tool at each HTTP call to find out.
            get_tool_input_schema=lambda name: None,
            on_list_tools=self.listing.list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=self.listing.listen,
        )
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self.listing.follow)
        security = RequestStateSecurity.ephemeral(ttl=APPROVAL_SECONDS)
        self.middleware.append(RequestStateBoundary(security, default_audience=engine.name))

    def create_initialization_options(self, *arguments: Any, **keywords: Any) -> InitializationOptions:
        """The SDK's HTTP transport has no other way to be told that the list can change."""
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    def stop_calls(self) -> None:
        """Cancel running calls and reject new ones. Thread-safe."""
        self.is_closing = True
        for call in self.calls.copy():
            call.cancel()

    async def _call_tool(self, ctx: _Request, params: types.CallToolRequestParams) -> _Reply:
        if (ticket := params.request_state) is None:
            call = self._start(Call(self._settings, params, ctx.session.check_client_capability(_FORMS)))
        elif ticket not in self._waiting:
            return error_reply(self._settings.say("serve.question_closed"))
        elif isinstance(response := (params.input_responses or {}).get(_KEY), types.ElicitResult):
            call, question = self._waiting.pop(ticket)
            question.answer(response.action == "accept")
        else:
            return self._input_required(ticket)
        try:
            return await self._await_reply(ctx, call)
        except BaseException:  # The client has cancelled the request, or has left.
            call.cancel()
            raise

    def _start(self, call: Call) -> Call:
        self.calls.add(call)
        try:
            if self.is_closing:
                call.cancel()
            call.start(on_end=self.calls.discard)
        except RuntimeError:  # No thread could be started.
            self.calls.discard(call)
            raise
        return call

    async def _await_reply(self, ctx: _Request, call: Call) -> _Reply:
        while True:
            match await call.next():
                case Status() as status:
                    await ctx.session.report_progress(*call.meter.advance(status))
                case Question() as question if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    return self._input_required(self._keep_waiting(call, question))
                case Question() as question:
                    try:
                        response = await ctx.session.elicit_form(question.text, _NO_FIELDS, ctx.request_id)
                        question.answer(response.action == "accept")
                    except (MCPError, ValidationError):
                        question.answer(None)
                case reply:
                    return reply

    def _keep_waiting(self, call: Call, question: Question) -> str:
        if len(self._waiting) >= _MAX_OPEN:
            self._drop(next(iter(self._waiting)))
        ticket = secrets.token_hex(16)
        self._waiting[ticket] = call, question
        asyncio.get_running_loop().call_later(APPROVAL_SECONDS, self._drop, ticket)
        return ticket

    def _drop(self, ticket: str) -> None:
        if ticket in self._waiting:
            call, _ = self._waiting.pop(ticket)
            call.cancel()

    def _input_required(self, ticket: str) -> types.InputRequiredResult:
        _, question = self._waiting[ticket]
        form = types.ElicitRequestFormParams(message=question.text, requested_schema=_NO_FIELDS)
        return types.InputRequiredResult(input_requests={_KEY: types.ElicitRequest(params=form)}, request_state=ticket)


class Listing:
    """The list of tools, and the notifications that it has changed."""

    def __init__(self, settings: ToolboxSettings) -> None:
        self._settings = settings
        self._registry = settings.engine.registry
        self._bus = InMemorySubscriptionBus()
        self._listed: tuple[object, list[types.Tool]] = (None, [])
        self.listen = ListenHandler(self._bus)

    async def list_tools(self, ctx: _Request, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        if params and params.cursor:  # Some clients send an empty one for the first page.
            raise MCPError(code=types.INVALID_PARAMS, message=self._settings.say("serve.bad_cursor"))
        return types.ListToolsResult(tools=await anyio.to_thread.run_sync(self._tools))

    async def follow(self, ctx: _Request, params: object) -> None:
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

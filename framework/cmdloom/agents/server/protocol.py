"""MCP request handlers, for any transport."""

from typing import Any

from mcp import MCPError, types
from mcp.server import NotificationOptions, Server
from mcp.server.context import ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from cmdloom.agents.server.approvals import APPROVAL_SECONDS, OpenQuestions, ask_within_request, can_ask
from cmdloom.agents.server.calls import Call, Question
from cmdloom.agents.server.listing import Listing
from cmdloom.agents.server.progress import Status
from cmdloom.agents.server.replies import text_reply
from cmdloom.agents.toolbox.policy import Approve
from cmdloom.agents.toolbox.settings import ToolboxSettings

_Reply = types.CallToolResult | types.InputRequiredResult


class ToolServer(Server[None]):
    """With `approve`, that function decides on destructive calls, and no client is asked."""

    def __init__(self, settings: ToolboxSettings, approve: Approve | None = None) -> None:
        engine = settings.engine
        about = engine.manifest.description
        self.listing = Listing(settings)
        self.calls: set[Call] = set()
        """Calls with a running handler or an open question."""
        self._settings = settings
        self._approve = approve
        self._questions = OpenQuestions()
        self.is_closing = False
        super().__init__(
            engine.name,
            version=engine.manifest.version or "",
            instructions=about.get(settings.say.language).strip() if about else None,
            lifespan=self.listing.watched,
            # No argument travels in a header. Without this, the SDK lists every tool at each HTTP call to find out.
            get_tool_input_schema=lambda name: None,
            on_list_tools=self._list_tools,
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

    async def _list_tools(
        self, ctx: ServerRequestContext[None], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if params and params.cursor:  # Some clients send an empty one for the first page.
            raise MCPError(code=types.INVALID_PARAMS, message=self._settings.say("serve.bad_cursor"))
        return await self.listing.list_tools(ctx, params)

    async def _call_tool(self, ctx: ServerRequestContext[None], params: types.CallToolRequestParams) -> _Reply:
        call = self._start_call(ctx, params) if params.request_state is None else self._questions.resume(params)
        if call is None:
            return text_reply(self._settings.say("serve.question_closed"), is_error=True)
        if not isinstance(call, Call):
            return call
        try:
            return await self._await_reply(ctx, call)
        except BaseException:  # The client has cancelled the request, or has left.
            call.cancel()
            raise

    def _start_call(self, ctx: ServerRequestContext[None], params: types.CallToolRequestParams) -> Call:
        call = Call(self._settings, params.name, params.arguments, can_ask(ctx), self._approve)
        self.calls.add(call)
        try:
            if self.is_closing:
                call.cancel()
            call.start(on_end=self.calls.discard)
        except RuntimeError:  # No thread could be started.
            self.calls.discard(call)
            raise
        return call

    async def _await_reply(self, ctx: ServerRequestContext[None], call: Call) -> _Reply:
        while True:
            match await call.next():
                case Status() as status:
                    await ctx.session.report_progress(*call.meter.advance(status))
                case Question() as question if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    return self._questions.ask(call, question)
                case Question() as question:
                    await ask_within_request(ctx, question)
                case reply:
                    return reply

"""`cmdloom serve`, which is also the builtin of that name."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from cmdloom.agents.extras import require
from cmdloom.agents.server.address import Address, permitted_address
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.cli.streams import is_terminal, tell
from cmdloom.cli.wire import keep_output_reserved, reserved_input, reserved_output
from cmdloom.executable.invocation import report_nothing, translator
from cmdloom.executable.toolboxes import toolbox_settings
from cmdloom.i18n.messages import Message
from cmdloom.model.errors import UsageError
from cmdloom.model.global_options import TOKEN_VARIABLE
from cmdloom.running.context import Context

if TYPE_CHECKING:
    from cmdloom.agents.server.lifecycle import Transport


def serve(
    ctx: Context, http: bool, host: str | None, port: int | None, token: str | None, **for_toolbox: object
) -> None:
    if not http and (host is not None or port is not None):
        raise UsageError(Message("serve.needs_http", option="--port" if host is None else "--host"))
    address = permitted_address(host, port, token) if http else None
    require("mcp.server.request_state", "mcp")  # A module that the SDK's first major version lacks.
    if address:
        _over_http(ctx, address, token)
    else:
        _over_stdio(ctx)
    report_nothing(ctx)


def _over_stdio(ctx: Context) -> None:
    from cmdloom.agents.server.stdio import serve_stdio

    is_interactive = is_terminal(sys.stdin)
    with reserved_output() as sink, reserved_input() as source:
        keep_output_reserved()
        settings = toolbox_settings(ctx)
        if is_interactive:
            _announce(ctx, Message("serve.on_stdio", n=len(settings.tools(settings.index))))
        _run(ctx, settings, partial(serve_stdio, source=source, sink=sink))


def _over_http(ctx: Context, address: Address, token: str | None, **for_toolbox: object) -> None:
    from cmdloom.agents.server.http import serve_http

    settings = toolbox_settings(ctx)
    settings.seen_secrets.add([token or ""])
    with address.listen() as listener, reserved_input(), _without_token_variable():
        address = address._replace(port=listener.getsockname()[1])
        _announce(ctx, Message("serve.on_http", n=len(settings.tools(settings.index)), url=address.url))
        _run(ctx, settings, partial(serve_http, listener=listener, address=address, token=token))


@contextmanager
def _without_token_variable() -> Iterator[None]:
    """So that no handler's child process inherits the token."""
    token = os.environ.pop(TOKEN_VARIABLE, None)
    try:
        yield
    finally:
        if token is not None:
            os.environ[TOKEN_VARIABLE] = token


def _run(ctx: Context, settings: ToolboxSettings, transport: "Transport") -> None:
    from cmdloom.agents.server.lifecycle import ServerLifecycle
    from cmdloom.agents.server.protocol import ToolServer

    lifecycle = ServerLifecycle(ToolServer(settings), transport, lambda message: tell(translator(ctx).render(message)))
    lifecycle.run(lambda: ctx.terminated)


def _announce(ctx: Context, message: Message) -> None:
    if not ctx.options.get("quiet"):
        tell(translator(ctx).render(message))

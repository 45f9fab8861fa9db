"""`cmdloom tools` and `serve`, and the settings that they share with `agent`."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import partial
from types import SimpleNamespace
from typing import Any

from cmdloom.agents.extras import require
from cmdloom.agents.server.address import permitted_address
from cmdloom.agents.toolbox.box import Toolbox
from cmdloom.agents.toolbox.settings import ToolboxSettings, matching
from cmdloom.environment import is_terminal
from cmdloom.runtime.calls import configuration_for
from cmdloom.runtime.context import Context
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, did_you_mean, quoted, sentence
from cmdloom.runtime.model import TOKEN_VARIABLE
from cmdloom.terminal.call import agent_for
from cmdloom.terminal.console import tell
from cmdloom.terminal.wire import intercepted, keep_output_reserved, reserved_input, reserved_output
from cmdloom.tools.projects import report, report_nothing, translator
from cmdloom.tools.running import host

_TOOLBOX_OPTIONS = ("allow", "exclude", "destructive", "auto_approve", "workspace", "discover", "max_result", "audit")
_MOST_TOOLS = 128
"""The most that OpenAI's API takes in a request."""


def tools(ctx: Context, dialect: str, **for_toolbox: object) -> object:
    schemas = toolbox_settings(ctx, will_call=False).schemas(dialect)
    return report(ctx, schemas, [json.dumps(schemas, ensure_ascii=False, indent=2)])


def serve(
    ctx: Context, http: bool, host: str | None, port: int | None, token: str | None, **for_toolbox: object
) -> None:
    if not http and (host is not None or port is not None):
        raise UsageError(Message("serve.needs_http", option="--port" if host is None else "--host"))
    address = permitted_address(host, port, token) if http else None
    require("mcp.server.request_state", "mcp")  # A module that the SDK's first major version lacks.
    from cmdloom.agents.server.lifecycle import run_server, serve_stdio
    from cmdloom.agents.server.protocol import ToolServer

    say = translator(ctx)
    with ExitStack() as stack:
        if address:
            from cmdloom.agents.server.http import serve_http

            settings = toolbox_settings(ctx)
            settings.seen_secrets.add([token or ""])
            listener = stack.enter_context(address.listen())
            stack.enter_context(reserved_input())
            stack.enter_context(_without_token_variable())
            address = address._replace(port=listener.getsockname()[1])
            transport = partial(serve_http, listener=listener, address=address, token=token)
            notice = say("serve.on_http", n=len(settings.tools(settings.index)), url=address.url)
        else:
            is_interactive = is_terminal(sys.stdin)
            sink, source = stack.enter_context(reserved_output()), stack.enter_context(reserved_input())
            keep_output_reserved()
            settings = toolbox_settings(ctx)
            transport = partial(serve_stdio, source=source, sink=sink)
            notice = say("serve.on_stdio", n=len(settings.tools(settings.index))) if is_interactive else ""
        if notice and not ctx.options.get("quiet"):
            tell(notice)
        stack.enter_context(masked_streams(settings))
        run_server(ToolServer(settings), transport, lambda message: tell(say.render(message)), lambda: ctx.terminated)
    report_nothing(ctx)


def toolbox_settings(ctx: Context, will_call: bool = True) -> ToolboxSettings:
    with redirect_stdout(sys.stderr):  # Keep import-time output off stdout.
        engine, options, language = host(ctx, ctx.get("settings"), will_call, for_model=True)
    index = engine.index
    for name in ("allow", "exclude", "auto_approve"):
        for pattern in ctx.get(name) or ():
            if not matching(index, [pattern]):
                unmatched = Message("tool.unmatched", option="--" + name.replace("_", "-"), pattern=quoted(pattern))
                raise UsageError(sentence(unmatched, did_you_mean(pattern, index)))
    # The commands use the same model as `agent`. Its key does not follow them to another server.
    own = engine.tree.global_values(options)
    names = ("model",) if "base_url" in own else ("model", "base_url", "api", "api_key_env")
    model = {name: ctx.get(name) for name in names}
    agent, given = agent_for(engine, model | own), {name: ctx.get(name) for name in _TOOLBOX_OPTIONS}
    app = SimpleNamespace(_engine=engine)  # All that a toolbox takes from an `App`.
    settings = Toolbox(app, language=language, options=options, agent=agent, **given)._settings
    settings.may_abandon, settings.config = True, configuration_for(engine, options, for_model=True)
    if settings.config and settings.config.own_file:
        settings.workspace.reserve(settings.config.own_file.path)
    if will_call and settings.audit and (reason := settings.audit.append(b"")):
        raise UsageError(Message("audit.unwritable", path=str(settings.audit.path), reason=reason))
    if will_call and not settings.discover and (count := len(settings.tools(index))) > _MOST_TOOLS:
        settings.say.warn(Message("discover.suggested", count=count, limit=_MOST_TOOLS))
    if settings.allow is None and engine.manifest.wraps:
        settings.say.warn(Message("wrapped.needs_allow"))
    return settings


@contextmanager
def masked_streams(settings: ToolboxSettings) -> Iterator[None]:
    """Keep secrets out of what handlers print or log. A child process writes past this."""

    def write_masked(write: Callable[[Any], int], data: Any) -> int:
        masked = data
        for secrets in (settings.seen_secrets, *settings.engine.runs.secrets()):
            masked = secrets.mask(masked) if isinstance(masked, str) else secrets.mask_bytes(bytes(masked))
        write(masked)
        return len(data)

    settings.seen_secrets.update(settings.secrets())
    with ExitStack() as stack:
        for stream in {sys.stdout, sys.stderr}:
            stack.enter_context(intercepted(stream, write_masked))
        yield


@contextmanager
def _without_token_variable() -> Iterator[None]:
    """So that no handler's child process inherits the token."""
    token = os.environ.pop(TOKEN_VARIABLE, None)
    try:
        yield
    finally:
        if token is not None:
            os.environ[TOKEN_VARIABLE] = token

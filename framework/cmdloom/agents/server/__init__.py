"""A toolbox as an MCP server. Only this module and `address` can be imported without the `mcp` extra."""

import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from cmdloom.agents.extras import require
from cmdloom.agents.server.address import valid_token
from cmdloom.agents.toolbox.box import Toolbox
from cmdloom.runtime.errors import CallError, error_text


def mcp_app(
    box: Toolbox, *, token: str | None = None, origins: Iterable[str] = ()
) -> Callable[[Any, Any, Any], Awaitable[None]]:
    """An ASGI application that serves the toolbox at `/mcp`, with a health check at `/health`.

    `token` defaults to `CMDLOOM_SERVE_TOKEN`; without one, only loopback clients are served. `origins` are further
    values of the `Origin` header to accept, such as `https://app.example`.
    """
    if not isinstance(box, Toolbox):
        raise TypeError(f"box must be a Toolbox, not {type(box).__name__}")
    origins = [origins] if isinstance(origins, str) else list(origins)
    for origin in origins:
        if not re.fullmatch(r"[A-Za-z][\w+.-]*://[^/*\s]+", origin):
            raise ValueError(f"an origin must be a scheme and a host, such as https://app.example, not {origin!r}")
    try:
        token = valid_token(token)
        require("mcp.server.request_state", "mcp")
    except CallError as error:
        error.args = (error_text(error, box._settings.say),)
        raise
    from cmdloom.agents.server.http import McpApp

    box._settings.seen_secrets.add([token or ""])
    return McpApp(box._settings, token, origins)

"""Who may reach a server over HTTP."""

import hmac
from collections.abc import Iterable
from ipaddress import ip_address

from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cmdloom.agents.server.address import PATH
from cmdloom.agents.server.protocol import ToolServer
from cmdloom.model.global_options import TOKEN_VARIABLE

HEALTH_PATH = "/health"
LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")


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

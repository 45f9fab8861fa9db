"""Where an HTTP server may listen."""

import errno
import os
import re
import socket
from ipaddress import ip_address
from typing import NamedTuple

from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.messages import Message, os_reason, quoted
from cmdloom.runtime.model import TOKEN_VARIABLE

PATH = "/mcp"
_LOOPBACK, _DEFAULT_PORT = "127.0.0.1", 8000
_REASONS = {errno.EADDRINUSE: Message("serve.port_taken"), errno.EADDRNOTAVAIL: Message("serve.no_such_address")}


class Address(NamedTuple):
    host: str
    port: int

    @property
    def is_loopback(self) -> bool:
        """Host names are not resolved, since the result may change."""
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return False

    @property
    def name(self) -> str:
        """The host as written in a URL."""
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def url(self) -> str:
        return f"http://{self.name}:{self.port}{PATH}"

    def listen(self) -> socket.socket:
        try:
            family, kind, protocol, _, sockaddr = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)[0]
            # asyncio turns off Nagle's delay only on a socket that names its protocol.
            return socket.socket(family, kind, protocol, socket.create_server(sockaddr, family=family).detach())
        except (socket.gaierror, UnicodeError):
            reason: Message | str = Message("serve.no_such_address")
        except OSError as error:
            reason = _REASONS.get(error.errno or 0) or os_reason(error)
        raise CommandError(Message("serve.cannot_listen", address=quoted(f"{self.name}:{self.port}"), reason=reason))


def valid_token(given: str | None) -> str | None:
    """The given token, or else the variable's."""
    # Unlike elsewhere, an empty variable is an error: it must not mean an open server.
    token = os.environ.get(TOKEN_VARIABLE) if given is None else given
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise UsageError(Message("serve.bad_token"))
    return token


def permitted_address(host: str | None, port: int | None, token: str | None) -> Address:
    """Raises `UsageError` for an address that others could reach without a token."""
    token = valid_token(token)
    host = _LOOPBACK if host is None or host.lower() == "localhost" else host.removeprefix("[").removesuffix("]")
    address = Address(host, _DEFAULT_PORT if port is None else port)
    if not (address.is_loopback or token):
        raise UsageError(Message("serve.needs_token", host=quoted(host), env=TOKEN_VARIABLE))
    return address

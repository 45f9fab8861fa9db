"""The model server's URL and API key."""

import os
import re
from contextlib import suppress
from ipaddress import ip_address
from string import punctuation
from urllib.parse import quote, unquote, urlsplit

from cmdloom.i18n.messages import Message
from cmdloom.model.errors import UsageError

_OPENAI_URL = "https://api.openai.com/v1"
_MIN_KEY_LENGTH = 8
_KEY_IN_QUERY = re.compile(r"(?:key|token|secret|password|sig|signature|code)=([^&]*)", re.IGNORECASE)


class Endpoint:
    """Raises `UsageError` unless `base_url` or the environment names a server."""

    def __init__(self, base_url: str | None) -> None:
        self.key = os.environ.get("OPENAI_API_KEY", "").strip()
        # An empty address is a mistake, such as an unset shell variable, and must not mean the hosted service.
        named = os.environ.get("OPENAI_BASE_URL") if base_url is None else base_url
        if named is None and not self.key:
            raise UsageError(Message("model.no_endpoint"))
        address = _OPENAI_URL if named is None else named.strip()
        if not _is_http_url(address):
            raise UsageError(Message("model.bad_url", name="OPENAI_BASE_URL" if base_url is None else "--base-url"))
        if not (self.key.isascii() and self.key.isprintable()):
            raise UsageError(Message("model.bad_key"))
        self._parts = urlsplit(address)
        self.url = self._parts._replace(query="", fragment="").geturl()
        """Without the query, so that a path can be appended."""
        self.query = quote(self._parts.query, safe=punctuation)

    def __str__(self) -> str:
        """Without a password or a query, which may hold a key."""
        return f"{self._parts.scheme}://{self._parts.netloc.rpartition('@')[2]}{self._parts.path}"

    @property
    def secrets(self) -> list[str]:
        """Omits short placeholder keys such as `none`: masking them would garble ordinary words."""
        in_url = [self._parts.password or "", *_KEY_IN_QUERY.findall(self.query)]
        return [text for text in (self.key, *in_url, *map(unquote, in_url)) if len(text) >= _MIN_KEY_LENGTH]

    @property
    def is_openai(self) -> bool:
        return (self._parts.hostname or "").endswith(("api.openai.com", ".openai.azure.com"))

    @property
    def is_local(self) -> bool:
        with suppress(ValueError):
            return ip_address(self._parts.hostname or "").is_loopback
        return self._parts.hostname == "localhost"


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False

"""The model server: its URL and API key, and the fields that a user adds to each request."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from math import inf
from string import punctuation
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message

_OPENAI_URL = "https://api.openai.com/v1"
_MIN_KEY_LENGTH = 8
_KEY_IN_QUERY = re.compile(r"(?:key|token|secret|password|sig|signature|code)=([^&]*)", re.IGNORECASE)
RESERVED_FIELDS = ("model", "messages", "input", "tools", "stream")
"""The client sets these, or depends on their defaults."""
_CHAT_ONLY_FIELDS = """
    audio frequency_penalty logit_bias logprobs max_completion_tokens max_tokens modalities n prediction
    presence_penalty response_format seed stop verbosity web_search_options
"""


class Endpoint:
    """Raises `UsageError` unless the arguments or the environment name a server."""

    def __init__(self, base_url: str | None, key: str | None = None) -> None:
        self._openai_key = os.environ.get("OPENAI_API_KEY", "").strip()
        self.is_key_given = key is not None
        self.key = self._openai_key if key is None else key.strip()
        # An empty address is a mistake, such as an unset shell variable, and must not mean the hosted service.
        named = os.environ.get("OPENAI_BASE_URL") if base_url is None else base_url
        if named is None and not self.key:
            raise UsageError(Message("model.no_endpoint"))
        address = _OPENAI_URL if named is None else named.strip()
        if not _is_http_url(address):
            raise UsageError(Message("model.bad_url", name="OPENAI_BASE_URL" if base_url is None else "--base-url"))
        self._parts = urlsplit(address)
        self.is_openai = self._parts.scheme == "https" and f".{self._parts.hostname}".endswith(".api.openai.com")
        # The path counts, since a gateway has one for each provider.
        self.gets_openai_settings = self.is_openai or _base(address) == _base(os.environ.get("OPENAI_BASE_URL", ""))
        """Whether the server may get what the `OPENAI_` variables hold."""
        if not (self.is_key_given or self.gets_openai_settings):
            self.key = ""
        if not (self.key.isascii() and self.key.isprintable()):
            raise UsageError(Message("model.bad_named_key" if self.is_key_given else "model.bad_key"))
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
        found = (self.key, self._openai_key, *in_url, *map(unquote, in_url))
        return [text for text in found if len(text) >= _MIN_KEY_LENGTH]

    @property
    def is_azure(self) -> bool:
        return (self._parts.hostname or "").endswith(".openai.azure.com")

    @property
    def is_local(self) -> bool:
        with suppress(ValueError):
            return ip_address(self._parts.hostname or "").is_loopback
        return self._parts.hostname == "localhost"


class RequestFields:
    """Raises `ValueError` for a value that no server could take."""

    def __init__(self, temperature: float | None, max_tokens: int | None, extra: Mapping[str, Any] | None) -> None:
        if temperature is not None and not (_is_number(temperature, int | float) and 0 <= temperature < inf):
            raise ValueError(f"temperature must be a number that is at least 0, not {temperature!r}")
        if max_tokens is not None and not (_is_number(max_tokens, int) and max_tokens >= 1):
            raise ValueError(f"max_tokens must be a whole number that is at least 1, not {max_tokens!r}")
        if not isinstance(extra, Mapping | None):
            raise ValueError(f"extra must be a mapping, not a {type(extra).__name__}")
        try:
            self._extra: dict[str, Any] = json.loads(json.dumps(dict(extra or {}), allow_nan=False))
        except (TypeError, ValueError, RecursionError) as error:
            raise ValueError(f"extra must be JSON data: {error}") from None
        if reserved := [name for name in RESERVED_FIELDS if name in self._extra]:
            raise ValueError(f"extra can't set {reserved[0]!r}")
        self._temperature = temperature
        self._max_tokens = max_tokens

    def default_api(self, endpoint: Endpoint) -> str:
        needs_chat = self._extra.keys() & _CHAT_ONLY_FIELDS.split()
        return "responses" if endpoint.is_openai and not needs_chat else "chat"

    def as_json(self, api: str, endpoint: Endpoint) -> dict[str, Any]:
        """OpenAI's reasoning models reject `max_tokens`, and many other servers ignore the newer name."""
        limit = "max_completion_tokens" if endpoint.is_openai or endpoint.is_azure else "max_tokens"
        fields: dict[str, Any] = {"temperature": self._temperature}
        extra = dict(self._extra)
        if api == "responses":
            limit = "max_output_tokens"
            fields["store"] = False
            if "reasoning_effort" in extra and isinstance(reasoning := extra.get("reasoning", {}), dict):
                extra["reasoning"] = {"effort": extra.pop("reasoning_effort")} | reasoning
        fields[limit] = self._max_tokens
        return {name: value for name, value in fields.items() if value is not None} | extra


def key_in(variable: str | None) -> str | None:
    """For `--api-key-env`. The error does not quote the name, which may be the key itself, passed by mistake."""
    if variable is not None and not os.environ.get(variable, "").strip():
        raise UsageError(Message("model.unset_key"))
    return None if variable is None else os.environ[variable]


def _base(address: str) -> str:
    return address.strip().partition("?")[0].rstrip("/")


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _is_number(value: object, kind: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)

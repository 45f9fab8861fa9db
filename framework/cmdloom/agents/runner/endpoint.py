"""The model server: its URL and API key, and a request to it, with error messages and waits that can be cancelled."""

import json
import os
import re
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from inspect import signature
from ipaddress import ip_address
from math import inf
from string import punctuation
from threading import Thread
from time import monotonic
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlsplit

from cmdloom.agents.runner.chat import error_words
from cmdloom.agents.toolbox.box import POLL_SECONDS, settle
from cmdloom.agents.toolbox.results import sendable
from cmdloom.runtime.errors import CommandError, UsageError, describe_exception
from cmdloom.runtime.masking import Secrets
from cmdloom.runtime.messages import Message, escape_controls
from cmdloom.runtime.state import cancelled_error

_OPENAI_URL = "https://api.openai.com/v1"
_MIN_KEY_LENGTH = 8
_KEY_IN_QUERY = re.compile(r"(?:key|token|secret|password|sig|signature|code)=([^&]*)", re.IGNORECASE)
_GRACE_SECONDS = 5
_MAX_REASON = 400
_PLAIN_HEADERS = ("host", "accept", "content-", "user-agent", "authorization", "x-stainless-")
_T = TypeVar("_T")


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
        self.is_azure = (self._parts.hostname or "").endswith(".openai.azure.com")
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
    def is_local(self) -> bool:
        with suppress(ValueError):
            return ip_address(self._parts.hostname or "").is_loopback
        return self._parts.hostname == "localhost"

    def sanitized(self, reason: object) -> str:
        """One short, escaped line, masked because a server may echo the key."""
        secrets = Secrets()
        secrets.add(self.secrets)
        line = " ".join(secrets.mask(sendable(str(reason))).split())
        return escape_controls(line[:_MAX_REASON]) + "..." * (len(line) > _MAX_REASON)

    def reason_of(self, body: str) -> str:
        """The message in an error's body, or else the body."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            body = error_words(json.loads(body)["error"]) or body
        return self.sanitized(body)


class Waiter:
    """Polls, because a signal handler can't take a lock, and a long wait on Windows ignores Ctrl-C."""

    cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise cancelled_error()

    def call(self, work: Callable[[], _T], is_late: Callable[[], bool] = lambda: False) -> _T:
        """Do `work` on a thread that is abandoned after a cancellation or a `TimeoutError`."""
        outcome: Future[_T] = Future()
        self.check()
        Thread(target=copy_context().run, args=(settle, outcome, work), name="cmdloom-model", daemon=True).start()
        while not (self.cancelled or outcome.done() or is_late()):
            wait([outcome], POLL_SECONDS)
        self.check()
        return outcome.result(timeout=0)


class Request:
    """One request through the `openai` package, which calls these HTTP hooks for each of its tries."""

    tries = 0
    _refusal: Any = None
    """The latest try's response, if that is an error."""
    _is_abandoned = False
    _deadline = inf

    def __init__(self, endpoint: Endpoint, timeout: float, waiter: Waiter, on_retry: Callable[[Message], None]) -> None:
        self._endpoint, self._timeout, self._waiter, self._on_retry = endpoint, timeout, waiter, on_retry

    def send(self, openai: Any, post: Callable[[Any], str]) -> str:
        """Call `post` with the package's client; raises `CommandError`."""
        try:
            # The library's timeout restarts with each byte, so a slow stream never reaches it.
            return self._waiter.call(lambda: self._connect(openai, post), lambda: monotonic() > self._deadline)
        except Exception as error:  # Also a host name, a proxy or a certificate file that the library can't use.
            self._waiter.check()
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else describe_exception(error)
            refusal = error.response if isinstance(error, openai.APIStatusError) else None
            is_late = isinstance(error, openai.APITimeoutError | TimeoutError)
            reason = self._failure(refusal, is_late, self._endpoint.sanitized(cause or error))
            gave_up = Message("model.gave_up", reason=reason, n=self.tries)
            raise CommandError(gave_up if self.tries > 1 else reason) from None
        finally:
            self._is_abandoned = True

    def _connect(self, openai: Any, post: Callable[[Any], str]) -> str:
        """One connection per request, so an abandoned request leaves nothing to close."""
        endpoint, key = self._endpoint, self._endpoint.key or "none"
        # Bypass proxies for localhost, except with TLS, which needs the environment's certificates.
        is_direct = endpoint.is_local and endpoint.url.startswith("http:")
        # A custom header would otherwise replace the key.
        is_replaceable = endpoint.gets_openai_settings and not endpoint.is_key_given
        hooks = {"request": [self._sending], "response": [self._received]}
        with openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_direct, event_hooks=hooks) as http:
            client = openai.OpenAI(
                base_url=endpoint.url,
                api_key=key,
                default_headers={} if is_replaceable else {"Authorization": f"Bearer {key}"},
                timeout=self._timeout,
                http_client=http,
                **({"on_retry": self._announce} if "on_retry" in signature(openai.OpenAI).parameters else {}),
            )
            return post(client)

    def _check(self) -> None:
        """The library's pause can't be cut short, but no try may follow it once nobody waits."""
        if self._is_abandoned or self._waiter.cancelled:
            raise cancelled_error()

    def _sending(self, sent: Any) -> None:
        self._check()
        self.tries, self._refusal, self._deadline = self.tries + 1, None, monotonic() + self._timeout + _GRACE_SECONDS
        if self._endpoint.query:  # The library's `default_query` would respell it.
            sent.url = sent.url.copy_with(query=self._endpoint.query.encode())
        if not self._endpoint.gets_openai_settings:  # The library adds headers from the environment.
            for name in [name for name in sent.headers if not name.lower().startswith(_PLAIN_HEADERS)]:
                del sent.headers[name]

    def _received(self, response: Any) -> None:
        if not response.is_success:
            response.read()
            self._refusal, self._deadline = response, inf

    def _announce(self, retry: Any) -> None:
        self._check()
        reason = self._failure(self._refusal, retry.reason == "timeout", Message("model.no_connection"))
        self._on_retry(Message("model.retrying", reason=reason, seconds=f"{round(retry.planned_delay, 1):g}"))

    def _failure(self, response: Any, is_late: bool, cause: object) -> Message:
        endpoint, url = self._endpoint, str(self._endpoint)
        if is_late:
            return Message("model.timed_out", url=url, seconds=f"{self._timeout:g}")
        if response is None:
            return Message("model.unreachable", url=url, reason=cause)
        if response.is_redirect:
            target = response.headers.get("location", "").partition("?")[0]
            return Message("model.redirected", url=url, target=endpoint.sanitized(target))
        reason = endpoint.reason_of(response.text.strip() or response.reason_phrase)
        if response.status_code == 401:
            wrong = Message("model.wrong_named_key" if endpoint.is_key_given else "model.wrong_key")
            key = wrong if endpoint.key else Message("model.needs_key")
            return Message("model.unauthorized", url=url, key=key, reason=reason)
        if response.status_code == 404:
            return Message("model.not_found", url=url, reason=reason)
        return Message("model.status", url=url, status=response.status_code, reason=reason)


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

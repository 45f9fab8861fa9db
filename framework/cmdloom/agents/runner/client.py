"""A client for any Chat Completions server, with retries, error messages and waits that can be cancelled."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from copy import copy
from functools import cached_property
from math import inf
from threading import Lock, Thread
from time import monotonic
from typing import Any, Self, TypeVar

from cmdloom.agents.extras import require
from cmdloom.agents.runner.chat import Reply, TokenUsage, read_reply, read_usage
from cmdloom.agents.runner.endpoint import Endpoint, RequestFields
from cmdloom.agents.toolbox.results import sendable
from cmdloom.runtime.errors import CommandError, describe_exception
from cmdloom.runtime.messages import Message, escape_controls
from cmdloom.runtime.resolver import Secrets
from cmdloom.runtime.state import RunState, cancelled_error

_RETRY_SECONDS = (1.0, 4.0)
_MAX_PAUSE = 60
_GRACE_SECONDS = 5
_MAX_REASON = 400
_PLAIN_HEADERS = ("host", "accept", "content-", "user-agent", "authorization", "x-stainless-")
_POLL_SECONDS = 0.05
_T = TypeVar("_T")


class ModelClient:
    """A model on the server at `base_url`, or on the one that `OPENAI_BASE_URL` or `OPENAI_API_KEY` names.

    The server gets `api_key`. Without one, only OpenAI and `OPENAI_BASE_URL` get `OPENAI_API_KEY`.

    Nothing is imported, checked or contacted before the first request. Any thread may use it.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float = 300,
        temperature: float | None = None,
        max_tokens: int | None = None,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        if not timeout > 0:
            raise ValueError(f"timeout must be above 0, not {timeout!r}")
        self.model = model
        self._api = ChatApi(base_url, api_key, timeout, RequestFields(temperature, max_tokens, extra))
        self._waiter = Waiter()

    @property
    def usage(self) -> TokenUsage:
        """The tokens of all replies so far, as the server reported them."""
        return self._api.usage

    def chat_completion(self, messages: Sequence[Mapping[str, Any]]) -> str:
        """The text of the model's reply, which may be empty; raises `UsageError` or `CommandError`."""
        return str(self._api.reply(self.model, messages, [], self._waiter).message["content"])

    def _stopped_with(self, run: RunState) -> Self:
        """A copy whose requests stop when `run` is cancelled."""
        client = copy(self)
        client._waiter = Waiter()
        run.on_cancel(client._waiter.cancel)
        return client


class Waiter:
    """Polls, because a signal handler can't take a lock, and a long wait on Windows ignores Ctrl-C."""

    cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise cancelled_error()

    def sleep(self, seconds: float) -> None:
        self._wait(Future(), seconds)

    def call(self, work: Callable[[], _T], seconds: float = inf) -> _T:
        """Do `work` on a thread that is abandoned after a cancellation or a `TimeoutError`."""
        outcome: Future[_T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        self.check()
        Thread(target=run, name="cmdloom-model", daemon=True).start()
        self._wait(outcome, seconds)
        return outcome.result(timeout=0)

    def _wait(self, outcome: Future[Any], seconds: float) -> None:
        deadline = monotonic() + seconds
        while not (self.cancelled or outcome.done()) and (left := deadline - monotonic()) > 0:
            wait([outcome], min(left, _POLL_SECONDS))
        self.check()


class ChatApi:
    """Nothing is imported, checked or contacted before `prepare` or the first request."""

    def __init__(self, base_url: str | None, key: str | None, timeout: float, fields: RequestFields) -> None:
        self.usage = TokenUsage()
        self._usage_lock = Lock()
        self._fields = fields
        self._base_url, self._key = base_url, key
        self._timeout = timeout

    @cached_property
    def endpoint(self) -> Endpoint:
        return Endpoint(self._base_url, self._key)

    def prepare(self, waiter: Waiter) -> Any:
        """Validate the endpoint and import `openai`, which is slow and so can be cancelled."""
        _ = self.endpoint
        return waiter.call(lambda: require("openai", "agent"))

    def reply(
        self,
        model: str,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[Mapping[str, Any]],
        waiter: Waiter,
        on_retry: Callable[[Message], None] | None = None,
    ) -> Reply:
        """Retries here, because the library's pauses can't be shown or cancelled."""
        openai = self.prepare(waiter)
        request: dict[str, Any] = {"model": model, "messages": list(messages)}
        request |= {"tools": list(tools)} if tools else {}
        request["extra_body"] = self._fields.as_json(self.endpoint.is_openai)
        request = json.loads(sendable(json.dumps(request, ensure_ascii=False)))
        tries = 1
        while True:
            try:
                return self._try_once(openai, request, waiter)
            except _Retryable as failure:
                if tries > len(_RETRY_SECONDS) or (failure.pause or 0) > _MAX_PAUSE:
                    raise CommandError(Message("model.gave_up", reason=failure.args[0], n=tries)) from None
                pause = _RETRY_SECONDS[tries - 1] if failure.pause is None else failure.pause
                if on_retry:
                    on_retry(Message("model.retrying", reason=failure.args[0], seconds=f"{pause:g}"))
                waiter.sleep(pause)
                tries += 1

    def _try_once(self, openai: Any, request: dict[str, Any], waiter: Waiter) -> Reply:
        url = str(self.endpoint)
        try:
            # The library's timeout restarts with each byte, so a slow stream never reaches it.
            text = waiter.call(lambda: self._post(openai, request), self._timeout + _GRACE_SECONDS)
        except (openai.APITimeoutError, TimeoutError):
            raise _Retryable(Message("model.timed_out", url=url, seconds=f"{self._timeout:g}")) from None
        except openai.APIConnectionError as error:
            reason = self._sanitized(error.__cause__ or error)
            raise _Retryable(Message("model.unreachable", url=url, reason=reason)) from None
        except openai.APIStatusError as error:
            raise self._http_error(error.response) from None
        except Exception as error:  # Such as a host name, a proxy or a certificate file that the library can't use.
            waiter.check()
            reason = self._sanitized(describe_exception(error))
            raise CommandError(Message("model.unreachable", url=url, reason=reason)) from None
        try:
            return self._read(json.loads(text), request["messages"])
        except (ValueError, RecursionError):
            reason = self._sanitized(_error_words(text))
            raise CommandError(Message("model.not_a_reply", url=url, reason=reason)) from None

    def _read(self, body: Any, earlier: Sequence[Mapping[str, Any]]) -> Reply:
        with self._usage_lock:
            self.usage += read_usage(body)
        if ended := _early_end(body):
            (finish, words), url = ended, str(self.endpoint)
            problem = Message("model.failed", url=url) if finish == "error" else Message("model.filtered", url=url)
            said = Message("model.says", problem=problem, reason=self._sanitized(words))
            raise CommandError(said if words else problem)
        return read_reply(body, earlier)

    def _post(self, openai: Any, request: dict[str, Any]) -> str:
        """One connection per request, so an abandoned request leaves nothing to close."""
        endpoint = self.endpoint
        # Bypass proxies for localhost, except with TLS, which needs the environment's certificates.
        is_direct = endpoint.is_local and endpoint.url.startswith("http:")

        def add_query(sent: Any) -> None:
            """The library's `default_query` would respell the query."""
            sent.url = sent.url.copy_with(query=endpoint.query.encode())

        def drop_settings(sent: Any) -> None:
            """The library adds an organization, a project and custom headers from the environment."""
            for name in [name for name in sent.headers if not name.lower().startswith(_PLAIN_HEADERS)]:
                del sent.headers[name]

        hooks = {"request": [add_query] * bool(endpoint.query) + [drop_settings] * (not endpoint.gets_openai_settings)}
        key = endpoint.key or "none"
        # A custom header would otherwise replace the key.
        is_replaceable = endpoint.gets_openai_settings and not endpoint.is_key_given
        with openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_direct, event_hooks=hooks) as http:
            client = openai.OpenAI(
                base_url=endpoint.url,
                api_key=key,
                default_headers={} if is_replaceable else {"Authorization": f"Bearer {key}"},
                timeout=self._timeout,
                max_retries=0,
                http_client=http,
            )
            return str(client.chat.completions.with_raw_response.create(**request).http_response.text)

    def _http_error(self, response: Any) -> CommandError:
        url, status = str(self.endpoint), response.status_code
        if response.is_redirect:
            target = response.headers.get("location", "").partition("?")[0]
            return CommandError(Message("model.redirected", url=url, target=self._sanitized(target)))
        reason = self._sanitized(_error_words(response.text) or response.reason_phrase)
        if status == 401:
            wrong = Message("model.wrong_named_key" if self.endpoint.is_key_given else "model.wrong_key")
            key = wrong if self.endpoint.key else Message("model.needs_key")
            return CommandError(Message("model.unauthorized", url=url, key=key, reason=reason))
        if status == 404:
            return CommandError(Message("model.not_found", url=url, reason=reason))
        answered = Message("model.status", url=url, status=status, reason=reason)
        if status in (408, 409, 429) or status >= 500:
            return _Retryable(answered, _pause(response.headers.get("retry-after", "")))
        return CommandError(answered)

    def _sanitized(self, reason: object) -> str:
        """One short, escaped line, masked because a server may echo the key."""
        secrets = Secrets()
        secrets.add(self.endpoint.secrets)
        line = " ".join(secrets.mask(sendable(str(reason))).split())
        return escape_controls(line[:_MAX_REASON]) + "..." * (len(line) > _MAX_REASON)


def _error_words(body: str) -> str:
    """The message in an error's body, or else the body."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return _words(json.loads(body)["error"]) or body.strip()
    return body.strip()


def _early_end(body: Any) -> tuple[str, str] | None:
    """The `finish_reason` and the server's words, if a reply with status 200 is only a fragment."""
    match body:
        case {"choices": [{"finish_reason": "error" | "content_filter" as finish} as choice, *_]}:
            message, native = choice.get("message"), choice.get("native_finish_reason")
            said = (
                _words(choice.get("error") or body.get("error")),
                message.get("refusal") if isinstance(message, dict) else None,
                _filtered_categories(choice.get("content_filter_results")),
                native if native != finish else None,
            )
            return finish, "; ".join(str(each) for each in said if each)
    return None


def _words(error: Any) -> str:
    """A gateway such as OpenRouter has a general message, and the provider's own in `metadata.raw`."""
    if not isinstance(error, dict):
        return _text(error)
    metadata = error.get("metadata")
    parts = (error.get("message"), metadata.get("raw") if isinstance(metadata, dict) else None)
    return ": ".join(_text(part) for part in parts if part) or _text(error)


def _text(value: Any) -> str:
    if not value:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _filtered_categories(results: Any) -> str:
    categories = results.items() if isinstance(results, dict) else ()
    return ", ".join(name for name, result in categories if isinstance(result, dict) and result.get("filtered"))


class _Retryable(CommandError):
    def __init__(self, message: Message, pause: float | None = None) -> None:
        super().__init__(message)
        self.pause = pause


def _pause(retry_after: str) -> float | None:
    with suppress(ValueError):
        return seconds if (seconds := float(retry_after)) >= 0 else None
    return None

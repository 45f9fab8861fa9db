"""A model behind the `openai` package's client, with error messages and waits that can be cancelled."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from copy import copy
from functools import cached_property
from inspect import signature
from math import inf
from threading import Lock, Thread
from time import monotonic
from typing import Any, Literal, Self, TypeVar

from cmdloom.agents.extras import require
from cmdloom.agents.runner.chat import OUTPUT_FIELD, Reply, TokenUsage, read_reply, read_usage
from cmdloom.agents.runner.endpoint import Endpoint, RequestFields
from cmdloom.agents.runner.responses import as_completion, as_input
from cmdloom.agents.toolbox.results import sendable
from cmdloom.runtime.errors import CommandError, describe_exception
from cmdloom.runtime.messages import Message, escape_controls
from cmdloom.runtime.resolver import Secrets
from cmdloom.runtime.state import RunState, cancelled_error

Api = Literal["chat", "responses"]
_GRACE_SECONDS = 5
_MAX_REASON = 400
_PLAIN_HEADERS = ("host", "accept", "content-", "user-agent", "authorization", "x-stainless-")
_POLL_SECONDS = 0.05
_T = TypeVar("_T")


class ModelClient:
    """A model on the server at `base_url`, or on the one that `OPENAI_BASE_URL` or `OPENAI_API_KEY` names.

    The server gets `api_key`. Without one, only OpenAI and `OPENAI_BASE_URL` get `OPENAI_API_KEY`.
    The default `api` is `responses` for OpenAI, and `chat` for any other server.

    Nothing is imported, checked or contacted before the first request. Any thread may use it.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        api: Api | None = None,
        api_key: str | None = None,
        timeout: float = 300,
        temperature: float | None = None,
        max_tokens: int | None = None,
        extra: Mapping[str, Any] | None = None,
    ) -> None:
        if not timeout > 0:
            raise ValueError(f"timeout must be above 0, not {timeout!r}")
        if api not in (None, "chat", "responses"):
            raise ValueError(f"api must be 'chat' or 'responses', not {api!r}")
        self.model = model
        self._server = Server(base_url, api, api_key, timeout, RequestFields(temperature, max_tokens, extra))
        self._waiter = Waiter()

    @property
    def usage(self) -> TokenUsage:
        """The tokens of all replies so far, as the server reported them."""
        return self._server.usage

    def chat_completion(self, messages: Sequence[Mapping[str, Any]]) -> str:
        """The text of the model's reply, which may be empty; raises `UsageError` or `CommandError`."""
        return str(self._server.reply(self.model, messages, [], self._waiter).message["content"])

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

    def call(self, work: Callable[[], _T], is_late: Callable[[], bool] = lambda: False) -> _T:
        """Do `work` on a thread that is abandoned after a cancellation or a `TimeoutError`."""
        outcome: Future[_T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        self.check()
        Thread(target=copy_context().run, args=(run,), name="cmdloom-model", daemon=True).start()
        while not (self.cancelled or outcome.done() or is_late()):
            wait([outcome], _POLL_SECONDS)
        self.check()
        return outcome.result(timeout=0)


class Server:
    """Nothing is imported, checked or contacted before `prepare` or the first request."""

    def __init__(
        self, base_url: str | None, api: Api | None, key: str | None, timeout: float, fields: RequestFields
    ) -> None:
        self.usage = TokenUsage()
        self._usage_lock = Lock()
        self._include = {"include": ["reasoning.encrypted_content"]}
        self._base_url, self._api, self._key, self._timeout, self._fields = base_url, api, key, timeout, fields

    @cached_property
    def endpoint(self) -> Endpoint:
        return Endpoint(self._base_url, self._key)

    @property
    def api(self) -> str:
        return self._api or self._fields.default_api(self.endpoint)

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
        on_retry: Callable[[Message], None] = lambda notice: None,
    ) -> Reply:
        request: dict[str, Any] = {"model": model, "extra_body": self._fields.as_json(self.api, self.endpoint)}
        request |= {"tools": list(tools)} if tools else {}
        if self.api == "responses":
            request["input"] = list(as_input(messages, model))
        else:
            request["messages"] = [{key: each[key] for key in each if key != OUTPUT_FIELD} for each in messages]
        text = self._send(json.loads(sendable(json.dumps(request, ensure_ascii=False))), waiter, on_retry)
        try:
            body = json.loads(text)
            with self._usage_lock:
                self.usage += read_usage(body)
            return self._read(as_completion(body, model) if self.api == "responses" else body, messages)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            url, reason = str(self.endpoint), self._sanitized(_error_words(text))
            raise CommandError(Message("model.not_a_reply", url=url, reason=reason)) from None

    def _read(self, body: Any, earlier: Sequence[Mapping[str, Any]]) -> Reply:
        if ended := _early_end(body):
            (finish, words), url = ended, str(self.endpoint)
            problem = Message("model.failed", url=url) if finish == "error" else Message("model.filtered", url=url)
            said = Message("model.says", problem=problem, reason=self._sanitized(words))
            raise CommandError(said if words else problem)
        return read_reply(body, earlier)

    def _send(self, request: dict[str, Any], waiter: Waiter, on_retry: Callable[[Message], None]) -> str:
        openai, tries = self.prepare(waiter), _Tries(self.endpoint, self._timeout, waiter)

        def announce(retry: Any) -> None:
            tries.check()
            reason = self._failure(tries.refusal, retry.reason == "timeout", Message("model.no_connection"))
            on_retry(Message("model.retrying", reason=reason, seconds=f"{round(retry.planned_delay, 1):g}"))

        try:
            return waiter.call(lambda: self._post(openai, request, tries, announce), tries.is_late)
        except Exception as error:  # Also a host name, a proxy or a certificate file that the library can't use.
            waiter.check()
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else describe_exception(error)
            refusal = error.response if isinstance(error, openai.APIStatusError) else None
            is_late = isinstance(error, openai.APITimeoutError | TimeoutError)
            reason = self._failure(refusal, is_late, self._sanitized(cause or error))
            gave_up = Message("model.gave_up", reason=reason, n=tries.count)
            raise CommandError(gave_up if tries.count > 1 else reason) from None
        finally:
            tries.is_abandoned = True

    def _post(self, openai: Any, request: dict[str, Any], tries: "_Tries", announce: Callable[[Any], None]) -> str:
        """One connection per request, so an abandoned request leaves nothing to close."""
        endpoint, key = self.endpoint, self.endpoint.key or "none"
        # Bypass proxies for localhost, except with TLS, which needs the environment's certificates.
        is_direct = endpoint.is_local and endpoint.url.startswith("http:")
        # A custom header would otherwise replace the key.
        is_replaceable = endpoint.gets_openai_settings and not endpoint.is_key_given
        hooks = {"request": [tries.sending], "response": [tries.received]}
        with openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_direct, event_hooks=hooks) as http:
            client = openai.OpenAI(
                base_url=endpoint.url,
                api_key=key,
                default_headers={} if is_replaceable else {"Authorization": f"Bearer {key}"},
                timeout=self._timeout,
                http_client=http,
                **({"on_retry": announce} if "on_retry" in signature(openai.OpenAI).parameters else {}),
            )
            if self.api == "chat":
                return str(client.chat.completions.with_raw_response.create(**request).http_response.text)
            create, include = client.responses.with_raw_response.create, self._include
            try:
                return str(create(**request, **include).http_response.text)
            except openai.BadRequestError as error:
                if not (include and error.param == "include"):
                    raise
            self._include, tries.count = {}, 0  # A model that does not reason may refuse to be asked for that.
            return str(create(**request).http_response.text)

    def _failure(self, response: Any, is_late: bool, cause: object) -> Message:
        url = str(self.endpoint)
        if is_late:
            return Message("model.timed_out", url=url, seconds=f"{self._timeout:g}")
        if response is None:
            return Message("model.unreachable", url=url, reason=cause)
        if response.is_redirect:
            target = response.headers.get("location", "").partition("?")[0]
            return Message("model.redirected", url=url, target=self._sanitized(target))
        reason = self._sanitized(_error_words(response.text) or response.reason_phrase)
        if response.status_code == 401:
            wrong = Message("model.wrong_named_key" if self.endpoint.is_key_given else "model.wrong_key")
            key = wrong if self.endpoint.key else Message("model.needs_key")
            return Message("model.unauthorized", url=url, key=key, reason=reason)
        if response.status_code == 404:
            return Message("model.not_found", url=url, reason=reason)
        return Message("model.status", url=url, status=response.status_code, reason=reason)

    def _sanitized(self, reason: object) -> str:
        """One short, escaped line, masked because a server may echo the key."""
        secrets = Secrets()
        secrets.add(self.endpoint.secrets)
        line = " ".join(secrets.mask(sendable(str(reason))).split())
        return escape_controls(line[:_MAX_REASON]) + "..." * (len(line) > _MAX_REASON)


class _Tries:
    """The HTTP hooks of one request, which the library calls for each of its tries."""

    count = 0
    refusal: Any = None
    """The latest try's response, if that is an error."""
    is_abandoned = False
    _deadline = inf

    def __init__(self, endpoint: Endpoint, timeout: float, waiter: Waiter) -> None:
        self._endpoint, self._timeout, self._waiter = endpoint, timeout, waiter

    def check(self) -> None:
        """The library's pause can't be cut short, but no try may follow it once nobody waits."""
        if self.is_abandoned or self._waiter.cancelled:
            raise cancelled_error()

    def is_late(self) -> bool:
        """The library's timeout restarts with each byte, so a slow stream never reaches it."""
        return monotonic() > self._deadline

    def sending(self, sent: Any) -> None:
        self.check()
        self.count, self.refusal, self._deadline = self.count + 1, None, monotonic() + self._timeout + _GRACE_SECONDS
        if self._endpoint.query:  # The library's `default_query` would respell it.
            sent.url = sent.url.copy_with(query=self._endpoint.query.encode())
        if not self._endpoint.gets_openai_settings:  # The library adds headers from the environment.
            for name in [name for name in sent.headers if not name.lower().startswith(_PLAIN_HEADERS)]:
                del sent.headers[name]

    def received(self, response: Any) -> None:
        if not response.is_success:
            response.read()
            self.refusal, self._deadline = response, inf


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

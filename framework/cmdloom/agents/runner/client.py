"""A model on a server: the fields of its requests, and its replies."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache
from math import inf
from typing import Any, Literal, Self

from cmdloom.agents.extras import require
from cmdloom.agents.runner import chat
from cmdloom.agents.runner.chat import OUTPUT_FIELD, Reply, TokenUsage
from cmdloom.agents.runner.endpoint import Endpoint, Request, Waiter
from cmdloom.agents.toolbox.results import sendable_data
from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.messages import Message
from cmdloom.runtime.state import RunState

Api = Literal["chat", "responses"]
RESERVED_FIELDS = ("model", "messages", "input", "tools", "stream")
"""The client sets these, or depends on their defaults."""
_CHAT_ONLY_FIELDS = """
    audio frequency_penalty logit_bias logprobs max_completion_tokens max_tokens modalities n prediction
    presence_penalty response_format seed stop verbosity web_search_options
"""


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
        self.model = model
        self._chosen_api, self._timeout, self._temperature, self._max_tokens = api, timeout, temperature, max_tokens
        self._waiter = Waiter()
        # A client's copies share these.
        self._endpoint = cache(lambda: Endpoint(base_url, api_key))
        self._include = {"include": ["reasoning.encrypted_content"]}
        self._usages: list[TokenUsage] = []

    @property
    def usage(self) -> TokenUsage:
        """The tokens of all replies so far, as the server reported them."""
        return sum(self._usages, TokenUsage())

    def chat_completion(self, messages: Sequence[Mapping[str, Any]]) -> str:
        """The text of the model's reply, which may be empty; raises `UsageError` or `CommandError`."""
        return str(self._reply(messages, [], self._waiter, lambda notice: None).message["content"])

    def _stopped_with(self, run: RunState) -> Self:
        """A copy whose requests stop when `run` is cancelled. The memory commands look this up by name."""
        client = copy(self)
        client._waiter = Waiter()
        run.on_cancel(client._waiter.cancel)
        return client

    @property
    def _api(self) -> str:
        needs_chat = self._extra.keys() & _CHAT_ONLY_FIELDS.split()
        return self._chosen_api or ("responses" if self._endpoint().is_openai and not needs_chat else "chat")

    def _reply(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[Mapping[str, Any]],
        waiter: Waiter,
        on_retry: Callable[[Message], None],
    ) -> Reply:
        endpoint, url = self._endpoint(), str(self._endpoint())
        fields: dict[str, Any] = {"model": self.model, "extra_body": self._settings()}
        fields |= {"tools": list(tools)} if tools else {}
        if self._api == "responses":
            fields["input"] = list(chat.as_input(messages, self.model))
        else:
            fields["messages"] = [{key: each[key] for key in each if key != OUTPUT_FIELD} for each in messages]
        text = self._send(
            sendable_data(fields), import_openai(waiter), Request(endpoint, self._timeout, waiter, on_retry)
        )
        try:
            body = json.loads(text)
            self._usages.append(chat.read_usage(body))
            body = chat.as_completion(body, self.model) if self._api == "responses" else body
            if not (ended := chat.early_end(body)):
                return chat.read_reply(body, messages)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise CommandError(Message("model.not_a_reply", url=url, reason=endpoint.reason_of(text))) from None
        finish, words = ended
        problem = Message("model.failed", url=url) if finish == "error" else Message("model.filtered", url=url)
        raise CommandError(
            Message("model.says", problem=problem, reason=endpoint.sanitized(words)) if words else problem
        )

    def _settings(self) -> dict[str, Any]:
        """OpenAI's reasoning models reject `max_tokens`, and many other servers ignore the newer name."""
        limit = "max_completion_tokens" if self._endpoint().is_openai or self._endpoint().is_azure else "max_tokens"
        fields: dict[str, Any] = {"temperature": self._temperature}
        extra = dict(self._extra)
        if self._api == "responses":
            limit = "max_output_tokens"
            fields["store"] = False
            if "reasoning_effort" in extra and isinstance(reasoning := extra.get("reasoning", {}), dict):
                extra["reasoning"] = {"effort": extra.pop("reasoning_effort")} | reasoning
        fields[limit] = self._max_tokens
        return {name: value for name, value in fields.items() if value is not None} | extra

    def _send(self, fields: dict[str, Any], openai: Any, request: Request) -> str:
        def post(client: Any) -> str:
            api = client.chat.completions if self._api == "chat" else client.responses
            include = {} if self._api == "chat" else dict(self._include)
            try:
                return str(api.with_raw_response.create(**fields, **include).http_response.text)
            except openai.BadRequestError as error:
                if not (include and error.param == "include"):
                    raise
            self._include.clear()  # A model that does not reason may refuse to be asked for that.
            request.tries = 0
            return post(client)

        return request.send(openai, post)


def import_openai(waiter: Waiter) -> Any:
    """It is slow, and so can be cancelled."""
    return waiter.call(lambda: require("openai", "agent"))


def _is_number(value: object, kind: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)

"""A client for any Chat Completions server."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

from cmdloom.agents.runner.chat import TokenUsage
from cmdloom.agents.runner.chat_api import ChatApi
from cmdloom.agents.runner.endpoint import RequestFields
from cmdloom.agents.runner.waiting import Waiter
from cmdloom.runtime.state import RunState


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

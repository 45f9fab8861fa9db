"""Asking the client's user for approval, in old and new MCP versions."""

import asyncio
import secrets
from typing import Any, NamedTuple

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from pydantic import ValidationError

from cmdloom.agents.server.calls import Call, Question

APPROVAL_SECONDS = 600.0
_MAX_OPEN = 100
_KEY = "approval"
# A form without fields: the answer is whether it is accepted.
_NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}
_FORMS = types.ClientCapabilities(elicitation=types.ElicitationCapability(form=types.FormElicitationCapability()))


def can_ask(ctx: ServerRequestContext[Any]) -> bool:
    return ctx.session.check_client_capability(_FORMS)


async def ask_within_request(ctx: ServerRequestContext[Any], question: Question) -> None:
    """For MCP versions before 2026-07-28."""
    try:
        question.answer(_is_yes(await ctx.session.elicit_form(question.text, _NO_FIELDS, ctx.request_id)))
    except (MCPError, ValidationError):
        question.answer(None)


class _Open(NamedTuple):
    call: Call
    question: Question
    expiry: asyncio.TimerHandle


class OpenQuestions:
    """From 2026-07-28 a question ends its request, and the client sends the call again with the answer.

    The first call waits here meanwhile and the second only resumes it. So the call runs with the arguments that were
    shown, an approval can't be used twice, and a handler whose nested run asks is not started a second time.
    """

    def __init__(self) -> None:
        self._open: dict[str, _Open] = {}

    def ask(self, call: Call, question: Question) -> types.InputRequiredResult:
        """The SDK seals the ticket, and binds it to the request's tool and arguments."""
        if len(self._open) >= _MAX_OPEN:
            self._drop(next(iter(self._open)))
        ticket = secrets.token_hex(16)
        expiry = asyncio.get_running_loop().call_later(APPROVAL_SECONDS, self._drop, ticket)
        self._open[ticket] = _Open(call, question, expiry)
        return _input_required(ticket, question)

    def resume(self, params: types.CallToolRequestParams) -> Call | types.InputRequiredResult | None:
        """The call waiting for this answer, the question again if there is no answer, or None if the call is gone."""
        ticket = params.request_state or ""
        if (found := self._open.get(ticket)) is None:
            return None
        if not isinstance(response := (params.input_responses or {}).get(_KEY), types.ElicitResult):
            return _input_required(ticket, found.question)
        del self._open[ticket]
        found.expiry.cancel()
        found.question.answer(_is_yes(response))
        return found.call

    def _drop(self, ticket: str) -> None:
        dropped = self._open.pop(ticket)
        dropped.expiry.cancel()
        dropped.call.cancel()


def _input_required(ticket: str, question: Question) -> types.InputRequiredResult:
    form = types.ElicitRequestFormParams(message=question.text, requested_schema=_NO_FIELDS)
    return types.InputRequiredResult(input_requests={_KEY: types.ElicitRequest(params=form)}, request_state=ticket)


def _is_yes(response: object) -> bool:
    return isinstance(response, types.ElicitResult) and response.action == "accept"

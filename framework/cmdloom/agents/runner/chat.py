"""Messages in the Chat Completions format, with the images of a call's result, and the tokens that they use."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cmdloom.agents.toolbox.inputs import read_arguments
from cmdloom.agents.toolbox.results import sendable
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.types.attachments import Attachment

ChatMessage = dict[str, Any]
REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details")
OUTPUT_FIELD = "response_output"
"""Holds the items of a reply that came over the Responses API."""


@dataclass(frozen=True, kw_only=True, slots=True)
class TokenUsage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0

    def __add__(self, other: "TokenUsage") -> "TokenUsage":
        return TokenUsage(
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            total_tokens=self.total_tokens + other.total_tokens,
        )


class Reply(NamedTuple):
    message: ChatMessage
    is_cut: bool
    """The server's length limit truncated it."""
    usage: TokenUsage


def calls_of(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    return message.get("tool_calls") or []


def read_reply(body: Any, earlier: Sequence[Mapping[str, Any]]) -> Reply:
    """Normalize a completion's message. A body of another shape raises whatever reading it does."""
    choice = json.loads(sendable(json.dumps(body, ensure_ascii=False)))["choices"][0]
    sent, is_cut = choice["message"], choice.get("finish_reason") == "length"
    message: ChatMessage = {"role": "assistant", "content": text_of(sent.get("content") or sent.get("refusal"))}
    used_ids = {call.get("id") for each in earlier for call in calls_of(each)}
    calls = [_call(call, used_ids) for call in calls_of(sent)]
    if calls and is_cut and not calls[-1]["function"]["arguments"].strip():
        calls[-1]["function"]["arguments"] = "{"  # A truncated call must not run without its arguments.
    message |= ({"tool_calls": calls} if calls else {}) | _echoed(sent, *REASONING_FIELDS, OUTPUT_FIELD)
    return Reply(message, is_cut, read_usage(body))


def read_usage(body: Any) -> TokenUsage:
    """A count that is missing or invalid is 0: it must not fail a reply."""
    sent = body.get("usage") if isinstance(body, dict) else None
    if not isinstance(sent, dict):
        return TokenUsage()
    prompt, completion, total = (
        _count(sent.get(f"{name}_tokens") or sent.get(f"{in_responses}_tokens"))
        for name, in_responses in (("prompt", "input"), ("completion", "output"), ("total", "total"))
    )
    # Some servers count reasoning in the total alone.
    return TokenUsage(prompt_tokens=prompt, completion_tokens=completion, total_tokens=max(total, prompt + completion))


def for_request(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """What strict servers accept: one system message, at the start, and never two user messages in a row."""
    request = [message for message in messages if message["role"] == "system"][-1:]
    for message in messages:
        if message["role"] == "user" and request and request[-1]["role"] == "user":
            request[-1] = {"role": "user", "content": f"{request[-1]['content']}\n\n{message['content']}"}
        elif calls := calls_of(message):
            request.append(message | {"content": message["content"] or None, "tool_calls": list(map(_parsable, calls))})
        elif message["role"] != "system":
            request.append(message)
    return request


def with_images(
    request: Sequence[ChatMessage], images: Mapping[str, Sequence[Attachment]], say: Translator
) -> list[ChatMessage]:
    """`images` is by call id. They follow the last result of their round."""
    messages: list[ChatMessage] = []
    parts: list[dict[str, Any]] = []
    for message in request:
        if message["role"] == "tool":
            call = message["tool_call_id"]
            if found := [each for each in images.get(call, ()) if each.media_type.startswith("image/")]:
                parts += [{"type": "text", "text": say("agent.images", id=call)}, *map(_part, found)]
        elif parts:
            is_user = message["role"] == "user"  # Strict servers refuse two user messages in a row.
            parts += [{"type": "text", "text": message["content"]}] * is_user
            messages.append({"role": "user", "content": parts})
            parts = []
            if is_user:
                continue
        messages.append(message)
    return [*messages, {"role": "user", "content": parts}] if parts else messages


def _count(value: Any) -> int:
    return int(value) if type(value) in (int, float) and 0 < value < 2**53 else 0


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str | None):
        raise TypeError
    return content or ""


def _call(sent: Mapping[str, Any], used_ids: set[object]) -> dict[str, Any]:
    """Some servers send arguments as an object, and some give calls no id, or all the same one."""
    function, call_id, number = sent.get("function") or {}, sent.get("id"), len(used_ids)
    while not isinstance(call_id, str) or not call_id or call_id in used_ids:
        call_id = f"call{(number := number + 1):05}"
    used_ids.add(call_id)
    arguments = function.get("arguments")
    if not isinstance(arguments, str):
        arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
    function = {"name": str(function.get("name") or "?"), "arguments": arguments}
    return {"id": call_id, "type": "function", "function": function} | _echoed(sent, "extra_content")


def _echoed(sent: Mapping[str, Any], *fields: str) -> dict[str, Any]:
    """Reasoning models need their extra fields sent back, even empty ones."""
    return {field: sent[field] for field in fields if sent.get(field) is not None}


def _parsable(call: dict[str, Any]) -> dict[str, Any]:
    """Some servers reject every request whose history has invalid arguments."""
    try:
        arguments = read_arguments(call["function"]["arguments"])
    except UsageError:
        arguments = {}
    return call | {"function": call["function"] | {"arguments": sendable(json.dumps(arguments, ensure_ascii=False))}}


def _part(image: Attachment) -> dict[str, Any]:
    url = f"data:{image.media_type};base64,{b64encode(image.data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}

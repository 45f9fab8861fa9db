"""Messages in the Chat Completions format, in which a conversation is kept, and the Responses API's form of them."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from cmdloom.agents.toolbox.inputs import read_arguments
from cmdloom.agents.toolbox.results import as_json, sendable, sendable_data
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.types.attachments import Attachment

ChatMessage = dict[str, Any]
REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details")
OUTPUT_FIELD = "response_output"
"""Holds the items of a reply that came over the Responses API."""
_MAX_CALL_ID = 64


@dataclass(frozen=True, kw_only=True, slots=True)
class TokenUsage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0

    def __add__(self, other: "TokenUsage") -> "TokenUsage":
        return TokenUsage(**{name: count + getattr(other, name) for name, count in asdict(self).items()})


class Reply(NamedTuple):
    message: ChatMessage
    is_cut: bool
    """The server's length limit truncated it."""
    usage: TokenUsage


def calls_of(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    return message.get("tool_calls") or []


def unanswered(messages: Sequence[ChatMessage]) -> list[dict[str, Any]]:
    """The calls that have no result yet. Results follow their calls at once, in the same order."""
    for results, message in enumerate(reversed(messages)):
        if message["role"] != "tool":
            return calls_of(message)[results:]
    return []


def early_end(body: Any) -> tuple[str, str] | None:
    """The `finish_reason` and the server's words, if a reply with status 200 is only a fragment."""
    match body:
        case {"choices": [{"finish_reason": "error" | "content_filter" as finish} as choice, *_]}:
            filters, native = _as_dict(choice.get("content_filter_results")), choice.get("native_finish_reason")
            said = (
                error_words(choice.get("error") or body.get("error")),
                _as_dict(choice.get("message")).get("refusal"),
                ", ".join(name for name, result in filters.items() if _as_dict(result).get("filtered")),
                native if native != finish else None,
            )
            return finish, "; ".join(str(each) for each in said if each)
    return None


def error_words(error: Any) -> str:
    """A gateway such as OpenRouter has a general message, and the provider's own in `metadata.raw`."""
    message, raw = _as_dict(error).get("message"), _as_dict(_as_dict(error).get("metadata")).get("raw")
    parts = filter(None, (message, raw) if message or raw else (error,))
    return ": ".join(part if isinstance(part, str) else as_json(part) for part in parts)


def _as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def read_reply(body: Any, earlier: Sequence[Mapping[str, Any]]) -> Reply:
    """Normalize a completion's message. A body of another shape raises whatever reading it does."""
    choice = sendable_data(body)["choices"][0]
    sent, is_cut = choice["message"], choice.get("finish_reason") == "length"
    message: ChatMessage = {"role": "assistant", "content": _text_of(sent.get("content") or sent.get("refusal"))}
    used_ids = {call.get("id") for each in earlier for call in calls_of(each)}
    calls = [_call(call, used_ids) for call in calls_of(sent)]
    if calls and is_cut and not calls[-1]["function"]["arguments"].strip():
        calls[-1]["function"]["arguments"] = "{"  # A truncated call must not run without its arguments.
    message |= ({"tool_calls": calls} if calls else {}) | _echoed(sent, *REASONING_FIELDS, OUTPUT_FIELD)
    return Reply(message, is_cut, read_usage(body))


def read_usage(body: Any) -> TokenUsage:
    """A count that is missing or invalid is 0: it must not fail a reply."""
    sent = _as_dict(_as_dict(body).get("usage"))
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
                parts += [{"type": "text", "text": say("agent.images", id=call)}, *map(_image_part, found)]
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


def _text_of(content: Any) -> str:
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
        arguments = "" if arguments is None else as_json(arguments)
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
    return call | {"function": call["function"] | {"arguments": sendable(as_json(arguments))}}


def _image_part(image: Attachment) -> dict[str, Any]:
    url = f"data:{image.media_type};base64,{b64encode(image.data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def as_input(messages: Sequence[Mapping[str, Any]], model: str) -> Iterator[Mapping[str, Any]]:
    for message in messages:
        role, content = message.get("role"), message.get("content") or ""
        if role == "assistant":
            yield from _reply_items(message, model)
        elif role == "tool":
            call = message["tool_call_id"][:_MAX_CALL_ID]
            yield {"type": "function_call_output", "call_id": call, "output": _text_of(content)}
        else:
            yield {"role": role, "content": content if isinstance(content, str) else list(map(_input_part, content))}


def as_completion(body: Any, model: str) -> dict[str, Any]:
    """A call's arguments are kept only in `tool_calls`, where secret ones get masked."""
    output, status = body["output"], body.get("status") or "completed"
    calls = [{"id": item.get("call_id"), "function": item} for item in output if item["type"] == "function_call"]
    items = [
        {key: value for key, value in item.items() if value is not None and key not in ("name", "arguments", "call_id")}
        for item in output
        if item["type"] in ("reasoning", "message", "function_call")
    ]
    said = (item["content"] for item in items if item["type"] == "message")
    text = "\n\n".join("".join(part.get("text") or part.get("refusal") or "" for part in parts) for parts in said)
    finish = {"completed": "stop", "incomplete": "length"}.get(status, "error")
    if (body.get("incomplete_details") or {}).get("reason") == "content_filter":
        finish = "content_filter"
    message = {"content": text, "tool_calls": calls, OUTPUT_FIELD: {"model": model, "items": items}}
    return dict(body, choices=[{"message": message, "finish_reason": finish}])


def _reply_items(message: Mapping[str, Any], model: str) -> list[Mapping[str, Any]]:
    """The items in the order that they came, if this model can read their reasoning with nothing stored."""
    calls = [
        {"type": "function_call", "call_id": call["id"][:_MAX_CALL_ID], **call["function"]}
        for call in calls_of(message)
    ]
    output, text = message.get(OUTPUT_FIELD, {}), _text_of(message.get("content"))
    items = output["items"] if output.get("model") == model else []
    is_readable = all(item.get("encrypted_content") or item.get("content") for item in items if _is(item, "reasoning"))
    has_calls = sum(_is(item, "function_call") for item in items) == len(calls)
    if items and is_readable and has_calls and not _is(items[-1], "reasoning"):  # It needs an item after it.
        return [item | calls.pop(0) if _is(item, "function_call") else item for item in items]
    return [*[{"role": "assistant", "content": text}] * bool(text), *calls]


def _is(item: Mapping[str, Any], kind: str) -> bool:
    return item.get("type") == kind


def _input_part(part: Mapping[str, Any]) -> Mapping[str, Any]:
    match part:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": {"url": url} as image}:
            return {"type": "input_image", "image_url": url, "detail": image.get("detail", "auto")}
        case {"type": "file", "file": dict(file)}:
            return {"type": "input_file", **file}
    return part

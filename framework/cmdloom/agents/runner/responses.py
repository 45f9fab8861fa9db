"""The Responses API, translated from and to the Chat Completions format, in which a conversation is kept."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cmdloom.agents.runner.chat import OUTPUT_FIELD, calls_of, text_of

_MAX_CALL_ID = 64


def as_input(messages: Sequence[Mapping[str, Any]], model: str) -> Iterator[Mapping[str, Any]]:
    for message in messages:
        role, content = message.get("role"), message.get("content") or ""
        if role == "assistant":
            yield from _reply_items(message, model)
        elif role == "tool":
            call = message["tool_call_id"][:_MAX_CALL_ID]
            yield {"type": "function_call_output", "call_id": call, "output": text_of(content)}
        else:
            yield {"role": role, "content": content if isinstance(content, str) else list(map(_part, content))}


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
    output, text = message.get(OUTPUT_FIELD, {}), text_of(message.get("content"))
    items = output["items"] if output.get("model") == model else []
    is_readable = all(item.get("encrypted_content") or item.get("content") for item in items if _is(item, "reasoning"))
    has_calls = sum(_is(item, "function_call") for item in items) == len(calls)
    if items and is_readable and has_calls and not _is(items[-1], "reasoning"):  # It needs an item after it.
        return [item | calls.pop(0) if _is(item, "function_call") else item for item in items]
    return [*[{"role": "assistant", "content": text}] * bool(text), *calls]


def _is(item: Mapping[str, Any], kind: str) -> bool:
    return item.get("type") == kind


def _part(part: Mapping[str, Any]) -> Mapping[str, Any]:
    match part:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": {"url": url} as image}:
            return {"type": "input_image", "image_url": url, "detail": image.get("detail", "auto")}
        case {"type": "file", "file": dict(file)}:
            return {"type": "input_file", **file}
    return part

"""Showing a model the images in its calls' results. A `tool` message holds only text, so a user message follows."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

from cmdloom.agents.runner.chat import ChatMessage
from cmdloom.i18n.translator import Translator
from cmdloom.types.attachments import Attachment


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


def _part(image: Attachment) -> dict[str, Any]:
    url = f"data:{image.media_type};base64,{b64encode(image.data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}

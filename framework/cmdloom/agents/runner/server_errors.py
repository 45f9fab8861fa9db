"""What a model server says about a failure."""

import json
from contextlib import suppress
from typing import Any


def error_text(body: str) -> str:
    """The message in an error's body, or else the body."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return _words(json.loads(body)["error"]) or body.strip()
    return body.strip()


def early_end(body: Any) -> tuple[str, str] | None:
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

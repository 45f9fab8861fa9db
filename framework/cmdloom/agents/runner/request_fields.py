"""The fields that a user adds to each request."""

import json
from collections.abc import Mapping
from math import inf
from typing import Any

RESERVED_FIELDS = ("model", "messages", "tools", "stream")
"""The client sets these, or depends on their defaults."""


class RequestFields:
    """Raises `ValueError` for a value that no server could take."""

    def __init__(self, temperature: float | None, max_tokens: int | None, extra: Mapping[str, Any] | None) -> None:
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
        self._temperature = temperature
        self._max_tokens = max_tokens

    def as_json(self, is_openai: bool) -> dict[str, Any]:
        """OpenAI's reasoning models reject `max_tokens`, and many other servers ignore the newer name."""
        limit = "max_completion_tokens" if is_openai else "max_tokens"
        fields = {"temperature": self._temperature, limit: self._max_tokens}
        return {name: value for name, value in fields.items() if value is not None} | self._extra


def _is_number(value: object, kind: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)

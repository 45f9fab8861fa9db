"""The tokens that a server reports having used."""

from dataclasses import dataclass
from typing import Any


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


def read_usage(body: Any) -> TokenUsage:
    """A count that is missing or invalid is 0: it must not fail a reply."""
    sent = body.get("usage") if isinstance(body, dict) else None
    if not isinstance(sent, dict):
        return TokenUsage()
    prompt, completion, total = (_count(sent.get(f"{name}_tokens")) for name in ("prompt", "completion", "total"))
    # Some servers count reasoning in the total alone.
    return TokenUsage(prompt_tokens=prompt, completion_tokens=completion, total_tokens=max(total, prompt + completion))


def _count(value: Any) -> int:
    return int(value) if type(value) in (int, float) and 0 < value < 2**53 else 0

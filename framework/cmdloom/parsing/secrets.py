"""Keeping secret values out of text that an author's code wrote."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cmdloom.i18n.messages import quoted
from cmdloom.types.values import MASK, as_text

_MANY = 64
"""From this many secrets of one length, one pass over a text is faster than a search for each."""


class Secrets:
    """The secret values of a run and of the runs nested in it."""

    _by_length: Mapping[int, set[str]] = {}

    def add(self, values: Iterable[str]) -> None:
        # Made on first use, since most runs have no secret. Each step is atomic: nested runs may be in other threads.
        by_length = vars(self).setdefault("_by_length", {})
        for value in filter(None, values):
            for spelling in _spellings(value):
                by_length.setdefault(len(spelling), set()).add(spelling)

    def mask(self, text: str) -> str:
        """Longer secrets go first, since one may contain another."""
        for length in sorted(self._by_length, reverse=True):
            if length <= len(text):
                text = _mask_all(text, self._by_length[length], length)
        return text

    def mask_data(self, data: Any) -> Any:
        """JSON data with every secret masked, in keys too; a number that spells one becomes the mask."""
        if not self._by_length:
            return data
        if isinstance(data, list):
            return [self.mask_data(item) for item in data]
        if isinstance(data, dict):
            return {self.mask(key): self.mask_data(item) for key, item in data.items()}
        if isinstance(data, bool | None):
            return data
        return data if (masked := self.mask(as_text(data))) == as_text(data) else masked


def texts_in(value: Any) -> Iterator[str]:
    """The text of each scalar in a value."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif value is not None:
        text = as_text(value)
        yield text if isinstance(value, str) else text.strip('"')  # A `Decimal` or a `UUID` is a string in JSON.


def _mask_all(text: str, secrets: set[str], length: int) -> str:
    """Mask secrets that all have the same length."""
    if len(secrets) < _MANY:
        for secret in tuple(secrets):
            text = text.replace(secret, MASK)
        return text
    kept, end = [], 0
    for start in range(len(text) - length + 1):
        if start >= end and text[start : start + length] in secrets:
            kept.append(text[end:start])
            end = start + length
    return MASK.join([*kept, text[end:]])


def _spellings(value: str) -> Iterable[str]:
    """The value itself, and as Python, JSON, a URL or one of the framework's own messages would show it."""
    import json
    from urllib.parse import quote, quote_plus

    in_quotes = (repr(value), ascii(value), json.dumps(value), json.dumps(value, ensure_ascii=False), quoted(value))
    in_urls = (encode(value, errors="replace") for encode in (quote, quote_plus))
    return (value, *(text[1:-1] for text in in_quotes), *in_urls)

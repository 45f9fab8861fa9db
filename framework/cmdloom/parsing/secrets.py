"""Keeping secret values out of text that an author's code wrote."""

from collections.abc import Iterable
from typing import Any

from cmdloom.i18n.messages import quoted
from cmdloom.types.values import MASK, as_text


class Secrets:
    """The secret values of a run and of the runs nested in it."""

    _values: tuple[str, ...] = ()

    def add(self, values: Iterable[str]) -> None:
        spellings = {spelling for value in values if value for spelling in _spellings(value)}
        self._values = tuple(sorted({*self._values, *spellings}, key=len, reverse=True))

    def mask(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text

    def mask_data(self, data: Any) -> Any:
        """JSON data with every secret masked, in keys too; a number that spells one becomes the mask."""
        if not self._values:
            return data
        if isinstance(data, list):
            return [self.mask_data(item) for item in data]
        if isinstance(data, dict):
            return {self.mask(key): self.mask_data(item) for key, item in data.items()}
        if isinstance(data, bool | None):
            return data
        return data if (masked := self.mask(as_text(data))) == as_text(data) else masked


def _spellings(value: str) -> Iterable[str]:
    """The value itself, and as Python, JSON, a URL or one of the framework's own messages would show it."""
    import json
    from urllib.parse import quote, quote_plus

    in_quotes = (repr(value), ascii(value), json.dumps(value), json.dumps(value, ensure_ascii=False), quoted(value))
    in_urls = (encode(value, errors="replace") for encode in (quote, quote_plus))
    return (value, *(text[1:-1] for text in in_quotes), *in_urls)

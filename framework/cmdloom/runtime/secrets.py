"""Keeping secret values out of text that an author's code wrote."""

from collections.abc import Iterable

from cmdloom.model.values import MASK


class Secrets:
    """The secret values of a run and of the runs nested in it."""

    _values: tuple[str, ...] = ()

    def add(self, values: Iterable[str]) -> None:
        # An exception often shows a value's repr, in which quotes and backslashes are spelled otherwise.
        spellings = {spelling for value in values if value for spelling in (value, repr(value)[1:-1])}
        self._values = tuple(sorted({*self._values, *spellings}, key=len, reverse=True))

    def mask(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text

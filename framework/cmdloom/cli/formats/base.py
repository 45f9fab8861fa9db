"""The base class of output formats."""

from collections.abc import Mapping, Sequence
from typing import Any


class Format:
    """Formats the output of one run."""

    is_text = False
    """A string is written as it is."""
    no_items = ""
    """The output of a generator that gave nothing."""

    def __init__(self, fields: Sequence[str], labels: Mapping[str, str]) -> None:
        """`fields` are the names that `returns` declares for a row, and `labels` their headings."""
        self.fields = fields
        self.labels = labels

    def item(self, value: Any) -> str | bytes:
        """The output for a generator's next item."""
        raise NotImplementedError

    def write(self, value: Any) -> None:
        """Write a whole result to standard output."""
        raise NotImplementedError

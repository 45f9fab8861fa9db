"""The base class of output formats."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TextIO

from cmdloom.i18n.messages import Message


class Format:
    """Formats the output of one run. After a method has raised, it can be called again with other data."""

    is_text = False
    """A string is written as it is."""
    no_items = ""
    """The output of a generator that gave nothing."""
    after_items = ""
    """What follows a generator's last item."""

    def __init__(
        self, stream: TextIO | None, fields: Sequence[str], labels: Mapping[str, str], warn: Callable[[Message], None]
    ) -> None:
        """`fields` are the names that `returns` declares for a row, and `labels` their headings."""
        self.stream = stream
        self.fields = fields
        self.labels = labels
        self.warn = warn

    def item(self, value: Any, is_first: bool) -> str | bytes:
        """The output for a generator's next item."""
        raise NotImplementedError

    def whole(self, value: Any) -> Sequence[str | bytes]:
        """The output for a whole result, in one or more parts."""
        raise NotImplementedError

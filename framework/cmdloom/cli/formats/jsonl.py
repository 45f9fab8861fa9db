"""`--output jsonl`: one line of JSON for each item."""

from typing import Any

from cmdloom.cli.formats.json import Json
from cmdloom.types.data import as_records


class JsonLines(Json):
    no_items = after_items = ""

    def item(self, value: Any, is_first: bool) -> str:
        return self._line(value)

    def whole(self, value: Any) -> list[str]:
        return ["".join(map(self._line, as_records(value)))]


FORMAT = JsonLines

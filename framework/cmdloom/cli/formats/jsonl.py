"""`--output jsonl`: one line of JSON for each item."""

import sys
from typing import Any

from cmdloom.cli.formats.json import Json
from cmdloom.cli.streams import write
from cmdloom.types.data import as_records


class JsonLines(Json):
    def write(self, value: Any) -> None:
        write(sys.stdout, "".join(map(self.item, as_records(value))))


FORMAT = JsonLines

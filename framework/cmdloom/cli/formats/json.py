"""`--output json`."""

import json
from contextlib import suppress
from typing import Any

from cmdloom.cli.formats.base import Format
from cmdloom.cli.streams import is_terminal, is_utf8
from cmdloom.types.data import has_only_json_types, plain_data

_ONE_LINE = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False)
_INDENTED = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False, indent=2)


class Json(Format):
    no_items = "[]\n"
    after_items = "]\n"

    def item(self, value: Any, is_first: bool) -> str:
        """The comma comes first, so that each item is a whole line before the next is known."""
        return ("[ " if is_first else ", ") + self._line(value)

    def whole(self, value: Any) -> list[str]:
        encoder = _INDENTED if is_terminal(self.stream) else _ONE_LINE
        if has_only_json_types(value):  # A large result then needs no copy.
            with suppress(ValueError):  # It has `nan` or `inf`.
                return [self._encoded(value, encoder)]
        return [self._encoded(plain_data(value), encoder)]

    def _line(self, value: Any) -> str:
        return self._encoded(plain_data(value), _ONE_LINE)

    def _encoded(self, data: Any, encoder: json.JSONEncoder) -> str:
        """Escaped to ASCII if the stream is not UTF-8 or the text has unprintable characters."""
        text = encoder.encode(data)
        if text.isascii():
            is_safe = "\x7f" not in text  # JSON escapes the other control characters.
        else:
            is_safe = is_utf8(self.stream) and text.replace("\n", "").replace("\u3000", "").isprintable()
        return (text if is_safe else json.dumps(data, indent=encoder.indent)) + "\n"


FORMAT = Json

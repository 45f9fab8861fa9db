"""`--output json`."""

import json
import sys
from contextlib import suppress
from typing import Any

from cmdloom.cli.formats.base import Format
from cmdloom.cli.streams import is_terminal, is_utf8, write
from cmdloom.types.data import has_only_json_types, plain_data

_ONE_LINE = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False)
_INDENTED = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False, indent=2)


class Json(Format):
    def item(self, value: Any) -> str:
        return _encoded(plain_data(value), _ONE_LINE)

    def write(self, value: Any) -> None:
        encoder, text = _INDENTED if is_terminal(sys.stdout) else _ONE_LINE, None
        if has_only_json_types(value):  # A large result then needs no copy.
            with suppress(ValueError):  # It has `nan` or `inf`.
                text = _encoded(value, encoder)
        write(sys.stdout, text or _encoded(plain_data(value), encoder))


FORMAT = Json


def _encoded(data: Any, encoder: json.JSONEncoder) -> str:
    """Escaped to ASCII if the stream is not UTF-8 or the text has unprintable characters."""
    text = encoder.encode(data)
    if text.isascii():
        is_safe = "\x7f" not in text  # JSON escapes the other control characters.
    else:
        is_safe = is_utf8(sys.stdout) and text.replace("\n", "").replace("\u3000", "").isprintable()
    return (text if is_safe else json.dumps(data, indent=encoder.indent)) + "\n"

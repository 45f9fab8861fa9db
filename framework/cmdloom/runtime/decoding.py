"""Bytes to text, for specs, catalogs, configuration files and templates. No encoding is guessed."""

import codecs

import webencodings  # type: ignore[import-untyped]


class Undecodable(Exception):
    """Bytes that are not text in the encoding that they should have."""

    def __init__(self, readable: str) -> None:
        self.before = with_plain_line_ends(readable.partition("\0")[0])
        """The text before the first byte at fault."""
        self.line = self.before.count("\n") + 1


def decode(data: bytes, charset: str = "utf-8") -> str:
    """By the byte-order mark, or else in `charset`. Raises `Undecodable`, or `LookupError` for the charset."""
    # The web's table reads Shift_JIS and GB2312 as Windows writes them, but lacks gettext's names such as CP932.
    encoding = webencodings.lookup(charset) or webencodings.Encoding(charset, codecs.lookup(charset))
    try:
        text: str = webencodings.decode(data, encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        readable = data[: len(data) - len(error.object) + error.start]  # The error's bytes lack the mark.
        raise Undecodable(webencodings.decode(readable, encoding)[0]) from error
    if "\0" in text:  # UTF-16 without a mark can be valid UTF-8.
        raise Undecodable(text)
    return text.removesuffix("\x1a")  # DOS's end-of-file mark.


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")

"""The grammar of a line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message
from cmdloom.runtime.types import MAX_TEXT_MB, is_too_long

SPACES = " \t\r\n\u3000"
SLASHES = ("/", "／", "・", "･", "、", "∕", "⁄")
"""With what input methods type for that key."""
CURLY_QUOTES = "“”„‟＂〝〞〟"
_ESCAPABLE = SPACES + '"\\'


class Word(NamedTuple):
    """A word and its position in the line."""

    text: str
    start: int
    end: int
    open_quote: bool


def scan_line(line: str) -> Iterator[Word]:
    """The words of a line, which may be unfinished."""
    letters: list[str] = []
    start, quote, escaped = -1, "", False
    for index, char in enumerate(line):
        if escaped:
            escaped = False
            letters.append(char)
        elif char in SPACES and not quote:
            if start >= 0:
                yield Word("".join(letters), start, index, False)
                letters, start = [], -1
        else:
            start = index if start < 0 else start
            is_mark = char == '"' or (char == "'" and line[start] == "'")
            if is_mark and quote in ("", char):
                quote = "" if quote else char
            elif char == "\\" and quote != "'" and index + 1 < len(line) and line[index + 1] in _ESCAPABLE:
                escaped = True
            else:
                letters.append(char)
    if start >= 0:
        yield Word("".join(letters), start, len(line), bool(quote))


def split_line(line: str) -> list[str]:
    """The words of a whole line, without its slash."""
    if len(line) > 1000 and is_too_long(line):
        raise UsageError(Message("line.too_long", limit=MAX_TEXT_MB))
    body = line.lstrip(SPACES)
    if not body.startswith(SLASHES):
        raise UsageError(Message("line.no_slash"))
    if '"' not in body and "'" not in body and "\\" not in body and body.isascii() and body.isprintable():
        return body[1:].split()
    words = list(scan_line(body[1:]))
    if words and words[-1].open_quote:
        raise UsageError(Message("line.open_quote"))
    return [word.text for word in words]


def quote_word(word: str) -> str:
    """Quote `word` so that a line reads it back unchanged."""
    if word and word[0] not in "'" + CURLY_QUOTES and not any(char in _ESCAPABLE for char in word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'


def with_straight_quotes(line: str, only_phrases: bool) -> str:
    """The line with `"` for each pair of curly quotes around whole words. Its length stays the same."""

    def straight(found: re.Match[str]) -> str:
        inner = found[1]
        return found[0] if inner is None or (only_phrases and len(inner.split()) < 2) else f'"{inner}"'

    pair = rf'(?<![^\s=])[{CURLY_QUOTES}](?!\s)([^"{CURLY_QUOTES}]*)[{CURLY_QUOTES}](?!\S)'
    return line if line.isascii() else re.sub(rf'"(?:\\.|[^"\\])*"?|{pair}', straight, line)

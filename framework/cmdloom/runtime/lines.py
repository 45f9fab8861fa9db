"""The grammar of a line."""

from collections.abc import Iterator
from typing import NamedTuple

from cmdloom.runtime.characters import CURLY_QUOTES, SLASHES
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message
from cmdloom.runtime.types import MAX_TEXT_MB, is_too_long

SPACES = " \t\r\n\u3000"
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
    if is_too_long(line):
        raise UsageError(Message("line.too_long", limit=MAX_TEXT_MB))
    body = line.lstrip(SPACES)
    if not starts_with_slash(body):
        raise UsageError(Message("line.no_slash"))
    if body.isascii() and body.isprintable() and '"' not in body and "'" not in body and "\\" not in body:
        return body[1:].split()  # Scanning would double a call's time.
    words = list(scan_line(body[1:]))
    if words and words[-1].open_quote:
        raise UsageError(Message("line.open_quote"))
    return [word.text for word in words]


def starts_with_slash(text: str) -> bool:
    """Also true of what an input method types for that key."""
    return text != "" and (text[0] == "/" or text[0] in SLASHES)


def quote_word(word: str) -> str:
    """Quote `word` so that a line reads it back unchanged."""
    if word and word[0] not in f"'{CURLY_QUOTES}" and not any(char in _ESCAPABLE for char in word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'

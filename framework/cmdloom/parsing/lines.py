"""The grammar of a line."""

from collections.abc import Iterator
from typing import NamedTuple

from cmdloom.i18n.messages import Message
from cmdloom.model.errors import UsageError
from cmdloom.types.values import MAX_TEXT_MB, is_too_long

SPACES = " \t\r\n\u3000"
SLASHES = ("/", "／")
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
    start, quoted, escaped = -1, False, False
    for index, char in enumerate(line):
        if escaped:
            escaped = False
            letters.append(char)
        elif char in SPACES and not quoted:
            if start >= 0:
                yield Word("".join(letters), start, index, False)
                letters, start = [], -1
        else:
            start = index if start < 0 else start
            if char == '"':
                quoted = not quoted
            elif char == "\\" and index + 1 < len(line) and line[index + 1] in _ESCAPABLE:
                escaped = True
            else:
                letters.append(char)
    if start >= 0:
        yield Word("".join(letters), start, len(line), quoted)


def split_line(line: str) -> list[str]:
    """The words of a whole line, without its slash."""
    if len(line) > 1000 and is_too_long(line):
        raise UsageError(Message("line.too_long", limit=MAX_TEXT_MB))
    body = line.lstrip(SPACES)
    if not body.startswith(SLASHES):
        raise UsageError(Message("line.no_slash"))
    if '"' not in body and "\\" not in body and body.isascii() and body.isprintable():
        return body[1:].split()
    words = list(scan_line(body[1:]))
    if words and words[-1].open_quote:
        raise UsageError(Message("line.open_quote"))
    return [word.text for word in words]


def quote_word(word: str) -> str:
    """Quote `word` so that a line reads it back unchanged."""
    if word and not any(char in _ESCAPABLE for char in word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'

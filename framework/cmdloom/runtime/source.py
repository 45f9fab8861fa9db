"""The text of a spec, catalog, configuration file or template, and the errors at places in it."""

import codecs
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import webencodings  # type: ignore[import-untyped]

from cmdloom.plan import StrPath
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import HintBudget, Problem, problem_at, worded
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Place, replace
from cmdloom.runtime.specs import read_bytes


class UnreadableSpec(Exception):
    """An error that stops the reading of a file."""

    def __init__(self, place: Place, what: Message, hint: Message | None = None) -> None:
        self.place = place
        self.what = what
        self.hint = hint


class ProblemCollector:
    def __init__(self, path: StrPath) -> None:
        self.path = path
        self.hints = HintBudget()
        self._by_place: dict[Place, list[Problem]] = {}
        self.count = 0  # Never decreases, so it shows whether a step found errors.

    @property
    def problems(self) -> list[Problem]:
        return [problem for problems in self._by_place.values() for problem in problems]

    def error(self, place: Place, what: Message, hint: Message | None = None) -> None:
        self.count += 1
        self._by_place.setdefault(place, []).append(problem_at(self.path, place, what, hint))

    def withdraw(self, place: Place) -> None:
        """Drop the errors at a place, when a better explanation is known."""
        self._by_place.pop(place, None)


def read_text(path: Path) -> str:
    return decoded(read_bytes(path))


def decoded(data: bytes | Message) -> str:
    """A file's text with plain line ends, from what `read_bytes` gave."""
    if isinstance(data, Message):
        raise UnreadableSpec((1, 1), data)
    return with_plain_line_ends(decode(data))


def decode(data: bytes, charset: str = "utf-8") -> str:
    """By the byte-order mark, or else in `charset`. Raises `UnreadableSpec`, or `LookupError` for the charset."""
    # The web's table reads Shift_JIS and GB2312 as Windows writes them, but lacks gettext's names such as CP932.
    encoding = webencodings.lookup(charset) or webencodings.Encoding(charset, codecs.lookup(charset))
    try:
        text: str = webencodings.decode(data, encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        readable = data[: len(data) - len(error.object) + error.start]  # The error's bytes lack the mark.
        raise _undecodable(webencodings.decode(readable, encoding)[0]) from error
    if "\0" in text:  # UTF-16 without a mark can be valid UTF-8.
        raise _undecodable(text)
    return text.removesuffix("\x1a")  # DOS's end-of-file mark.


def _undecodable(readable: str) -> UnreadableSpec:
    place = place_after(with_plain_line_ends(readable.partition("\0")[0]))
    return UnreadableSpec(place, Message("file.encoding"), Message("hint.save_as_utf8"))


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str) -> list[str]:
    """The lines as PyYAML counts them."""
    return text.replace("\x85", "\n").replace("\u2028", "\n").replace("\u2029", "\n").split("\n")


def place_after(text: str) -> Place:
    """The place of the character that follows `text`."""
    lines = lines_of(text)
    return len(lines), len(lines[-1]) + 1


def ready_to_show(problems: Iterable[Problem], say: Translator) -> list[Problem]:
    """The problems translated, sorted, without duplicates, and with source lines."""

    @cache
    def lines(path: Path) -> list[str]:
        try:
            return lines_of(read_text(path))
        except UnreadableSpec:
            return []

    return [
        replace(problem, _source="".join(lines(problem.path)[problem.line - 1 : problem.line]))
        for problem in worded(problems, say)
    ]

"""A spec file's text and errors."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from cmdloom.plan import StrPath
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.decoding import Undecodable, decode, with_plain_line_ends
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
    try:
        return with_plain_line_ends(decode(data))
    except Undecodable as error:
        place = place_after(error.before)
        raise UnreadableSpec(place, Message("file.encoding"), Message("hint.save_as_utf8")) from error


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

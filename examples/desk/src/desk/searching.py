"""Finding a text in chapters, and working out what replacing it would change."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .chapter import LINE_END, Chapter
from .prose import LETTER
from .saving import Write


class Hit(NamedTuple):
    chapter: str
    line: int
    text: str


class Change(NamedTuple):
    chapter: str
    places: int
    write: Write


def pattern_for(text: str, ignore_case: bool, whole_word: bool) -> re.Pattern[str]:
    """`text` is literal, except that a line end in it stands for any kind."""
    pattern = f"(?>{LINE_END.pattern})".join(map(re.escape, LINE_END.split(text)))
    if whole_word and re.match(LETTER, text[0]):
        pattern = f"(?<!{LETTER}){pattern}"
    if whole_word and re.match(LETTER, text[-1]):
        pattern = f"{pattern}(?!{LETTER})"
    return re.compile(pattern, re.IGNORECASE if ignore_case else 0)


def find(chapters: Iterable[Chapter], pattern: re.Pattern[str]) -> Iterator[Hit]:
    """Each line on which a match starts."""
    for chapter in chapters:
        text = LINE_END.sub("\n", chapter.text)
        lines, line, at = text.split("\n"), 0, 0
        for index, match in enumerate(pattern.finditer(text)):
            passed, at = text.count("\n", at, match.start()), match.start()
            line += passed
            if passed or not index:
                yield Hit(chapter.name, line + 1, lines[line].strip())


def plan_changes(chapters: Iterable[Chapter], pattern: re.Pattern[str], new: str) -> list[Change]:
    changes = []
    for chapter in chapters:
        if spans := [match.span() for match in pattern.finditer(chapter.text) if match[0] != new]:
            changes.append(Change(chapter.name, len(spans), chapter.edited(spans, new)))
    return changes

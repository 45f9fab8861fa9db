"""Breaking text into lines by terminal cells, where English, Japanese and Chinese allow it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from cmdloom.i18n.cells import cell_width

_CLOSING = frozenset(
    "、。，．・：；？！）〕］｝〉》」』】〙〗”’…‥ー〜～々ゝゞヽヾぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶ％"
)
_ASCII_CLOSING = frozenset(",.;:!?)]}")
_OPENING = frozenset("（〔［｛〈《「『【〘〖“‘([{")
_LEAD = r" *(?:(?:[-*•]|\d{1,3}[.)]) +|・)?"
_ENDS_IN_NOTES = r"(.*?(?: |(?=（))|)(\([^()]*\)|（[^（）]*）)"
_AFTER_NOTE = r"(?<=; )(?! )|(?<=[；。])"

Spans = Sequence[tuple[str, str]]
"""The parts of a text, each with its style."""


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells, except for a URL. Line breaks are kept, and an indent or a list's item hangs."""
    if "\n" not in text and cell_width(text) <= width:
        return [text.rstrip(" ")]
    return [line for part in text.split("\n") for line in fill(split_at_breaks(part), width, _hanging(part, width))]


def wrap_with_notes(text: str, width: int) -> list[str]:
    """Like `wrap`, but brackets at the end stay on one line if they can, and else break between their notes."""
    found = None if "\n" in text or cell_width(text) <= width else re.fullmatch(_ENDS_IN_NOTES, text)
    if not found or _hanging(text, width):
        return wrap(text, width)
    notes = [found[2]] if cell_width(found[2]) <= width else re.split(_AFTER_NOTE, found[2])
    pieces = (
        piece for note in notes for piece in ([note] if cell_width(note.rstrip()) <= width else split_at_breaks(note))
    )
    return fill([*split_at_breaks(found[1]), *pieces], width)


def _hanging(line: str, width: int) -> int:
    lead = re.match(_LEAD, line)
    return min(cell_width(lead[0]), width // 2) if lead else 0


def fill(pieces: Iterable[str], width: int, hanging: int = 0) -> list[str]:
    """Join pieces into lines, splitting only those that are too wide. Pieces include their trailing space."""
    lines, used = [""], 0
    for piece in (part for whole in pieces for part in ([whole] if "://" in whole else _cut(whole, width - hanging))):
        if used > hanging and used + cell_width(piece.rstrip(" ")) > width:
            lines.append(" " * hanging)
            used = hanging
        lines[-1] += piece
        used += cell_width(piece)
    return [line.rstrip(" ") for line in lines]


def restyled(lines: Iterable[str], spans: Spans) -> Iterator[Spans]:
    """Give the lines that were wrapped from `spans` their styles back. Wrapping changes only spaces and line breaks."""
    styles = (style for text, style in spans for char in text if char not in " \n")
    for line in lines:
        found: list[tuple[str, str]] = []
        for style, words in groupby(re.findall(" *[^ ]", line), key=lambda _: next(styles)):
            text = "".join(words)
            found += [(" " * (len(text) - len(text.lstrip(" "))), ""), (text.lstrip(" "), style)]
        yield found


def _cut(piece: str, width: int) -> Iterator[str]:
    start = used = 0
    if cell_width(piece.rstrip(" ")) > width:
        for index, char in enumerate(piece.rstrip(" ")):
            used += cell_width(char)
            if used > width and index > start:
                end = index
                while end > start + 1 and (piece[end] in _CLOSING or piece[end] in _ASCII_CLOSING):
                    end -= 1
                yield piece[start:end]
                start, used = end, cell_width(piece[end : index + 1])
    yield piece[start:]


def split_at_breaks(text: str) -> Iterator[str]:
    """The unbreakable pieces, each with its trailing spaces."""
    start = 0
    for index in range(1, len(text)):
        if _may_break(text[index - 1], text[index], text[index + 1 : index + 2]):
            yield text[start:index]
            start = index
    yield text[start:]


def _may_break(before: str, char: str, after: str) -> bool:
    if char == " " or char in _CLOSING or before in _OPENING:
        return False
    if before == " ":
        return char not in _ASCII_CLOSING or after.isalnum()  # `.gitignore` may start a line.
    if char in _ASCII_CLOSING or (before.isascii() and char.isascii()):
        return False
    return cell_width(char) == 2 or (cell_width(before) == 2 and cell_width(char) == 1)

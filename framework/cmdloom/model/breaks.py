"""Where English, Japanese and Chinese allow a line to break."""

from collections.abc import Iterator

from cmdloom.model.cells import cell_width

CLOSING = frozenset(
    "、。，．・：；？！）〕］｝〉》」』】〙〗”’…‥ー〜～々ゝゞヽヾぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶ％"
)
ASCII_CLOSING = frozenset(",.;:!?)]}")
_OPENING = frozenset("（〔［｛〈《「『【〘〖“‘([{")


def split_at_breaks(text: str) -> Iterator[str]:
    """The pieces that stay whole, each with the spaces that follow it."""
    start = 0
    for index in range(1, len(text)):
        if _may_break(text[index - 1], text[index], text[index + 1 : index + 2]):
            yield text[start:index]
            start = index
    yield text[start:]


def _may_break(before: str, char: str, after: str) -> bool:
    if char == " " or char in CLOSING or before in _OPENING:
        return False
    if before == " ":
        return char not in ASCII_CLOSING or after.isalnum()  # `.gitignore` may start a line.
    if char in ASCII_CLOSING or (before.isascii() and char.isascii()):
        return False
    return cell_width(char) == 2 or (cell_width(before) == 2 and cell_width(char) == 1)

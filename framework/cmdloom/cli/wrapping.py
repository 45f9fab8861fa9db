"""Breaking text into lines by terminal cells, where English, Japanese and Chinese allow it."""

from collections.abc import Iterable, Iterator

from cmdloom.model.breaks import ASCII_CLOSING, CLOSING, split_at_breaks
from cmdloom.model.cells import cell_width


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells; the text's own line breaks and indents are kept."""
    if "\n" not in text and cell_width(text) <= width:
        return [text.rstrip(" ")]
    return [line for part in text.split("\n") for line in fill(split_at_breaks(part), width)]


def fill(pieces: Iterable[str], width: int) -> list[str]:
    """Lines made of whole pieces, as far as the pieces fit; each piece brings its own trailing space."""
    lines, used = [""], 0
    for piece in (part for whole in pieces for part in _cut(whole, width)):
        if used and used + cell_width(piece.rstrip(" ")) > width:
            lines.append("")
            used = 0
        lines[-1] += piece
        used += cell_width(piece)
    return [line.rstrip(" ") for line in lines]


def _cut(piece: str, width: int) -> Iterator[str]:
    """A piece that is wider than a line, in parts that are not."""
    start = used = 0
    if cell_width(piece.rstrip(" ")) > width:
        for index, char in enumerate(piece.rstrip(" ")):
            used += cell_width(char)
            if used > width and index > start:
                end = index
                while end > start + 1 and (piece[end] in CLOSING or piece[end] in ASCII_CLOSING):
                    end -= 1
                yield piece[start:end]
                start, used = end, cell_width(piece[end : index + 1])
    yield piece[start:]

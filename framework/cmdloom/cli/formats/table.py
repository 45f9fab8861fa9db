"""An aligned table for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from cmdloom.help.wrapping import wrap
from cmdloom.i18n.cells import cell_width

_GAP = "   "
_NARROWEST = 2  # One wide character.


class Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    is_numeric: bool


def render_table(columns: Sequence[Column], width: int, has_colour: bool, is_unicode: bool) -> str:
    """If the table is too wide, its widest columns are wrapped. Nothing is cut."""
    needed = [max(map(cell_width, [column.heading, *column.cells])) for column in columns]
    widths = _fitted(needed, width - len(_GAP) * (len(columns) - 1))
    header = list(_lines([column._replace(cells=[column.heading]) for column in columns], widths))
    if has_colour:
        header = [f"\x1b[1m{line}\x1b[0m" for line in header]
    rule = ("─" if is_unicode else "-") * min(width, sum(widths) + len(_GAP) * (len(columns) - 1))
    return "\n".join([*header, rule, *_lines(columns, widths), ""])


def _fitted(needed: list[int], room: int) -> list[int]:
    """The narrow columns get what they need, and the others share the rest."""
    widths = list(needed)
    for done, index in enumerate(sorted(range(len(needed)), key=needed.__getitem__)):
        widths[index] = min(needed[index], max(_NARROWEST, room // (len(needed) - done)))
        room -= widths[index]
    return widths


def _lines(columns: Sequence[Column], widths: list[int]) -> Iterator[str]:
    blanks = [" " * width for width in widths]
    aligned = (
        [_aligned(cell, width, column.is_numeric) for cell in column.cells]
        for column, width in zip(columns, widths, strict=True)
    )
    for row in zip(*aligned, strict=True):
        line = _GAP.join(row)
        if "\n" not in line:
            yield line.rstrip(" ")
            continue
        for parts in zip_longest(*(cell.split("\n") for cell in row)):
            yield _GAP.join([part or blank for part, blank in zip(parts, blanks, strict=True)]).rstrip(" ")


def _aligned(text: str, width: int, to_right: bool) -> str:
    """One or more lines of `width` cells; only a URL may be longer."""
    spare = width - cell_width(text)
    if spare >= 0:
        return " " * spare + text if to_right else text + " " * spare
    return "\n".join([line + " " * (width - cell_width(line)) for line in wrap(text, width)])

"""Facts about characters: their width in a terminal, and their ASCII look-alikes."""

from collections.abc import Sequence
from functools import lru_cache
from unicodedata import category, decimal, east_asian_width, normalize

_LOOKALIKES = {
    "-": "−ーｰ一ㅡ─━⁃˗➖﹣",
    " ": "\x85\u115f\u1160\u2800\u3164\uffa0",
    ".": "。｡",
    ",": "、､",
    ":": "∶꞉",
    "/": "／・･∕⁄",
    '"': "“”„‟＂〝〞〟",
}
"""By the ASCII character that is meant. `ascii_twin` finds further ones by their Unicode properties."""
_TWINS = {char: meant for meant, chars in _LOOKALIKES.items() for char in chars}
CURLY_QUOTES = _LOOKALIKES['"']
SLASHES = _LOOKALIKES["/"] + "、"
"""What input methods type for that key. A Chinese one gives its list comma."""


def cell_width(text: str) -> int:
    """The number of terminal cells that `text` fills."""
    return len(text) if text.isascii() else sum(map(_width_of_character, text))


def padded(text: str, width: int) -> str:
    return text + " " * (width - cell_width(text))


def cut_to(text: str, width: int) -> str:
    """The longest start of `text` that fits in `width` cells."""
    kept = text[: max(width, 0)]
    while kept and cell_width(kept) > width:
        kept = kept[:-1]
    return kept


def shares(sizes: Sequence[int], room: int, least: int = 0) -> list[int]:
    """Divide `room`: small parts get all that they need, and the others equal shares of the rest."""
    found = list(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        found[index] = min(sizes[index], max(least, room // (len(sizes) - done)))
        room -= found[index]
    return found


@lru_cache(maxsize=8192)
def _width_of_character(char: str) -> int:
    if category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if east_asian_width(char) in "WF" else 1


def ascii_twin(char: str) -> str:
    """The ASCII character that `char` can be mistaken for, or `char` itself."""
    if char.isascii():
        return char
    if char in _TWINS:
        return _TWINS[char]
    if category(char) == "Pd":
        return "-"
    if category(char) in ("Zs", "Zl", "Zp", "Cf"):
        return " "
    if char.isdecimal():
        return str(decimal(char))
    if "\ufe50" <= char <= "\uff5e" and len(narrow := normalize("NFKC", char)) == 1 and narrow.isascii():
        return narrow
    return char


def as_ascii(text: str) -> str:
    """The text with every look-alike replaced. Its length stays the same."""
    return "".join(map(ascii_twin, text))

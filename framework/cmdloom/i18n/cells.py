"""Measuring text as a terminal shows it."""

from functools import lru_cache


def cell_width(text: str) -> int:
    """The number of terminal cells that `text` fills."""
    return len(text) if text.isascii() else sum(map(_width_of_character, text))


@lru_cache(maxsize=8192)
def _width_of_character(char: str) -> int:
    import unicodedata

    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1

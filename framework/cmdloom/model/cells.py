"""Measuring text as a terminal shows it."""


def cell_width(text: str) -> int:
    """The number of terminal cells that `text` fills."""
    if text.isascii():
        return len(text)
    from unicodedata import category, east_asian_width

    visible = (char for char in text if category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in visible)

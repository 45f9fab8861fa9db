"""Characters that only look like ASCII ones, as input methods and word processors produce them."""

from unicodedata import category, decimal, normalize

_DASHES = "−ーｰ一ㅡ─━⁃˗➖﹣"
_BLANKS = "\x85\u115f\u1160\u2800\u3164\uffa0"


def ascii_twin(char: str) -> str:
    """The ASCII character that `char` can be mistaken for, or `char` itself."""
    if char.isascii():
        return char
    if char in _DASHES or category(char) == "Pd":
        return "-"
    if char in _BLANKS or category(char) in ("Zs", "Zl", "Zp", "Cf"):
        return " "
    if char.isdecimal():
        return str(decimal(char))
    if "\ufe50" <= char <= "\uff5e" and len(narrow := normalize("NFKC", char)) == 1 and narrow.isascii():
        return narrow
    return {"。": ".", "｡": ".", "・": "/", "･": "/", "∕": "/", "⁄": "/", "∶": ":", "꞉": ":"}.get(char, char)


def as_ascii(text: str) -> str:
    """The text with every look-alike replaced. Its length stays the same."""
    return text if text.isascii() else "".join(map(ascii_twin, text))


def equivalent(text: str, choices: tuple[object, ...], ignore_case: bool) -> str | None:
    """The one choice that is the same text in another Unicode form, such as NFD or full width."""
    fold = str.casefold if ignore_case else str
    for form in ("NFC", "NFKC"):
        wanted = fold(normalize(form, text))
        found = [choice for choice in choices if isinstance(choice, str) and fold(normalize(form, choice)) == wanted]
        if len(found) == 1:
            return found[0]
    return None

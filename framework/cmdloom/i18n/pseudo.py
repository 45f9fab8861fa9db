"""The `pseudo` language, which shows which texts can be translated, and whether longer ones fit."""

import re

_ACCENTED = str.maketrans("aceinosuyzACEINOSUYZ", "åçéîñöšûýžÅÇÉÎÑÖŠÛÝŽ")
_PLACEHOLDER = re.compile(r"(\{[^{}\s]+\})")
_LETTERS_PER_PAD = 3


def pseudo_translation(text: str) -> str:
    """The text accented, longer and in brackets. One that has only placeholders and punctuation stays as it is."""
    parts = _PLACEHOLDER.split(words := text.strip())
    letters = sum(char.isalpha() for part in parts[::2] for char in part)
    if not letters:
        return text
    parts[::2] = [part.translate(_ACCENTED) for part in parts[::2]]
    padding = "~" * (letters // _LETTERS_PER_PAD + 1)
    return text.replace(words, f"[{''.join(parts)} {' '.join(re.findall('.{1,8}', padding))}]", 1)

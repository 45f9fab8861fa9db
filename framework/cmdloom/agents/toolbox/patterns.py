"""A Python regular expression as a `pattern` that validators and grammar builders all read alike."""

import re

_TOKEN = re.compile(
    r"""(?P<set>\[\^?(?:[^\\\[\]]|\\[^\w\s]|\\_)+\])
      | \\(?P<escaped>[^\w\n]|_)
      | (?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})(?![*+?{])
      | \(\?: | \((?!\?) | [^\\\[\]{}(*+?^$]""",
    re.VERBOSE,
)
_SPECIAL = r"\^$.*+?()[]{}|"


def portable_pattern(pattern: str) -> str | None:
    r"""None if it needs more than literals, sets, groups and greedy repeats.

    That includes `\w`, `\d` and `\s`, which match fewer characters outside Python.
    """
    body = re.sub(r"^\^|(?<!\\)\$\Z", "", pattern)
    tokens = list(_TOKEN.finditer(body))
    if sum(len(token[0]) for token in tokens) != len(body):
        return None
    parts = [_portable(token) for token in tokens]
    return None if None in parts else f"^(?:{''.join(filter(None, parts))})$"


def _portable(token: re.Match[str]) -> str | None:
    """Without needless escapes, which strict validators refuse."""
    if token["set"]:
        plain = re.sub(r"\\(.)", lambda pair: pair[0] if pair[1] in "\\[]^-" else pair[1], token["set"])
        return None if re.search(r"\\[-^]", plain) else plain
    return token["escaped"] if token["escaped"] and token["escaped"] not in _SPECIAL else token[0]

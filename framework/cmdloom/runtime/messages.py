"""Framework messages, translated only when shown."""

import errno
from collections.abc import Iterable

from cmdloom.runtime import re

# Patterns on the path of every start are compiled at their first use: each costs half a percent of a start.
PLACEHOLDER = r"\{([^\W\d]\w*)\}"
CONTEXT_END = "\x04"
_CONTROL = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"
_MOST_COMPARED = 200
_MAX_QUOTE = 80


class Message:
    """A key of the framework's domain and its values; a value may be a message, or a list of them."""

    __slots__ = ("key", "values")

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values

    def __repr__(self) -> str:
        return f"Message({self.key!r}, {self.values!r})"


def message_id(text: str, context: str | None = None) -> str:
    """What identifies an entry: its `msgctxt` and `msgid`, joined as in a `.mo` file."""
    return text if context is None else context + CONTEXT_END + text


def shown_id(identifier: str) -> str:
    context, mark, text = identifier.rpartition(CONTEXT_END)
    return f"{text} ({context})" if mark else text


def looks_like_key(text: str) -> bool:
    """Whether it is a dotted name, such as `count.result`."""
    return "." in text and re.fullmatch(r"[\w-]+(\.[\w-]+)+", text, re.ASCII) is not None


def placeholders(text: str) -> set[str]:
    """What looks like a placeholder in `text`, malformed ones such as `{a.b}` included."""
    return set(re.findall(r"\{([^{}\s]+)\}", text))


def escape_controls(text: str, keep: str = "") -> str:
    """Escape terminal control characters, except those in `keep`."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL, lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def quoted(text: str) -> str:
    """User input for a message: shortened, escaped and quoted."""
    shortened = text if len(text) <= _MAX_QUOTE else text[:_MAX_QUOTE] + "..."
    return f'"{escape_controls(shortened)}"'


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `word` is most likely a typo of."""
    from difflib import get_close_matches

    word = word[:_MAX_QUOTE].lower()
    by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    bare, names = word.lstrip("-"), [name.lstrip("-") for name in by_lower_case]
    if len(names) > _MOST_COMPARED:  # Only those that share the most letters and pairs of letters are compared closely.
        pieces = {*bare, *(bare[at : at + 2] for at in range(len(bare) - 1))}
        names.sort(key=lambda name: abs(len(name) - len(bare)) - sum(map(name.__contains__, pieces)))
    close = get_close_matches(bare, names[:_MOST_COMPARED], 1, 0.65)
    close = close or [name.lstrip("-") for name in by_lower_case if len(word) > 2 and name.startswith(word)]
    return next((name for key, name in by_lower_case.items() if close and key.lstrip("-") == close[0]), None)


def did_you_mean(word: str, candidates: Iterable[str]) -> Message | None:
    """A hint that names the candidate nearest to `word`, if one is near."""
    found = nearest(word, candidates)
    return Message("hint.did_you_mean", name=quoted(found)) if found else None


def hinted(message: Message, hint: Message | None) -> Message:
    return Message("hint.after_sentence", message=message, hint=hint) if hint else message


def os_reason(error: OSError) -> Message | str:
    """The error's reason, translated for common causes."""
    reasons: dict[type | str, Message] = {
        FileNotFoundError: Message("os.not_found"),
        PermissionError: Message("os.no_permission"),
        IsADirectoryError: Message("os.is_folder"),
        NotADirectoryError: Message("os.not_folder"),
        FileExistsError: Message("os.exists"),
        "EBUSY": Message("os.busy"),
        "EDQUOT": Message("os.quota"),
        "EFBIG": Message("os.too_large"),
        "EIO": Message("os.io_error"),
        "ELOOP": Message("os.link_loop"),
        "EMFILE": Message("os.too_many_files"),
        "ENAMETOOLONG": Message("os.name_too_long"),
        "ENOSPC": Message("os.disk_full"),
        "ENOTEMPTY": Message("os.not_empty"),
        "EROFS": Message("os.read_only"),
    }
    name = errno.errorcode.get(error.errno or 0, "")
    return reasons.get(type(error)) or reasons.get(name) or error.strerror or str(error)


def sentence(reason: Message, hint: Message | None = None) -> Message:
    """Turn a reason and its hint from clauses into sentences."""
    return hinted(Message("sentence", text=reason), Message("sentence.hint", text=hint) if hint else None)

"""Suggestions as each shell's script wants them: lines of a kind, a space and a text."""

import re
from collections.abc import Iterable, Iterator

from cmdloom.completion.candidates import paths
from cmdloom.completion.shell_lexer import Word, read_words
from cmdloom.completion.suggestions import Suggestion
from cmdloom.i18n.cells import cell_width

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_SPECIAL_TO_BASH = re.compile(r"""[ !"#$&'()*;<>?\[\\\]^`{|}~]""")
_INSERTING, _LISTING = "9", "63"  # Values of bash's COMP_TYPE.


def for_zsh(found: Iterable[Suggestion]) -> Iterator[str]:
    """zsh quotes the words and finds the paths itself."""
    for each in _fit_to_show(found):
        if each.lead:
            yield f"lead {each.lead}"
        value = re.sub(r"[\\:]", r"\\\g<0>", each.text.removeprefix(each.lead))
        about = ":" + each.description.replace("\\", "\\\\") if each.description else ""
        yield f"{each.kind} {value}{about}"


def for_fish(found: Iterable[Suggestion], word: Word) -> Iterator[str]:
    """fish quotes the words, and compares them with one in which `~` is not expanded."""
    for each in _fit_to_show(_with_paths(found)):
        yield f"word {word.literal}{each.text.removeprefix(word.text)}\t{each.description}"


def for_bash(found: Iterable[Suggestion], line: str, replaced: str, action: str, columns: int) -> list[str]:
    """bash puts a reply, just as it is, in place of `replaced`: the word's end, after a quote, `=` or `:`."""
    whole = _fit_to_show(_with_paths(found))
    if action == _LISTING:
        return [f"word {row}" for row in _listing(whole, columns)]
    word, kept = read_words(line, "bash")[-1], read_words(line.removesuffix(replaced), "bash")[-1]

    def spelled(text: str) -> str:
        if word.text != word.literal:  # `~` and variables stay as they were typed.
            return replaced[: -1 if word.ends_in_escape else None] + _quoted(text.removeprefix(word.text), word.quote)
        rest = _quoted(text.removeprefix(kept.text), kept.quote)
        # Readline takes a quotation mark at the start of a reply for the one that is already there.
        return kept.quote + rest if rest[:1] == kept.quote else rest

    texts = [each.text for each in whole]
    replies = list(map(spelled, texts))
    if len(replies) == 1 and word.quote and replies[0].endswith(word.quote):
        replies[0] += word.quote  # Readline would take the quote for closed.
    if action == _INSERTING and len(replies) > 1:
        shared = spelled(_shared_start(texts))
        if shared != _shared_start(replies):  # What they share would end in half an escape.
            replies.append(shared)
    goes_on = len(texts) == 1 and texts[0].endswith("/")
    return [f"word {reply}" for reply in replies] + ["nospace "] * goes_on


def _shared_start(texts: list[str]) -> str:
    first, last = min(texts, default=""), max(texts, default="")
    return next((first[:at] for at, char in enumerate(first) if char != last[at]), first)


def _quoted(text: str, quote: str) -> str:
    if quote == "'":
        return text.replace("'", "'\\''")
    if quote == '"':
        return re.sub(r'[\\"$`]', r"\\\g<0>", text).replace("!", '"\\!"')
    return _SPECIAL_TO_BASH.sub(r"\\\g<0>", text)


def _listing(found: list[Suggestion], columns: int) -> list[str]:
    """With descriptions, each row is made wide enough that readline gives it a line of its own."""
    names = [each.text.removeprefix(each.lead) for each in found]
    folder = _shared_start([name.rstrip("/") for name in names]).rfind("/") + 1
    names = [name[folder:] for name in names]
    if not any(each.description for each in found):
        return names
    width = max(map(cell_width, names))
    rows = []
    for name, each in zip(names, found, strict=True):
        row = f"{name}{' ' * (width - cell_width(name))}  {each.description}"[: max(columns, len(name))]
        while cell_width(row) >= columns and len(row) > len(name):
            row = row[:-1]
        rows.append(row + " " * (columns // 2 - cell_width(row)))
    return rows


def _with_paths(found: Iterable[Suggestion]) -> Iterator[Suggestion]:
    for each in found:
        yield from [each] if each.kind == "word" else paths(each)


def _fit_to_show(found: Iterable[Suggestion]) -> list[Suggestion]:
    """Each once. A control character could drive the terminal or end a line of the reply."""
    fit: dict[tuple[str, str], Suggestion] = {}
    for each in found:
        if not each.description.isprintable():
            each = each._replace(description=_CONTROL.sub(" ", each.description))
        if (each.text or each.kind != "word") and (each.text.isprintable() or not _CONTROL.search(each.text)):
            fit.setdefault((each.text, each.kind), each)
    return list(fit.values())

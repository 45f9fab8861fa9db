"""Tab in bash."""

import re
from collections.abc import Mapping
from typing import ClassVar

from cmdloom.completion.shell_lexer import ShellWord
from cmdloom.completion.shells import Shell, printable, take_variable, with_paths
from cmdloom.completion.suggestions import Suggestion
from cmdloom.i18n.cells import cell_width

_SPECIAL_TO_BASH = re.compile(r"""[ !"#$&'()*;<>?\[\\\]^`{|}~]""")


_INSERTING, _LISTING = "9", "63"  # Values of bash's COMP_TYPE.


class Bash(Shell):
    name = "bash"
    escaped_in_quotes: ClassVar[Mapping[str, str]] = {'"': '\\"$`\n'}

    def reply(self, found: list[Suggestion], line: str, word: ShellWord) -> list[str]:
        """bash inserts a reply verbatim in place of `replaced`: the word's end, after a quote, `=` or `:`."""
        replaced, action, columns = map(take_variable, ("WORD", "ACTION", "COLUMNS"))
        whole = printable(with_paths(found))
        if action == _LISTING:
            return [f"word {row}" for row in _listing(whole, int(columns or 80))]
        kept = self.read(line.removesuffix(replaced))[-1]

        def as_reply(text: str) -> str:
            if word.text != word.literal:  # `~` and variables stay as they were typed.
                return replaced[: -1 if word.ends_in_escape else None] + _quoted(
                    text.removeprefix(word.text), word.quote
                )
            rest = _quoted(text.removeprefix(kept.text), kept.quote)
            # Readline treats a reply's leading quote as the one already typed.
            return kept.quote + rest if rest[:1] == kept.quote else rest

        texts = [each.text for each in whole]
        replies = list(map(as_reply, texts))
        if len(replies) == 1 and word.quote and replies[0].endswith(word.quote):
            replies[0] += word.quote  # Otherwise readline treats the quote as closed.
        if action == _INSERTING and len(replies) > 1:
            shared = as_reply(_common_prefix(texts))
            if shared != _common_prefix(replies):  # The common prefix would end inside an escape.
                replies.append(shared)
        is_folder = len(texts) == 1 and texts[0].endswith("/")
        return [f"word {reply}" for reply in replies] + ["nospace "] * is_folder


SHELL = Bash()


def _common_prefix(texts: list[str]) -> str:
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
    folder = _common_prefix([name.rstrip("/") for name in names]).rfind("/") + 1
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

"""Tab in fish, which quotes replies itself and matches them against the word with `~` unexpanded."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from cmdloom.completion.shell_lexer import ShellWord
from cmdloom.completion.shells import Shell, printable, with_paths
from cmdloom.completion.suggestions import Suggestion


class Fish(Shell):
    name = "fish"
    escaped_in_quotes: ClassVar[Mapping[str, str]] = {'"': '\\"$\n', "'": "\\'"}

    def reply(self, found: list[Suggestion], line: str, word: ShellWord) -> Iterator[str]:
        for each in printable(with_paths(found)):
            # With `ignore_case`, a value need not start with what was typed.
            text = word.literal + each.text[len(word.text) :] if each.text.startswith(word.text) else each.text
            yield f"word {text}\t{each.description}"

    def quote(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


SHELL = Fish()

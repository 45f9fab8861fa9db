"""Tab in zsh, which quotes the words and finds the paths itself."""

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from cmdloom.completion.shell_lexer import ShellWord
from cmdloom.completion.shells import Shell, printable
from cmdloom.completion.suggestions import Suggestion


class Zsh(Shell):
    name = "zsh"
    escaped_in_quotes: ClassVar[Mapping[str, str]] = {'"': '\\"$`!\n'}

    def reply(self, found: list[Suggestion], line: str, word: ShellWord) -> Iterator[str]:
        for each in printable(found):
            if each.lead:
                yield f"lead {each.lead}"
            value = re.sub(r"[\\:]", r"\\\g<0>", each.text.removeprefix(each.lead))
            about = ":" + each.description.replace("\\", "\\\\") if each.description else ""
            yield f"{each.kind} {value}{about}"


SHELL = Zsh()

"""The base class of shells. Each shell has a module of its name here, and a script."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import ClassVar

from cmdloom.completion.shell_lexer import ShellWord, read_words
from cmdloom.completion.suggestions import Suggestion, names_in
from cmdloom.storage.folders import PACKAGE_FOLDER

_CONTROL = r"[\x00-\x1f\x7f-\x9f]"


class Shell:
    name = ""
    separator = " "
    """What stands between the names of programs in the script."""
    escaped_in_quotes: ClassVar[Mapping[str, str]] = {}
    """For each quotation mark, the characters that a backslash escapes inside it."""

    def reply(self, found: list[Suggestion], line: str, word: ShellWord) -> Iterable[str]:
        """The lines that the script reads: a kind, a space and a text. `word` is the last one of `line`."""
        raise NotImplementedError

    def quote(self, text: str) -> str:
        import shlex

        return shlex.quote(text)

    def read(self, line: str) -> list[ShellWord]:
        return read_words(line, self.escaped_in_quotes)

    def script(self, programs: Sequence[str]) -> str:
        """The script passes `--help`, so that a program without completion support runs nothing."""
        with open(os.path.join(PACKAGE_FOLDER, "completion", f"script.{self.name}"), encoding="utf-8") as file:
            template = file.read()
        values = {
            "PROGRAMS": self.separator.join(map(self.quote, programs)),
            "PLAIN_PROGRAMS": " ".join(name for name in programs if re.fullmatch(r"\w[\w.+-]*", name)),
        }
        return re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], template)


def shell_named(name: str) -> Shell:
    shell: Shell = import_module(f"{__package__}.{name}").SHELL
    return shell


def take_variable(name: str) -> str:
    """Read a variable set by the script, and remove it so that no child process sees it."""
    return os.environ.pop(f"CMDLOOM_COMPLETE_{name}", "")


def with_paths(found: Iterable[Suggestion]) -> Iterator[Suggestion]:
    for each in found:
        yield from [each] if each.kind == "word" else _paths(each)


def printable(found: Iterable[Suggestion]) -> list[Suggestion]:
    """Removes duplicates, and control characters, which could affect the terminal or end a reply line."""
    unique: dict[tuple[str, str], Suggestion] = {}
    for each in found:
        if not each.description.isprintable():
            each = each._replace(description=re.sub(_CONTROL, " ", each.description))
        if (each.text or each.kind != "word") and (each.text.isprintable() or not re.search(_CONTROL, each.text)):
            unique.setdefault((each.text, each.kind), each)
    return list(unique.values())


def _paths(start: Suggestion) -> list[Suggestion]:
    folder, slash, prefix = start.text.removeprefix(start.lead).rpartition("/")
    names = ["../"] * (prefix == "..") + names_in(folder + slash, prefix, start.kind == "directory")
    # Alone, a name with a leading dash would be read as an option.
    safe = (f"./{name}" if name[0] == "-" and not start.text else name for name in names)
    return [Suggestion(start.lead + folder + slash + name, lead=start.lead) for name in safe]

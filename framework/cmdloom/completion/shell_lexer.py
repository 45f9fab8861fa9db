"""Reading a shell's unfinished command into words. Nothing in it is ever run."""

import os
import re
from collections.abc import Mapping

# Most lines need only the last of these patterns, so the others are compiled when they are used.
_VARIABLE = r"\$(?:(\w+)|\{(\w+)\})"
_HOME = r"~[\w.-]*(?=/|\s)"
_SUBSTITUTION = r"[$<>]?\([^()]*\)|`[^`]*`"
_REDIRECTION = re.compile(r"(?:\d*|&)[<>][<>&|]*")


class ShellWord:
    text: str = ""
    """What the program would get."""
    literal: str = ""
    """The same, but with `~` and variables left as they are."""
    quote: str = ""
    """The quotation mark that is still open."""
    ends_in_escape: bool = False
    is_redirected: bool = False
    """It follows `<` or `>`, and so is a file for the shell."""

    def add(self, literal: str, text: str | None = None) -> None:
        self.literal += literal
        self.text += literal if text is None else text


def read_words(line: str, escaped: Mapping[str, str]) -> list[ShellWord]:
    """The last word is the one being typed, and is empty after a space."""
    words, at = [], 0
    while True:
        at = _after_spaces(line, at)
        word = ShellWord()
        if (redirection := _REDIRECTION.match(line, at)) and not re.compile(_SUBSTITUTION).match(line, at):
            word.is_redirected, at = True, _after_spaces(line, redirection.end())
        if line.startswith("~", at) and (home := re.compile(_HOME).match(line, at)):
            word.add(home[0], os.path.expanduser(home[0]))
            at = home.end()
        while at < len(line) and (word.quote or line[at] not in " \t\n"):
            at = _read_part(line, at, word, escaped)
        words.append(word)
        if at >= len(line):
            return words


def _after_spaces(line: str, at: int) -> int:
    while line.startswith((" ", "\t", "\n", "\\\n"), at):
        at += 1
    return at


def _read_part(line: str, at: int, word: ShellWord, escaped: Mapping[str, str]) -> int:
    char, following = line[at], line[at + 1 : at + 2]
    if char == "\\" and (not word.quote or (word.quote in escaped and following in escaped[word.quote])):
        word.add(following.strip("\n"))
        word.ends_in_escape = not following
        return at + 2
    if char == word.quote or (char in "'\"" and not word.quote):
        word.quote = "" if word.quote else char
    elif char == "$" and word.quote != "'" and (variable := re.compile(_VARIABLE).match(line, at)):
        word.add(variable[0], os.environ.get(variable[1] or variable[2]))
        return variable.end()
    elif char in "$<>(`" and not word.quote and (substitution := re.compile(_SUBSTITUTION).match(line, at)):
        word.add(substitution[0])
        return substitution.end()
    else:
        word.add(char)
    return at + 1

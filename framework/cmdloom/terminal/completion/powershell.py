"""Tab in PowerShell, which has its own quoting, and replaces the whole word with a reply."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote

from cmdloom.terminal.completion.shells import Shell, ShellWord, printable, with_paths
from cmdloom.terminal.completion.suggestions import Suggestion

_SINGLE, _DOUBLE = "'‘’‚‛", '"“”„'  # PowerShell takes curly quotes for straight ones.
_SPACES = re.compile(r"(?:\s|`\r?\n)*")
_REDIRECTION = re.compile(r"[\d*]?>>?(&\d)?")
_HOME = re.compile(r"~(?![^/\\\s])")
_VARIABLE = re.compile(r"\$(?:env:(\w+)|\{env:(\w+)\}|HOME\b)", re.IGNORECASE)
_SUBEXPRESSION = re.compile(r"[$@]?\([^()]*\)")
_PARAMETER = re.compile(rf"-(?!-)[^\s.:,{_SINGLE}{_DOUBLE}]+(?::|(?=\.))")
_NEEDS_NO_QUOTES = re.compile(r"(?!-[^-].*[.:]|~)[\w./\\:=+~-]+")  # PowerShell would split `-a.b` in two.


class _Word(ShellWord):
    kept: str = ""
    """What PowerShell does not replace: a list up to its last comma outside quotes, or the `-a` of `-a.b` or `-a:b`."""


class PowerShell(Shell):
    name = "powershell"
    separator = ", "

    def reply(self, found: list[Suggestion], line: str, word: ShellWord) -> Iterator[str]:
        """The text to insert, its name in a list and its description; percent-encoded, to survive any code page."""
        kept = word.kept if isinstance(word, _Word) else ""
        for each in printable(with_paths(found)):
            text, in_list = each.text[len(kept) :], kept.endswith(",")
            inserted = text if _NEEDS_NO_QUOTES.fullmatch(f"_{text}" if in_list else each.text) else self.quote(text)
            if in_list and inserted != text:  # PowerShell would pass the quotes on.
                continue
            listed = each.text.removeprefix(each.lead) or each.text
            parts = inserted, listed, each.description or listed
            yield "word " + " ".join(quote(part, errors="replace") for part in parts)

    def quote(self, text: str) -> str:
        return "'" + re.sub(f"[{_SINGLE}]", r"\g<0>\g<0>", text) + "'"

    def read(self, line: str) -> list[ShellWord]:
        words: list[ShellWord] = []
        at = 0
        while True:
            at, word = _after_spaces(line, at), _Word()
            if redirection := _REDIRECTION.match(line, at):
                word.is_redirected = True
                at = redirection.end() if redirection[1] else _after_spaces(line, redirection.end())
            if parameter := _PARAMETER.match(line, at):
                word.kept = parameter[0]
            if _HOME.match(line, at):
                word.add("~", os.path.expanduser("~"))
                at += 1
            while at < len(line) and (word.quote or _after_spaces(line, at) == at):
                at = _read_part(line, at, word)
            words.append(word)
            if at >= len(line):
                return words


def _after_spaces(line: str, at: int) -> int:
    spaces = _SPACES.match(line, at)
    return spaces.end() if spaces else at


def _read_part(line: str, at: int, word: _Word) -> int:
    char, following = line[at], line[at + 1 : at + 2]
    is_doubled_quote = char in word.quote and following and following in word.quote
    if is_doubled_quote or (char == "`" and word.quote != _SINGLE):
        word.add(following)
        return at + 2
    if char in word.quote:
        word.quote = ""
    elif not word.quote and char in _SINGLE + _DOUBLE:
        word.quote = _SINGLE if char in _SINGLE else _DOUBLE
    elif word.quote != _SINGLE and (variable := _VARIABLE.match(line, at)):
        name = variable[1] or variable[2]
        word.add(variable[0], os.environ.get(name) if name else os.path.expanduser("~"))
        return variable.end()
    elif not word.quote and (subexpression := _SUBEXPRESSION.match(line, at)):
        word.add(subexpression[0])
        return subexpression.end()
    else:
        word.add(char)
        if char == "," and not word.quote:
            word.kept = word.text
    return at + 1

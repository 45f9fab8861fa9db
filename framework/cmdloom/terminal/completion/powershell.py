"""Tab in PowerShell, which has its own quoting, and replaces the whole word with a reply."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote

from cmdloom.terminal.completion.shells import Shell, ShellWord, printable, with_paths
from cmdloom.terminal.completion.suggestions import Suggestion

_SINGLE, _DOUBLE = "'‘’‚‛", '"“”„'  # PowerShell takes curly quotes for straight ones.
_REDIRECTION = re.compile(r"[\d*]?>>?(&\d)?")
_HOME = re.compile(r"~(?![^/\\\s])")
_VARIABLE = re.compile(r"\$(?:env:(\w+)|\{env:(\w+)\}|HOME\b)", re.IGNORECASE)
_SUBEXPRESSION = re.compile(r"[$@]?\([^()]*\)")
_PARAMETER = re.compile(rf"-(?!-)[^\s.:,{_SINGLE}{_DOUBLE}]+(?::|(?=\.))")
_NEEDS_NO_QUOTES = re.compile(r"(?!-[^-].*[.:]|~)[\w./\\:=+~-]+")  # PowerShell would split `-a.b` in two.


class PowerShell(Shell):
    continuation = "`\n"
    separator = ", "

    def reply(self, found: list[Suggestion], line: str, word: ShellWord) -> Iterator[str]:
        """The text to insert, its name in a list and its description; percent-encoded, to survive any code page."""
        for each in printable(with_paths(found)):
            text, in_list = each.text[len(word.kept) :], word.kept.endswith(",")
            inserted = text if _NEEDS_NO_QUOTES.fullmatch(f"_{text}" if in_list else each.text) else self.quote(text)
            if in_list and inserted != text:  # PowerShell would pass the quotes on.
                continue
            listed = each.text.removeprefix(each.lead) or each.text
            parts = inserted, listed, each.description or listed
            yield "word " + " ".join(quote(part, errors="replace") for part in parts)

    def quote(self, text: str) -> str:
        return "'" + re.sub(f"[{_SINGLE}]", r"\g<0>\g<0>", text) + "'"

    def is_space(self, line: str, at: int) -> bool:
        return line[at].isspace() or line.startswith((self.continuation, "`\r\n"), at)

    def start_word(self, line: str, at: int, word: ShellWord) -> int:
        if redirection := _REDIRECTION.match(line, at):
            word.is_redirected = True
            at = redirection.end() if redirection[1] else self.after_spaces(line, redirection.end())
        if parameter := _PARAMETER.match(line, at):
            word.kept = parameter[0]
        if _HOME.match(line, at):
            word.add("~", os.path.expanduser("~"))
            return at + 1
        return at

    def read_part(self, line: str, at: int, word: ShellWord) -> int:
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

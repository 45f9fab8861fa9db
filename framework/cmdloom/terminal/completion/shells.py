"""How each shell quotes an unfinished line, and the replies that its script reads."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence

from cmdloom.plan import PACKAGE_FOLDER
from cmdloom.runtime import ClassVar, re
from cmdloom.terminal.completion.suggestions import Suggestion, names_in, without_repeats

# Most lines need none of these patterns, so they are compiled when they are used.
_VARIABLE = r"\$(?:(\w+)|\{(\w+)\})"
_HOME = r"~[\w.-]*(?=/|\s)"
_SUBSTITUTION = r"[$<>]?\([^()]*\)|`[^`]*`"
_REDIRECTION = r"(?:\d*|&)[<>][<>&|]*"
_CONTROL = r"[\x00-\x1f\x7f-\x9f]"
_SPECIAL_TO_BASH = r"""[ !"#$&'()*;<>?\[\\\]^`{|}~]"""
_INSERTING, _LISTING = ("9", ""), "63"  # Values of COMP_TYPE, which bash 3.2 lacks.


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
    kept: str = ""
    """What PowerShell does not replace: a list up to its last comma outside quotes, or the `-a` of `-a.b` or `-a:b`."""

    def add(self, literal: str, text: str | None = None) -> None:
        self.literal += literal
        self.text += literal if text is None else text


class Shell:
    continuation = "\\\n"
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
        """The last word is the one being typed, and is empty after a space."""
        words, at = [], 0
        while True:
            word = ShellWord()
            at = self.start_word(line, self.after_spaces(line, at), word)
            while at < len(line) and (word.quote or not self.is_space(line, at)):
                at = self.read_part(line, at, word)
            words.append(word)
            if at >= len(line):
                return words

    def is_space(self, line: str, at: int) -> bool:
        return line[at] in " \t\n"

    def after_spaces(self, line: str, at: int) -> int:
        while at < len(line) and (self.is_space(line, at) or line.startswith(self.continuation, at)):
            at += 1
        return at

    def start_word(self, line: str, at: int, word: ShellWord) -> int:
        redirection = re.compile(_REDIRECTION).match(line, at) if "<" in line or ">" in line else None
        if redirection and not re.compile(_SUBSTITUTION).match(line, at):
            word.is_redirected, at = True, self.after_spaces(line, redirection.end())
        if line.startswith("~", at) and (home := re.compile(_HOME).match(line, at)):
            word.add(home[0], os.path.expanduser(home[0]))
            return home.end()
        return at

    def read_part(self, line: str, at: int, word: ShellWord) -> int:
        char, following, escaped = line[at], line[at + 1 : at + 2], self.escaped_in_quotes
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

    def script(self, programs: Sequence[str]) -> str:
        """The script passes `--help`, so that a program without completion support runs nothing."""
        path = os.path.join(PACKAGE_FOLDER, "terminal", "completion", f"script.{type(self).__name__.lower()}")
        with open(path, encoding="utf-8") as file:
            template = file.read()
        values = {
            "PROGRAMS": self.separator.join(map(self.quote, programs)),
            "PLAIN_PROGRAMS": " ".join(name for name in programs if re.fullmatch(r"\w[\w.+-]*", name)),
        }
        return re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], template)


def take_variable(name: str) -> str:
    """Read a variable set by the script, and remove it so that no child process sees it."""
    return os.environ.pop(f"CMDLOOM_COMPLETE_{name}", "")


def with_paths(found: Iterable[Suggestion]) -> Iterator[Suggestion]:
    for each in found:
        yield from [each] if each.kind == "word" else _paths(each)


def printable(found: Iterable[Suggestion]) -> list[Suggestion]:
    """Removes duplicates, and control characters, which could affect the terminal or end a reply line."""
    usable = (each for each in found if each.text.isprintable() or not re.search(_CONTROL, each.text))
    return [
        each if each.description.isprintable() else each._replace(description=re.sub(_CONTROL, " ", each.description))
        for each in without_repeats(usable)
        if each.text or each.kind != "word"
    ]


def _paths(start: Suggestion) -> list[Suggestion]:
    folder, slash, prefix = start.text.removeprefix(start.lead).rpartition("/")
    names = ["../"] * (prefix == "..") + names_in(folder + slash, prefix, start.kind == "directory")
    if not (slash or prefix):  # These would be read as a home folder or, with no lead, as an option.
        names = [f"./{name}" if name[0] in ("~" if start.lead else "~-") else name for name in names]
    elif not slash and prefix[0] == "~":
        names = _homes(prefix) or names
    return [Suggestion(start.lead + folder + slash + name, lead=start.lead) for name in names]


def _homes(prefix: str) -> list[str]:
    if prefix == "~" or sys.platform == "win32":
        return ["~/"] * (prefix == "~")
    import pwd

    return sorted(f"~{user.pw_name}/" for user in pwd.getpwall() if user.pw_name.startswith(prefix[1:]))


class Bash(Shell):
    escaped_in_quotes: ClassVar[Mapping[str, str]] = {'"': '\\"$`\n'}

    def reply(self, found: list[Suggestion], line: str, word: ShellWord) -> list[str]:
        """bash inserts a reply verbatim in place of `replaced`: the word's end, after a quote, `=` or `:`."""
        replaced, action, columns = map(take_variable, ("WORD", "ACTION", "COLUMNS"))
        whole = printable(with_paths(found))
        if action == _LISTING:
            return [f"word {row}" for row in _listing(whole, int(columns or 80))]
        kept = self.read(line.removesuffix(replaced))[-1]
        expands = word.text != word.literal or any(each.kind != "word" and "~" in each.text for each in found)

        def as_reply(text: str) -> str:
            if expands and text.startswith(word.text):  # `~` and variables stay as they were typed.
                typed = replaced[:-1] if word.ends_in_escape else replaced
                return typed + _quoted(text.removeprefix(word.text), word.quote)
            rest = _quoted(text.removeprefix(kept.text), kept.quote)
            # Readline treats a reply's leading quote as the one already typed.
            return kept.quote + rest if rest[:1] == kept.quote else rest

        texts = [each.text for each in whole]
        replies = list(map(as_reply, texts))
        if len(replies) == 1 and word.quote and replies[0].endswith(word.quote):
            replies[0] += word.quote  # Otherwise readline treats the quote as closed.
        if action in _INSERTING and len(replies) > 1:
            shared = as_reply(_common_prefix(texts))
            if shared != _common_prefix(replies):  # The common prefix would end inside an escape.
                replies.append(shared)
        return [f"word {reply}" for reply in replies] + ["nospace "] * (len(whole) == 1 and whole[0].is_unfinished)


def _common_prefix(texts: list[str]) -> str:
    first, last = min(texts, default=""), max(texts, default="")
    return next((first[:at] for at, char in enumerate(first) if char != last[at]), first)


def _quoted(text: str, quote: str) -> str:
    if quote == "'":
        return text.replace("'", "'\\''")
    if quote == '"':
        return re.sub(r'[\\"$`]', r"\\\g<0>", text).replace("!", '"\\!"')
    return re.sub(_SPECIAL_TO_BASH, r"\\\g<0>", text)


def _listing(found: list[Suggestion], columns: int) -> list[str]:
    """With descriptions, each row is made wide enough that readline gives it a line of its own."""
    names = [each.text.removeprefix(each.lead) for each in found]
    folder = _common_prefix([name.rstrip("/") for name in names]).rfind("/") + 1
    names = [name[folder:] for name in names]
    if not any(each.description for each in found):
        return names
    from cmdloom.runtime.characters import cell_width, cut_to, padded

    width = max(map(cell_width, names))
    rows = []
    for name, each in zip(names, found, strict=True):
        row = cut_to(f"{padded(name, width)}  {each.description}", columns - 1)
        rows.append(padded(row if row.startswith(name) else name, columns // 2))
    return rows


class Zsh(Shell):
    escaped_in_quotes: ClassVar[Mapping[str, str]] = {'"': '\\"$`!\n'}

    def reply(self, found: list[Suggestion], line: str, word: ShellWord) -> Iterator[str]:
        # zsh lists paths by itself, but not below a `~` in quotes.
        for each in printable(with_paths(found) if word.quote and "~" in word.text else found):
            if each.lead:
                yield f"lead {each.lead}"
            value = re.sub(r"[\\:]", r"\\\g<0>", each.text.removeprefix(each.lead))
            about = ":" + each.description.replace("\\", "\\\\") if each.description else ""
            yield f"{each.kind} {value}{about}"
            if each.kind == "word" and each.is_unfinished:
                yield f"nospace {value}{about}"


class Fish(Shell):
    escaped_in_quotes: ClassVar[Mapping[str, str]] = {'"': '\\"$\n', "'": "\\'"}

    def reply(self, found: list[Suggestion], line: str, word: ShellWord) -> Iterator[str]:
        for each in printable(with_paths(found)):
            # With `ignore_case`, a value need not start with what was typed.
            text = word.literal + each.text[len(word.text) :] if each.text.startswith(word.text) else each.text
            yield f"word {text}\t{each.description}"

    def quote(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

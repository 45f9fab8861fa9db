"""Comparing a program's records with its own help, in which every option, argument and subcommand must be declared."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.messages import Message, escape_controls, hinted, quoted
from cmdloom.runtime.model import Command, Parameter, Text, replace
from cmdloom.runtime.tokens import option_of
from cmdloom.tools.importing.asking import Answer, Question
from cmdloom.tools.importing.program import ESCAPE_CODE, Program

_PANEL = re.compile(r"\s*[╭┌┏╔][─━═]+ (.+?) [─━═]")
_HEADING = re.compile(r"([^\s-][^:]*):(?: \[.*\])?")
_FLAG = re.compile(r"(?:^|[,/|;] ?)(--?[\w?][\w.-]*\w|-[\w?])")
_PLACEHOLDER = re.compile(r"\{.*?\}\S*|\[.*?\][.\]]*|<.*?>\S*")
_NAME = re.compile(r"(\w(?:[\w:.-]*\w)?)(?: ?[,|(\[<].*|(?: [A-Z_.]+)*)")
_PROSE = re.compile(r"[a-z] [a-z]|[a-z]\W*=")
"""A sentence or an example, and not an argument's name."""
_USUAL_HEADING = re.compile(r"(?i)((optional|positional|available) )?(options|arguments|(sub)?commands)")
_CONTINUED = 6
"""A line that is indented this much more than a row goes on with that row's description."""
_LOST_LINES = 3


class _Row(NamedTuple):
    heading: str
    label: str
    """The first column."""
    flags: list[str]


def verify(
    program: Program, real: Program, ask: Callable[[list[Question]], list[Answer]], takes_headings: bool
) -> None:
    """Marks what the specs can't vouch for. `real` is the program as it is on this machine, with nothing taken out."""
    help_flag = max(program.manifest.global_options.get("help") or ["--help"], key=len)
    nodes = [_Node(program, name) for name in program.records if name or not program.manifest.main]
    answers = ask([Question(node.path, help_flag, node.is_group) for node in nodes])
    for node, answer in zip(nodes, answers, strict=True):
        name = node.name
        original = _Node(real, name) if name in real.records else node
        page = ESCAPE_CODE.sub("", answer.page or "")
        rows = [row for row in _rows(page, original.texts()) if row.flags or row.label not in node.usage_words(page)]
        missing = node.missing(rows, page)
        cut = original.shown() - node.shown()
        is_foreign = page and node.shown() and not node.shown() & set(re.findall(r"[\w.-]+", page))
        has_no_help = not program.manifest.global_options.get("help")
        is_foreign = is_foreign or (has_no_help and answer.library not in ("", program.parser[0]))
        if missing or cut or is_foreign or answer.varies or answer.page is None:
            program.missing[name] = [word for word in missing if word not in cut]  # Those were read here.
            program.note(name, "", "unverified")
            program.change(name, unverified=True)
            continue
        if len([row for row in rows if not (row.flags or node.lists(row, rows))]) >= _LOST_LINES:
            program.note(name, "", "text")
        if takes_headings:
            node.take_headings(rows)
        if node.is_group and not program.records[name].default:
            program.change(name, help_exit_code=answer.help_exit_code)
    if all(command.unverified for command in program.commands):
        missing = [escape_controls(word) for words in program.missing.values() for word in words]
        library = answers[0].library
        kind, module = program.parser
        what = Message("import.unverified", source=quoted(program.name), library=kind, module=module)
        what = hinted(what, Message("import.help_from", library=library) if library not in ("", kind) else None)
        names = [*missing[:5], *["..."] * (len(missing) > 5)]
        raise CommandError(hinted(what, Message("import.lacks", names=names) if names else None))


class _Node:
    """A command or a group of a program."""

    def __init__(self, program: Program, name: str) -> None:
        self.program, self.name, self.parameters = program, name, program.parameters(name)
        self.is_group = not isinstance(program.records[name], Command)
        self.path = [] if name in ("", program.manifest.main) else name.split(".")
        below = (each for each in program.records if self.is_group and each and each.rpartition(".")[0] == name)
        self.children = {word: e for e in below for word in (e.rpartition(".")[2], *program.records[e].aliases)}
        """The full name for each word, aliases too."""

    def shown(self) -> set[str]:
        """The options and commands that its new help lists."""
        flags = {flag for each in self.parameters if not each.hidden for flag in _spellings(each)}
        return flags | {word for word, child in self.children.items() if not self.program.records[child].hidden}

    def texts(self) -> str:
        own, *children = (self.program.records[name] for name in (self.name, *self.children.values()))
        fields = ("human_name", "description", "footer")
        texts = (getattr(each, field, None) for each in (own, *self.parameters, *children) for field in fields)
        return _letters("".join(text.plain or "" for text in texts if text))

    def usage_words(self, page: str) -> list[str]:
        """argparse also gives a row to the placeholder for a group's commands."""
        usage = re.search(r"(?is)usage:.*?\n\s*\n", page) if self.is_group else None
        return usage[0].split() if usage else []

    def lists(self, row: _Row, rows: Sequence[_Row]) -> str:
        """Whether the row's heading is over `commands` or `arguments`; empty for any other."""
        if re.search("(?i)command", row.heading):
            return "commands"
        if row.heading and any(each.heading == row.heading and _name(each) in self.children for each in rows):
            return "commands"
        return "arguments" if re.search("(?i)positional|^arguments?$", row.heading) else ""

    def missing(self, rows: Sequence[_Row], page: str) -> list[str]:
        """What the page shows and the record lacks."""
        positional = [each for each in self.parameters if not each.option]
        flags = {"--help", *self.program.manifest.global_options.get("help", ())}
        flags.update(*map(_spellings, self.parameters))
        names = {*self.children, *(str(value) for each in positional for value in (each.items or each).allowed or ())}
        found = [flag for row in rows for flag in row.flags if flags.isdisjoint((flag, flag[:2]))]
        listed = [(self.lists(row, rows), row) for row in rows if not row.flags]
        found += [name for kind, row in listed if kind == "commands" and (name := _name(row)) and name not in names]
        arguments = [row.label for kind, row in listed if kind == "arguments" and not _PROSE.search(row.label)]
        found += arguments[len(positional) :]
        if not self.is_group and (usage := re.search(r"(?i:usage):.* \[OPTIONS\](.*)", page)):
            room = sum(len((each.metavar or each.name).split()) for each in positional)
            found += re.findall(rf"{_PLACEHOLDER.pattern}|\S+", usage[1])[room:]
        return list(dict.fromkeys(found))

    def take_headings(self, rows: Sequence[_Row]) -> None:
        """A heading over all the options, or all the commands, is left to cmdloom's own."""

        def sections(headings: dict[str, str]) -> dict[str, Text]:
            own = {word: title for word, title in headings.items() if title and not _USUAL_HEADING.fullmatch(title)}
            return {word: Text(plain=title) for word, title in own.items() if len(set(headings.values())) > 1}

        for word, section in sections({_name(r): r.heading for r in rows if _name(r) in self.children}).items():
            child = self.children[word]
            self.program.change(child, section=self.program.records[child].section or section)
        found = sections({flag: row.heading for row in rows for flag in row.flags})
        titled = ((each, next(filter(None, map(found.get, _spellings(each))), None)) for each in self.parameters)
        self.program.set_parameters(self.name, (replace(each, section=each.section or title) for each, title in titled))


def _rows(page: str, texts: str) -> Iterator[_Row]:
    """The lines that are no heading, no part of the usage, and not in the imported `texts`."""
    headings, last, is_usage = [(-1, "")], None, False
    for line in page.expandtabs().splitlines():
        if panel := _PANEL.match(line):
            headings, last, is_usage = [(-1, panel[1])], None, False
            continue
        line = re.sub(r"[─-╿]|(?<=[│┃] )\*", " ", line)
        indent, cells = len(line) - len(line.lstrip()), re.split(" {2,}", line.strip())
        is_usage = cells[0].lower().startswith("usage:") or (is_usage and indent > _CONTINUED and bool(cells[0]))
        if is_usage or not cells[0] or (last is not None and indent > last + _CONTINUED):
            continue
        headings = [headings[0], *(each for each in headings[1:] if each[0] < indent)]
        is_title = not indent and len(cells) == 1 and cells[0][0].isupper() and len(cells[0].split()) <= 4
        if (heading := _HEADING.fullmatch(cells[0])) or is_title:
            title = heading[1] if heading else cells[0]
            headings = [*headings, (indent, title)] if indent else [(-1, title)]
            last = indent if len(cells) > 1 else None
            continue
        flags = _flags(cells)
        is_row = len(cells) > 1 or bool(flags) or " " not in cells[0]
        # A name alone may be in any text by chance, and a row with its description is in none.
        if _letters("".join(line.split()[:4])) not in texts or (len(line.split()) == 1 and headings[-1][1]):
            last = indent if is_row else None
            yield _Row(headings[-1][1], cells[0], flags)


def _flags(cells: Sequence[str]) -> list[str]:
    """A table may have further columns of spellings."""
    more = [cell for cell in cells[1:3] if re.fullmatch(r"-\S+(, -\S+)*", cell)]
    labels = [cells[0], *more] if re.match(r"--?[^\s-]", cells[0]) else []
    return [flag for label in labels for flag in _FLAG.findall(_PLACEHOLDER.sub("", label))]


def _name(row: _Row) -> str:
    return found[1] if (found := _NAME.fullmatch(row.label)) else ""


def _spellings(parameter: Parameter) -> list[str]:
    return [*option_of(parameter).flags, *option_of(parameter).switches] if parameter.option else []


def _letters(text: str) -> str:
    return re.sub(r"[^\w-]", "", text.casefold())

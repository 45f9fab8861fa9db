"""Help pages, made from the model: the same for the terminal, the shell and every published format."""

import re
from collections.abc import Iterator, Sequence

from cmdloom.help.blocks import (
    Block,
    Code,
    Detail,
    Facts,
    Footer,
    Heading,
    Line,
    Link,
    Page,
    Paragraph,
    Table,
    Usage,
    joined,
)
from cmdloom.help.commands import CommandPages, aliases_fact, badge, footer, paragraphs, severity_line, translated
from cmdloom.help.parameters import parameter_sections, with_notes
from cmdloom.runtime.calls import Caller
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.model import (
    DESTRUCTIVE,
    NON_DESTRUCTIVE,
    Command,
    Parameter,
    Text,
    full_aliases,
    goes_to_original,
    groups_above,
    replace,
)
from cmdloom.runtime.parser import TreeNode
from cmdloom.runtime.tokens import long_option, option_of, own_spellings, with_emptier

_Sections = dict[str, list[Sequence[Line]]]
"""The rows of a list of commands, by the title of their section."""


class Pages:
    """One application's help, in one caller's language and with commands as that caller types them."""

    def __init__(self, engine: Engine, caller: Caller, detail: Detail = Detail.PUBLISHED) -> None:
        self._engine = engine
        self._index = engine.index
        self._caller = caller
        self._say = caller.say
        self._commands = CommandPages(engine, caller, detail)
        self._detail = detail
        self._is_compact = detail is not Detail.PUBLISHED
        self._labels_all = detail is Detail.PUBLISHED or caller.program is None
        """Lists have a column of severities. On a command line they only mark what is destructive."""

    def help(self, name: str, extra_rows: Sequence[Sequence[Line]] = ()) -> Page:
        """What `--help` shows. A group lists one level, and after it any `extra_rows`."""
        tree, say = self._engine.tree, self._say
        node = tree.find(name) or tree.root
        if command := node.command:
            is_program = name == tree.main and self._caller.program
            ending = footer(say, command.footer, self._engine.manifest.footer if is_program else None)
            return self._commands.page(command, [*self._builtins_section(name), *self._options(node), *ending])
        sections: _Sections = {}
        builtins: list[Sequence[Line]] = []
        for word in self._index.children(name):
            child = f"{name}.{word}" if name else word
            is_apart = not (name or self._labels_all) and self._index.is_builtin(child)
            rows = builtins if is_apart else sections.setdefault(self._section(child), [])
            rows.append(self._child_row(node, word, child))
        sections[""] = [*sections.pop("", ()), *(row[:2] for row in extra_rows)]
        lists = [*self._listings(sections), *self._builtins_listing(builtins)]
        closing = [*self._options(node), *footer(say, self._footer(name)), *self._more(name)]
        return self._group_page(name, [*lists, *closing])

    def published(self, for_agents: bool = False) -> list[Page]:
        """The index, and then a page for each command that is not hidden."""
        from cmdloom.help.mentions import Mentions  # `--help` needs none of it.

        main, tree = self._caller.root, self._engine.tree
        commands = [self._index[main], *self._builtins()] if main else self._index.below("")
        commands = [command for command in commands if command.available_for_agent or not for_agents]
        body = [*self._overview(commands), *self._options(tree.root), *footer(self._say, self._footer(""))]
        mentions = Mentions(self._index, {command.name for command in commands} - {main}, self._engine.name)
        return [mentions.linked(page) for page in (self._group_page("", body), *map(self._published_page, commands))]

    def _published_page(self, command: Command) -> Page:
        node, title = self._engine.tree.require(command.name), self._say("help.group_options", name=self._engine.name)
        own = [option for option in self._global_options(node) if not option._is_global]
        options = [*self._group_options(node), *parameter_sections(own, self._say, title)]
        closing = [*options, *self._commands.for_models(command), *footer(self._say, command.footer)]
        return self._commands.page(command, closing)

    def _builtins(self) -> list[Command]:
        index = self._index
        return [each for name in self._engine.manifest.builtins for each in index.below(name) or [index[name]]]

    def _builtins_section(self, name: str) -> list[Block]:
        builtins = self._builtins() if name == self._engine.tree.main and self._caller.program else ()
        return self._builtins_listing([self._row(builtin.name.replace(".", " "), builtin.name) for builtin in builtins])

    def _builtins_listing(self, rows: Sequence[Sequence[Line]]) -> list[Block]:
        return [Heading([self._say("help.builtins")]), self._listing(rows)] if rows else []

    def _section(self, name: str) -> str:
        return translated(self._index.section(name), self._say)

    def _listings(self, sections: _Sections) -> Iterator[Block]:
        """The sections in the order in which the specs first use them, and then the commands that have none."""
        order = dict.fromkeys(map(self._section, self._index.in_spec_order())) if len(sections) > 2 else sections
        for title in (title for title in order if title and title in sections):
            yield from (Heading([title]), self._listing(sections[title]))
        if sections.get("") or not any(sections):
            yield Heading([self._say("help.other_commands") if any(sections) else self._say("help.commands")])
            yield self._listing(sections.get("", []))

    def _footer(self, group: str) -> Text | None:
        record = self._index.group(group) if group else self._engine.manifest
        return record.footer if record else None

    def _aliases(self, group: str) -> list[Block]:
        record = self._index.group(group)
        return [Facts([aliases_fact(record, self._say)])] if record and record.aliases else []

    def _more(self, group: str) -> list[Block]:
        """How to get a command's help, unless the application has removed that option."""
        command, option = self._say("usage.command"), self._engine.tree.global_spelling("help")
        if self._caller.program is None:
            call = f"/help {command}"
        elif option:
            call = f"{self._caller.invocation(group)} {command} {option}"
        else:
            return []
        return [Footer([Paragraph([self._say("help.more", call=call)])])]

    def _group_page(self, name: str, body: Sequence[Block]) -> Page:
        say, caller = self._say, self._caller
        description = self._index.group_description(name) if name else self._engine.manifest.description
        record = self._index.group(name) if name else self._engine.manifest
        command, arguments = say("usage.command"), f"[{say('usage.argument')}]..."
        command = f"[{command}]" if record and record.default else command
        if caller.program is None:
            title = caller.invocation(name) if name else self._engine.name
            calls = [[title, command, arguments] if name else [f"/{command}", arguments]]
        elif caller.root in self._index:
            title, calls = caller.program, self._commands.calls(self._index[caller.root])
        else:
            title = caller.invocation(name)
            calls = [[title, f"[{say('usage.options')}]", command, arguments]]
        opening = [*paragraphs(description, say), Usage(say("usage.label"), calls), *self._aliases(name)]
        return Page(name, title, "", [*opening, *body])

    def _listing(self, rows: Sequence[Sequence[Line]]) -> Table:
        say = self._say
        headers = [say("help.command"), say("help.description"), *[say("help.severity")] * self._labels_all]
        return Table(headers, rows, flexible=1)

    def _row(self, word: str, name: str, group: TreeNode | None = None) -> list[Line]:
        say, index, default = self._say, self._index, group.child(group.default) if group and group.default else None
        title, severity = index.title(name, say.language).strip(), index.declared_severity(name)
        notes = [say("help.default_command")] if default and default.name == name else []
        notes += [say("note.deprecated")] if index.is_deprecated(name) else []
        if self._labels_all:
            return [[Link(word, name)], self._noted(title, notes, False), [badge(severity or DESTRUCTIVE, say)]]
        is_marked = self._commands.shown_severity(severity) == DESTRUCTIVE and not index.is_builtin(name)
        return [[Link(word, name)], self._noted(title, notes, is_marked)]

    def _noted(self, title: str, notes: list[str], is_destructive: bool) -> Line:
        """The title, and then all its notes in one pair of brackets."""
        # A null character holds the badge's place in the translated text.
        joined_notes = self._say("list.notes_separator").join([*notes, *["\0"] * is_destructive])
        text = with_notes(title, joined_notes, self._say) if joined_notes else title
        before, _, after = text.rpartition("\0")
        return [before, badge(DESTRUCTIVE, self._say), after] if is_destructive else [text]

    def _child_row(self, group: TreeNode, word: str, name: str) -> list[Line]:
        if name in self._index:
            return self._row(word, name, group)
        about = translated(self._index.group_description(name), self._say).partition("\n")[0]
        about = re.sub(r"^([^.。]+)[.。]$", r"\1", about)  # Like the titles of the commands beside it.
        record = self._index.group(name)
        aliases = [alias.rpartition(".") for alias in full_aliases(record)] if record else []
        words = ", ".join([word, *(last for above, _, last in aliases if above == group.name)])
        row: list[Line] = [[Code(f"{words} ...")], [about or self._say.render(self._index.children(name))]]
        return [*row, []] if self._labels_all else row

    def _overview(self, commands: Sequence[Command]) -> Iterator[Block]:
        tree, groups = self._engine.tree, dict[str, _Sections]()
        for command in commands:
            group = command.name.rpartition(".")[0]
            row = self._row(command.name.replace(".", " "), command.name, tree.find(group) or tree.root)
            groups.setdefault(group, {"": []}).setdefault(self._section(command.name), []).append(row)
            for above in filter(self._index.group, groups_above(group)):
                groups.setdefault(above, {"": []})
        for group, sections in sorted(groups.items()):
            yield from self._group_overview(group, sections) if group else self._listings(sections)
        yield Heading([self._say("help.severity")])
        for severity in (NON_DESTRUCTIVE, DESTRUCTIVE):
            yield Paragraph(severity_line(severity, self._say))

    def _group_overview(self, group: str, sections: _Sections) -> Iterator[Block]:
        """Headings have one level, so a section's title is a paragraph here."""
        yield Heading([Code(group.replace(".", " "))])
        yield from (*paragraphs(self._index.group_description(group), self._say), *self._aliases(group))
        for title, rows in sections.items():
            yield from [Paragraph([title])] if title else ()
            yield from [self._listing(rows)] if rows else ()
        yield from paragraphs(self._footer(group), self._say)

    def _options(self, node: TreeNode) -> list[Block]:
        """The options of the groups above a node, and the global ones. Brief help describes those only at the top."""
        say, tree, blocks = self._say, self._engine.tree, list(self._group_options(node))
        if self._caller.program is None:
            return blocks
        shown, title = self._global_options(node), say("help.global_options")
        if self._detail is not Detail.BRIEF or (node.name == self._caller.root and not node.command):
            return [*blocks, *parameter_sections(shown, say, title, self._is_compact)]
        is_top = node.name in (tree.main, self._caller.root)
        described = [p for p in shown if not p._is_global and (is_top or p.required)]
        named = [p for p in shown if p not in described and not p.hidden and own_spellings(option_of(p))]
        more = next((p for p in named if p._is_global and p.name == "help_all"), None)
        in_full = self._engine.manifest.wraps  # The original's help had every spelling.
        words = ("/".join(own_spellings(option_of(p))) if in_full else long_option(p) for p in named if p is not more)
        line = joined([*map(Code, words)], say("list.separator"))
        line += [say("help.aside", text=say("help.details", option=long_option(more)))] if more else []
        blocks += parameter_sections(described, say, say("help.group_options", name=self._engine.name), compact=True)
        return [*blocks, Facts([(title, line)] if line else [], stands_alone=True)]

    def _global_options(self, node: TreeNode) -> list[Parameter]:
        """The application's and the framework's, without the spellings that others hide or that an original gets."""
        say, engine = self._say, self._engine
        offered = (p for p in engine.tree.globals.values() if not goes_to_original(p, engine.manifest, node.command))
        globals_ = (replace(p, description=Text(plain=say(f"option.{p.name}"))) for p in offered)
        shown = []
        for option in (*engine.manifest.options, *globals_):
            owners = {flag: node.shared.options[flag].parameter for flag in own_spellings(option_of(option))}
            flags = tuple(
                flag
                for flag, owner in owners.items()
                if (owner.name, owner._is_global) == (option.name, option._is_global) and not node.owns(flag)
            )
            if len(flags) == len(owners) and (flags or not option._is_global):
                shown.append(with_emptier(option, engine.manifest, node.command))
            elif flags and flags[0] == next(iter(owners)):
                switches = {flag: value for flag, value in option.switches.items() if flag in flags}
                shown.append(replace(option, flags=flags, switches=switches))
        return shown

    def _group_options(self, node: TreeNode) -> Iterator[Block]:
        for each in reversed(node.groups):
            if each.name:
                title = self._say("help.group_options", name=each.name.replace(".", " "))
                options = [with_emptier(option, self._engine.manifest, node.command) for option in each.group.options]
                yield from parameter_sections(options, self._say, title, self._is_compact)

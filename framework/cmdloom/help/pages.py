"""Help pages, made from the model: the same for the terminal, the shell and every published format."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cmdloom.help import blocks
from cmdloom.help.blocks import Block, Code, Detail, Line, Link, Page
from cmdloom.help.commands import CommandPages, link_to
from cmdloom.help.parameters import with_notes
from cmdloom.runtime import model
from cmdloom.runtime.model import DESTRUCTIVE, NON_DESTRUCTIVE, Command, Group, Manifest, Parameter, Text
from cmdloom.runtime.parser import TreeNode
from cmdloom.runtime.tokens import long_option, option_of, own_spellings, with_emptier
from cmdloom.runtime.usage import is_shown

_Row = Sequence[Line]
_Sections = dict[str, list[_Row]]
"""The rows of a list of commands, by the title of their section."""


class Pages(CommandPages):
    """One application's help, in one caller's language and with commands as that caller types them."""

    def help(self, name: str, extra_rows: Sequence[_Row] = ()) -> Page:
        """What `--help` shows. A group lists one level, and after it any `extra_rows`."""
        tree, of_builtins = self._engine.tree, self._say("help.builtins")
        node = tree.find(name) or tree.root
        if command := node.command:
            is_program = name == tree.main and self._caller.program
            rows = [self._row(link_to(builtin.name)) for builtin in self._builtins()] if is_program else []
            ending = self._footer(command.footer, self._engine.manifest.footer if is_program else None)
            return self._command_page(command, [*self._titled(of_builtins, rows), *self._options(node), *ending])
        sections: _Sections = {"": []}
        builtins: list[_Row] = []
        for word in self._index.children(name):
            child = f"{name}.{word}" if name else word
            is_apart = not (name or self._labels_all) and self._index.is_builtin(child)
            row = self._row(Link(word, child), node) if child in self._index else self._group_row(word, child, node)
            (builtins if is_apart else sections.setdefault(self._section(child), [])).append(row)
        sections[""] += (row[:2] for row in extra_rows)
        lists = [*self._listings(sections), *self._titled(of_builtins, builtins)]
        closing = [*self._options(node), *self._footer(self._group(name).footer), *self._more(name)]
        return self._group_page(name, [*lists, *closing])

    def published(self, for_agents: bool = False) -> list[Page]:
        """The index, and then a page for each command that is not hidden."""
        main, tree = self._caller.root, self._engine.tree
        commands = [self._index[main], *self._builtins()] if main else self._index.below("")
        commands = [command for command in commands if command.available_for_agent or not for_agents]
        body = [*self._overview(commands), *self._options(tree.root), *self._footer(self._engine.manifest.footer)]
        return [self._group_page("", body), *map(self._published_page, commands)]

    def _published_page(self, command: Command) -> Page:
        node = self._engine.tree.require(command.name)
        own = [option for option in self._global_options(node) if not option._is_global]
        options = [*self._group_options(node), *self._options_of("", own, node)]
        return self._command_page(command, [*options, *self._for_models(command), *self._footer(command.footer)])

    @property
    def _labels_all(self) -> bool:
        """Lists have a column of severities. On a command line they only mark what is destructive."""
        return self._is_published or self._caller.program is None

    def _group(self, name: str) -> Group | Manifest:
        return (self._index.group(name) or Group(name=name)) if name else self._engine.manifest

    def _builtins(self) -> list[Command]:
        index = self._index
        return [each for name in self._engine.manifest.builtins for each in index.below(name) or [index[name]]]

    def _section(self, name: str) -> str:
        return self._translated(self._index.section(name))

    def _listings(self, sections: _Sections) -> Iterator[Block]:
        """The sections in the order in which the specs first use them, and then the commands that have none."""
        order = dict.fromkeys(map(self._section, self._index.in_spec_order())) if len(sections) > 2 else sections
        for title in filter(None, order):
            yield from self._titled(title, sections.get(title, []))
        if any(sections):
            yield from self._titled(self._say("help.other_commands"), sections[""])
        else:
            yield from (blocks.Heading([self._say("help.commands")]), self._listing(sections[""]))

    def _titled(self, title: str, rows: Sequence[_Row]) -> list[Block]:
        return [blocks.Heading([title]), self._listing(rows)] if rows else []

    def _listing(self, rows: Sequence[_Row]) -> blocks.Table:
        say = self._say
        headers = [say("help.command"), say("help.description"), *[say("help.severity")] * self._labels_all]
        return blocks.Table(headers, rows, flexible=1)

    def _more(self, group: str) -> list[Block]:
        """How to get a command's help, unless the application has removed that option."""
        command, option = self._say("usage.command"), self._engine.tree.global_spelling("help")
        if self._caller.program is None:
            call = f"/help {command}"
        elif option:
            call = f"{self._caller.invocation(group)} {command} {option}"
        else:
            return []
        return [blocks.Footer([blocks.Paragraph([self._say("help.more", call=call)])])]

    def _group_page(self, name: str, body: Sequence[Block]) -> Page:
        say, caller = self._say, self._caller
        description = self._index.group_description(name) if name else self._engine.manifest.description
        command, arguments = say("usage.command"), f"[{say('usage.argument')}]..."
        command = f"[{command}]" if self._group(name).default else command
        if caller.program is None:
            title = caller.invocation(name) if name else self._engine.name
            calls = [[title, command, arguments] if name else [f"/{command}", arguments]]
        elif caller.root in self._index:
            title, calls = caller.program, self._calls(self._index[caller.root])
        else:
            title = caller.invocation(name)
            calls = [[title, f"[{say('usage.options')}]", command, arguments]]
        opening = [*self._paragraphs(description), blocks.Usage(say("usage.label"), calls), *self._group_facts(name)]
        return Page(name, title, "", [*opening, *body])

    def _group_facts(self, group: str) -> list[Block]:
        return [blocks.Facts(rows)] if (rows := self._aliases(self._index.group(group))) else []

    def _row(self, link: Link, group: TreeNode | None = None) -> _Row:
        """A command's title has all its notes in one pair of brackets."""
        say, index, name = self._say, self._index, link.target
        title, severity = index.title(name, say.language).strip(), self._shown_severity(index.declared_severity(name))
        default = group.child(group.default) if group and group.default else None
        is_marked = not self._labels_all and severity == DESTRUCTIVE and not index.is_builtin(name)
        notes = [say("help.default_command")] if default and default.name == name else []
        notes += [say("note.deprecated")] if index.is_deprecated(name) else []
        notes += ["\0"] if is_marked else []  # It holds the badge's place in the translated text.
        text = with_notes(title, say("list.notes_separator").join(notes), say) if notes else title
        if self._labels_all:
            return [[link], [text], [self._badge(severity or DESTRUCTIVE)]]
        before, _, after = text.rpartition("\0")
        about: Line = [before, self._badge(DESTRUCTIVE), after] if is_marked else [text]
        return [[link], about]

    def _group_row(self, word: str, name: str, parent: TreeNode) -> _Row:
        about = self._translated(self._index.group_description(name)).partition("\n")[0]
        about = re.sub(r"^([^.。]+)[.。]$", r"\1", about)  # Like the titles of the commands beside it.
        record = self._index.group(name)
        aliases = [alias.rpartition(".") for alias in model.full_aliases(record)] if record else []
        words = ", ".join([word, *(last for above, _, last in aliases if above == parent.name)])
        row: list[Line] = [[Code(f"{words} ...")], [about or self._say.render(self._index.children(name))]]
        return [*row, []] if self._labels_all else row

    def _overview(self, commands: Sequence[Command]) -> Iterator[Block]:
        tree, groups = self._engine.tree, dict[str, _Sections]()
        for command in commands:
            group = command.name.rpartition(".")[0]
            row = self._row(link_to(command.name), tree.find(group) or tree.root)
            groups.setdefault(group, {"": []}).setdefault(self._section(command.name), []).append(row)
            for above in filter(self._index.group, model.groups_above(group)):
                groups.setdefault(above, {"": []})
        for group, sections in sorted(groups.items()):
            yield from self._group_overview(group, sections) if group else self._listings(sections)
        yield blocks.Heading([self._say("help.severity")])
        yield from (blocks.Paragraph(self._severity_line(severity)) for severity in (NON_DESTRUCTIVE, DESTRUCTIVE))

    def _group_overview(self, group: str, sections: _Sections) -> Iterator[Block]:
        """Headings have one level, so a section's title is a paragraph here."""
        yield blocks.Heading([Code(group.replace(".", " "))])
        yield from (*self._paragraphs(self._index.group_description(group)), *self._group_facts(group))
        for title, rows in sections.items():
            yield from [blocks.Paragraph([title])] if title else ()
            yield from [self._listing(rows)] if rows else ()
        yield from self._paragraphs(self._group(group).footer)

    def _options(self, node: TreeNode) -> Iterator[Block]:
        """The options of the groups above a node, and the global ones. Brief help describes those only at the top."""
        yield from self._group_options(node)
        if self._caller.program is None:
            return
        say, shown, title = self._say, self._global_options(node), self._say("help.global_options")
        earlier = [option for option in shown if self._goes_earlier(node, option)]
        shown = [option for option in shown if option not in earlier]
        is_top = node.name in (self._engine.tree.main, self._caller.root)
        earlier = [] if is_top else earlier  # No name is typed that they could go before.
        if self._detail is not Detail.BRIEF or (is_top and not node.command):
            yield from (*self._options_of("", earlier, node), *self._tables.sections(shown, title))
            return
        yield from self._options_of("", [p for p in earlier if p.required], node)
        described = [p for p in shown if not p._is_global and (is_top or p.required)]
        more = next((p for p in shown if p._is_global and p.name == "help_all" and is_shown(p)), None)
        line = self._names(p for p in shown if p not in described and p is not more)
        line += [say("help.aside", text=say("help.details", option=long_option(more)))] if more else []
        yield from self._options_of("", described, node)
        rows = [(self._title_of("", is_earlier=True), self._names(p for p in earlier if not p.required)), (title, line)]
        yield blocks.Facts([row for row in rows if row[1]], stands_alone=True)

    def _names(self, options: Iterable[Parameter]) -> list[blocks.Inline]:
        in_full = self._engine.manifest.wraps  # The original's help had every spelling.
        shown = filter(is_shown, options)
        return self._codes("/".join(own_spellings(option_of(p))) if in_full else long_option(p) for p in shown)

    def _goes_earlier(self, node: TreeNode, option: Parameter) -> bool:
        if not (self._engine.manifest.wraps and self._caller.program):
            return False
        from cmdloom.wrapped.routing import goes_earlier

        return goes_earlier(self._engine, node, option)

    def _options_of(self, group: str, options: Sequence[Parameter], node: TreeNode) -> Iterator[Block]:
        """Options that go earlier lose their own sections, so that all stand under the title that says so."""
        if is_earlier := any(self._goes_earlier(node, option) for option in options):
            options = [model.replace(option, section=None) for option in options]
        return self._tables.sections(options, self._title_of(group, is_earlier))

    def _title_of(self, group: str, is_earlier: bool) -> str:
        say, name = self._say, group.replace(".", " ") or self._engine.name
        return say("help.earlier_options", name=name) if is_earlier else say("help.group_options", name=name)

    def _global_options(self, node: TreeNode) -> list[Parameter]:
        """The application's and the framework's, without the spellings that others hide or that an original gets."""
        say, engine, manifest = self._say, self._engine, self._engine.manifest
        offered = (p for p in engine.tree.globals.values() if not model.goes_to_original(p, manifest, node.command))
        globals_ = (model.replace(p, description=Text(plain=say(f"option.{p.name}"))) for p in offered)
        shown = []
        for option in (*manifest.options, *globals_):
            owners = {flag: node.shared.options[flag].parameter for flag in own_spellings(option_of(option))}
            own = (flag for flag, p in owners.items() if (p.name, p._is_global) == (option.name, option._is_global))
            flags = tuple(flag for flag in own if not node.owns(flag))
            if len(flags) == len(owners) and (flags or not option._is_global):
                shown.append(with_emptier(option, manifest, node.command))
            elif flags and flags[0] == next(iter(owners)):
                switches = {flag: value for flag, value in option.switches.items() if flag in flags}
                shown.append(model.replace(option, flags=flags, switches=switches))
        return shown

    def _group_options(self, node: TreeNode) -> Iterator[Block]:
        for each in reversed(node.groups):
            if each.name:
                options = [with_emptier(option, self._engine.manifest, node.command) for option in each.group.options]
                yield from self._options_of(each.name, options, node)

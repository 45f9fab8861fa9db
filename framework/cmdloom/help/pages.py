"""Help pages, made from the model: the same for the terminal, the shell and every published format."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from cmdloom.help.blocks import (
    Badge,
    Block,
    Code,
    Facts,
    Footer,
    Heading,
    Line,
    Link,
    Page,
    Paragraph,
    Sample,
    Table,
    Usage,
    joined,
)
from cmdloom.help.parameters import explanation, field_rows, parameter_sections, table_of
from cmdloom.model.errors import UsageError
from cmdloom.model.frozen import replace
from cmdloom.model.records import (
    DESTRUCTIVE,
    NON_DESTRUCTIVE,
    Command,
    Example,
    Form,
    Text,
    full_aliases,
    parameters_of,
)
from cmdloom.parsing.parser import TreeNode
from cmdloom.parsing.usage import usage_parts
from cmdloom.running.calls import Caller
from cmdloom.running.engine import Engine
from cmdloom.types.base import convert, json_value, type_label
from cmdloom.types.options import long_option, option_of
from cmdloom.types.values import InvalidValue, as_text


class Pages:
    """One application's help, in one caller's language and with commands as that caller types them."""

    def __init__(self, engine: Engine, caller: Caller) -> None:
        self._engine = engine
        self._index = engine.index
        self._caller = caller
        self._say = caller.say

    def help(self, name: str, extra_rows: Sequence[Sequence[Line]] = ()) -> Page:
        """What `--help` shows. A group lists one level, and after it any `extra_rows`."""
        node = self._engine.tree.find(name) or self._engine.tree.root
        if command := node.command:
            return self._command_page(command, [*self._builtins_section(name), *self._options(node)])
        sections: dict[str, list[Sequence[Line]]] = {}
        for word, below in self._index.children(name).items():
            sections.setdefault(self._section(f"{name}.{word}".removeprefix(".")), []).append(
                self._child_row(node, word, below)
            )
        sections[""] = [*sections.pop("", ()), *extra_rows]
        more = Paragraph([self._say("help.more", call=self._help_call(name))])
        return self._group_page(name, [*self._listings(sections), *self._options(node), *self._footer(name), more])

    def published(self) -> list[Page]:
        """The index, and then a page for each command that is not hidden."""
        main, tree = self._caller.root, self._engine.tree
        commands = [self._index[main], *self._builtins()] if main else self._index.below("")
        closings = ([*self._group_options(tree.require(each.name)), *self._for_models(each)] for each in commands)
        pages = list(map(self._command_page, commands, closings))
        return [self._group_page("", [*self._overview(commands), *self._options(tree.root), *self._footer("")]), *pages]

    def _builtins(self) -> list[Command]:
        index = self._index
        return [each for name in self._engine.manifest.builtins for each in index.below(name) or [index[name]]]

    def _builtins_section(self, name: str) -> list[Block]:
        builtins = self._builtins() if name == self._engine.tree.main and self._caller.program else ()
        rows = [self._row(builtin.name.replace(".", " "), builtin) for builtin in builtins]
        return [Heading([self._say("help.commands")]), self._listing(rows)] if rows else []

    def _section(self, name: str) -> str:
        record = self._index.get(name) or self._index.group(name)
        return self._text(record.section) if record else ""

    def _listings(self, sections: dict[str, list[Sequence[Line]]]) -> Iterator[Block]:
        """The sections in the order in which the specs first use them, and then the commands that have none."""
        order = dict.fromkeys(map(self._section, self._index.in_spec_order())) if len(sections) > 2 else sections
        for title in (title for title in order if title and title in sections):
            yield from (Heading([title]), self._listing(sections[title]))
        if sections.get("") or not any(sections):
            yield Heading([self._say("help.other_commands") if any(sections) else self._say("help.commands")])
            yield self._listing(sections.get("", []))

    def _footer(self, name: str) -> Iterator[Block]:
        record = self._index.get(name) or self._index.group(name) if name else self._engine.manifest
        return self._paragraph(record.footer if record else None, Footer)

    def _text(self, text: Text | None) -> str:
        return text.get(self._say.language).strip() if text else ""

    def _paragraph(self, text: Text | None, kind: type[Paragraph] = Paragraph) -> Iterator[Block]:
        if text and (words := self._text(text)):
            yield from (kind([part]) for part in words.split("\n\n") if part.strip())

    def _badge(self, severity: str) -> Badge:
        return Badge(self._say(f"severity.{severity}"), severity)

    def _link(self, name: str) -> Link:
        return Link(name.replace(".", " "), name)

    def _help_call(self, group: str) -> str:
        command = self._say("usage.command")
        if self._caller.program is None:
            return f"/help {command}"
        return f"{self._caller.invocation(group)} {command} {self._engine.tree.global_spelling('help') or ''}".rstrip()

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
            title, calls = caller.program, self._calls(self._index[caller.root])
        else:
            title = caller.invocation(name)
            calls = [[title, f"[{say('usage.options')}]", command, arguments]]
        return Page(name, title, "", [*self._paragraph(description), Usage(say("usage.label"), calls), *body])

    def _listing(self, rows: Sequence[Sequence[Line]]) -> Table:
        say = self._say
        return Table([say("help.command"), say("help.description"), say("help.severity")], rows, flexible=1)

    def _row(self, word: str, command: Command, is_default: bool = False) -> list[Line]:
        title = self._text(command.human_name)
        if is_default:
            title = self._say("help.with_notes", text=title, notes=self._say("help.default_command"))
        if command.deprecated:
            title = self._say("help.with_notes", text=title, notes=self._say("help.deprecated"))
        return [[Link(word, command.name)], [title], [self._badge(command.severity)]]

    def _child_row(self, group: TreeNode, word: str, below: list[Command]) -> list[Line]:
        name = f"{group.name}.{word}" if group.name else word
        if name in self._index:
            return self._row(
                word, below[0], is_default=bool(group.default) and group.child(group.default or "") is group.child(word)
            )
        about = self._text(self._index.group_description(name)).partition("\n")[0]
        if (record := self._index.group(name)) and record.aliases:
            word = ", ".join([word, *record.aliases])
        return [[Code(f"{word} ...")], [about or self._say.render(list(self._index.children(name)))], []]

    def _overview(self, commands: Sequence[Command]) -> Iterator[Block]:
        groups: dict[str, list[Command]] = {}
        for command in commands:
            groups.setdefault(command.name.rpartition(".")[0], []).append(command)
        for group, members in sorted(groups.items()):
            sections: dict[str, list[Sequence[Line]]] = {"": []}
            for member in members:
                title = "" if group else self._section(member.name)
                sections.setdefault(title, []).append(self._row(member.name.replace(".", " "), member))
            if not group:
                yield from self._listings(sections)
                continue
            yield Heading([Code(group.replace(".", " "))])
            yield from self._paragraph(self._index.group_description(group))
            yield from (self._listing(sections[""]), *self._footer(group))
        yield Heading([self._say("help.severity")])
        for severity in (NON_DESTRUCTIVE, DESTRUCTIVE):
            yield Paragraph(self._severity(severity))

    def _options(self, node: TreeNode) -> list[Block]:
        """The options of the groups above a node and the global ones, without the spellings that others hide."""
        say, engine = self._say, self._engine
        if self._caller.program is None:
            return self._group_options(node)
        globals_ = (replace(p, description=Text(plain=say(f"option.{p.name}"))) for p in engine.tree.globals.values())
        shown = []
        for option in (*engine.manifest.options, *globals_):
            owners = {flag: node.shared.options[flag].parameter for flag in option_of(option).flags}
            flags = tuple(
                flag
                for flag, owner in owners.items()
                if (owner.name, owner._is_global) == (option.name, option._is_global) and not node.owns(flag)
            )
            if len(flags) == len(owners) and (flags or not option._is_global):
                shown.append(option)
            elif flags and flags[0] == next(iter(owners)):
                shown.append(replace(option, flags=flags))
        return [*self._group_options(node), *parameter_sections(shown, say, say("help.global_options"))]

    def _group_options(self, node: TreeNode) -> list[Block]:
        groups = (group for group in reversed(node.groups) if group.name)
        headed = ((group, self._say("help.group_options", name=group.name.replace(".", " "))) for group in groups)
        return [block for group, title in headed for block in parameter_sections(group.group.options, self._say, title)]

    def _calls(self, command: Command) -> list[list[str]]:
        invocation = self._caller.invocation(command.name)
        return [[invocation, *usage_parts(form.signature, self._say)] for form in command.forms]

    def _command_page(self, command: Command, closing: Sequence[Block]) -> Page:
        calls = self._calls(command)
        memory_facts, steps = self._memory(command)
        blocks = [
            *self._paragraph(command.description),
            Usage(self._say("usage.label"), calls),
            Facts([*self._facts(command), *memory_facts]),
            *steps,
        ]
        for form, call in zip(command.forms, calls, strict=True):
            blocks += self._form(form, " ".join(call) if len(calls) > 1 else None)
        if command.examples:
            blocks.append(Heading([self._say("help.examples")]))
            blocks += (block for example in command.examples for block in self._example(example, command))
        title = self._caller.invocation(command.name)
        return Page(
            command.name, title, self._text(command.human_name), [*blocks, *closing, *self._footer(command.name)]
        )

    def _memory(self, command: Command) -> tuple[list[tuple[str, Line]], list[Block]]:
        if not (command.uses_memory or command.flow):
            return [], []
        from cmdloom.help.memory import MemoryHelp

        memory = MemoryHelp(self._index, self._say)
        steps: list[Block] = [Heading([self._say("help.steps")]), memory.step(command.flow)] if command.flow else []
        return list(memory.facts(command)), steps

    def _severity(self, severity: str) -> Line:
        return [
            self._badge(severity),
            self._say("help.aside", text=self._say(f"severity.{severity}.meaning")),
        ]

    def _facts(self, command: Command) -> Iterator[tuple[str, Line]]:
        say = self._say
        comma = say("list.separator")
        if command.deprecated:
            yield say("help.deprecated"), [self._text(command.deprecated)]
        yield say("help.severity"), self._severity(command.severity)
        yield say("help.read_only"), [say("help.read_only.yes") if command.read_only else say("help.no")]
        yield say("help.batch"), [say(f"batch.{command.batch}")]
        if not command.available_for_agent:
            yield say("help.agents"), [say("help.agents.no")]
        if command.links:
            links = [self._link(self._index.resolve(name) or name) for name in command.links]
            yield say("help.links"), joined(links, comma)
        if command.aliases:
            aliases = [Code(alias.replace(".", " ")) for alias in full_aliases(command)]
            yield say("help.aliases"), joined(aliases, comma)
        spellings = {p.name: long_option(p) for p in parameters_of(command)}
        for names in command.exclusive:
            yield say("help.exclusive"), joined([Code(spellings[name]) for name in names], comma)

    def _form(self, form: Form, call: str | None) -> Iterator[Block]:
        say = self._say
        shown = [parameter for parameter in form.signature or () if not parameter.hidden]
        if call:
            yield Heading([Code(call)])
        elif shown or form.signature is None or form.returns or form.description:
            yield Heading([say("help.parameters")])
        else:
            return
        yield from self._paragraph(form.description)
        if shown:
            yield from parameter_sections(shown, say)
        else:
            yield Paragraph([say("help.free") if form.signature is None else say("help.no_parameters")])
        if returns := form.returns:
            kind = say.render(type_label(returns))
            line: Line = [Code(returns.name), say("help.aside", text=kind)] if returns.name else [kind]
            about = explanation(returns, say)
            yield Facts([(say("help.returns"), [*line, *([say("help.then", text=about)] if about else [])])])
            if rows := list(field_rows(returns, returns.name, say)):
                yield table_of(rows, say)

    def _example(self, example: Example, command: Command) -> Iterator[Block]:
        yield from self._paragraph(example.description)
        outcome = None if example.result is None else as_text(_shown_result(example, command))
        if example.error is not None:
            outcome = self._say("error", message=example.error)
        yield Sample(self._as_typed(example.line), outcome)

    def _as_typed(self, line: str) -> str:
        """An example's line as this caller would type it: on a command line, quoted for a shell."""
        from shlex import quote

        if self._caller.program is None:
            return line
        try:
            parsed = self._engine.tree.parse_line(line)
        except UsageError:
            return line
        quoted = (word if word.isalnum() else quote(word) for word in parsed.rest)
        return " ".join([self._caller.invocation(parsed.node.name), *quoted])

    def _for_models(self, command: Command) -> Iterator[Block]:
        descriptions = [command.llm_description or command.description]
        descriptions += [form.llm_description or form.description for form in command.forms]
        if command.available_for_agent and any(descriptions):
            yield Heading([self._say("help.for_models")])
            yield from (block for text in descriptions for block in self._paragraph(text))


def _shown_result(example: Example, command: Command) -> Any:
    """The example's result, converted to the return type if it matches."""
    returns = command.forms[0].returns
    with suppress(InvalidValue):
        if returns and (result := convert(example.result, returns, "")[0]) == example.result:
            return json_value(result, returns)
    return example.result

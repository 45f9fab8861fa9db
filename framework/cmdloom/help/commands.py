"""The help page of one command."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from shlex import quote
from typing import Any

from cmdloom.help.blocks import (
    Badge,
    Block,
    Code,
    Detail,
    Facts,
    Footer,
    ForModels,
    Heading,
    Line,
    Link,
    Page,
    Paragraph,
    Sample,
    Step,
    Usage,
    joined,
)
from cmdloom.help.parameters import arguments_and_options, explanation, field_rows, parameter_sections, table_of
from cmdloom.runtime.calls import Caller
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.flows import Effects, reached
from cmdloom.runtime.model import (
    DESTRUCTIVE,
    Command,
    Example,
    Flow,
    Form,
    Group,
    Parameter,
    Text,
    declared_severity,
    full_aliases,
    parameters_of,
    replace,
)
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.registry import CommandIndex
from cmdloom.runtime.tokens import long_option, with_emptier
from cmdloom.runtime.types import InvalidValue, as_text, convert, json_value, type_label
from cmdloom.runtime.usage import usage_parts


class CommandPages:
    """Builds the page of a command, around the sections that `Pages` adds."""

    def __init__(self, engine: Engine, caller: Caller, detail: Detail = Detail.PUBLISHED) -> None:
        self._detail = detail
        self._engine = engine
        self._index = engine.index
        self._caller = caller
        self._say = caller.say
        self._memory = _MemoryHelp(engine.index, caller.say)
        self._is_about_models = detail is not Detail.PUBLISHED or engine.serves_models

    def shown_severity(self, declared: str | None) -> str | None:
        """An application may hide, in a terminal, the label that a command has only by default."""
        shows_default = self._engine.manifest.help_severity or self._detail is Detail.PUBLISHED
        return declared or (DESTRUCTIVE if shows_default else None)

    def calls(self, command: Command) -> list[list[str]]:
        invocation = self._caller.invocation(command.name)
        return [[invocation, *usage_parts(form.signature, self._say)] for form in command.forms]

    def page(self, command: Command, closing: Sequence[Block]) -> Page:
        calls = self.calls(command)
        blocks: list[Block] = [
            *paragraphs(command.description, self._say),
            *self._sample_keys(command),
            Usage(self._say("usage.label"), calls),
            Facts(list(self._facts(command))),
        ]
        if command.flow:
            blocks += [Heading([self._say("help.steps")]), self._memory.step(command.flow)]
        for form, call in zip(command.forms, calls, strict=True):
            is_alone = len(calls) == 1 and self._detail is not Detail.PUBLISHED
            own = form.signature and tuple(with_emptier(p, self._engine.manifest, command) for p in form.signature)
            shown = replace(form, signature=own)
            blocks += self._only_form(shown) if is_alone else self._form(shown, " ".join(call) if calls[1:] else None)
        if command.examples:
            blocks.append(Heading([self._say("help.examples")]))
            blocks += (block for example in command.examples for block in self._example(example, command))
        title = self._caller.invocation(command.name)
        return Page(command.name, title, translated(command.human_name, self._say), [*blocks, *closing])

    def _sample_keys(self, command: Command) -> Iterator[Block]:
        """For a builtin that takes the key of a setting: one of the application's, and one of a command's."""
        index = self._index
        if not (index.is_builtin(command.name) and any(each.name == "key" for each in parameters_of(command))):
            return
        from cmdloom.config.settings import Keys

        keys, samples = Keys(self._engine), dict[bool, str]()
        for key in keys.all():
            if not (key.option.hidden or index.is_hidden(key.owner) or keys.is_originals(key)):
                samples.setdefault(bool(key.owner), keys.text(key))
            if len(samples) == 2:
                break
        if samples:
            yield Paragraph([self._say("help.sample_keys", keys=list(samples.values()))])

    def _facts(self, command: Command) -> Iterator[tuple[str, Line]]:
        say = self._say
        if command.deprecated:
            yield say("help.deprecated"), [translated(command.deprecated, say)]
        if self.shown_severity(declared_severity(command)):
            yield say("help.severity"), severity_line(command.severity, say)
        if self._detail is not Detail.BRIEF:
            yield from self._details(command)
        if command.aliases:
            yield aliases_fact(command, say)
        spellings = {p.name: long_option(p) for p in parameters_of(command)}
        for label, lists in (
            (say("help.exclusive"), command.exclusive),
            (say("help.require_one"), command.require_one),
        ):
            for names in lists:
                yield label, joined([Code(spellings[name]) for name in names], say("list.separator"))
        if command.uses_memory or command.flow:
            yield from self._memory.facts(command)

    def _details(self, command: Command) -> Iterator[tuple[str, Line]]:
        say = self._say
        yield say("help.read_only"), [say("help.read_only.yes") if command.read_only else say("help.no")]
        if self._is_about_models:
            yield say("help.batch"), [say(f"batch.{command.batch}")]
            if not command.available_for_agent:
                yield say("help.agents"), [say("help.agents.no")]
        if command.links:
            links = [_link(self._index.resolve(name) or name) for name in command.links]
            yield say("help.links"), joined(links, say("list.separator"))

    def _only_form(self, form: Form) -> Iterator[Block]:
        """In a terminal, the usage line already says if it takes no arguments, or any."""
        yield from footer(self._say, form.description)
        yield from arguments_and_options(form.signature or (), self._say)
        if form.returns and self._detail is Detail.FULL:
            yield from (Heading([self._say("help.returns")]), Paragraph(self._result(form.returns)))
            yield from self._result_fields(form.returns)

    def _form(self, form: Form, call: str | None) -> Iterator[Block]:
        say = self._say
        shown = [parameter for parameter in form.signature or () if not parameter.hidden]
        if call:
            yield Heading([Code(call)])
        elif shown or form.signature is None or form.returns or form.description:
            yield Heading([say("help.parameters")])
        else:
            return
        yield from paragraphs(form.description, say)
        if shown:
            yield from parameter_sections(form.signature or (), say, compact=self._detail is not Detail.PUBLISHED)
        else:
            yield Paragraph([say("help.free") if form.signature is None else say("help.no_parameters")])
        if form.returns and self._detail is not Detail.BRIEF:
            yield Facts([(say("help.returns"), self._result(form.returns))])
            yield from self._result_fields(form.returns)

    def _result(self, returns: Parameter) -> Line:
        say = self._say
        kind, about = say.render(type_label(returns)), explanation(returns, say)
        line: Line = [Code(returns.name), say("help.aside", text=kind)] if returns.name else [kind]
        return [*line, *([say("help.then", text=about)] if about else [])]

    def _result_fields(self, returns: Parameter) -> Iterator[Block]:
        compact = self._detail is not Detail.PUBLISHED
        if rows := list(field_rows(returns, returns.name, self._say, compact)):
            yield table_of(rows, self._say, compact)

    def _example(self, example: Example, command: Command) -> Iterator[Block]:
        yield from paragraphs(example.description, self._say)
        outcome = None if example.result is None else as_text(_shown_result(example, command))
        if example.error is not None:
            outcome = self._say("error", message=example.error)
        yield Sample(self._as_typed(example.line), outcome)

    def _as_typed(self, line: str) -> str:
        """An example's line as this caller would type it: on a command line, quoted for a shell."""
        if self._caller.program is None:
            return line
        try:
            parsed = self._engine.tree.parse_line(line)
        except UsageError:
            return line
        call, words = self._caller.invocation(parsed.node.name), parsed.rest
        if any(token.option and token.word < parsed.start for token in parsed.shared):
            call, words = self._caller.program, _without_root(parsed, self._caller.root)
        return " ".join([call, *(word if word.isalnum() else quote(word) for word in words)])

    def for_models(self, command: Command) -> Iterator[Block]:
        descriptions = [command.llm_description or command.description]
        descriptions += [form.llm_description or form.description for form in command.forms]
        if self._is_about_models and command.available_for_agent and any(descriptions):
            say = self._say
            told = [(_language_of(text, say), part) for text in descriptions if text for part in paragraphs(text, say)]
            yield ForModels(say("help.for_models"), say("help.for_models.note"), told)


def translated(text: Text | None, say: Translator) -> str:
    return text.get(say.language).strip() if text else ""


def paragraphs(text: Text | None, say: Translator) -> list[Paragraph]:
    return [Paragraph([part]) for part in translated(text, say).split("\n\n") if part.strip()]


def footer(say: Translator, *texts: Text | None) -> list[Footer]:
    found = [paragraph for text in texts for paragraph in paragraphs(text, say)]
    return [Footer(found)] if found else []


def badge(severity: str, say: Translator) -> Badge:
    return Badge(say(f"severity.{severity}"), severity)


def severity_line(severity: str, say: Translator) -> Line:
    return [badge(severity, say), say("help.aside", text=say(f"severity.{severity}.meaning"))]


def aliases_fact(record: Command | Group, say: Translator) -> tuple[str, Line]:
    aliases = [Code(alias.replace(".", " ")) for alias in full_aliases(record)]
    return say("help.aliases"), joined(aliases, say("list.separator"))


class _MemoryHelp:
    """The memory keys of a command, and the steps of a flow."""

    def __init__(self, index: CommandIndex, say: Translator) -> None:
        self._find = index.find
        self._effects = Effects(index.find)
        self._say = say

    def facts(self, command: Command) -> Iterator[tuple[str, Line]]:
        """A flow reads and writes what its steps do."""
        say = self._say
        needs = self._keys(self._effects.of(command).needs)
        if command.flow:
            yield say("help.needs_keys"), needs or [say("help.needs_keys.none")]
        commands = [each for each in reached(command.flow, self._find).values() if each] if command.flow else [command]
        renames = (f"{old} -> {new}" for each in commands for old, new in each.renamed_keys.items())
        rows = (
            (say("help.reads"), [] if command.flow else needs),
            (say("help.writes"), self._keys(key for each in commands for key in each.output_keys.values())),
            (say("help.renames"), self._keys(renames)),
            (say("help.deletes"), self._keys(key for each in commands for key in each.deleted_keys)),
        )
        yield from (row for row in rows if row[1])

    def step(self, flow: Flow) -> Step:
        """A named flow is not expanded: it has its own page."""
        say = self._say
        if flow.kind == "loop":
            title = say("help.loop.early_break", n=flow.times) if flow.early_break else say("help.loop", n=flow.times)
        elif flow.kind != "command":
            title = say("help.sequence") if flow.kind == "sequence" else say("help.decision")
        else:
            return self._command(flow.command)
        return Step(flow.kind, [title], inner=[self.step(step) for step in flow.steps])

    def _command(self, name: str) -> Step:
        command = self._find(name)
        if command is None:
            return Step("command", [Code(name.replace(".", " "))])
        about = self._say("help.aside", text=" ".join(command.human_name.get(self._say.language).split()))
        return Step("command", [_link(command.name), about], list(self.facts(command)))

    def _keys(self, keys: Iterable[str]) -> Line:
        return joined([Code(key) for key in dict.fromkeys(keys)], self._say("list.separator"))


def _link(name: str) -> Link:
    return Link(name.replace(".", " "), name)


def _language_of(text: Text, say: Translator) -> str:
    """The reader's language, unless the text is an untranslated one."""
    shown = text.get(say.language)
    return next((language for language in say.languages.of_project if text.get(language) == shown), say.language)


def _without_root(parsed: ParsedCall, root: str) -> list[str]:
    """The words in their order, without the names that the program itself stands for."""
    of_options = {at for token in parsed.shared for at in (token.word, token.word - (not token.offset))}
    implied = root.count(".") + bool(root)
    words: list[str] = []
    for at, word in enumerate(parsed.words):
        if at < parsed.start and at not in of_options:
            names = word.split(".")
            words += names[implied:]
            implied = max(0, implied - len(names))
        else:
            words.append(word)
    return words


def _shown_result(example: Example, command: Command) -> Any:
    """The example's result, converted to the return type if it matches."""
    returns = command.forms[0].returns
    with suppress(InvalidValue):
        if returns and (result := convert(example.result, returns, "")[0]) == example.result:
            return json_value(result, returns)
    return example.result

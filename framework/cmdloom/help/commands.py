"""The help page of one command."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from shlex import quote

from cmdloom.help import blocks
from cmdloom.help.blocks import Badge, Block, Code, Detail, Inline, Line, Link, Page, joined
from cmdloom.help.parameters import ParameterTables, arguments_and_options, explanation
from cmdloom.runtime import model
from cmdloom.runtime.calls import Caller
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.flows import Effects, reached
from cmdloom.runtime.model import DESTRUCTIVE, Command, Example, Flow, Form, Group, Parameter, Text
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.tokens import long_option, with_emptier
from cmdloom.runtime.types import InvalidValue, as_text, convert, json_value, type_label
from cmdloom.runtime.usage import usage_parts


class CommandPages:
    """The page of a command, around the sections that `Pages` adds."""

    def __init__(self, engine: Engine, caller: Caller, detail: Detail = Detail.PUBLISHED) -> None:
        self._engine = engine
        self._index = engine.index
        self._caller = caller
        self._say = caller.say
        self._detail = detail
        self._is_published = detail is Detail.PUBLISHED
        self._is_about_models = not self._is_published or engine.serves_models
        self._tables = ParameterTables(caller.say, compact=not self._is_published)
        self._effects = Effects(engine.index.find)

    def _command_page(self, command: Command, closing: Sequence[Block]) -> Page:
        say, calls = self._say, self._calls(command)
        body: list[Block] = [*self._paragraphs(command.description), *self._sample_keys(command)]
        body += [blocks.Usage(say("usage.label"), calls), blocks.Facts(list(self._facts(command)))]
        if command.flow:
            body += [blocks.Heading([say("help.steps")]), self._step(command.flow)]
        for form, call in zip(command.forms, calls, strict=True):
            signature = [with_emptier(p, self._engine.manifest, command) for p in form.signature or ()]
            if len(calls) == 1 and not self._is_published:
                body += self._only_form(form, signature)
            else:
                body += self._form(form, signature, " ".join(call) if calls[1:] else None)
        if command.examples:
            body.append(blocks.Heading([say("help.examples")]))
            body += (block for example in command.examples for block in self._example(example, command))
        title = self._caller.invocation(command.name)
        return Page(command.name, title, self._translated(command.human_name), [*body, *closing])

    def _calls(self, command: Command) -> list[list[str]]:
        invocation = self._caller.invocation(command.name)
        return [[invocation, *usage_parts(form.signature, self._say)] for form in command.forms]

    def _sample_keys(self, command: Command) -> Iterator[Block]:
        """For a builtin that takes the key of a setting: one of the application's, and one of a command's."""
        index = self._index
        if not (index.is_builtin(command.name) and any(each.name == "key" for each in model.parameters_of(command))):
            return
        from cmdloom.config.settings import Keys

        keys, samples = Keys(self._engine), dict[bool, str]()
        for key in keys.all():
            if not (key.option.hidden or index.is_hidden(key.owner) or keys.is_originals(key)):
                samples.setdefault(bool(key.owner), keys.text(key))
            if len(samples) == 2:
                break
        if samples:
            yield blocks.Paragraph([self._say("help.sample_keys", keys=list(samples.values()))])

    def _facts(self, command: Command) -> Iterator[tuple[str, Line]]:
        say, in_full = self._say, self._detail is not Detail.BRIEF
        if command.deprecated:
            yield say("help.deprecated"), [self._translated(command.deprecated)]
        if self._shown_severity(model.declared_severity(command)):
            yield say("help.severity"), self._severity_line(command.severity)
        if in_full:
            yield say("help.read_only"), [say("help.read_only.yes" if command.read_only else "help.no")]
        if in_full and self._is_about_models:
            yield say("help.batch"), [say(f"batch.{command.batch}")]
            if not command.available_for_agent:
                yield say("help.agents"), [say("help.agents.no")]
        if in_full and command.links:
            links = [link_to(self._index.resolve(name) or name) for name in command.links]
            yield say("help.links"), joined(links, say("list.separator"))
        yield from self._aliases(command)
        spellings = {p.name: long_option(p) for p in model.parameters_of(command)}
        for names in command.exclusive:
            yield say("help.exclusive"), self._codes(spellings[name] for name in names)
        for names in command.require_one:
            yield say("help.require_one"), self._codes(spellings[name] for name in names)
        if command.uses_memory or command.flow:
            yield from self._memory_facts(command)

    def _memory_facts(self, command: Command) -> list[tuple[str, Line]]:
        """A flow reads and writes what its steps do."""
        say, flow, needs = self._say, command.flow, self._codes(self._effects.of(command).needs)
        commands = [each for each in reached(flow, self._index.find).values() if each] if flow else [command]
        renames = (f"{old} -> {new}" for each in commands for old, new in each.renamed_keys.items())
        rows = (
            (say("help.needs_keys"), needs or [say("help.needs_keys.none")]) if flow else (say("help.reads"), needs),
            (say("help.writes"), self._codes(key for each in commands for key in each.output_keys.values())),
            (say("help.renames"), self._codes(renames)),
            (say("help.deletes"), self._codes(key for each in commands for key in each.deleted_keys)),
        )
        return [row for row in rows if row[1]]

    def _step(self, flow: Flow) -> blocks.Step:
        """A named flow is not expanded: it has its own page."""
        say = self._say
        if flow.kind == "loop":
            title = say("help.loop.early_break" if flow.early_break else "help.loop", n=flow.times)
        elif flow.kind != "command":
            title = say("help.sequence" if flow.kind == "sequence" else "help.decision")
        elif command := self._index.find(flow.command):
            about = say("help.aside", text=" ".join(self._translated(command.human_name).split()))
            return blocks.Step(flow.kind, [link_to(command.name), about], self._memory_facts(command))
        else:
            return blocks.Step(flow.kind, [Code(flow.command.replace(".", " "))])
        return blocks.Step(flow.kind, [title], inner=[self._step(step) for step in flow.steps])

    def _only_form(self, form: Form, signature: Sequence[Parameter]) -> Iterator[Block]:
        """In a terminal, the usage line already says if it takes no arguments, or any."""
        yield from (*self._footer(form.description), *arguments_and_options(signature, self._say))
        if form.returns and self._detail is Detail.FULL:
            yield from (blocks.Heading([self._say("help.returns")]), blocks.Paragraph(self._result(form.returns)))
            yield from self._tables.fields(form.returns)

    def _form(self, form: Form, signature: Sequence[Parameter], call: str | None) -> Iterator[Block]:
        say, tables = self._say, list(self._tables.sections(signature))
        if not (call or tables or form.signature is None or form.returns or form.description):
            return
        yield blocks.Heading([Code(call) if call else say("help.parameters")])
        yield from self._paragraphs(form.description)
        yield from tables or [blocks.Paragraph([say("help.free" if form.signature is None else "help.no_parameters")])]
        if form.returns and self._detail is not Detail.BRIEF:
            yield blocks.Facts([(say("help.returns"), self._result(form.returns))])
            yield from self._tables.fields(form.returns)

    def _result(self, returns: Parameter) -> Line:
        say = self._say
        kind, about = say.render(type_label(returns)), explanation(returns, say)
        line: Line = [Code(returns.name), say("help.aside", text=kind)] if returns.name else [kind]
        return [*line, say("help.then", text=about)] if about else line

    def _example(self, example: Example, command: Command) -> list[Block]:
        """Its result is shown in the return type's form, if it matches that type."""
        result, returns = example.result, command.forms[0].returns
        with suppress(InvalidValue):
            if returns and result is not None and (converted := convert(result, returns, "")[0]) == result:
                result = json_value(converted, returns)
        outcome = None if example.result is None else as_text(result)
        if example.error is not None:
            outcome = self._say("error", message=f"... {example.error} ...")  # It is only a part of the message.
        return [*self._paragraphs(example.description), blocks.Sample(self._as_typed(example.line), outcome)]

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

    def _for_models(self, command: Command) -> Iterator[Block]:
        records: list[Command | Form] = [command, *command.forms]
        texts = [text for each in records if (text := each.llm_description or each.description)]
        if self._is_about_models and command.available_for_agent and texts:
            told = [(self._language_of(text), paragraph) for text in texts for paragraph in self._paragraphs(text)]
            yield blocks.ForModels(self._say("help.for_models"), self._say("help.for_models.note"), told)

    def _language_of(self, text: Text) -> str:
        """The reader's language, unless the text is an untranslated one."""
        own, languages = self._say.language, self._say.languages.of_project
        return next((language for language in languages if text.get(language) == text.get(own)), own)

    def _translated(self, text: Text | None) -> str:
        return text.get(self._say.language).strip() if text else ""

    def _paragraphs(self, text: Text | None) -> list[blocks.Paragraph]:
        return [blocks.Paragraph([part]) for part in self._translated(text).split("\n\n") if part.strip()]

    def _footer(self, *texts: Text | None) -> list[blocks.Footer]:
        found = [paragraph for text in texts for paragraph in self._paragraphs(text)]
        return [blocks.Footer(found)] if found else []

    def _codes(self, words: Iterable[str]) -> list[Inline]:
        return joined([Code(word) for word in dict.fromkeys(words)], self._say("list.separator"))

    def _aliases(self, record: Command | Group | None) -> list[tuple[str, Line]]:
        aliases = [alias.replace(".", " ") for alias in model.full_aliases(record)] if record else []
        return [(self._say("help.aliases"), self._codes(aliases))] if aliases else []

    def _shown_severity(self, declared: str | None) -> str | None:
        """An application may hide, in a terminal, the label that a command has only by default."""
        return declared or (DESTRUCTIVE if self._engine.manifest.help_severity or self._is_published else None)

    def _badge(self, severity: str) -> Badge:
        return Badge(self._say(f"severity.{severity}"), severity)

    def _severity_line(self, severity: str) -> Line:
        return [self._badge(severity), self._say("help.aside", text=self._say(f"severity.{severity}.meaning"))]


def link_to(name: str) -> Link:
    return Link(name.replace(".", " "), name)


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

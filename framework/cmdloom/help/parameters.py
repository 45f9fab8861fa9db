"""Parameters and results, described for a reader."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cmdloom.help.blocks import Block, Code, Heading, Line, Table, joined, plain_text
from cmdloom.runtime import types
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Parameter, variables_of
from cmdloom.runtime.tokens import field_parameters, is_flag, long_option, option_of, shown_switches
from cmdloom.runtime.usage import metavar, with_value


class ParameterTables(NamedTuple):
    """A `compact` table has no column of types: a type is a note, where the placeholder doesn't say it."""

    say: Translator
    compact: bool

    def sections(self, parameters: Sequence[Parameter], title: str = "", of_arguments: str = "") -> Iterator[Block]:
        """A table of the visible parameters under `title`, and then one for each `section`.

        With a title `of_arguments`, those come first. If there is nothing to say of them, the usage line is enough.
        """
        say, shown = self.say, [parameter for parameter in parameters if not parameter.hidden]
        if of_arguments:
            in_usage = ("", say("help.with_notes", text="", notes=say("note.optional")).strip())
            if all(plain_text(row[-1]) in in_usage for p in shown if not p.option for row in self._rows(p, parameters)):
                shown = [parameter for parameter in shown if parameter.option]
        sections: dict[str, list[list[Line]]] = {of_arguments or title: [], title: []}
        for parameter in shown:
            heading = title if parameter.option else of_arguments or title
            heading = parameter.section.get(say.language) if parameter.section else heading
            sections.setdefault(heading, []).extend(self._rows(parameter, parameters))
        for heading, rows in sections.items():
            yield from [Heading([heading])] if heading and rows else ()
            yield from self._table(rows)

    def fields(self, result: Parameter) -> list[Table]:
        return self._table(list(self._field_rows(result, result.name)))

    def _table(self, rows: list[list[Line]]) -> list[Table]:
        headers = [self.say("help.name"), *[self.say("help.type")] * (not self.compact), self.say("help.description")]
        return [Table(headers, rows, flexible=len(headers) - 1)] if rows else []

    def _rows(self, own: Parameter, siblings: Sequence[Parameter]) -> Iterator[list[Line]]:
        """Its row, and those of its fields. The words of a tuple have one only if there is more to say of them."""
        for parameter in (each for each in (own, *field_parameters(own)) if not each.hidden):
            yield self._row(_spellings(parameter), parameter, _unsaid_type(parameter), siblings)
            if types.has_named_fields(parameter):
                continue
            if not self.compact or types.width_of(parameter) < 2:
                yield from self._field_rows(parameter, parameter.name)
                continue
            for field in (parameter.items or parameter).fields or ():
                is_said = not field.description and metavar(field).lower() == field.if_exists
                if not is_said and (about := explanation(field, self.say, (), _unsaid_type(field))):
                    yield [["      ", Code(metavar(field))], [about]]

    def _field_rows(self, parameter: Parameter, name: str) -> Iterator[list[Line]]:
        """A row for each field of an object, at any depth."""
        if parameter.items:
            yield from self._field_rows(parameter.items, f"{name}[]")
        for field in parameter.fields or ():
            path = f"{name}.{field.name}" if name else field.name
            yield self._row([Code(path)], field, types.type_label(field), ())
            yield from self._field_rows(field, path)

    def _row(self, name: Line, parameter: Parameter, kind: Message | None, siblings: Sequence[Parameter]) -> list[Line]:
        if self.compact:
            return [name, [explanation(parameter, self.say, siblings, kind)]]
        return [name, [self.say.render(types.type_label(parameter))], [explanation(parameter, self.say, siblings)]]


def arguments_and_options(parameters: Sequence[Parameter], say: Translator) -> Iterator[Block]:
    return ParameterTables(say, compact=True).sections(parameters, say("help.options"), say("help.arguments"))


def explanation(
    parameter: Parameter, say: Translator, siblings: Sequence[Parameter] = (), kind: Message | None = None
) -> str:
    """The author's description, and then in brackets the default and the limits that it doesn't state itself."""
    description = parameter.description.get(say.language).strip() if parameter.description else ""
    unsaid = (note for note in _notes(parameter, say, siblings) if f"[{note}]" not in description)
    notes = say("list.notes_separator").join([say.render(kind), *unsaid] if kind else unsaid)
    return with_notes(description, notes, say).strip() if notes else description


def with_notes(text: str, notes: str, say: Translator) -> str:
    """Chinese and Japanese avoid two brackets in a row, so the notes join those that the text ends with."""
    whole = say("help.with_notes", text=text, notes=notes)
    if text.endswith("\uff09") and whole.startswith(text + "\uff08"):
        return text[:-1] + say("list.notes_separator") + whole[len(text) + 1 :]
    return whole


def _unsaid_type(parameter: Parameter) -> Message | None:
    """The type of a word, unless it is text, or the placeholder or another note makes it plain."""
    if types.has_named_fields(parameter):
        return Message("note.object")
    item = parameter.items or parameter
    takes_no_word = is_flag(parameter) or (parameter.switches and not option_of(parameter).flags)
    is_noted = item.allowed or item.enum or {item.exists, item.if_exists} & {"file", "directory"}
    kind = types.type_of(item)
    if takes_no_word or is_noted or kind.is_text or kind.is_untyped or kind.takes_words:
        return None
    words = {kind.name.upper(), *kind.placeholder_words}
    written = re.findall("[A-Z]+", metavar(parameter).upper())
    return None if any(words & {word, word.removesuffix("S")} for word in written) else kind.label(item)


def _spellings(parameter: Parameter) -> Line:
    option = option_of(parameter)
    *others, last = sorted(option.flags, key=lambda flag: len(flag) > 2) or [""]
    last = metavar(parameter) if not parameter.option else last and with_value(last, parameter)
    names = [name for name in (*others, last, *shown_switches(option)) if name]
    return joined([Code(name) for name in names or [parameter.metavar or parameter.name]], ", ")


def _notes(parameter: Parameter, say: Translator, siblings: Sequence[Parameter]) -> Iterator[str]:
    if parameter.required and parameter.option:
        yield say("note.required")
    elif parameter.default is None and parameter.optional and not parameter.option:
        yield say("note.optional")
    elif is_flag(parameter) and (switch := _default_switch(parameter)):
        yield say("note.default", value=switch)
    elif parameter.default not in (None, [], (), {}) and (parameter.default or not is_flag(parameter)):
        yield say("note.default", value=types.format_value(parameter.default, parameter) or '""')
    yield from _limits(parameter, say)
    if parameter.items and (each := list(_limits(parameter.items, say))):
        yield say("note.each", limits=each)
    if parameter.counted or (parameter.option and types.is_sequence(parameter) and not parameter.greedy):
        yield say("note.repeats")
    if parameter.bare is not None and parameter.bare != []:
        described = parameter if isinstance(parameter.bare, list) else parameter.items or parameter
        yield say("note.bare", value=types.format_value(parameter.bare, described))
    if parameter.separator:
        yield say("note.separator", separator=quoted(parameter.separator))
    if parameter.passthrough:
        yield say("note.passthrough.rest" if parameter.passthrough == "rest" else "note.passthrough.unknown")
    if parameter.requires:
        shown = {other.name: long_option(other) if other.option else metavar(other) for other in siblings}
        yield say("note.requires", names=[shown.get(name, name) for name in parameter.requires])
    if parameter.deprecated:
        yield say("labelled", label=say("help.deprecated"), text=parameter.deprecated.get(say.language).strip())
    if parameter.env:
        first, *others = variables_of(parameter)
        # An application's translation may have a `$` before the name.
        sign = "$" * (f"${first}" in say("note.env", name=first))
        yield say("note.env", name=[first, *(sign + name for name in others)])
    yield from (say(f"note.{flag}") for flag in ("stdin", "prompt", "secret") if getattr(parameter, flag))


def _default_switch(parameter: Parameter) -> str | None:
    """Of a pair such as `--fast` and `--safe`, the one that applies when neither is given."""
    option = option_of(parameter)
    values = dict.fromkeys(option.flags, True) | {flag: option.switches[flag] for flag in shown_switches(option)}
    if len(set(values.values())) < 2:
        return None
    return next((flag for flag in sorted(values, key=lambda f: len(f) < 3) if values[flag] is parameter.default), None)


def _range(parameter: Parameter, say: Translator) -> list[str]:
    bounds = {side: limit for side, limit in (("min", parameter.min), ("max", parameter.max)) if limit is not None}
    unit = types.type_of(parameter).range_unit
    shown = {side: types.format_bound(limit, parameter) if unit == "value" else limit for side, limit in bounds.items()}
    if unit == "value" and len(shown) == 2:
        return [say("note.range", **shown)]
    return [say(f"note.{side}.{unit}", n=limit) for side, limit in shown.items()]


def _limits(parameter: Parameter, say: Translator) -> Iterator[str]:
    if choices := parameter.allowed or parameter.enum:
        yield say("note.one_of", values=[types.format_value(choice, parameter) for choice in choices])
    yield from _range(parameter, say)
    if parameter.pattern is not None:
        yield say("note.pattern", pattern=parameter.pattern)
    if parameter.exists:
        yield say(f"note.exists.{parameter.exists}")
    if parameter.if_exists:
        yield say(f"note.if_exists.{parameter.if_exists}")
    yield from (say(f"note.{flag}") for flag in ("ignore_case", "writable") if getattr(parameter, flag))
    if types.type_of(parameter).is_opened:
        from cmdloom.runtime.types.paths import reads_file

        yield say("note.stdin" if reads_file(parameter) else "note.stdout")

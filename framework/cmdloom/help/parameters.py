"""Parameters and results, described for a reader."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cmdloom.help.blocks import Block, Code, Heading, Line, Table, joined, plain_text
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Parameter, variables_of
from cmdloom.runtime.tokens import field_parameters, is_flag, long_option, option_of, shown_switches
from cmdloom.runtime.types import (
    format_bound,
    format_value,
    has_named_fields,
    is_sequence,
    type_label,
    type_of,
    width_of,
)
from cmdloom.runtime.usage import metavar, with_value


def parameter_sections(
    parameters: Sequence[Parameter], say: Translator, title: str = "", compact: bool = False
) -> Iterator[Block]:
    """A table of the visible parameters under `title`, and then one for each `section`."""
    return _sections(parameters, say, title, title, compact)


def arguments_and_options(parameters: Sequence[Parameter], say: Translator) -> Iterator[Block]:
    """Compact tables. Arguments are left to the usage line if there is nothing more to say of them."""
    in_usage = ("", say("help.with_notes", text="", notes=say("note.optional")).strip())
    arguments = _parameter_table((p for p in parameters if not p.option), say, parameters, compact=True).rows
    is_bare = all(plain_text(about) in in_usage for _, about in arguments)
    shown = [p for p in parameters if p.option or not is_bare]
    return _sections(shown, say, say("help.arguments"), say("help.options"), True)


def table_of(rows: list[list[Line]], say: Translator, compact: bool = False) -> Table:
    if compact:
        return Table([say("help.name"), say("help.description")], rows, flexible=1)
    return Table([say("help.name"), say("help.type"), say("help.description")], rows, flexible=2)


def field_rows(parameter: Parameter, name: str, say: Translator, compact: bool = False) -> Iterator[list[Line]]:
    """A row for each field of an object, at any depth."""
    if parameter.items:
        yield from field_rows(parameter.items, f"{name}[]", say, compact)
    for field in parameter.fields or ():
        path = f"{name}.{field.name}" if name else field.name
        yield _row([Code(path)], field, say, compact, type_label(field))
        yield from field_rows(field, path, say, compact)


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


def _parameter_table(
    parameters: Iterable[Parameter], say: Translator, siblings: Sequence[Parameter] = (), compact: bool = False
) -> Table:
    """A `compact` table has no column of types: a type is a note, where the placeholder doesn't say it."""
    rows: list[list[Line]] = []
    for parameter in (each for own in parameters for each in (own, *field_parameters(own)) if not each.hidden):
        rows.append(_row(_spellings(parameter), parameter, say, compact, _unsaid_type(parameter), siblings))
        if not has_named_fields(parameter):
            rows += _parts(parameter, say) if compact else field_rows(parameter, parameter.name, say)
    return table_of(rows, say, compact)


def _parts(parameter: Parameter, say: Translator) -> Iterator[list[Line]]:
    """The words of a tuple by their placeholders, if there is more to say of them; or else an object's fields."""
    if width_of(parameter) < 2:
        yield from field_rows(parameter, parameter.name, say, compact=True)
        return
    for field in (parameter.items or parameter).fields or ():
        if about := explanation(field, say, (), _unsaid_type(field)):
            yield [["      ", Code(metavar(field))], [about]]


def _sections(
    parameters: Sequence[Parameter], say: Translator, arguments: str, options: str, compact: bool
) -> Iterator[Block]:
    sections: dict[str, list[Parameter]] = {arguments: [], options: []}
    for parameter in parameters:
        if not parameter.hidden:
            title = options if parameter.option else arguments
            title = parameter.section.get(say.language) if parameter.section else title
            sections.setdefault(title, []).append(parameter)
    for heading, members in sections.items():
        yield from [Heading([heading])] if heading and members else ()
        yield from [_parameter_table(members, say, parameters, compact)] if members else ()


def _unsaid_type(parameter: Parameter) -> Message | None:
    """The type of a word, unless it is text, or the placeholder or another note makes it plain."""
    if has_named_fields(parameter):
        return Message("note.object")
    item = parameter.items or parameter
    takes_no_word = is_flag(parameter) or (parameter.switches and not option_of(parameter).flags)
    is_noted = item.allowed or item.enum or {item.exists, item.if_exists} & {"file", "directory"}
    kind = type_of(item)
    if takes_no_word or is_noted or kind.is_text or kind.is_untyped or kind.takes_words:
        return None
    words = {kind.name.upper(), *kind.placeholder_words}
    written = re.findall("[A-Z]+", metavar(parameter).upper())
    return None if any(words & {word, word.removesuffix("S")} for word in written) else kind.label(item)


def _row(
    name: Line,
    parameter: Parameter,
    say: Translator,
    compact: bool,
    kind: Message | None,
    siblings: Sequence[Parameter] = (),
) -> list[Line]:
    """A `compact` row has no cell for the type, and notes `kind` instead."""
    if compact:
        return [name, [explanation(parameter, say, siblings, kind)]]
    return [name, [say.render(type_label(parameter))], [explanation(parameter, say, siblings)]]


def _spellings(parameter: Parameter) -> Line:
    option = option_of(parameter)
    *others, last = sorted(option.flags, key=lambda flag: len(flag) > 2) or [""]
    last = metavar(parameter) if not parameter.option else last and with_value(last, parameter)
    names = [name for name in (*others, last, *shown_switches(option)) if name]
    return joined([Code(name) for name in names or [parameter.name]], ", ")


def _notes(parameter: Parameter, say: Translator, siblings: Sequence[Parameter]) -> Iterator[str]:
    if parameter.required and parameter.option:
        yield say("note.required")
    elif parameter.default is None and parameter.optional and not parameter.option:
        yield say("note.optional")
    elif is_flag(parameter) and (switch := _default_switch(parameter)):
        yield say("note.default", value=switch)
    elif parameter.default not in (None, [], (), {}) and (parameter.default or not is_flag(parameter)):
        yield say("note.default", value=format_value(parameter.default, parameter) or '""')
    yield from _limits(parameter, say)
    if parameter.items and (each := list(_limits(parameter.items, say))):
        yield say("note.each", limits=each)
    if parameter.counted or (parameter.option and is_sequence(parameter) and not parameter.greedy):
        yield say("note.repeats")
    if parameter.bare is not None and parameter.bare != []:
        described = parameter if isinstance(parameter.bare, list) else parameter.items or parameter
        yield say("note.bare", value=format_value(parameter.bare, described))
    if parameter.separator:
        yield say("note.separator", separator=quoted(parameter.separator))
    if parameter.passthrough:
        yield say("note.passthrough.rest") if parameter.passthrough == "rest" else say("note.passthrough.unknown")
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
    if parameter.stdin:
        yield say("note.stdin")
    if parameter.prompt:
        yield say("note.prompt")
    if parameter.secret:
        yield say("note.secret")


def _default_switch(parameter: Parameter) -> str | None:
    """Of a pair such as `--fast` and `--safe`, the one that applies when neither is given."""
    option = option_of(parameter)
    values = dict.fromkeys(option.flags, True) | {flag: option.switches[flag] for flag in shown_switches(option)}
    if len(set(values.values())) < 2:
        return None
    return next((flag for flag in sorted(values, key=lambda f: len(f) < 3) if values[flag] is parameter.default), None)


def _range(parameter: Parameter, say: Translator) -> list[str]:
    bounds = {side: limit for side, limit in (("min", parameter.min), ("max", parameter.max)) if limit is not None}
    if (unit := type_of(parameter).range_unit) != "value":
        return [say(f"note.{side}.{unit}", n=limit) for side, limit in bounds.items()]
    shown = {side: format_bound(limit, parameter) for side, limit in bounds.items()}
    if len(shown) == 2:
        return [say("note.range", **shown)]
    return [say(f"note.{side}.value", n=limit) for side, limit in shown.items()]


def _limits(parameter: Parameter, say: Translator) -> Iterator[str]:
    if choices := parameter.allowed or parameter.enum:
        yield say("note.one_of", values=[format_value(choice, parameter) for choice in choices])
    yield from _range(parameter, say)
    if parameter.pattern is not None:
        yield say("note.pattern", pattern=parameter.pattern)
    if parameter.exists:
        yield say(f"note.exists.{parameter.exists}")
    if parameter.if_exists:
        yield say(f"note.if_exists.{parameter.if_exists}")
    if parameter.ignore_case:
        yield say("note.ignore_case")
    if parameter.writable:
        yield say("note.writable")
    if type_of(parameter).is_opened:
        from cmdloom.runtime.types.paths import reads_file

        yield say("note.stdin") if reads_file(parameter) else say("note.stdout")

"""Parameters and results, described for a reader."""

from collections.abc import Iterable, Iterator

from cmdloom.help.blocks import Code, Line, Table, joined
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import Parameter
from cmdloom.parsing.usage import metavar
from cmdloom.types.base import format_value, is_sequence, type_label, type_of
from cmdloom.types.limits import format_bound
from cmdloom.types.options import NO_WORD, is_flag, option_of, shown_switches


def parameter_table(parameters: Iterable[Parameter], say: Translator) -> Table:
    rows: list[list[Line]] = []
    for parameter in parameters:
        rows.append(_row(_spellings(parameter), parameter, say))
        rows += field_rows(parameter, parameter.name, say)
    return table_of(rows, say)


def table_of(rows: list[list[Line]], say: Translator) -> Table:
    return Table([say("help.name"), say("help.type"), say("help.description")], rows, flexible=2)


def field_rows(parameter: Parameter, name: str, say: Translator) -> Iterator[list[Line]]:
    """A row for each field of an object, at any depth."""
    if parameter.items:
        yield from field_rows(parameter.items, f"{name}[]", say)
    for field in parameter.fields or ():
        path = f"{name}.{field.name}" if name else field.name
        yield _row([Code(path)], field, say)
        yield from field_rows(field, path, say)


def explanation(parameter: Parameter, say: Translator) -> str:
    """The author's description, and then the default and the limits in brackets."""
    description = parameter.description.get(say.language).strip() if parameter.description else ""
    notes = say("list.notes_separator").join(_notes(parameter, say))
    return say("help.with_notes", text=description, notes=notes).strip() if notes else description


def _row(name: Line, parameter: Parameter, say: Translator) -> list[Line]:
    return [name, [say.render(type_label(parameter))], [explanation(parameter, say)]]


def _spellings(parameter: Parameter) -> Line:
    option = option_of(parameter)
    long, *others = option.flags
    if not parameter.option:
        long = metavar(parameter)
    elif option.arity != NO_WORD:
        long += f" {metavar(parameter)}"
    return joined([Code(name) for name in (*others, long, *shown_switches(option))], ", ")


def _notes(parameter: Parameter, say: Translator) -> Iterator[str]:
    if parameter.required and parameter.option:
        yield say("note.required")
    elif parameter.default is None and parameter.optional and not parameter.option:
        yield say("note.optional")
    elif parameter.default is not None and (parameter.default or not is_flag(parameter)):
        yield say("note.default", value=format_value(parameter.default, parameter) or '""')
    yield from _limits(parameter, say)
    if parameter.items and (each := list(_limits(parameter.items, say))):
        yield say("note.each", limits=each)
    if parameter.counted or (parameter.option and is_sequence(parameter)):
        yield say("note.repeats")
    if parameter.env:
        yield say("note.env", name=parameter.env)
    if parameter.stdin:
        yield say("note.stdin")
    if parameter.prompt:
        yield say("note.prompt")
    if parameter.secret:
        yield say("note.secret")


def _limits(parameter: Parameter, say: Translator) -> Iterator[str]:
    if choices := parameter.allowed or parameter.enum:
        yield say("note.one_of", values=[format_value(choice, parameter) for choice in choices])
    for side, limit in (("min", parameter.min), ("max", parameter.max)):
        if limit is not None:
            unit = type_of(parameter).range_unit
            yield say(f"note.{side}.{unit}", n=format_bound(limit, parameter) if unit == "value" else limit)
    if parameter.pattern is not None:
        yield say("note.pattern", pattern=parameter.pattern)
    if parameter.exists:
        yield say(f"note.exists.{parameter.exists}")

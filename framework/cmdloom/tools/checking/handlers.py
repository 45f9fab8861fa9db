"""Warnings about handlers that contradict their specs."""

from collections.abc import Iterable, Iterator, Sequence
from inspect import formatannotation
from types import NoneType
from typing import Any, NamedTuple, get_origin

from cmdloom.runtime.annotations import enum_in, find_member, may_be_member
from cmdloom.runtime.binding import Binding, keep_fields
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Parameter, Place, choices_of, place_of, python_name, with_parts
from cmdloom.runtime.types import as_text, is_mapping, type_of
from cmdloom.runtime.types.paths import reads_file
from cmdloom.tools.checking.comparing import accepts, accepts_class, arguments_of, attributes_used, pairs
from cmdloom.tools.importing.annotated import Docstring, annotated_type, result_type

_PLAIN_CLASSES = (str, int, float, bool, NoneType, list, dict)
_NO_DOCSTRING = Docstring(lambda: None)


class Finding(NamedTuple):
    """A warning in the file that is being checked."""

    code: str
    place: Place
    what: Message
    hint: Message | None = None


def check_handler(binding: Binding, taken: Iterable[Parameter], types: Iterable[Parameter]) -> Iterator[Finding]:
    """`taken` is as for `arguments_of`, and `types` are those of app.yaml."""
    for parameter in binding.form.signature or ():
        yield from _check_parameter(binding, parameter)
        if wanted := annotated_type(binding.annotation(parameter.name)):
            yield from _check_fields(parameter, wanted, False, types)
    if binding.form.signature is not None:
        yield from check_arguments(binding, binding.parameters, taken)
    if returns := binding.form.returns:
        yield from _check_result(binding, returns)
        yield from _check_fields(returns, result_type(binding.result_annotation()), True, types)


def check_arguments(binding: Binding, parameters: Sequence[Parameter], taken: Iterable[Parameter]) -> Iterator[Finding]:
    """What an annotated argument says and a call would ignore: a default, a limit, or that it exists."""
    may_be_renamed = not all(binding.accepts(each.name) for each in parameters)  # A scope function may omit options.
    for slot, annotation, declared, wanted, keeps_default in arguments_of(binding, parameters, taken, _NO_DOCSTRING):
        is_annotated = annotation is not Any
        could_be_declared = may_be_renamed or (wanted and is_annotated and not keeps_default)
        if declared is None and slot.default is not slot.empty and could_be_declared:
            what = Message("lint.undeclared", handler=quoted(binding.form.handler), name=quoted(slot.name))
            yield Finding("outdated-spec", place_of(binding.form), what)
        if not (declared and wanted and is_annotated):
            continue
        for pair in pairs(declared, wanted, False):
            name = quoted(".".join(filter(None, [declared.name, *pair.path])))
            for field, (old, new) in pair.outdated.items():
                if field != "allowed" or any(pair.path) or not enum_in(annotation, is_mapping(declared)):
                    what = Message("lint.outdated", name=name, field=field, old=as_text(old), new=as_text(new))
                    yield Finding("outdated-spec", place_of(declared), what)


def _check_parameter(binding: Binding, parameter: Parameter) -> Iterator[Finding]:
    annotation, place, name = binding.annotation(parameter.name), place_of(parameter, "type"), quoted(parameter.name)
    names = {"handler": quoted(binding.form.handler), "name": name, "annotation": formatannotation(annotation)}
    is_read_only = reads_file(parameter) and "+" not in (parameter.mode or "") and not parameter.convert
    if is_read_only and {"write", "writelines"} & attributes_used(binding.function, python_name(parameter.name)):
        yield Finding("outdated-spec", place, Message("lint.writes_file", name=name, mode=writing_mode(parameter)))
    if may_be_member(parameter) and (enum := enum_in(annotation, is_mapping(parameter))):
        members = {as_text(value): find_member(enum, value) for value in choices_of(parameter) or ()}
        unmatched = [value for value, member in members.items() if member is None]
        unmatched += [as_text(member.value) for member in enum if member not in members.values()]
        if unmatched and not parameter.convert:
            yield Finding("enum-mismatch", place, Message("lint.enum", name=name, enum=enum.__name__, values=unmatched))
    elif not accepts(annotation, parameter):
        wanted = annotated_type(annotation)
        if not (wanted and any("allowed" in pair.outdated for pair in pairs(parameter, wanted, False))):
            yield Finding("annotation-mismatch", place, Message("lint.annotation", type=parameter.type, **names))
    elif parameter.optional and parameter.default is None and not accepts_class(annotation, NoneType):
        yield Finding("annotation-mismatch", place_of(parameter, "optional"), Message("lint.annotation_none", **names))


def writing_mode(file: Parameter) -> str:
    return (file.mode or "r").replace("r", "w")


def _check_fields(whole: Parameter, model: Parameter, is_result: bool, types: Iterable[Parameter]) -> Iterator[Finding]:
    """An `object` without `fields` takes any, so it lacks none."""
    for pair in pairs(whole, model, is_result):
        name = quoted(".".join(filter(None, ["returns" if is_result else whole.name, *pair.path])))
        lacking, surplus = pair.unmatched_fields()
        for field in surplus:  # The field of a type in app.yaml has no line in this file.
            is_shared = any(part._places == field._places for each in types for part in with_parts(each))
            what = Message("lint.surplus_field", name=quoted(field.name))
            yield Finding("outdated-spec", place_of(whole if is_shared else field), keep_fields(field, what))
        if pair.declared.fields and lacking:
            what = Message("lint.missing_field", name=name, fields=[field.name for field in lacking])
            yield Finding("missing-field", place_of(whole), what)
        elif not pair.agrees and (any(pair.path) or (is_result and pair.wanted.fields)):
            what = Message("lint.annotation_field", name=name, wanted=pair.wanted.type, type=pair.declared.type)
            yield Finding("annotation-mismatch", place_of(whole), what)


def _check_result(binding: Binding, returns: Parameter) -> Iterator[Finding]:
    """Only plain annotations are checked: any class might be output as an object, a list or text."""
    annotation, kind = binding.result_annotation(), type_of(returns)
    given = get_origin(annotation) or (NoneType if annotation is None else annotation)
    if kind.is_untyped or not kind.checks_annotation or binding.takes_ctx or given not in _PLAIN_CLASSES:
        return
    is_widened = (given, kind.python_type) == (int, float) or (given is str and kind.json_schema["type"] == "string")
    if given is not kind.python_type and not is_widened:
        handler, shown = quoted(binding.form.handler), formatannotation(annotation)
        what = Message("lint.annotation_result", handler=handler, annotation=shown, type=returns.type)
        yield Finding("annotation-mismatch", place_of(returns, "type"), what)

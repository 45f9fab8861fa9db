"""Warnings about handlers that contradict their specs."""

from collections.abc import Iterable, Iterator
from enum import Enum
from inspect import formatannotation
from types import NoneType
from typing import Any, get_origin

from cmdloom.runtime.annotations import enum_in, find_member, may_be_member
from cmdloom.runtime.binding import Binding
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import Problem, problem_at
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Parameter, Place, choices_of, is_incomplete, place_of, python_name, with_parts
from cmdloom.runtime.types import as_text, is_mapping, type_of
from cmdloom.tools.checking.comparing import accepts, accepts_class, arguments_of, group_options, pairs, with_presence
from cmdloom.tools.checking.lints import LintTarget
from cmdloom.tools.importing.annotated import Docstring, annotated_type, result_type

_SCALARS = (str, int, float, bool, NoneType)
_NO_DOCSTRING = Docstring(lambda: None)


def check_handlers(target: LintTarget) -> Iterator[Problem]:
    for binding in target.bindings:
        if not is_incomplete(binding.form):
            for parameter in binding.form.signature or ():
                yield from _check_parameter(target, binding, parameter)
                if wanted := annotated_type(binding.annotation(parameter.name)):
                    yield from _check_fields(target, parameter, wanted, False)
            taken = group_options(target.index, target.command)
            for place, what in (
                _outdated(binding, binding.parameters, taken) if binding.form.signature is not None else ()
            ):
                yield target.warning("outdated-spec", place, what)
            yield from _check_result(target, binding)
            if binding.form.returns:
                yield from _check_fields(target, binding.form.returns, result_type(binding.result_annotation()), True)
            if binding.form.signature is None and not binding.signature.is_free and target.suite_is_valid:
                what = Message("lint.free_form", handler=quoted(binding.form.handler))
                yield target.warning("free-form", place_of(binding.form), what, Message("hint.empty_signature"))


def check_scopes(engine: Engine) -> Iterator[Problem]:
    for group in engine.tree.groups:
        if (binding := group.scope_binding) and not (group.bind() or is_incomplete(binding.form)):
            supplied = [parameter.name for parameter in binding.parameters]
            for place, what in _outdated(binding, group.group.options, supplied):
                yield problem_at(group.functions._path, place, what, None, "warning", "outdated-spec")


def _outdated(
    binding: Binding, parameters: Iterable[Parameter], taken: Iterable[str]
) -> Iterator[tuple[Place, Message]]:
    """What an annotated argument says and a call would ignore: a default, a limit, or that it exists."""
    declared = {python_name(parameter.name): parameter for parameter in parameters}
    taken, handler = set(map(python_name, taken)), quoted(binding.form.handler)
    for slot, wanted in arguments_of(binding, _NO_DOCSTRING):
        annotation, parameter = binding.annotation(slot.name), declared.get(slot.name)
        if wanted is None or annotation is Any:
            continue
        complete = with_presence(wanted, slot, binding)
        if parameter is None:
            if complete and slot.default is not slot.empty and not (slot.name in taken or slot.name.startswith("_")):
                yield place_of(binding.form), Message("lint.undeclared", handler=handler, name=quoted(slot.name))
            continue
        for pair in pairs(parameter, complete or wanted, False):
            name = quoted(".".join(filter(None, [parameter.name, *pair.path])))
            for field, (old, new) in pair.outdated.items():
                if field != "allowed" or any(pair.path) or not enum_in(annotation, is_mapping(parameter)):
                    what = Message("lint.outdated", name=name, field=field, old=as_text(old), new=as_text(new))
                    yield place_of(parameter), what


def _check_parameter(target: LintTarget, binding: Binding, parameter: Parameter) -> Iterator[Problem]:
    annotation, handler = binding.annotation(parameter.name), quoted(binding.form.handler)
    place, name = place_of(parameter, "type"), quoted(parameter.name)
    if may_be_member(parameter) and (enum := enum_in(annotation, is_mapping(parameter))):
        if not parameter.convert and (differences := _enum_differences(enum, parameter)):
            what = Message("lint.enum", name=name, enum=enum.__name__, values=differences)
            yield target.warning("enum-mismatch", place, what)
    elif not accepts(annotation, parameter):
        wanted = annotated_type(annotation)
        if wanted and any("allowed" in pair.outdated for pair in pairs(parameter, wanted, False)):
            return
        what = Message(
            "lint.annotation", handler=handler, name=name, annotation=formatannotation(annotation), type=parameter.type
        )
        yield target.warning("annotation-mismatch", place, what)
    elif parameter.optional and parameter.default is None and not accepts_class(annotation, NoneType):
        what = Message("lint.annotation_none", handler=handler, name=name, annotation=formatannotation(annotation))
        yield target.warning("annotation-mismatch", place_of(parameter, "optional"), what)


def _check_fields(target: LintTarget, whole: Parameter, wanted: Parameter, is_result: bool) -> Iterator[Problem]:
    """An `object` without `fields` takes any, so it lacks none."""
    for pair in pairs(whole, wanted, is_result):
        name = quoted(".".join(filter(None, ["returns" if is_result else whole.name, *pair.path])))
        for field in pair.surplus:
            # The field of a type in app.yaml has no line in this file.
            of_project = (part for each in target.project_types for part in with_parts(each))
            place = place_of(whole if any(part._places == field._places for part in of_project) else field)
            yield target.warning("outdated-spec", place, Message("lint.surplus_field", name=quoted(field.name)))
        if pair.declared.fields and pair.lacking:
            what = Message("lint.missing_field", name=name, fields=[field.name for field in pair.lacking])
            yield target.warning("missing-field", place_of(whole), what)
        elif not pair.agrees and (any(pair.path) or (is_result and pair.wanted.fields)):
            what = Message("lint.annotation_field", name=name, wanted=pair.wanted.type, type=pair.declared.type)
            yield target.warning("annotation-mismatch", place_of(whole), what)


def _check_result(target: LintTarget, binding: Binding) -> Iterator[Problem]:
    """Only plain annotations are checked: any class might be output as an object, a list or text."""
    returns = binding.form.returns
    if returns is None or type_of(returns).is_untyped or not type_of(returns).checks_annotation or binding.takes_ctx:
        return
    annotation = binding.result_annotation()
    given = get_origin(annotation) or (NoneType if annotation is None else annotation)
    declared = type_of(returns).python_type
    widened = (given, declared) == (int, float) or (given is str and type_of(returns).json_schema["type"] == "string")
    if given in (*_SCALARS, list, dict) and given is not declared and not widened:
        handler = quoted(binding.form.handler)
        what = Message(
            "lint.annotation_result", handler=handler, annotation=formatannotation(annotation), type=returns.type
        )
        yield target.warning("annotation-mismatch", place_of(returns, "type"), what)


def _enum_differences(enum: type[Enum], parameter: Parameter) -> list[str]:
    """The values that only the spec or only the `Enum` has."""
    found = {as_text(value): find_member(enum, value) for value in choices_of(parameter) or ()}
    unmatched = [as_text(member.value) for member in enum if member not in found.values()]
    return [value for value, member in found.items() if member is None] + unmatched

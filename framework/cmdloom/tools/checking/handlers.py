"""Warnings about handlers that contradict their specs."""

import collections.abc
from collections.abc import Iterator
from enum import Enum
from inspect import formatannotation
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, is_typeddict

from cmdloom.runtime.annotations import enum_in, find_member, may_be_member
from cmdloom.runtime.binding import Binding
from cmdloom.runtime.errors import Problem
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Parameter, choices_of, is_incomplete, place_of
from cmdloom.runtime.types import as_text, is_mapping, type_of
from cmdloom.tools.checking.lints import LintTarget

_SCALARS = (str, int, float, bool, NoneType)


def check_handlers(target: LintTarget) -> Iterator[Problem]:
    for binding in target.bindings:
        if not is_incomplete(binding.form):
            for parameter in binding.form.signature or ():
                yield from _check_parameter(target, binding, parameter)
            yield from _check_result(target, binding)
            if binding.form.signature is None and not binding.signature.is_free and target.suite_is_valid:
                what = Message("lint.free_form", handler=quoted(binding.form.handler))
                yield target.warning("free-form", place_of(binding.form), what, Message("hint.empty_signature"))


def _check_parameter(target: LintTarget, binding: Binding, parameter: Parameter) -> Iterator[Problem]:
    annotation, handler = binding.annotation(parameter.name), quoted(binding.form.handler)
    place, name = place_of(parameter, "type"), quoted(parameter.name)
    if may_be_member(parameter) and (enum := enum_in(annotation, is_mapping(parameter))):
        if not parameter.convert and (differences := _enum_differences(enum, parameter)):
            what = Message("lint.enum", name=name, enum=enum.__name__, values=differences)
            yield target.warning("enum-mismatch", place, what)
    elif not _accepts(annotation, parameter):
        what = Message(
            "lint.annotation", handler=handler, name=name, annotation=formatannotation(annotation), type=parameter.type
        )
        yield target.warning("annotation-mismatch", place, what)
    elif parameter.optional and parameter.default is None and not _accepts_class(annotation, NoneType):
        what = Message("lint.annotation_none", handler=handler, name=name, annotation=formatannotation(annotation))
        yield target.warning("annotation-mismatch", place_of(parameter, "optional"), what)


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


def _alternatives(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        yield from (part for member in get_args(annotation) for part in _alternatives(member))
    elif origin is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    else:
        yield NoneType if annotation is None else annotation


def _accepts(annotation: Any, parameter: Parameter) -> bool:
    if parameter.convert or type_of(parameter).is_untyped or not type_of(parameter).checks_annotation:
        return True
    for option in _alternatives(annotation):
        if get_origin(option) is Literal:
            choices = choices_of(parameter)
            if choices and set(map(as_text, choices)) <= set(map(as_text, get_args(option))):
                return True
        elif _accepts_class(option, type_of(parameter).python_type):
            item = get_args(option)[:1]
            if not (parameter.items and item) or _accepts(item[0], parameter.items):
                return True
    return False


def _accepts_class(annotation: Any, given: type) -> bool:
    """An annotation that is not a class, such as a type variable, accepts everything."""
    for option in _alternatives(annotation):
        if get_origin(option) is Literal:
            continue
        wanted = collections.abc.Mapping if is_typeddict(option) else get_origin(option) or option
        try:
            if wanted is Any or issubclass(given, wanted) or (given, wanted) == (int, float):
                return True
        except TypeError:
            return True
    return False

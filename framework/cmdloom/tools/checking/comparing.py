"""Comparing what a spec declares with what an annotation says, for the warnings and for `check --fix`."""

import collections.abc
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, get_args, get_origin

from cmdloom.runtime.model import Parameter, choices_of
from cmdloom.runtime.types import as_text, type_of
from cmdloom.tools.importing.annotated import alternatives, is_called, is_model


class Pair(NamedTuple):
    declared: Parameter
    wanted: Parameter
    path: tuple[str | None, ...]
    """The way from the whole to this part: a field's name, or None for the items."""
    agrees: bool

    @property
    def lacking(self) -> list[Parameter]:
        """The model's fields that the spec lacks."""
        if not self.agrees or self.declared.type != "object" or self.declared.convert:
            return []
        known = {field.name for field in self.declared.fields or ()}
        return [field for field in self.wanted.fields or () if not any(is_called(field, name) for name in known)]


def pairs(declared: Parameter, wanted: Parameter, is_result: bool, path: tuple[str | None, ...] = ()) -> Iterator[Pair]:
    """The whole, and then the items and fields of each part whose types agree."""
    yield (pair := Pair(declared, wanted, path, _agrees(declared, wanted, is_result)))
    if not pair.agrees or declared.convert or wanted.type == "tuple":
        return
    if declared.items and wanted.items:
        yield from pairs(declared.items, wanted.items, is_result, (*path, None))
    for field in declared.fields or ():
        if twin := next((each for each in wanted.fields or () if is_called(each, field.name)), None):
            yield from pairs(field, twin, is_result, (*path, field.name))


def _agrees(declared: Parameter, wanted: Parameter, is_result: bool) -> bool:
    """A narrower type agrees, such as `size` for `int`. A result only has to be the same in JSON."""
    own, other = type_of(declared), type_of(wanted)
    if declared.convert or own.is_untyped or other.is_untyped or (wanted.allowed and choices_of(declared)):
        return True
    if is_result:
        shown = [kind.json_schema.get("type") for kind in (own, other)]
        if shown[0] == shown[1] or shown == ["number", "integer"] or not own.validates_results:
            return True
    return issubclass(own.python_type, other.python_type) or (own.python_type, other.python_type) == (int, float)


def accepts(annotation: Any, parameter: Parameter) -> bool:
    """Whether every value of the parameter is right for a handler's argument."""
    if parameter.convert or type_of(parameter).is_untyped or not type_of(parameter).checks_annotation:
        return True
    for option in alternatives(annotation)[0]:
        if get_origin(option) is Literal:
            literals = (each for each in alternatives(annotation)[0] if get_origin(each) is Literal)
            choices = choices_of(parameter)
            if choices and set(map(as_text, choices)) <= {as_text(v) for each in literals for v in get_args(each)}:
                return True
        elif accepts_class(option, type_of(parameter).python_type):
            item = get_args(option)[:1]
            if not (parameter.items and item) or accepts(item[0], parameter.items):
                return True
    return False


def accepts_class(annotation: Any, given: type) -> bool:
    """An annotation that is not a class, such as a type variable, accepts everything."""
    for option in alternatives(annotation)[0]:
        wanted = get_origin(option) or option
        if wanted is Literal:
            continue
        try:
            if wanted is Any or (given, wanted) == (int, float):
                return True
            if issubclass(given, collections.abc.Mapping if is_model(wanted) else wanted):
                return True
        except TypeError:
            return True
    return False

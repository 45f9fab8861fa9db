"""Comparing what a spec declares with what an annotation says, for the warnings and for `check --fix`."""

import ast
import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, get_args, get_origin

from cmdloom.runtime.annotations import alternatives, enum_in
from cmdloom.runtime.binding import Binding, signature_of
from cmdloom.runtime.classes import is_model
from cmdloom.runtime.model import Command, Form, Parameter, choices_of, holds_secret, python_name, replace, with_parts
from cmdloom.runtime.registry import CommandIndex
from cmdloom.runtime.tokens import is_flag
from cmdloom.runtime.types import as_text, type_of
from cmdloom.tools.importing import annotated
from cmdloom.tools.importing.annotated import DEFAULT_IS_NONE, Docstring, is_called, with_written_default
from cmdloom.tools.importing.from_functions import read_argument
from cmdloom.tools.importing.program import looks_secret
from cmdloom.tools.importing.writing import parameter_data


class Pair(NamedTuple):
    declared: Parameter
    wanted: Parameter
    path: tuple[str | None, ...]
    """The way from the whole to this part: a field's name, or None for the items."""
    agrees: bool

    def unmatched_fields(self) -> tuple[list[Parameter], list[Parameter]]:
        """The model's fields that the spec lacks, and the spec's that the model lacks."""
        own, wanted = self.declared.fields or (), self.wanted.fields or ()
        if not (self.agrees and wanted) or self.declared.type != "object" or self.declared.convert:
            return [], []
        lacking = [field for field in wanted if not any(is_called(field, each.name) for each in own)]
        return lacking, [field for field in own if not any(is_called(each, field.name) for each in wanted)]

    @property
    def outdated(self) -> dict[str, tuple[Any, Any]]:
        """Each default or limit that Python spells out differently: the spec's value, and Python's."""
        declared, wanted = self.declared, self.wanted
        choices = [set(map(as_text, choices_of(each) or ())) for each in (declared, wanted)]
        is_by_member_name = all(choices) and choices[0].isdisjoint(choices[1])
        if not self.agrees or is_by_member_name or declared.convert or type_of(declared).is_untyped:
            return {}
        names = ["min", "max", "pattern"] if declared.type == wanted.type else []
        names = [name for name in names if None not in (getattr(declared, name), getattr(wanted, name))]
        names += ["default"] if self._has_default_in_python() else []
        found = {name: (_written(declared, name), _written(wanted, name)) for name in names}
        if all(choices) and choices[0] != choices[1]:
            found["allowed"] = list(choices_of(declared) or ()), parameter_data(wanted)["allowed"]
        return {name: values for name, values in found.items() if values[0] != values[1]}

    def _has_default_in_python(self) -> bool:
        declared, wanted = self.declared, self.wanted
        has_own_source = declared.default_from or holds_secret(declared) or (declared.required and not self.path)
        is_none = DEFAULT_IS_NONE in wanted._places and not (is_flag(declared) or declared.counted)
        has_fields = any(part.fields for part in with_parts(declared))
        return (wanted.default is not None or is_none) and not (has_own_source or has_fields)


def _written(parameter: Parameter, field: str) -> Any:
    """A flag's default is implied, and so not in its data."""
    return parameter_data(parameter).get(field, getattr(parameter, field))


class Argument(NamedTuple):
    slot: inspect.Parameter
    annotation: Any
    declared: Parameter | None
    wanted: Parameter | None
    """None if no spec can express it."""
    keeps_default: bool
    """Its default can't be written in a spec, so a call could only pass None in its place."""


def arguments_of(
    binding: Binding, parameters: Iterable[Parameter], taken: Iterable[Parameter], doc: Docstring
) -> Iterator[Argument]:
    """Each argument that is one of `parameters` or could become one. A new one can't have a name that is `taken`."""
    if binding.takes_rest and set(binding.slots) <= {"args", "kwargs"}:  # It may have no signature at all.
        return
    declared, reserved = ({python_name(p.name): p for p in each} for each in (parameters, taken))
    for name, slot in signature_of(binding.function).parameters.items():
        is_given = name != "ctx" and slot.kind not in (slot.VAR_POSITIONAL, slot.VAR_KEYWORD)
        if is_given and (name in declared or not (name in reserved or name.startswith("_"))):
            annotation = binding.annotation(name)
            wanted = read_argument(slot, annotation, doc)
            wanted = wanted and _as_annotated(wanted, annotation)
            complete = wanted and _with_presence(wanted, slot, binding)
            yield Argument(slot, annotation, declared.get(name), complete or wanted, complete is None)


def _as_annotated(parameter: Parameter, annotation: Any) -> Parameter | None:
    """With a `convert`, for a class that no type gives. None if the handler would still get another class."""
    option = next(each for each in alternatives(annotation)[0] if each is not type(None))
    kind = get_origin(option) or option
    if not (parameter.secret or (parameter.type == "list" and kind in (tuple, set, frozenset))):
        return parameter if annotation is Any or enum_in(annotation) or accepts(annotation, parameter) else None
    if enum_in(annotation) or any(part.fields for part in with_parts(parameter)):
        return None
    return replace(parameter, convert=f"{kind.__module__}:{kind.__name__}")


def _with_presence(parameter: Parameter, slot: inspect.Parameter, binding: Binding) -> Parameter | None:
    parameter = replace(parameter, secret=parameter.secret or looks_secret(parameter))
    if slot.default is None:
        return annotated.marked(replace(parameter, optional=True), DEFAULT_IS_NONE)
    if slot.default is slot.empty or getattr(slot.default, "is_required", bool)():  # Or a `Field` without one.
        return parameter
    return with_written_default(parameter, binding.function, slot.name)


def attributes_used(function: Any, argument: str) -> set[str]:
    """Those of an argument that the function's source names, with "" if it may use any, as by handing it on."""
    try:
        nodes = list(ast.walk(annotated.definition(function)))
    except Exception:
        return {""}
    attributes = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names = (node for node in nodes if isinstance(node, ast.Name) and node.id in (argument, "locals"))
    return {attributes.get(node, "") for node in names} | ({""} if hasattr(function, "__wrapped__") else set())


def may_read_words(binding: Binding) -> bool:
    """Whether the handler can have a use for a free form's arguments."""
    return binding.takes_rest or (
        binding.reads_ctx and bool({"", "positional"} & attributes_used(binding.function, "ctx"))
    )


def taken_for(index: CommandIndex, command: Command, form: Form) -> list[Parameter]:
    """What a form's handler may take without that form declaring it: its groups' options, and its other forms'."""
    others = (each for each in command.forms if each.handler == form.handler and each is not form)
    options = (option for _, option in index.options_above(command.name))
    return [*options, *(p for each in others for p in each.signature or ())]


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
    options, choices = alternatives(annotation)[0], set(map(as_text, choices_of(parameter) or ()))
    literals = {as_text(value) for option in options if get_origin(option) is Literal for value in get_args(option)}
    items = (get_args(option)[:1] for option in options if accepts_class(option, type_of(parameter).python_type))
    is_listed = bool(choices) and choices <= literals
    return is_listed or any(not (parameter.items and item) or accepts(item[0], parameter.items) for item in items)


def accepts_class(annotation: Any, given: type) -> bool:
    """An annotation that is not a class, such as a type variable, accepts everything."""
    for option in alternatives(annotation)[0]:
        wanted = get_origin(option) or option
        if wanted is Any or (given, wanted) == (int, float):
            return True
        try:
            if wanted is not Literal and issubclass(given, Mapping if is_model(wanted) else wanted):
                return True
        except TypeError:
            return True
    return False

"""A module of plain typed functions as records. The functions become the handlers."""

import inspect
from collections import abc
from enum import Enum
from pathlib import PurePath
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import docstring_parser

from cmdloom.runtime.annotations import evaluated
from cmdloom.runtime.binding import is_async, signature_of
from cmdloom.runtime.model import Parameter, parameter_name, replace
from cmdloom.runtime.types import all_types
from cmdloom.tools.importing.program import Program, choices, list_of, paragraphs, text, tuple_of

_LISTS = (list, abc.Sequence, abc.Iterable, abc.Collection, abc.Iterator, abc.Generator)
_SCALARS = ("string", "integer", "number", "boolean", "date", "datetime", "decimal", "uuid", "duration")
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def read_functions(program: Program, module: ModuleType) -> None:
    """Those in `__all__`, or else the public ones that the module defines."""
    program.handlers = module.__name__
    program.add_group("", [], paragraphs(module.__doc__))
    own = (name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__)
    for name in getattr(module, "__all__", None) or [name for name in own if not name.startswith("_")]:
        function: Any = getattr(module, name, None)
        if inspect.isfunction(inspect.unwrap(function)) and (
            command := program.child_name("", parameter_name(name).replace("_", "-"))
        ):
            _read(program, command, function)


def leave_defaults_to_functions(program: Program) -> None:
    """A parameter whose default is not in the spec would be passed as `None`, in place of the function's own."""
    for number, command in enumerate(program.commands):
        (form,) = command.forms
        kept = tuple(p for p in form.signature or () if (command.name, p.name) not in program.supplied)
        program.commands[number] = replace(command, forms=(replace(form, signature=kept),))


def annotated_type(annotation: Any) -> Parameter | None:
    """None if no type fits."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        return annotated_type(arguments[0])
    if origin in (Union, UnionType):
        others = [each for each in arguments if each is not NoneType]
        return annotated_type(others[0]) if len(others) == 1 else None
    if origin is Literal:
        return choices(arguments)
    if not isinstance(origin, type):
        return None
    if issubclass(origin, Enum):
        return choices(member.value for member in origin) or choices(member.name for member in origin)
    parts = [annotated_type(each) for each in arguments if each is not Ellipsis]
    known = [part for part in parts if part]
    if origin in _LISTS or (origin is tuple and Ellipsis in arguments):
        return None if parts and parts[0] is None else list_of(known[0] if parts else Parameter())
    if origin is tuple:
        return tuple_of(known, None) if parts and len(known) == len(parts) else None
    if origin in (dict, abc.Mapping):
        is_mapping = len(known) == 2 and known[0].type == "string"
        return Parameter(type="mapping", items=known[1]) if is_mapping else Parameter(type="object")
    if issubclass(origin, PurePath):
        return Parameter(type="path")
    return next((Parameter(type=name) for name in _SCALARS if all_types()[name].python_type is origin), None)


def _read(program: Program, name: str, function: Any) -> None:
    doc, signature = docstring_parser.parse(inspect.getdoc(function) or ""), signature_of(function)
    about = {each.arg_name.lstrip("*"): paragraphs(each.description) for each in doc.params}
    parameters = []
    for slot in (slot for slot in signature.parameters.values() if slot.name != "ctx"):
        is_passable = slot.kind in _BY_NAME and slot.name.isascii()
        parameter = _parameter(program, name, slot, evaluated(slot.annotation, function)) if is_passable else None
        if parameter:
            parameters.append(replace(parameter, description=parameter.description or text(about.get(slot.name))))
        elif slot.default is slot.empty and slot.kind not in (slot.VAR_POSITIONAL, slot.VAR_KEYWORD):
            program.note(name, "", "unsupported")
            return
        else:
            program.note(name, slot.name, "unsupported")
    result = annotated_type(evaluated(signature.return_annotation, function))
    returns = result and replace(
        _without_limits(result), description=text(doc.returns and paragraphs(doc.returns.description))
    )
    separator = "\n\n" if doc.blank_after_short_description else "\n"
    words = paragraphs(separator.join(filter(None, [doc.short_description, doc.long_description])))
    program.add_command(name, parameters, words, returns=returns, is_async=is_async(function))


def _parameter(program: Program, owner: str, slot: inspect.Parameter, annotation: Any) -> Parameter | None:
    """None if a spec can't hold its default: the function then keeps that default for itself."""
    name, has_default = parameter_name(slot.name), slot.default is not slot.empty
    if annotation is slot.empty or annotation is Any:
        annotation = type(slot.default) if has_default and slot.default is not None else str
    parameter = annotated_type(annotation)
    if parameter is None:
        program.note(owner, name, "type")
        if has_default:
            return None
    notes = (note for note in getattr(annotation, "__metadata__", ()) if isinstance(note, str))
    parameter = replace(
        parameter or Parameter(),
        name=name,
        option=has_default or slot.kind == slot.KEYWORD_ONLY,
        description=text(next(notes, None)),
    )
    if has_default:
        parameter = program.with_default(owner, parameter, slot.default)
    return None if has_default and slot.default is not None and parameter.default is None else parameter


def _without_limits(shape: Parameter) -> Parameter:
    """As `returns` can have it."""
    return replace(shape, allowed=None, items=shape.items and _without_limits(shape.items))

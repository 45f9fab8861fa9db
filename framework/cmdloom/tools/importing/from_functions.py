"""A module of plain typed functions as records. The functions become the handlers."""

import inspect
from types import ModuleType
from typing import Any

from cmdloom.runtime.annotations import evaluated
from cmdloom.runtime.binding import is_async, signature_of
from cmdloom.runtime.model import Parameter, parameter_name, replace
from cmdloom.tools.importing.annotated import Docstring, annotated_type, is_nullable, result_type, with_notes
from cmdloom.tools.importing.program import Program, Reader, looks_secret, paragraphs

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def read_functions(program: Program, module: ModuleType) -> None:
    """Those in `__all__`, or else the public ones that the module defines."""
    program.handlers = module.__name__
    program.add_group("", [], paragraphs(module.__doc__))
    own = (name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__)
    for name in getattr(module, "__all__", None) or [name for name in own if not name.startswith("_")]:
        function: Any = getattr(module, name, None)
        word = parameter_name(name).replace("_", "-")
        if inspect.isfunction(inspect.unwrap(function)) and program.child_name("", word):
            _read(program, word, function)


def read_argument(slot: inspect.Parameter, annotation: Any, doc: Docstring) -> Parameter | None:
    """Without its default. None if a spec can't declare it."""
    if annotation is Any and isinstance(slot.annotation, str) and not slot.annotation.endswith(("Any", "object")):
        return None  # It names what only a type checker sees.
    if annotation is slot.empty or annotation is Any:
        annotation = str if slot.default is slot.empty or slot.default is None else type(slot.default)
    parameter = annotated_type(annotation) if _is_passable(slot) else None
    if parameter and hasattr(slot.default, "is_required"):  # pydantic's `Field`
        parameter = with_notes(parameter, [slot.default])
    return parameter and replace(
        parameter,
        name=parameter_name(slot.name),
        option=slot.default is not slot.empty or slot.kind == slot.KEYWORD_ONLY,
        optional=is_nullable(annotation),
        description=parameter.description or doc.parts.get(slot.name),
    )


def read_result(function: Any, doc: Docstring) -> Parameter | None:
    """None if the function does not say what it returns, or returns nothing."""
    try:
        annotation = evaluated(signature_of(function).return_annotation, function)
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        return None
    if annotation in (None, Any, inspect.Signature.empty):
        return None
    result = result_type(annotation)
    return replace(result, description=result.description or doc.result)


def _is_passable(slot: inspect.Parameter) -> bool:
    return slot.kind in _BY_NAME and slot.name.isascii()


def _read(program: Program, name: str, function: Any) -> None:
    doc, parameters = Docstring(function), []
    for slot in (slot for slot in signature_of(function).parameters.values() if slot.name != "ctx"):
        if parameter := _parameter(Reader(program, name), slot, evaluated(slot.annotation, function), doc):
            parameters.append(parameter)
        elif slot.default is slot.empty and slot.kind not in (slot.VAR_POSITIONAL, slot.VAR_KEYWORD):
            program.note(name, "", "unsupported")
            return
        else:
            program.note(name, slot.name, "unsupported")
    program.add_command(name, parameters, doc.about, returns=read_result(function, doc), is_async=is_async(function))


def _parameter(reader: Reader, slot: inspect.Parameter, annotation: Any, doc: Docstring) -> Parameter | None:
    """None if a spec can't hold its default: the function then keeps that default for itself."""
    parameter, has_default = read_argument(slot, annotation, doc), slot.default is not slot.empty
    if parameter is None and _is_passable(slot):
        reader.note(parameter_name(slot.name), "type")
        parameter = None if has_default else read_argument(slot, str, doc)
    if parameter is None or not has_default:
        return parameter
    parameter = reader.with_default(parameter, slot.default)
    is_lost = slot.default is not None and parameter.default is None
    return None if is_lost or (parameter.default and looks_secret(parameter)) else parameter

"""A function's parameters.

A plain function is read from its code object, since importing `inspect` costs a seventh of the start-up time.
"""

import sys
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import inspect

# In the order of a signature, and with the values that `inspect` gives them.
POSITIONAL_ONLY, POSITIONAL_OR_KEYWORD, VAR_POSITIONAL, KEYWORD_ONLY, VAR_KEYWORD = range(5)
_HAS_ARGS, _HAS_KWARGS, _IS_ASYNC = 0x04, 0x08, 0x80 | 0x200


class FunctionParameter(NamedTuple):
    name: str
    kind: int
    required: bool
    annotation: Any = Any


def function_parameters(function: Callable[..., Any]) -> dict[str, FunctionParameter]:
    plain = _plain(function)
    slots = list(_of_code(plain))[isinstance(function, MethodType) :] if plain else _inspected(function)
    return {slot.name: slot for slot in slots}


def is_async(function: Callable[..., Any]) -> bool:
    if plain := _plain(function):
        return bool(plain.__code__.co_flags & _IS_ASYNC)
    import inspect

    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _plain(function: object) -> FunctionType | None:
    """The function, or a method's function, unless a decorator set attributes on it."""
    inner = function.__func__ if isinstance(function, MethodType) else function
    if isinstance(inner, FunctionType) and not vars(inner) and (inner is function or inner.__code__.co_argcount):
        return inner
    return None


def _of_code(function: FunctionType) -> Iterator[FunctionParameter]:
    code, annotations = function.__code__, _annotations(function)
    count, names = code.co_argcount, code.co_varnames
    variadic = iter(names[count + code.co_kwonlyargcount :])
    for index, name in enumerate(names[:count]):
        kind = POSITIONAL_ONLY if index < code.co_posonlyargcount else POSITIONAL_OR_KEYWORD
        yield FunctionParameter(
            name, kind, index < count - len(function.__defaults__ or ()), annotations.get(name, Any)
        )
    if code.co_flags & _HAS_ARGS:
        yield FunctionParameter(next(variadic), VAR_POSITIONAL, False)
    for name in names[count : count + code.co_kwonlyargcount]:
        yield FunctionParameter(
            name, KEYWORD_ONLY, name not in (function.__kwdefaults__ or ()), annotations.get(name, Any)
        )
    if code.co_flags & _HAS_KWARGS:
        yield FunctionParameter(next(variadic), VAR_KEYWORD, False)


def _annotations(function: FunctionType) -> dict[str, Any]:
    """From Python 3.14, reading them fails on a name that only a type checker sees."""
    try:
        return function.__annotations__
    except NameError:
        return {parameter.name: parameter.annotation for parameter in _inspected(function)}


def signature_of(function: Callable[..., Any]) -> "inspect.Signature":
    import inspect

    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def _inspected(function: Callable[..., Any]) -> list[FunctionParameter]:
    try:
        found = signature_of(function).parameters.values()
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        return [FunctionParameter("args", VAR_POSITIONAL, False), FunctionParameter("kwargs", VAR_KEYWORD, False)]
    return [
        FunctionParameter(p.name, p.kind, False)
        if p.kind in (VAR_POSITIONAL, VAR_KEYWORD)
        else FunctionParameter(p.name, p.kind, p.default is p.empty, Any if p.annotation is p.empty else p.annotation)
        for p in found
    ]

"""Reading a handler's annotations."""

from collections.abc import Callable, Mapping
from enum import Enum
from functools import partial
from types import NoneType, SimpleNamespace
from typing import Any, get_args, get_origin, get_type_hints

from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, sentence
from cmdloom.runtime.model import Parameter
from cmdloom.runtime.types import as_text, echo, is_mapping, type_of, wrong_type


def evaluated(annotation: Any, function: Callable[..., Any]) -> Any:
    """An annotation as an object; `Any` if it names what only a type checker sees."""
    if annotation is object:
        return Any
    if type(annotation) is type or annotation is Any or annotation is None:
        return annotation
    holder = SimpleNamespace(__annotations__={"value": annotation})
    try:
        hint = get_type_hints(holder, _globals_of(function), include_extras=True)["value"]
    except Exception:
        return annotation if get_origin(annotation) else Any
    if type(hint).__name__ == "TypeAliasType":
        return evaluated(hint.__value__, function)
    return None if hint is NoneType else hint


def _globals_of(function: Any) -> dict[str, Any]:
    if hasattr(function, "__wrapped__"):
        from inspect import unwrap

        function = unwrap(function)
    if isinstance(function, partial):
        return _globals_of(function.func)
    code = function.__init__ if isinstance(function, type) else function.__call__  # type: ignore[misc]
    return getattr(function, "__globals__", None) or getattr(code, "__globals__", {})


def converter(parameter: Parameter, annotation: Any) -> Callable[[Any, str], Any] | None:
    """What makes the annotated class from an argument and its name in messages; None if it needs no change."""
    enum = enum_in(annotation, is_mapping(parameter)) if may_be_member(parameter) else None
    return enum and (lambda value, name: as_member(value, enum, name, is_mapping(parameter)))


def enum_in(annotation: Any, of_mapping: bool = False) -> type[Enum] | None:
    """The `Enum` in `Color`, `Color | None` or `list[Color]`; for a `mapping`, also in `dict[str, Color]`."""
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return annotation
    if type(annotation) is type:
        return None
    origin = get_origin(annotation)
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return enum_in(get_args(annotation)[-1]) if of_mapping and get_args(annotation) else None
    return next(filter(None, (enum_in(each, of_mapping) for each in get_args(annotation))), None)


def find_member(enum: type[Enum], value: object) -> Enum | None:
    """The member with this value, or else with this name in any letter case."""
    text = as_text(value)
    by_value = (member for member in enum if as_text(member.value) == text)
    by_name = (member for member in enum if member.name.lower() == text.lower().replace("-", "_"))
    return next(by_value, next(by_name, None))


def as_member(value: Any, enum: type[Enum], name: str, of_mapping: bool = False) -> Any:
    """Convert an argument to the annotated enum."""
    if value is None or isinstance(value, enum):
        return value
    if of_mapping and isinstance(value, dict):
        return {key: as_member(item, enum, name) for key, item in value.items()}
    if isinstance(value, list):
        return [as_member(item, enum, name) for item in value]
    member = find_member(enum, value)
    if member is None:
        wanted = Message("expected.one_of", values=[as_text(member.value) for member in enum])
        reason = wrong_type(name, wanted, echo(value))
        raise UsageError(sentence(reason))
    return member


def may_be_member(parameter: Parameter) -> bool:
    """Not for a tuple, whose annotation may name an `Enum` for only one of its fields."""
    return type_of(parameter.items or parameter).checks_annotation

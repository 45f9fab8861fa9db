"""Validating a converted value against `allowed`, `min`, `max` and `pattern`."""

import re
from typing import Any

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter, choices_of
from cmdloom.types.base import echo, format_value, json_value, type_of, wrong_type
from cmdloom.types.values import InvalidValue, is_among, listed


def check_limits(value: Any, parameter: Parameter, name: str) -> None:
    """Validate one value, without its items or fields."""
    if parameter.allowed is not None and not is_among(value, parameter.allowed):
        if parameter.secret:
            raise InvalidValue(Message("limit.secret", name=name))
        wanted = Message("expected.one_of", values=listed([json_value(each, parameter) for each in parameter.allowed]))
        is_text = isinstance(value, str) and type_of(parameter).is_text
        near = (value, parameter.allowed) if is_text else None
        raise InvalidValue(wrong_type(name, wanted, echo(value, parameter)), near=near)
    low, high = parameter.min, parameter.max
    if low is not None or high is not None:
        value_type = type_of(parameter)
        size = value if value_type.range_unit == "value" else len(value)
        if low is not None and value_type.is_less(size, low):
            raise _out_of_range("min", low, value, parameter, name)
        if high is not None and value_type.is_less(high, size):
            raise _out_of_range("max", high, value, parameter, name)
    if parameter.pattern is not None and not re.fullmatch(parameter.pattern, str(value)):
        raise InvalidValue(Message("limit.pattern", name=name, pattern=parameter.pattern, value=echo(value, parameter)))


def check_limits_throughout(value: Any, parameter: Parameter, name: str) -> None:
    """Validate a value with its items and fields."""
    check_limits(value, parameter, name)
    type_of(parameter).map_parts(value, parameter, name, _check_part)


def format_bound(bound: Any, parameter: Parameter) -> str:
    return format_value(bound, parameter) if type_of(parameter).range_unit == "value" else str(bound)


def choice_words(parameter: Parameter) -> list[str]:
    """The only values that a parameter, or each of its items, can have, as words."""
    if parameter.items:
        return choice_words(parameter.items)
    return [format_value(choice, parameter) for choice in choices_of(parameter) or ()]


def _check_part(value: Any, parameter: Parameter, name: str) -> None:
    if value is not None:
        check_limits_throughout(value, parameter, name)


def _out_of_range(side: str, limit: Any, value: Any, parameter: Parameter, name: str) -> InvalidValue:
    unit = type_of(parameter).range_unit
    shown = len(value) if unit == "items" else echo(value, parameter)
    if unit == "value":
        return InvalidValue(
            Message(f"limit.{side}.value", name=name, limit=format_bound(limit, parameter), value=shown)
        )
    return InvalidValue(Message(f"limit.{side}.{unit}", name=name, n=limit, value=shown))

"""The limits that a converted value must keep."""

import os
import re
from datetime import datetime
from typing import Any

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter, is_sequence
from cmdloom.types.values import InvalidValue, as_text, echo, is_among, listed

_EXISTS = {"file": os.path.isfile, "directory": os.path.isdir, "any": os.path.exists}


def check_limits(value: Any, parameter: Parameter, name: str) -> None:
    """Hold one value, not its items or fields, to `allowed`, `min`, `max` and `pattern`."""
    if parameter.allowed is not None and not is_among(value, parameter.allowed):
        if parameter.secret:
            raise InvalidValue(Message("limit.secret", name=name))
        wanted = Message("expected.one_of", values=listed(parameter.allowed))
        reason = Message("value.wrong_type", name=name, expected=wanted, value=echo(value, parameter))
        is_text = isinstance(value, str) and parameter.type != "any"
        raise InvalidValue(reason, near=(value, parameter.allowed) if is_text else None)
    if parameter.min is not None and is_less(_measure(value), parameter.min):
        raise _out_of_range("min", parameter.min, value, parameter, name)
    if parameter.max is not None and is_less(parameter.max, _measure(value)):
        raise _out_of_range("max", parameter.max, value, parameter, name)
    if parameter.pattern is not None and not re.fullmatch(parameter.pattern, str(value)):
        shown = echo(value, parameter)
        raise InvalidValue(Message("limit.pattern", name=name, pattern=parameter.pattern, value=shown))


def check_limits_throughout(value: Any, parameter: Parameter, name: str) -> None:
    check_limits(value, parameter, name)
    if parameter.items:
        for item in value:
            check_limits_throughout(item, parameter.items, name)
    for field in parameter.fields or ():
        if value.get(field.name) is not None:
            check_limits_throughout(value[field.name], field, f"{name}.{field.name}")


def check_exists(path: Any, written: Any, parameter: Parameter, name: str) -> None:
    """The one limit that depends on the moment of the call. `written` is the path as the caller gave it."""
    if parameter.exists and not _EXISTS[parameter.exists](path):
        raise InvalidValue(Message(f"limit.exists.{parameter.exists}", name=name, value=echo(written, parameter)))


def range_unit(parameter: Parameter) -> str:
    """What `min` and `max` measure: the `items`, the `characters` or the `value` itself."""
    if is_sequence(parameter):
        return "items"
    return "characters" if parameter.type == "string" else "value"


def is_less(left: Any, right: Any) -> bool:
    """`left < right`, where a time without a zone is in the zone of the time that it is compared with."""
    if isinstance(left, datetime) and (left.tzinfo is None) != (right.tzinfo is None):
        return bool(left.replace(tzinfo=None) < right.replace(tzinfo=None))
    return bool(left < right)


def _measure(value: Any) -> Any:
    return len(value) if isinstance(value, (str, list)) else value


def _out_of_range(side: str, limit: Any, value: Any, parameter: Parameter, name: str) -> InvalidValue:
    unit = range_unit(parameter)
    if unit == "value":
        return InvalidValue(
            Message(f"limit.{side}.value", name=name, limit=as_text(limit), value=echo(value, parameter))
        )
    shown = len(value) if unit == "items" else echo(value, parameter)
    return InvalidValue(Message(f"limit.{side}.{unit}", name=name, n=limit, value=shown))

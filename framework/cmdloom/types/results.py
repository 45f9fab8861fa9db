"""Validating a result against `returns`."""

from typing import Any

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter
from cmdloom.types.base import EXACT, convert, echo, type_of, wrong_type
from cmdloom.types.values import InvalidValue


def result_mismatch(data: Any, shape: Parameter, name: str = "") -> Message | None:
    """Why a result's `plain_data` doesn't match `shape`, or None. Unlike in arguments, `"5"` is not an integer."""
    name = name or shape.name or "result"
    if not type_of(shape).validates_results or (data is None and not shape.required):
        return None
    is_object = type_of(shape).json_schema["type"] == "object"
    if shape.items and isinstance(data, dict if is_object else list):
        pairs = data.items() if isinstance(data, dict) else enumerate(data)
        mismatches = (result_mismatch(item, shape.items, f"{name}[{key}]") for key, item in pairs)
    elif is_object and isinstance(data, dict):
        spelled = {key.replace("-", "_"): value for key, value in data.items()}
        mismatches = (_of_field(spelled, field, f"{name}.{field.name}") for field in shape.fields or ())
    elif _is_scalar_of(data, shape):
        return None
    else:
        return wrong_type(name, type_of(shape).expected(shape), echo(data))
    return next(filter(None, mismatches), None)


def _of_field(data: dict[str, Any], field: Parameter, name: str) -> Message | None:
    if field.required and field.name not in data:
        return Message("value.missing", name=name)
    return result_mismatch(data.get(field.name), field, name)


def _is_scalar_of(data: Any, shape: Parameter) -> bool:
    try:
        cost = convert(data, shape, "")[1]
    except InvalidValue:
        return False
    json_type = type_of(shape).json_schema["type"]
    return cost == EXACT or (json_type, type(data)) in (("string", str), ("number", int))

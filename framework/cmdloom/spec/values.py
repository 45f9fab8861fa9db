"""Values written in YAML, read by the type of their parameter."""

from typing import Any

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter, parameter_name
from cmdloom.spec.nodes import Node
from cmdloom.spec.source import ProblemCollector
from cmdloom.types.base import convert, is_sequence, type_of
from cmdloom.types.limits import check_limits_throughout
from cmdloom.types.values import InvalidValue


def typed_value(node: Node, parameter: Parameter, name: str, collector: ProblemCollector) -> Any:
    """A spec value, converted and validated against the limits; None if invalid."""
    try:
        value = convert(written_value(node, parameter), parameter, name)[0]
        check_limits_throughout(value, parameter, name)
    except InvalidValue as invalid:
        hint = collector.hints.did_you_mean(*invalid.near) if invalid.near else invalid.hint
        collector.error(node.place, Message("rule.refused", reason=invalid.reason), hint)
        return None
    return value


def written_value(node: Node, parameter: Parameter | None) -> Any:
    """A node as data. Scalars with a declared type keep their original text."""
    if parameter is None or type_of(parameter).is_untyped or node.is_null:
        return node.untyped()
    if isinstance(node.value, str):
        return node.value
    if isinstance(node.value, list) and parameter.fields and len(node.value) == len(parameter.fields):
        return [written_value(item, field) for item, field in zip(node.value, parameter.fields, strict=True)]
    if isinstance(node.value, dict) and parameter.items:
        return {key: written_value(item, parameter.items) for key, item in node.value.items()}
    if isinstance(node.value, list) and is_sequence(parameter):
        return [written_value(item, parameter.items) for item in node.value]
    if isinstance(node.value, dict) and parameter.fields is not None:
        fields = {field.name: field for field in parameter.fields}
        return {key: written_value(item, fields.get(parameter_name(key))) for key, item in node.value.items()}
    return node.untyped()

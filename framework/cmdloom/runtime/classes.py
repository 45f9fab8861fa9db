"""The fields of a model: a class of dataclasses, typing, pydantic, attrs or msgspec. None of those is imported."""

import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, NamedTuple

from cmdloom.runtime.model import Parameter, parameter_name

_LIBRARY_MARKS = ("__pydantic_fields__", "__attrs_attrs__", "__struct_fields__")
_MARKS = ("__dataclass_fields__", "_field_defaults", "__total__", *_LIBRARY_MARKS)


class ClassField(NamedTuple):
    attribute: str
    keyword: str
    """What the constructor calls it."""
    annotation: Any
    """Perhaps a string."""
    is_required: bool
    alias: str | None = None
    notes: tuple[Any, ...] = ()
    """What may have a description or limits."""
    is_argument: bool = True
    is_shown: bool = True


def is_model(annotation: object) -> bool:
    return isinstance(annotation, type) and any(hasattr(annotation, mark) for mark in _MARKS)


def class_fields(model: Any) -> dict[str, ClassField]:
    """Those that the constructor takes, under each name that a spec may have for them."""
    fields = [each for each in declared_fields(model) if each.is_argument]
    by_alias = {parameter_name(name): each for each in fields for name in (each.alias, each.keyword) if name}
    return by_alias | {parameter_name(each.attribute): each for each in fields}


def declared_fields(model: Any) -> Iterator[ClassField]:
    if hasattr(model, "__pydantic_fields__"):
        takes_alias = getattr(model, "model_config", {}).get("validate_by_alias", True)
        for name, info in model.__pydantic_fields__.items():
            aliases = getattr(info.validation_alias, "choices", [info.validation_alias])
            keyword = next((alias for alias in aliases if takes_alias and isinstance(alias, str)), name)
            field = ClassField(name, keyword, info.annotation, info.is_required(), info.alias, (info,))
            yield field._replace(is_argument=info.init is not False, is_shown=not info.exclude)
    elif hasattr(model, "__dataclass_fields__"):
        from dataclasses import MISSING, fields

        for each in fields(model):
            is_required, about = each.default is each.default_factory is MISSING, each.metadata.get("description")
            yield ClassField(each.name, each.name, each.type, is_required, None, (about,), each.init)
    elif hasattr(model, "__attrs_attrs__"):
        for each in model.__attrs_attrs__:
            notes = each.metadata.get("description"), each.validator
            is_required = each.default is sys.modules["attr"].NOTHING
            yield ClassField(each.name, each.alias, each.type or Any, is_required, None, notes, each.init)
    elif hasattr(model, "__struct_fields__"):
        for info in sys.modules["msgspec"].structs.fields(model):
            yield ClassField(info.name, info.name, info.type, info.required, info.encode_name)
    elif hasattr(model, "__total__"):  # A typed dict
        for name, annotation in model.__annotations__.items():
            yield ClassField(name, name, annotation, name in model.__required_keys__)
    else:  # A named tuple
        for name in model._fields:
            yield ClassField(name, name, model.__annotations__.get(name, Any), name not in model._field_defaults)


def instance_data(instance: object, parameter: Parameter) -> dict[str, Any]:
    """The values of the parameter's fields, or of all if it declares none, for their types to check."""
    known = class_fields(type(instance))
    wanted = parameter.fields or [Parameter(name=parameter_name(each.attribute)) for each in known.values()]
    return {p.name: _as_data(getattr(instance, known[p.name].attribute), p) for p in wanted if p.name in known}


def _as_data(value: Any, parameter: Parameter) -> Any:
    item = parameter.items or parameter
    if isinstance(value, Enum):
        return value if parameter.enum else value.value
    if isinstance(value, Mapping):
        return value if parameter.fields else {key: _as_data(each, item) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_data(each, item) for each in value]
    if hasattr(value, "get_secret_value"):
        return value.get_secret_value()
    if type(value).__module__.startswith(("pydantic.networks", "pydantic_core", "ipaddress")):
        return str(value)
    return None if value is getattr(sys.modules.get("msgspec"), "UNSET", None) else value

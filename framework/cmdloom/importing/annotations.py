"""Python annotations as parameter types."""

from collections import abc
from enum import Enum
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from cmdloom.importing.program import choices, list_of, tuple_of
from cmdloom.model.records import Parameter
from cmdloom.types.base import all_types

_LISTS = (list, abc.Sequence, abc.Iterable, abc.Collection, abc.Iterator, abc.Generator)
_SCALARS = ("string", "integer", "number", "boolean", "date", "datetime", "decimal", "uuid", "duration")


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
        return (
            Parameter(type="mapping", items=known[1])
            if len(known) == 2 and known[0].type == "string"
            else Parameter(type="object")
        )
    if issubclass(origin, PurePath):
        return Parameter(type="path")
    return next((Parameter(type=name) for name in _SCALARS if all_types()[name].python_type is origin), None)

"""Frozen records. Defining them as dataclasses would take a quarter of a start."""

from typing import Any, ClassVar, TypeVar, dataclass_transform

_F = TypeVar("_F", bound="Frozen")


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Frozen:
    """A subclass's annotations are its fields. Those that start with `_` are not compared or shown."""

    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls._fields = (*cls._fields, *(name for name in cls.__annotations__ if name[0] != "_"))

    def __init__(self, **fields: Any) -> None:
        object.__setattr__(self, "__dict__", fields)

    def __setattr__(self, name: str, value: object) -> None:
        from dataclasses import FrozenInstanceError

        raise FrozenInstanceError(f"{type(self).__name__}.{name} can't be changed")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and fields_of(self) == fields_of(other)

    def __hash__(self) -> int:
        return hash(tuple(value for value in fields_of(self).values() if isinstance(value, str)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in fields_of(self).items())})"


def fields_of(record: Frozen) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record._fields}


def replace(record: _F, /, **changes: Any) -> _F:
    copy = object.__new__(type(record))
    copy.__dict__.update(record.__dict__, **changes)
    return copy

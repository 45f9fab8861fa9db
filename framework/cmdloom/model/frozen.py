"""Frozen records. Dataclasses would cost a quarter of the start-up time."""

from typing import Any, ClassVar, TypeVar, dataclass_transform


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Frozen:
    """A subclass's annotations are its fields. Those that start with `_` are not compared or shown."""

    _fields: ClassVar[tuple[str, ...]] = ()
    _known: ClassVar[frozenset[str]] = frozenset()
    _required: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        cls._fields = (*cls._fields, *(name for name in cls.__annotations__ if name[0] != "_"))
        cls._known = cls._known.union(cls.__annotations__)
        cls._required = frozenset(name for name in cls._known if not hasattr(cls, name))

    def __init__(self, **fields: Any) -> None:
        if not (fields.keys() >= self._required and self._known.issuperset(fields)):
            unknown, missing = sorted(fields.keys() - self._known), sorted(self._required - fields.keys())
            problem = f"has no field {unknown[0]!r}" if unknown else f"needs the field {missing[0]!r}"
            raise TypeError(f"{type(self).__name__} {problem}")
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


# With a name in quotes, `typing` would start the compiler, which costs 3% of the start-up time.
_F = TypeVar("_F", bound=Frozen)


def fields_of(record: Frozen) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record._fields}


def replace(record: _F, /, **changes: Any) -> _F:
    """A copy with some fields changed, and without what a `cached_property` has stored."""
    kept = {name: value for name, value in vars(record).items() if name in record._known}
    return type(record)(**kept | changes)


make = tuple.__new__
"""`make(Pair, (a, b))` is `Pair(a, b)` for a named tuple, in a third of the time. For the code that every call runs."""

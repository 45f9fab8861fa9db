"""What is shared while one file's entries become records."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Any, Generic, TypeVar

from cmdloom.compiler.nodes import Node
from cmdloom.compiler.schema import PARAMETER_NAME, TEXT, Either, ListOf, MapOf, Reading, Shape
from cmdloom.compiler.structure import Entry
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Frozen, Parameter, Place, Text, parameter_name, replace
from cmdloom.runtime.source import ProblemCollector
from cmdloom.runtime.types import (
    MAX_DEPTH,
    InvalidValue,
    all_types,
    check_limits_throughout,
    convert,
    is_sequence,
    type_of,
)
from cmdloom.runtime.types.scalars import SHORTHANDS

_T = TypeVar("_T")


def copied_fields(entry: Entry, catalogs: Catalogs) -> dict[str, Any]:
    """The fields that only carry a value, as arguments for the entry's record."""
    declared, found = entry.record.fields if entry.record else {}, {}
    for name, value in entry.items():
        if (each := declared[name]).reading is Reading.COPIED:
            copy = _text(value, entry.at(name), catalogs) if each.shape is TEXT else _frozen(value, each.shape)
            found[each.attribute or name] = copy
    return found


def _frozen(value: Any, shape: Shape) -> Any:
    """A list becomes a tuple without repeats, and a parameter's name gets its spelling in the model."""
    match shape:
        case Either(long=long) if not isinstance(value, str):
            return _frozen(value, long)
        case ListOf(item=item):
            return tuple(dict.fromkeys(_frozen(each, item) for each in value))
        case MapOf(key=key, value=item):
            return MappingProxyType({_frozen(name, key): _frozen(each, item) for name, each in value.items()})
    return parameter_name(value) if shape is PARAMETER_NAME else value


def _text(value: Entry | str, place: Place, catalogs: Catalogs) -> Text | None:
    fields = copied_fields(value, catalogs) if isinstance(value, Entry) else {"plain": value}
    if isinstance(value, Entry) and "text" in value:
        fields["plain"] = value.node.value["text"].trimmed or value["text"]
    return Text(**fields, _catalogs=catalogs, _places={"": place}) if "key" in fields or "plain" in fields else None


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


class Definitions(Generic[_T]):
    """Named types or parameter sets. Each is read when first used, so they can refer to each other in any order."""

    def __init__(self, inherited: Mapping[str, _T]) -> None:
        self.is_incomplete = False
        """Some could not be read at all, so any unknown name may be one of them."""
        self.own: dict[str, _T | None] = {}
        """None for one that is invalid."""
        self._inherited = inherited
        self._readers: dict[str, Callable[[], _T | None]] = {}

    @property
    def names(self) -> list[str]:
        return list({**self._inherited, **self.own, **self._readers})

    def __contains__(self, name: str) -> bool:
        return name in self.own or name in self._readers or name in self._inherited

    def declare(self, name: str, read: Callable[[], _T | None]) -> None:
        self._readers[name] = read

    def get(self, name: str, place: Place, collector: ProblemCollector) -> _T | None:
        """`place` is where it is used. One from `app.yaml` takes that place, since its own is in another file."""
        if name in self._readers:
            if name in self.own or len(self._readers.keys() & self.own.keys()) >= MAX_DEPTH:
                collector.error(place, Message("rule.uses_itself", name=quoted(name)))
                return None
            self.own[name] = None
            self.own[name] = self._readers[name]()
            del self._readers[name]
        if name in self.own:
            return self.own[name]
        found: _T | None = placed(self._inherited.get(name), place)
        return found

    def read_all(self, collector: ProblemCollector) -> dict[str, _T]:
        for name in list(self._readers):
            self.get(name, (1, 1), collector)
        return {name: value for name, value in self.own.items() if value is not None}


def placed(value: Any, place: Place) -> Any:
    """A copy of records in which every field is at one place."""
    if isinstance(value, tuple):
        return tuple(placed(item, place) for item in value)
    if not isinstance(value, Frozen):
        return value
    inner = {name: placed(item, place) for name, item in vars(value).items() if name[0] != "_"}
    return replace(value, **inner, _places={"": place})


@dataclass(frozen=True)
class SpecContext:
    collector: ProblemCollector
    catalogs: Catalogs
    types: Definitions[Parameter]
    """The project's own, enums among them."""
    sets: Definitions[tuple[Parameter, ...]]
    env_prefix: str | None
    main: str | None
    misnamed: Container[str] = field(default=())
    """Commands with invalid names, which have no default handler name."""
    has_original: bool = False
    """`app.yaml` has `wraps`."""

    @cached_property
    def type_names(self) -> list[str]:
        return list(dict.fromkeys([*all_types(), *SHORTHANDS, *self.types.names]))

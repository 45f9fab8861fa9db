"""What is shared while one file's entries become records."""

from collections import ChainMap
from collections.abc import Callable, Container, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Generic, TypeVar

from cmdloom.compiler.nodes import Node
from cmdloom.compiler.schema import PARAMETER_NAME, TEXT, Either, ListOf, MapOf, Reading, Shape, Value
from cmdloom.compiler.structure import Entry
from cmdloom.runtime import types
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Frozen, Manifest, Parameter, Place, Text, parameter_name, replace
from cmdloom.runtime.source import ProblemCollector
from cmdloom.runtime.types.scalars import SHORTHANDS

_T = TypeVar("_T")


class SpecContext(ProblemCollector):
    """A file that is being read: its errors so far, and what its entries can refer to."""

    def __init__(self, path: str, catalogs: Catalogs, project: Manifest) -> None:
        super().__init__(path)
        self.catalogs = catalogs
        self.project = project
        self.types = Definitions(project.types, self)
        """The project's own, enums among them."""
        self.sets = Definitions(project.parameter_sets, self)
        self.misnamed: Container[str] = ()
        """Commands with invalid names, which have no default handler name."""

    @cached_property
    def type_names(self) -> list[str]:
        return list(dict.fromkeys([*types.all_types(), *SHORTHANDS, *self.types.names]))

    def copied_fields(self, entry: Entry) -> dict[str, Any]:
        """The valid fields that only carry a value, as arguments for the entry's record."""
        declared, found = entry.record.fields if entry.record else {}, {}
        for name in entry:
            field = declared[name]
            if field.reading is Reading.COPIED and (copy := self._copy(entry, name, field.shape)) is not None:
                found[field.attribute or name] = copy
        return found

    def _copy(self, entry: Entry, name: str, shape: Shape) -> Any:
        value = entry[name]
        if isinstance(shape, Value) and shape.parameter:
            return self.typed_value(value, shape.parameter, name)
        if shape is not TEXT:
            return _frozen(value, shape)
        fields = self.copied_fields(value) if isinstance(value, Entry) else {"plain": value}
        if isinstance(value, Entry) and "text" in value:
            fields["plain"] = value.node.value["text"].trimmed or value["text"]
        is_whole = "key" in fields or "plain" in fields
        return Text(**fields, _catalogs=self.catalogs, _places={"": entry.at(name)}) if is_whole else None

    def typed_value(self, node: Node, parameter: Parameter, name: str) -> Any:
        """A spec value, converted and validated against the limits; None if invalid."""
        try:
            value = types.convert(written_value(node, parameter), parameter, name)[0]
            types.check_limits_throughout(value, parameter, name)
        except types.InvalidValue as invalid:
            hint = self.hints.did_you_mean(*invalid.near) if invalid.near else invalid.hint
            self.error(node.place, Message("rule.refused", reason=invalid.reason), hint)
            return None
        return value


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


def written_value(node: Node, parameter: Parameter | None) -> Any:
    """A node as data. Scalars with a declared type keep their original text."""
    if parameter is None or types.type_of(parameter).is_untyped or node.is_null:
        return node.untyped()
    if isinstance(node.value, str):
        return node.value
    if isinstance(node.value, list) and parameter.fields and len(node.value) == len(parameter.fields):
        return [written_value(item, field) for item, field in zip(node.value, parameter.fields, strict=True)]
    if isinstance(node.value, dict) and parameter.items:
        return {key: written_value(item, parameter.items) for key, item in node.value.items()}
    if isinstance(node.value, list) and types.is_sequence(parameter):
        return [written_value(item, parameter.items) for item in node.value]
    if isinstance(node.value, dict) and parameter.fields is not None:
        fields = {field.name: field for field in parameter.fields}
        return {key: written_value(item, fields.get(parameter_name(key))) for key, item in node.value.items()}
    return node.untyped()


class Definitions(Generic[_T]):
    """Named types or parameter sets. Each is read when first used, so they can refer to each other in any order."""

    def __init__(self, inherited: Mapping[str, _T], context: SpecContext) -> None:
        self.is_incomplete = context.project._has_invalid_definitions
        """Some could not be read at all, so any unknown name may be one of them."""
        self.own: dict[str, _T | None] = {}
        """None for one that is invalid."""
        self.readers: dict[str, Callable[[], _T | None]] = {}
        self.names: Mapping[str, object] = ChainMap[str, Any](self.readers, self.own, dict(inherited))
        self._inherited = inherited
        self._context = context

    def get(self, name: str, place: Place) -> _T | None:
        """`place` is where it is used. One from `app.yaml` takes that place, since its own is in another file."""
        if name in self.readers:
            if name in self.own or len(self.readers.keys() & self.own.keys()) >= types.MAX_DEPTH:
                self._context.error(place, Message("rule.uses_itself", name=quoted(name)))
                return None
            self.own[name] = None
            self.own[name] = self.readers[name]()
            del self.readers[name]
        return self.own[name] if name in self.own else _placed(self._inherited.get(name), place)

    def read_all(self) -> dict[str, _T]:
        for name in list(self.readers):
            self.get(name, (1, 1))
        return {name: value for name, value in self.own.items() if value is not None}


def _placed(value: Any, place: Place) -> Any:
    """A copy of records in which every field is at one place."""
    if isinstance(value, tuple):
        return tuple(_placed(item, place) for item in value)
    if not isinstance(value, Frozen):
        return value
    inner = {name: _placed(item, place) for name, item in vars(value).items() if name[0] != "_"}
    return replace(value, **inner, _places={"": place})

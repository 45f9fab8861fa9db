"""What is shared while one file's entries become records."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.frozen import Frozen, replace
from cmdloom.model.records import Parameter, Place, Text
from cmdloom.spec.source import ProblemCollector
from cmdloom.spec.structure import Entry
from cmdloom.types.base import all_types
from cmdloom.types.scalars import SHORTHANDS
from cmdloom.types.values import MAX_DEPTH

_T = TypeVar("_T")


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

    def text(self, entry: Entry, name: str) -> Text | None:
        value, places = entry.get(name), {"": entry.at(name)}
        if not isinstance(value, Entry):
            return None if value is None else Text(plain=value, _catalogs=self.catalogs, _places=places)
        fields = {name: value[name] for name in ("key", "context", "note", "translate") if name in value}
        if "text" in value:
            fields["plain"] = value.node.value["text"].trimmed or value["text"]
        return Text(**fields, _catalogs=self.catalogs, _places=places) if fields.keys() & {"key", "plain"} else None

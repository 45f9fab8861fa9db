"""`tuple`: one word for each field. It is a mapping, like an `object`, until the handler gets it."""

from collections import namedtuple
from collections.abc import Callable
from functools import cache
from typing import Any

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter, python_name
from cmdloom.types.base import CONVERTED, Converted, Words
from cmdloom.types.containers import ObjectType, decoded_json
from cmdloom.types.values import InvalidValue


class TupleType(ObjectType):
    name = "tuple"
    sample = ""
    takes_words = True
    checks_annotation = False
    validates_results = False

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        """Also from a sequence with one item for each field."""
        data, cost = decoded_json(value, name)
        names = [field.name for field in parameter.fields or ()]
        if isinstance(data, list | tuple):
            if len(data) != len(names):
                raise InvalidValue(Message("value.tuple_size", name=name, n=len(names), fields=names))
            data = dict(zip(names, data, strict=True))
        converted = None if isinstance(data, str) else super().convert(data, parameter, name)
        return converted and (converted[0], max(cost, min(converted[1], CONVERTED)))

    def width(self, parameter: Parameter) -> int:
        return len(parameter.fields or ()) or 1

    def from_words(self, words: Words, parameter: Parameter, name: str) -> Converted:
        converted = self.convert(list(words), parameter, name)
        assert converted is not None
        return converted

    def from_variable(self, text: str, parameter: Parameter) -> str | Words:
        return text if text.lstrip().startswith(("[", "{")) else Words(text.replace(",", " ").split())

    def word_parameter(self, parameter: Parameter, index: int) -> Parameter:
        return parameter.fields[index % len(parameter.fields)] if parameter.fields else parameter

    def sample_words(self, parameter: Parameter, word_for: Callable[[Parameter], str]) -> list[str]:
        return [word_for(field) for field in parameter.fields or ()]

    def finish(self, value: Any, parameter: Parameter) -> Any:
        return _named_tuple(tuple(map(python_name, value)), tuple(value.values()))


def _named_tuple(names: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return _class_for(names)(*values)


@cache
def _class_for(names: tuple[str, ...]) -> Any:
    base = namedtuple("Tuple", names, rename=True)  # type: ignore[misc]
    # `__reduce__` lets a process pool be given one.
    return type("Tuple", (base,), {"__slots__": (), "__reduce__": lambda self: (_named_tuple, (names, tuple(self)))})

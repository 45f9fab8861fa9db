"""`mapping`: `KEY=VALUE`, repeated."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.records import Parameter
from cmdloom.types.base import (
    CONVERTED,
    Converted,
    Fill,
    Schema,
    Visit,
    Words,
    convert,
    echo,
    type_of,
    wrong_type,
)
from cmdloom.types.containers import ListType, decoded_json, split_words
from cmdloom.types.values import InvalidValue


class MappingType(ListType):
    """Its `items` describe the values. The keys are text."""

    name = "mapping"
    python_type = dict
    json_schema: ClassVar[Schema] = {"type": "object"}
    spec_fields = ("min", "max", "items", "greedy", "separator")
    checks_annotation = False

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        data, cost = decoded_json(value, name)
        if not isinstance(data, Mapping) or not all(isinstance(key, str) for key in data):
            return None
        pairs = self.map_parts(data, parameter, name, convert)
        costs = (min(item_cost, CONVERTED) for _, item_cost in pairs.values())
        return {key: item for key, (item, _) in pairs.items()}, max([cost, *costs])

    def width(self, parameter: Parameter) -> int:
        return 1

    def from_words(self, words: Words, parameter: Parameter, name: str) -> Converted:
        data = {}
        for word in split_words(words, parameter):
            key, equals, item = str(word).partition("=")
            if not (key and equals):
                raise InvalidValue(wrong_type(name, self.expected(parameter), echo(word, parameter)))
            data[key] = item
        converted = self.convert(data, parameter, name)
        assert converted is not None
        return converted[0], max(converted[1], CONVERTED)

    def word_parameter(self, parameter: Parameter, index: int) -> Parameter:
        return Parameter(complete=parameter.complete, secret=parameter.secret)

    def sample_words(self, parameter: Parameter, word_for: Callable[[Parameter], str]) -> list[str]:
        item = parameter.items or self.default_items
        return ["key=" + "".join(type_of(item).sample_words(item, word_for)[:1])]

    def schema(self, parameter: Parameter, describe: Callable[[Parameter], Schema]) -> Schema:
        return {**self.json_schema, "additionalProperties": describe(parameter.items or self.default_items)}

    def label(self, parameter: Parameter) -> Message:
        return Message("type.mapping")

    def map_parts(self, value: Any, parameter: Parameter, name: str, visit: Visit, fill: Fill | None = None) -> Any:
        item = parameter.items or self.default_items
        return {
            key: visit(each, item, name if item.secret else f"{name}.{quoted(key)[1:-1]}")
            for key, each in value.items()
        }

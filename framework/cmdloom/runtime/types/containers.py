"""`list`, `object`, `mapping` and `tuple`."""

import os
from collections import namedtuple
from collections.abc import Callable, Mapping
from functools import cache

from cmdloom.runtime import Any, ClassVar, re, types
from cmdloom.runtime.messages import Message, nearest, quoted
from cmdloom.runtime.model import Parameter, holds_secret, parameter_name, python_name
from cmdloom.runtime.types import CONVERTED, Converted, Fill, InvalidValue, Schema, Visit, Words, convert, type_of


class Container(types.ValueType):
    def to_json(self, value: Any, parameter: Parameter) -> Any:
        return self.map_parts(value, parameter, "", types.json_value)


class ListType(Container):
    name = "list"
    python_type: type = list
    json_schema: ClassVar[Schema] = {"type": "array"}
    spec_fields: tuple[str, ...] = ("min", "max", "items", "greedy", "separator", "passthrough")
    range_unit = "items"
    default_items = Parameter()
    is_sequence = takes_words = True

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        items, cost = decoded_json(value, name)
        if not isinstance(items, list | tuple):
            return None
        pairs = self.map_parts(items, parameter, name, convert)
        return [item for item, _ in pairs], min(max([cost, *(each for _, each in pairs)]), CONVERTED)

    def schema(self, parameter: Parameter, describe: Callable[[Parameter], Schema]) -> Schema:
        return {**self.json_schema, "items": describe(parameter.items or self.default_items)}

    def width(self, parameter: Parameter) -> int:
        item = parameter.items or self.default_items
        return 1 if type_of(item).is_sequence else types.width_of(item)

    def from_words(self, words: Words, parameter: Parameter, name: str) -> Converted | None:
        item, width = parameter.items or self.default_items, self.width(parameter)
        parts = _split_words(words, parameter)
        if type_of(item).takes_words and not type_of(item).is_sequence and all(isinstance(part, str) for part in parts):
            parts = [Words(parts[start : start + width]) for start in range(0, len(parts), width)]
        converted = [convert(part, item, name) for part in parts]
        return [value for value, _ in converted], sum(cost for _, cost in converted)

    def word_parameter(self, parameter: Parameter, index: int) -> Parameter:
        item = parameter.items or self.default_items
        return type_of(item).word_parameter(item, index)

    def from_variable(self, text: str, parameter: Parameter) -> str | Words:
        """JSON, or items separated by commas. Paths may also be separated as in `PATH`."""
        if text.lstrip().startswith(("[", "{")) or (self.default_items.type != "string" and os.path.exists(text)):
            return text
        if parameter.separator:
            return Words([text])
        if self.width(parameter) > 1:
            return Words(text.replace(",", " ").split())
        commas = "".join(char for char in {",", *text} if types.ascii_spelling(char) == ",")
        separators = commas + os.pathsep * type_of(parameter.items or self.default_items).is_path
        return Words(item.strip() for item in re.split(f"[{separators}]", text) if item.strip())

    def label(self, parameter: Parameter) -> Message:
        return Message("type.list", item=types.type_label(parameter.items or self.default_items))

    def map_parts(self, value: Any, parameter: Parameter, name: str, visit: Visit, fill: Fill | None = None) -> Any:
        return [visit(item, parameter.items or self.default_items, name) for item in value]


class ObjectType(Container):
    name = "object"
    python_type = dict
    sample = "{}"
    json_schema: ClassVar[Schema] = {"type": "object"}
    spec_fields: tuple[str, ...] = ("fields",)

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        mapping, cost = decoded_json(value, name)
        if not isinstance(mapping, Mapping):
            return None if isinstance(mapping, str | list | None) else self._from_instance(mapping, parameter, name)
        if parameter.fields is None:
            return dict(mapping), cost
        fields = {field.name: field for field in parameter.fields}
        given: dict[str, Any] = {}
        for key, item in mapping.items():
            field = fields.get(parameter_name(str(key)))
            if field is None:
                # A slip such as `{key:VALUE}` makes a secret part of a key.
                is_typo = parameter_name(str(key)).isidentifier() and nearest(str(key), fields)
                is_hidden = parameter.secret or (holds_secret(parameter) and not is_typo)
                unknown = Message("value.unknown_field", name=name, field=types.MASK if is_hidden else quoted(str(key)))
                raise InvalidValue(unknown, near=None if is_hidden else (str(key), fields))
            if field.name in given:
                raise InvalidValue(Message("value.given_twice", name=f"{name}.{field.name}"))
            if item is not None or type_of(field).is_untyped:
                given[field.name], item_cost = convert(item, field, f"{name}.{field.name}")
                cost = max(cost, min(item_cost, CONVERTED))
        for field in parameter.fields:
            if field.required and field.name not in given:
                raise InvalidValue(Message("value.missing", name=f"{name}.{field.name}"))
        return given, cost

    def _from_instance(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        from cmdloom.runtime.classes import instance_data, is_model

        converted = self.convert(instance_data(value, parameter), parameter, name) if is_model(type(value)) else None
        return converted and (types.InstanceFields(converted[0], value), converted[1])

    def schema(self, parameter: Parameter, describe: Callable[[Parameter], Schema]) -> Schema:
        if parameter.fields is None:
            return dict(self.json_schema)
        schema = {**self.json_schema, "properties": {field.name: describe(field) for field in parameter.fields}}
        if required := [field.name for field in parameter.fields if field.required]:
            schema["required"] = required
        return schema | {"additionalProperties": False}

    def map_parts(self, value: Any, parameter: Parameter, name: str, visit: Visit, fill: Fill | None = None) -> Any:
        if parameter.fields is None:
            return value
        fields = {field.name: field for field in parameter.fields}
        mapped = {}
        for key in fields if fill else value:
            field, label = fields[key], f"{name}.{key}"
            mapped[key] = fill(field, label) if fill and key not in value else visit(value[key], field, label)
        return types.InstanceFields(mapped, value.instance) if isinstance(value, types.InstanceFields) else mapped


def _split_words(words: Words, parameter: Parameter) -> list[Any]:
    """A switch may have put a value that is no word among them."""
    parts: list[Any] = []
    for word in words:
        if isinstance(word, str) and parameter.separator:
            parts += filter(None, word.split(parameter.separator))
        else:
            parts.append(str(word) if isinstance(word, str) else word)
    return parts


def decoded_json(value: object, name: str) -> Converted:
    """The data in JSON text, or None if it has none; any other value as it is."""
    if not isinstance(value, str):
        return value, types.EXACT
    try:
        return types.read_json(value, name), CONVERTED
    except ValueError:
        return None, CONVERTED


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
        cost = max([cost, *(each for _, each in pairs.values())])
        return {key: item for key, (item, _) in pairs.items()}, min(cost, CONVERTED)

    def width(self, parameter: Parameter) -> int:
        return 1

    def from_words(self, words: Words, parameter: Parameter, name: str) -> Converted | None:
        data = {}
        for word in _split_words(words, parameter):
            key, equals, item = str(word).partition("=")
            if not (key and equals):
                raise InvalidValue(types.wrong_type(name, self.expected(parameter), types.echo(word, parameter)))
            data[key] = item
        converted = self.convert(data, parameter, name)
        return converted and (converted[0], CONVERTED)

    def word_parameter(self, parameter: Parameter, index: int) -> Parameter:
        return Parameter(complete=parameter.complete, secret=parameter.secret)

    def sample_words(self, parameter: Parameter, word_for: Callable[[Parameter], str]) -> list[str]:
        return ["key=" + word_for(super().word_parameter(parameter, 0))]

    def schema(self, parameter: Parameter, describe: Callable[[Parameter], Schema]) -> Schema:
        return {**self.json_schema, "additionalProperties": describe(parameter.items or self.default_items)}

    def label(self, parameter: Parameter) -> Message:
        return Message("type.mapping")

    def map_parts(self, value: Any, parameter: Parameter, name: str, visit: Visit, fill: Fill | None = None) -> Any:
        item = parameter.items or self.default_items
        names = {key: name if item.secret else f"{name}.{quoted(key)[1:-1]}" for key in value}
        return {key: visit(each, item, names[key]) for key, each in value.items()}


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
        return converted and (converted[0], max(cost, converted[1]))

    def width(self, parameter: Parameter) -> int:
        return len(parameter.fields or ()) or 1

    def from_words(self, words: Words, parameter: Parameter, name: str) -> Converted | None:
        return self.convert(list(words), parameter, name)

    def from_variable(self, text: str, parameter: Parameter) -> str | Words:
        return text if text.lstrip().startswith(("[", "{")) else Words(text.replace(",", " ").split())

    def word_parameter(self, parameter: Parameter, index: int) -> Parameter:
        return parameter.fields[index % len(parameter.fields)] if parameter.fields else parameter

    def finish(self, value: Any, parameter: Parameter) -> Any:
        return _named_tuple(tuple(map(python_name, value)), tuple(value.values()))


def _named_tuple(names: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return _class_for(names)(*values)


@cache
def _class_for(names: tuple[str, ...]) -> Any:
    base = namedtuple("Tuple", names, rename=True)  # type: ignore[misc]
    # `__reduce__` lets a process pool be given one.
    return type("Tuple", (base,), {"__slots__": (), "__reduce__": lambda self: (_named_tuple, (names, tuple(self)))})

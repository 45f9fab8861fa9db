"""`ValueType`, the base class of all types, and the table of types."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from cmdloom.i18n.messages import Message, escape_controls, quoted
from cmdloom.model.records import Parameter, holds_secret
from cmdloom.types.values import MASK, InvalidValue, as_text

if TYPE_CHECKING:
    from pathlib import Path

EXACT, CONVERTED, UNTYPED = 0, 1, 2
"""What converting a value costs. Dispatch picks the form with the lowest total."""
STDIN_WORD = "-"
ENUM = "(enum)"

Converted = tuple[Any, int]
"""A value and its cost."""
Schema = dict[str, Any]
Visit = Callable[[Any, Parameter, str], Any]
"""Takes a value, its parameter and its name in messages, and gives a new value."""
Fill = Callable[[Parameter, str], Any]
"""Gives the value of a field that was left out."""
Locate = Callable[["Path"], "Path"]


class Words(list[Any]):
    """The words that a parameter collected, for a type that `takes_words`."""


class ValueType:
    """Defining a subclass with a `name` adds the type. A name in brackets can't be written in a spec.

    A type that is written as text sets `python_type` and `sample`, and defines `parse` and perhaps `format`.
    """

    name = ""
    python_type: type = str
    """The class of what a handler gets."""
    sample = ""
    """A word that this type accepts, and few others do. `check` and `diff` build trial calls from it."""
    json_schema: ClassVar[Schema] = {"type": "string"}
    suggestions: Sequence[str] = ()
    """The words that Tab offers."""
    spec_fields: tuple[str, ...] = ()
    """Its own fields of a parameter, such as `min`, `max`, `pattern` and `items`."""
    range_unit = "value"
    """What `min` and `max` measure: the `value`, its `characters` or its `items`."""
    includes: tuple[str, ...] = ()
    """The types whose values it also accepts."""
    default_items: Parameter | None = None
    tool_note: Message | None = None
    """A sentence for the description in a tool's schema."""
    prompt_hint = ""
    placeholder_words: tuple[str, ...] = ()
    """Besides its name, the words in a placeholder that make it needless for help to name the type."""
    is_sequence = False
    """It takes several words, one for each item."""
    takes_words = False
    """Its value is made from several words, by `from_words`."""
    is_opened = False
    """Its value stands for a file that is opened just before the handler runs."""
    checks_annotation = True
    is_boolean = False
    is_path = False
    """Tab completes it from the disk, and a model's value must be in the workspace."""
    is_text = False
    is_untyped = False
    """It accepts anything, None included."""
    validates_results = True

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            _TYPES[cls.name] = cls()

    def parse(self, text: str) -> Any:
        """Raises ValueError if `text` is invalid."""
        raise ValueError(text)

    def format(self, value: Any) -> str:
        """The text that `parse` reads back as `value`."""
        return str(value)

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        """A word, a model's JSON or a Python object as this type; None if it does not fit."""
        try:
            if isinstance(value, str):
                return self.parse(value), CONVERTED
        except ValueError:
            return None
        return (value, EXACT) if isinstance(value, self.python_type) else None

    def width(self, parameter: Parameter) -> int:
        """How many words follow one use of the option."""
        return 1

    def from_words(self, words: Words, parameter: Parameter, name: str) -> Converted:
        raise InvalidValue(wrong_type(name, self.expected(parameter), echo(words, parameter)))

    def word_parameter(self, parameter: Parameter, index: int) -> Parameter:
        """What describes the word at this index among the parameter's words, for Tab."""
        return parameter

    def sample_words(self, parameter: Parameter, word_for: Callable[[Parameter], str]) -> list[str]:
        """The words of one valid use, given a function that has a word for a scalar."""
        return [word_for(parameter)]

    def finish(self, value: Any, parameter: Parameter) -> Any:
        """What the handler gets for a validated value whose parts are final."""
        return value

    def to_json(self, value: Any, parameter: Parameter) -> Any:
        """A converted value as a model would send it."""
        return self.format(value)

    def schema(self, parameter: Parameter, describe: Callable[[Parameter], Schema]) -> Schema:
        """The JSON Schema of an argument, without limits. `describe` gives that of an item or a field."""
        return dict(self.json_schema)

    def label(self, parameter: Parameter) -> Message:
        """The type's name in help."""
        return Message(f"type.{self.name}")

    def expected(self, parameter: Parameter) -> Message:
        """What follows "must be" in an error."""
        return Message(f"expected.{self.name}")

    def hint(self, text: str) -> Message | None:
        """A hint for a word that was rejected."""
        return None

    def is_less(self, left: Any, right: Any) -> bool:
        return bool(left < right)

    def from_variable(self, text: str, parameter: Parameter) -> str | Words:
        """The word or words for an environment variable's text."""
        return text

    def from_answer(self, answer: str) -> str:
        """Normalize an answer typed at a prompt."""
        return answer

    def map_parts(self, value: Any, parameter: Parameter, name: str, visit: Visit, fill: Fill | None = None) -> Any:
        """A copy of a container with `visit` applied to each item or field; any other value as it is."""
        return value

    def resolve(self, value: Any, parameter: Parameter, name: str, locate: Locate) -> Any:
        """For a type that `is_path`: what the handler gets, after the checks that depend on the disk."""
        return value


class JsonType(ValueType):
    """A type whose values are JSON data already."""

    def to_json(self, value: Any, parameter: Parameter) -> Any:
        return value


_TYPES: dict[str, ValueType] = {}
_READY: dict[str, ValueType] = {}
"""Those whose modules are completely imported."""


@cache
def all_types() -> dict[str, ValueType]:
    """The types that a spec can name, after importing every module of this package."""
    from pkgutil import iter_modules

    for module in iter_modules([os.path.dirname(__file__)]):
        import_module(f"{__package__}.{module.name}")
    return {name: _TYPES[name] for name in sorted(_TYPES) if not name.startswith("(")}


def type_of(parameter: Parameter) -> ValueType:
    name = parameter.type if parameter.enum is None else ENUM
    return _READY.get(name) or _READY.setdefault(name, _imported(name))


def _imported(name: str) -> ValueType:
    """Tries the modules of the common types first, since some of the others are slow to import."""
    for module in ("containers", "paths", "dates", "attachments"):
        if name not in _TYPES:
            import_module(f"{__package__}.{module}")
    found = _TYPES.get(name) or all_types()[name]
    import_module(type(found).__module__)  # Waits, if another thread is still running that module.
    return found


def width_of(parameter: Parameter) -> int:
    return type_of(parameter).width(parameter)


def is_sequence(parameter: Parameter) -> bool:
    return type_of(parameter).is_sequence


def is_mapping(parameter: Parameter) -> bool:
    """Whether its items are `KEY=VALUE` pairs."""
    return is_sequence(parameter) and type_of(parameter).python_type is dict


def convert(value: object, parameter: Parameter, name: str) -> Converted:
    """The value in the parameter's type and the cost, or raises `InvalidValue`. Messages call the parameter `name`."""
    value_type = type_of(parameter)
    if type(value) is Words:
        return value_type.from_words(value, parameter, name)
    if converted := value_type.convert(value, parameter, name):
        return converted
    reason = wrong_type(name, value_type.expected(parameter), echo(value, parameter))
    if parameter.secret or not isinstance(value, str):
        raise InvalidValue(reason)
    raise InvalidValue(reason, value_type.hint(value), (value, parameter.enum) if parameter.enum else None)


def wrong_type(name: str, expected: Message, value: str) -> Message:
    return Message("value.wrong_type", name=name, expected=expected, value=value)


def json_value(value: Any, parameter: Parameter, name: str = "") -> Any:
    """A converted value as a model would send it. It can serve as a `Visit`."""
    return value if value is None or names_stdin(value, parameter) else type_of(parameter).to_json(value, parameter)


def names_stdin(value: object, parameter: Parameter) -> bool:
    return parameter.stdin and value in (STDIN_WORD, [STDIN_WORD])


def format_value(value: Any, parameter: Parameter) -> str:
    """A converted value as a user would type it."""
    return as_text(json_value(value, parameter))


def echo(value: object, parameter: Parameter | None = None) -> str:
    """A value, converted or not, as a message shows it. A secret is masked."""
    if parameter and holds_secret(parameter):
        return MASK
    if parameter and not (parameter.items or parameter.fields) and isinstance(value, type_of(parameter).python_type):
        text = quoted(format_value(value, parameter))
    else:
        text = quoted(as_text(value))
    return text if isinstance(value, str | os.PathLike) else escape_controls(text[1:-1])


def type_label(parameter: Parameter) -> Message:
    if parameter.counted or (parameter.option and type_of(parameter).is_boolean):
        return Message("type.count" if parameter.counted else "type.flag")
    return type_of(parameter).label(parameter)

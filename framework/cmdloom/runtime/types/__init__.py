"""`ValueType`, the base class of all types, and what converts, limits and shows a value of any type."""

import os
import sys
from collections.abc import Callable, Collection, Sequence
from functools import cache
from importlib import import_module

from cmdloom.runtime import TYPE_CHECKING, Any, ClassVar, re
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls, quoted, sentence
from cmdloom.runtime.model import Parameter, choices_of, holds_secret

if TYPE_CHECKING:
    from pathlib import Path

MASK = "***"
MAX_TEXT_MB = 1
MAX_DEPTH = 64
_MOST_LISTED = 50
_MOST_INDEXED = 256
_indexes: dict[int, tuple[object, frozenset[object]]] = {}


class InvalidValue(Exception):
    """A rejected value. `near` is the word and the candidates for a "did you mean" hint."""

    def __init__(self, reason: Message, hint: Message | None = None, near: tuple[str, Collection[str]] | None = None):
        self.reason, self.near, self._hint = reason, near, hint

    @property
    def hint(self) -> Message | None:
        return did_you_mean(*self.near) if self.near else self._hint

    @property
    def sentence(self) -> Message:
        return sentence(self.reason, self.hint)


def listed(values: Sequence[object]) -> list[str]:
    """As many of the values as a message can show."""
    return [*map(as_text, values[:_MOST_LISTED]), *["..."] * (len(values) > _MOST_LISTED)]


def is_among(value: object, choices: tuple[Any, ...]) -> bool:
    """Like `in`, but a boolean never equals a number."""
    is_long = len(choices) > _MOST_LISTED
    if is_long and (isinstance(value, str | int | float | os.PathLike) or is_instance_of(value, "datetime", "date")):
        return (isinstance(value, bool), value) in _index(choices)
    if isinstance(value, str):
        return value in choices
    return any(value == choice and isinstance(value, bool) == isinstance(choice, bool) for choice in choices)


def _index(choices: tuple[Any, ...]) -> frozenset[object]:
    """Cached by `id`, since hashing a tuple is as slow as searching it. Storing the tuple prevents `id` reuse."""
    if not (known := _indexes.get(id(choices))):
        if len(_indexes) >= _MOST_INDEXED:
            _indexes.clear()
        scalars = (choice for choice in choices if not isinstance(choice, list | dict))
        known = _indexes[id(choices)] = choices, frozenset((isinstance(choice, bool), choice) for choice in scalars)
    return known[1]


def as_text(value: Any) -> str:
    """A value as a user would type it."""
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if is_instance_of(value, "datetime", "date"):
        return str(value.isoformat())
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    import json

    try:
        return json.dumps(value, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError, RecursionError):
        return type(value).__name__


def is_instance_of(value: object, module: str, name: str) -> bool:
    """Like `isinstance`, without importing the module: unless something else has, no value is of its class."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _plain(value: object) -> str:
    from datetime import date, timedelta
    from numbers import Number
    from pathlib import PurePath

    if isinstance(value, Number | timedelta) or type(value).__name__ == "UUID":
        return str(value)
    if isinstance(value, PurePath):
        return value.as_posix()
    return as_text(value) if isinstance(value, date) else type(value).__name__


def is_too_long(text: str) -> bool:
    limit = MAX_TEXT_MB * 1024 * 1024
    return len(text) > limit // 4 and len(text.encode(errors="replace")) > limit


def read_json(text: str, name: str) -> Any:
    """Parse JSON. Raises ValueError if it is malformed, and `InvalidValue` if too long or too deep."""
    import json
    import math

    def finite(word: str) -> float:
        if not math.isfinite(number := float(word)):
            raise ValueError(word)
        return number

    if is_too_long(text):
        raise InvalidValue(Message("value.too_long", name=name, limit=MAX_TEXT_MB))
    try:
        value = json.loads(text, parse_constant=finite, parse_float=finite)
    except RecursionError:
        raise InvalidValue(Message("value.too_deep", name=name, limit=MAX_DEPTH)) from None
    check_depth(value, name)
    return value


def check_depth(value: object, name: str) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = {id(item): item for item in level if isinstance(item, list | dict)}
        if not containers:
            return
        level = [part for item in containers.values() for part in (item.values() if isinstance(item, dict) else item)]
    raise InvalidValue(Message("value.too_deep", name=name, limit=MAX_DEPTH))


def ascii_spelling(text: str) -> str:
    """The text without surrounding space, and with ASCII characters in place of their look-alikes."""
    if text.isascii():
        return text.strip()
    from cmdloom.runtime.characters import as_ascii

    return as_ascii(text).strip()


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


class InstanceFields(dict[str, Any]):
    """The fields of an instance that a Python caller passed for an `object`."""

    def __init__(self, fields: dict[str, Any], instance: object) -> None:
        super().__init__(fields)
        self.instance = instance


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

    def from_words(self, words: Words, parameter: Parameter, name: str) -> Converted | None:
        return None

    def word_parameter(self, parameter: Parameter, index: int) -> Parameter:
        """What describes the word at this index among the parameter's words."""
        return parameter

    def sample_words(self, parameter: Parameter, word_for: Callable[[Parameter], str]) -> list[str]:
        """The words of one valid use, given a function that has a word for a scalar."""
        return [word_for(self.word_parameter(parameter, index)) for index in range(self.width(parameter))]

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
        """The word or words for the text of a variable, of a setting, or of an answer at a prompt."""
        return text

    def map_parts(self, value: Any, parameter: Parameter, name: str, visit: Visit, fill: Fill | None = None) -> Any:
        """A copy of a container with `visit` applied to each item or field; any other value as it is."""
        return value

    def resolve(self, value: Any, parameter: Parameter, name: str, locate: Locate) -> Any:
        """For a type that `is_path`: what the handler gets, after the checks that depend on the disk."""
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
    for module in ("scalars", "containers", "paths", "dates", "attachments"):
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


def has_named_fields(parameter: Parameter) -> bool:
    """Whether it can be given field by field, or in a file."""
    return bool(parameter.fields) and not type_of(parameter).takes_words


def names_file(value: object) -> bool:
    """Whether it is `@FILE`."""
    return isinstance(value, str) and value.startswith("@")


def convert(value: object, parameter: Parameter, name: str) -> Converted:
    """The value in the parameter's type and the cost, or raises `InvalidValue`. Messages call the parameter `name`."""
    value_type = type_of(parameter)
    read: Visit = value_type.from_words if type(value) is Words else value_type.convert
    converted: Converted | None = read(value, parameter, name)
    if converted:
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


def echo_name(word: str) -> str:
    """An unknown command or key, as a message shows it. What follows an `=` may be a secret."""
    name, equals, _ = word.partition("=")
    return quoted(name + equals + MASK * bool(equals))


def type_label(parameter: Parameter) -> Message:
    if parameter.counted or (parameter.option and type_of(parameter).is_boolean):
        return Message("type.count" if parameter.counted else "type.flag")
    return type_of(parameter).label(parameter)


def check_limits(value: Any, parameter: Parameter, name: str) -> None:
    """Validate one value, without its items or fields."""
    if parameter.allowed is not None and not is_among(value, parameter.allowed):
        if parameter.secret:
            raise InvalidValue(Message("limit.secret", name=name))
        wanted = Message("expected.one_of", values=listed([json_value(each, parameter) for each in parameter.allowed]))
        is_text = isinstance(value, str) and type_of(parameter).is_text
        near = (value, parameter.allowed) if is_text else None
        raise InvalidValue(wrong_type(name, wanted, echo(value, parameter)), near=near)
    if parameter.min is not None or parameter.max is not None:
        low, high, value_type = parameter.min, parameter.max, type_of(parameter)
        size = value if value_type.range_unit == "value" else len(value)
        if low is not None and value_type.is_less(size, low):
            raise _out_of_range("min", low, value, parameter, name)
        if high is not None and value_type.is_less(high, size):
            raise _out_of_range("max", high, value, parameter, name)
    if parameter.pattern is not None and not re.fullmatch(parameter.pattern, str(value)):
        raise InvalidValue(Message("limit.pattern", name=name, pattern=parameter.pattern, value=echo(value, parameter)))


def check_limits_throughout(value: Any, parameter: Parameter, name: str) -> Any:
    """Validate a value with its items and fields, and return it."""
    if value is not None:
        check_limits(value, parameter, name)
        type_of(parameter).map_parts(value, parameter, name, check_limits_throughout)
    return value


def format_bound(bound: Any, parameter: Parameter) -> str:
    return format_value(bound, parameter) if type_of(parameter).range_unit == "value" else str(bound)


def choice_words(parameter: Parameter) -> list[str]:
    """The only values that a parameter, or each of its items, can have, as words."""
    if parameter.items:
        return choice_words(parameter.items)
    return [format_value(choice, parameter) for choice in choices_of(parameter) or ()]


def _out_of_range(side: str, limit: Any, value: Any, parameter: Parameter, name: str) -> InvalidValue:
    unit = type_of(parameter).range_unit
    shown = len(value) if unit == "items" else echo(value, parameter)
    bound = {"limit": format_bound(limit, parameter)} if unit == "value" else {"n": limit}
    return InvalidValue(Message(f"limit.{side}.{unit}", name=name, value=shown, **bound))

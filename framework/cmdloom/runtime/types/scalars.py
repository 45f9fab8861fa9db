"""Text, numbers, booleans, enums and `any`."""

from cmdloom.runtime import Any, ClassVar, re, types
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Parameter
from cmdloom.runtime.types import CONVERTED, EXACT, Converted, Schema, ascii_spelling, is_among

BOOLEAN_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
SHORTHANDS: dict[str, dict[str, Any]] = {
    "flag": {"type": "boolean", "option": True, "default": False},
    "count": {"type": "integer", "option": True, "default": 0, "counted": True},
}
"""Type names that stand for several fields of a parameter."""

_INTEGER = r"([+-]?[0-9]{1,4000})(?:\.0*)?"
_WITH_BASE = r"(?i)[+-]?0(x[0-9a-f]{1,1000}|o[0-7]{1,1000}|b[01]{1,1000})"
_SHORT_BOOLEANS = {"1": "true", "t": "true", "y": "true", "0": "false", "f": "false", "n": "false"}
_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


class JsonType(types.ValueType):
    """A type whose values are JSON data already."""

    def to_json(self, value: Any, parameter: Parameter) -> Any:
        return value


class StringType(JsonType):
    name = "string"
    spec_fields = ("min", "max", "pattern")
    range_unit = "characters"
    is_text = True

    def convert(self, value: Any, parameter: Parameter, name: str) -> Converted | None:
        if not isinstance(value, str):
            return None
        if parameter.allowed:
            return _as_declared(value, parameter.allowed, parameter.ignore_case) or value, EXACT
        return value, EXACT


class NumberType(JsonType):
    name = "number"
    python_type: type = float
    sample = "7.5"
    placeholder_words: tuple[str, ...] = ("N", "NUM", "FLOAT", "SECONDS")
    json_schema: ClassVar[Schema] = {"type": "number"}
    spec_fields = ("min", "max")
    includes: tuple[str, ...] = ("integer",)

    def convert(self, value: Any, parameter: Parameter, name: str) -> Converted | None:
        if isinstance(value, str):
            value = _decimal_spelling(value)
            if not re.fullmatch(_NUMBER, value):
                return None
        elif not _is_real(value):
            return None
        try:
            number = float(value)
        except (OverflowError, ValueError):
            return None
        return (number, EXACT if isinstance(value, float) else CONVERTED) if abs(number) < float("inf") else None

    def hint(self, text: str) -> Message | None:
        has_comma = re.fullmatch(r"[+-]?[0-9][0-9.]*[,，][0-9,.]+", ascii_spelling(text))
        return Message("hint.comma_in_number") if has_comma else None


class IntegerType(NumberType):
    name = "integer"
    python_type = int
    sample = "7"
    placeholder_words = ("N", "INT", "NUM", "NUMBER", "COUNT")
    json_schema: ClassVar[Schema] = {"type": "integer"}
    includes = ()

    def convert(self, value: Any, parameter: Parameter, name: str) -> Converted | None:
        if isinstance(value, str):
            if len(value) < 20 and value.isdigit() and value.isascii():
                return int(value), CONVERTED
            found = re.fullmatch(_INTEGER, _decimal_spelling(value))
            return (int(found[1]), CONVERTED) if found else None
        if isinstance(value, int) and not isinstance(value, bool):
            return value, EXACT
        number = super().convert(value, parameter, name)
        return (int(value), CONVERTED) if number and int(value) == value else None


class BooleanType(JsonType):
    name = "boolean"
    python_type = bool
    sample = "true"
    json_schema: ClassVar[Schema] = {"type": "boolean"}
    suggestions = ("true", "false")
    prompt_hint = "y/n"
    is_boolean = True

    def convert(self, value: Any, parameter: Parameter, name: str) -> Converted | None:
        if not isinstance(value, str):
            return (value, EXACT) if isinstance(value, bool) else None
        # An option that is declared to take a word also takes `1`, `0`, `y` and `n`.
        word = ascii_spelling(self.from_variable(value, parameter) if parameter.bare else value).lower()
        return (BOOLEAN_WORDS[word], CONVERTED) if word in BOOLEAN_WORDS else None

    def from_variable(self, text: str, parameter: Parameter) -> str:
        return _SHORT_BOOLEANS.get(ascii_spelling(text).lower(), text)


class EnumType(JsonType):
    """Shared by all enums: the values are on the parameter."""

    name = types.ENUM
    is_text = True

    def convert(self, value: Any, parameter: Parameter, name: str) -> Converted | None:
        members = parameter.enum or ()
        if types.is_instance_of(value, "enum", "Enum"):
            word = next((word for word in (str(value.value), value.name) if word in members), None)
            return None if word is None else (word, EXACT)
        if isinstance(value, int) and not isinstance(value, bool) and is_among(types.as_text(value), members):
            return str(value), CONVERTED
        word = _as_declared(value, members, parameter.ignore_case) if isinstance(value, str) else None
        return None if word is None else (word, EXACT)

    def label(self, parameter: Parameter) -> Message:
        return Message("type.choice")

    def expected(self, parameter: Parameter) -> Message:
        return Message("expected.one_of", values=types.listed(parameter.enum or ()))


class AnyType(JsonType):
    name = "any"
    python_type = object
    json_schema: ClassVar[Schema] = {}
    is_untyped = True
    validates_results = False

    def convert(self, value: Any, parameter: Parameter, name: str) -> Converted:
        return value, types.UNTYPED


def _as_declared(text: str, choices: tuple[Any, ...], ignore_case: bool) -> str | None:
    """The choice that is the same text, or else the only one in another Unicode form, such as NFD or full width."""
    if is_among(text, choices):
        return text
    from unicodedata import normalize

    fold = str.casefold if ignore_case else str
    for form in ("NFC", "NFKC"):
        wanted = fold(normalize(form, text))
        found = [choice for choice in choices if isinstance(choice, str) and fold(normalize(form, choice)) == wanted]
        if len(found) == 1:
            return found[0]
    return None


def _decimal_spelling(text: str) -> str:
    """Such as `16` for `0x10` or `１６`."""
    text = ascii_spelling(text)
    return str(int(text, 0)) if re.fullmatch(_WITH_BASE, text) else text


def _is_real(value: object) -> bool:
    """Also true of a `Decimal`, a `Fraction` and NumPy's numbers, which a Python caller may pass."""
    if isinstance(value, int | float):
        return not isinstance(value, bool)
    from decimal import Decimal
    from numbers import Real

    return isinstance(value, Real | Decimal)

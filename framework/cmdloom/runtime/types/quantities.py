"""`decimal`, `duration` and `size`."""

import re
from datetime import timedelta
from decimal import Decimal, InvalidOperation

from cmdloom.runtime.model import Parameter
from cmdloom.runtime.types import CONVERTED, EXACT, Converted, ValueType, ascii_spelling

_AMOUNT = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})"
_MICROSECONDS = {
    "w": 604_800 * 10**6,
    "d": 86_400 * 10**6,
    "h": 3600 * 10**6,
    "m": 60 * 10**6,
    "s": 10**6,
    "ms": 1000,
    "us": 1,
}
_BYTES = {
    f"{letter}{binary}B": (1024 if binary else 1000) ** power
    for power, letter in enumerate("kMGTPE", 1)
    for binary in ("", "i")
}


class Quantity(ValueType):
    """A number from Python, JSON or TOML is read as its text."""

    spec_fields = ("min", "max")
    validates_results = False

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        if isinstance(value, bool):
            return None
        if isinstance(value, int | float):
            value = format(Decimal(value if isinstance(value, int) else repr(float(value))), "f")
        return super().convert(ascii_spelling(value) if isinstance(value, str) else value, parameter, name)


class DecimalType(Quantity):
    name = "decimal"
    python_type = Decimal
    sample = "7.50"

    def parse(self, text: str) -> Decimal:
        if not re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,5})?", text):
            raise ValueError(text)
        try:
            return Decimal(text)
        except InvalidOperation:
            raise ValueError(text) from None

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        return None if isinstance(value, Decimal) and not value.is_finite() else super().convert(value, parameter, name)


class DurationType(Quantity):
    name = "duration"
    python_type = timedelta
    sample = "90s"

    def parse(self, text: str) -> timedelta:
        """A number alone is seconds."""
        body = text.lower().removeprefix("-")
        body += "s" * bool(re.fullmatch(_AMOUNT, body))
        part = rf"({_AMOUNT}) ?(ms|us|[wdhms]) ?"
        if not re.fullmatch(f"(?:{part})+", body):
            raise ValueError(text)
        total = sum(Decimal(amount) * _MICROSECONDS[unit] for amount, unit in re.findall(part, body))
        try:
            return timedelta(microseconds=round(-total if text[0] == "-" else total))
        except OverflowError:
            raise ValueError(text) from None

    def format(self, value: timedelta) -> str:
        text, left = "", abs(value) // timedelta(microseconds=1)
        for unit, size in list(_MICROSECONDS.items())[1:]:
            count, left = divmod(left, size)
            text += f"{count}{unit}" * bool(count)
        return "-" * (value < timedelta()) + (text or "0s")


class SizeType(Quantity):
    name = "size"
    python_type = int
    sample = "10MB"

    def parse(self, text: str) -> int:
        """`10M` is rejected, since programs disagree on what it means."""
        units = {"": 1, "b": 1} | {unit.lower(): size for unit, size in _BYTES.items()}
        found = re.fullmatch(rf"({_AMOUNT}) ?([a-z]*)", text.lower())
        if not found or found[2] not in units or (units[found[2]] == 1 and float(found[1]) % 1):
            raise ValueError(text)
        numerator, denominator = Decimal(found[1]).as_integer_ratio()
        return numerator * units[found[2]] // denominator

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        converted = super().convert(value, parameter, name)
        return converted and (converted[0], EXACT if type(value) is int else CONVERTED)

    def format(self, value: int) -> str:
        if isinstance(value, bool) or value < 0:  # Only an error shows these.
            return str(value).lower()
        size, unit = max([(1, "B"), *((size, unit) for unit, size in _BYTES.items() if value and not value % size)])
        return f"{value // size}{unit.replace('ki', 'Ki')}"

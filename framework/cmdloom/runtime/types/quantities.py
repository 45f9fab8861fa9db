"""`decimal`, `duration` and `size`."""

import re
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

from cmdloom.runtime.model import Parameter
from cmdloom.runtime.types import CONVERTED, EXACT, Converted, ValueType, ascii_spelling

_AMOUNT = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})"
_UNITS = {
    "w": (604_800 * 10**6, "wks?|weeks?"),
    "d": (86_400 * 10**6, "days?"),
    "h": (3600 * 10**6, "hrs?|hours?"),
    "m": (60 * 10**6, "mins?|minutes?"),
    "s": (10**6, "secs?|seconds?"),
    "ms": (1000, "msecs?|millis(?:econds?)?"),
    "us": (1, "[µμ]s|usecs?|micros(?:econds?)?"),
}
"""Each one's microseconds, and its other spellings."""
_PART = rf"({_AMOUNT}) ?([^\W\d]+)(?:,? )?"
_CLOCK = r"(?:([0-9]{1,9}) days?,? )?([0-9]{1,30}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]{1,30})?)"
# Years and months have no fixed length.
_ISO_8601 = "p(?=.)(?:{0}w)?(?:{0}d)?(?:t(?=.)(?:{0}h)?(?:{0}m)?(?:{0}s)?)?".format(f"({_AMOUNT})")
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
        return Decimal(text)

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        return None if isinstance(value, Decimal) and not value.is_finite() else super().convert(value, parameter, name)


class DurationType(Quantity):
    name = "duration"
    python_type = timedelta
    sample = "90s"

    def parse(self, text: str) -> timedelta:
        """A number alone is seconds. `1:30` is rejected, since it could be hours or minutes."""
        is_negative = text.startswith(("-", "'-"))  # CSV output has an apostrophe before the sign.
        body = (text.partition("-")[2] if is_negative else text).lower()
        total = Fraction(sum(Fraction(amount) * _microseconds(unit) for amount, unit in _duration_parts(body)))
        if is_negative:
            # In Python's `-1 day, 23:00:00`, the sign belongs to the days alone.
            days = (clock := re.fullmatch(_CLOCK, body)) and clock[1]
            total = total - 2 * int(days) * _microseconds("d") if days else -total
        try:
            return timedelta(microseconds=round(total))
        except OverflowError:
            raise ValueError(text) from None

    def format(self, value: timedelta) -> str:
        text, left = "", abs(value) // timedelta(microseconds=1)
        for unit, (size, _) in list(_UNITS.items())[1:]:
            count, left = divmod(left, size)
            text += f"{count}{unit}" * bool(count)
        return "-" * (value < timedelta()) + (text or "0s")


def _duration_parts(body: str) -> list[tuple[str, str]]:
    """Each amount with its unit, for a text without its sign. Raises ValueError."""
    if re.fullmatch(_AMOUNT, body):
        return [(body, "s")]
    if found := re.fullmatch(_ISO_8601, body.replace(",", ".")) or re.fullmatch(_CLOCK, body):
        return list(zip(reversed(found.groups("0")), "smhdw", strict=False))
    if not re.fullmatch(f"(?:{_PART})+", body):
        raise ValueError(body)
    return re.findall(_PART, body)


def _microseconds(word: str) -> int:
    for unit, (size, longer) in _UNITS.items():
        if re.fullmatch(f"{unit}|{longer}", word):
            return size
    raise ValueError(word)


class SizeType(Quantity):
    name = "size"
    python_type = int
    sample = "10MB"

    def parse(self, text: str) -> int:
        """`10M` is rejected, since programs disagree on what it means."""
        units = dict.fromkeys(("", "b", "byte", "bytes"), 1) | {unit.lower(): size for unit, size in _BYTES.items()}
        units |= {unit[:2]: size for unit, size in units.items() if unit.endswith("ib")}
        found = re.fullmatch(rf"({_AMOUNT}) ?([a-z]*)", text.lower())
        if not found or found[2] not in units or (units[found[2]] == 1 and float(found[1]) % 1):
            raise ValueError(text)
        return int(Fraction(found[1]) * units[found[2]])

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        converted = super().convert(value, parameter, name)
        return converted and (converted[0], EXACT if type(value) is int else CONVERTED)

    def format(self, value: int) -> str:
        if isinstance(value, bool) or value < 0:  # Only an error shows these.
            return str(value).lower()
        size, unit = max([(1, "B"), *((size, unit) for unit, size in _BYTES.items() if value and not value % size)])
        return f"{value // size}{unit.replace('ki', 'Ki')}"

"""`date` and `datetime`."""

import re
from datetime import date, datetime
from typing import ClassVar

from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Parameter
from cmdloom.runtime.types import CONVERTED, Converted, Schema, ValueType, ascii_spelling

_YEAR_FIRST = (
    r"([0-9]{4}) ?[-/.年년] ?([0-9]{1,2}) ?[-/.月월] ?([0-9]{1,2}) ?[日号號일]?"
    r"(?:(?:[ Tt]+|(?<![0-9]))([0-9]{1,2})[:時时点點](?:([0-9]{1,2})[:分]?(?:(?<![0-9])([0-9]{1,2})秒?)?)?"
    r"((?:\.[0-9]+)? ?(?:Z|[-+][0-9:]+)?))?(?<!:)"
)


class DateType(ValueType):
    name = "date"
    python_type: type[date] = date
    sample = "2001-02-03"
    json_schema: ClassVar[Schema] = {"type": "string", "format": "date"}
    spec_fields = ("min", "max")

    def parse(self, text: str) -> date:
        text = _iso_spelling(ascii_spelling(text))
        if not re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
            raise ValueError(text)
        return self.python_type.fromisoformat(text)

    def format(self, value: date) -> str:
        return value.isoformat()

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        return None if isinstance(value, datetime) else super().convert(value, parameter, name)

    def hint(self, text: str) -> Message | None:
        looks_like_date = re.match(r"[0-9]{1,4}[/.年]|[0-9]{1,2}[- ]", ascii_spelling(text))
        return Message("hint.date_order") if looks_like_date else None


class DateTimeType(DateType):
    name = "datetime"
    python_type = datetime
    sample = "2001-02-03T04:05"
    json_schema: ClassVar[Schema] = {"type": "string", "format": "date-time"}
    includes = ("date",)

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        if isinstance(value, date) and not isinstance(value, datetime):
            return datetime(value.year, value.month, value.day), CONVERTED
        return ValueType.convert(self, value, parameter, name)

    def is_less(self, left: datetime, right: datetime) -> bool:
        """A time without a zone is taken to be in the zone of the other."""
        if (left.tzinfo is None) != (right.tzinfo is None):
            return left.replace(tzinfo=None) < right.replace(tzinfo=None)
        return left < right


def _iso_spelling(text: str) -> str:
    """A date that starts with its year is unambiguous, whatever separates its parts."""
    found = re.fullmatch(_YEAR_FIRST, text)
    if found is None:
        return text
    year, month, day, hour, minute, second, _ = found.groups("0")
    time = f"T{hour:0>2}:{minute:0>2}:{second:0>2}{(found[7] or '').replace(' ', '')}" if found[4] else ""
    return f"{year}-{month:0>2}-{day:0>2}{time}"

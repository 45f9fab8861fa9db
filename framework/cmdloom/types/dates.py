"""`date` and `datetime`."""

import re
from datetime import date, datetime
from typing import ClassVar

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter
from cmdloom.types.base import CONVERTED, EXACT, Converted, Schema, ValueType
from cmdloom.types.values import half_width


class DateType(ValueType):
    name = "date"
    python_type: type[date] = date
    sample = "2001-02-03"
    json_schema: ClassVar[Schema] = {"type": "string", "format": "date"}
    spec_fields = ("min", "max")

    def parse(self, text: str) -> date:
        text = half_width(text)
        if not re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
            raise ValueError(text)
        return self.python_type.fromisoformat(text)

    def format(self, value: date) -> str:
        return value.isoformat()

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        return None if isinstance(value, datetime) else super().convert(value, parameter, name)

    def hint(self, text: str) -> Message | None:
        return Message("hint.date_order") if re.match(r"[0-9]{1,4}[/.年]|[0-9]{1,2}[- ]", half_width(text)) else None


class DateTimeType(DateType):
    name = "datetime"
    python_type = datetime
    sample = "2001-02-03T04:05"
    json_schema: ClassVar[Schema] = {"type": "string", "format": "date-time"}
    includes = ("date",)

    def convert(self, value: object, parameter: Parameter, name: str) -> Converted | None:
        if isinstance(value, datetime):
            return value, EXACT
        if isinstance(value, date):
            return datetime(value.year, value.month, value.day), CONVERTED
        return super().convert(value, parameter, name)

    def is_less(self, left: datetime, right: datetime) -> bool:
        """A time without a zone is taken to be in the zone of the other."""
        if (left.tzinfo is None) != (right.tzinfo is None):
            return left.replace(tzinfo=None) < right.replace(tzinfo=None)
        return left < right

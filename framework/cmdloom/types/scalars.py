"""Converting single values. Each converter gives the value and its cost, or None when it does not fit."""

import math
import os
import re
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any, SupportsFloat, SupportsInt, cast

from cmdloom.types.attachments import Attachment

EXACT, CONVERTED, UNTYPED = 0, 1, 2
Converted = tuple[Any, int]

BOOLEAN_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_HALF_WIDTH = str.maketrans("０１２３４５６７８９＋－−．：", "0123456789+--.:")
_INTEGER = r"([+-]?[0-9]{1,4000})(?:\.0*)?"
_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"


def half_width(text: str) -> str:
    """The text without surrounding space, with full-width digits and signs as ASCII ones."""
    return text.strip() if text.isascii() else text.strip().translate(_HALF_WIDTH)


def _string(value: object) -> Converted | None:
    return (value, EXACT) if isinstance(value, str) else None


def _integer(value: object) -> Converted | None:
    if isinstance(value, str):
        if len(value) < 20 and value.isdigit() and value.isascii():
            return int(value), CONVERTED
        found = re.fullmatch(_INTEGER, half_width(value))
        return (int(found[1]), CONVERTED) if found else None
    if isinstance(value, int) and not isinstance(value, bool):
        return value, EXACT
    number = _number(value)
    if number is None or not number[0].is_integer():
        return None
    whole = int(cast(SupportsInt, value))
    return (whole, CONVERTED) if whole == value else None


def _is_real(value: object) -> bool:
    """Also true of a `Decimal`, a `Fraction` and NumPy's numbers, which a Python caller may hold."""
    if isinstance(value, int | float):
        return not isinstance(value, bool)
    from decimal import Decimal
    from numbers import Real

    return isinstance(value, Real | Decimal)


def _number(value: object) -> Converted | None:
    if isinstance(value, str):
        value = half_width(value)
        if not re.fullmatch(_NUMBER, value):
            return None
    elif not _is_real(value):
        return None
    try:
        number = float(cast("str | SupportsFloat", value))
    except (OverflowError, ValueError):
        return None
    return (number, EXACT if isinstance(value, float) else CONVERTED) if math.isfinite(number) else None


def _boolean(value: object) -> Converted | None:
    if isinstance(value, str) and (word := value.strip().lower()) in BOOLEAN_WORDS:
        return BOOLEAN_WORDS[word], CONVERTED
    return (value, EXACT) if isinstance(value, bool) else None


def _path(value: object) -> Converted | None:
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        return None
    return (value, EXACT) if isinstance(value, Path) else (Path(text), CONVERTED)


def _image(value: object) -> Converted | None:
    return (value, EXACT) if isinstance(value, Attachment) else _path(value)


def _from_iso(kind: type[date], text: str) -> Converted | None:
    text = half_width(text)
    try:
        return (kind.fromisoformat(text), CONVERTED) if re.match(_DATE, text) else None
    except ValueError:
        return None


def _date(value: object) -> Converted | None:
    if isinstance(value, str):
        return _from_iso(date, value)
    return (value, EXACT) if isinstance(value, date) and not isinstance(value, datetime) else None


def _datetime(value: object) -> Converted | None:
    if isinstance(value, str):
        return _from_iso(datetime, value)
    if isinstance(value, datetime):
        return value, EXACT
    return (datetime(value.year, value.month, value.day), CONVERTED) if isinstance(value, date) else None


IMAGE = "(image)"
"""The type of an item of `attachments`; no enum can have this name."""

CONVERTERS: dict[str, Callable[[object], Converted | None]] = {
    "string": _string,
    "integer": _integer,
    "number": _number,
    "boolean": _boolean,
    "path": _path,
    "date": _date,
    "datetime": _datetime,
    "any": lambda value: (value, UNTYPED),
    IMAGE: _image,
}
TYPES = (*(name for name in CONVERTERS if name != IMAGE), "list", "object", "attachments")
SHORTHANDS = ("flag", "count")

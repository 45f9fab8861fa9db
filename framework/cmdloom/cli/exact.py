"""Values that JSON holds as text, but that a query must compare and add as numbers."""

import math
from datetime import timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import total_ordering
from numbers import Number, Real
from typing import Any

from cmdloom.types.data import stand_in

_UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_LEAST_DIGITS = 28


@total_ordering
class Exact:
    """Stands for a decimal, a fraction or a duration in a query, and is printed as that value is."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __str__(self) -> str:
        return str(self.value)

    def __eq__(self, other: object) -> bool:
        return _amount(self) == _amount(other) if _is_number(other) else str(self) == other

    def __lt__(self, other: object) -> bool:
        return _amount(self) < _amount(other) if _is_number(other) else NotImplemented

    def __add__(self, other: Any) -> "Exact":
        ours, theirs = _amount(self), _amount(other)
        if isinstance(self.value, timedelta):
            return Exact(self.value + timedelta(microseconds=round(theirs * 10**6)))
        if isinstance(ours, Decimal) and isinstance(theirs, Decimal):
            return Exact(_UNROUNDED.add(ours, theirs))
        return Exact(Fraction(ours) + Fraction(theirs))

    __radd__ = __add__

    def __truediv__(self, count: int) -> "Exact":
        if isinstance(self.value, Decimal):
            return Exact(Context(prec=max(_LEAST_DIGITS, 2 * len(str(self)))).divide(self.value, count))
        return Exact(self.value / count)

    def __abs__(self) -> "Exact":
        return Exact(self.value.copy_abs() if isinstance(self.value, Decimal) else abs(self.value))

    def __ceil__(self) -> int:
        return math.ceil(_amount(self))

    def __floor__(self) -> int:
        return math.floor(_amount(self))


# jmespath tells a number by `isinstance` in comparisons, and by the name of its class in functions.
Number.register(Exact)
Exact.__name__ = "float"


def for_query(value: object) -> object:
    """For a value that has no type in JSON. `inf` is larger than any number, but `nan` has no order."""
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    return Exact(value) if isinstance(value, Decimal | Real | timedelta) else stand_in(value)


def _is_number(value: object) -> bool:
    return isinstance(value, Exact | int | float) and not isinstance(value, bool)


def _amount(number: Any) -> Decimal | Fraction:
    """A float counts as the digits that it is printed with, and a duration as its seconds."""
    value = number.value if isinstance(number, Exact) else number
    if isinstance(value, timedelta):
        return Decimal(value // timedelta.resolution).scaleb(-6)
    if isinstance(value, Decimal | Fraction):
        return value
    return Decimal(value if isinstance(value, int) else str(value))

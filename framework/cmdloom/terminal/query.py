"""`--query`: filtering a result with JMESPath."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import total_ordering
from numbers import Number, Real
from typing import Any, ClassVar

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from jmespath.functions import Functions
from jmespath.lexer import Lexer
from jmespath.visitor import TreeInterpreter

from cmdloom.runtime.errors import CommandError, UsageError
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls, hinted, quoted
from cmdloom.runtime.results import plain_data, stand_in

_UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_LEAST_DIGITS = 28
_QUOTED_OR_NAME = (
    r"""(?P<quote>["'`])(?:\\.|[^\\])*?(?:(?P=quote)|\Z)|(?P<name>(?:(?<=\.)|(?![0-9]))[$@]?\w[-\w]*)|\w+"""
)

Node = dict[str, Any]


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

    def __truediv__(self, divisor: float) -> "Exact":
        count = int(divisor)  # jmespath 1.0 gives the length of a list as a float.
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


class Query:
    def __init__(self, text: str) -> None:
        """Raises `UsageError` for every mistake that can be found without a result."""
        try:
            tree: Any = jmespath.compile(text).parsed
            self._tree: Any = jmespath.compile(_with_exact_literals(text)).parsed
            calls = [node for node in _nodes(tree) if node["type"] == "function_expression"]
        except (JMESPathError, ValueError, RecursionError) as error:
            position = min(getattr(error, "lex_position", getattr(error, "lexer_position", 0)), len(text)) + 1
            raise UsageError(
                hinted(Message("query.invalid", query=quoted(text), position=position), _quoting_hint(text))
            ) from None
        for call in calls:
            _check_call(call["value"], len(call["children"]))
        self.is_for_each_item = _is_projection(tree)
        """It maps or filters a list item by item, so a generator's items need not be collected."""

    def data(self, value: Any) -> Any:
        """A result in the form that `search` takes."""
        return plain_data(value, otherwise=for_query)

    def search(self, data: Any) -> Any:
        try:
            return _INTERPRETER.visit(self._tree, data)
        except JMESPathTypeError as error:
            expected = list(error.expected_types)
            raise CommandError(Message("query.wrong_type", name=error.function_name, types=expected)) from None
        except (TypeError, ValueError, ArithmeticError) as error:  # Such as `max_by` over numbers and texts.
            raise CommandError(Message("query.failed", reason=str(error))) from None


class _Functions(Functions):
    """The functions that would otherwise not know an `Exact`, or would round one."""

    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        value = resolved_args[0]
        if isinstance(value, Exact) and function_name in ("type", "to_number", "to_string"):
            return {"type": "number", "to_number": value, "to_string": str(value)}[function_name]
        found = super().call_function(function_name, resolved_args)
        if function_name == "to_number" and isinstance(value, str) and _is_rounded(found, value):
            return Exact(Decimal(value))
        return found


def _of_one_type(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: compare(left, right) if isinstance(left, str) == isinstance(right, str) else None


class _Interpreter(TreeInterpreter):
    """In JMESPath a text and a number have no order, which is null. The library raises instead."""

    COMPARATOR_FUNC: ClassVar[dict[str, Any]] = {
        name: compare if name in ("eq", "ne") else _of_one_type(compare)
        for name, compare in TreeInterpreter.COMPARATOR_FUNC.items()
    }


_INTERPRETER = _Interpreter(jmespath.Options(custom_functions=_Functions()))


def _quoting_hint(text: str) -> Message | None:
    """The query with its names in quotes, if that makes it valid."""

    def in_quotes(found: re.Match[str]) -> str:
        name = found["name"]
        return f'"{name}"' if name and not (name.isascii() and name.isidentifier()) else found[0]

    with suppress(JMESPathError, ValueError, RecursionError):
        if (fixed := re.sub(_QUOTED_OR_NAME, in_quotes, text)) != text and jmespath.compile(fixed):
            return Message("query.quote_names", query=escape_controls(fixed))
    return None


def _is_rounded(number: object, text: str) -> bool:
    with suppress(ArithmeticError):
        return isinstance(number, float) and Decimal(text).is_finite() and Decimal(text) != Decimal(repr(number))
    return False


def _with_exact_literals(text: str) -> str:
    """The library reads a literal as a float, so one with more digits than that has goes through `to_number`."""
    for token in reversed(list(Lexer().tokenize(text))):
        if isinstance(token["value"], float):
            start = token["start"]
            digits, _, rest = text[start + 1 :].partition("`")
            if _is_rounded(token["value"], digits):
                text = f"{text[:start]}to_number('{digits}'){rest}"
    return text


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in node["children"]:
        if isinstance(child, dict):  # A slice's children are numbers.
            yield from _nodes(child)


def _check_call(name: str, count: int) -> None:
    """The library would find these mistakes only after the handler has run."""
    functions: dict[str, Any] = vars(Functions)["FUNCTION_TABLE"]
    if name not in functions:
        hint = did_you_mean(name, functions)
        what = Message("query.unknown_function", name=quoted(name))
        raise UsageError(hinted(what, hint and Message("sentence.hint", text=hint)))
    signature = functions[name]["signature"]
    if count < len(signature) or (count > len(signature) and not signature[-1].get("variadic")):
        raise UsageError(Message("query.argument_count", name=name))


def _is_projection(node: Node) -> bool:
    if node["type"] not in ("projection", "filter_projection"):
        return False
    source = node["children"][0]
    source = source["children"][0] if source["type"] == "flatten" else source
    return source["type"] in ("identity", "current") or _is_projection(source)

"""`--query`: filtering a result with JMESPath."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from jmespath.functions import Functions
from jmespath.lexer import Lexer

from cmdloom.cli.exact import Exact, for_query
from cmdloom.i18n.messages import Message, did_you_mean, hinted, quoted
from cmdloom.model.errors import CommandError, UsageError
from cmdloom.types.data import plain_data

Node = dict[str, Any]


class Query:
    def __init__(self, text: str) -> None:
        """Raises `UsageError` for every mistake that can be found without a result."""
        try:
            tree: Any = jmespath.compile(text).parsed
            self._compiled = jmespath.compile(_with_exact_literals(text))
            calls = [node for node in _nodes(tree) if node["type"] == "function_expression"]
        except (JMESPathError, ValueError, RecursionError) as error:
            position = min(getattr(error, "lex_position", getattr(error, "lexer_position", 0)), len(text)) + 1
            raise UsageError(Message("query.invalid", query=quoted(text), position=position)) from None
        for call in calls:
            _check_call(call["value"], len(call["children"]))
        self.is_for_each_item = _is_projection(tree)
        """It maps or filters a list item by item, so a generator's items need not be collected."""

    def data(self, value: Any) -> Any:
        """A result in the form that `search` takes."""
        return plain_data(value, otherwise=for_query)

    def search(self, data: Any) -> Any:
        try:
            return self._compiled.search(data, _OPTIONS)
        except JMESPathTypeError as error:
            expected = list(error.expected_types)
            raise CommandError(Message("query.wrong_type", name=error.function_name, types=expected)) from None
        except (TypeError, ValueError, ArithmeticError) as error:  # Such as a number compared with a text.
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


_OPTIONS = jmespath.Options(custom_functions=_Functions())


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

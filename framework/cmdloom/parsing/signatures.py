"""A signature, indexed for reading calls."""

from collections.abc import Sequence
from typing import Any

from cmdloom.model.records import Parameter, python_name
from cmdloom.types.base import is_sequence, type_of
from cmdloom.types.options import option_table


class SignatureIndex:
    """A `signature` of None is a free form."""

    def __init__(self, signature: Sequence[Parameter] | None) -> None:
        self.is_free = signature is None
        self.parameters = tuple(signature or ())
        self.options = option_table(self.parameters)
        self.positional = [parameter for parameter in self.parameters if not parameter.option]
        self.takes_list = any(map(is_sequence, self.positional))
        self._simple_slots = [] if self.takes_list else [parameter.name for parameter in self.positional]
        self.required = [parameter for parameter in self.parameters if parameter.required]
        self.by_name = {python_name(parameter.name): parameter for parameter in self.parameters}
        self.by_name |= {parameter.name: parameter for parameter in self.parameters}
        self.scalars = {p.name: type_of(p) for p in self.parameters if _is_scalar(p)}
        """The type of each parameter whose value is converted in one step."""
        self.unlimited = {p.name for p in self.parameters if _is_unlimited(p)}

    def place(self, values: Sequence[Any], given: dict[str, Any], as_words: bool) -> Sequence[Any]:
        """Add positional values to `given`, for the parameters that it lacks, and return those left over.

        Of words, the first list takes all that the other parameters leave.
        """
        names = self._simple_slots
        if as_words and len(names) == len(values) and given.keys().isdisjoint(names):
            for number, name in enumerate(names):
                given[name] = values[number]
            return ()
        slots = [parameter for parameter in self.positional if parameter.name not in given]
        used, greedy = 0, True
        for number, parameter in enumerate(slots, 1):
            left = len(values) - used
            if as_words and self.takes_list and is_sequence(parameter):
                share = left - (len(slots) - number) if greedy else 1
                share, greedy = min(left, max(share, int(parameter.required))), False
                if share > 0:
                    given[parameter.name] = list(values[used : used + share])
                    used += share
            elif left:
                if values[used] is not None or type_of(parameter).is_untyped:
                    given[parameter.name] = values[used]
                used += 1
        return values[used:]


def _is_scalar(parameter: Parameter) -> bool:
    return type_of(parameter).json_schema.get("type") not in ("array", "object") and not parameter.stdin


def _is_unlimited(parameter: Parameter) -> bool:
    """Whether any converted value goes to the handler as it is."""
    limits = (parameter.allowed, parameter.min, parameter.max, parameter.pattern, parameter.items, parameter.fields)
    return all(limit is None for limit in limits) and not parameter.secret and not type_of(parameter).is_path

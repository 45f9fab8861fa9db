"""A signature, indexed for reading calls."""

from collections.abc import Sequence
from typing import Any

from cmdloom.model.records import Parameter, python_name, with_parts
from cmdloom.types.base import Words, is_sequence, type_of, width_of
from cmdloom.types.options import option_table


class Passed(str):
    """An unknown option, which only a list with `passthrough: unknown` can take."""

    is_passed = True


class SignatureIndex:
    """A `signature` of None is a free form."""

    def __init__(self, signature: Sequence[Parameter] | None) -> None:
        self.is_free = signature is None
        parameters = self.parameters = tuple(signature or ())
        self.options = option_table(parameters)
        self.positional = [parameter for parameter in parameters if not parameter.option]
        self.takes_list = any(map(is_sequence, self.positional))
        flags = [parameter.required for parameter in self.positional]
        self.may_skip = flags != sorted(flags, reverse=True)
        """An optional positional comes before a required one."""
        self.passthrough = self.positional[-1].passthrough if self.positional else None
        self.required = [parameter for parameter in parameters if parameter.required]
        self.by_name = {python_name(parameter.name): parameter for parameter in parameters}
        self.by_name |= {parameter.name: parameter for parameter in parameters}
        self.scalars = {p.name: type_of(p) for p in parameters if _is_scalar(p)}
        """The type of each parameter whose value is converted in one step."""
        self.only_limited = {p.name for p in parameters if _has_only_limits(p)}
        """Those whose converted values go to the handler as they are, if they are within their limits."""
        self.unlimited = {p.name for p in parameters if p.name in self.only_limited and not _has_limits(p)}
        parts = [part for parameter in parameters for part in with_parts(parameter)]
        self.opens_files = any(type_of(part).is_opened for part in parts)
        self.is_simple = not any(
            p.convert or p.default_from or p.requires or p.deprecated or (p.fields and type_of(p).takes_words)
            for p in parts
        )
        """Its values are final once they are validated."""
        has_words = any(type_of(parameter).takes_words for parameter in self.positional)
        self._simple_slots = [] if has_words else [parameter.name for parameter in self.positional]

    def place(
        self, values: Sequence[Any], given: dict[str, Any], as_words: bool, sparingly: bool = False
    ) -> Sequence[Any]:
        """Add positional values to `given`, for the parameters that it lacks, and return those left over.

        Of words, the first list takes all that the other parameters leave. With `sparingly`, an optional parameter
        gets a value only if enough are left for the required ones after it.
        """
        names = self._simple_slots
        if as_words and len(names) == len(values) and given.keys().isdisjoint(names):
            for number, name in enumerate(names):
                given[name] = values[number]
            return ()
        slots = [parameter for parameter in self.positional if parameter.name not in given]
        if not (as_words and self.passthrough):
            return _fill(slots, values, given, as_words, sparingly)
        collector = slots.pop() if slots and slots[-1].passthrough else None  # None if it was given by name.
        own = [number for number, value in enumerate(values) if not getattr(value, "is_passed", False)]
        taken = set(own[: len(own) - len(_fill(slots, [values[n] for n in own], given, True, sparingly))])
        rest = Words(value for number, value in enumerate(values) if number not in taken)
        if not (collector and rest):
            return rest
        given[collector.name] = rest
        return ()


def _fill(
    slots: list[Parameter], values: Sequence[Any], given: dict[str, Any], as_words: bool, sparingly: bool
) -> Sequence[Any]:
    widths = [width_of(slot) if as_words else 1 for slot in slots]
    used, is_first_list = 0, True
    for number, slot in enumerate(slots):
        left, width, value_type = len(values) - used, widths[number], type_of(slot)
        later = zip(slots[number + 1 :], widths[number + 1 :], strict=True)
        spare = left - sum(each for other, each in later if other.required or not sparingly)
        if as_words and value_type.is_sequence:
            share, is_first_list = max(spare if is_first_list else width, width * slot.required), False
        else:
            share = width
        share = 0 if sparingly and not slot.required and spare < width else min(share, left)
        if share > 0 and as_words and value_type.takes_words:
            given[slot.name] = Words(values[used : used + share])
        elif share > 0 and (values[used] is not None or value_type.is_untyped):
            given[slot.name] = values[used]
        used += max(share, 0)
    return values[used:]


def _is_scalar(parameter: Parameter) -> bool:
    return type_of(parameter).json_schema.get("type") not in ("array", "object") and not parameter.stdin


def _has_only_limits(parameter: Parameter) -> bool:
    kind = type_of(parameter)
    return (
        parameter.items is None
        and parameter.fields is None
        and not (parameter.secret or kind.is_path or kind.is_untyped)
    )


def _has_limits(parameter: Parameter) -> bool:
    return any(limit is not None for limit in (parameter.allowed, parameter.min, parameter.max, parameter.pattern))

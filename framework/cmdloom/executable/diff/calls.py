"""Sample calls, one for each case that a command's forms could distinguish."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from cmdloom.model.records import Parameter, with_parts
from cmdloom.parsing.matching import Arguments
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.types.base import all_types, convert, is_mapping, type_of
from cmdloom.types.options import ONE_WORD, is_flag, option_of
from cmdloom.types.values import InvalidValue, as_text

_TYPED = [convert(kind.sample, Parameter(type=name), "")[0] for name, kind in all_types().items() if kind.sample]
_SCALARS: tuple[Any, ...] = ("text", *_TYPED, 7.0, Path("file"), "", [])


class SampleCalls:
    """Uses one sample value for each distinct way that the old and new parameters convert values."""

    def __init__(self, old: Sequence[SignatureIndex], new: Sequence[SignatureIndex]) -> None:
        self._old, self._new = old, new
        parameters = (parameter for signature in (*old, *new) for parameter in signature.parameters)
        self._parts = list(dict.fromkeys(part for parameter in parameters for part in with_parts(parameter)))
        values = [*_SCALARS, *(value for part in self._parts for value in _samples(part))]
        texts = [*map(as_text, values), *(kind.sample for kind in all_types().values())]
        self._words = self._distinct(texts)
        self._values = self._distinct([*values, *texts])

    def of(self, signature: SignatureIndex, successor: SignatureIndex) -> Iterator[Arguments | list[str]]:
        """Calls of an old form that a new form other than `successor` might match: as words, then as values."""
        rivals = [other for other in self._new if other is not successor]
        given = [p for p in signature.parameters if p.required or not p.option or not self._is_neutral(p)]
        max_count = 1 + max(len(other.positional) for other in (signature, *rivals))
        yield from self._as_words(signature, given, rivals, max_count)
        yield from self._as_values(signature, given, rivals, max_count)

    def _as_words(
        self, signature: SignatureIndex, given: list[Parameter], rivals: list[SignatureIndex], max_count: int
    ) -> Iterator[Arguments | list[str]]:
        for chosen in product(*(self._option_words(parameter, rivals) for parameter in given)):
            slots = [p for p, words in zip(given, chosen, strict=True) if not (words or p.option)]
            pools = [_fitting(self._words, slot.items or slot) for slot in slots]
            if signature.is_free or any(slot.items for slot in slots):
                pools = [
                    [word for word in self._words if signature.is_free or any(word in pool for pool in pools)]
                ] * max_count
            options = [word for words in chosen for word in words]
            for words in _prefixes(pools):
                yield [*words, *options]
                if words and options:  # A switch in one form may take a value in another.
                    yield [*options, *words]

    def _as_values(
        self, signature: SignatureIndex, given: list[Parameter], rivals: list[SignatureIndex], max_count: int
    ) -> Iterator[Arguments | list[str]]:
        known = {name for rival in rivals for name in rival.by_name}
        named = [[*([None] * (not p.required)), *_fitting(self._values, p) * (p.name in known)] for p in given]
        for chosen in product(*named):
            yield Arguments(named={p.name: value for p, value in zip(given, chosen, strict=True) if value is not None})
        pools = (
            [self._values] * max_count
            if signature.is_free
            else [_fitting(self._values, p) for p in signature.positional]
        )
        yield from (Arguments(positional=values) for values in _prefixes(pools))

    def _option_words(self, parameter: Parameter, rivals: list[SignatureIndex]) -> list[list[str]]:
        """The ways to pass a parameter as an option that a rival form also has; `[]` means no option."""
        ways: list[list[str]] = [] if parameter.option and parameter.required else [[]]
        option = option_of(parameter)
        long = next((flag for flag in option.flags if flag.startswith("--")), "")
        for spelling in (*option.flags, *option.switches):
            owners = {rival.options[spelling].parameter.name for rival in rivals if spelling in rival.options}
            if owners if spelling == long else owners - {parameter.name}:
                ways += [[spelling]] * (option.arity != ONE_WORD or spelling in option.switches)
                if option.width > 1 or type_of(parameter).python_type is dict:
                    ways.append([spelling, *type_of(parameter).sample_words(parameter, _sample_word)])
                words = _fitting(self._words, parameter.items or parameter)
                ways += [[f"{spelling}={word}"] if spelling == long else [spelling, word] for word in words]
                ways += [[spelling, word] for word in words if spelling == long and _may_be_switch(spelling, rivals)]
        return ways

    def _is_neutral(self, option: Parameter) -> bool:
        """An option that is identical in every form can't affect dispatch."""
        return all(signature.by_name.get(option.name) == option for signature in (*self._old, *self._new))

    def _distinct(self, values: list[Any]) -> list[Any]:
        by_costs: dict[tuple[int | None, ...], Any] = {}
        for value in values:
            by_costs.setdefault(tuple(_cost(value, part) for part in self._parts), value)
        return list(by_costs.values())


def _sample_word(parameter: Parameter) -> str:
    return next(iter(parameter.enum or ()), type_of(parameter).sample or "text")


def _may_be_switch(spelling: str, signatures: list[SignatureIndex]) -> bool:
    return any(
        is_flag(signature.options[spelling].parameter) for signature in signatures if spelling in signature.options
    )


def _samples(parameter: Parameter) -> list[Any]:
    """Valid non-scalar values: an enum's members, lists of each item, objects with each field."""
    if parameter.enum:
        return [*parameter.enum, *(int(word) for word in parameter.enum if word.isdecimal() and len(word) < 100)]
    if parameter.items and is_mapping(parameter):
        return [word for value in _examples(parameter.items) for word in ({"key": value}, f"key={as_text(value)}")]
    if parameter.items:
        return [[value] for value in _examples(parameter.items)]
    fields = parameter.fields or ()
    minimal = {field.name: _examples(field)[0] for field in fields if field.required}
    return [minimal, *({**minimal, field.name: value} for field in fields for value in _examples(field))]


def _examples(parameter: Parameter) -> list[Any]:
    return _fitting([*_SCALARS, *_samples(parameter)], parameter)


def _fitting(values: list[Any], parameter: Parameter) -> list[Any]:
    return [value for value in values if _cost(value, parameter) is not None]


def _cost(value: object, parameter: Parameter) -> int | None:
    try:
        return convert(value, parameter, "")[1]
    except InvalidValue:
        return None


def _prefixes(pools: Sequence[list[Any]]) -> Iterator[tuple[Any, ...]]:
    for count in range(len(pools) + 1):
        yield from product(*pools[:count])

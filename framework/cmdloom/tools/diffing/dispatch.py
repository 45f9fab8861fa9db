"""Finding a call that now goes to another form, by running the real dispatcher."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any

from cmdloom.runtime.matching import Arguments, winning_signature
from cmdloom.runtime.model import Command, Parameter, parameters_of, with_parts
from cmdloom.runtime.tokens import ONE_WORD, SignatureIndex, is_flag, option_of
from cmdloom.runtime.types import InvalidValue, all_types, as_text, convert, is_mapping, type_of
from cmdloom.tools.diffing.changes import Change, Location
from cmdloom.tools.diffing.forms import form_location

_TYPED = [convert(kind.sample, Parameter(type=name), "")[0] for name, kind in all_types().items() if kind.sample]
_SCALARS: tuple[Any, ...] = ("text", *_TYPED, 7.0, Path("file"), "", [])
_MOST_CALLS = 20_000
_SPELLING_FIELDS = ("option", "counted", "short", "flags", "switches")
_WORD_FIELDS = ("bare", "attached", "greedy", "separator", "passthrough", "ignore_case")


def compare_dispatch(location: Location, old: Command, new: Command, pairs: Mapping[int, int]) -> Iterator[Change]:
    """Forms are tried with none and with all of their `env` variables set, ignoring the real environment."""
    found: dict[str | None, Change] = {}
    for env_set in (False, True)[: 1 + any(p.env and p.required for c in (old, new) for p in parameters_of(c))]:
        for change in _compare(location, old, new, pairs, env_set):
            found.setdefault(change.location.form, change)
    yield from found.values()


def _compare(
    location: Location, old: Command, new: Command, pairs: Mapping[int, int], env_set: bool
) -> Iterator[Change]:
    before, after = _signatures(old, env_set), _signatures(new, env_set)
    if len(after) < 2 or (_shapes(before) == _shapes(after) and all(i == j for i, j in pairs.items())):
        return
    calls = SampleCalls(before, after)
    for index, successor in sorted(pairs.items()):
        here, pending = form_location(location, old.forms[index]), calls.of(before[index], after[successor])
        for call in islice(pending, _MOST_CALLS):
            winner = winning_signature(after, call)
            if winner not in (None, after[successor]) and winning_signature(before, call) is before[index]:
                new_form = form_location(location, new.forms[after.index(winner)]).form
                yield here.change("dispatch-changed", "forms", _shown(old.name, call), new_form)
                break
        else:
            if next(pending, None) is not None:
                yield here.change("dispatch-unproven", "forms")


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


def _signatures(command: Command, env_set: bool) -> list[SignatureIndex]:
    return [
        SignatureIndex(form.signature and tuple(_shape(p, env_set) for p in form.signature)) for form in command.forms
    ]


def _shapes(signatures: Sequence[SignatureIndex]) -> list[object]:
    return [(signature.is_free, signature.parameters) for signature in signatures]


def _shape(parameter: Parameter, env_set: bool = False) -> Parameter:
    """The fields that dispatch uses. Limits are validated only after a form is chosen."""
    return Parameter(
        name=parameter.name,
        type=parameter.type,
        enum=parameter.enum,
        items=parameter.items and _shape(parameter.items),
        fields=parameter.fields and tuple(map(_shape, parameter.fields)),
        optional=not parameter.required or (env_set and bool(parameter.env)),
        **{field: getattr(parameter, field) for field in (*_SPELLING_FIELDS, *_WORD_FIELDS)},
    )


def _shown(name: str, call: Arguments | list[str]) -> str:
    if isinstance(call, list):
        return " ".join([f"/{name}", *call])
    return f"{name} {as_text(call.named or call.positional)}"

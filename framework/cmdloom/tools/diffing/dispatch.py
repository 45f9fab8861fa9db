"""Finding a call that now goes to another form, by running the real dispatcher."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from cmdloom.runtime.matching import Arguments, winning_signature
from cmdloom.runtime.model import Command, Parameter, parameters_of, with_parts
from cmdloom.runtime.tokens import ONE_WORD, SignatureIndex, is_flag, option_of
from cmdloom.runtime.types import InvalidValue, all_types, as_text, convert, is_mapping, type_of
from cmdloom.tools.diffing.changes import Location

_TYPED = [convert(kind.sample, Parameter(type=name), "")[0] for name, kind in all_types().items() if kind.sample]
_SCALARS: tuple[Any, ...] = ("text", *_TYPED, 7.0, Path("file"), "", [])
_MOST_CALLS = 20_000
_SPELLING_FIELDS = ("option", "counted", "short", "flags", "switches")
_WORD_FIELDS = ("bare", "attached", "greedy", "separator", "passthrough", "ignore_case")


def compare_dispatch(here: Location, old: Command, new: Command, pairs: Mapping[int, int]) -> None:
    """Forms are tried with none and with all of their `env` variables set, ignoring the real environment."""
    unreported = dict(sorted(pairs.items()))
    needs_env = any(p.env and p.required for command in (old, new) for p in parameters_of(command))
    for env_set in (False, True) if needs_env else (False,):
        shapes = [[f.signature and tuple(_shape(p, env_set) for p in f.signature) for f in c.forms] for c in (old, new)]
        if len(new.forms) < 2 or (shapes[0] == shapes[1] and all(i == j for i, j in pairs.items())):
            continue
        before, after = ([SignatureIndex(shape) for shape in side] for side in shapes)
        calls = _SampleCalls(before, after)
        for index, successor in list(unreported.items()):
            form = here.in_form(old.forms[index])
            for count, call in enumerate(calls.of(before[index], after[successor])):
                winner = winning_signature(after, call)
                if count == _MOST_CALLS:
                    form.add("dispatch-unproven", "forms")
                elif winner not in (None, after[successor]) and winning_signature(before, call) is before[index]:
                    taker = here.in_form(new.forms[after.index(winner)]).form
                    form.add("dispatch-changed", "forms", _shown(old.name, call), taker)
                else:
                    continue
                del unreported[index]
                break


class _SampleCalls:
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
        for ways in product(*(self._option_words(parameter, rivals) for parameter in given)):
            slots = [p for p, words in zip(given, ways, strict=True) if not (words or p.option)]
            pools = [_fitting(self._words, slot.items or slot) for slot in slots]
            if signature.is_free or any(slot.items for slot in slots):
                pool = [word for word in self._words if signature.is_free or any(word in each for each in pools)]
                pools = [pool] * max_count
            options = [word for words in ways for word in words]
            for words in _prefixes(pools):
                yield [*words, *options]
                if words and options:  # A switch in one form may take a value in another.
                    yield [*options, *words]
        known = {name for rival in rivals for name in rival.by_name}
        named = [[*([None] * (not p.required)), *_fitting(self._values, p) * (p.name in known)] for p in given]
        for chosen in product(*named):
            yield Arguments(named={p.name: value for p, value in zip(given, chosen, strict=True) if value is not None})
        pools = [_fitting(self._values, parameter) for parameter in signature.positional]
        for values in _prefixes([self._values] * max_count if signature.is_free else pools):
            yield Arguments(positional=values)

    def _option_words(self, parameter: Parameter, rivals: list[SignatureIndex]) -> list[list[str]]:
        """The ways to pass a parameter as an option that a rival form also has; `[]` means no option."""
        ways: list[list[str]] = [] if parameter.option and parameter.required else [[]]
        option = option_of(parameter)
        long = next((flag for flag in option.flags if flag.startswith("--")), "")
        for spelling in (*option.flags, *option.switches):
            owners = [rival.options[spelling].parameter for rival in rivals if spelling in rival.options]
            if any(spelling == long or owner.name != parameter.name for owner in owners):
                ways += [[spelling]] * (option.arity != ONE_WORD or spelling in option.switches)
                if option.width > 1 or type_of(parameter).python_type is dict:
                    ways.append([spelling, *type_of(parameter).sample_words(parameter, _sample_word)])
                words = _fitting(self._words, parameter.items or parameter)
                ways += [[f"{spelling}={word}"] if spelling == long else [spelling, word] for word in words]
                ways += [[spelling, word] for word in words if spelling == long and any(map(is_flag, owners))]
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

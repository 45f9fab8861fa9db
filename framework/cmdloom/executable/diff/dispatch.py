"""Finding a call that now goes to another form, by running the real dispatcher."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from cmdloom.executable.diff.calls import SampleCalls
from cmdloom.executable.diff.changes import Change, Location
from cmdloom.executable.diff.forms import form_location
from cmdloom.model.records import Command, Parameter, parameters_of
from cmdloom.parsing.matching import Arguments, winning_signature
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.types.values import as_text

_MOST_CALLS = 20_000
_READING_FIELDS = (
    "short",
    "flags",
    "switches",
    "bare",
    "attached",
    "greedy",
    "separator",
    "passthrough",
    "ignore_case",
)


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
        option=parameter.option,
        counted=parameter.counted,
        **{field: getattr(parameter, field) for field in _READING_FIELDS},
    )


def _shown(name: str, call: Arguments | list[str]) -> str:
    if isinstance(call, list):
        return " ".join([f"/{name}", *call])
    return f"{name} {as_text(call.named or call.positional)}"

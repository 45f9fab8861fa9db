"""Finding a call that goes to another form than it did, by asking the dispatcher itself."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from cmdloom.model.records import Command, Parameter, parameters_of
from cmdloom.model.values import as_text
from cmdloom.runtime.dispatch import Arguments, winning_plan
from cmdloom.runtime.plans import Plan
from cmdloom.tool.diff.calls import Calls
from cmdloom.tool.diff.changes import Change, Site
from cmdloom.tool.diff.forms import form_site

_MOST_CALLS = 20_000


def compare_dispatch(site: Site, old: Command, new: Command, pairs: Mapping[int, int]) -> Iterator[Change]:
    """Forms are tried with none of their `env` variables set and with all, whatever this process has."""
    found: dict[str | None, Change] = {}
    for filled in (False, True)[: 1 + any(p.env and p.required for c in (old, new) for p in parameters_of(c))]:
        for change in _compare(site, old, new, pairs, filled):
            found.setdefault(change.site.form, change)
    yield from found.values()


def _compare(site: Site, old: Command, new: Command, pairs: Mapping[int, int], filled: bool) -> Iterator[Change]:
    before, after = _plans(old, filled), _plans(new, filled)
    if len(after) < 2 or (_shapes(before) == _shapes(after) and all(i == j for i, j in pairs.items())):
        return
    calls = Calls(before, after)
    for index, successor in sorted(pairs.items()):
        here, pending = form_site(site, old.forms[index]), calls.of(before[index], after[successor])
        for call in islice(pending, _MOST_CALLS):
            winner = winning_plan(after, call)
            if winner not in (None, after[successor]) and winning_plan(before, call) is before[index]:
                taker = form_site(site, new.forms[after.index(winner)]).form
                yield here.change("dispatch-changed", "forms", _shown(old.name, call), taker)
                break
        else:
            if next(pending, None) is not None:
                yield here.change("dispatch-unproven", "forms")


def _plans(command: Command, filled: bool) -> list[Plan]:
    return [Plan(form.signature and tuple(_shape(p, filled) for p in form.signature)) for form in command.forms]


def _shapes(plans: Sequence[Plan]) -> list[object]:
    return [(plan.is_free, plan.parameters) for plan in plans]


def _shape(parameter: Parameter, filled: bool = False) -> Parameter:
    """What dispatch goes by. Limits are checked on the winner, so they are no part of it."""
    return Parameter(
        name=parameter.name,
        type=parameter.type,
        enum=parameter.enum,
        items=parameter.items and _shape(parameter.items),
        fields=parameter.fields and tuple(map(_shape, parameter.fields)),
        optional=not parameter.required or (filled and bool(parameter.env)),
        option=parameter.option,
        counted=parameter.counted,
        short=parameter.short,
    )


def _shown(name: str, call: Arguments) -> str:
    if call.words is not None:
        return " ".join([f"/{name}", *call.words])
    return f"{name} {as_text(call.named or call.positional)}"

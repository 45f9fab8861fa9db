"""Which memory keys a command or a flow needs, and what it leaves of them, worked out from the specs alone."""

from functools import reduce
from typing import NamedTuple

from cmdloom.model.flows import Find
from cmdloom.model.records import Command, Flow, Place, place_of


class Need(NamedTuple):
    """The command that reads a key, and the step that leads to it."""

    reader: str
    place: Place


class Fate(NamedTuple):
    """A key is `there`; may be `gone`, by the command `name`; or is `as` the key `name` was at the start."""

    kind: str
    name: str = ""


class Loss(NamedTuple):
    key: str
    need: Need
    remover: str


_THERE = Fate("there")


class Effect(NamedTuple):
    needs: dict[str, Need]
    """The keys that must be in memory at the start."""
    fates: dict[str, Fate]
    losses: tuple[Loss, ...] = ()
    """The keys that a step needs after an earlier one may have taken them away."""

    def fate(self, key: str) -> Fate:
        return self.fates.get(key, Fate("as", key))


class Effects:
    """Works out each named flow once."""

    def __init__(self, find: Find) -> None:
        self._find = find
        self._known: dict[str, Effect] = {}

    def of(self, command: Command) -> Effect:
        if command.name not in self._known:
            self._known[command.name] = Effect({}, {})  # What a flow that contains itself meets.
            self._known[command.name] = self._of_flow(command.flow) if command.flow else _declared(command)
        return self._known[command.name]

    def _of_flow(self, flow: Flow) -> Effect:
        if flow.kind == "command":
            command = self._find(flow.command)
            needs, fates, _ = self.of(command) if command else Effect({}, {})
            return Effect({key: need._replace(place=place_of(flow)) for key, need in needs.items()}, fates)
        steps = [self._of_flow(step) for step in flow.steps]
        if flow.kind == "decision":
            return _either(steps)
        return reduce(_then, steps * min(flow.times, 2), Effect({}, {}))


def _declared(command: Command) -> Effect:
    needs = dict.fromkeys(command.input_keys.values(), Need(command.name, place_of(command)))
    ran = Effect(needs, dict.fromkeys([*needs, *command.output_keys.values()], _THERE))
    gone, renames = Fate("gone", command.name), command.renamed_keys
    renamed = Effect({}, dict.fromkeys(renames, gone) | {new: Fate("as", old) for old, new in renames.items()})
    return reduce(_then, [ran, renamed, Effect({}, dict.fromkeys(command.deleted_keys, gone))])


def _then(first: Effect, second: Effect) -> Effect:
    needs, fates, losses = dict(first.needs), dict(first.fates), [*first.losses, *second.losses]
    for key, need in second.needs.items():
        fate = first.fate(key)
        if fate.kind == "gone":
            losses.append(Loss(key, need, fate.name))
        elif fate.kind == "as":
            needs.setdefault(fate.name, need)
    for key, fate in second.fates.items():
        if fate.kind != "as":
            fates[key] = fate
        elif first.fate(key) != _THERE and (source := first.fate(fate.name)).kind != "gone":
            fates[key] = source  # A rename takes nothing from the entries that had the new key already.
    return Effect(needs, fates, tuple(dict.fromkeys(losses)))


def _either(branches: list[Effect]) -> Effect:
    """The model may choose any branch, so the worst of them counts."""
    needs = {key: need for branch in branches for key, need in branch.needs.items()}
    fates = {}
    for key in dict.fromkeys(key for branch in branches for key in branch.fates):
        fates[key] = min((branch.fate(key) for branch in branches), key=lambda f: ("gone", "as", "there").index(f.kind))
    return Effect(needs, fates, tuple(loss for branch in branches for loss in branch.losses))

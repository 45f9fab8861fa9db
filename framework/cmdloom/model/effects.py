"""The memory keys that a command or flow needs and changes, computed from the specs."""

from functools import reduce
from typing import NamedTuple

from cmdloom.model.flows import Find
from cmdloom.model.records import Command, Flow, Place, place_of


class Need(NamedTuple):
    """The command that reads a key, and the step that leads to it."""

    reader: str
    place: Place


class KeyState(NamedTuple):
    """A key's `kind`: `there`, possibly `gone` (removed by command `name`), or `as` key `name` was at the start."""

    kind: str
    name: str = ""


class Loss(NamedTuple):
    key: str
    need: Need
    remover: str


_THERE = KeyState("there")


class Effect(NamedTuple):
    needs: dict[str, Need]
    """The keys that must be in memory at the start."""
    states: dict[str, KeyState]
    losses: tuple[Loss, ...] = ()
    """Keys that a step needs but an earlier step may have removed."""

    def state(self, key: str) -> KeyState:
        return self.states.get(key, KeyState("as", key))


class Effects:
    """Computes each named flow's effect once."""

    def __init__(self, find: Find) -> None:
        self._find = find
        self._known: dict[str, Effect] = {}

    def of(self, command: Command) -> Effect:
        if command.name not in self._known:
            self._known[command.name] = Effect({}, {})  # Stops recursion in a cyclic flow.
            self._known[command.name] = self._of_flow(command.flow) if command.flow else _declared(command)
        return self._known[command.name]

    def _of_flow(self, flow: Flow) -> Effect:
        if flow.kind == "command":
            command = self._find(flow.command)
            needs, states, _ = self.of(command) if command else Effect({}, {})
            return Effect({key: need._replace(place=place_of(flow)) for key, need in needs.items()}, states)
        steps = [self._of_flow(step) for step in flow.steps]
        if flow.kind == "decision":
            return _either(steps)
        return reduce(_then, steps * min(flow.times, 2), Effect({}, {}))


def _declared(command: Command) -> Effect:
    needs = dict.fromkeys(command.input_keys.values(), Need(command.name, place_of(command)))
    ran = Effect(needs, dict.fromkeys([*needs, *command.output_keys.values()], _THERE))
    gone, renames = KeyState("gone", command.name), command.renamed_keys
    renamed = Effect({}, dict.fromkeys(renames, gone) | {new: KeyState("as", old) for old, new in renames.items()})
    return reduce(_then, [ran, renamed, Effect({}, dict.fromkeys(command.deleted_keys, gone))])


def _then(first: Effect, second: Effect) -> Effect:
    needs, states, losses = dict(first.needs), dict(first.states), [*first.losses, *second.losses]
    for key, need in second.needs.items():
        state = first.state(key)
        if state.kind == "gone":
            losses.append(Loss(key, need, state.name))
        elif state.kind == "as":
            needs.setdefault(state.name, need)
    for key, state in second.states.items():
        if state.kind != "as":
            states[key] = state
        elif first.state(key) != _THERE and (source := first.state(state.name)).kind != "gone":
            states[key] = source  # A rename keeps the entries that already had the new key.
    return Effect(needs, states, tuple(dict.fromkeys(losses)))


def _either(branches: list[Effect]) -> Effect:
    """The model may choose any branch, so the worst of them counts."""
    needs = {key: need for branch in branches for key, need in branch.needs.items()}
    states = {}
    for key in dict.fromkeys(key for branch in branches for key in branch.states):
        states[key] = min(
            (branch.state(key) for branch in branches), key=lambda f: ("gone", "as", "there").index(f.kind)
        )
    return Effect(needs, states, tuple(loss for branch in branches for loss in branch.losses))

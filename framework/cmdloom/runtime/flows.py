"""What a flow runs, how risky it is, and which memory keys it needs and changes."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

from cmdloom.runtime.model import DESTRUCTIVE, NON_DESTRUCTIVE, Command, Flow, Place, place_of, replace

Find = Callable[[str], Command | None]
"""Gives the command for a name or an alias."""

RISKS: dict[str, object] = {"severity": DESTRUCTIVE, "read_only": False, "available_for_agent": False}
"""The fields that a flow inherits, each with its risky value. One step with that value is enough."""


def named_steps(flow: Flow) -> Iterator[Flow]:
    """The steps that name a command, in inline flows too."""
    if flow.kind == "command":
        yield flow
    for step in flow.steps:
        yield from named_steps(step)


def asks_model(flow: Flow) -> bool:
    """Whether the flow itself, or one written inside it, leaves a choice to the model."""
    return flow.kind == "decision" or (flow.early_break and flow.times > 1) or any(map(asks_model, flow.steps))


def reached(flow: Flow, find: Find) -> dict[str, Command | None]:
    """Every command that a flow may run, through other flows too; None for a step that names none."""
    found: dict[str, Command | None] = {}
    pending = [flow]
    while pending:
        for step in named_steps(pending.pop()):
            command = find(step.command)
            name = command.name if command else step.command
            if name not in found and command and command.flow:
                pending.append(command.flow)
            found[name] = command
    return found


def has_risk(command: Command, field: str) -> bool:
    """A flow has its own risk only if its spec declares it."""
    if command.flow and field not in command._places:
        return field == "read_only" and has_risk(command, "severity")
    return bool(getattr(command, field) == RISKS[field])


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
_WORST_FIRST = ("gone", "as", "there")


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
    keys = dict.fromkeys(key for branch in branches for key in branch.states)
    states = {key: min((b.state(key) for b in branches), key=lambda s: _WORST_FIRST.index(s.kind)) for key in keys}
    return Effect(needs, states, tuple(loss for branch in branches for loss in branch.losses))


class Reach(NamedTuple):
    cycle: str
    """The same for flows that contain each other."""
    depth: int
    """The deepest nesting of flows, named or inline."""
    risky_steps: dict[str, str]
    """For each of `RISKS`, a step at any depth that has it."""
    has_all_steps: bool
    """Every step names a command."""


class FlowGraph:
    def __init__(self, find: Find) -> None:
        self._find = find
        self._known: dict[str, Reach] = {}

    def reach(self, command: Command) -> Reach:
        if command.name not in self._known:
            for cycle in self._cycles(command):
                self._known |= dict.fromkeys((member.name for member in cycle), self._reach_of(cycle))
        return self._known[command.name]

    def with_risks_of_steps(self, command: Command) -> Command:
        """A missing step counts as having every risk."""
        reach = self.reach(command)
        destructive, changes, withheld = (
            has_risk(command, field) or field in reach.risky_steps or not reach.has_all_steps for field in RISKS
        )
        severity = DESTRUCTIVE if destructive else NON_DESTRUCTIVE
        return replace(command, severity=severity, read_only=not changes, available_for_agent=not withheld)

    def _steps(self, command: Command) -> Iterator[Command]:
        return filter(None, (self._find(step.command) for step in (named_steps(command.flow) if command.flow else ())))

    def _cycles(self, start: Command) -> Iterator[list[Command]]:
        """The strongly connected components, innermost first, by the path-based algorithm."""
        waiting, index, bounds, path = [start], {start.name: 0}, [0], [(start, self._steps(start))]
        while path:
            command, steps = path[-1]
            step = next((step for step in steps if step.name not in self._known), None)
            if step is None:
                path.pop()
                if bounds[-1] == index[command.name]:
                    yield waiting[bounds[-1] :]
                    del waiting[bounds.pop() :]
            elif step.name in index:
                while bounds[-1] > index[step.name]:
                    bounds.pop()
            else:
                index[step.name] = len(waiting)
                bounds.append(len(waiting))
                waiting.append(step)
                path.append((step, self._steps(step)))

    def _reach_of(self, cycle: list[Command]) -> Reach:
        flows = [member.flow for member in cycle if member.flow]
        steps = [self._find(step.command) for flow in flows for step in named_steps(flow)]
        risky_steps: dict[str, str] = {}
        has_all_steps = all(steps)
        for step in filter(None, steps):
            risky_steps = {field: step.name for field in RISKS if has_risk(step, field)} | risky_steps
            if inner := self._known.get(step.name):
                risky_steps, has_all_steps = inner.risky_steps | risky_steps, has_all_steps and inner.has_all_steps
        return Reach(cycle[0].name, sum(map(self._depth, flows)), risky_steps, has_all_steps)

    def _depth(self, flow: Flow) -> int:
        if flow.kind != "command":
            return 1 + max(map(self._depth, flow.steps), default=0)
        step = self._find(flow.command)
        return self._known[step.name].depth if step and step.name in self._known else 0

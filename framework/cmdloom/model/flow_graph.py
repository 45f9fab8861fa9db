"""What each flow reaches through other flows, computed once and without recursion."""

from collections.abc import Iterator
from typing import NamedTuple

from cmdloom.model.flows import RISKS, Find, has_risk, named_steps
from cmdloom.model.frozen import replace
from cmdloom.model.records import DESTRUCTIVE, NON_DESTRUCTIVE, Command, Flow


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

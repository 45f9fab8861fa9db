"""What each flow reaches through other flows, computed once and without recursion."""

from collections.abc import Iterator
from typing import NamedTuple

from cmdloom.model.flows import RISKS, Find, has_risk, named_steps
from cmdloom.model.frozen import replace
from cmdloom.model.records import DESTRUCTIVE, NON_DESTRUCTIVE, Command, Flow


class Reach(NamedTuple):
    ring: str
    """The same for flows that contain each other."""
    depth: int
    """The deepest nesting of flows, named or inline."""
    culprits: dict[str, str]
    """For each of `RISKS`, a step at any depth that has it."""
    is_whole: bool
    """Every step names a command."""


class FlowGraph:
    def __init__(self, find: Find) -> None:
        self._find = find
        self._known: dict[str, Reach] = {}

    def reach(self, command: Command) -> Reach:
        if command.name not in self._known:
            for ring in self._rings(command):
                self._known |= dict.fromkeys((member.name for member in ring), self._reach_of(ring))
        return self._known[command.name]

    def with_risks_of_steps(self, command: Command) -> Command:
        """A missing step counts as having every risk."""
        reach = self.reach(command)
        destructive, changes, withheld = (
            has_risk(command, field) or field in reach.culprits or not reach.is_whole for field in RISKS
        )
        severity = DESTRUCTIVE if destructive else NON_DESTRUCTIVE
        return replace(command, severity=severity, read_only=not changes, available_for_agent=not withheld)

    def _steps(self, command: Command) -> Iterator[Command]:
        return filter(None, (self._find(step.command) for step in (named_steps(command.flow) if command.flow else ())))

    def _rings(self, start: Command) -> Iterator[list[Command]]:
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

    def _reach_of(self, ring: list[Command]) -> Reach:
        flows = [member.flow for member in ring if member.flow]
        steps = [self._find(step.command) for flow in flows for step in named_steps(flow)]
        culprits: dict[str, str] = {}
        is_whole = all(steps)
        for step in filter(None, steps):
            culprits = {field: step.name for field in RISKS if has_risk(step, field)} | culprits
            if inner := self._known.get(step.name):
                culprits, is_whole = inner.culprits | culprits, is_whole and inner.is_whole
        return Reach(ring[0].name, sum(map(self._depth, flows)), culprits, is_whole)

    def _depth(self, flow: Flow) -> int:
        if flow.kind != "command":
            return 1 + max(map(self._depth, flow.steps), default=0)
        step = self._find(flow.command)
        return self._known[step.name].depth if step and step.name in self._known else 0

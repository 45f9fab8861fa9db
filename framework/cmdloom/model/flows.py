"""A flow's steps and risks."""

from collections.abc import Callable, Iterator

from cmdloom.model.records import DESTRUCTIVE, Command, Flow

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

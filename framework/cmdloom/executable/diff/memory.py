"""Comparing what two versions of a command do to a memory."""

from collections.abc import Iterator

from cmdloom.executable.diff.changes import Change, Location
from cmdloom.model.effects import Effects
from cmdloom.model.flows import Find
from cmdloom.model.records import Command, Flow


def compare_memory(location: Location, old: Command, new: Command, before: Find, after: Find) -> Iterator[Change]:
    code = "behavior-changed" if new.uses_memory else "field-changed"
    yield from location.value("uses_memory", old.uses_memory, new.uses_memory, code)
    needed, needs = (set(Effects(find).of(command).needs) for command, find in ((old, before), (new, after)))
    yield from location.value("input_keys", needed, needs, "field-changed" if needs <= needed else "behavior-changed")
    stored, stores = set(old.output_keys.values()), set(new.output_keys.values())
    yield from location.value(
        "output_keys", stored, stores, "field-changed" if stores >= stored else "behavior-changed"
    )
    yield from location.value("renamed_keys", old.renamed_keys, new.renamed_keys, "behavior-changed")
    yield from location.value("deleted_keys", set(old.deleted_keys), set(new.deleted_keys), "behavior-changed")
    templates = (set(command.required_prompt_templates.values()) for command in (old, new))
    yield from location.value("required_prompt_templates", next(templates), next(templates))
    yield from location.value("flow", old.flow and _as_written(old.flow), new.flow and _as_written(new.flow))


def _as_written(flow: Flow) -> object:
    steps = [_as_written(step) for step in flow.steps]
    if flow.kind == "loop":
        return {"loop": {"step": steps[0], "times": flow.times, "early_break": flow.early_break}}
    return flow.command or {flow.kind: steps}

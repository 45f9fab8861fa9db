"""Comparing what two versions of a command do to a memory."""

from collections.abc import Iterator

from cmdloom.model.effects import Effects
from cmdloom.model.flows import Find
from cmdloom.model.records import Command, Flow
from cmdloom.tool.diff.changes import Change, Site


def compare_memory(site: Site, old: Command, new: Command, before: Find, after: Find) -> Iterator[Change]:
    code = "behavior-changed" if new.uses_memory else "field-changed"
    yield from site.value("uses_memory", old.uses_memory, new.uses_memory, code)
    needed, needs = (set(Effects(find).of(command).needs) for command, find in ((old, before), (new, after)))
    yield from site.value("input_keys", needed, needs, "field-changed" if needs <= needed else "behavior-changed")
    stored, stores = set(old.output_keys.values()), set(new.output_keys.values())
    yield from site.value("output_keys", stored, stores, "field-changed" if stores >= stored else "behavior-changed")
    yield from site.value("renamed_keys", old.renamed_keys, new.renamed_keys, "behavior-changed")
    yield from site.value("deleted_keys", set(old.deleted_keys), set(new.deleted_keys), "behavior-changed")
    templates = (set(command.required_prompt_templates.values()) for command in (old, new))
    yield from site.value("required_prompt_templates", next(templates), next(templates))
    yield from site.value("flow", old.flow and _as_written(old.flow), new.flow and _as_written(new.flow))


def _as_written(flow: Flow) -> object:
    steps = [_as_written(step) for step in flow.steps]
    if flow.kind == "loop":
        return {"loop": {"step": steps[0], "times": flow.times, "early_break": flow.early_break}}
    return flow.command or {flow.kind: steps}

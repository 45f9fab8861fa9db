"""Comparing two versions of a command."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

from cmdloom.compiler.schema import COMMAND
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.flows import Effects, Find
from cmdloom.runtime.model import DESTRUCTIVE, Command, Flow, Form, parameters_of
from cmdloom.runtime.tokens import OptionTable, SignatureIndex
from cmdloom.tools.diffing.changes import Change, Location, breaking_if, same
from cmdloom.tools.diffing.dispatch import compare_dispatch
from cmdloom.tools.diffing.forms import compare_forms, form_location, pair_forms


class Version:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._index = engine.index
        self.find = self._index.find
        self.shared_options = engine.tree.root.shared.options

    @cached_property
    def for_agents(self) -> set[str]:
        """The commands that are available to agents and link only to such commands."""
        index = self._index
        names = {name for name in index if index[name].available_for_agent and not index.is_builtin(name)}
        while unavailable := {name for name in names if not self._links_available(index[name], names)}:
            names -= unavailable
        return names

    def _links_available(self, command: Command, offered: set[str]) -> bool:
        """An unknown name may belong to a plugin."""
        targets = map(self._index.resolve, command.links)
        return all(name in offered if name else self._engine.manifest.plugins for name in targets)

    def handler(self, command: Command, form: Form) -> str:
        module = self._index.suite_of(command.name).suite.handlers
        return f"{module}:{form.handler}" if module and ":" not in form.handler else form.handler


def compare_commands(
    location: Location, old: Command, new: Command, before: Version, after: Version
) -> Iterator[Change]:
    yield from _agent_fields(location, old, new, before, after)
    yield from location.fields(COMMAND, old, new)
    yield from _memory(location, old, new, before.find, after.find)
    yield from _examples(location, old, new)
    yield from _exclusive(location, old, new)
    yield from _require_one(location, old, new)
    yield from _shadowing(location, old, new, before.shared_options)
    pairs = pair_forms(old.forms, new.forms)
    for index, form in enumerate(old.forms):
        if index not in pairs:
            yield form_location(location, form).change("form-removed")
            continue
        successor, here = new.forms[pairs[index]], form_location(location, form) if old.forms[1:] else location
        yield from here.value("handler", before.handler(old, form), after.handler(new, successor))
        yield from compare_forms(here, form, successor)
    for index, form in enumerate(new.forms):
        if index not in pairs.values():
            yield form_location(location, form).change("form-added")
    yield from compare_dispatch(location, old, new, pairs)


def _agent_fields(location: Location, old: Command, new: Command, before: Version, after: Version) -> Iterator[Change]:
    """The fields that an agent's call policy uses."""
    code = "became-destructive" if new.severity == DESTRUCTIVE else "field-changed"
    yield from location.value("severity", old.severity, new.severity, code)
    was_offered = old.name in before.for_agents
    if was_offered and new.name not in after.for_agents:
        yield location.change("withdrawn-from-agents", "links" if new.available_for_agent else "available_for_agent")
    else:
        yield from location.value("available_for_agent", old.available_for_agent, new.available_for_agent)
    yield from location.value("batch", old.batch, new.batch, breaking_if(was_offered and new.batch == "single"))
    is_shorter = new.timeout is not None and (old.timeout is None or new.timeout < old.timeout)
    yield from location.value("timeout", old.timeout, new.timeout, breaking_if(was_offered and is_shorter))
    yield from location.value("links", sorted(old.links), sorted(new.links))


def _examples(location: Location, old: Command, new: Command) -> Iterator[Change]:
    before, after = ([{"line": e.line, "result": e.result, "error": e.error} for e in c.examples] for c in (old, new))
    if not same(before, after):
        yield location.change("examples-changed", "examples", before, after)
        return
    for index, (was, now) in enumerate(zip(old.examples, new.examples, strict=True)):
        yield from location.text(f"examples[{index}].description", was.description, now.description)


def _require_one(location: Location, old: Command, new: Command) -> Iterator[Change]:
    """A list breaks no call if every old form already required one of its names."""
    before, after = ({frozenset(names) for names in command.require_one} for command in (old, new))
    required = [{p.name for p in form.signature or () if p.required} for form in old.forms]
    is_met = all(any(was <= names for was in before) or all(names & each for each in required) for names in after)
    if before != after:
        yield location.change(breaking_if(not is_met), "require_one", old.require_one, new.require_one)


def _exclusive(location: Location, old: Command, new: Command) -> Iterator[Change]:
    before, after = ({pair for names in c.exclusive for pair in combinations(sorted(names), 2)} for c in (old, new))
    together = [{parameter.name for parameter in form.signature or ()} for form in old.forms]
    refused = [pair for pair in sorted(after - before) if any(names.issuperset(pair) for names in together)]
    yield from (location.change("exclusive-added", "exclusive", new=pair) for pair in refused)
    if before != after and not refused:
        yield location.change("field-changed", "exclusive", old.exclusive, new.exclusive)


def _shadowing(location: Location, old: Command, new: Command, shared: OptionTable) -> Iterator[Change]:
    """After a command, its own option wins over the application's of the same spelling."""
    before, after = (SignatureIndex(tuple(parameters_of(command))).options for command in (old, new))
    taken = {
        after[spelling].parameter.name: spelling for spelling in after if spelling in shared and spelling not in before
    }
    for name, spelling in taken.items():
        yield location.inside(name).change("option-shadowed", "name", spelling, name)


def _memory(location: Location, old: Command, new: Command, before: Find, after: Find) -> Iterator[Change]:
    yield from location.value("uses_memory", old.uses_memory, new.uses_memory, breaking_if(new.uses_memory))
    needed, needs = (set(Effects(find).of(command).needs) for command, find in ((old, before), (new, after)))
    yield from location.value("input_keys", needed, needs, breaking_if(needs - needed))
    stored, stores = set(old.output_keys.values()), set(new.output_keys.values())
    yield from location.value("output_keys", stored, stores, breaking_if(stored - stores))
    yield from location.value("deleted_keys", set(old.deleted_keys), set(new.deleted_keys), "behavior-changed")
    templates = (set(command.required_prompt_templates.values()) for command in (old, new))
    yield from location.value("required_prompt_templates", next(templates), next(templates))
    yield from location.value("flow", old.flow and _as_written(old.flow), new.flow and _as_written(new.flow))


def _as_written(flow: Flow) -> object:
    steps = [_as_written(step) for step in flow.steps]
    if flow.kind == "loop":
        return {"loop": {"step": steps[0], "times": flow.times, "early_break": flow.early_break}}
    return flow.command or {flow.kind: steps}

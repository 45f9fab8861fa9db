"""Comparing two versions of a command, and of each of its forms."""

from collections.abc import Sequence
from itertools import combinations, product

from cmdloom.compiler.schema import BEHAVIOR, COMMAND, FORM, HARMLESS
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.flows import Effects
from cmdloom.runtime.model import DESTRUCTIVE, Command, Flow, Form, parameters_of
from cmdloom.runtime.tokens import OptionTable, SignatureIndex
from cmdloom.runtime.types import is_sequence
from cmdloom.runtime.usage import usage_part
from cmdloom.tools.diffing.changes import Location, breaking_if, same
from cmdloom.tools.diffing.dispatch import compare_dispatch
from cmdloom.tools.diffing.parameters import compare_results, compare_signatures


class Version:
    """One of the two projects."""

    def __init__(self, engine: Engine) -> None:
        self.manifest, self.tree, self.index = engine.manifest, engine.tree, engine.index
        self.commands = {name: self.index[name] for loaded in self.index.own for name in loaded.commands}
        self.for_agents = {name for name, command in self.commands.items() if command.available_for_agent}
        while unavailable := {name for name in self.for_agents if not self._has_available_links(name)}:
            self.for_agents -= unavailable

    def _has_available_links(self, name: str) -> bool:
        """An unknown name may belong to a plugin."""
        targets = map(self.index.resolve, self.commands[name].links)
        return all(target in self.for_agents if target else self.manifest.plugins for target in targets)

    def leads_to(self, name: str) -> str | None:
        """The command or group that a name calls. An alias also works through an alias of its group."""
        return node.name if (node := self.tree.find(name)) else None

    def handler(self, command: Command, form: Form) -> str:
        module = self.index.suite_of(command.name).suite.handlers
        return f"{module}:{form.handler}" if module and ":" not in form.handler else form.handler


def compare_commands(here: Location, old: Command, new: Command, before: Version, after: Version) -> None:
    _agent_fields(here, old, new, old.name in before.for_agents, new.name in after.for_agents)
    here.fields(COMMAND, old, new)
    _memory(here, old, new, before, after)
    _examples(here, old, new)
    _combinations(here, old, new)
    _shadowing(here, old, new, before.tree.root.shared.options)
    pairs = _paired_forms(old.forms, new.forms)
    for index, form in enumerate(old.forms):
        if index not in pairs:
            here.in_form(form).add("form-removed")
            continue
        successor, at_form = new.forms[pairs[index]], here.in_form(form) if old.forms[1:] else here
        at_form.value("handler", before.handler(old, form), after.handler(new, successor))
        _forms(at_form, form, successor)
    for index, form in enumerate(new.forms):
        if index not in pairs.values():
            here.in_form(form).add("form-added")
    compare_dispatch(here, old, new, pairs)


def _agent_fields(here: Location, old: Command, new: Command, was_offered: bool, is_offered: bool) -> None:
    """The fields that an agent's call policy uses."""
    code = "became-destructive" if new.severity == DESTRUCTIVE else HARMLESS
    here.value("severity", old.severity, new.severity, code)
    if was_offered and not is_offered:
        here.add("withdrawn-from-agents", "links" if new.available_for_agent else "available_for_agent")
    else:
        here.value("available_for_agent", old.available_for_agent, new.available_for_agent)
    here.value("batch", old.batch, new.batch, breaking_if(was_offered and new.batch == "single"))
    is_shorter = new.timeout is not None and (old.timeout is None or new.timeout < old.timeout)
    here.value("timeout", old.timeout, new.timeout, breaking_if(was_offered and is_shorter))
    here.value("links", sorted(old.links), sorted(new.links))


def _examples(here: Location, old: Command, new: Command) -> None:
    before, after = ([{"line": e.line, "result": e.result, "error": e.error} for e in c.examples] for c in (old, new))
    here.value("examples", before, after, "examples-changed")
    for index, (was, now) in enumerate(zip(old.examples, new.examples, strict=True) if same(before, after) else ()):
        here.text(f"examples[{index}].description", was.description, now.description)


def _combinations(here: Location, old: Command, new: Command) -> None:
    """`exclusive` and `require_one` break only a call that one of the old forms took."""
    forms = [{parameter.name: parameter for parameter in form.signature or ()} for form in old.forms]
    apart, now_apart = ({pair for each in c.exclusive for pair in combinations(sorted(each), 2)} for c in (old, new))
    refused = [pair for pair in sorted(now_apart - apart) if any(form.keys() >= set(pair) for form in forms)]
    for pair in refused:
        here.add("exclusive-added", "exclusive", new=pair)
    if apart != now_apart and not refused:
        here.add(HARMLESS, "exclusive", old.exclusive, new.exclusive)
    before, after = ({frozenset(names) for names in command.require_one} for command in (old, new))
    required = [{name for name in form if form[name].required} for form in forms]
    is_met = all(any(was <= names for was in before) or all(names & each for each in required) for names in after)
    if before != after:
        here.add(breaking_if(not is_met), "require_one", old.require_one, new.require_one)


def _shadowing(here: Location, old: Command, new: Command, shared: OptionTable) -> None:
    """After a command, its own option wins over the application's of the same spelling."""
    before, after = (SignatureIndex(tuple(parameters_of(command))).options for command in (old, new))
    taken = {after[flag].parameter.name: flag for flag in after if flag in shared and flag not in before}
    for name, flag in taken.items():
        here.inside(name).add("option-shadowed", "name", flag, name)


def _memory(here: Location, old: Command, new: Command, before: Version, after: Version) -> None:
    here.value("uses_memory", old.uses_memory, new.uses_memory, breaking_if(new.uses_memory))
    needed, needs = set(Effects(before.index.find).of(old).needs), set(Effects(after.index.find).of(new).needs)
    here.value("input_keys", needed, needs, breaking_if(needs - needed))
    stored, stores = set(old.output_keys.values()), set(new.output_keys.values())
    here.value("output_keys", stored, stores, breaking_if(stored - stores))
    here.value("deleted_keys", set(old.deleted_keys), set(new.deleted_keys), BEHAVIOR)
    used, uses = set(old.required_prompt_templates.values()), set(new.required_prompt_templates.values())
    here.value("required_prompt_templates", used, uses)
    here.value("flow", old.flow and _as_written(old.flow), new.flow and _as_written(new.flow))


def _as_written(flow: Flow) -> object:
    steps = [_as_written(step) for step in flow.steps]
    if flow.kind == "loop":
        return {"loop": {"step": steps[0], "times": flow.times, "early_break": flow.early_break}}
    return flow.command or {flow.kind: steps}


def _paired_forms(old: Sequence[Form], new: Sequence[Form]) -> dict[int, int]:
    """Map each surviving old form's index to its successor's. The most similar are paired first."""
    similarity = {(i, j): _similarity(old[i], new[j]) for i, j in product(range(len(old)), range(len(new)))}
    pairs: dict[int, int] = {}
    for i, j in sorted(similarity, key=similarity.__getitem__, reverse=True):
        is_related = any(similarity[i, j][:-1]) or len(old) == len(new) == 1
        stays_free = old[i].signature is not None or new[j].signature is None
        if is_related and stays_free and i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs


def _similarity(old: Form, new: Form) -> tuple[int, ...]:
    before, after = ([(p.name, p.type, p.items and p.items.type) for p in form.signature or ()] for form in (old, new))
    names, new_names = ({name for name, _, _ in shape} for shape in (before, after))
    is_same = before == after and (old.signature is None) == (new.signature is None)
    extends_old = names <= new_names and not any(p.required and p.name not in names for p in new.signature or ())
    shared = len(names & new_names), len(set(before) & set(after))
    return is_same, old.handler == new.handler, extends_old, *shared, -len(new_names - names)


def _forms(here: Location, old: Form, new: Form) -> None:
    before, after = SignatureIndex(old.signature), SignatureIndex(new.signature)
    if after.is_free and not before.is_free:
        here.in_form(new).add("form-added")
    compare_signatures(here, before.parameters, after.parameters)
    if _positions_changed(before, after):
        usages = (" ".join(map(usage_part, signature.positional)) for signature in (before, after))
        here.add("positions-changed", "signature", *usages)
    compare_results(here.inside("returns"), old.returns, new.returns)
    here.fields(FORM, old, new)


def _positions_changed(old: SignatureIndex, new: SignatureIndex) -> bool:
    """Whether a positional argument may go to another parameter. Removed ones are reported separately."""
    before = [parameter.name for parameter in old.positional if parameter.name in new.by_name]
    after = [parameter.name for parameter in new.positional]
    if after[: len(before)] != before:
        return True
    supplied = [[(p.required, bool(p.env or p.prompt)) for p in side.positional[: len(before)]] for side in (old, new)]
    if old.may_skip and len(before) == len(old.positional) and (supplied[0] != supplied[1] or len(after) > len(before)):
        return True  # In `[A] B`, a single word goes to B only while nothing else supplies B.
    lists = [(at, p) for at, p in enumerate(old.positional) if is_sequence(p) and p.name in before]
    # A list leaves a word for each parameter after it, but takes the first word anyway if it is required.
    relaxed = (at for at, p in lists if p.required and not new.by_name[p.name].required)
    has_spare = any(not later.required or later.env for at in relaxed for later in old.positional[at + 1 :])
    return bool(lists) and (len(after) > len(before) or has_spare)

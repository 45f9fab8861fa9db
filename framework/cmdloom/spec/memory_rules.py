"""The rules for memory keys and flows, which span suites."""

from collections.abc import Collection, Iterator, Sequence

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.flow_graph import FlowGraph
from cmdloom.model.flows import Find, has_risk, named_steps
from cmdloom.model.problems import HintBudget, Problem, problem_at
from cmdloom.model.records import Command, Flow, Form, Place, Suite, is_incomplete, place_of
from cmdloom.types.values import MAX_DEPTH, as_text

_Fault = tuple[Place, Message, Message | None]


def check_across(
    new: Sequence[Suite], every: Sequence[Suite], find: Find, names: Collection[str] | None
) -> Iterator[Problem]:
    """`names` lists all commands; None if an unreadable suite makes the list incomplete."""
    keys = {key for suite in every for key in suite.memory_keys}
    all_keys_known = names is not None and not any(is_incomplete(suite) for suite in every)
    graph, hints = FlowGraph(find), HintBudget()
    for suite in new:
        for command in suite.commands:
            faults = [*(_unlisted_keys(command, keys, hints) if all_keys_known else ())]
            if command.flow:
                faults += _steps(command, command.flow, find, names, graph, hints)
                faults += _understated(command, graph.reach(command).risky_steps)
            yield from (problem_at(suite.path, *fault) for fault in faults)


def _unlisted_keys(command: Command, listed: set[str], hints: HintBudget) -> Iterator[_Fault]:
    used = {
        "input_keys": command.input_keys.values(),
        "output_keys": command.output_keys.values(),
        "renamed_keys": [*command.renamed_keys, *command.renamed_keys.values()],
        "deleted_keys": command.deleted_keys,
    }
    for field, keys in used.items():
        for key in (key for key in keys if key not in listed):
            hint = hints.did_you_mean(key, listed)
            yield place_of(command, f"{field} {key}"), Message("rule.unlisted_key", key=quoted(key)), hint


def _steps(
    command: Command, flow: Flow, find: Find, names: Collection[str] | None, graph: FlowGraph, hints: HintBudget
) -> Iterator[_Fault]:
    reach, is_cyclic = graph.reach(command), False
    for step in named_steps(flow):
        target, place, name = find(step.command), place_of(step), quoted(step.command)
        if target is None:
            if names is not None:
                yield place, Message("rule.unknown_step", name=name), hints.did_you_mean(step.command, names)
        elif graph.reach(target).cycle == reach.cycle:
            is_cyclic = True
            yield place, Message("rule.flow_in_itself", name=quoted(command.name), step=name), None
        elif target.forms and all(map(_required, target.forms)):
            yield place, Message("rule.step_needs_arguments", name=name, names=_required(target.forms[0])), None
    if reach.depth > MAX_DEPTH and not is_cyclic:
        yield place_of(flow), Message("rule.flow_too_deep", name=quoted(command.name), limit=MAX_DEPTH), None


def _required(form: Form) -> list[str]:
    return [parameter.name for parameter in form.signature or () if parameter.required and not parameter.env]


def _understated(command: Command, risky_steps: dict[str, str]) -> Iterator[_Fault]:
    for field, risky_step in risky_steps.items():
        if field in command._places and not has_risk(command, field):
            what = Message(
                "rule.flow_too_safe", field=field, value=as_text(getattr(command, field)), step=quoted(risky_step)
            )
            yield place_of(command, field), what, Message("hint.flow_derives", field=field)

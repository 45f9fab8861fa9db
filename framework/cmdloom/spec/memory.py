"""A command's memory fields and its flow: from entries to records."""

from collections.abc import Iterator
from types import MappingProxyType
from typing import Any

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.records import Flow, Form, Parameter, Place, parameter_name, place_of
from cmdloom.spec.nodes import Node
from cmdloom.spec.schema import FLOW, MEMORY_FIELDS
from cmdloom.spec.source import ProblemCollector
from cmdloom.spec.structure import Entry
from cmdloom.spec.values import typed_value

_GIVE_ARGUMENTS = ("input_keys", "output_keys", "required_prompt_templates")
_TIMES = Parameter(type="integer", min=1)


def has_memory_fields(entry: Entry) -> bool:
    return any(entry.mentions(field) or field in entry.node.value for field in MEMORY_FIELDS)


def read_memory_fields(entry: Entry, forms: tuple[Form, ...], collector: ProblemCollector) -> dict[str, Any]:
    _check_argument_names(entry, forms, collector)
    fields: dict[str, Any] = {"uses_memory": True, "deleted_keys": tuple(dict.fromkeys(entry.get("deleted_keys", ())))}
    for field in _GIVE_ARGUMENTS:
        fields[field] = MappingProxyType({parameter_name(name): key for name, key in entry.get(field, {}).items()})
    return fields | {"renamed_keys": MappingProxyType(dict(entry.get("renamed_keys", {})))}


def memory_places(entry: Entry) -> dict[str, Place]:
    """Where each key and template is, under `<field> <value>`, and each argument, under `argument <name>`."""
    places = {f"deleted_keys {key}": entry.at_item("deleted_keys", key) for key in entry.get("deleted_keys", ())}
    for field in (*_GIVE_ARGUMENTS, "renamed_keys"):
        for name, value in entry.get(field, {}).items():
            label = f"{field} {name}" if field == "renamed_keys" else f"argument {parameter_name(name)}"
            places |= {label: entry[field].at(name), f"{field} {value}": entry[field].node.value[name].place}
    return places


def _check_argument_names(entry: Entry, forms: tuple[Form, ...], collector: ProblemCollector) -> None:
    owners = {}
    for parameter in (parameter for form in forms for parameter in form.signature or ()):
        owners[parameter.name] = "signature"
        if parameter.name == "agent":
            collector.error(place_of(parameter, "name"), Message("rule.agent_reserved"))
    for field in _GIVE_ARGUMENTS:
        for written in entry.get(field, ()):
            name, place = parameter_name(written), entry[field].at(written)
            if name in ("agent", "ctx"):
                collector.error(
                    place,
                    Message("rule.reserved", name=quoted(name)) if name == "ctx" else Message("rule.agent_reserved"),
                )
            elif name in owners:
                collector.error(place, Message("rule.argument_taken", name=quoted(name), field=owners[name]))
            owners.setdefault(name, field)


def read_flow_of(command: Entry, collector: ProblemCollector) -> Flow:
    for field in ("handler", "forms", *MEMORY_FIELDS):
        if field in command:
            collector.error(command.at_key(field), Message("rule.beside_flow", name=field))
    return _flow(command["flow"], collector) if "flow" in command else Flow(kind="sequence")


def _flow(entry: Entry, collector: ProblemCollector) -> Flow:
    """An invalid flow keeps its valid steps."""
    kinds = [kind for kind in FLOW.fields if kind in entry]
    if len(kinds) > 1 or not (kinds or entry.broken):
        collector.error(entry.at(""), Message("rule.flow_kind", names=list(FLOW.fields)))
    kind, places = next(iter(kinds), "sequence"), {"": entry.at("")}
    if kind == "loop":
        loop = entry[kind]
        return Flow(
            kind=kind,
            steps=(_step(loop["step"], loop.at("step"), collector),) if "step" in loop else (),
            times=("times" in loop and typed_value(loop["times"], _TIMES, "times", collector)) or 1,
            early_break=loop.get("early_break", False),
            _places=places,
        )
    if entry.get(kind) == [] and kind not in entry.broken:
        collector.error(entry.at(kind), Message("rule.empty", name=kind))
    nodes = iter(entry.node.value[kind].value if kind in entry else ())
    steps = (_step(step, _take_place(step, nodes), collector) for step in entry.get(kind, ()))
    return Flow(kind=kind, steps=tuple(steps), _places=places)


def _take_place(step: Entry | str, nodes: Iterator[Node]) -> Place:
    """Search in order: invalid items were dropped, and a command may appear twice."""
    return next(node.place for node in nodes if (step.node is node if isinstance(step, Entry) else step == node.value))


def _step(step: Entry | str, place: Place, collector: ProblemCollector) -> Flow:
    return (
        _flow(step, collector) if isinstance(step, Entry) else Flow(kind="command", command=step, _places={"": place})
    )

"""Commands and their forms: from entries to records, with the rules between their fields."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cmdloom.compiler.context import SpecContext, copied_fields, typed_value, written_value
from cmdloom.compiler.nodes import Node
from cmdloom.compiler.parameters import check_signature, read_parameter, read_signature, with_variables
from cmdloom.compiler.schema import FLOW, MEMORY_FIELDS
from cmdloom.compiler.structure import Entry
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import (
    DESTRUCTIVE,
    INCOMPLETE,
    NON_DESTRUCTIVE,
    Command,
    Example,
    Flow,
    Form,
    Parameter,
    Place,
    Text,
    default_handler,
    is_incomplete,
    parameter_name,
    place_of,
)
from cmdloom.runtime.source import ProblemCollector
from cmdloom.runtime.types import InvalidValue, convert

_GIVE_ARGUMENTS = ("input_keys", "output_keys", "required_prompt_templates")
_INHERITED = ("returns", "is_async")
"""A form has these of its command, unless it sets its own."""
_SECONDS = Parameter(type="number", min=0.001, max=1_000_000)
_TIMES = Parameter(type="integer", min=1)


def read_command(name: str, entry: Entry, context: SpecContext) -> Command:
    collector = context.collector
    fields = copied_fields(entry, context.catalogs) | _returns(entry, context)
    forms = tuple(_forms(name, entry, {key: fields[key] for key in _INHERITED if key in fields}, context))
    places = entry.places | alias_places(entry)
    fields["human_name"] = fields.get("human_name") or Text(plain=name)
    if "timeout" in entry:
        fields["timeout"] = typed_value(entry["timeout"], _SECONDS, "timeout", collector)
    if entry.get("read_only"):
        if entry.get("severity") == DESTRUCTIVE:
            collector.error(entry.at("severity"), Message("rule.read_only_destructive"))
        fields["severity"] = NON_DESTRUCTIVE
    if fields.get("confirm"):
        fields |= {"severity": DESTRUCTIVE, "read_only": False}
        places["severity"] = entry.at("confirm")
        if (fields["confirm"].plain or "").lower() in ("true", "false", "yes", "no"):
            collector.error(entry.at("confirm"), Message("rule.confirm_is_question", example="Delete {name}?"))
    if entry.get("unverified") and not entry.get("wrapped"):
        collector.error(entry.at_key("unverified"), Message("rule.moved_unverified"))
    if entry.get("wrapped"):
        _check_wrapped(entry, context)
    elif entry.mentions("flow"):
        fields["flow"] = _flow_of(entry, collector)
    elif _has_memory_fields(entry):
        _check_argument_names(entry, forms, collector)
        fields["uses_memory"] = True
        places |= _memory_places(entry)
    return Command(
        name=name,
        forms=forms,
        links=_links(name, entry, collector),
        exclusive=_name_lists("exclusive", entry, forms, collector),
        require_one=_name_lists("require_one", entry, forms, collector),
        examples=tuple(_example(example, _agreed_returns(forms), context) for example in entry.get("examples", ())),
        _places=places,
        **fields,
    )


def alias_places(entry: Entry) -> dict[str, Place]:
    """Where each alias of a command or a group is, under `aliases <alias>`."""
    return {f"aliases {alias}": entry.at_item("aliases", alias) for alias in entry.get("aliases", ())}


def _check_wrapped(entry: Entry, context: SpecContext) -> None:
    if not context.has_original:
        context.collector.error(entry.at_key("wrapped"), Message("rule.nothing_wrapped"))
    for field in ("handler", "forms", "flow", *MEMORY_FIELDS):
        if field in entry:
            context.collector.error(entry.at_key(field), Message("rule.not_with", field=field, other="wrapped: true"))


def _returns(entry: Entry, context: SpecContext) -> dict[str, Any]:
    return {"returns": read_parameter(entry["returns"], context)} if "returns" in entry else {}


def _forms(name: str, entry: Entry, inherited: dict[str, Any], context: SpecContext) -> Iterator[Form]:
    error = context.collector.error
    if not entry.mentions("forms"):
        yield _form(name, entry, entry, context, inherited)
        return
    for field in ("handler", "signature"):
        if field in entry and "forms" in entry:
            error(entry.at_key(field), Message("rule.beside_forms", name=field), Message("hint.into_form"))
    if entry.get("forms") == [] and "forms" not in entry.broken:
        error(entry.at("forms"), Message("rule.empty", name="forms"))
    seen: dict[object, Form] = {}
    for form_entry in entry.get("forms", ()):
        form_entry.broken |= entry.broken & {"async"}
        own = inherited | copied_fields(form_entry, context.catalogs) | _returns(form_entry, context)
        form = _form(name, form_entry, entry, context, own)
        twin = form if is_incomplete(form) else seen.setdefault(_identity(form), form)
        if twin is not form:
            error(form_entry.at(""), Message("rule.repeated_form", line=place_of(twin)[0]))
        yield form


def _form(name: str, entry: Entry, command: Entry, context: SpecContext, fields: dict[str, Any]) -> Form:
    known, is_flow = context.collector.count, command.mentions("flow")
    unwritten = () if is_flow or _has_memory_fields(command) else None
    signature = read_signature(entry["signature"], context) if "signature" in entry else unwritten
    for parameter in signature or ():
        if parameter.name == "ctx":
            context.collector.error(place_of(parameter, "name"), Message("rule.reserved", name=quoted("ctx")))
    if signature and context.collector.count == known and "signature" not in entry.broken:
        check_signature(signature, context.collector)
    if signature and context.env_prefix:
        signature = with_variables(signature, context.env_prefix, "" if name == context.main else name)
    places = dict(entry.places)
    if (
        entry.broken & {"signature", "async"}
        or command.broken & MEMORY_FIELDS.keys()
        or context.collector.count > known
    ):
        places[INCOMPLETE] = entry.at("")
    is_unknown = is_flow or command.get("wrapped") or "handler" in entry.broken or name in context.misnamed
    handler = entry.get("handler", "" if is_unknown else default_handler(name))
    return Form(handler=handler, signature=signature, _places=places, **fields)


def _identity(form: Form) -> object:
    if form.signature is None:
        return None
    return tuple((p.name, p.type, p.items and p.items.type) for p in form.signature)


def _links(name: str, entry: Entry, collector: ProblemCollector) -> tuple[str, ...]:
    written = entry.get("links", [])
    parts = written.split(",") if isinstance(written, str) else written
    links = tuple(dict.fromkeys(part.strip() for part in parts if part.strip()))
    if name in links:
        collector.error(entry.at_item("links", name), Message("rule.links_itself", name=quoted(name)))
    return links


def _name_lists(
    field: str, entry: Entry, forms: tuple[Form, ...], collector: ProblemCollector
) -> tuple[tuple[str, ...], ...]:
    groups = tuple(tuple(dict.fromkeys(map(parameter_name, names))) for names in entry.get(field, ()))
    if not groups or entry.broken & {field, "forms"} or any(is_incomplete(form) for form in forms):
        return groups
    known = {parameter.name for form in forms for parameter in form.signature or ()}
    required = [{parameter.name for parameter in form.signature or () if parameter.required} for form in forms]
    for names, node in zip(groups, entry.node.value[field].value, strict=True):
        if len(names) < 2:
            collector.error(node.place, Message("rule.list_needs_two", field=field))
        for item in node.value:
            if parameter_name(item.value) not in known:
                what = Message("rule.list_unknown", field=field, name=quoted(item.value))
                collector.error(item.place, what, collector.hints.did_you_mean(item.value, known))
        clashes = ([name for name in names if name in always] for always in required)
        for clash in (clash for clash in clashes if field == "exclusive" and len(clash) > 1):
            collector.error(node.place, Message("rule.exclusive_required", names=clash))
    return groups


def _example(entry: Entry, returns: Parameter | None, context: SpecContext) -> Example:
    if "result" in entry and "error" in entry:
        context.collector.error(entry.at_key("error"), Message("rule.result_and_error"))
    fields: dict[str, Any] = {"line": ""} | copied_fields(entry, context.catalogs)
    return Example(**fields, result=_result(entry, returns) if "result" in entry else None, _places=entry.places)


def _agreed_returns(forms: tuple[Form, ...]) -> Parameter | None:
    returns = forms[0].returns if forms else None
    return returns if returns and all(form.returns and form.returns.type == returns.type for form in forms) else None


def _result(entry: Entry, returns: Parameter | None) -> Any:
    """An expected result is read as the type that the forms return, if they agree on one and it fits."""
    if returns:
        with suppress(InvalidValue):
            return convert(written_value(entry["result"], returns), returns, "result")[0]
    return entry["result"].untyped()


def _has_memory_fields(entry: Entry) -> bool:
    return any(entry.mentions(field) or field in entry.node.value for field in MEMORY_FIELDS)


def _memory_places(entry: Entry) -> dict[str, Place]:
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
            if name == "agent":
                collector.error(place, Message("rule.agent_reserved"))
            elif name == "ctx":
                collector.error(place, Message("rule.reserved", name=quoted(name)))
            elif name in owners:
                collector.error(place, Message("rule.argument_taken", name=quoted(name), field=owners[name]))
            owners.setdefault(name, field)


def _flow_of(command: Entry, collector: ProblemCollector) -> Flow:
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
            early_break=loop.get("early_break", Flow.early_break),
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
    if isinstance(step, Entry):
        return _flow(step, collector)
    return Flow(kind="command", command=step, _places={"": place})

"""Commands and their forms: from entries to records, with the rules between their fields."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cmdloom.compiler.context import SpecContext, written_value
from cmdloom.compiler.nodes import Node
from cmdloom.compiler.parameters import read_inputs, read_parameter
from cmdloom.compiler.schema import FLOW, MEMORY_FIELDS
from cmdloom.compiler.structure import Entry
from cmdloom.runtime import model
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Command, Example, Flow, Form, Place, Text, parameter_name, place_of
from cmdloom.runtime.types import InvalidValue, convert

_GIVE_ARGUMENTS = ("input_keys", "output_keys", "required_prompt_templates")
_INHERITED = ("returns", "is_async")
"""A form has these of its command, unless it sets its own."""


def read_command(name: str, entry: Entry, context: SpecContext) -> Command:
    fields = _own_fields(entry, context)
    forms = tuple(_forms(name, entry, {key: fields[key] for key in _INHERITED if key in fields}, context))
    places = entry.places | entry.alias_places()
    fields.setdefault("human_name", Text(plain=name))
    if entry.get("read_only"):
        if entry.get("severity") == model.DESTRUCTIVE:
            context.error(entry.at("severity"), Message("rule.read_only_destructive"))
        fields["severity"] = model.NON_DESTRUCTIVE
    if fields.get("confirm"):
        fields |= {"severity": model.DESTRUCTIVE, "read_only": False}
        places["severity"] = entry.at("confirm")
        if (fields["confirm"].plain or "").lower() in ("true", "false", "yes", "no"):
            context.error(entry.at("confirm"), Message("rule.confirm_is_question", example="Delete {name}?"))
    if entry.get("unverified") and not entry.get("wrapped"):
        context.error(entry.at_key("unverified"), Message("rule.moved_unverified"))
    if entry.get("wrapped"):
        if not context.project.wraps:
            context.error(entry.at_key("wrapped"), Message("rule.nothing_wrapped"))
        for field in entry.keys() & {"handler", "forms", "flow", *MEMORY_FIELDS}:
            context.error(entry.at_key(field), Message("rule.not_with", field=field, other="wrapped: true"))
    elif entry.mentions("flow"):
        for field in entry.keys() & {"handler", "forms", *MEMORY_FIELDS}:
            context.error(entry.at_key(field), Message("rule.beside_flow", name=field))
        fields["flow"] = _flow(entry["flow"], context) if "flow" in entry else Flow(kind="sequence")
    elif _has_memory_fields(entry):
        _check_argument_names(entry, forms, context)
        fields["uses_memory"] = True
        places |= _memory_places(entry)
    return Command(
        name=name,
        forms=forms,
        links=_links(name, entry, context),
        exclusive=_name_lists("exclusive", entry, forms, context),
        require_one=_name_lists("require_one", entry, forms, context),
        examples=tuple(_example(example, forms, context) for example in entry.get("examples", ())),
        _places=places,
        **fields,
    )


def _own_fields(entry: Entry, context: SpecContext) -> dict[str, Any]:
    returns = {"returns": read_parameter(entry["returns"], context)} if "returns" in entry else {}
    return context.copied_fields(entry) | returns


def _forms(name: str, entry: Entry, inherited: dict[str, Any], context: SpecContext) -> Iterator[Form]:
    if not entry.mentions("forms"):
        yield _form(name, entry, entry, context, inherited)
        return
    for field in ("handler", "signature"):
        if field in entry and "forms" in entry:
            context.error(entry.at_key(field), Message("rule.beside_forms", name=field), Message("hint.into_form"))
    if entry.get("forms") == [] and "forms" not in entry.broken:
        context.error(entry.at("forms"), Message("rule.empty", name="forms"))
    seen: dict[object, Form] = {}
    for form_entry in entry.get("forms", ()):
        form_entry.broken |= entry.broken & {"async"}
        own = inherited | _own_fields(form_entry, context)
        form = _form(name, form_entry, entry, context, own)
        shape = tuple((p.name, p.type, p.items and p.items.type) for p in form.signature or ())
        twin = form if model.is_incomplete(form) else seen.setdefault((form.signature is None, shape), form)
        if twin is not form:
            context.error(form_entry.at(""), Message("rule.repeated_form", line=place_of(twin)[0]))
        yield form


def _form(name: str, entry: Entry, command: Entry, context: SpecContext, fields: dict[str, Any]) -> Form:
    known, is_flow = context.count, command.mentions("flow")
    signature = None
    if "signature" in entry or is_flow or _has_memory_fields(command):
        signature = read_inputs(entry, "signature", "" if name == context.project.main else name, context)
    is_broken = entry.broken & {"signature", "async"} or command.broken & MEMORY_FIELDS.keys() or context.count > known
    is_unknown = is_flow or command.get("wrapped") or "handler" in entry.broken or name in context.misnamed
    handler = entry.get("handler", "" if is_unknown else model.default_handler(name))
    return Form(handler=handler, signature=signature, _places=entry.marked_places(is_broken), **fields)


def _links(name: str, entry: Entry, context: SpecContext) -> tuple[str, ...]:
    written = entry.get("links", [])
    parts = written.split(",") if isinstance(written, str) else written
    links = tuple(dict.fromkeys(part.strip() for part in parts if part.strip()))
    if name in links:
        context.error(entry.at_item("links", name), Message("rule.links_itself", name=quoted(name)))
    return links


def _name_lists(field: str, entry: Entry, forms: tuple[Form, ...], context: SpecContext) -> tuple[tuple[str, ...], ...]:
    groups = tuple(tuple(dict.fromkeys(map(parameter_name, names))) for names in entry.get(field, ()))
    if not groups or entry.broken & {field, "forms"} or any(model.is_incomplete(form) for form in forms):
        return groups
    known = {parameter.name for form in forms for parameter in form.signature or ()}
    required = [{parameter.name for parameter in form.signature or () if parameter.required} for form in forms]
    for names, node in zip(groups, entry.node.value[field].value, strict=True):
        if len(names) < 2:
            context.error(node.place, Message("rule.list_needs_two", field=field))
        for item in node.value:
            if parameter_name(item.value) not in known:
                what = Message("rule.list_unknown", field=field, name=quoted(item.value))
                context.error(item.place, what, context.hints.did_you_mean(item.value, known))
        clashes = ([name for name in names if name in always] for always in required)
        for clash in (clash for clash in clashes if field == "exclusive" and len(clash) > 1):
            context.error(node.place, Message("rule.exclusive_required", names=clash))
    return groups


def _example(entry: Entry, forms: tuple[Form, ...], context: SpecContext) -> Example:
    if "result" in entry and "error" in entry:
        context.error(entry.at_key("error"), Message("rule.result_and_error"))
    fields: dict[str, Any] = {"line": ""} | context.copied_fields(entry)
    return Example(
        **fields, result=_result(entry["result"], forms) if "result" in entry else None, _places=entry.places
    )


def _result(node: Node, forms: tuple[Form, ...]) -> Any:
    """An expected result is read as the type that the forms return, if they agree on one and it fits."""
    returns = forms[0].returns if forms else None
    if returns and all(form.returns and form.returns.type == returns.type for form in forms):
        with suppress(InvalidValue):
            return convert(written_value(node, returns), returns, "result")[0]
    return node.untyped()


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


def _check_argument_names(entry: Entry, forms: tuple[Form, ...], context: SpecContext) -> None:
    owners = {}
    for parameter in (parameter for form in forms for parameter in form.signature or ()):
        owners[parameter.name] = "signature"
        if parameter.name == "agent":
            context.error(place_of(parameter, "name"), Message("rule.agent_reserved"))
    for field in _GIVE_ARGUMENTS:
        for written in entry.get(field, ()):
            name, place = parameter_name(written), entry[field].at(written)
            if name == "agent":
                context.error(place, Message("rule.agent_reserved"))
            elif name == "ctx":
                context.error(place, Message("rule.reserved", name=quoted(name)))
            elif name in owners:
                context.error(place, Message("rule.argument_taken", name=quoted(name), field=owners[name]))
            owners.setdefault(name, field)


def _flow(entry: Entry, context: SpecContext) -> Flow:
    """An invalid flow keeps its valid steps."""
    kinds = [kind for kind in FLOW.fields if kind in entry]
    if len(kinds) > 1 or not (kinds or entry.broken):
        context.error(entry.at(""), Message("rule.flow_kind", names=list(FLOW.fields)))
    kind, places = next(iter(kinds), "sequence"), {"": entry.at("")}
    if kind == "loop":
        loop = entry[kind]
        steps = [_step(loop["step"], loop.at("step"), context)] if "step" in loop else []
        return Flow(kind=kind, steps=tuple(steps), _places=places, **context.copied_fields(loop))
    if entry.get(kind) == [] and kind not in entry.broken:
        context.error(entry.at(kind), Message("rule.empty", name=kind))
    nodes, steps = iter(entry.node.value[kind].value if kind in entry else ()), []
    for step in entry.get(kind, ()):
        # Search in order: invalid items were dropped, and a command may appear twice.
        node = next(each for each in nodes if (step.node is each if isinstance(step, Entry) else step == each.value))
        steps.append(_step(step, node.place, context))
    return Flow(kind=kind, steps=tuple(steps), _places=places)


def _step(step: Entry | str, place: Place, context: SpecContext) -> Flow:
    return _flow(step, context) if isinstance(step, Entry) else Flow(kind="command", command=step, _places={"": place})

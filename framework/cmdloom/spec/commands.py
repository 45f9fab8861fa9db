"""Commands and their forms: from entries to records, with the rules between their fields."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.frozen import replace
from cmdloom.model.records import (
    DESTRUCTIVE,
    INCOMPLETE,
    NON_DESTRUCTIVE,
    Command,
    Example,
    Form,
    Parameter,
    Text,
    default_handler,
    is_incomplete,
    parameter_name,
    place_of,
)
from cmdloom.spec.context import SpecContext
from cmdloom.spec.memory import has_memory_fields, memory_places, read_flow_of, read_memory_fields
from cmdloom.spec.option_rules import check_signature, with_variables
from cmdloom.spec.parameters import read_parameter, read_signature
from cmdloom.spec.schema import MEMORY_FIELDS
from cmdloom.spec.source import ProblemCollector
from cmdloom.spec.structure import Entry
from cmdloom.spec.values import typed_value, written_value
from cmdloom.types.base import convert
from cmdloom.types.values import InvalidValue

_COPIED = ("read_only", "batch", "available_for_agent", "hidden", "wrapped")
_SECONDS = Parameter(type="number", min=0.001, max=1_000_000)


def read_command(name: str, entry: Entry, context: SpecContext) -> Command:
    shared = _shared_fields(entry, context)
    forms = tuple(_forms(name, entry, shared, context))
    returns = _agreed_returns(forms) if "examples" in entry else None
    aliases = tuple(dict.fromkeys(entry.get("aliases", ())))
    more: dict[str, Any] = {field: entry[field] for field in _COPIED if field in entry}
    more |= {field: context.text(entry, field) for field in ("deprecated", "section", "footer") if field in entry}
    places = entry.places | {f"aliases {alias}": entry.at_item("aliases", alias) for alias in aliases}
    if "timeout" in entry:
        more["timeout"] = typed_value(entry["timeout"], _SECONDS, "timeout", context.collector)
    if entry.get("wrapped"):
        _check_wrapped(entry, context)
    elif entry.mentions("flow"):
        more["flow"] = read_flow_of(entry, context.collector)
    elif has_memory_fields(entry):
        more |= read_memory_fields(entry, forms, context.collector)
        places |= memory_places(entry)
    return Command(
        name=name,
        human_name=context.text(entry, "human_name") or Text(plain=name),
        forms=forms,
        severity=_severity(entry, context.collector),
        links=_links(name, entry, context.collector),
        exclusive=_exclusive(entry, forms, context.collector),
        aliases=aliases,
        examples=tuple(_example(example, returns, context) for example in entry.get("examples", ())),
        _places=places,
        **shared,
        **more,
    )


def _check_wrapped(entry: Entry, context: SpecContext) -> None:
    if not context.has_original:
        context.collector.error(entry.at_key("wrapped"), Message("rule.nothing_wrapped"))
    for field in ("handler", "forms", "flow", *MEMORY_FIELDS):
        if field in entry:
            context.collector.error(entry.at_key(field), Message("rule.not_with", field=field, other="wrapped: true"))


def _shared_fields(entry: Entry, context: SpecContext) -> dict[str, Any]:
    """The fields that a command and a form may both have."""
    return {
        "description": context.text(entry, "description"),
        "llm_description": context.text(entry, "llm_description"),
        "returns": _returns(entry["returns"], context) if "returns" in entry else None,
        "is_async": entry.get("async", False),
    }


def _returns(entry: Entry, context: SpecContext) -> Parameter:
    return replace(read_parameter(entry, context), name=entry.get("name", ""))


def _forms(name: str, entry: Entry, shared: dict[str, Any], context: SpecContext) -> Iterator[Form]:
    """A form has its command's `returns` and `async` unless it sets its own."""
    error = context.collector.error
    if not entry.mentions("forms"):
        yield _form(name, entry, entry, context, {"returns": shared["returns"], "is_async": shared["is_async"]})
        return
    for field in ("handler", "signature"):
        if field in entry and "forms" in entry:
            error(entry.at_key(field), Message("rule.beside_forms", name=field), Message("hint.into_form"))
    if entry.get("forms") == [] and "forms" not in entry.broken:
        error(entry.at("forms"), Message("rule.empty", name="forms"))
    seen: dict[object, Form] = {}
    for form_entry in entry.get("forms", ()):
        form_entry.broken |= entry.broken & {"async"}
        own = _shared_fields(form_entry, context)
        own["returns"] = own["returns"] or shared["returns"]
        own["is_async"] = form_entry.get("async", shared["is_async"])
        form = _form(name, form_entry, entry, context, own)
        twin = form if is_incomplete(form) else seen.setdefault(_identity(form), form)
        if twin is not form:
            error(form_entry.at(""), Message("rule.repeated_form", line=place_of(twin)[0]))
        yield form


def _form(name: str, entry: Entry, command: Entry, context: SpecContext, fields: dict[str, Any]) -> Form:
    known, is_flow = context.collector.count, command.mentions("flow")
    unwritten = () if is_flow or has_memory_fields(command) else None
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


def _severity(entry: Entry, collector: ProblemCollector) -> str:
    if not entry.get("read_only"):
        return str(entry.get("severity", DESTRUCTIVE))
    if entry.get("severity") == DESTRUCTIVE:
        collector.error(entry.at("severity"), Message("rule.read_only_destructive"))
    return NON_DESTRUCTIVE


def _links(name: str, entry: Entry, collector: ProblemCollector) -> tuple[str, ...]:
    written = entry.get("links", [])
    parts = written.split(",") if isinstance(written, str) else written
    links = tuple(dict.fromkeys(part.strip() for part in parts if part.strip()))
    if name in links:
        collector.error(entry.at_item("links", name), Message("rule.links_itself", name=quoted(name)))
    return links


def _exclusive(entry: Entry, forms: tuple[Form, ...], collector: ProblemCollector) -> tuple[tuple[str, ...], ...]:
    groups = tuple(tuple(dict.fromkeys(map(parameter_name, names))) for names in entry.get("exclusive", ()))
    if not groups or entry.broken & {"exclusive", "forms"} or any(is_incomplete(form) for form in forms):
        return groups
    known = {parameter.name for form in forms for parameter in form.signature or ()}
    requiring = _forms_that_require(forms)
    for names, node in zip(groups, entry.node.value["exclusive"].value, strict=True):
        if len(names) < 2:
            collector.error(node.place, Message("rule.exclusive_needs_two"))
        for item in node.value:
            if parameter_name(item.value) not in known:
                what = Message("rule.exclusive_unknown", name=quoted(item.value))
                collector.error(item.place, what, collector.hints.did_you_mean(item.value, known))
        always: dict[int, list[str]] = {}
        for name in names:
            for number in requiring.get(name, ()):
                always.setdefault(number, []).append(name)
        for clash in (clash for clash in always.values() if len(clash) > 1):
            collector.error(node.place, Message("rule.exclusive_required", names=clash))
    return groups


def _forms_that_require(forms: tuple[Form, ...]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for number, form in enumerate(forms):
        for parameter in form.signature or ():
            if parameter.required:
                found.setdefault(parameter.name, []).append(number)
    return found


def _example(entry: Entry, returns: Parameter | None, context: SpecContext) -> Example:
    if "result" in entry and "error" in entry:
        context.collector.error(entry.at_key("error"), Message("rule.result_and_error"))
    return Example(
        line=entry.get("line", ""),
        description=context.text(entry, "description"),
        result=_result(entry, returns) if "result" in entry else None,
        error=entry.get("error"),
        _places=entry.places,
    )


def _agreed_returns(forms: tuple[Form, ...]) -> Parameter | None:
    returns = forms[0].returns if forms else None
    return returns if returns and all(form.returns and form.returns.type == returns.type for form in forms) else None


def _result(entry: Entry, returns: Parameter | None) -> Any:
    """An expected result is read as the type that the forms return, if they agree on one and it fits."""
    if returns:
        with suppress(InvalidValue):
            return convert(written_value(entry["result"], returns), returns, "result")[0]
    return entry["result"].untyped()

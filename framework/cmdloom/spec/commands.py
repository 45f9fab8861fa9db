"""Commands and their forms: from entries to records, with the rules between their fields."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.frozen import replace
from cmdloom.model.records import (
    DESTRUCTIVE,
    NON_DESTRUCTIVE,
    UNSURE,
    Command,
    Example,
    Form,
    Parameter,
    Text,
    is_unsure,
    parameter_name,
    place_of,
)
from cmdloom.model.values import Refusal, convert
from cmdloom.spec.memory import has_memory_fields, memory_places, read_flow_of, read_memory_fields
from cmdloom.spec.parameters import Reading, read_parameter, read_signature, written_value
from cmdloom.spec.schema import MEMORY_FIELDS
from cmdloom.spec.source import Findings
from cmdloom.spec.structure import Entry

_COPIED = ("read_only", "batch", "available_for_agent", "hidden")


def read_command(name: str, entry: Entry, reading: Reading) -> Command:
    shared = _shared_fields(entry, reading)
    forms = tuple(_forms(name, entry, shared, reading))
    returns = _agreed_returns(forms) if "examples" in entry else None
    aliases = tuple(dict.fromkeys(entry.get("aliases", ())))
    more: dict[str, Any] = {field: entry[field] for field in _COPIED if field in entry}
    places = entry.places | {f"aliases {alias}": entry.at_item("aliases", alias) for alias in aliases}
    if entry.mentions("flow"):
        more["flow"] = read_flow_of(entry, reading.findings)
    elif has_memory_fields(entry):
        more |= read_memory_fields(entry, forms, reading.findings)
        places |= memory_places(entry)
    return Command(
        name=name,
        human_name=reading.text(entry, "human_name") or Text(plain=name),
        forms=forms,
        severity=_severity(entry, reading.findings),
        links=_links(name, entry, reading.findings),
        exclusive=_exclusive(entry, forms, reading.findings),
        aliases=aliases,
        deprecated=reading.text(entry, "deprecated"),
        examples=tuple(_example(example, returns, reading) for example in entry.get("examples", ())),
        _places=places,
        **shared,
        **more,
    )


def _shared_fields(entry: Entry, reading: Reading) -> dict[str, Any]:
    """The fields that a command and a form may both have."""
    return {
        "description": reading.text(entry, "description"),
        "llm_description": reading.text(entry, "llm_description"),
        "returns": _returns(entry["returns"], reading) if "returns" in entry else None,
        "is_async": entry.get("async", False),
    }


def _returns(entry: Entry, reading: Reading) -> Parameter:
    return replace(read_parameter(entry, reading), name=entry.get("name", ""))


def _forms(name: str, entry: Entry, shared: dict[str, Any], reading: Reading) -> Iterator[Form]:
    """A form has its command's `returns` and `async` unless it sets its own."""
    error = reading.findings.error
    if not entry.mentions("forms"):
        yield _form(name, entry, entry, reading, {"returns": shared["returns"], "is_async": shared["is_async"]})
        return
    for field in ("handler", "signature"):
        if field in entry and "forms" in entry:
            error(entry.at_key(field), Message("rule.beside_forms", name=field), Message("hint.into_form"))
    if entry.get("forms") == [] and "forms" not in entry.broken:
        error(entry.at("forms"), Message("rule.empty", name="forms"))
    seen: dict[object, Form] = {}
    for form_entry in entry.get("forms", ()):
        form_entry.broken |= entry.broken & {"async"}
        own = _shared_fields(form_entry, reading)
        own["returns"] = own["returns"] or shared["returns"]
        own["is_async"] = form_entry.get("async", shared["is_async"])
        form = _form(name, form_entry, entry, reading, own)
        twin = form if is_unsure(form) else seen.setdefault(_identity(form), form)
        if twin is not form:
            error(form_entry.at(""), Message("rule.repeated_form", line=place_of(twin)[0]))
        yield form


def _form(name: str, entry: Entry, command: Entry, reading: Reading, fields: dict[str, Any]) -> Form:
    known, is_flow = reading.findings.count, command.mentions("flow")
    unwritten = () if is_flow or has_memory_fields(command) else None
    signature = read_signature(entry["signature"], reading) if "signature" in entry else unwritten
    for parameter in signature or ():
        if parameter.name == "ctx":
            reading.findings.error(place_of(parameter, "name"), Message("rule.reserved", name=quoted("ctx")))
    places = dict(entry.places)
    if entry.broken & {"signature", "async"} or command.broken & MEMORY_FIELDS.keys() or reading.findings.count > known:
        places[UNSURE] = entry.at("")
    by_name = name.replace("-", "_").replace(".", "_")
    is_unknown = is_flow or "handler" in entry.broken or name in reading.misnamed
    handler = entry.get("handler", "" if is_unknown else by_name)
    return Form(handler=handler, signature=signature, _places=places, **fields)


def _identity(form: Form) -> object:
    if form.signature is None:
        return None
    return tuple((p.name, p.type, p.items and p.items.type) for p in form.signature)


def _severity(entry: Entry, findings: Findings) -> str:
    if not entry.get("read_only"):
        return str(entry.get("severity", DESTRUCTIVE))
    if entry.get("severity") == DESTRUCTIVE:
        findings.error(entry.at("severity"), Message("rule.read_only_destructive"))
    return NON_DESTRUCTIVE


def _links(name: str, entry: Entry, findings: Findings) -> tuple[str, ...]:
    written = entry.get("links", [])
    parts = written.split(",") if isinstance(written, str) else written
    links = tuple(dict.fromkeys(part.strip() for part in parts if part.strip()))
    if name in links:
        findings.error(entry.at_item("links", name), Message("rule.links_itself", name=quoted(name)))
    return links


def _exclusive(entry: Entry, forms: tuple[Form, ...], findings: Findings) -> tuple[tuple[str, ...], ...]:
    groups = tuple(tuple(dict.fromkeys(map(parameter_name, names))) for names in entry.get("exclusive", ()))
    if not groups or entry.broken & {"exclusive", "forms"} or any(is_unsure(form) for form in forms):
        return groups
    known = {parameter.name for form in forms for parameter in form.signature or ()}
    requiring = _forms_that_require(forms)
    for names, node in zip(groups, entry.node.value["exclusive"].value, strict=True):
        if len(names) < 2:
            findings.error(node.place, Message("rule.exclusive_needs_two"))
        for item in node.value:
            if parameter_name(item.value) not in known:
                what = Message("rule.exclusive_unknown", name=quoted(item.value))
                findings.error(item.place, what, findings.guesses.did_you_mean(item.value, known))
        always: dict[int, list[str]] = {}
        for name in names:
            for number in requiring.get(name, ()):
                always.setdefault(number, []).append(name)
        for clash in (clash for clash in always.values() if len(clash) > 1):
            findings.error(node.place, Message("rule.exclusive_required", names=clash))
    return groups


def _forms_that_require(forms: tuple[Form, ...]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for number, form in enumerate(forms):
        for parameter in form.signature or ():
            if parameter.required:
                found.setdefault(parameter.name, []).append(number)
    return found


def _example(entry: Entry, returns: Parameter | None, reading: Reading) -> Example:
    if "result" in entry and "error" in entry:
        reading.findings.error(entry.at_key("error"), Message("rule.result_and_error"))
    return Example(
        line=entry.get("line", ""),
        description=reading.text(entry, "description"),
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
        with suppress(Refusal):
            return convert(written_value(entry["result"], returns), returns, "result")[0]
    return entry["result"].untyped()

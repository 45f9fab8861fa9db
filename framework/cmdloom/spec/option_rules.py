"""The fields that say how a parameter is written on a command line, and the rules between them."""

import codecs
from collections.abc import Iterator, Sequence
from typing import Any

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.frozen import replace
from cmdloom.model.records import (
    Parameter,
    choices_of,
    holds_secret,
    parameter_name,
    place_of,
    variables_of,
    with_parts,
)
from cmdloom.spec.source import ProblemCollector
from cmdloom.spec.structure import Entry
from cmdloom.spec.values import typed_value
from cmdloom.types.base import is_mapping, is_sequence, names_stdin, type_of, width_of
from cmdloom.types.limits import check_limits_throughout
from cmdloom.types.options import option_of, own_spellings
from cmdloom.types.values import InvalidValue


def with_option_fields(parameter: Parameter, entry: Entry, collector: ProblemCollector) -> Parameter:
    fields: dict[str, Any] = {}
    if "env" in entry:
        fields["env"] = entry["env"] if isinstance(entry["env"], str) else tuple(entry["env"])
    if "flags" in entry:
        fields["flags"] = tuple(dict.fromkeys(entry["flags"]))
    if "requires" in entry:
        fields["requires"] = tuple(dict.fromkeys(map(parameter_name, entry["requires"])))
    is_list = is_sequence(parameter) and not is_mapping(parameter)
    item = (is_list and parameter.items) or parameter
    if type_of(item).takes_words:
        for name in entry.keys() & {"bare", "switches"}:
            collector.error(entry.at_key(name), Message("rule.not_for_type", field=name, type=item.type))
        return replace(parameter, **fields, option=parameter.option or bool(fields.get("flags")))
    if "switches" in entry:
        nodes = entry["switches"].items()
        fields["switches"] = {flag: typed_value(node, item, flag, collector) for flag, node in nodes}
    if "bare" in entry:
        is_whole = is_list and isinstance(entry["bare"].value, list)
        fields["bare"] = typed_value(entry["bare"], parameter if is_whole else item, "bare", collector)
    if fields.get("flags") or fields.get("switches"):
        fields["option"] = True
    return replace(parameter, **fields) if fields else parameter


def check_fields(parameter: Parameter, entry: Entry, collector: ProblemCollector) -> None:
    for name, reason in _field_errors(parameter, entry):
        if name in entry:
            collector.error(entry.at_key(name), reason)


def check_inherited(parameter: Parameter, entry: Entry, collector: ProblemCollector) -> None:
    """The values that come from a project's own type must fit the limits that the parameter adds."""
    values = {name: getattr(parameter, name) for name in ("default", "bare") if not entry.mentions(name)}
    values |= {} if entry.mentions("switches") else parameter.switches
    if values.get("default") is not None and holds_secret(parameter):
        collector.error(entry.at("type"), Message("rule.secret_default"), Message("hint.secret_env"))
        return
    for name, value in values.items():
        is_whole = name == "default" or isinstance(value, list)
        try:
            if value is not None and not names_stdin(value, parameter):
                check_limits_throughout(value, parameter if is_whole else parameter.items or parameter, name)
        except InvalidValue as invalid:
            collector.error(entry.at("type"), Message("rule.refused", reason=invalid.reason))


def _field_errors(parameter: Parameter, entry: Entry) -> Iterator[tuple[str, Message]]:
    p, item = parameter, parameter.items or parameter
    for name in ("bare", "greedy", "config"):
        if name in entry and entry[name] is not False and not p.option and "name" in entry:
            yield name, Message("rule.needs_field", field=name, other="option: true")
    if p.attached and not entry.mentions("bare") and p.bare is None:
        yield "attached", Message("rule.needs_field", field="attached", other="bare")
    if item.ignore_case and not ((choices_of(p) or entry.mentions("allowed")) and type_of(item).is_text):
        yield "ignore_case", Message("rule.ignore_case")
    if entry.get("option") is False and (p.flags or p.switches):
        yield "option", Message("rule.not_with", field="option: false", other="flags" if p.flags else "switches")
    conflicts = {
        ("short", "flags"): p.short and p.flags is not None,
        ("default_from", "default"): p.default_from and "default" in entry,
        ("passthrough", "option"): p.passthrough and p.option,
        ("config", "secret"): p.config and holds_secret(p),
        ("bare", "type: count"): p.bare is not None and p.counted,
        ("encoding", f"mode: {item.mode}"): item.encoding and "b" in (item.mode or ""),
        ("convert", "type: file"): p.convert and any(type_of(part).is_opened for part in with_parts(p)),
        ("stdin", "type: file"): p.stdin and type_of(item).is_opened,
    }
    for name in ("exists", "if_exists"):
        if getattr(item, name) == "directory" and type_of(item).is_opened:
            yield name, Message("rule.not_with", field=f"{name}: directory", other="type: file")
    yield from (
        (name, Message("rule.not_with", field=name, other=other)) for (name, other), is_so in conflicts.items() if is_so
    )
    if p.separator == "":
        yield "separator", Message("rule.empty", name="separator")
    if any(value is None for value in p.switches.values()) and type_of(item).is_untyped:
        yield "switches", Message("rule.empty", name="switches")
    if item.encoding and not _is_text_encoding(item.encoding):
        yield "encoding", Message("rule.unknown_encoding", name=quoted(item.encoding))
    for part in (p, item):
        if type_of(part).takes_words and not is_sequence(part) and not part.fields:
            yield "type", Message("rule.needs_field", field=f"type: {part.type}", other="fields")


def _is_text_encoding(name: str) -> bool:
    try:
        "".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        return False
    return True


def claim_spellings(
    parameter: Parameter, owners: dict[str, Parameter], entry: Entry, collector: ProblemCollector
) -> None:
    """`owners` has the spellings of the earlier parameters of the signature."""
    if both := set(parameter.flags or ()) & parameter.switches.keys():
        what = Message("rule.repeated_spelling", spelling=min(both), name=quoted(parameter.name))
        collector.error(entry.at("switches"), what)
    for spelling in own_spellings(option_of(parameter)):
        if (owner := owners.setdefault(spelling, parameter)) is not parameter:
            declared = (name for name in ("use", "switches", "flags", "short") if name in entry)
            field = next((name for name in declared if name != "switches" or spelling in parameter.switches), "name")
            collector.error(entry.at(field), spelling_taken(spelling, owner))


def spelling_taken(spelling: str, owner: Parameter) -> Message:
    if spelling == f"-{owner.short}":
        return Message("rule.repeated_short", short=spelling, name=quoted(owner.name))
    return Message("rule.repeated_spelling", spelling=spelling, name=quoted(owner.name))


def check_signature(signature: Sequence[Parameter], collector: ProblemCollector) -> None:
    """The rules between the parameters of a complete signature."""
    names = [parameter.name for parameter in signature]
    positional = [parameter for parameter in signature if not parameter.option]
    for parameter in signature:
        for name in parameter.requires:
            if name == parameter.name or name not in names:
                hint = collector.hints.did_you_mean(name, [other for other in names if other != parameter.name])
                collector.error(
                    place_of(parameter, "requires"), Message("rule.requires_unknown", name=quoted(name)), hint
                )
        is_last = bool(positional) and parameter is positional[-1] and not any(map(is_sequence, positional[:-1]))
        if parameter.passthrough and not parameter.option and not (is_last and width_of(parameter) == 1):
            collector.error(place_of(parameter, "passthrough"), Message("rule.passthrough_last"))


def with_variables(signature: Sequence[Parameter], prefix: str | None, path: str) -> tuple[Parameter, ...]:
    """Give each option the variable that `env_prefix` implies, after its own. `path` is its command or group."""

    def extended(option: Parameter) -> Parameter:
        name = "_".join(filter(None, [(prefix or "").rstrip("_"), path.upper(), option.name.upper()]))
        name = name.replace(".", "_").replace("-", "_")
        return replace(option, env=tuple(dict.fromkeys([*variables_of(option), name])) if option.env else name)

    return tuple(extended(each) if prefix and each.option else each for each in signature)

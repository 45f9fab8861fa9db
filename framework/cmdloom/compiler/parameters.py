"""Parameters: from entries to records, with the rules between their fields."""

import codecs
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from cmdloom.compiler.context import SpecContext, copied_fields, typed_value
from cmdloom.compiler.nodes import lookalike
from cmdloom.compiler.schema import ITEM_FIELDS, PARAMETER, Reading
from cmdloom.compiler.structure import Entry, fixed_word, write_so
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import (
    Parameter,
    choices_of,
    holds_secret,
    place_of,
    replace,
    variables_of,
    with_parts,
)
from cmdloom.runtime.source import ProblemCollector
from cmdloom.runtime.tokens import is_flag, option_of, own_spellings
from cmdloom.runtime.types import (
    STDIN_WORD,
    InvalidValue,
    all_types,
    check_limits_throughout,
    format_bound,
    is_mapping,
    is_sequence,
    listed,
    names_stdin,
    type_of,
    width_of,
)
from cmdloom.runtime.types.scalars import SHORTHANDS

_LIMITS = [name for name, field in PARAMETER.fields.items() if field.reading in (Reading.LIMIT, Reading.ITEM_LIMIT)]
_OTHER_LANGUAGES = {"str": "string", "text": "string", "int": "integer", "float": "number", "bool": "boolean"}
_OTHER_LANGUAGES |= {"array": "list", "dict": "object", "map": "mapping", "directory": "path"}
_USUAL_TYPES = {"items": "list", "fields": "object", "exists": "path", "if_exists": "path", "writable": "path"}
"""For a field that several types have, the one to suggest."""
_COUNT = Parameter(type="integer", min=0)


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


def read_signature(entries: list[Entry], context: SpecContext, as_options: bool = False) -> tuple[Parameter, ...]:
    """The parameters of a form, an object, a group or the application, with each parameter set spliced in."""
    by_name: dict[str, Parameter] = {}
    owners: dict[str, Parameter] = {}
    for entry in entries:
        is_set = entry.mentions("use")
        for parameter in _used_set(entry, context) if is_set else [read_parameter(entry, context, as_options)]:
            parameter, name = replace(parameter, option=True) if as_options else parameter, parameter.name
            if name in by_name:
                context.collector.error(
                    entry.at("use" if is_set else "name"), Message("rule.repeated_parameter", name=quoted(name))
                )
            elif name:
                _claim_spellings(parameter, owners, entry, context.collector)
                by_name[name] = parameter
    return tuple(by_name.values())


def _used_set(entry: Entry, context: SpecContext) -> tuple[Parameter, ...]:
    name, collector = entry.get("use"), context.collector
    if name and name not in context.sets and not context.sets.is_incomplete:
        hint = collector.hints.did_you_mean(name, context.sets.names)
        collector.error(entry.at("use"), Message("rule.unknown_set", name=quoted(name)), hint)
    found = context.sets.get(name, entry.at("use"), collector) if name else None
    collector.count += found is None  # So that the signature counts as incomplete.
    return found or ()


def read_parameter(entry: Entry, context: SpecContext, is_option: bool = False) -> Parameter:
    """One parameter. When its type is wrong, the fields that depend on the type are skipped."""
    known, collector = context.collector.count, context.collector
    fields = _type_fields(entry, context) | copied_fields(entry, context.catalogs)
    fields |= {"option": True} if is_option else {}
    parameter = Parameter(**fields, _places=entry.places)
    if entry.broken & {"type", "items", "fields"} or collector.count > known:
        return parameter
    parameter = _with_limits(parameter, entry, collector)
    parameter = _with_default(_secret_throughout(parameter) if parameter.secret else parameter, entry, context)
    parameter = _with_option_fields(parameter, entry, collector)
    for name, reason in _field_errors(parameter, entry):
        if name in entry:
            collector.error(entry.at_key(name), reason)
    if parameter.wrapped and is_flag(parameter) and not is_option:
        collector.error(entry.at_key("wrapped"), Message("rule.wrapped_option"))
    elif parameter.wrapped and not context.has_original:
        collector.error(entry.at_key("wrapped"), Message("rule.nothing_wrapped"))
    if entry.get("type", "") in context.types and collector.count == known and not entry.keys() & {"items", "fields"}:
        _check_inherited(parameter, entry, collector)
    return parameter


def _secret_throughout(parameter: Parameter) -> Parameter:
    """Mark items and fields as secret too, so no message shows them."""
    items = _secret_throughout(parameter.items) if parameter.items else None
    fields = parameter.fields and tuple(map(_secret_throughout, parameter.fields))
    return replace(parameter, secret=True, items=items, fields=fields)


def _type_fields(entry: Entry, context: SpecContext) -> dict[str, Any]:
    fields = _named_type(entry["type"], entry, "type", context) if "type" in entry else {}
    if fields.get("option") and not entry.get("option", True):
        context.collector.error(entry.at("option"), Message("rule.always_option", type=entry["type"]))
    for name in ("items", "fields"):
        if name not in entry or "type" in entry.broken:
            continue
        if not _applies(name, Parameter(**fields), entry, context.collector):
            continue
        if name == "fields":
            fields[name] = read_signature(entry[name], context)
        elif isinstance(entry[name], Entry):
            fields[name] = read_parameter(entry[name], context)
        else:
            fields[name] = Parameter(**_named_type(entry[name], entry, name, context))
    return fields


def _named_type(written: str, entry: Entry, field: str, context: SpecContext) -> dict[str, Any]:
    word = fixed_word(written)
    # Within its own definition, a name that replaces a built-in type still means the built-in one.
    is_builtin = (word in all_types() or word in SHORTHANDS) and context.types.own.get(written, 1) is None
    if written in context.types and not is_builtin:
        if own := context.types.get(written, entry.at(field), context.collector):
            return {name: value for name, value in vars(own).items() if name not in ("name", "_places")}
    elif word in SHORTHANDS:
        return dict(SHORTHANDS[word])
    elif value_type := all_types().get(word):
        return {"type": word} | ({"items": value_type.default_items} if value_type.default_items else {})
    entry.broken.add(field)
    if written not in context.types and not context.types.is_incomplete:
        guess = context.collector.hints.did_you_mean(_OTHER_LANGUAGES.get(word, written), context.type_names)
        if generic := re.fullmatch(r"list[\[<( ](?:of )?(\w+)[\]>)]?", word):
            guess = write_so(f"type: list, items: {_OTHER_LANGUAGES.get(generic[1], generic[1])}")
        hint = lookalike(written) or guess or Message("hint.types", names=listed(context.type_names))
        context.collector.error(entry.at(field), Message("rule.unknown_type", name=quoted(written)), hint)
    return {"type": "any"}


def _with_limits(parameter: Parameter, entry: Entry, collector: ProblemCollector) -> Parameter:
    """On a list or a mapping, `allowed`, `pattern` and the fields of a path apply to each item."""
    item = parameter.items if "items" in type_of(parameter).spec_fields else None
    own: dict[str, Any] = {}
    each: dict[str, Any] = {}
    for name in filter(entry.__contains__, _LIMITS):
        target, limits = (item, each) if item and name in ITEM_FIELDS else (parameter, own)
        if _applies(name, target, entry, collector):
            limits[name] = _limit(name, target, entry, collector)
    low, high = own.get("min", parameter.min), own.get("max", parameter.max)
    if None not in (low, high) and type_of(parameter).is_less(high, low):
        what = Message("rule.min_above_max", min=format_bound(low, parameter), max=format_bound(high, parameter))
        collector.error(entry.at("max" if "max" in entry else "min"), what)
        own |= {"min": None, "max": None}
    if item and each:
        own["items"] = replace(item, **each)
    return replace(parameter, **own) if own else parameter


def _applies(name: str, parameter: Parameter, entry: Entry, collector: ProblemCollector) -> bool:
    """Whether the parameter's type can have a field; reports it if not."""
    if name in ("allowed", "ignore_case") or name in type_of(parameter).spec_fields:
        return True
    kinds = [kind for kind, value_type in all_types().items() if name in value_type.spec_fields]
    type_forgotten = "type" not in entry and (len(kinds) == 1 or name in _USUAL_TYPES)
    usual = _USUAL_TYPES.get(name, kinds[0])
    hint = Message("hint.add_type", type=usual) if type_forgotten else Message("hint.for_types", names=kinds)
    if name == "fields" and "items" in type_of(parameter).spec_fields:
        hint = write_so("items: {type: object, fields: [...]}")
    collector.error(entry.at_key(name), Message("rule.not_for_type", field=name, type=parameter.type), hint)
    return False


def _limit(name: str, parameter: Parameter, entry: Entry, collector: ProblemCollector) -> Any:
    if name in ("min", "max"):
        return typed_value(
            entry[name], parameter if type_of(parameter).range_unit == "value" else _COUNT, name, collector
        )
    if name == "allowed":
        if not entry[name]:
            collector.error(entry.at(name), Message("rule.empty", name=name))
        values = [typed_value(node, parameter, name, collector) for node in entry[name]]
        return tuple(values) if values and (None not in values or type_of(parameter).is_untyped) else None
    if name == "pattern" and (fault := _pattern_fault(entry[name])):
        collector.error(entry.at(name), fault)
        return None
    return entry[name]


def _pattern_fault(pattern: str) -> Message | None:
    if posix_class := re.search(r"(?<!\\)\[\^?(\[:[a-z]+:\])", pattern):
        return Message("rule.posix_class", name=posix_class[1])
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        return Message("rule.bad_pattern", position=(getattr(error, "pos", None) or 0) + 1)
    return None


def _with_default(parameter: Parameter, entry: Entry, context: SpecContext) -> Parameter:
    collector = context.collector
    if "default" not in entry:
        return parameter
    if holds_secret(parameter):
        collector.error(entry.at_key("default"), Message("rule.secret_default"), Message("hint.secret_env"))
        return parameter
    if names_stdin(entry["default"].untyped(), parameter):
        return replace(parameter, default=[STDIN_WORD] if is_sequence(parameter) else STDIN_WORD)
    return replace(parameter, default=typed_value(entry["default"], parameter, "default", collector))


def _with_option_fields(parameter: Parameter, entry: Entry, collector: ProblemCollector) -> Parameter:
    fields: dict[str, Any] = {"option": True} if entry.get("flags") or entry.get("switches") else {}
    is_list = is_sequence(parameter) and not is_mapping(parameter)
    item = (is_list and parameter.items) or parameter
    if type_of(item).takes_words:
        for name in entry.keys() & {"bare", "switches"}:
            collector.error(entry.at_key(name), Message("rule.not_for_type", field=name, type=item.type))
        return replace(parameter, option=parameter.option or bool(entry.get("flags")))
    if "switches" in entry:
        nodes = entry["switches"].items()
        fields["switches"] = {flag: typed_value(node, item, flag, collector) for flag, node in nodes}
    if "bare" in entry:
        is_whole = is_list and isinstance(entry["bare"].value, list)
        fields["bare"] = typed_value(entry["bare"], parameter if is_whole else item, "bare", collector)
    return replace(parameter, **fields) if fields else parameter


def _check_inherited(parameter: Parameter, entry: Entry, collector: ProblemCollector) -> None:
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


def _claim_spellings(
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

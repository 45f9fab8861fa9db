"""Parameters: from entries to records, with the rules between their fields."""

import re
import warnings
from typing import Any

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.frozen import replace
from cmdloom.model.records import Parameter, holds_secret, parameter_name
from cmdloom.spec.context import SpecContext
from cmdloom.spec.hints import write_so
from cmdloom.spec.option_rules import check_fields, check_inherited, claim_spellings, with_option_fields
from cmdloom.spec.schema import ITEM_FIELDS
from cmdloom.spec.source import ProblemCollector
from cmdloom.spec.structure import Entry, fixed_word
from cmdloom.spec.syntax import lookalike
from cmdloom.spec.values import typed_value
from cmdloom.types.base import STDIN_WORD, all_types, is_sequence, names_stdin, type_of
from cmdloom.types.limits import format_bound
from cmdloom.types.options import is_flag
from cmdloom.types.scalars import SHORTHANDS
from cmdloom.types.values import listed

_COPIED: tuple[str, ...] = ("metavar", "optional", "convert", "complete", "option", "short", "stdin", "secret")
_COPIED += ("attached", "default_from", "hidden", "config", "wrapped")
_TEXTS = ("description", "prompt", "deprecated", "section", "label")
_OTHER_LANGUAGES = {"str": "string", "text": "string", "int": "integer", "float": "number", "bool": "boolean"}
_OTHER_LANGUAGES |= {"array": "list", "dict": "object", "map": "mapping", "directory": "path"}
_USUAL_TYPES = {"items": "list", "fields": "object", "exists": "path", "if_exists": "path", "writable": "path"}
"""For a field that several types have, the one to suggest."""
_COUNT = Parameter(type="integer", min=0)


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
                claim_spellings(parameter, owners, entry, context.collector)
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
    fields = _type_fields(entry, context) | {name: entry[name] for name in _COPIED if name in entry}
    fields |= {name: context.text(entry, name) for name in _TEXTS if name in entry}
    fields |= {"option": True} if is_option else {}
    parameter = Parameter(name=parameter_name(entry.get("name", "")), _places=entry.places, **fields)
    if entry.broken & {"type", "items", "fields"} or collector.count > known:
        return parameter
    parameter = _with_limits(parameter, entry, collector)
    parameter = _with_default(_secret_throughout(parameter) if parameter.secret else parameter, entry, context)
    parameter = with_option_fields(parameter, entry, collector)
    check_fields(parameter, entry, collector)
    if parameter.wrapped and not (is_option and is_flag(parameter)):
        collector.error(entry.at_key("wrapped"), Message("rule.wrapped_option"))
    elif parameter.wrapped and not context.has_original:
        collector.error(entry.at_key("wrapped"), Message("rule.nothing_wrapped"))
    if entry.get("type", "") in context.types and collector.count == known and not entry.keys() & {"items", "fields"}:
        check_inherited(parameter, entry, collector)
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
        if (
            name not in entry
            or "type" in entry.broken
            or not _applies(name, Parameter(**fields), entry, context.collector)
        ):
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
    for name in ("min", "max", "greedy", "separator", "passthrough", *ITEM_FIELDS):
        if name not in entry:
            continue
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

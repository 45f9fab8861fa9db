"""Parameters: from entries to records, with the rules between their fields."""

import re
import warnings
from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cmdloom.i18n.catalogs import Catalogs
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.editions import Edition
from cmdloom.model.frozen import replace
from cmdloom.model.records import Parameter, Text, holds_secret, parameter_name
from cmdloom.spec.hints import write_so
from cmdloom.spec.nodes import Node
from cmdloom.spec.source import ProblemCollector
from cmdloom.spec.structure import Entry, fixed_word
from cmdloom.spec.syntax import lookalike
from cmdloom.types.base import RESERVED_NAMES, STDIN_WORD, all_types, convert, is_sequence, names_stdin, type_of
from cmdloom.types.limits import check_limits_throughout, format_bound
from cmdloom.types.scalars import SHORTHANDS
from cmdloom.types.values import InvalidValue, listed

_COPIED = ("metavar", "optional", "convert", "complete", "option", "short", "env", "stdin", "secret")
_OF_EACH_ITEM = ("allowed", "pattern", "exists")
_OTHER_LANGUAGES = {"str": "string", "text": "string", "int": "integer", "float": "number", "bool": "boolean"}
_OTHER_LANGUAGES |= {"array": "list", "dict": "object", "map": "object", "file": "path", "directory": "path"}
_COUNT = Parameter(type="integer", min=0)


@dataclass(frozen=True)
class SpecContext:
    """The state shared while one file's entries become records."""

    collector: ProblemCollector
    catalogs: Catalogs
    edition: Edition
    own_types: Mapping[str, Mapping[str, Any] | None]
    """The parameter fields that each of the project's type names stands for; None if its definition is wrong."""
    types_unread: bool = False
    """The definitions could not be read at all, so any unknown type may be one of them."""
    misnamed: Container[str] = ()
    """Commands with invalid names, which have no default handler name."""

    @cached_property
    def type_names(self) -> list[str]:
        return list(dict.fromkeys([*all_types(), *SHORTHANDS, *self.own_types]))

    def text(self, entry: Entry, name: str) -> Text | None:
        value, places = entry.get(name), {"": entry.at(name)}
        if isinstance(value, Entry):
            return Text(key=value["key"], _catalogs=self.catalogs, _places=places) if value else None
        return None if value is None else Text(plain=value, _places=places)


def read_signature(entries: list[Entry], context: SpecContext) -> tuple[Parameter, ...]:
    """The parameters of a form, an object or the application."""
    by_name: dict[str, Parameter] = {}
    shorts: dict[str, str] = {}
    error = context.collector.error
    for entry in entries:
        parameter = read_parameter(entry, context)
        name, short = parameter.name, parameter.short
        if name in by_name:
            error(entry.at("name"), Message("rule.repeated_parameter", name=quoted(name)))
        elif short in shorts:
            error(
                entry.at("short"),
                Message("rule.repeated_short", short=f"-{short}", name=quoted(shorts[short])),
            )
        if name:
            by_name.setdefault(name, parameter)
        if short:
            shorts.setdefault(short, name)
    return tuple(by_name.values())


def read_parameter(entry: Entry, context: SpecContext) -> Parameter:
    """One parameter. When its type is wrong, the fields that depend on the type are skipped."""
    known = context.collector.count
    parameter = Parameter(
        name=parameter_name(entry.get("name", "")),
        description=context.text(entry, "description"),
        prompt=context.text(entry, "prompt"),
        _places=entry.places,
        **{name: entry[name] for name in _COPIED if name in entry},
        **_type_fields(entry, context),
    )
    if entry.broken & {"type", "items", "fields"} or context.collector.count > known:
        return parameter
    parameter = _with_limits(parameter, entry, context.collector)
    return _with_default(_secret_throughout(parameter) if parameter.secret else parameter, entry, context)


def _secret_throughout(parameter: Parameter) -> Parameter:
    """Mark items and fields as secret too, so no message shows them."""
    items = _secret_throughout(parameter.items) if parameter.items else None
    fields = parameter.fields and tuple(map(_secret_throughout, parameter.fields))
    return replace(parameter, secret=True, items=items, fields=fields)


def _type_fields(entry: Entry, context: SpecContext) -> dict[str, Any]:
    fields = _named_type(entry.get("type", "string"), entry, "type", context)
    if fields.get("option") and "option" in entry:
        del fields["option"]
        if not entry["option"]:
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
    if fields := (word not in RESERVED_NAMES and context.own_types.get(written)) or SHORTHANDS.get(word):
        return dict(fields)
    if value_type := all_types().get(word):
        return {"type": word} | ({"items": value_type.default_items} if value_type.default_items else {})
    entry.broken.add(field)
    if written not in context.own_types and not context.types_unread:
        guess = context.collector.hints.did_you_mean(_OTHER_LANGUAGES.get(word, written), context.type_names)
        if generic := re.fullmatch(r"list[\[<( ](?:of )?(\w+)[\]>)]?", word):
            guess = write_so(f"type: list, items: {_OTHER_LANGUAGES.get(generic[1], generic[1])}")
        hint = lookalike(written) or guess or Message("hint.types", names=listed(context.type_names))
        context.collector.error(entry.at(field), Message("rule.unknown_type", name=quoted(written)), hint)
    return {"type": "any"}


def _with_limits(parameter: Parameter, entry: Entry, collector: ProblemCollector) -> Parameter:
    """On a list, `allowed`, `pattern` and `exists` are limits of each item."""
    item = parameter.items if "items" in type_of(parameter).spec_fields else None
    own: dict[str, Any] = {}
    each: dict[str, Any] = {}
    for name in ("min", "max", *_OF_EACH_ITEM):
        if name not in entry:
            continue
        target, limits = (item, each) if item and name in _OF_EACH_ITEM else (parameter, own)
        if _applies(name, target, entry, collector):
            limits[name] = _limit(name, target, entry, collector)
    if None not in (own.get("min"), own.get("max")) and type_of(parameter).is_less(own["max"], own["min"]):
        low, high = format_bound(own.pop("min"), parameter), format_bound(own.pop("max"), parameter)
        collector.error(entry.at("max"), Message("rule.min_above_max", min=low, max=high))
    if item and each:
        own["items"] = replace(item, **each)
    return replace(parameter, **own) if own else parameter


def _applies(name: str, parameter: Parameter, entry: Entry, collector: ProblemCollector) -> bool:
    """Whether the parameter's type can have a field; reports it if not."""
    if name == "allowed" or name in type_of(parameter).spec_fields:
        return True
    kinds = [kind for kind, value_type in all_types().items() if name in value_type.spec_fields]
    type_forgotten = "type" not in entry and len(kinds) == 1
    hint = Message("hint.add_type", type=kinds[0]) if type_forgotten else Message("hint.for_types", names=kinds)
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
    if context.edition.default_reads_stdin and names_stdin(entry["default"].untyped(), parameter):
        return replace(parameter, default=[STDIN_WORD] if is_sequence(parameter) else STDIN_WORD)
    return replace(parameter, default=typed_value(entry["default"], parameter, "default", collector))


def typed_value(node: Node, parameter: Parameter, name: str, collector: ProblemCollector) -> Any:
    """A spec value, converted and validated against the limits; None if invalid."""
    try:
        value = convert(written_value(node, parameter), parameter, name)[0]
        check_limits_throughout(value, parameter, name)
    except InvalidValue as invalid:
        hint = collector.hints.did_you_mean(*invalid.near) if invalid.near else invalid.hint
        collector.error(node.place, Message("rule.refused", reason=invalid.reason), hint)
        return None
    return value


def written_value(node: Node, parameter: Parameter | None) -> Any:
    """A node as data. Scalars with a declared type keep their original text."""
    if parameter is None or type_of(parameter).is_untyped or node.is_null:
        return node.untyped()
    if isinstance(node.value, str):
        return node.value
    if isinstance(node.value, list) and is_sequence(parameter):
        return [written_value(item, parameter.items) for item in node.value]
    if isinstance(node.value, dict) and parameter.fields is not None:
        fields = {field.name: field for field in parameter.fields}
        return {key: written_value(item, fields.get(parameter_name(key))) for key, item in node.value.items()}
    return node.untyped()

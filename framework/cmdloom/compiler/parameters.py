"""Parameters: from entries to records, with the rules between their fields."""

import codecs
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from cmdloom.compiler.context import SpecContext
from cmdloom.compiler.schema import ITEM_FIELDS, PARAMETER, Reading
from cmdloom.compiler.structure import Entry, fixed_word, write_so
from cmdloom.compiler.syntax import lookalike
from cmdloom.runtime import types
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Parameter, choices_of, holds_secret, place_of, replace, variables_of, with_parts
from cmdloom.runtime.tokens import is_flag, option_of, own_spellings
from cmdloom.runtime.types import all_types, is_sequence, type_of
from cmdloom.runtime.types.scalars import SHORTHANDS

_LIMITS = [name for name, field in PARAMETER.fields.items() if field.reading in (Reading.LIMIT, Reading.ITEM_LIMIT)]
_OTHER_LANGUAGES = {"str": "string", "text": "string", "int": "integer", "float": "number", "bool": "boolean"}
_OTHER_LANGUAGES |= {"array": "list", "dict": "object", "map": "mapping", "directory": "path"}
_USUAL_TYPES = {"items": "list", "fields": "object", "exists": "path", "if_exists": "path", "writable": "path"}
"""For a field that several types have, the one to suggest."""
_COUNT = Parameter(type="integer", min=0)


def read_inputs(entry: Entry, field: str, path: str, context: SpecContext) -> tuple[Parameter, ...]:
    """The `signature` of a form, or the `options` of a group or the application. `path` is its command or group."""
    known = context.count
    signature = read_signature(entry.get(field, []), context, as_options=field == "options")
    for parameter in signature:
        if field == "signature" and parameter.name == "ctx":
            context.error(place_of(parameter, "name"), Message("rule.reserved", name=quoted("ctx")))
    if context.count == known and field not in entry.broken:
        _check_signature(signature, context)
    return tuple(_with_variable(parameter, context.project.env_prefix, path) for parameter in signature)


def _check_signature(signature: Sequence[Parameter], context: SpecContext) -> None:
    """The rules between the parameters of a complete signature."""
    names = [parameter.name for parameter in signature]
    positional = [parameter for parameter in signature if not parameter.option]
    for parameter in signature:
        for name in parameter.requires:
            if name == parameter.name or name not in names:
                hint = context.hints.did_you_mean(name, [other for other in names if other != parameter.name])
                what = Message("rule.requires_unknown", name=quoted(name))
                context.error(place_of(parameter, "requires"), what, hint)
        is_last = bool(positional) and parameter is positional[-1] and not any(map(is_sequence, positional[:-1]))
        if parameter.passthrough and not parameter.option and not (is_last and types.width_of(parameter) == 1):
            context.error(place_of(parameter, "passthrough"), Message("rule.passthrough_last"))


def _with_variable(parameter: Parameter, prefix: str | None, path: str) -> Parameter:
    """Give an option the variable that `env_prefix` implies, after its own."""
    if not (prefix and parameter.option):
        return parameter
    name = re.sub("[.-]", "_", "_".join(filter(None, [prefix.rstrip("_"), path.upper(), parameter.name.upper()])))
    return replace(parameter, env=tuple(dict.fromkeys([*variables_of(parameter), name])) if parameter.env else name)


def read_signature(entries: list[Entry], context: SpecContext, as_options: bool = False) -> tuple[Parameter, ...]:
    """The parameters of a form, an object, a group or the application, with each parameter set spliced in."""
    by_name: dict[str, Parameter] = {}
    owners: dict[str, Parameter] = {}
    for entry in entries:
        field = "use" if entry.mentions("use") else "name"
        for parameter in _used_set(entry, context) if field == "use" else [read_parameter(entry, context, as_options)]:
            parameter, name = replace(parameter, option=True) if as_options else parameter, parameter.name
            if name in by_name:
                context.error(entry.at(field), Message("rule.repeated_parameter", name=quoted(name)))
            elif name:
                _claim_spellings(parameter, owners, entry, context)
                by_name[name] = parameter
    return tuple(by_name.values())


def _used_set(entry: Entry, context: SpecContext) -> tuple[Parameter, ...]:
    name = entry.get("use")
    if name and name not in context.sets.names and not context.sets.is_incomplete:
        hint = context.hints.did_you_mean(name, context.sets.names)
        context.error(entry.at("use"), Message("rule.unknown_set", name=quoted(name)), hint)
    found = context.sets.get(name, entry.at("use")) if name else None
    context.count += found is None  # So that the signature counts as incomplete.
    return found or ()


def read_parameter(entry: Entry, context: SpecContext, is_option: bool = False) -> Parameter:
    """One parameter. When its type is wrong, the fields that depend on the type are skipped."""
    known = context.count
    fields = _type_fields(entry, context) | context.copied_fields(entry)
    fields |= {"option": True} if is_option else {}
    parameter = Parameter(**fields, _places=entry.places)
    if entry.broken & {"type", "items", "fields"} or context.count > known:
        return parameter
    parameter = _with_limits(parameter, entry, context)
    parameter = _with_default(_secret_throughout(parameter) if parameter.secret else parameter, entry, context)
    parameter = _with_option_fields(parameter, entry, context)
    for name, reason in _field_errors(parameter, entry):
        if name in entry:
            context.error(entry.at_key(name), reason)
    if parameter.wrapped and is_flag(parameter) and not is_option:
        context.error(entry.at_key("wrapped"), Message("rule.wrapped_option"))
    elif parameter.wrapped and not context.project.wraps:
        context.error(entry.at_key("wrapped"), Message("rule.nothing_wrapped"))
    is_inherited = entry.get("type", "") in context.types.names and not entry.keys() & {"items", "fields"}
    if is_inherited and context.count == known:
        _check_inherited(parameter, entry, context)
    return parameter


def _secret_throughout(parameter: Parameter) -> Parameter:
    """Mark items and fields as secret too, so no message shows them."""
    items = _secret_throughout(parameter.items) if parameter.items else None
    fields = parameter.fields and tuple(map(_secret_throughout, parameter.fields))
    return replace(parameter, secret=True, items=items, fields=fields)


def _type_fields(entry: Entry, context: SpecContext) -> dict[str, Any]:
    fields = _named_type(entry["type"], entry, "type", context) if "type" in entry else {}
    if fields.get("option") and not entry.get("option", True):
        context.error(entry.at("option"), Message("rule.always_option", type=entry["type"]))
    for name in ("items", "fields"):
        if name not in entry or "type" in entry.broken or not _applies(name, Parameter(**fields), entry, context):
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
    if written in context.types.names and not is_builtin:
        if own := context.types.get(written, entry.at(field)):
            return {name: value for name, value in vars(own).items() if name not in ("name", "_places")}
    elif word in SHORTHANDS:
        return dict(SHORTHANDS[word])
    elif value_type := all_types().get(word):
        return {"type": word} | ({"items": value_type.default_items} if value_type.default_items else {})
    entry.broken.add(field)
    if written not in context.types.names and not context.types.is_incomplete:
        guess = context.hints.did_you_mean(_OTHER_LANGUAGES.get(word, written), context.type_names)
        if generic := re.fullmatch(r"list[\[<( ](?:of )?(\w+)[\]>)]?", word):
            guess = write_so(f"type: list, items: {_OTHER_LANGUAGES.get(generic[1], generic[1])}")
        hint = lookalike(written) or guess or Message("hint.types", names=types.listed(context.type_names))
        context.error(entry.at(field), Message("rule.unknown_type", name=quoted(written)), hint)
    return {"type": "any"}


def _with_limits(parameter: Parameter, entry: Entry, context: SpecContext) -> Parameter:
    """On a list or a mapping, `allowed`, `pattern` and the fields of a path apply to each item."""
    item = parameter.items if "items" in type_of(parameter).spec_fields else None
    own: dict[str, Any] = {}
    each: dict[str, Any] = {}
    for name in filter(entry.__contains__, _LIMITS):
        target, limits = (item, each) if item and name in ITEM_FIELDS else (parameter, own)
        if _applies(name, target, entry, context):
            limits[name] = _limit(name, target, entry, context)
    low, high = own.get("min", parameter.min), own.get("max", parameter.max)
    if None not in (low, high) and type_of(parameter).is_less(high, low):
        what = Message(
            "rule.min_above_max", min=types.format_bound(low, parameter), max=types.format_bound(high, parameter)
        )
        context.error(entry.at("max" if "max" in entry else "min"), what)
        own |= {"min": None, "max": None}
    if item and each:
        own["items"] = replace(item, **each)
    return replace(parameter, **own) if own else parameter


def _applies(name: str, parameter: Parameter, entry: Entry, context: SpecContext) -> bool:
    """Whether the parameter's type can have a field; reports it if not."""
    if name in ("allowed", "ignore_case") or name in type_of(parameter).spec_fields:
        return True
    kinds = [kind for kind, value_type in all_types().items() if name in value_type.spec_fields]
    type_forgotten = "type" not in entry and (len(kinds) == 1 or name in _USUAL_TYPES)
    usual = _USUAL_TYPES.get(name, kinds[0])
    hint = Message("hint.add_type", type=usual) if type_forgotten else Message("hint.for_types", names=kinds)
    if name == "fields" and "items" in type_of(parameter).spec_fields:
        hint = write_so("items: {type: object, fields: [...]}")
    context.error(entry.at_key(name), Message("rule.not_for_type", field=name, type=parameter.type), hint)
    return False


def _limit(name: str, parameter: Parameter, entry: Entry, context: SpecContext) -> Any:
    if name in ("min", "max"):
        return context.typed_value(entry[name], parameter if type_of(parameter).range_unit == "value" else _COUNT, name)
    if name == "allowed":
        if not entry[name]:
            context.error(entry.at(name), Message("rule.empty", name=name))
        values = [context.typed_value(node, parameter, name) for node in entry[name]]
        return tuple(values) if values and (None not in values or type_of(parameter).is_untyped) else None
    if name == "pattern" and (fault := _pattern_fault(entry[name])):
        context.error(entry.at(name), fault)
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
    if "default" not in entry:
        return parameter
    if holds_secret(parameter):
        context.error(entry.at_key("default"), Message("rule.secret_default"), Message("hint.secret_env"))
        return parameter
    if types.names_stdin(entry["default"].untyped(), parameter):
        return replace(parameter, default=[types.STDIN_WORD] if is_sequence(parameter) else types.STDIN_WORD)
    return replace(parameter, default=context.typed_value(entry["default"], parameter, "default"))


def _with_option_fields(parameter: Parameter, entry: Entry, context: SpecContext) -> Parameter:
    fields: dict[str, Any] = {"option": True} if entry.get("flags") or entry.get("switches") else {}
    is_list = is_sequence(parameter) and not types.is_mapping(parameter)
    item = (is_list and parameter.items) or parameter
    if type_of(item).takes_words:
        for name in entry.keys() & {"bare", "switches"}:
            context.error(entry.at_key(name), Message("rule.not_for_type", field=name, type=item.type))
        return replace(parameter, option=parameter.option or bool(entry.get("flags")))
    if "switches" in entry:
        nodes = entry["switches"].items()
        fields["switches"] = {flag: context.typed_value(node, item, flag) for flag, node in nodes}
    if "bare" in entry:
        is_whole = is_list and isinstance(entry["bare"].value, list)
        fields["bare"] = context.typed_value(entry["bare"], parameter if is_whole else item, "bare")
    return replace(parameter, **fields) if fields else parameter


def _check_inherited(parameter: Parameter, entry: Entry, context: SpecContext) -> None:
    """The values that come from a project's own type must fit the limits that the parameter adds."""
    values = {name: getattr(parameter, name) for name in ("default", "bare") if not entry.mentions(name)}
    values |= {} if entry.mentions("switches") else parameter.switches
    if values.get("default") is not None and holds_secret(parameter):
        context.error(entry.at("type"), Message("rule.secret_default"), Message("hint.secret_env"))
        return
    for name, value in values.items():
        is_whole = name == "default" or isinstance(value, list)
        try:
            if value is not None and not types.names_stdin(value, parameter):
                types.check_limits_throughout(value, parameter if is_whole else parameter.items or parameter, name)
        except types.InvalidValue as invalid:
            context.error(entry.at("type"), Message("rule.refused", reason=invalid.reason))


def _field_errors(parameter: Parameter, entry: Entry) -> Iterator[tuple[str, Message]]:
    p, item = parameter, parameter.items or parameter
    for name in ("bare", "greedy", "config"):
        if name in entry and entry[name] is not False and not p.option and "name" in entry:
            yield name, Message("rule.needs_field", field=name, other="option: true")
    if p.attached and not entry.mentions("bare") and p.bare is None:
        yield "attached", Message("rule.needs_field", field="attached", other="bare")
    if item.ignore_case and not ((choices_of(p) or entry.mentions("allowed")) and type_of(item).is_text):
        yield "ignore_case", Message("rule.ignore_case")
    conflicts = {
        ("option: false", "flags" if p.flags else "switches"): entry.get("option") is False and (p.flags or p.switches),
        ("exists: directory", "type: file"): item.exists == "directory" and type_of(item).is_opened,
        ("if_exists: directory", "type: file"): item.if_exists == "directory" and type_of(item).is_opened,
        ("short", "flags"): p.short and p.flags is not None,
        ("default_from", "default"): p.default_from and "default" in entry,
        ("passthrough", "option"): p.passthrough and p.option,
        ("config", "secret"): p.config and holds_secret(p),
        ("bare", "type: count"): p.bare is not None and p.counted,
        ("encoding", f"mode: {item.mode}"): item.encoding and "b" in (item.mode or ""),
        ("convert", "type: file"): p.convert and any(type_of(part).is_opened for part in with_parts(p)),
        ("stdin", "type: file"): p.stdin and type_of(item).is_opened,
    }
    for field, other in filter(conflicts.get, conflicts):
        yield field.partition(":")[0], Message("rule.not_with", field=field, other=other)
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


def _claim_spellings(parameter: Parameter, owners: dict[str, Parameter], entry: Entry, context: SpecContext) -> None:
    """`owners` has the spellings of the earlier parameters of the signature."""
    if both := set(parameter.flags or ()) & parameter.switches.keys():
        what = Message("rule.repeated_spelling", spelling=min(both), name=quoted(parameter.name))
        context.error(entry.at("switches"), what)
    for spelling in own_spellings(option_of(parameter)):
        if (owner := owners.setdefault(spelling, parameter)) is not parameter:
            declared = (name for name in ("use", "switches", "flags", "short") if name in entry)
            field = next((name for name in declared if name != "switches" or spelling in parameter.switches), "name")
            what = Message("rule.repeated_spelling", spelling=spelling, name=quoted(owner.name))
            if spelling == f"-{owner.short}":
                what = Message("rule.repeated_short", short=spelling, name=quoted(owner.name))
            context.error(entry.at(field), what)

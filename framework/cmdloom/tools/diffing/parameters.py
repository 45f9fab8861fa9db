"""Comparing parameters, the fields of an object, and results."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from cmdloom.compiler.schema import BEHAVIOR, FIELD, HARMLESS, ITEMS, NARROWED, PARAMETER, TEXT, WIDENED
from cmdloom.runtime.model import Parameter, variables_of, with_parts
from cmdloom.runtime.tokens import SignatureIndex, is_flag, long_option, option_of, own_spellings
from cmdloom.runtime.types import STDIN_WORD, InvalidValue, check_limits, convert, is_sequence, type_of
from cmdloom.tools.diffing.changes import Location, breaking_if, same

_STRUCTURE = ("name", "type", "items", "fields", "optional")
"""A result's other fields are only shown, not enforced, so no change of them is breaking."""


def compare_signatures(
    here: Location,
    old: Sequence[Parameter],
    new: Sequence[Parameter],
    spellings: tuple[SignatureIndex, SignatureIndex] | None = None,
) -> None:
    """Each `-s`, `--name` and `--no-name` of their own, or else of `spellings`, must still set the same parameter."""
    _parameters(here, old, new)
    before, after = spellings or (SignatureIndex(old), SignatureIndex(new))
    gone = {parameter.name for parameter in old} - {parameter.name for parameter in new}
    for spelling, was in before.options.items():
        name, now = was.parameter.name, after.options.get(spelling)
        if name in gone or name in before.fields:  # Fields are compared with their object.
            continue
        if now is None:
            here.inside(name).add("option-removed", old=spelling)
        elif (owner := now.parameter.name) != name:
            here.inside(owner).add("option-shadowed", "name", spelling, owner)
        else:
            old_value, new_value = ({spelling: option.switches.get(spelling)} for option in (was, now))
            here.inside(name).value("switches", old_value, new_value, BEHAVIOR)


def _parameters(here: Location, old: Sequence[Parameter], new: Sequence[Parameter]) -> None:
    before, after = ({parameter.name: parameter for parameter in side} for side in (old, new))
    for name in before | after:
        if name not in after:
            here.inside(name).add("parameter-removed")
        elif name not in before:
            here.inside(name).add("parameter-required" if _may_be_needed(after[name]) else "parameter-added")
        else:
            for compare in (_presence, _sources, _values):
                compare(here.inside(name), before[name], after[name])


def _may_be_needed(parameter: Parameter) -> bool:
    """A default path that must exist makes a call fail where it is missing."""
    return parameter.required or (bool(parameter.default) and any(part.exists for part in with_parts(parameter)))


def _presence(here: Location, old: Parameter, new: Parameter) -> None:
    if old.required != new.required:
        here.add("parameter-required" if new.required else "parameter-optional", "optional")
    elif old.default_from != new.default_from:
        here.add("default-changed", "default_from", old.default_from, new.default_from)
    else:
        with suppress(InvalidValue):
            if same(convert(old.default, new, "")[0], new.default):  # A date equals the datetime of its midnight.
                return
        here.value("default", old.default, new.default, "default-changed")


def _sources(here: Location, old: Parameter, new: Parameter) -> None:
    """Compare how a value can be given. Spellings and positions are compared for the whole form."""
    if (is_flag(old), old.counted) != (is_flag(new), new.counted):
        here.add("switch-changed", "option", _usage(old), _usage(new))
    elif old.option and not new.option:
        here.add(HARMLESS, "option", True, False)
    known = {*option_of(old).flags, *option_of(old).switches}
    for spelling in own_spellings(option_of(new)):
        field = "switches" if spelling in new.switches else "short" if new.flags is None else "flags"
        if spelling not in known and not (field == "short" and old.short):
            here.add(HARMLESS, field, None, new.short if field == "short" else spelling)
    before, after, item = variables_of(old), variables_of(new), old.items or old
    if before != after:
        here.add(breaking_if(after[: len(before)] != before), "env", old.env, new.env)
    here.value("bare", old.bare, new.bare, breaking_if(old.bare is not None or _takes(item, "-1")))
    takes_more = new.passthrough == "rest"
    here.value("passthrough", old.passthrough, new.passthrough, breaking_if(old.passthrough or takes_more))
    here.value("requires", sorted(old.requires), sorted(new.requires), breaking_if({*new.requires} - {*old.requires}))
    here.value("stdin", old.stdin, new.stdin, breaking_if(old.stdin or _takes(item, STDIN_WORD)))
    here.value("prompt", bool(old.prompt), bool(new.prompt), breaking_if(old.prompt and new.required))
    here.fields(PARAMETER, old, new, besides=ITEMS.fields)
    here.fields(FIELD, old, new, besides=PARAMETER.fields)
    if old.prompt and new.prompt:
        here.text("prompt", old.prompt, new.prompt)


def _usage(parameter: Parameter) -> str:
    value = "..." * parameter.counted if is_flag(parameter) else " " + parameter.name.upper()
    return long_option(parameter) + value


def _values(here: Location, old: Parameter, new: Parameter) -> None:
    is_narrowed = _shown_type(old) != _shown_type(new) and not _is_wider(old, new)
    here.value("type", _shown_type(old), _shown_type(new), "type-narrowed" if is_narrowed else "type-widened")
    for field in () if is_narrowed else ("allowed", "min", "max", "pattern", "exists"):
        before, after = getattr(old, field), getattr(new, field)
        is_compatible = after is None or _accepts_old_values(field, old, new)
        if not is_compatible or not _same_limit(before, after):
            here.add(WIDENED if is_compatible else NARROWED, field, before, after)
    if old.items and new.items:
        here.inside("[]").label("name", old.items.name, new.items.name)
        _values(here.inside("[]"), old.items, new.items)
    if new.fields is None:
        for part in old.fields or ():
            here.inside(part.name).value("default", part.default, None, "default-changed")
    elif old.fields is not None:
        _parameters(here, old.fields, new.fields)
    here.fields(ITEMS, old, new)
    here.value("mode", old.mode or "r", new.mode or "r", BEHAVIOR)
    if type_of(old).takes_words and type_of(new).takes_words and old.fields and new.fields:
        here.value("fields", [p.name for p in old.fields], [p.name for p in new.fields], "positions-changed")


def _takes(parameter: Parameter, value: object) -> bool:
    try:
        check_limits(convert(value, parameter, "")[0], parameter, "")
    except InvalidValue:
        return False
    return True


def _shown_type(parameter: Parameter) -> object:
    """An enum is shown by its values, since callers never see its name."""
    if parameter.enum is not None:
        return sorted(parameter.enum)
    return parameter.type.strip("()") if parameter.fields is None else f"{parameter.type}(fields)"


def _is_wider(old: Parameter, new: Parameter) -> bool:
    if type_of(new).is_untyped:  # It accepts anything, but only one word, and never a bare `--name`.
        return not is_sequence(old) and not type_of(old).is_boolean
    if type_of(old).is_text and type_of(new).is_text:
        bare, choices = Parameter(type=new.type, enum=new.enum), _choices(old)
        return choices is not None and all(_takes(bare, value) for value in choices)
    return type_of(old).name in type_of(new).includes or (old.type == new.type and new.fields is None)


def _choices(parameter: Parameter) -> list[Any] | None:
    """All accepted values, if they can be listed. An enum accepts `1` as well as `"1"`."""
    listed = parameter.enum if parameter.allowed is None else parameter.allowed
    if listed is None:
        return None
    numbers = [int(word) for word in parameter.enum or () if word.removeprefix("-").isdecimal() and len(word) < 100]
    return [value for value in (*listed, *numbers) if _takes(parameter, value)]


def _same_limit(old: Any, new: Any) -> bool:
    if isinstance(old, tuple) and isinstance(new, tuple):
        return all(any(same(a, b) for b in others) for own, others in ((old, new), (new, old)) for a in own)
    return same(old, new)


def _accepts_old_values(field: str, old: Parameter, new: Parameter) -> bool:
    before, after = getattr(old, field), getattr(new, field)
    if field == "exists":
        return before == after or (before is not None and after == "any")
    if type_of(new).is_untyped and not (type_of(old).is_untyped or type_of(old).is_text):
        return False  # The word `5` is no longer converted before it is looked for in `allowed`.
    if (choices := _choices(old)) is not None:
        alone = Parameter(type=new.type, enum=new.enum, items=new.items, fields=new.fields, **{field: after})
        return all(_takes(alone, value) for value in choices)
    if field in ("allowed", "pattern"):
        return bool(before == after)  # Patterns are only compared for equality.
    if before is None:
        return field == "min" and after == 0 and type_of(old).range_unit != "value"
    if type_of(old).name in type_of(new).includes:
        before = convert(before, new, "")[0]
    is_less = type_of(new).is_less
    return not (is_less(before, after) if field == "min" else is_less(after, before))


def compare_results(here: Location, old: Parameter | None, new: Parameter | None) -> None:
    is_harmless = old is None or (new is not None and _is_within(new, old))
    code = HARMLESS if is_harmless else "result-changed"
    here.value("type", old and _shown_type(old), new and _shown_type(new), code)
    if old is None or new is None:
        return
    here.value("optional", not old.required, not new.required, "result-changed" if old.required else HARMLESS)
    here.label("name", old.name, new.name)
    for name, field in FIELD.fields.items():
        if name not in _STRUCTURE:
            compare = here.text if field.shape is TEXT else here.value
            compare(name, *(getattr(side, field.attribute or name) for side in (old, new)))
    if old.items and new.items:
        compare_results(here.inside("[]"), old.items, new.items)
    if old.fields is not None and new.fields is not None:
        before, after = ({field.name: field for field in fields} for fields in (old.fields, new.fields))
        for name in before | after:
            compare_results(here.inside(name), before.get(name), after.get(name))


def _is_within(new: Parameter, old: Parameter) -> bool:
    before, after = type_of(old), type_of(new)
    if new.enum is not None and not before.is_untyped:
        return before.is_text and (old.enum is None or set(new.enum) <= set(old.enum))
    has_gained_fields = before is after and old.fields is None
    is_narrower_number = after.name in before.includes and before.json_schema["type"] == "number"
    return before.is_untyped or is_narrower_number or has_gained_fields

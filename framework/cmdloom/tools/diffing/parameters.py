"""Comparing the parameters of a form or of the application, or the fields of an object."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from typing import Any

from cmdloom.compiler.schema import FIELD, ITEMS, PARAMETER
from cmdloom.runtime.model import Parameter, variables_of, with_parts
from cmdloom.runtime.tokens import SignatureIndex, is_flag, long_option, option_of, own_spellings
from cmdloom.runtime.types import STDIN_WORD, InvalidValue, check_limits, convert, is_sequence, type_of
from cmdloom.tools.diffing.changes import Change, Location, breaking_if, same


def takes(parameter: Parameter, value: object) -> bool:
    try:
        check_limits(convert(value, parameter, "")[0], parameter, "")
    except InvalidValue:
        return False
    return True


def shown_type(parameter: Parameter) -> object:
    """An enum is shown by its values, since callers never see its name."""
    if parameter.enum is not None:
        return sorted(parameter.enum)
    return parameter.type.strip("()") if parameter.fields is None else f"{parameter.type}(fields)"


def compare_types(location: Location, old: Parameter, new: Parameter) -> Iterator[Change]:
    before, after = shown_type(old), shown_type(new)
    if before != after:
        yield location.change("type-widened" if _is_wider(old, new) else "type-narrowed", "type", before, after)


def _is_wider(old: Parameter, new: Parameter) -> bool:
    if type_of(new).is_untyped:  # It accepts anything, but only one word, and never a bare `--name`.
        return not is_sequence(old) and not type_of(old).is_boolean
    if type_of(old).is_text and type_of(new).is_text:
        bare, choices = Parameter(type=new.type, enum=new.enum), _choices(old)
        return choices is not None and all(takes(bare, value) for value in choices)
    return type_of(old).name in type_of(new).includes or (old.type == new.type and new.fields is None)


def _choices(parameter: Parameter) -> list[Any] | None:
    """All accepted values, if they can be listed. An enum accepts `1` as well as `"1"`."""
    listed = parameter.enum if parameter.allowed is None else parameter.allowed
    if listed is None:
        return None
    numbers = [int(word) for word in parameter.enum or () if word.removeprefix("-").isdecimal() and len(word) < 100]
    return [value for value in (*listed, *numbers) if takes(parameter, value)]


def compare_limits(location: Location, old: Parameter, new: Parameter) -> Iterator[Change]:
    """For a type that stayed or widened."""
    for field in ("allowed", "min", "max", "pattern", "exists"):
        before, after = getattr(old, field), getattr(new, field)
        is_compatible = after is None or _accepts_old_values(field, old, new)
        if not is_compatible or not _same_limit(before, after):
            yield location.change("limit-widened" if is_compatible else "limit-narrowed", field, before, after)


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
        return all(takes(alone, value) for value in choices)
    if field in ("allowed", "pattern"):
        return bool(before == after)  # Patterns are only compared for equality.
    if before is None:
        return field == "min" and after == 0 and type_of(old).range_unit != "value"
    if type_of(old).name in type_of(new).includes:
        before = convert(before, new, "")[0]
    is_less = type_of(new).is_less
    return not (is_less(before, after) if field == "min" else is_less(after, before))


def compare_parameters(location: Location, old: Sequence[Parameter], new: Sequence[Parameter]) -> Iterator[Change]:
    before, after = ({parameter.name: parameter for parameter in side} for side in (old, new))
    for name in before | after:
        here = location.inside(name)
        if name not in after:
            yield here.change("parameter-removed")
        elif name not in before:
            yield here.change("parameter-required" if _may_be_needed(after[name]) else "parameter-added")
        else:
            yield from _presence(here, before[name], after[name])
            yield from _sources(here, before[name], after[name])
            yield from _values(here, before[name], after[name])


def compare_spellings(
    location: Location, old: SignatureIndex, new: SignatureIndex, gone: Container[str]
) -> Iterator[Change]:
    """Each `-s`, `--name` and `--no-name` must still set the same parameter, unless that is in `gone`."""
    for spelling, (parameter, *_) in old.options.items():
        owner = new.options[spelling].parameter.name if spelling in new.options else None
        if parameter.name in gone or parameter.name in old.fields:  # Fields are compared with their object.
            continue
        if owner == parameter.name:
            before, after = (side.options[spelling].switches.get(spelling) for side in (old, new))
            yield from location.inside(owner).value(
                "switches", {spelling: before}, {spelling: after}, "behavior-changed"
            )
        elif owner:
            yield location.inside(owner).change("option-shadowed", "name", spelling, owner)
        else:
            yield location.inside(parameter.name).change("option-removed", old=spelling)


def _may_be_needed(parameter: Parameter) -> bool:
    """A default path that must exist makes a call fail where it is missing."""
    return parameter.required or (bool(parameter.default) and any(part.exists for part in with_parts(parameter)))


def _presence(location: Location, old: Parameter, new: Parameter) -> Iterator[Change]:
    if old.required != new.required:
        yield location.change("parameter-required" if new.required else "parameter-optional", "optional")
    elif old.default_from != new.default_from:
        yield location.change("default-changed", "default_from", old.default_from, new.default_from)
    elif not _same_default(old, new):
        yield location.change("default-changed", "default", old.default, new.default)


def _same_default(old: Parameter, new: Parameter) -> bool:
    """A date equals the datetime of its midnight."""
    with suppress(InvalidValue):
        return same(old.default, new.default) or same(convert(old.default, new, "")[0], new.default)
    return False


def _sources(location: Location, old: Parameter, new: Parameter) -> Iterator[Change]:
    """Compare how a value can be given. Spellings and positions are compared for the whole form."""
    if (is_flag(old), old.counted) != (is_flag(new), new.counted):
        yield location.change("switch-changed", "option", _usage(old), _usage(new))
    elif old.option and not new.option:
        yield location.change("field-changed", "option", True, False)
    known = {*option_of(old).flags, *option_of(old).switches}
    for spelling in own_spellings(option_of(new)):
        field = "switches" if spelling in new.switches else "short" if new.flags is None else "flags"
        if spelling not in known and not (field == "short" and old.short):
            yield location.change("field-changed", field, None, new.short if field == "short" else spelling)
    before, after = variables_of(old), variables_of(new)
    if before != after:
        yield location.change(breaking_if(after[: len(before)] != before), "env", old.env, new.env)
    item = old.items or old
    for name, was, now, is_breaking in (
        ("bare", old.bare, new.bare, old.bare is not None or takes(item, "-1")),
        ("passthrough", old.passthrough, new.passthrough, old.passthrough or new.passthrough == "rest"),
        ("requires", sorted(old.requires), sorted(new.requires), {*new.requires} - {*old.requires}),
        ("stdin", old.stdin, new.stdin, old.stdin or takes(item, STDIN_WORD)),
        ("prompt", bool(old.prompt), bool(new.prompt), old.prompt and new.required),
    ):
        yield from location.value(name, was, now, breaking_if(is_breaking))
    yield from location.fields(PARAMETER, old, new, besides=ITEMS.fields)
    yield from location.fields(FIELD, old, new, besides=PARAMETER.fields)
    if old.prompt and new.prompt:
        yield from location.text("prompt", old.prompt, new.prompt)


def _usage(parameter: Parameter) -> str:
    value = "..." * parameter.counted if is_flag(parameter) else " " + parameter.name.upper()
    return long_option(parameter) + value


def _values(location: Location, old: Parameter, new: Parameter) -> Iterator[Change]:
    types = list(compare_types(location, old, new))
    yield from types
    if not any(change.code == "type-narrowed" for change in types):
        yield from compare_limits(location, old, new)
    if old.items and new.items:
        yield from location.inside("[]").label("name", old.items.name, new.items.name)
        yield from _values(location.inside("[]"), old.items, new.items)
    if old.fields is not None and new.fields is not None:
        yield from compare_parameters(location, old.fields, new.fields)
    elif new.fields is None:
        for part in old.fields or ():
            yield from location.inside(part.name).value("default", part.default, None, "default-changed")
    yield from location.fields(ITEMS, old, new)
    yield from location.value("mode", old.mode or "r", new.mode or "r", "behavior-changed")
    if type_of(old).takes_words and type_of(new).takes_words and old.fields and new.fields:
        before, after = ([field.name for field in fields] for fields in (old.fields, new.fields))
        yield from location.value("fields", before, after, "positions-changed")

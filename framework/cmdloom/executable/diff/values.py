"""Whether a new type or limit accepts every value that the old one did."""

from collections.abc import Iterator
from typing import Any

from cmdloom.executable.diff.changes import Change, Location, same
from cmdloom.model.records import Parameter
from cmdloom.types.base import convert, is_sequence, type_of
from cmdloom.types.limits import check_limits
from cmdloom.types.values import InvalidValue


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

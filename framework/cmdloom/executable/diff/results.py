"""Comparing `returns`, where a wider type is the breaking change."""

from collections.abc import Iterator

from cmdloom.executable.diff.changes import Change, Location
from cmdloom.executable.diff.values import shown_type
from cmdloom.model.records import Parameter
from cmdloom.types.base import type_of

# A result's items and fields may have these, but they are not enforced.
_ONLY_SHOWN = ("default", "allowed", "min", "max", "pattern", "exists", "convert", "complete", "metavar", "secret")


def compare_results(location: Location, old: Parameter | None, new: Parameter | None) -> Iterator[Change]:
    if old is None or new is None:
        code = "result-changed" if old else "field-changed"
        yield from location.value("type", old and shown_type(old), new and shown_type(new), code)
        return
    code = "field-changed" if _is_within(new, old) else "result-changed"
    yield from location.value("type", shown_type(old), shown_type(new), code)
    code = "result-changed" if old.required else "field-changed"
    yield from location.value("optional", not old.required, not new.required, code)
    for field in _ONLY_SHOWN:
        yield from location.value(field, getattr(old, field), getattr(new, field))
    yield from location.label("name", old.name, new.name)
    yield from location.texts(old, new, ("description", "label"))
    if old.items and new.items:
        yield from compare_results(location.inside("[]"), old.items, new.items)
    if old.fields is not None and new.fields is not None:
        before, after = ({field.name: field for field in fields} for fields in (old.fields, new.fields))
        for name in before | after:
            yield from compare_results(location.inside(name), before.get(name), after.get(name))


def _is_within(new: Parameter, old: Parameter) -> bool:
    before, after = type_of(old), type_of(new)
    if new.enum is not None and not before.is_untyped:
        return before.is_text and (old.enum is None or set(new.enum) <= set(old.enum))
    has_gained_fields = before is after and old.fields is None
    is_narrower_number = after.name in before.includes and before.json_schema["type"] == "number"
    return before.is_untyped or is_narrower_number or has_gained_fields

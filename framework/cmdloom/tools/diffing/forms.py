"""Pairing old forms with new ones, and comparing each pair."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from cmdloom.compiler.schema import FIELD, FORM, TEXT
from cmdloom.runtime.model import Form, Parameter
from cmdloom.runtime.tokens import SignatureIndex
from cmdloom.runtime.types import is_sequence, type_of
from cmdloom.runtime.usage import usage_part
from cmdloom.tools.diffing.changes import Change, Location
from cmdloom.tools.diffing.parameters import compare_parameters, compare_spellings, shown_type

_STRUCTURE = ("name", "type", "items", "fields", "optional")
"""A result's other fields are only shown, not enforced, so no change of them is breaking."""


def compare_results(location: Location, old: Parameter | None, new: Parameter | None) -> Iterator[Change]:
    if old is None or new is None:
        code = "result-changed" if old else "field-changed"
        yield from location.value("type", old and shown_type(old), new and shown_type(new), code)
        return
    code = "field-changed" if _is_within(new, old) else "result-changed"
    yield from location.value("type", shown_type(old), shown_type(new), code)
    code = "result-changed" if old.required else "field-changed"
    yield from location.value("optional", not old.required, not new.required, code)
    yield from location.label("name", old.name, new.name)
    for name, field in FIELD.fields.items():
        if name not in _STRUCTURE:
            compare = location.text if field.shape is TEXT else location.value
            yield from compare(name, *(getattr(side, field.attribute or name) for side in (old, new)))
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


def form_location(location: Location, form: Form) -> Location:
    """A form has no name, so its parameters identify it."""
    names = "..." if form.signature is None else ", ".join(parameter.name for parameter in form.signature)
    return replace(location, form=f"({names})")


def pair_forms(old: Sequence[Form], new: Sequence[Form]) -> dict[int, int]:
    """Map each surviving old form's index to its successor's. The most similar are paired first."""
    similarity = {(i, j): _similarity(old[i], new[j]) for i, j in product(range(len(old)), range(len(new)))}
    pairs: dict[int, int] = {}
    for i, j in sorted(similarity, key=similarity.__getitem__, reverse=True):
        is_related = any(similarity[i, j][:-1]) or len(old) == len(new) == 1
        stays_free = old[i].signature is not None or new[j].signature is None
        if is_related and stays_free and i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs


def _similarity(old: Form, new: Form) -> tuple[int, ...]:
    before, after = ([(p.name, p.type, p.items and p.items.type) for p in form.signature or ()] for form in (old, new))
    names, new_names = ({name for name, _, _ in shape} for shape in (before, after))
    is_same = before == after and (old.signature is None) == (new.signature is None)
    extends_old = names <= new_names and not any(p.required and p.name not in names for p in new.signature or ())
    shared = len(names & new_names), len(set(before) & set(after))
    return is_same, old.handler == new.handler, extends_old, *shared, -len(new_names - names)


def compare_forms(location: Location, old: Form, new: Form) -> Iterator[Change]:
    before, after = SignatureIndex(old.signature), SignatureIndex(new.signature)
    if after.is_free and not before.is_free:
        yield form_location(location, new).change("form-added")
    yield from compare_parameters(location, before.parameters, after.parameters)
    yield from compare_spellings(location, before, after, before.by_name.keys() - after.by_name.keys())
    if _positions_changed(before, after):
        usages = (" ".join(map(usage_part, signature.positional)) for signature in (before, after))
        yield location.change("positions-changed", "signature", *usages)
    yield from compare_results(location.inside("returns"), old.returns, new.returns)
    yield from location.fields(FORM, old, new)


def _positions_changed(old: SignatureIndex, new: SignatureIndex) -> bool:
    """Whether a positional argument may go to another parameter. Removed ones are reported separately."""
    before = [parameter.name for parameter in old.positional if parameter.name in new.by_name]
    after = [parameter.name for parameter in new.positional]
    if after[: len(before)] != before:
        return True
    supplied = [[(p.required, bool(p.env or p.prompt)) for p in side.positional[: len(before)]] for side in (old, new)]
    if old.may_skip and len(before) == len(old.positional) and (supplied[0] != supplied[1] or len(after) > len(before)):
        return True  # In `[A] B`, a single word goes to B only while nothing else supplies B.
    lists = [parameter for parameter in old.positional if is_sequence(parameter) and parameter.name in before]
    # A list leaves a word for each parameter after it, but takes the first word anyway if it is required.
    relaxed = (p for p in lists if p.required and not new.by_name[p.name].required)
    has_spare = any(not later.required or later.env for p in relaxed for later in _after(p.name, old))
    return bool(lists) and (len(after) > len(before) or has_spare)


def _after(name: str, signature: SignatureIndex) -> Sequence[Parameter]:
    return signature.positional[signature.positional.index(signature.by_name[name]) + 1 :]

"""The schema as Cerberus validators."""

from threading import local
from typing import Any

from cerberus import Validator

from cmdloom.spec.schema import Boolean, Choice, Either, ListOf, MapOf, Record, Shape, String

_MOST_REMEMBERED = 20_000


def _cerberus_rules(shape: Shape) -> dict[str, Any]:
    match shape:
        case String(pattern=None):
            return {"type": "string"}
        case String(pattern=pattern):
            return {"type": "string", "regex": rf"(?:{pattern})\Z"}
        case Boolean():
            return {"type": "boolean"}
        case Choice(words=words):
            return {"type": "string", "allowed": list(words)}
        case ListOf():
            return {"type": "list"}
        case MapOf() | Record():
            return {"type": "dict"}
        case Either(short=short, long=long):
            own = _cerberus_rules(short) if short.kind == shape.kind else {}
            return own | {"type": ["string", _cerberus_rules(long)["type"]]}
    return {}


class Validators(local):
    """One per thread: a Cerberus validator shared between threads misses errors."""

    def __init__(self) -> None:
        self._made: dict[tuple[Shape, bool], Validator] = {}
        self._passed: set[object] = set()

    def of_fields(self, record: Record, document: dict[str, Any]) -> list[Any]:
        """Cerberus is slow and specs are repetitive, so fields that passed before are skipped."""
        marks = {
            name: (record, name, _checked_part(value, record.fields.get(name))) for name, value in document.items()
        }
        new = {name: document[name] for name, mark in marks.items() if mark not in self._passed}
        is_whole = all(name in document for name in record.required)
        if is_whole and not new:
            return []
        if (record, True) not in self._made:
            schema = {name: _cerberus_rules(shape) for name, shape in record.fields.items()}
            for name in record.required:
                schema[name]["required"] = True
            self._made[record, True] = Validator(schema)
        # Cerberus sorts all its errors each time it adds one, so it gets unknown fields one by one.
        validator, judged = self._made[record, True], new if is_whole else document
        errors = _errors(validator, {name: judged[name] for name in judged if name in record.fields}, partial=is_whole)
        for name in (name for name in judged if name not in record.fields):
            errors += _errors(validator, {name: judged[name]}, partial=True)
        if not errors:
            self._remember(*marks.values())
        return errors

    def of_value(self, shape: Shape, value: Any) -> list[Any]:
        mark = (shape, _checked_part(value, shape))
        if mark in self._passed:
            return []
        if (shape, False) not in self._made:
            self._made[shape, False] = Validator({"value": _cerberus_rules(shape)})
        errors = _errors(self._made[shape, False], {"value": value})
        if not errors:
            self._remember(mark)
        return errors

    def _remember(self, *marks: object) -> None:
        if len(self._passed) > _MOST_REMEMBERED:
            self._passed.clear()
        self._passed.update(marks)


def _checked_part(value: object, shape: Shape | None) -> object:
    """The part of a value that the rules check: its type, or its text for a pattern or a choice."""
    shape = shape.short if isinstance(shape, Either) else shape
    has_text_rule = isinstance(shape, Choice) or (isinstance(shape, String) and shape.pattern is not None)
    return value if has_text_rule and isinstance(value, str) else type(value)


def _errors(validator: Validator, document: dict[str, Any], partial: bool = False) -> list[Any]:
    # Normalizing is slow, and fails on a mapping with a key named "type" where a list belongs.
    return [] if validator.validate(document, update=partial, normalize=False) else list(validator._errors)


VALIDATORS = Validators()

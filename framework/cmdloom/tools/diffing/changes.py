"""The kinds, codes and locations of changes."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cmdloom.compiler.schema import BEHAVIOR, HARMLESS, REWORDED, TEXT, Field, Record
from cmdloom.runtime.model import Text
from cmdloom.runtime.results import plain_data

KINDS = BREAKING, COMPATIBLE, WORDING = "breaking", "compatible", "wording"

_CODES = {
    BREAKING: (
        "alias-removed",
        "became-destructive",
        "behavior-changed",
        "command-removed",
        "default-changed",
        "dispatch-changed",
        "dispatch-unproven",
        "exclusive-added",
        "form-removed",
        "limit-narrowed",
        "no-longer-read-only",
        "option-removed",
        "option-shadowed",
        "parameter-removed",
        "parameter-required",
        "positions-changed",
        "result-changed",
        "switch-changed",
        "type-narrowed",
        "withdrawn-from-agents",
    ),
    COMPATIBLE: (
        "alias-added",
        "command-added",
        "command-renamed",
        "field-changed",
        "form-added",
        "limit-widened",
        "parameter-added",
        "parameter-optional",
        "type-widened",
    ),
    WORDING: ("examples-changed", "language-added", "language-removed", "text-changed"),
}
KIND_OF = {code: kind for kind, codes in _CODES.items() for code in codes}


@dataclass(frozen=True)
class Wording:
    """The catalogs of the two versions."""

    languages: Mapping[str, str]
    """Each language that both have: its name in the new version, and in the old."""

    def differences(self, old: Text | None, new: Text | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """The old and new text, in the languages where they differ."""
        seen = {name: (old and old.get(was), new and new.get(name)) for name, was in self.languages.items()}
        changed = {name: pair for name, pair in seen.items() if pair[0] != pair[1]}
        return {name: pair[0] for name, pair in changed.items()}, {name: pair[1] for name, pair in changed.items()}


@dataclass(frozen=True)
class Location:
    """What is being compared. With no command, it is the application."""

    wording: Wording
    command: str | None = None
    form: str | None = None
    parameter: str | None = None

    def inside(self, step: str) -> "Location":
        """A parameter, a field of this one, or with `[]` its items."""
        dot = "." * bool(self.parameter and step != "[]")
        return replace(self, parameter=f"{self.parameter or ''}{dot}{step}")

    def change(self, code: str, field: str | None = None, old: object = None, new: object = None) -> "Change":
        return Change(code, self, field, old, new)

    def value(self, field: str, old: object, new: object, code: str = HARMLESS) -> Iterator["Change"]:
        if not same(old, new):
            yield self.change(code, field, old, new)

    def text(self, field: str, old: Text | None, new: Text | None) -> Iterator["Change"]:
        return self.value(field, *self.wording.differences(old, new), REWORDED)

    def fields(self, declared: Record, old: object, new: object, besides: Container[str] = ()) -> Iterator["Change"]:
        """Compare two records in the fields whose declarations name their kind of change."""
        for name, field in declared.fields.items():
            if field.change and name not in besides:
                before, after = (getattr(side, field.attribute or name) for side in (old, new))
                yield from self._field(name, field, field.change, before, after)

    def _field(self, name: str, field: Field, code: str, old: Any, new: Any) -> Iterator["Change"]:
        code = (field.added if not old else field.removed if not new else None) or code
        if code == REWORDED:
            return self.text(name, old, new) if field.shape is TEXT else self.label(name, old, new)
        if field.shape is not TEXT:
            return self.value(name, old, new, code)
        if old and new:
            return self.value(name, *self.wording.differences(old, new), code)
        return self.value(name, bool(old), bool(new), code)

    def label(self, field: str, old: str | None, new: str | None) -> Iterator["Change"]:
        """Compare a display-only word that is not translated."""
        return self.text(field, Text(plain=old or None), Text(plain=new or None))


@dataclass(frozen=True)
class Change:
    code: str
    location: Location
    field: str | None
    old: Any
    new: Any

    @property
    def kind(self) -> str:
        return KIND_OF[self.code]


def breaking_if(condition: object) -> str:
    return BEHAVIOR if condition else HARMLESS


def same(left: object, right: object) -> bool:
    """Equal as JSON, where `true` is not 1."""
    left, right = plain_data(left), plain_data(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)

"""The kinds and codes of changes, and recording them where they are found."""

import math
from collections.abc import Container, Mapping
from typing import Any, NamedTuple, Self

from cmdloom.compiler.schema import BEHAVIOR, HARMLESS, REWORDED, TEXT, Record
from cmdloom.runtime.model import Form, Text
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


class Change(NamedTuple):
    kind: str
    code: str
    command: str | None
    form: str | None
    parameter: str | None
    field: str | None
    old: Any
    new: Any


class Location(NamedTuple):
    """What is being compared; with no command, the application. All locations add to one list of `changes`."""

    changes: list[Change]
    languages: Mapping[str, str]
    """Each language that both versions have: its name in the new one, and in the old."""
    command: str | None = None
    form: str | None = None
    parameter: str | None = None

    def in_command(self, name: str) -> Self:
        return self._replace(command=name)

    def in_form(self, form: Form) -> Self:
        """A form has no name, so its parameters identify it."""
        names = "..." if form.signature is None else ", ".join(parameter.name for parameter in form.signature)
        return self._replace(form=f"({names})")

    def inside(self, step: str) -> Self:
        """A parameter, a field of this one, or with `[]` its items."""
        dot = "." * bool(self.parameter and step != "[]")
        return self._replace(parameter=f"{self.parameter or ''}{dot}{step}")

    def add(self, code: str, field: str | None = None, old: object = None, new: object = None) -> None:
        self.changes.append(Change(KIND_OF[code], code, self.command, self.form, self.parameter, field, old, new))

    def value(self, field: str, old: object, new: object, code: str = HARMLESS) -> None:
        if not same(old, new):
            self.add(code, field, old, new)

    def text(self, field: str, old: Text | None, new: Text | None, code: str = REWORDED) -> None:
        seen = {name: (old and old.get(was), new and new.get(name)) for name, was in self.languages.items()}
        self.by_language(field, seen, code)

    def label(self, field: str, old: str | None, new: str | None) -> None:
        """Compare a display-only word that is not translated."""
        self.text(field, Text(plain=old or None), Text(plain=new or None))

    def by_language(self, field: str, texts: Mapping[str, tuple[object, object]], code: str = REWORDED) -> None:
        """Record the old and new text, in the languages where they differ."""
        if changed := [name for name, (old, new) in texts.items() if old != new]:
            self.add(code, field, *({name: texts[name][side] for name in changed} for side in (0, 1)))

    def fields(self, declared: Record, old: object, new: object, besides: Container[str] = ()) -> None:
        """Compare two records in the fields whose declarations name their kind of change."""
        for name, field in declared.fields.items():
            if not field.change or name in besides:
                continue
            before, after = (getattr(side, field.attribute or name) for side in (old, new))
            code = (field.added if not before else field.removed if not after else None) or field.change
            if field.shape is TEXT and (code == REWORDED or (before and after)):
                self.text(name, before, after, code)
            elif field.shape is TEXT:
                self.value(name, bool(before), bool(after), code)
            elif code == REWORDED:
                self.label(name, before, after)
            else:
                self.value(name, before, after, code)


def breaking_if(condition: object) -> str:
    return BEHAVIOR if condition else HARMLESS


def same(left: object, right: object, roughly: bool = False) -> bool:
    """Equal as JSON, where `true` is not 1. With `roughly`, numbers may differ by a rounding error."""
    old, new = plain_data(left), plain_data(right)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(same(a, b, roughly) for a, b in zip(old, new, strict=True))
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(same(old[key], new[key], roughly) for key in old)
    if roughly and {type(old), type(new)} in ({float}, {int, float}):
        return math.isclose(old, new)
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)

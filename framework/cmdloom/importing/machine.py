"""Taking out of a program's records whatever depends on the machine that described it."""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from cmdloom.importing.program import Program
from cmdloom.model.frozen import Frozen, fields_of, replace
from cmdloom.model.records import Parameter, Text
from cmdloom.types.base import json_value
from cmdloom.types.values import as_text

_SHORTEST_SECRET = 8


def without_machine(first: Program, second: Program, real: Program, marks: Sequence[Mapping[str, str]]) -> Program:
    """`first` and `second` were described on the made-up machines whose facts are in `marks`."""
    cleaner = _Cleaner(first, marks, has_environment=first is real)
    others = [{getattr(each, "name", ""): each for each in (*side.groups, *side.commands)} for side in (second, real)]
    first.manifest = cleaner.clean("", first.manifest, second.manifest, real.manifest)
    first.groups = [cleaner.clean(g.name, g, *(side.get(g.name) for side in others)) for g in first.groups]
    first.commands = [cleaner.clean(c.name, c, *(side.get(c.name) for side in others)) for c in first.commands]
    return first


def _facts(has_environment: bool) -> Iterator[tuple[str, str]]:
    """The real machine's, longest first, each with what stands for it in a text."""
    folders = {os.getcwd(): ".", os.path.expanduser("~"): "~"}
    folders |= dict.fromkeys(
        (sys.executable, sys.prefix, sys.base_prefix, os.environ.get("PATH", ""), *sys.path), "..."
    )
    yield from (
        (folder, stands)
        for folder, stands in folders.items()
        if len(Path(folder).parts) > 2 or (stands == "~" and len(folder) > 1)
    )
    yield date.today().isoformat(), "today"
    for name, value in os.environ.items() if has_environment else ():
        if len(value) >= _SHORTEST_SECRET:
            yield value, f"${name}"


class _Cleaner:
    def __init__(self, program: Program, marks: Sequence[Mapping[str, str]], has_environment: bool) -> None:
        self._program = program
        facts = dict(_facts(has_environment)) | {fact: stands for each in marks for fact, stands in each.items()}
        self._facts = facts
        self._pattern = re.compile("|".join(map(re.escape, sorted(facts, key=len, reverse=True))))

    def clean(self, owner: str, record: Any, second: Any, real: Any) -> Any:
        """A copy of a record, given the same one from the other two descriptions."""
        if isinstance(record, Text):
            return self._text(record, second)
        if isinstance(record, tuple):
            return tuple(
                self.clean(owner, item, _twin(item, n, second), _twin(item, n, real)) for n, item in enumerate(record)
            )
        if not isinstance(record, Frozen):
            return record
        fields = fields_of(record).items()
        changes = {
            name: self.clean(owner, value, getattr(second, name, None), getattr(real, name, None))
            for name, value in fields
            if isinstance(value, Frozen | tuple)
        }
        cleaned = replace(record, **changes)
        if isinstance(cleaned, Parameter):
            return self._parameter(owner, cleaned, second or cleaned, real or cleaned)
        return cleaned

    def _parameter(self, owner: str, parameter: Parameter, second: Parameter, real: Parameter) -> Parameter:
        words = [as_text(json_value(each.default, each)) for each in (parameter, second, real)]
        shown = [self._replaced(each) for each in words]
        changes: dict[str, Any] = {}
        if parameter.type == "path" and words[0] != shown[0] == shown[1] and re.match(r"~/|\.(/|$)", shown[0]):
            changes["default"] = Path(shown[0])  # A run expands `~/`.
        elif parameter.default is not None and (words[0] != words[1] or words[0] != shown[0]):
            changes = {"default": None, "optional": True} if not parameter.counted else {"default": 0}
        elif shown[0] != shown[2] or parameter.required != real.required:  # The environment may supply it.
            changes = {"optional": parameter.default is None}
        if parameter.allowed and (
            parameter.allowed != second.allowed or self._pattern.search(as_text(parameter.allowed))
        ):
            changes |= {"allowed": None, "ignore_case": False}
        if (parameter.min, parameter.max) != (second.min, second.max):
            changes |= {"min": None, "max": None}
        if isinstance(parameter.bare, str | Path) and self._pattern.search(str(parameter.bare)):
            changes["bare"] = type(parameter.bare)(self._replaced(str(parameter.bare)))
        if changes:
            self._program.note(owner, parameter.name, "machine")
        return replace(parameter, **changes)

    def _text(self, text: Text, second: Text | None) -> Text:
        words, others = (re.split(r"(\s+)", self._replaced(each.plain or "")) for each in (text, second or text))
        if len(words) == len(others):
            words = [word if word == other else "..." for word, other in zip(words, others, strict=True)]
        return Text(plain="".join(words))

    def _replaced(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._facts[found[0]], text)


def _twin(item: Any, number: int, others: Any) -> Any:
    """The item of another description that has the same name, or else the same place."""
    if name := getattr(item, "name", ""):
        return next((other for other in others or () if other.name == name), None)
    return others[number] if others and number < len(others) else None

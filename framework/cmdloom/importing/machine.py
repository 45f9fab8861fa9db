"""Taking out of a program's records whatever does not come from its code."""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from cmdloom.importing.origins import Origins
from cmdloom.importing.program import Program
from cmdloom.model.frozen import Frozen, fields_of, replace
from cmdloom.model.records import Parameter, Text, variables_of
from cmdloom.types.base import json_value
from cmdloom.types.values import as_text


def without_machine(
    first: Program, second: Program, real: Program, marks: Sequence[Mapping[str, str]], origins: Origins | None = None
) -> Program:
    """`first` and `second` were described on the made-up machines whose facts are in `marks`.

    With `origins` they were not sealed, so each of their words has to be found in the code.
    """
    cleaner = _Cleaner(first, marks, origins)
    others = [{getattr(each, "name", ""): each for each in (*side.groups, *side.commands)} for side in (second, real)]
    groups, commands = cleaner.with_own_names(first.groups), cleaner.with_own_names(first.commands)
    if others[1].keys() - {each.name for each in (*groups, *commands)}:
        first.note("", "", "machine")
    first.manifest = cleaner.clean("", first.manifest, second.manifest, real.manifest)
    first.groups = [cleaner.clean(g.name, g, *(side.get(g.name) for side in others)) for g in groups]
    first.commands = [cleaner.clean(c.name, c, *(side.get(c.name) for side in others)) for c in commands]
    first.approximated = cleaner.with_own_names(first.approximated)
    return first


def _facts() -> dict[str, str]:
    """The real machine's, each with what stands for it in a text."""
    folders = {os.getcwd(): ".", os.path.expanduser("~"): "~"}
    folders |= dict.fromkeys((sys.executable, sys.prefix, sys.base_prefix, *sys.path), "...")
    return {date.today().isoformat(): "today"} | {
        folder: stands
        for folder, stands in folders.items()
        if len(Path(folder).parts) > 2 or (stands == "~" and len(folder) > 1)
    }


class _Cleaner:
    def __init__(self, program: Program, marks: Sequence[Mapping[str, str]], origins: Origins | None) -> None:
        self._program, self._origins = program, origins
        self._facts = _facts() | {fact: stands for each in marks for fact, stands in each.items()}
        self._pattern = re.compile("|".join(map(re.escape, sorted(self._facts, key=len, reverse=True))))

    def with_own_names(self, items: Sequence[Any]) -> list[Any]:
        return [item for item in items if not self._origins or all(map(self._origins.has_name, _names(item)))]

    def clean(self, owner: str, record: Any, second: Any, real: Any, *, parameter: str = "") -> Any:
        """A copy of a record, given the same one from the other two descriptions."""
        if isinstance(record, Text):
            text = self._text(record, second)
            if text.plain != self._replaced((real or text).plain or ""):
                self._program.note(owner, parameter, "machine")
            return text
        if isinstance(record, tuple):
            kept = self.with_own_names(record)
            if len(kept) < len(real or ()):
                self._program.note(owner, parameter, "machine")
            return tuple(
                self.clean(owner, item, _twin(item, n, second), _twin(item, n, real), parameter=parameter)
                for n, item in enumerate(kept)
            )
        if not isinstance(record, Frozen):
            return record
        parameter = parameter or (record.name if isinstance(record, Parameter) else "")
        changes = {
            name: self.clean(owner, value, getattr(second, name, None), getattr(real, name, None), parameter=parameter)
            for name, value in fields_of(record).items()
            if isinstance(value, Frozen | tuple) and name not in ("allowed", "default", "bare")
        }
        cleaned = replace(record, **changes)
        if not isinstance(cleaned, Parameter):
            return cleaned
        second, real = second or cleaned, real or cleaned
        if (changes := self._default(cleaned, second, real)) and "optional" in changes:
            self._program.supplied.append((owner, parameter))
        if changes := changes | self._limits(cleaned, second, real) | self._words(cleaned, real):
            self._program.note(owner, parameter, "machine")
        return replace(cleaned, **changes)

    def _default(self, parameter: Parameter, second: Parameter, real: Parameter) -> dict[str, Any]:
        words = [as_text(json_value(each.default, each)) for each in (parameter, second, real)]
        shown = [self._replaced(each) for each in words]
        if parameter.type == "path" and words[0] != shown[0] == shown[1] and re.match(r"~/|\.(/|$)", shown[0]):
            if self._is_own(shown[0].lstrip("~./")):
                return {"default": Path(shown[0])}
        elif parameter.default is None or (words[0] == words[1] == shown[0] and self._is_own(parameter.default)):
            is_supplied = shown[0] != shown[2] or parameter.required != real.required
            return {"optional": parameter.default is None} if is_supplied else {}
        return {"default": 0} if parameter.counted else {"default": None, "optional": True}

    def _limits(self, parameter: Parameter, *others: Parameter) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        choices = " ".join(map(as_text, parameter.allowed or ()))
        if any(other.allowed != parameter.allowed for other in others) or self._own_text(choices) != choices:
            changes |= {"allowed": None, "ignore_case": False}
        limits = (parameter.min, parameter.max)
        if any((other.min, other.max) != limits for other in others) or not self._is_own(limits):
            changes |= {"min": None, "max": None}
        return changes

    def _words(self, parameter: Parameter, real: Parameter) -> dict[str, Any]:
        """The values that an option stands for, and its placeholder."""
        changes: dict[str, Any] = {}
        if parameter.metavar != real.metavar or self._own_text(parameter.metavar or "") != (parameter.metavar or ""):
            changes["metavar"] = None
        if (bare := self._constant(parameter.bare, real.bare, 0)) != parameter.bare:
            changes["bare"] = bare
        switches = {
            flag: self._constant(value, real.switches.get(flag, value), number)
            for number, (flag, value) in enumerate(parameter.switches.items())
        }
        if switches != dict(parameter.switches):
            changes["switches"] = switches
        if changes.keys() - {"metavar"}:  # What stands in for a constant may be outside the limits.
            changes |= {"allowed": None, "ignore_case": False, "min": None, "max": None}
        return changes

    def _constant(self, value: Any, real: Any, number: int) -> Any:
        """The original gets the option and not its value, so any other value can stand in for it."""
        if isinstance(value, str | Path):
            shown = self._replaced(str(value))
            is_own = shown == self._replaced(str(real)) and self._is_own(shown)
            return type(value)(shown if is_own else "..." + "." * number)
        if isinstance(value, bool) or (value == real and self._is_own(value)):
            return value
        return -1 - number if isinstance(value, int | float) else None

    def _text(self, text: Text, second: Text | None) -> Text:
        words, others = (re.split(r"(\s+)", self._own_text(each.plain or "")) for each in (text, second or text))
        if len(words) == len(others):
            words = [word if word == other else "..." for word, other in zip(words, others, strict=True)]
        return Text(plain="".join(words))

    def _is_own(self, value: Any) -> bool:
        return not self._origins or self._origins.has_value(value)

    def _own_text(self, text: str) -> str:
        return self._origins.own_text(self._replaced(text)) if self._origins else self._replaced(text)

    def _replaced(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._facts[found[0]], text)


def _names(item: Any) -> Iterator[str]:
    """Every name and spelling of a record, or the strings of a tuple."""
    if isinstance(item, str):
        yield item
    elif isinstance(item, tuple):
        yield from (name for each in item for name in _names(each))
    elif isinstance(item, Parameter):
        yield from (item.name, *(item.flags or ()), *item.switches, *variables_of(item))
    else:
        yield getattr(item, "name", "")


def _twin(item: Any, number: int, others: Any) -> Any:
    """The item of another description that has the same name, or else the same place."""
    if name := getattr(item, "name", ""):
        return next((other for other in others or () if other.name == name), None)
    return others[number] if others and number < len(others) else None

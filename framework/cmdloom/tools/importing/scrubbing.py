"""Taking out of a program's records whatever does not come from its code."""

import ast
import gettext
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from itertools import pairwise
from pathlib import Path
from types import CodeType
from typing import Any

from cmdloom.runtime.model import Frozen, Parameter, Text, fields_of, replace, variables_of
from cmdloom.runtime.types import as_text, json_value
from cmdloom.tools.importing.capture import is_import, is_installed_data
from cmdloom.tools.importing.program import Program
from cmdloom.wrapped.original import intercept

_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
_PHRASE_END = re.compile(r"%(?:\(\w+\))?\w|\{[^{}]*\}|[\n:()\[\]]|\.\s")
_TRUE = {"true", "yes", "on", "1"}
_LONGEST_PHRASE = 40
_MOST_BYTES = 2**24
_PURE = {each.__name__: each for each in (float, int, len, list, max, min, round, sorted, str, sum, tuple)}


class Origins:
    """A word is the code's own if the code has it, unless it was also read and no phrase of the code explains it."""

    def __init__(self, literals: Iterable[str], read: Iterable[str]) -> None:
        self._read = set(read)
        self._phrases = {tuple(_words(part)) for literal in literals for part in (literal, *_PHRASE_END.split(literal))}
        self._known = {word for phrase in self._phrases for word in phrase}
        self._signs = {part for literal in literals for part in literal.split() if not _WORD.search(part)}

    def has_name(self, name: str) -> bool:
        """Names are often computed, so one is foreign only if it was also seen to be read."""
        return all(word in self._known or word not in self._read for word in _words(name))

    def has_value(self, value: Any) -> bool:
        if value is None or isinstance(value, bool):
            return not (value and self._read & _TRUE)
        if isinstance(value, list | tuple | dict):
            return all(map(self.has_value, value.items() if isinstance(value, dict) else value))
        text = f"{value:g}" if isinstance(value, float) else str(value)
        if words := _words(text):
            return all(word in self._known and word not in self._read for word in words)
        return self.own_text(text) == text

    def own_text(self, text: str) -> str:
        """With `...` for each part between spaces that is not the code's own."""
        parts = re.split(r"(\s+)", text)
        words = [(number, word) for number, part in enumerate(parts) for word in _words(part)]
        explained: set[int] = set()
        for start in range(len(words)):
            phrase = tuple(word for _, word in words[start : start + _LONGEST_PHRASE])
            sizes = range(min(2, len(words)), len(phrase) + 1)
            explained.update(range(start, start + max((n for n in sizes if phrase[:n] in self._phrases), default=0)))
        for at, (number, word) in enumerate(words):
            if word not in self._known or (word in self._read and at not in explained):
                parts[number] = "..."
        return "".join(p if len(p.strip()) < 2 or _WORD.search(p) or p in self._signs else "..." for p in parts)


def without_machine(
    first: Program, second: Program, real: Program, machines: Sequence[Path], origins: Origins | None = None
) -> Program:
    """`first` and `second` were described on the made-up `machines`.

    With `origins` they were not sealed, so each of their words has to be found in the code.
    """
    cleaner = _Cleaner(first, machines, origins)
    names = cleaner.with_own_names(list(first.records))
    if real.records.keys() - names:
        first.note("", "", "machine")
    first.records = {
        name: cleaner.clean(name, *(each.records.get(name) for each in (first, second, real))) for name in names
    }
    first.approximated = cleaner.with_own_names(first.approximated)
    return first


class Reading:
    """In the child process: notes what is read from the environment, from files and from other processes."""

    def __init__(self, package: str, facts: Iterable[object]) -> None:
        self._package = package
        self._data: list[Any] = list(facts)
        self._paths: set[str] = set()
        intercept(type(os.environ), "__getitem__", self._note_result)
        intercept(subprocess.Popen, "communicate", self._note_result)
        sys.addaudithook(self._note_path)

    def findings(self, described: str) -> dict[str, list[str]]:
        """The arguments of `Origins`. Of all that was read, they have only the words that are in `described`."""
        for path in (Path(path).resolve() for path in list(self._paths) if os.path.isfile(path)):
            if not is_installed_data(path, self._package):
                with suppress(OSError), path.open("rb") as file:
                    self._data.append(file.read(_MOST_BYTES))
        text = "\n".join(each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in self._data)
        text = text.casefold()
        whole = set(_words(text))
        # A database has nothing between its values.
        read = [word for word in {*_words(described), *_TRUE} if word in whole or (len(word) > 3 and word in text)]
        return {"literals": list({sys.argv[0], *_literals(self._package)}), "read": read}

    def _note_result(self, read: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        result = read(*arguments, **keywords)
        self._data += result if isinstance(result, tuple) else [result]
        return result

    def _note_path(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and not isinstance(arguments[0], int) and not is_import(arguments[0]):
            self._paths.add(os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0])


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _literals(package: str) -> Iterator[str]:
    """Those of the loaded modules and catalogs. argparse and the importer add some texts of their own."""
    names: dict[str, Any] = {"__builtins__": _PURE}
    for name, module in list(sys.modules.items()):  # A module comes after those that it imports.
        is_wanted = name.partition(".")[0] not in (*sys.stdlib_module_names, "cmdloom")
        if is_wanted or name.startswith(("argparse", "cmdloom.tools.importing")):
            with suppress(Exception):  # A lazy module can fail in any way.
                loader = module.__spec__ and module.__spec__.loader
                if isinstance(loader, SourceFileLoader | SourcelessFileLoader):
                    yield from _constants(loader.get_code(loader.name))
                    if is_wanted and (name.partition(".")[0] == package or "-packages" not in loader.path):
                        yield from _computed(ast.parse(loader.get_source(loader.name) or ""), names)
    for catalog in vars(gettext)["_translations"].values():
        yield from map(str, catalog._catalog.values())


def _computed(tree: ast.Module, names: dict[str, Any]) -> Iterator[str]:
    """What a module computes from its literals. An expression that needs anything else fails, for lack of its name."""
    for node in (node for statement in tree.body for node in ast.walk(statement)):
        with suppress(Exception):
            if isinstance(node, ast.Assign):
                exec(compile(ast.Module([node], []), "", "exec"), names)
            elif isinstance(node, ast.AnnAssign) and node.value and isinstance(node.target, ast.Name):
                names[node.target.id] = eval(compile(ast.Expression(node.value), "", "eval"), names)
            elif isinstance(node, ast.BinOp | ast.JoinedStr | ast.Call):
                yield from _constants(eval(compile(ast.Expression(node), "", "eval"), names))


def _constants(value: Any) -> Iterator[str]:
    if isinstance(value, CodeType):
        yield " ".join((value.co_name, *value.co_names, *value.co_varnames))
        yield from _constants(value.co_consts)
    elif isinstance(value, tuple | frozenset):
        for item in value:
            yield from _constants(item)
        # Neighbours make a phrase, as a list of choices does.
        yield from (f"{a} {b}" for a, b in pairwise(value) if isinstance(a, str | int) and isinstance(b, str | int))
    else:
        yield f"{value:g} {value}" if isinstance(value, float) else str(value)


def _facts(machines: Sequence[Path]) -> dict[str, str]:
    """Those of the real machine and of the made-up ones, each with what stands for it in a text."""
    folders = {os.getcwd(): ".", os.path.expanduser("~"): "~"}
    folders |= dict.fromkeys((sys.executable, sys.prefix, sys.base_prefix, *sys.path), "...")
    facts = {path: mark for path, mark in folders.items() if len(Path(path).parts) > 2 or (mark == "~" and path[1:])}
    for folder in machines:
        facts |= {str(folder / "home"): "~", str(folder / "work"): ".", str(folder): "..."}
        facts |= {f"{folder.name}-user": "USER", f"{folder.name}-host": "HOST"}
    return facts | {date.today().isoformat(): "today"}


class _Cleaner:
    def __init__(self, program: Program, machines: Sequence[Path], origins: Origins | None) -> None:
        self._program, self._origins = program, origins
        self._facts = _facts(machines)
        self._facts |= {fact.replace(os.sep, "/"): mark for fact, mark in self._facts.items()}  # As specs spell a path.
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
        if real is None:  # As when a function's default on this machine has a password.
            self._program.supplied.append((owner, parameter))
            self._program.note(owner, parameter, "machine")
        second, real = second or cleaned, real or cleaned
        if "optional" in (changes := self._default(cleaned, second, real)):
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
            is_supplied = len(set(shown)) > 1 or parameter.required != real.required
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
        pairs = zip(words, others if len(words) == len(others) else words, strict=True)
        return Text(plain="".join(word if word == other or word.isspace() else "..." for word, other in pairs))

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

"""Telling the words of a program's code from those that it read, for a program that can't start when it is sealed."""

import ast
import gettext
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from itertools import pairwise
from pathlib import Path
from types import CodeType
from typing import Any

from cmdloom.importing.sealing import is_import, is_installed_data

_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
_PHRASE_END = re.compile(r"%(?:\(\w+\))?\w|\{[^{}]*\}|[\n:()\[\]]|\.\s")
_TRUE = {"true", "yes", "on", "1"}
_LONGEST_PHRASE = 40
_MOST_BYTES = 2**24
_PURE = {each.__name__: each for each in (float, int, len, list, max, min, round, sorted, str, sum, tuple)}


class Reading:
    """In the child process: notes what is read from the environment, from files and from other processes."""

    def __init__(self, package: str, facts: Iterable[object]) -> None:
        self._package = package
        self._data: list[Any] = list(facts)
        self._paths: set[str] = set()
        self._note_results(type(os.environ), "__getitem__")
        self._note_results(subprocess.Popen, "communicate")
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

    def _note_results(self, kind: type, method: str) -> None:
        original = getattr(kind, method)

        def noting(*arguments: Any, **keywords: Any) -> Any:
            result = original(*arguments, **keywords)
            self._data += result if isinstance(result, tuple) else [result]
            return result

        setattr(kind, method, noting)

    def _note_path(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and not isinstance(arguments[0], int) and not is_import(arguments[0]):
            self._paths.add(os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0])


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


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _literals(package: str) -> Iterator[str]:
    """Those of the loaded modules and catalogs. argparse and the importer add some texts of their own."""
    names: dict[str, Any] = {"__builtins__": _PURE}
    for name, module in list(sys.modules.items()):  # A module comes after those that it imports.
        is_wanted = name.partition(".")[0] not in (*sys.stdlib_module_names, "cmdloom")
        if is_wanted or name.startswith(("argparse", "cmdloom.importing")):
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

"""Where a project uses the keys of its catalogs: in its specs, and in calls of `ctx.text`."""

import ast
import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from cmdloom.model.frozen import Frozen, fields_of
from cmdloom.model.records import Manifest, Place, Suite, Text, place_of
from cmdloom.running.engine import Engine
from cmdloom.spec.project import SPECS_FOLDER

_NOT_SOURCE = ("build", "dist", "node_modules", "tests", "__pycache__")
_PROJECT_MARKERS = (SPECS_FOLDER, "pyproject.toml", "pyvenv.cfg")


class KeyUse(NamedTuple):
    key: str
    path: Path
    place: Place
    values: frozenset[str | None] = frozenset()
    """The names of the values that a call passes, with None for `**more`."""

    @property
    def counted(self) -> bool:
        """Whether the entry may have plural forms."""
        return "n" in self.values


def key_uses(engine: Engine) -> Iterator[KeyUse]:
    """Every use, found without importing handlers. Python files that can't be parsed are ignored."""
    yield from spec_key_uses(engine)
    for path in python_files(engine):
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(path.read_bytes())
        except (OSError, SyntaxError, ValueError, RecursionError):
            continue
        yield from sorted(_calls(tree, path), key=lambda use: use.place)


def spec_key_uses(engine: Engine) -> Iterator[KeyUse]:
    records: list[Manifest | Suite] = [engine.manifest, *(loaded.suite for loaded in engine.index.own)]
    for record in records:
        for text in _texts(record):
            if text.key is not None and record.path:
                yield KeyUse(text.key, record.path, place_of(text))


def _texts(value: object) -> Iterator[Text]:
    if isinstance(value, Text):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, Mapping):
        yield from _texts(tuple(value.values()))
    elif isinstance(value, Frozen):
        yield from _texts(tuple(fields_of(value).values()))


def python_files(engine: Engine, unreadable: list[Path] | None = None) -> list[Path]:
    """The project's modules, and its handlers' modules even outside it."""
    handlers = (file for _, file in handler_modules(engine) if file)
    return list(dict.fromkeys([*source_files(engine.modules.root, (".py",), unreadable), *handlers]))


def source_files(root: Path, endings: tuple[str, ...], unreadable: list[Path] | None = None) -> Iterator[Path]:
    """The files below `root`, without tests and other projects. Folders that can't be listed go to `unreadable`."""
    failed = [] if unreadable is None else unreadable
    for folder, folders, files in os.walk(root, onerror=lambda error: failed.append(Path(error.filename))):
        folders[:] = sorted(name for name in folders if _is_source(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(endings) and name[0] not in ".#")


def _is_source(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _NOT_SOURCE:
        return False
    return not any(os.path.exists(folder / mark) for mark in _PROJECT_MARKERS)


def handler_modules(engine: Engine) -> Iterator[tuple[str, Path | None]]:
    """Each module that a suite names, and its file if it can be found."""
    for loaded in engine.index.own:
        references = [form.handler for command in loaded.suite.commands for form in command.forms]
        names = [loaded.suite.handlers or "", *(reference for reference in references if ":" in reference)]
        for module in sorted({name.partition(":")[0] for name in names if name}):
            yield module, module_file(module, engine)


def module_file(module: str, engine: Engine) -> Path | None:
    from importlib.machinery import PathFinder

    top, *inner = module.split(".")
    root = engine.modules.root
    stems = [root.joinpath(top, *inner), *([root.joinpath(*inner)] if top == root.name else [])]
    if not engine.modules.home_of(top) and (spec := PathFinder.find_spec(top)):
        homes = spec.submodule_search_locations or [os.path.splitext(spec.origin or "")[0]]
        stems += [Path(home).resolve().joinpath(*inner) for home in homes]
    files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")))
    return next(filter(os.path.isfile, files), None)


def _calls(tree: ast.AST, path: Path) -> Iterator[KeyUse]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(ast.Name("ctx") | ast.Attribute(attr="ctx" | "_ctx"), "text"), [key, *_]):
                values = frozenset(keyword.arg for keyword in node.keywords)
                for literal in _literals(key):
                    yield KeyUse(str(literal.value), path, (literal.lineno, literal.col_offset + 1), values)


def _literals(node: ast.expr) -> list[ast.Constant]:
    if isinstance(node, ast.IfExp):
        return _literals(node.body) + _literals(node.orelse)
    return [node] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []

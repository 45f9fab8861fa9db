"""Where a project uses its catalogs: the texts of its specs, and the calls of `ctx.text` and `ctx.plural`."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.machinery import PathFinder
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from cmdloom.plan import SPECS_FOLDER
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import Problem, problem_at
from cmdloom.runtime.messages import Message, message_id, os_reason
from cmdloom.runtime.model import Example, Form, Frozen, Manifest, Parameter, Place, Suite, Text, fields_of, place_of

NOTE_PREFIX = "Translators:"
_UNNAMED_FIELDS = ("commands", "forms", "signature", "options", "fields")
_NOT_SOURCE = ("build", "dist", "node_modules", "tests", "__pycache__")


class KeyUse(NamedTuple):
    key: str
    """A key, or a plain text's `message_id`."""
    path: Path
    place: Place
    values: frozenset[str | None] = frozenset()
    """The names of the values that a call passes, with None for `**more`."""
    is_plain: bool | None = None
    """None where it may be either, as in `ctx.text`."""
    plural: str | None = None
    note: str | None = None
    address: str | None = None
    """A place in the specs that stays the same when lines move: `roll.sides.description`."""


def key_uses(engine: Engine) -> Iterator[KeyUse]:
    """Every use, found without importing handlers. Python files that can't be parsed are ignored."""
    yield from spec_key_uses(engine)
    yield from (use for parsed in parsed_files(engine) for use in call_uses(*parsed))


def parsed_files(engine: Engine, problems: list[Problem] | None = None) -> Iterator[tuple[Path, ast.Module, list[str]]]:
    """The project's modules, and its handlers' even outside it, with their lines. Errors are added to `problems`."""
    problems = [] if problems is None else problems
    handlers = (file for _, file in handler_modules(engine) if file)
    for path in dict.fromkeys([*source_files(engine.modules.root, (".py",), problems), *handlers]):
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(data := path.read_bytes())
        except OSError as error:
            problems.append(problem_at(path, (1, 1), Message("file.unreadable", reason=os_reason(error))))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            place = (getattr(error, "lineno", 0) or 1, max(getattr(error, "offset", 0) or 1, 1))
            problems.append(problem_at(path, place, Message("i18n.bad_python", reason=getattr(error, "msg", error))))
        else:
            yield path, tree, _lines(data)


def spec_key_uses(engine: Engine) -> Iterator[KeyUse]:
    yield from text_uses(engine.manifest)
    shared = frozenset(parameter for members in engine.manifest.parameter_sets.values() for parameter in members)
    yield from (use for loaded in engine.index.own for use in text_uses(loaded.suite, shared))


def text_uses(record: Manifest | Suite, shared: frozenset[Parameter] = frozenset()) -> list[KeyUse]:
    """One for each text as it is written, however many records share it. `shared` are another file's parameters."""
    found: dict[tuple[str, Place], KeyUse] = {}
    for names, text in _texts(record, ["app"] if isinstance(record, Manifest) else [], shared):
        words = (text.plain or "").strip()
        key = text.key or (message_id(words, text.context) if words and text.translate else "")
        if key:
            address = re.sub(r"[^\w.]+", "_", ".".join(names))  # Tools wrap a comment at spaces and hyphens.
            use = KeyUse(key, record.path, place_of(text), is_plain=not text.key, note=text.note, address=address)
            found.setdefault((key, use.place), use)
    return sorted(found.values(), key=lambda use: use.place)


def _texts(value: object, names: list[str], shared: frozenset[Parameter]) -> Iterator[tuple[list[str], Text]]:
    if isinstance(value, Text):
        yield names, value
    elif isinstance(value, tuple):
        for number, item in enumerate(value):
            if isinstance(item, Frozen) and not (isinstance(item, Parameter) and item in shared):
                yield from _texts(item, names + _name_in_list(item, number), shared)
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _texts(item, [*names, str(name)], shared)
    elif isinstance(value, Frozen):
        # A command's forms come last, since they repeat its own texts.
        for name, item in sorted(fields_of(value).items(), key=lambda field: field[0] == "forms"):
            yield from _texts(item, names if name in _UNNAMED_FIELDS else [*names, name], shared)


def _name_in_list(record: Frozen, number: int) -> list[str]:
    if isinstance(record, Form):
        return [f"form{number + 1}"] if number else []
    return [record.line.strip("/ ") if isinstance(record, Example) else getattr(record, "name", str(number))]


def source_files(root: Path, endings: tuple[str, ...], problems: list[Problem]) -> Iterator[Path]:
    """The files below `root`, without tests and other projects."""

    def report(error: OSError) -> None:
        problems.append(problem_at(Path(error.filename), (1, 1), Message("i18n.bad_folder")))

    for folder, folders, files in os.walk(root, onerror=report):
        visible = (name for name in sorted(folders) if name[0] != "." and name not in _NOT_SOURCE)
        folders[:] = (name for name in visible if not _is_project(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(endings) and name[0] not in ".#")


def _is_project(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in (SPECS_FOLDER, "pyproject.toml", "pyvenv.cfg"))


def handler_modules(engine: Engine) -> Iterator[tuple[str, Path | None]]:
    """Each module that a suite names, and its file if it can be found."""
    for loaded in engine.index.own:
        references = [form.handler for command in loaded.suite.commands for form in command.forms]
        names = [loaded.suite.handlers or "", *(reference for reference in references if ":" in reference)]
        for module in sorted({name.partition(":")[0] for name in names if name}):
            yield module, module_file(module, engine)


def module_file(module: str, engine: Engine) -> Path | None:
    top, *inner = module.split(".")
    root = engine.modules.root
    stems = [root.joinpath(top, *inner), *([root.joinpath(*inner)] if top == root.name else [])]
    if not engine.modules.home_of(top) and (spec := PathFinder.find_spec(top)):
        homes = spec.submodule_search_locations or [os.path.splitext(spec.origin or "")[0]]
        stems += [Path(home).resolve().joinpath(*inner) for home in homes]
    files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")))
    return next(filter(os.path.isfile, files), None)


def _lines(data: bytes) -> list[str]:
    try:
        return decode_source(data).split("\n")
    except UnicodeError:  # Older Pythons allow any bytes in a comment.
        return []


def text_calls(tree: ast.AST) -> Iterator[tuple[ast.Call, list[ast.expr], list[ast.expr]]]:
    """Each call of `ctx.text` or `ctx.plural`, with the expressions that its text and its plural may come from."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(ast.Name("ctx") | ast.Attribute(attr="ctx" | "_ctx"), method), [key, *rest]):
                if method == "text" or (method == "plural" and rest):
                    yield node, _branches(key), _branches(rest[0]) if method == "plural" else []


def call_uses(path: Path, tree: ast.AST, lines: Sequence[str]) -> list[KeyUse]:
    found = []
    for node, texts, others in text_calls(tree):
        values, plurals = frozenset(keyword.arg for keyword in node.keywords), _literals(others)
        for literal in _literals(texts) if plurals or not others else ():
            note = _note_above(literal.lineno, lines) or _note_above(node.lineno, lines)
            use = KeyUse(str(literal.value), path, place_in_code(literal), values, note=note)
            if plurals:
                use = use._replace(values=values | {"n"}, is_plain=True, plural=str(plurals[0].value))
            found.append(use)
    return sorted(found, key=lambda use: use.place)


def place_in_code(node: ast.expr) -> Place:
    return node.lineno, node.col_offset + 1


def built_keys(node: ast.expr, keys: Iterable[str]) -> list[str] | None:
    """Those that an expression such as `f"status.{name}"` can give. None unless it adds to a literal."""
    pattern = "" if isinstance(node, ast.Constant) else _pattern(node)
    return [key for key in keys if re.fullmatch(pattern, key, re.DOTALL)] if pattern.replace(".*", "") else None


def _pattern(node: ast.expr) -> str:
    match node:
        case ast.Constant(str(text)):
            return re.escape(text)
        case ast.JoinedStr(parts):
            return "".join(map(_pattern, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _pattern(left) + _pattern(right)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()) | ast.Call(ast.Attribute(ast.Constant(str(text)), "format")):
            return ".*".join(map(re.escape, re.split(r"\{[^{}]*\}|%(?:\(\w+\))?\w", text)))
    return ".*"


def _note_above(line: int, lines: Sequence[str]) -> str | None:
    """The comment directly above a line, from its `Translators:` on."""
    comment: list[str] = []
    for text in (text.strip() for text in reversed(lines[: line - 1])):
        if not text.startswith("#"):
            break
        comment.insert(0, text.lstrip("# "))
        if starts_note(comment[0]):
            return "\n".join(comment)
    return None


def starts_note(line: str) -> bool:
    return line.lower().startswith(NOTE_PREFIX.lower())


def _branches(node: ast.expr) -> list[ast.expr]:
    return _branches(node.body) + _branches(node.orelse) if isinstance(node, ast.IfExp) else [node]


def _literals(nodes: Iterable[ast.expr]) -> list[ast.Constant]:
    return [node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]

"""What the catalogs need an entry for: a key or a plain text, with all that its uses say about it."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path

from cmdloom.compiler.reader import read_suite
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import Problem
from cmdloom.runtime.gettext_files import Entry
from cmdloom.runtime.messages import CONTEXT_END, escape_controls, looks_like_key
from cmdloom.runtime.source import UnreadableSpec, read_text
from cmdloom.runtime.specs import read_bytes
from cmdloom.tools.texts import KeyUse, call_uses, parsed_files, source_files, spec_key_uses, text_uses
from cmdloom.tools.translating.catalog_files import CatalogFile
from cmdloom.tools.translating.merging import NeededEntry

_KEEP = re.compile(r"(?:^|\s)#\s*i18n:\s*keep\s+([^#]+)")
_KEY_IN_YAML = re.compile(r"""\bkey:\s*["']?([^\s"',}]+)""")
_COMMANDS = re.compile(r"^commands *:", re.MULTILINE)
_INVALID_KEY = re.compile("^$|[\x00-\x1f\ud800-\udfff]")
_INVALID_TEXT = re.compile("^$|\x04.*\x04|[\x00\ud800-\udfff]", re.DOTALL)


def needed_keys(engine: Engine, known: Collection[str], problems: list[Problem]) -> dict[str, list[KeyUse]]:
    """Each key with its uses. `known` is the catalogs' keys; read errors are added to `problems`."""
    certain, possible = list(spec_key_uses(engine)), list[KeyUse]()
    for path, tree, lines in parsed_files(engine, problems):
        certain += call_uses(path, tree, lines)
        possible += (*_in_tree(tree, path, known), *_keep_comments(lines, path, known))
    possible += _in_yaml(engine, known)
    spelled_out, needed = {use.key for use in certain}, dict[str, list[KeyUse]]()
    for use in (*certain, *(use for use in possible if use.key not in spelled_out)):
        needed.setdefault(use.key, []).append(use)
    return needed


def _in_tree(tree: ast.AST, path: Path, known: Collection[str]) -> Iterator[KeyUse]:
    for node in ast.walk(tree):
        match node:
            case ast.Constant(str(key)) if key in known:
                yield KeyUse(key, path, (node.lineno, 1))
            case ast.Call(ast.Attribute(attr="text"), [ast.JoinedStr() | ast.BinOp() as built, *_]):
                pattern = _pattern(built)
                keys = [key for key in known if fnmatchcase(key, pattern)] if pattern.strip("*") else []
                yield from (KeyUse(key, path, (built.lineno, 1)) for key in keys)


def _pattern(node: ast.expr) -> str:
    """A glob pattern for an f-string or a concatenation."""
    match node:
        case ast.Constant(str(text)):
            return escape(text)
        case ast.JoinedStr(parts):
            return "".join(map(_pattern, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _pattern(left) + _pattern(right)
    return "*"


def _in_yaml(engine: Engine, known: Collection[str]) -> Iterator[KeyUse]:
    """Also scans other YAML files: suites that the program registers share the project's catalogs."""
    specs = [each.path for each in (engine.manifest, *(loaded.suite for loaded in engine.index.own)) if each._file]
    for path in dict.fromkeys([*specs, *source_files(engine.modules.root, (".yaml", ".yml"), [])]):
        with suppress(UnreadableSpec):
            text = read_text(path)
            yield from _keep_comments(text.split("\n"), path, known)
            for number, line in enumerate([] if path in specs else text.split("\n"), 1):
                yield from (KeyUse(key, path, (number, 1)) for key in _KEY_IN_YAML.findall(line) if key in known)
            if path not in specs and _COMMANDS.search(text):
                suite, _ = read_suite(str(path), read_bytes(path), engine.languages.catalogs, engine.manifest)
                yield from (use for use in text_uses(suite) if use.is_plain)


def _keep_comments(lines: Iterable[str], path: Path, known: Collection[str]) -> Iterator[KeyUse]:
    for number, line in enumerate(lines, 1):
        found = _KEEP.search(line)
        for word in found[1].replace(",", " ").split() if found else ():
            keys = [key for key in known if fnmatchcase(key, word)] if "*" in word else [word]
            yield from (KeyUse(key, path, (number, 1)) for key in keys)


def is_plain(identifier: str, uses: Sequence[KeyUse], source: Entry | None) -> bool:
    """`source` is the default language's entry. What is used as a key anywhere is a key."""
    if kinds := {use.is_plain for use in uses} - {None}:
        return False not in kinds
    return not looks_like_key(identifier) and not (source and not source.obsolete)


def wanted_entries(
    needed: Mapping[str, Sequence[KeyUse]], files: Sequence[CatalogFile], source: CatalogFile, root: Path
) -> Iterator[tuple[str, NeededEntry]]:
    """For each that a catalog can hold. A text that is kept without being seen in a call keeps its `msgid_plural`."""
    plurals = {key: entry.plural_id for file in files for key, entry in file.by_key.items() if entry.plural}
    for key, uses in needed.items():
        plain = is_plain(key, uses, source.by_key.get(key))
        if (_INVALID_TEXT if plain else _INVALID_KEY).search(key):
            continue
        places = sorted({(_portable(use.path, root), use.place[0]) for use in uses})
        references = tuple(f"{name}:{line}" for name, line in places)
        lines = (line.strip() for note in dict.fromkeys(use.note for use in uses) for line in (note or "").split("\n"))
        notes = tuple(escape_controls(line) for line in lines if line)
        if not plain:
            yield key, NeededEntry(references, any("n" in use.values for use in uses), notes)
            continue
        context, mark, text = key.rpartition(CONTEXT_END)
        is_seen = any(use.is_plain or use.values for use in uses)
        plural = next((use.plural for use in uses if use.plural), None if is_seen else plurals.get(key))
        forms, addresses = (text, plural) if plural else (text,), dict.fromkeys(use.address for use in uses)
        entry = Entry(text, forms, bool(plural), context if mark else None, plural_id=plural)
        yield key, NeededEntry(references, bool(plural), notes, entry, tuple(filter(None, addresses)))


def _portable(path: Path, root: Path) -> str:
    """The path relative to the project or the file's package, so the same on every machine."""
    if not path.is_relative_to(root):
        root = next((folder for folder in path.parents if not (folder / "__init__.py").is_file()), path.parent)
    name = escape_controls(path.relative_to(root).as_posix()).encode(errors="replace").decode()
    return f"\u2068{name}\u2069" if " " in name else name  # gettext's quoting for a name with spaces.

"""A project's catalogs and the entries that they need, all read before anything is written."""

import ast
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path

from cmdloom.compiler.reader import read_suite
from cmdloom.loading import load_engine
from cmdloom.plan import LOCALES_FOLDER, OWN_LOCALES
from cmdloom.runtime.catalogs import FRAMEWORK_CATALOGS, FRAMEWORK_DOMAIN, Catalogs
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import Problem, problem_at
from cmdloom.runtime.gettext_files import CatalogError, Entry
from cmdloom.runtime.messages import CONTEXT_END, Message, escape_controls, looks_like_key, quoted
from cmdloom.runtime.source import UnreadableSpec, read_text
from cmdloom.runtime.specs import read_bytes
from cmdloom.tools import texts
from cmdloom.tools.projects import project_root, translator
from cmdloom.tools.texts import KeyUse
from cmdloom.tools.translating.catalog_files import CatalogFile, new_catalog, plural_forms, read_catalog_file
from cmdloom.tools.translating.merging import CatalogPlan, NeededEntry

# Each word is a key, or the start of a family of keys.
_FOR_USERS = """
    attachment batch call completion config confirm error expected flow help labelled language limit line list man
    note option os output progress prompt query run sentence severity shell site stdin type usage value version warning
    agent.approve agent.name docs.name file.encoding file.too_deep plugin.more plugin.skipped serve.name serve.question
    hint.after_problem hint.after_sentence hint.comma_in_number hint.date_order hint.did_you_mean hint.lookalike
    hint.not_in_a_line hint.object_forms hint.quote_secret hint.repeat_option hint.save_as_utf8
    hint.value_after_dashes memory.damaged_file memory.foreign_file memory.input_absent memory.newer_file
    memory.no_folder memory.no_model memory.needs_file memory.not_kept memory.unusable
    wrapped.failed wrapped.unspellable
"""
_EXCEPTIONS = """
    config.disabled config.under_test flow.continue flow.stop run.coroutine_needs_async run.count_is_no_number
    run.defer_needs_async run.exited run.task_cancelled run.unread_failure
"""
FOR_USERS, EXCEPTIONS = frozenset(_FOR_USERS.split()), frozenset(_EXCEPTIONS.split())

_BUILTIN_FAMILIES = frozenset({"agent", "completion", "config", "docs", "serve", "shell", "tools"})
DOMAIN = "messages"
_KEEP = re.compile(r"(?:^|\s)#\s*i18n:\s*keep\s+([^#]+)")
_KEY_IN_YAML = re.compile(r"""\bkey:\s*["']?([^\s"',}]+)""")
_COMMANDS = re.compile(r"^commands *:", re.MULTILINE)
_INVALID_KEY = re.compile("^$|[\x00-\x1f\ud800-\udfff]")
_INVALID_TEXT = re.compile("^$|\x04.*\x04|[\x00\ud800-\udfff]", re.DOTALL)


def is_for_users(key: str) -> bool:
    return key not in EXCEPTIONS and (key in FOR_USERS or key.partition(".")[0] in FOR_USERS)


def is_builtin_text(key: str) -> bool:
    """Whether a key of cmdloom's own specs belongs to a command that an application can offer too."""
    return key.partition(".")[0] in _BUILTIN_FAMILIES


@dataclass(frozen=True)
class ProjectCatalogs:
    name: str
    locales: Path
    files: list[CatalogFile]
    """The default language's comes first, even if it has no file yet, unless plain texts make it needless."""
    source: CatalogFile
    wanted: dict[str, NeededEntry]

    def plans(self, everything: bool = False) -> list[CatalogPlan]:
        """One per file, even if several symlinks point to it."""
        unique: dict[str, CatalogFile] = {}
        for file in self.files:
            unique.setdefault(os.path.realpath(file.path), file)
        return [self.plan(file, everything) for file in unique.values()]

    def template(self) -> CatalogPlan:
        return self.plan(CatalogFile(self.locales / f"{DOMAIN}.pot", "", plural_forms("en")))

    def plan(self, file: CatalogFile, everything: bool = False) -> CatalogPlan:
        """A `cmdloom.po` gets new entries only for what users see, unless `everything` is asked for."""
        if file.domain == DOMAIN:
            wanted, is_source = self.wanted, file is self.source
            if is_source:  # It needs no entry for a plain text, but may reword one.
                reworded = {key for key, entry in file.by_key.items() if any(entry.forms)}
                wanted = {key: each for key, each in wanted.items() if not each.plain or key in reworded}
            return CatalogPlan(file, wanted, self.source.by_key, is_source, True, self._last_template)
        english, is_shipped = _english(FRAMEWORK_DOMAIN), str(file.path) in FRAMEWORK_CATALOGS.files.values()
        if is_shipped and file.path.with_stem(DOMAIN).exists():  # A language of cmdloom's own specs is complete.
            sources, keys = english.live, set(english.live)
        else:
            sources = {key: each for key, each in _english(DOMAIN).live.items() if is_builtin_text(key)} | english.live
            shipped = (each.table(file.language).entries for each in (FRAMEWORK_CATALOGS, Catalogs(OWN_LOCALES)))
            lacking = set(sources) if is_shipped else set(sources).difference(*shipped)
            keys = {key for key in lacking if everything or is_for_users(key)} | (sources.keys() & file.by_key.keys())
        return CatalogPlan(file, dict.fromkeys(keys, NeededEntry()), sources, is_source=file.path == english.path)

    @cached_property
    def _last_template(self) -> dict[str, Entry]:
        with suppress(CatalogError):
            return read_catalog_file(self.locales / f"{DOMAIN}.pot", "").live
        return {}


@cache
def _english(domain: str) -> CatalogFile:
    """One of cmdloom's own catalogs."""
    return read_catalog_file(Path(FRAMEWORK_CATALOGS.files["en"]).with_stem(domain), "en")


def read_project_catalogs(ctx: Context) -> ProjectCatalogs:
    """Raises `SpecError` for any file that can't be read, since the keys in it would seem unused."""
    say = translator(ctx)
    engine, problems = load_engine(project_root(ctx), plugins=False)
    root = engine.modules.root
    files = list(_catalogs(engine, problems))
    own = [file for file in files if file.domain == DOMAIN]
    needed = _needed_keys(engine, {key for file in own for key in file.by_key}, problems)
    engine.raise_problems(problems, say.language)
    if not_found := sorted({module for module, file in texts.handler_modules(engine) if file is None}):
        say.warn(Message("i18n.no_module", names=[quoted(module) for module in not_found]))
        needed |= {key: [] for file in own for key in file.live if key not in needed}
    locales, default = root / LOCALES_FOLDER, engine.languages.of_project[0]
    has_keys = any(not _is_plain(key, uses, None) for key, uses in needed.items())
    name = engine.languages.catalogs.serving(default) if has_keys else default
    source = next((file for file in own if file.language == name), new_catalog(locales, default, DOMAIN))
    if source not in files and has_keys:
        files.insert(0, source)
    return ProjectCatalogs(engine.name, locales, files, source, dict(_wanted_entries(needed, own, source, root)))


def _catalogs(engine: Engine, problems: list[Problem]) -> Iterator[CatalogFile]:
    locales, languages = engine.modules.root / LOCALES_FOLDER, engine.languages
    own, additions = languages.catalogs.files, Catalogs(locales, FRAMEWORK_DOMAIN).files
    for language in dict.fromkeys([*languages.of_project, *additions]):
        for path in map(Path, filter(None, (own.get(language), additions.get(language)))):
            try:
                yield read_catalog_file(path, language)
            except CatalogError as error:
                problems.append(problem_at(path, (error.line, 1), Message("i18n.bad_catalog", reason=error.reason)))


def _needed_keys(engine: Engine, known: Collection[str], problems: list[Problem]) -> dict[str, list[KeyUse]]:
    """Each key with its uses. `known` is the catalogs' keys; read errors are added to `problems`."""
    certain, possible = list(texts.spec_key_uses(engine)), list[KeyUse]()
    for path, tree, lines in texts.parsed_files(engine, problems):
        certain += texts.call_uses(path, tree, lines)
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
            case ast.Call(ast.Attribute(attr="text"), [built, *_]):
                yield from (KeyUse(key, path, (built.lineno, 1)) for key in texts.built_keys(built, known) or ())


def _in_yaml(engine: Engine, known: Collection[str]) -> Iterator[KeyUse]:
    """Also scans other YAML files: suites that the program registers share the project's catalogs."""
    specs = [each.path for each in (engine.manifest, *(loaded.suite for loaded in engine.index.own)) if each._file]
    for path in dict.fromkeys([*specs, *texts.source_files(engine.modules.root, (".yaml", ".yml"), [])]):
        with suppress(UnreadableSpec):
            text = read_text(path)
            yield from _keep_comments(text.split("\n"), path, known)
            for number, line in enumerate([] if path in specs else text.split("\n"), 1):
                yield from (KeyUse(key, path, (number, 1)) for key in _KEY_IN_YAML.findall(line) if key in known)
            if path not in specs and _COMMANDS.search(text):
                suite, _ = read_suite(str(path), read_bytes(path), engine.languages.catalogs, engine.manifest)
                yield from (use for use in texts.text_uses(suite) if use.is_plain)


def _keep_comments(lines: Iterable[str], path: Path, known: Collection[str]) -> Iterator[KeyUse]:
    for number, line in enumerate(lines, 1):
        found = _KEEP.search(line)
        for word in found[1].replace(",", " ").split() if found else ():
            keys = [key for key in known if fnmatchcase(key, word)] if "*" in word else [word]
            yield from (KeyUse(key, path, (number, 1)) for key in keys)


def _is_plain(identifier: str, uses: Sequence[KeyUse], source: Entry | None) -> bool:
    """`source` is the default language's entry. What is used as a key anywhere is a key."""
    if kinds := {use.is_plain for use in uses} - {None}:
        return False not in kinds
    return not looks_like_key(identifier) and not (source and not source.obsolete)


def _wanted_entries(
    needed: Mapping[str, Sequence[KeyUse]], files: Sequence[CatalogFile], source: CatalogFile, root: Path
) -> Iterator[tuple[str, NeededEntry]]:
    """For each that a catalog can hold. A text that is kept without being seen in a call keeps its `msgid_plural`."""
    plurals = {key: entry.plural_id for file in files for key, entry in file.by_key.items() if entry.plural}
    for key, uses in needed.items():
        plain = _is_plain(key, uses, source.by_key.get(key))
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

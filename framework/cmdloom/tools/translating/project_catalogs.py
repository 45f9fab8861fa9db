"""A project's catalogs and needed keys, all read before anything is written."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from cmdloom.loading import load_engine
from cmdloom.plan import LOCALES_FOLDER, OWN_LOCALES
from cmdloom.runtime.catalogs import FRAMEWORK_CATALOGS, FRAMEWORK_DOMAIN, Catalogs
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import Problem, problem_at
from cmdloom.runtime.gettext_files import CatalogError, Entry
from cmdloom.runtime.messages import Message, quoted
from cmdloom.tools.projects import project_root, translator
from cmdloom.tools.texts import handler_modules
from cmdloom.tools.translating.catalog_files import CatalogFile, new_catalog, plural_forms, read_catalog_file
from cmdloom.tools.translating.merging import CatalogPlan, NeededEntry
from cmdloom.tools.translating.needed import is_plain, needed_keys, wanted_entries

# Each word is a key, or the start of a family of keys.
_FOR_USERS = """
    attachment batch call completion config confirm error expected flow help labelled language limit line list man
    note option os output progress prompt query run sentence severity shell site stdin type usage value version warning
    agent.approve agent.name docs.name file.encoding file.too_deep plugin.more plugin.skipped serve.name serve.question
    hint.after_problem hint.after_sentence hint.comma_in_number hint.date_order hint.did_you_mean hint.lookalike
    hint.not_in_a_line hint.object_forms hint.repeat_option hint.save_as_utf8 hint.value_after_dashes
    memory.damaged_file memory.foreign_file memory.input_absent memory.newer_file memory.no_folder memory.no_model
    memory.needs_file memory.not_kept memory.unusable wrapped.failed wrapped.unspellable
"""
_EXCEPTIONS = """
    config.disabled config.under_test flow.continue flow.stop run.coroutine_needs_async run.count_is_no_number
    run.defer_needs_async run.exited run.task_cancelled run.unread_failure
"""
FOR_USERS, EXCEPTIONS = frozenset(_FOR_USERS.split()), frozenset(_EXCEPTIONS.split())

_BUILTIN_FAMILIES = frozenset({"agent", "completion", "config", "docs", "serve", "shell", "tools"})
DOMAIN = "messages"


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
    needed = needed_keys(engine, {key for file in own for key in file.by_key}, problems)
    engine.raise_problems(problems, say.language)
    if not_found := sorted({module for module, file in handler_modules(engine) if file is None}):
        say.warn(Message("i18n.no_module", names=[quoted(module) for module in not_found]))
        needed |= {key: [] for file in own for key in file.live if key not in needed}
    locales, default = root / LOCALES_FOLDER, engine.languages.of_project[0]
    has_keys = any(not is_plain(key, uses, None) for key, uses in needed.items())
    name = engine.languages.catalogs.serving(default) if has_keys else default
    source = next((file for file in own if file.language == name), new_catalog(locales, default, DOMAIN))
    if source not in files and has_keys:
        files.insert(0, source)
    return ProjectCatalogs(engine.name, locales, files, source, dict(wanted_entries(needed, own, source, root)))


def _catalogs(engine: Engine, problems: list[Problem]) -> Iterator[CatalogFile]:
    locales, languages = engine.modules.root / LOCALES_FOLDER, engine.languages
    own, additions = languages.catalogs.files, Catalogs(locales, FRAMEWORK_DOMAIN).files
    for language in dict.fromkeys([*languages.of_project, *additions]):
        for path in map(Path, filter(None, (own.get(language), additions.get(language)))):
            try:
                yield read_catalog_file(path, language)
            except CatalogError as error:
                problems.append(problem_at(path, (error.line, 1), Message("i18n.bad_catalog", reason=error.reason)))

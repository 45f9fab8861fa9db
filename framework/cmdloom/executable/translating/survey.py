"""A project's catalogs and needed keys, all read before anything is written."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cmdloom.executable.invocation import translator
from cmdloom.executable.keys import KeyUse, handler_modules
from cmdloom.executable.projects import project_root
from cmdloom.executable.translating.headers import plural_forms
from cmdloom.executable.translating.merging import Task
from cmdloom.executable.translating.sheets import Sheet, new_sheet, read_sheet
from cmdloom.executable.translating.uses import needed_keys
from cmdloom.i18n.files import CatalogError
from cmdloom.i18n.languages import match_language
from cmdloom.i18n.messages import Message, escape_controls, quoted
from cmdloom.i18n.translator import FRAMEWORK_CATALOGS, FRAMEWORK_DOMAIN, open_catalogs
from cmdloom.loading import load_engine
from cmdloom.model.problems import Problem, problem_at
from cmdloom.running.context import Context
from cmdloom.running.engine import Engine

DOMAIN = "messages"


@dataclass(frozen=True)
class Survey:
    name: str
    locales: Path
    sheets: list[Sheet]
    """The default language's comes first, even if it has no file yet."""
    wanted: dict[str, tuple[str, ...]]
    counted: frozenset[str]

    def tasks(self) -> list[Task]:
        """One per file, even if several symlinks point to it."""
        unique: dict[str, Sheet] = {}
        for sheet in self.sheets:
            unique.setdefault(os.path.realpath(sheet.path), sheet)
        return [self.task(sheet) for sheet in unique.values()]

    def template(self) -> Task:
        return self.task(Sheet(self.locales / f"{DOMAIN}.pot", "", plural_forms(None)))

    def task(self, sheet: Sheet) -> Task:
        if sheet.domain == DOMAIN:
            return Task(sheet, self.wanted, self.sheets[0].by_key, self.counted, sheet is self.sheets[0])
        keys = set(self._framework.live)
        if has_own_messages(sheet.language) and sheet.path not in FRAMEWORK_CATALOGS.files.values():
            keys &= sheet.by_key.keys()  # This catalog only overrides some messages.
        is_source = sheet.path == self._framework.path
        return Task(sheet, dict.fromkeys(keys, ()), self._framework.live, is_source=is_source)

    @cached_property
    def _framework(self) -> Sheet:
        return read_sheet(FRAMEWORK_CATALOGS.files["en"], "en")


def has_own_messages(language: str) -> bool:
    """Whether cmdloom ships a catalog for the language."""
    return match_language(language, FRAMEWORK_CATALOGS.files) is not None


def survey(ctx: Context) -> Survey:
    """Raises `SpecError` for any file that can't be read, since the keys in it would seem unused."""
    say = translator(ctx)
    engine, problems = load_engine(project_root(ctx), plugins=False)
    root = engine.modules.root
    sheets = list(_sheets(engine, problems))
    own = [sheet for sheet in sheets if sheet.domain == DOMAIN]
    needed = needed_keys(engine, {key for sheet in own for key in sheet.by_key}, problems)
    engine.raise_problems(problems, say.language)
    wanted = {key: _references(uses, root) for key, uses in needed.items()}
    if not_found := sorted({module for module, file in handler_modules(engine) if file is None}):
        say.warn(Message("i18n.no_module", names=[quoted(module) for module in not_found]))
        wanted = {key: () for sheet in own for key in sheet.live} | wanted
    counted = frozenset(key for key, uses in needed.items() if any(use.counted for use in uses))
    return Survey(engine.name, root / "locales", sheets, wanted, counted)


def _sheets(engine: Engine, problems: list[Problem]) -> Iterator[Sheet]:
    locales, languages = engine.modules.root / "locales", engine.languages
    own, additions = languages.catalogs.files, open_catalogs(locales, FRAMEWORK_DOMAIN).files
    if (default := languages.of_project[0]) not in own:
        yield new_sheet(locales, default, DOMAIN)
    for language in dict.fromkeys([*languages.of_project, *additions]):
        for path in filter(None, (own.get(language), additions.get(language))):
            try:
                yield read_sheet(path, language)
            except CatalogError as error:
                problems.append(problem_at(path, (error.line, 1), Message("i18n.bad_catalog", reason=error.reason)))


def _references(uses: Iterable[KeyUse], root: Path) -> tuple[str, ...]:
    places = sorted({(_portable(use.path, root), use.place[0]) for use in uses})
    return tuple(f"{name}:{line}" for name, line in places)


def _portable(path: Path, root: Path) -> str:
    """The path relative to the project or the file's package, so the same on every machine."""
    if not path.is_relative_to(root):
        root = next((folder for folder in path.parents if not (folder / "__init__.py").is_file()), path.parent)
    name = escape_controls(path.relative_to(root).as_posix()).encode(errors="replace").decode()
    return f"\u2068{name}\u2069" if " " in name else name  # gettext's quoting for a name with spaces.

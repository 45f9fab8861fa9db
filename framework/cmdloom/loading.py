"""Private: making an engine from a project's files, and adding suites to it."""

import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from cmdloom.plan import LOCALES_FOLDER, OWN_PROJECT, SPECS_FOLDER, TEMPLATES_FOLDER, StrPath, on_disk
from cmdloom.runtime.application import Delegates
from cmdloom.runtime.catalogs import BuiltinCatalogs, Catalogs
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import Problem, problem_at
from cmdloom.runtime.messages import Message, did_you_mean, quoted
from cmdloom.runtime.model import Command, Form, Manifest, Suite, place_of
from cmdloom.runtime.modules import ProjectModules
from cmdloom.runtime.registry import BUILTIN, REGISTERED, LoadedSuite
from cmdloom.runtime.specs import SuiteFile, project_settings, suite_files

if TYPE_CHECKING:
    from cmdloom.runtime.binding import Binder, Binding, Functions


def load_engine(
    folder: StrPath,
    plugins: bool = True,
    bind_plugins: bool = False,
    delegates: Delegates | None = None,
    owns_process: bool = False,
) -> tuple[Engine, list[Problem]]:
    """Validate every suite, and import nothing. With problems, the engine can only report them."""
    root = on_disk(folder)
    manifest, languages, problems = project_settings(root)
    files, more = suite_files(root, languages.catalogs, manifest)
    modules, binder = ProjectModules(root, owns_process), _binder(root)
    engine = Engine(manifest, languages, modules, delegates)
    suites = [LoadedSuite(file, modules, binder) for file in files]
    every = [*_builtins(manifest, languages.additions), *suites]
    problems = engine.registry.add(every, [*problems, *more], anyway=True, slot="own", root=root)
    problems += _check_main(engine, problems)
    if plugins and manifest.plugins:
        engine.plugins.load(manifest, bind_plugins, partial(_binder, root))
    return engine, problems


def reload_engine(old: Engine, language: str | None) -> Engine:
    """Reload and bind the project, keeping the registered suites; or raise `SpecError`."""
    suites = old.index.suites.values()
    has_plugin = any(loaded.origin not in ("", BUILTIN, REGISTERED) for loaded in suites)
    met_plugins = has_plugin or bool(old.plugins.problems(old.languages.choose(language)))
    # An application that was loaded without its plugins stays so.
    fresh, problems = load_engine(
        old.modules.folder, met_plugins or not old.manifest.plugins, owns_process=old.modules.owns_process
    )
    registered = [loaded for loaded in suites if loaded.origin == REGISTERED]
    fresh.raise_problems(fresh.registry.add(registered, problems) or fresh.bind_all(), language)
    for loaded in registered:
        fresh.languages.offer_languages_of(loaded.catalogs)
    fresh.runs.watchers = old.runs.watchers
    fresh.plugins.warn(language)
    return fresh


def _builtins(manifest: Manifest, additions: Catalogs) -> list[LoadedSuite]:
    """Each built-in is the executable's own suite of the same name."""
    if not manifest.builtins:
        return []
    catalogs, modules = BuiltinCatalogs(additions), ProjectModules(OWN_PROJECT)
    paths = (os.path.join(OWN_PROJECT, SPECS_FOLDER, f"{name}.yaml") for name in manifest.builtins)
    files = (SuiteFile(path, catalogs, Manifest(), root=OWN_PROJECT) for path in paths)
    return [LoadedSuite(file, modules, _binder(), origin=BUILTIN) for file in files]


def _check_main(engine: Engine, problems: list[Problem]) -> list[Problem]:
    manifest, index = engine.manifest, engine.index
    field, name = ("main", manifest.main) if manifest.main else ("default", manifest.default)
    if not name or index.resolve(name) or index.may_lack_names(problems):
        return []
    what = Message("rule.unknown_main" if manifest.main else "rule.unknown_default", name=quoted(name))
    return [problem_at(manifest.path, place_of(manifest, field), what, did_you_mean(name, index))]


def register_suite(
    engine: Engine, file: StrPath, handlers: object, locales: StrPath | None, templates: StrPath | None
) -> Suite:
    """Validate, bind and add one suite, or raise `SpecError` and change nothing."""
    from pathlib import Path

    path = Path(_located(file, engine))
    home = str(next((folder.parent for folder in path.parents if folder.name == SPECS_FOLDER), path.parent))
    modules = engine.modules if home == engine.modules.folder else ProjectModules(home)
    catalogs = _catalogs_for(engine, _located(locales, engine) if locales else os.path.join(home, LOCALES_FOLDER))
    own_templates = _located(templates, engine) if templates else os.path.join(home, TEMPLATES_FOLDER)
    binder = partial(_bind_special, [os.path.join(engine.modules.folder, TEMPLATES_FOLDER), own_templates])
    loaded = LoadedSuite(SuiteFile(path, catalogs, engine.manifest), modules, binder, handlers, REGISTERED)
    engine.raise_problems(engine.registry.add([loaded], loaded.bind()))
    engine.languages.offer_languages_of(catalogs)
    return loaded.suite


def _binder(*projects: str) -> "Binder":
    """Templates are looked for in the projects in this order."""
    return partial(_bind_special, [os.path.join(project, TEMPLATES_FOLDER) for project in projects])


def _bind_special(templates: Sequence[str], command: Command, form: Form, functions: "Functions") -> "Binding | None":
    if command.wrapped:
        from cmdloom.wrapped.calls import bind_wrapped

        return bind_wrapped(command, form, functions)
    from cmdloom.memory.binding import bind

    return bind(command, form, functions, templates)


def _located(path: StrPath, engine: Engine) -> str:
    """A relative path starts from the current folder if it exists there, and else from the project's."""
    in_project = os.path.join(engine.modules.folder, path)
    return os.path.realpath(in_project if os.path.exists(in_project) and not os.path.exists(path) else path)


def _catalogs_for(engine: Engine, folder: str) -> Catalogs:
    own = engine.languages.catalogs
    return engine.languages.catalogs_of(folder) if folder != own.folder and os.path.isdir(folder) else own

"""Private: making an engine from the plans of a project and its plugins. What they lack is compiled."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial

from cmdloom import plan as plans
from cmdloom.plan import LOCALES_FOLDER, OWN_PROJECT, SPECS_FOLDER, TEMPLATES_FOLDER, Plan, Sources, StrPath
from cmdloom.runtime import TYPE_CHECKING, Any
from cmdloom.runtime.catalogs import BuiltinCatalogs, Catalogs, Languages
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import Problem, describe_exception, problem_at
from cmdloom.runtime.messages import Message, did_you_mean, os_reason, quoted
from cmdloom.runtime.model import Command, Form, Manifest, Suite, place_of, replace
from cmdloom.runtime.modules import Functions, ProjectModules
from cmdloom.runtime.specs import BUILTIN, REGISTERED, LoadedSuite, Project, from_json, read_bytes, to_json

if TYPE_CHECKING:
    from cmdloom.runtime.binding import Binding


def load_engine(
    folder: StrPath,
    plugins: bool = True,
    bind_plugins: bool = False,
    owns_process: bool = False,
    plan: Plan | None = None,
) -> tuple[Engine, list[Problem]]:
    """Validate every suite, and import no handler. With problems, the engine can only report them."""
    root = plans.on_disk(folder)
    sources, plan, languages = Sources(root), plan or Plan(root), Languages(os.path.join(root, LOCALES_FOLDER))
    plan.is_deferring = True
    manifest, problems = _manifest(sources, plan, languages.catalogs)
    engine = new_engine(manifest, languages, ProjectModules(root, owns_process))
    engine.source_stamps[root] = sources.stamp
    project = _project(plan, manifest, languages.catalogs, engine.modules, [os.path.join(root, TEMPLATES_FOLDER)])
    builtins = _builtins(manifest, languages.additions)
    suites = [*builtins, *(LoadedSuite(project, name, sources.digests[name]) for name in sources.suites)]
    stamp = sources.stamp and sources.stamp + "".join(loaded.digest for loaded in builtins)
    problems = engine.registry.add(suites, [*problems, *_folder_problems(sources)], True, plan, stamp)
    problems += _check_main(engine, problems)
    if plugins and manifest.plugins:
        _load_plugins(engine, plan, bind_plugins)
    plan.save()
    return engine, problems


def new_engine(manifest: Manifest, languages: Languages, modules: ProjectModules) -> Engine:
    """One without suites."""
    catalogs = languages.catalogs
    languages.default = catalogs.default = catalogs.source = manifest.language
    catalogs.fallbacks = (manifest.fallback_language,) if manifest.fallback_language else ()
    return Engine(manifest, languages, modules, partial(_link, manifest), _read_settings)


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


def register_suite(
    engine: Engine, file: StrPath, handlers: object, locales: StrPath | None, templates: StrPath | None
) -> Suite:
    """Validate, bind and add one suite, or raise `SpecError` and change nothing."""
    from pathlib import Path

    path = Path(_located(file, engine))
    home = str(next((folder.parent for folder in path.parents if folder.name == SPECS_FOLDER), path.parent))
    modules = engine.modules if home == engine.modules.folder else ProjectModules(home)
    catalogs = engine.languages.catalogs
    folder = _located(locales, engine) if locales else os.path.join(home, LOCALES_FOLDER)
    if folder != catalogs.folder and os.path.isdir(folder):
        catalogs = engine.languages.catalogs_of(folder)
    own_templates = _located(templates, engine) if templates else os.path.join(home, TEMPLATES_FOLDER)
    folders = [os.path.join(engine.modules.folder, TEMPLATES_FOLDER), own_templates]
    project = _project(Plan(str(path.parent)), engine.manifest, catalogs, modules, folders)
    loaded = LoadedSuite(replace(project, handlers=handlers, origin=REGISTERED), path.name)
    engine.raise_problems(engine.registry.add([loaded], loaded.bind()))
    engine.languages.offer_languages_of(catalogs)
    return loaded.suite


def _manifest(sources: Sources, plan: Plan, catalogs: Catalogs) -> tuple[Manifest, list[Problem]]:
    if (name := sources.manifest) is None:
        return Manifest(), []
    path, slot, stamp = os.path.join(sources.root, name), ("app", name), sources.digests[name]
    if stamp and (saved := plan.get(slot, stamp)):
        return replace(from_json(saved, catalogs), _file=path), []
    from cmdloom.compiler.reader import read_manifest

    plan.note_source(data := read_bytes(path), stamp)
    manifest, problems = read_manifest(path, data, catalogs)
    if stamp and not problems:
        plan.put(slot, stamp, to_json(manifest))
    return manifest, problems


def _project(
    plan: Plan, manifest: Manifest, catalogs: Catalogs, modules: ProjectModules, templates: Sequence[str] = ()
) -> Project:
    """Templates are looked for in the folders `templates`, in that order."""

    def compile(path: str, content: bytes | Message) -> tuple[Suite, list[Problem]]:
        from cmdloom.compiler.reader import read_suite

        return read_suite(path, content, catalogs, manifest)

    def binder(command: Command, form: Form, functions: Functions) -> "Binding | None":
        if command.wrapped:
            from cmdloom.wrapped.calls import bind_wrapped

            return bind_wrapped(command, form, functions)
        from cmdloom.memory.binding import bind

        return bind(command, form, functions, templates)

    return Project(plan=plan, manifest=manifest, catalogs=catalogs, modules=modules, compile=compile, binder=binder)


def _folder_problems(sources: Sources) -> list[Problem]:
    return [
        problem_at(error.filename, (1, 1), Message("file.folder_unreadable", reason=os_reason(error)))
        for error in sources.errors
    ]


def _builtins(manifest: Manifest, additions: Catalogs) -> list[LoadedSuite]:
    """Each builtin is the executable's own suite of the same name."""
    if not manifest.builtins:
        return []
    project = _project(Plan(OWN_PROJECT), Manifest(), BuiltinCatalogs(additions), ProjectModules(OWN_PROJECT))
    names = (os.path.join(SPECS_FOLDER, f"{name}.yaml") for name in manifest.builtins)
    return [LoadedSuite(replace(project, origin=BUILTIN), name) for name in names]


def _load_plugins(engine: Engine, host_plan: Plan, bind: bool) -> None:
    """Add each plugin whole or not at all. In a name conflict the earlier one wins."""
    host, names = engine.manifest, _entry_points(engine.manifest.plugins or "", host_plan)
    engine.plugin_packages = [package.partition(".")[0] for package in names]
    engine.installed_stamp = plans.installed_stamp(engine.plugin_packages)
    for package, name in names.items():
        if isinstance(root := _plugin_folder(package), Message):
            engine.plugins.add(name, [], root)
            continue
        sources, plan = Sources(root), Plan(root)
        catalogs = engine.languages.catalogs_of(os.path.join(root, LOCALES_FOLDER))
        plan.is_deferring = True
        manifest = replace(_manifest(sources, plan, catalogs)[0], env_prefix=host.env_prefix, main=None, wraps=None)
        catalogs.source, engine.source_stamps[root] = manifest.language, sources.stamp
        folders = [os.path.join(each, TEMPLATES_FOLDER) for each in (engine.modules.folder, root)]
        project = replace(_project(plan, manifest, catalogs, ProjectModules(root), folders), origin=name)
        suites = [LoadedSuite(project, each, sources.digests[each]) for each in sources.suites]
        problems = _folder_problems(sources)
        if bind and not (problems or any(loaded.validate() for loaded in suites)):
            problems = [problem for loaded in suites for problem in loaded.bind()]
        problems = engine.registry.add(suites, problems, False, plan, sources.stamp and sources.stamp + project.stamp)
        engine.plugins.add(name, suites, problems)
        if not problems:
            engine.languages.offer_languages_of(catalogs)
        plan.save()


def _entry_points(group: str, plan: Plan) -> dict[str, str]:
    """Each plugin's name by its package, in the order of names. Importing `importlib.metadata` would double a start."""
    slot, stamp = (f"entry points {group} {sys.prefix}", ""), plans.installed_stamp()
    found: dict[str, str] | None = plan.get(slot, stamp) if stamp else None
    if found is None:
        from importlib import metadata

        metadata.MetadataPathFinder().invalidate_caches()
        found = {}
        for name, package in sorted((point.name, point.value) for point in metadata.entry_points(group=group)):
            found.setdefault(package, name)
        if stamp and stamp == plans.installed_stamp():  # A package may have been installed meanwhile.
            plan.put(slot, stamp, found)
    return found


def _plugin_folder(package: str) -> str | Message:
    """The folder with its specs, or why there is none."""
    from importlib.util import find_spec

    try:
        with redirect_stdout(sys.stderr):  # For a dotted name this imports the packages above, which may print.
            spec = find_spec(package) if ":" not in package else None
    except (Exception, SystemExit) as error:
        return Message("bind.import_failed", name=quoted(package), reason=describe_exception(error))
    if spec is None or not spec.submodule_search_locations:
        return Message("plugin.no_package", name=quoted(package))
    folders = map(plans.on_disk, spec.submodule_search_locations)
    with_specs = (folder for folder in folders if os.path.isdir(os.path.join(folder, SPECS_FOLDER)))
    return next(with_specs, Message("plugin.no_specs", name=quoted(package)))


def _check_main(engine: Engine, problems: list[Problem]) -> list[Problem]:
    manifest, index = engine.manifest, engine.index
    field, name = ("main", manifest.main) if manifest.main else ("default", manifest.default)
    if not name or index.resolve(name) or index.may_lack_names(problems):
        return []
    what = Message("rule.unknown_main" if manifest.main else "rule.unknown_default", name=quoted(name))
    return [problem_at(manifest.path, place_of(manifest, field), what, did_you_mean(name, index))]


def _link(*arguments: Any) -> list[Problem]:
    from cmdloom.compiler.linking import link

    return link(*arguments)


def _read_settings(*arguments: Any) -> Any:
    from cmdloom.config.settings import Settings

    return Settings(*arguments)


def _located(path: StrPath, engine: Engine) -> str:
    """A relative path starts from the current folder if it exists there, and else from the project's."""
    in_project = os.path.join(engine.modules.folder, path)
    return os.path.realpath(in_project if os.path.exists(in_project) and not os.path.exists(path) else path)

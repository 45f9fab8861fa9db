"""Plugins: installed packages that add their suites to an application, whole or not at all."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING

from cmdloom import plan as cache
from cmdloom.plan import LOCALES_FOLDER, SPECS_FOLDER, on_disk
from cmdloom.runtime.catalogs import Languages, Translator
from cmdloom.runtime.errors import Problem, describe_exception
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Frozen, Manifest, replace
from cmdloom.runtime.modules import ProjectModules
from cmdloom.runtime.registry import LoadedSuite, Registry
from cmdloom.runtime.specs import manifest_in, suite_files

if TYPE_CHECKING:
    from cmdloom.runtime.binding import Binder


def entry_points(group: str) -> list[list[str]]:
    """Name and value pairs, sorted by name."""
    slot, stamp = f"entry points {group} {sys.prefix}", _stamp()
    found: list[list[str]] | None = cache.load(slot, stamp) if stamp else None
    if found is None:
        from importlib import metadata

        metadata.MetadataPathFinder().invalidate_caches()
        found = sorted([point.name, point.value] for point in metadata.entry_points(group=group))
        if stamp and stamp == _stamp():  # A package may have been installed meanwhile.
            cache.save(slot, stamp, found)
    return found


def _stamp() -> str | None:
    """A digest of every `entry_points.txt`; None if packages may come from an archive or a custom finder."""
    special = any(finder is not PathFinder and hasattr(finder, "find_distributions") for finder in sys.meta_path)
    if special or any(os.path.isfile(folder) or folder.endswith(".egg") for folder in map(str, sys.path)):
        return None
    return cache.digest_of(*(mark for folder in sys.path for mark in _marks(str(folder) or ".")))


def _marks(folder: str) -> Iterator[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        if name.lower().endswith((".dist-info", ".egg-info")):
            yield name
            try:
                with open(os.path.join(folder, name, "entry_points.txt"), "rb", buffering=0) as file:
                    yield cache.digest(file.read())
            except OSError:
                continue


class PluginProblem(Frozen):
    """Why the plugin `name` was skipped. `problems` has the mistakes in its specs, if those are the cause."""

    name: str
    message: str
    problems: tuple[Problem, ...] = ()

    def __str__(self) -> str:
        return self.message


class Plugins:
    """The plugins of one application, and the reasons for those that were skipped."""

    def __init__(self, registry: Registry, languages: Languages) -> None:
        self._registry = registry
        self._languages = languages
        self._unbound: list[list[LoadedSuite]] = []
        self._skipped: list[tuple[str, Message | list[Problem]]] = []
        self._warned = 0

    def load(self, host: Manifest, bind: bool, binder_for: "Callable[[str], Binder]") -> None:
        """Add the plugins of an entry-point group, sorted by name. In a name conflict the earlier one wins."""
        group = host.plugins or ""
        for name, root in _installed(group):
            if isinstance(root, Message):
                self._skipped.append((name, root))
                continue
            catalogs, modules = self._languages.catalogs_of(os.path.join(root, LOCALES_FOLDER)), ProjectModules(root)
            project = replace(manifest_in(root, catalogs)[0], env_prefix=host.env_prefix, main=None, wraps=None)
            catalogs.source = project.language
            files, problems = suite_files(root, catalogs, project)
            suites = [LoadedSuite(file, modules, binder_for(root), origin=name) for file in files]
            if bind and not (problems or any(file.validate() for file in files)):
                problems = [problem for loaded in suites for problem in loaded.bind()]
            if problems := self._registry.add(suites, problems, slot=f"{group} {root}"):
                self._skipped.append((name, problems))
            else:
                self._languages.offer_languages_of(catalogs)
                self._unbound.append(suites)

    def bind(self) -> None:
        """Bind what `load` did not, and remove each plugin that fails."""
        unbound, self._unbound = self._unbound, []
        for suites in unbound:
            if problems := [problem for loaded in suites for problem in loaded.bind()]:
                self._skipped.append((suites[0].origin, problems))
                for loaded in suites:
                    self._registry.remove(loaded.suite)

    def problems(self, say: Translator) -> list[PluginProblem]:
        return [_explained(name, cause, say) for name, cause in self._skipped]

    def warn(self, language: str | None) -> None:
        """Warn once about each skipped plugin."""
        if self._warned < len(self._skipped):
            say = self._languages.choose(language)
            news, self._warned = self.problems(say)[self._warned :], len(self._skipped)
            for problem in news:
                say.warn(problem.message)


def _explained(name: str, cause: Message | list[Problem], say: Translator) -> PluginProblem:
    from cmdloom.runtime.source import ready_to_show

    if isinstance(cause, Message):
        return PluginProblem(name=name, message=say("plugin.skipped", name=quoted(name), reason=cause))
    first, *others = problems = ready_to_show(cause, say)
    reason = f"{first.path}:{first.line}:{first.column}: {first.message}"
    if others:
        reason += say("help.aside", text=say("plugin.more", n=len(others)))
    return PluginProblem(
        name=name, message=say("plugin.skipped", name=quoted(name), reason=reason), problems=tuple(problems)
    )


def _installed(group: str) -> Iterator[tuple[str, str | Message]]:
    """Each plugin's name, and its folder or why it has none. A package that is named twice counts once."""

    seen = set()
    for name, package in entry_points(group):
        if package not in seen:
            seen.add(package)
            yield name, _folder(package)


def _folder(package: str) -> str | Message:
    from importlib.util import find_spec

    try:
        with redirect_stdout(sys.stderr):  # For a dotted name this imports the packages above, which may print.
            spec = find_spec(package) if ":" not in package else None
    except (Exception, SystemExit) as error:
        return Message("bind.import_failed", name=quoted(package), reason=describe_exception(error))
    if spec is None or not spec.submodule_search_locations:
        return Message("plugin.no_package", name=quoted(package))
    folders = map(on_disk, spec.submodule_search_locations)
    with_specs = (folder for folder in folders if os.path.isdir(os.path.join(folder, SPECS_FOLDER)))
    return next(with_specs, Message("plugin.no_specs", name=quoted(package)))

"""Plugins: installed packages that add their suites to an application, whole or not at all."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from cmdloom.binding.modules import ProjectModules
from cmdloom.i18n.messages import Message, quoted
from cmdloom.i18n.translator import Languages, Translator
from cmdloom.model.errors import describe_exception
from cmdloom.model.frozen import Frozen, replace
from cmdloom.model.problems import Problem
from cmdloom.model.records import Manifest
from cmdloom.registry.registry import Registry
from cmdloom.registry.suites import LoadedSuite
from cmdloom.spec.project import manifest_in, suite_files
from cmdloom.storage.folders import LOCALES_FOLDER, SPECS_FOLDER, on_disk

if TYPE_CHECKING:
    from cmdloom.binding.forms import Binder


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
    from cmdloom.spec.source import ready_to_show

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
    from cmdloom.registry.entry_points import entry_points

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

"""A loaded application: its settings, suites, plugins and tree."""

import os
from typing import TYPE_CHECKING

from cmdloom.binding.modules import ProjectModules
from cmdloom.i18n.messages import Message, quoted
from cmdloom.i18n.translator import Languages
from cmdloom.model.errors import SpecError, UsageError
from cmdloom.model.global_options import global_options
from cmdloom.model.problems import Problem
from cmdloom.model.records import Manifest
from cmdloom.registry.index import CommandIndex
from cmdloom.registry.plugins import Plugins
from cmdloom.registry.registry import Registry
from cmdloom.registry.tree import CommandTree, Delegates

if TYPE_CHECKING:
    from cmdloom.binding.groups import GroupBinding


class Application:
    def __init__(
        self, manifest: Manifest, languages: Languages, modules: ProjectModules, delegates: Delegates | None = None
    ) -> None:
        self.manifest = manifest
        self.languages = languages
        self.modules = modules
        self.name = manifest.name or os.path.basename(modules.folder)
        self.registry = Registry(manifest)
        self.plugins = Plugins(self.registry, languages)
        self._root = _root_group(manifest, modules) if manifest.options or manifest.scope else None
        self._delegates = delegates or {}
        self._has_had_memory = False

    @property
    def index(self) -> CommandIndex:
        return self.registry.index

    @property
    def tree(self) -> CommandTree:
        """The tree of the suites that the registry has now."""
        index = self.registry.index
        if index.tree is None:
            self._has_had_memory |= bool(index.names.with_memory)
            options = global_options(self.manifest, self._has_had_memory)
            index.tree = CommandTree(index, self.manifest, self._root, options, self._delegates)
        tree: CommandTree = index.tree
        return tree

    def raise_problems(self, problems: list[Problem], language: str | None = None) -> None:
        if problems:
            from cmdloom.spec.source import ready_to_show

            raise SpecError(ready_to_show(problems, self.languages.choose(language)))

    def bind_all(self) -> list[Problem]:
        """A plugin that fails to bind is removed, and its errors are not returned."""
        self.plugins.bind()
        suites = self.registry.index.suites.values()
        groups = [problem for group in self.tree.groups for problem in group.bind()]
        return list(dict.fromkeys([*groups, *(problem for loaded in suites for problem in loaded.bind())]))

    def required_language(self, tag: str) -> str:
        """The language matching `tag`; raises instead of falling back to the default."""
        found = self.languages.find(tag)
        if found is None:
            raise UsageError(Message("docs.no_language", name=quoted(tag), names=self.languages.available))
        return found


def _root_group(manifest: Manifest, modules: ProjectModules) -> "GroupBinding":
    from cmdloom.binding.functions import Functions
    from cmdloom.binding.groups import GroupBinding

    return GroupBinding(manifest, Functions(manifest._file, modules))

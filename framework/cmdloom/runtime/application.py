"""A loaded application: its settings, and its commands as a tree of groups."""

import os
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from functools import cached_property
from types import MappingProxyType

from cmdloom.runtime import TYPE_CHECKING, Any
from cmdloom.runtime.catalogs import Languages, Translator
from cmdloom.runtime.errors import Problem, SpecError, UsageError
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Frozen, Manifest, Parameter, global_options
from cmdloom.runtime.modules import Functions, ProjectModules
from cmdloom.runtime.parser import ParsedCall, TreeNode, parse
from cmdloom.runtime.registry import CommandIndex, Link, LoadedSuite, Registry
from cmdloom.runtime.tokens import SignatureIndex, option_of, own_spellings
from cmdloom.runtime.types import MAX_DEPTH, InvalidValue, convert

if TYPE_CHECKING:
    from cmdloom.runtime.binding import GroupBinding


class CommandTree:
    """The tree for one `CommandIndex`. A node is made when it is first reached, so most suites are never read."""

    def __init__(self, app: "Application", index: CommandIndex, framework: Mapping[str, Parameter]) -> None:
        manifest = app.manifest
        self.index = index
        self.delegates = app.delegates
        self._nodes: dict[str, TreeNode] = {}
        self.globals = framework
        self.global_signature = SignatureIndex(tuple(framework.values()))
        self.global_defaults = MappingProxyType({name: option.default for name, option in framework.items()})
        self.root = TreeNode(
            "",
            options=(*framework.values(), *manifest.options),
            group=app.root_group,
            find=self.find,
            default=manifest.default,
            abbreviations=manifest.abbreviations,
        )
        self.main = index.resolve(manifest.main or "") or ""
        """The command that is the whole command line; empty if there is none."""

    def find(self, name: str) -> TreeNode | None:
        """The node for a command, a group or an alias."""
        if name not in self._nodes and (node := self._make_node(name)):
            self._nodes[name] = node
        return self._nodes.get(name)

    def _make_node(self, name: str) -> TreeNode | None:
        index = self.index
        if real := index.names.aliases.get(name) or index.names.group_aliases.get(name):
            return self.find(real)
        above, _, last = name.rpartition(".")
        parent = self.find(above) if above and name.count(".") < MAX_DEPTH else None
        if name not in index and name not in index.names.groups:
            return self.find(f"{parent.name}.{last}") if parent and parent.name != above else None
        parent = parent or self.root
        if group := index.group(name):
            from cmdloom.runtime.binding import GroupBinding

            functions = index.suites[index.names.configured[name]].functions
            has_code = group.options or group.scope or group.around
            binding = GroupBinding(group, functions, parent.groups) if has_code else None
            return TreeNode(name, parent, options=group.options, group=binding, find=self.find, default=group.default)
        node = TreeNode(name, parent, command=index.get(name), find=self.find, is_verbatim=name in self.delegates)
        node.suite = index.suite_of(name) if node.command else None
        if index.is_builtin(name) and index.suites[index.owner(name)].head._is_standalone:
            node.groups, node.ignores_options = (), True
        return node

    @cached_property
    def groups(self) -> "list[GroupBinding]":
        """Every group that has options or a scope, the root among them."""
        nodes = (self.root, *filter(None, map(self.find, self.index.names.configured)))
        return list(dict.fromkeys(group for node in nodes for group in node.groups))

    @cached_property
    def all_options(self) -> SignatureIndex:
        """Those that can be set once for many calls. Where two groups use one spelling, the application's wins."""
        inner = (option for group in self.groups[::-1] if group.name for option in group.group.options)
        return SignatureIndex([*inner, *self.root.shared.parameters])

    def global_spelling(self, name: str) -> str | None:
        """How a global option is typed; None if it is removed."""
        option = self.globals.get(name)
        return f"--{name}" if option is None else next(iter(own_spellings(option_of(option))), None)

    def parse_line(self, line: str) -> ParsedCall:
        return parse(self.root, self._split_line(line), True)

    @cached_property
    def _split_line(self) -> Callable[[str], list[str]]:
        """Imported for the first line, since a command line has none."""
        from cmdloom.runtime.lines import split_line

        return split_line

    def require(self, name: str) -> TreeNode:
        """The node for a command or an alias; raises `UsageError` if there is none."""
        node = self.find(name) if name else self.root
        if node and node.default:
            node = node.child(node.default)
        if node is None or node.command is None:
            raise self.index.no_command(name, None, ".") if node else self.index.no_command("", name, ".")
        return node

    def entry(self, name: str = "") -> TreeNode:
        """Where a command line starts, when the program stands for the group or command `name`."""
        if not self.main or name not in ("", self.main):
            return self.find(name) or self.root
        return TreeNode("", self.root, find=self._find_builtin, main=self.find(self.main))

    def global_values(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The global options among `given`, converted. An invalid one is left for the run to report."""
        values = {}
        for name, value in given.items():
            if name in self.globals and value is not None:
                with suppress(InvalidValue):
                    values[name] = convert(value, self.globals[name], name)[0]
        return values

    def _find_builtin(self, name: str) -> TreeNode | None:
        return self.find(name) if self.index.is_builtin(name) else None


class Application:
    """An application's settings, suites and plugins. `link` and `read_settings` come from the layers above."""

    delegates: Mapping[str, Callable[[Any], Any]] = MappingProxyType({})
    """The commands that pass their words to another application, each with a function that loads it, given a `ctx`."""
    hosting: Container[str] = ()
    """The commands that pass `--lang` on to another application, which may have that language."""
    before_user_code: Callable[[], None] = staticmethod(lambda: None)
    """Called before the handlers or the original program are imported."""
    installed_stamp = ""
    """That of the installed packages, when the plugins were looked for."""

    def __init__(
        self,
        manifest: Manifest,
        languages: Languages,
        modules: ProjectModules,
        link: Link,
        read_settings: Callable[..., Any],
    ) -> None:
        self.manifest = manifest
        self.languages = languages
        self.modules = modules
        self.read_settings = read_settings
        self.name = manifest.name or os.path.basename(modules.folder)
        self.registry = Registry(manifest, link)
        self.plugins = Plugins(self.registry, languages)
        self.plugin_packages: list[str] = []
        self.source_stamps: dict[str, str] = {}
        """For each folder that suites were loaded from, the stamp of its specs."""
        self._has_had_memory = False
        self.root_group: GroupBinding | None = None
        if manifest.options or manifest.scope or manifest.around:
            from cmdloom.runtime import binding

            self.root_group = binding.GroupBinding(manifest, Functions(manifest._file, modules))

    @property
    def index(self) -> CommandIndex:
        return self.registry.index

    @property
    def tree(self) -> CommandTree:
        """The tree of the suites that the registry has now."""
        index = self.registry.index
        if index.tree is None:
            self._has_had_memory |= bool(index.names.with_memory)
            index.tree = CommandTree(self, index, global_options(self.manifest, self._has_had_memory))
        tree: CommandTree = index.tree
        return tree

    def raise_problems(self, problems: list[Problem], language: str | None = None) -> None:
        if problems:
            from cmdloom.runtime.source import ready_to_show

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

    def add(self, name: str, suites: list[LoadedSuite], problems: Message | list[Problem]) -> None:
        """Note a plugin that the registry has taken, or why it has not."""
        if problems:
            self._skipped.append((name, problems))
        else:
            self._unbound.append(suites)

    def bind(self) -> None:
        """Bind the plugins, and remove each plugin that fails."""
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
    first, *others = problems = tuple(ready_to_show(cause, say))
    reason = f"{first.path}:{first.line}:{first.column}: {first.message}"
    if others:
        reason += say("help.aside", text=say("plugin.more", n=len(others)))
    return PluginProblem(name=name, message=say("plugin.skipped", name=quoted(name), reason=reason), problems=problems)

"""The settings shared by a `Toolbox`, an MCP server and an agent run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from cmdloom.agents.toolbox.audit import AuditFile
from cmdloom.agents.toolbox.inputs import Inputs
from cmdloom.agents.toolbox.tools import DIALECTS, Discovery, Tool, discovery_tools
from cmdloom.agents.toolbox.workspace import Workspace
from cmdloom.runtime.calls import Configuration
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.engine import Engine, HasEngine, engine_of
from cmdloom.runtime.masking import Secrets
from cmdloom.runtime.model import DESTRUCTIVE, Command, tool_name
from cmdloom.runtime.registry import CommandIndex
from cmdloom.runtime.secrets import DeclaredSecrets

POLICIES = ("deny", "ask", "auto")
Approve = Callable[[Command, dict[str, Any]], object]
"""Decides on a destructive call. It may raise a `CallError` to give its own reason."""


@dataclass(kw_only=True, eq=False, repr=False)
class ToolboxSettings:
    engine: Engine
    say: Translator
    allow: tuple[str, ...] | None
    destructive: str
    workspace: Workspace
    options: Mapping[str, Any] | None
    agent: object
    exclude: tuple[str, ...]
    auto_approve: tuple[str, ...]
    discover: bool
    max_result: int
    audit: AuditFile | None
    approve: Approve | None
    scope: object
    ignore_batch: bool
    config: Configuration | None = None
    may_abandon: bool = False
    """The process may end while a handler's thread is still running."""
    in_progress: set[Callable[[], None]] = field(default_factory=set, init=False)
    """What `Toolbox.cancel` calls to stop the rounds and the agents' runs."""
    seen_secrets: Secrets = field(default_factory=Secrets, init=False)
    """Those of earlier calls, which a handler may have stored, and the front end's own."""
    _declared: DeclaredSecrets | None = field(default=None, init=False)
    _offer: tuple[object, dict[str, str]] | None = field(default=None, init=False)
    _discovery: Discovery | None = field(default=None, init=False)

    @property
    def index(self) -> CommandIndex:
        return self.engine.index

    def tools(self, index: CommandIndex) -> dict[str, str]:
        """Each offered tool's command name. Cached, since an index's names never change."""
        names, tools = self._offer or (None, {})
        if names is not index.names:
            tools = {tool_name(name): name for name in self._offered(index)}
            self._offer = index.names, tools
        return tools

    def schemas(self, dialect: str) -> list[dict[str, Any]]:
        if self.discover:
            return [DIALECTS[dialect](tool) for tool in discovery_tools(self.say, self.destructive != "deny")]
        index = self.index
        return [DIALECTS[dialect](self.tool(index, name).definition) for name in self.tools(index).values()]

    def secrets(self) -> Secrets:
        """A new set of all that no model may see."""
        tree, declared, found = self.engine.tree, self._declared, Secrets()
        if declared is None or declared.tree is not tree:
            declared = self._declared = DeclaredSecrets(tree)
        found.update(self.seen_secrets)
        found.add(declared.values(self.options or {}, self.config))
        return found

    def discovery(self, index: CommandIndex) -> Discovery:
        found = self._discovery
        if found is None or found.index is not index:
            found = self._discovery = Discovery(index, list(self.tools(index).values()), self.say)
        return found

    def tool(self, index: CommandIndex, name: str) -> Tool:
        loaded = index.suite_of(name)
        self.engine.raise_problems(loaded.bind(name), self.say.language)
        signatures = [binding.signature for binding in loaded.bindings[name]]
        is_imported = bool(self.engine.manifest.wraps and not loaded.origin)
        return Tool(index[name], Inputs(signatures), self.say, is_imported)

    def _offered(self, index: CommandIndex) -> list[str]:
        excluded = matching(index, self.exclude)
        # An imported program was not written for models, and moving a command is no review of it.
        if self.allow is None and not self.engine.manifest.wraps:
            names = {name for name in index if not index[name].wrapped}
        else:
            names = _with_links(index, matching(index, self.allow or ()) - excluded)
        exact = set(map(index.resolve, self.allow or ()))
        shown = {name for name in names - excluded if name in exact or not index.is_hidden(name)}
        return _resolved(index, shown, self.destructive)


def complete_links(app: HasEngine, allow: Iterable[str]) -> list[str]:
    """The commands that the patterns match, and all that those link to, directly or not."""
    index = engine_of(app).index
    return sorted(_with_links(index, matching(index, as_patterns(allow))))


def resolve_links(app: HasEngine, names: Iterable[str], destructive: str = "ask") -> list[str]:
    """The commands that a model may use, and whose links it may all use too."""
    index = engine_of(app).index
    found = {name for name in map(index.resolve, as_patterns(names)) if name}
    return _resolved(index, found, as_policy(destructive))


def as_patterns(allow: Iterable[str]) -> tuple[str, ...]:
    """A string is one pattern, not a sequence of them."""
    return (allow,) if isinstance(allow, str) else tuple(allow)


def as_policy(destructive: str) -> str:
    if destructive not in POLICIES:
        raise ValueError(f"destructive must be one of {', '.join(POLICIES)}, not {destructive!r}")
    return destructive


def matching(index: CommandIndex, patterns: Iterable[str]) -> set[str]:
    """Patterns match names; an alias must be given exactly."""
    found = set()
    for pattern in patterns:
        exact = index.resolve(pattern)
        found |= {exact} if exact else {name for name in index if fnmatchcase(name, pattern)}
    return found


def _with_links(index: CommandIndex, names: set[str]) -> set[str]:
    return _reachable(names, lambda name: filter(None, map(index.resolve, index[name].links)))


def _resolved(index: CommandIndex, names: set[str], destructive: str) -> list[str]:
    kept = {name for name in names if _is_allowed(index, name, destructive)}
    dependants: dict[str, list[str]] = {}
    for name in kept:
        for link in index[name].links:
            dependants.setdefault(index.resolve(link) or link, []).append(name)
    return sorted(kept - _reachable(dependants.keys() - kept, lambda name: dependants.get(name, ())))


def _reachable(names: set[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(names)
    while names := {other for name in names for other in following(name)} - found:
        found |= names
    return found


def _is_allowed(index: CommandIndex, name: str, destructive: str) -> bool:
    command = index[name]
    is_denied = destructive == "deny" and command.severity == DESTRUCTIVE
    return command.available_for_agent and not (is_denied or index.is_builtin(name))

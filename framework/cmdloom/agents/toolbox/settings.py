"""The settings shared by a `Toolbox`, an MCP server and an agent run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from cmdloom.agents.toolbox.audit import AuditFile
from cmdloom.agents.toolbox.discovery import Discovery, discovery_tools
from cmdloom.agents.toolbox.offer import offered
from cmdloom.agents.toolbox.results import MAX_RESULT_CHARACTERS
from cmdloom.agents.toolbox.tools import DIALECTS, Tool
from cmdloom.agents.toolbox.workspace import Workspace
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import tool_name
from cmdloom.parsing.secrets import Secrets
from cmdloom.registry.index import CommandIndex
from cmdloom.running.caller import Configuration
from cmdloom.running.engine import Engine
from cmdloom.running.secrets import DeclaredSecrets


class _Cancellable(Protocol):
    def cancel(self) -> None: ...


@dataclass(kw_only=True, eq=False, repr=False)
class ToolboxSettings:
    engine: Engine
    say: Translator
    allow: tuple[str, ...] | None
    destructive: str
    workspace: Workspace
    options: Mapping[str, Any] | None
    agent: object
    scope: object = None
    config: Configuration | None = None
    ignore_batch: bool = False
    exclude: tuple[str, ...] = ()
    auto_approve: tuple[str, ...] = ()
    discover: bool = False
    max_result: int = MAX_RESULT_CHARACTERS
    audit: AuditFile | None = None
    may_abandon: bool = False
    """The process may end while a handler's thread is still running."""
    in_progress: set[_Cancellable] = field(default_factory=set, init=False)
    """The rounds and the agents' runs that `Toolbox.cancel` stops."""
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
            tools = {tool_name(name): name for name in offered(index, self.allow, self.destructive, self.exclude)}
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
        self.engine.raise_problems(loaded.bind(), self.say.language)
        assert loaded.bindings is not None
        signatures = [binding.signature for binding in loaded.bindings[name]]
        return Tool(
            index[name], signatures, self.say, is_imported=bool(self.engine.manifest.wraps and not loaded.origin)
        )

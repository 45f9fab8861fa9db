"""The settings shared by a `Toolbox`, an MCP server and an agent run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from cmdloom.agents.toolbox.offer import offered
from cmdloom.agents.toolbox.tools import DIALECTS, Tool
from cmdloom.agents.toolbox.workspace import Workspace
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import tool_name
from cmdloom.registry.index import CommandIndex
from cmdloom.running.calls import Configuration
from cmdloom.running.engine import Engine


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
    may_abandon: bool = False
    """The process may end while a handler's thread is still running."""
    under_way: set[_Cancellable] = field(default_factory=set, init=False)
    """The rounds and the agents' runs that `Toolbox.cancel` stops."""
    _offer: tuple[object, dict[str, str]] | None = field(default=None, init=False)

    @property
    def index(self) -> CommandIndex:
        return self.engine.index

    def tools(self, index: CommandIndex) -> dict[str, str]:
        """Each offered tool's command name. Cached, since an index's names never change."""
        names, tools = self._offer or (None, {})
        if names is not index.names:
            tools = {tool_name(name): name for name in offered(index, self.allow, self.destructive)}
            self._offer = index.names, tools
        return tools

    def schemas(self, dialect: str) -> list[dict[str, Any]]:
        index = self.index
        return [DIALECTS[dialect](self._tool(index, name)) for name in self.tools(index).values()]

    def _tool(self, index: CommandIndex, name: str) -> Tool:
        loaded = index.suite_of(name)
        self.engine.raise_problems(loaded.bind(), self.say.language)
        assert loaded.bindings is not None
        return Tool(index[name], [binding.signature for binding in loaded.bindings[name]], self.say)

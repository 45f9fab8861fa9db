"""The terms on which a model may use an application: what a `Toolbox`, an MCP server and an agent's run all go by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from cmdloom.agents.offer import offered
from cmdloom.agents.tools import DIALECTS, Tool
from cmdloom.agents.workspace import Workspace
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import tool_name
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.registry import Directory


class _Cancellable(Protocol):
    def cancel(self) -> None: ...


@dataclass(kw_only=True, eq=False, repr=False)
class Terms:
    engine: Engine
    say: Translator
    allow: tuple[str, ...] | None
    destructive: str
    workspace: Workspace
    options: Mapping[str, Any] | None
    agent: object
    scope: object = None
    ignore_batch: bool = False
    may_abandon: bool = False
    """The process may end while a handler's thread is still running."""
    under_way: set[_Cancellable] = field(default_factory=set, init=False)
    """The rounds and the agents' runs that `Toolbox.cancel` stops."""
    _offer: tuple[object, dict[str, str]] | None = field(default=None, init=False)

    @property
    def directory(self) -> Directory:
        return self.engine.registry.directory

    def tools(self, directory: Directory) -> dict[str, str]:
        """The command behind each offered tool. A directory's names never change, so nor does its offer."""
        names, tools = self._offer or (None, {})
        if names is not directory.names:
            tools = {tool_name(name): name for name in offered(directory, self.allow, self.destructive)}
            self._offer = directory.names, tools
        return tools

    def schemas(self, dialect: str) -> list[dict[str, Any]]:
        directory = self.directory
        return [DIALECTS[dialect](self._tool(directory, name)) for name in self.tools(directory).values()]

    def _tool(self, directory: Directory, name: str) -> Tool:
        member = directory.member_of(name)
        self.engine.refuse(member.bind(), self.say.language)
        assert member.bindings is not None
        return Tool(directory[name], [binding.plan for binding in member.bindings[name]], self.say)

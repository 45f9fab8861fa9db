"""An application's commands as tools."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Protocol

from cmdloom.agents.offer import Application, as_patterns, as_policy, offered
from cmdloom.agents.policy import Approve
from cmdloom.agents.results import ToolResult
from cmdloom.agents.rounds import Round
from cmdloom.agents.tools import DIALECTS, Tool
from cmdloom.agents.workspace import Workspace
from cmdloom.model.records import Command, tool_name
from cmdloom.runtime.registry import Directory

_Arguments = Mapping[str, Any] | str | None


class _Cancellable(Protocol):
    """A round, or an agent's whole run."""

    def cancel(self) -> None: ...


class Toolbox:
    """Offers commands to a model, and holds each of its calls to the policy. Any thread may use it."""

    def __init__(
        self,
        app: Application,
        allow: Iterable[str] | None = None,
        *,
        destructive: str = "ask",
        approve: Approve | None = None,
        scope: object = None,
        workspace: str | PathLike[str] | None = None,
        language: str | None = None,
        options: Mapping[str, Any] | None = None,
        agent: object = None,
        ignore_batch: bool = False,
    ) -> None:
        self._engine = app._engine
        self._allow = None if allow is None else as_patterns(allow)
        self._destructive = as_policy(destructive)
        self._approve = approve
        self._scope = scope
        self._workspace = Workspace(workspace)
        self._say = self._engine.languages.choose(language)
        self._options = options
        self._agent = agent
        self._ignore_batch = ignore_batch
        self._may_abandon = False
        self._rounds: set[_Cancellable] = set()
        self._offer: tuple[object, dict[str, str]] = (None, {})

    @property
    def commands(self) -> list[str]:
        """The names of the commands that are offered now."""
        return list(self._tools(self._engine.registry.directory).values())

    @staticmethod
    def tool_name(command: str | Command) -> str:
        return tool_name(command if isinstance(command, str) else command.name)

    def schemas(self, dialect: str) -> list[dict[str, Any]]:
        """The tools as a provider's API takes them: openai, openai-responses, anthropic, gemini or mcp."""
        if dialect not in DIALECTS:
            raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}")
        directory = self._engine.registry.directory
        return [DIALECTS[dialect](self._tool(directory, name)) for name in self._tools(directory).values()]

    def call(self, name: str, arguments: _Arguments = None) -> ToolResult:
        """Make one call. Whatever goes wrong comes back as a result."""
        return self.run_round([(name, arguments)])[0]

    def run_round(self, calls: Iterable[tuple[str, _Arguments]]) -> list[ToolResult]:
        """Make the calls one after another, and give a result for each."""
        return list(Round(self, self._approve).results(list(calls)))

    def cancel(self) -> None:
        """Stop the rounds and the agents under way. Later ones run as usual."""
        for each in self._rounds.copy():
            each.cancel()

    def _tools(self, directory: Directory) -> dict[str, str]:
        """The command behind each offered tool. A directory's names never change, so nor does its offer."""
        names, tools = self._offer
        if names is not directory.names:
            tools = {tool_name(name): name for name in offered(directory, self._allow, self._destructive)}
            self._offer = directory.names, tools
        return tools

    def _tool(self, directory: Directory, name: str) -> Tool:
        member = directory.member_of(name)
        self._engine.refuse(member.bind(), self._say.language)
        assert member.bindings is not None
        return Tool(directory[name], [binding.plan for binding in member.bindings[name]], self._say)

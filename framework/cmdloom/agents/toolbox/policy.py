"""The rules for all runs of one round, including nested runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from inspect import isawaitable
from threading import Lock
from typing import Any

from cmdloom.agents.toolbox.approval import for_approval
from cmdloom.agents.toolbox.inputs import Inputs
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.agents.toolbox.workspace import Workspace
from cmdloom.i18n.messages import Message, quoted, sentence
from cmdloom.model.errors import CommandError, UsageError
from cmdloom.model.records import DESTRUCTIVE, Command, tool_name
from cmdloom.parsing.matching import Arguments, FormMatch
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.sources import Sources
from cmdloom.registry.index import CommandIndex
from cmdloom.running.calls import PreparedCall
from cmdloom.running.failures import as_call_error
from cmdloom.running.scope import Scope
from cmdloom.running.state import RunState

Approve = Callable[[Command, dict[str, Any]], object]
"""Decides on a destructive call. It may raise a `CallError` to give its own reason."""


class RoundPolicy:
    """The `CallPolicy` of one round."""

    def __init__(self, settings: ToolboxSettings, approve: Approve | None) -> None:
        self._settings = settings
        self._approve = approve
        self._approved: set[RunState] = set()
        self._scopes: dict[str, Scope] = {}
        self._closed = False
        self._error: BaseException | None = None
        self._checkpoints: dict[Scope | None, Message | None] = {}
        """For each scope whose checkpoint was tried, why that failed. None is the caller's own scope."""
        self._lock, self._sharing = Lock(), Lock()

    def paths(self, nested: bool) -> Workspace:
        return self._settings.workspace.for_handlers() if nested else self._settings.workspace

    def reach(self, index: CommandIndex, name: str, nested: bool) -> None:
        """Gets the index that the call then uses, so a suite replaced meanwhile can't bypass the check."""
        if not nested and self._settings.tools(index).get(tool_name(name)) != name:
            raise UsageError(sentence(Message("tool.missing", name=quoted(tool_name(name)))))
        if not index[name].available_for_agent:
            raise UsageError(Message("tool.not_for_agents", name=quoted(name)))

    def choose(self, signatures: Sequence[SignatureIndex], arguments: Arguments, sources: Sources) -> FormMatch:
        return Inputs(signatures).choose(arguments.named, sources)

    def share(self, scope: Scope) -> Scope:
        with self._sharing:
            if scope.group not in self._scopes:
                shared = self._scopes[scope.group] = Scope(lambda: self._opened(scope), scope.group, scope.parent)
                shared.hold()
            return self._scopes[scope.group]

    def admit(self, command: Command, call: PreparedCall, state: RunState) -> None:
        if command.severity == DESTRUCTIVE and not state.cancelled:
            self._decide(command, call, state)
        if not (command.read_only or state.cancelled):
            self._take_checkpoint(call, state)

    def close(self, error: BaseException | None) -> None:
        """Exit the round's scope once the runs that use it have ended."""
        if not self._closed:
            self._closed, self._error = True, error
            with ExitStack() as stack:
                for scope in self._scopes.values():
                    stack.callback(scope.release, error)

    @contextmanager
    def _opened(self, scope: Scope) -> Iterator[Any]:
        """The scope gets the round's error, even if a cancelled handler releases it last."""
        scope.hold()
        try:
            yield scope.get()
        finally:
            scope.release(self._error)

    def _decide(self, command: Command, call: PreparedCall, state: RunState) -> None:
        policy, name = self._settings.destructive, quoted(tool_name(command.name))
        if policy == "auto" or not self._approved.isdisjoint(state.lineage()):
            return
        if policy == "deny":
            raise UsageError(Message("tool.denied", name=name))
        if self._approve is None:
            raise UsageError(Message("tool.nobody_to_ask", name=name))
        answer = self._approve(command, for_approval(call, state.secrets))
        if isawaitable(answer):  # It would be truthy.
            raise TypeError("approve must return its answer, not an awaitable")
        if not answer:
            raise UsageError(Message("tool.declined", name=name))
        self._approved.add(state)

    def _take_checkpoint(self, call: PreparedCall, state: RunState) -> None:
        for scope in reversed(list(_scopes_used(call))):
            with self._lock:
                if scope not in self._checkpoints:
                    try:
                        if checkpoint := getattr(scope.get() if scope else call.caller.scope, "checkpoint", None):
                            checkpoint()
                        self._checkpoints[scope] = None
                    except (Exception, SystemExit) as error:
                        reason = str(as_call_error(error, call.caller.say, state.secrets))
                        self._checkpoints[scope] = Message("tool.no_checkpoint", reason=reason)
            if failure := self._checkpoints[scope]:
                raise CommandError(failure)


def _scopes_used(call: PreparedCall) -> Iterator[Scope | None]:
    """The command's scope, and then those that it is made from. None is the caller's own."""
    groups = {group.name: group for group in call.groups}
    for scope in call.scope.lineage() if call.scope else ():
        yield scope
        if scope.group not in groups or not groups[scope.group].uses_parent:
            return
    yield None

"""Private: starting a run, from its request to its handler."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from cmdloom.i18n.messages import Message
from cmdloom.model.errors import UsageError
from cmdloom.registry.application import Application
from cmdloom.running.active import ActiveRuns
from cmdloom.running.caller import Caller
from cmdloom.running.execution import Execution
from cmdloom.running.prepared import PreparedCall
from cmdloom.running.preparing import Request, prepare
from cmdloom.running.state import RunState

if TYPE_CHECKING:
    from cmdloom.running.context import Context


def start_run(
    app: Application,
    runs: ActiveRuns,
    request: Request,
    caller: Caller,
    parent: Execution | None,
    uninterruptible: bool = False,
) -> RunState:
    state = RunState(parent.state if parent else None, uninterruptible)
    execution = Execution(app, runs, caller, state, parent)
    runs.add(state, caller)
    try:
        if runs.is_closed and not parent:
            raise UsageError(Message("call.closed"))
        if caller.policy and not parent:
            state.secrets = caller.policy.secrets()
        command = prepare(execution, request, _context_of)
        call = execution.call
        binding = call.binding
        assert binding is not None
        form = state.form = binding.form
        state.takes_ctx = binding.takes_ctx
        if caller.policy:
            caller.policy.admit(command, call, state)
        elif command.flow and caller.agent:  # It may show the results of its steps to a model.
            from cmdloom.running.secrets import DeclaredSecrets

            state.secrets.add(DeclaredSecrets(app.tree).values(caller.options or {}, caller.config))
        if form.is_async:
            state.off_thread = True
        for watch in runs.watchers:
            watch(state)
        if caller.watch:
            caller.watch(state)
        ctx = _context_of(execution) if binding.takes_ctx else None
        if form.is_async:
            runs.start_thread(state, caller, partial(execution.work, binding, ctx))
            return state
    except BaseException as error:
        execution.abort(error)
    else:
        execution.work(binding, ctx)
    return state


@contextmanager
def context_for(app: Application, runs: ActiveRuns, caller: Caller, call: PreparedCall) -> Iterator["Context"]:
    """A `ctx` for a call that is not run, such as one that Tab completes."""
    execution = Execution(app, runs, caller, RunState(), None)
    execution.begin(call)
    try:
        yield _context_of(execution)
    finally:
        if call.scope:
            call.scope.release()


def _context_of(execution: Execution) -> "Context":
    from cmdloom.running.context import Context

    return Context(execution, start_run)

"""`Engine`, through which every front end makes its calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from threading import Event, Thread
from typing import Protocol, cast

from cmdloom.binding.modules import ProjectModules
from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Languages
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Manifest
from cmdloom.registry.application import Application
from cmdloom.registry.tree import Delegates
from cmdloom.running.active import ActiveRuns
from cmdloom.running.calls import Caller, PreparedCall
from cmdloom.running.context import Context, execution_of
from cmdloom.running.execution import Execution
from cmdloom.running.preparing import Request, prepare
from cmdloom.running.state import RunState


class Engine(Application):
    """An application that can run its commands."""

    watchers: tuple[Callable[[RunState], None], ...] = ()
    """Called with every run of every caller, before it starts."""
    _is_closed = False

    def __init__(
        self, manifest: Manifest, languages: Languages, modules: ProjectModules, delegates: Delegates | None = None
    ) -> None:
        super().__init__(manifest, languages, modules, delegates)
        self.runs = ActiveRuns()

    def execute(
        self, request: Request, caller: Caller, parent: Execution | None = None, uninterruptible: bool = False
    ) -> RunState:
        """Start a run. A wrong call or a failed handler ends the run with an error; nothing but Ctrl-C is raised."""
        state = RunState(parent.state if parent else None, uninterruptible)
        execution = Execution(self, self.runs, caller, state, parent)
        self.runs.add(state, caller)
        try:
            if self._is_closed and not parent:
                raise UsageError(Message("call.closed"))
            command = prepare(execution, request, _context_of)
            call = execution.call
            binding = call.binding
            assert binding is not None
            form = state.form = binding.form
            state.notices_cancel = binding.takes_ctx
            if caller.policy:
                caller.policy.admit(command, call, state)
            if form.is_async:
                state.off_thread = True
            for watch in self.watchers:
                watch(state)
            if caller.watch:
                caller.watch(state)
            ctx = Context(execution, self.execute) if binding.takes_ctx else None
            if form.is_async:
                self.runs.start_thread(state, caller, partial(execution.work, binding, ctx))
                return state
        except BaseException as error:
            execution.abort(error)
        else:
            execution.work(binding, ctx)
        return state

    @contextmanager
    def context_for(self, call: PreparedCall) -> Iterator[Context]:
        """A `ctx` for a call that is not run, such as one that Tab completes."""
        execution = Execution(self, self.runs, call.caller, RunState(), None)
        execution.begin(call)
        try:
            yield Context(execution, self.execute)
        finally:
            if call.scope:
                call.scope.release()

    def close(self) -> None:
        """Reject new calls, cancel the runs that allow it, and wait for the handlers."""
        self._is_closed = True
        self.runs.cancel_all()


def _context_of(execution: Execution) -> Context:
    return Context(execution, cast(Engine, execution.app).execute)


class HasEngine(Protocol):
    """An `App`, for the parts that can't import it."""

    _engine: Engine


def engine_of(holder: HasEngine | Context) -> Engine:
    """The engine behind an `App`, or the one that runs a handler."""
    return cast(Engine, execution_of(holder).app) if isinstance(holder, Context) else holder._engine


def confirm_with(answer: Callable[[str], object]) -> Callable[[str, RunState], bool]:
    """Wrap a `confirm=` callable so that cancelling an off-thread run stops the wait."""

    def confirm(question: str, state: RunState) -> bool:
        if not state.off_thread:
            return bool(answer(question))
        from concurrent.futures import Future

        reply: Future[bool] = Future()
        replied = Event()

        def ask() -> None:
            try:
                reply.set_result(bool(answer(question)))
            except BaseException as error:
                reply.set_exception(error)
            replied.set()

        thread = Thread(target=copy_context().run, args=(ask,), name="cmdloom-confirm", daemon=True)
        thread.start()
        state.wait_for(replied)
        if not reply.done():
            return False
        thread.join()
        return reply.result()

    return confirm

"""Starting runs, and ending them all when the application closes."""

from collections.abc import Callable
from contextvars import copy_context
from threading import Condition, Event, RLock, Thread, current_thread, get_ident

from cmdloom.binding.modules import ProjectModules
from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Languages
from cmdloom.model.errors import SpecError, UsageError
from cmdloom.model.problems import Problem
from cmdloom.model.records import Manifest
from cmdloom.parsing.lines import split_line
from cmdloom.parsing.matching import NO_NAMES, Arguments
from cmdloom.registry.plugins import Plugins
from cmdloom.registry.registry import Registry
from cmdloom.running.calls import Caller
from cmdloom.running.execution import Execution
from cmdloom.running.options import ApplicationOptions
from cmdloom.running.run import Run
from cmdloom.running.scope import Scope
from cmdloom.running.state import RunState


class Engine:
    """An application as its front ends see it."""

    def __init__(self, manifest: Manifest, languages: Languages, modules: ProjectModules) -> None:
        self.manifest = manifest
        self.languages = languages
        self.modules = modules
        self.name = manifest.name or modules.root.name
        self.registry = Registry()
        self.plugins = Plugins(self.registry, languages)
        self.options = ApplicationOptions(manifest, modules)
        self.watchers: tuple[Callable[[RunState], None], ...] = ()
        """Each is given every run of every caller, before it starts."""
        self._active: dict[Execution, int | None] = {}
        """Each run whose handler may still be at work, and the thread that it is on."""
        self._threads: list[Thread] = []
        self._closed = False
        self._lock = RLock()
        self._changed = Condition(self._lock)
        self._is_awaited = False

    @property
    def main(self) -> str:
        """The command that is the whole command line; empty if there is none."""
        return self.registry.index.resolve(self.manifest.main or "") or ""

    def raise_problems(self, problems: list[Problem], language: str | None = None) -> None:
        """Raise `SpecError` if there are problems."""
        if problems:
            from cmdloom.spec.source import ready_to_show

            raise SpecError(ready_to_show(problems, self.languages.choose(language)))

    def bind_all(self) -> list[Problem]:
        """A plugin that can't be bound is taken out, and is no problem of the application's."""
        self.plugins.bind()
        suites = self.registry.index.suites.values()
        return [*self.options.bind(), *(problem for loaded in suites for problem in loaded.bind())]

    def execute(
        self,
        name: str | None,
        arguments: Arguments | str,
        caller: Caller,
        parent: Execution | None = None,
        uninterruptible: bool = False,
    ) -> Run:
        """Run the command `name`; or, with a string for `arguments`, the one that this line names."""
        state = RunState(parent.state if parent else None, uninterruptible)
        execution = Execution(self, caller, state)
        execution.started_uninterruptible = uninterruptible
        execution.parent, execution.agent = parent, parent.agent if parent else caller.agent
        self._active[execution] = get_ident()
        try:
            self._prepare(execution, name, arguments, parent)
            state.notices_cancel = execution.binding.takes_ctx
            state.off_thread |= execution.binding.form.is_async
            for watch in self.watchers:
                watch(state)
            if caller.watch:
                caller.watch(state)
            if execution.binding.form.is_async:
                self._start_thread(execution)
                return Run(state)
        except BaseException as error:
            execution.abort(error)
        else:
            execution.work()
        return Run(state)

    def _prepare(
        self, execution: Execution, name: str | None, arguments: Arguments | str, parent: Execution | None
    ) -> None:
        if self._closed and not parent:
            raise UsageError(Message("call.closed"))
        index, caller = self.registry.index, execution.caller
        if isinstance(arguments, str):
            found, words = index.route(split_line(arguments))
            if found not in index.names.commands:
                raise index.no_command(found, words[0] if words else None)
            arguments = Arguments((), NO_NAMES, words)
        else:
            found = index.require(name or "")
        if policy := caller.policy:
            policy.reach(index, found, nested=parent is not None)
        loaded = index.suite_of(found)
        if loaded.bindings is None or loaded.functions.problems:
            self.raise_problems(loaded.bind(), caller.language)
        execution.options = parent.options if parent else self.options.read(caller, execution.state.secrets)
        execution.prepare(index[found], loaded, arguments)
        if scope := parent.scope if parent else self.manifest.scope and self._scope_for(execution):
            scope.hold()
            execution.scope = scope
        if policy:
            policy.admit(index[found], execution)

    def _scope_for(self, execution: Execution) -> Scope | None:
        policy = execution.caller.policy
        scope = self.options.scope(execution.options, bool(policy)) if execution.caller.scope is None else None
        return policy.share(scope) if scope and policy else scope

    def _start_thread(self, execution: Execution) -> None:
        def work() -> None:
            self._active[execution] = get_ident()
            try:
                execution.work()
            finally:
                with self._lock:
                    if execution in self._active:
                        self._active[execution] = None

        daemon = execution.caller.may_abandon
        thread = Thread(target=copy_context().run, args=(work,), name="cmdloom-run", daemon=daemon)
        with self._lock:
            self._active[execution] = None
            thread.start()
            self._threads = [*(other for other in self._threads if other.is_alive()), thread]

    def forget(self, execution: Execution) -> None:
        with self._lock:
            del self._active[execution]
            if self._is_awaited:
                self._is_awaited = False
                self._changed.notify_all()

    def wait_while(self, is_busy: Callable[[], bool], seconds: float) -> None:
        """Wait until some run has ended, unless `is_busy` is false already."""
        with self._lock:
            if is_busy():
                self._is_awaited = True
                self._changed.wait(seconds)

    def is_busy_with(self, caller: Caller) -> bool:
        """Whether a handler is still at work for this caller."""
        return any(execution.caller is caller for execution in self._active.copy())

    def is_busy_within(self, run: RunState) -> bool:
        """Whether the handler of this run, or of one nested in it, is still at work."""
        return any(run in execution.state.lineage() for execution in self._active.copy())

    def runs_of(self, caller: Caller) -> list[RunState]:
        """The caller's runs whose handlers are still at work, nested ones too."""
        return [execution.state for execution in self._active.copy() if execution.caller is caller]

    def wait_until_idle(self, caller: Caller) -> None:
        while self.is_busy_with(caller):
            self.wait_while(lambda: self.is_busy_with(caller), 0.1)

    def close(self) -> None:
        """Cancel every run that allows it, and wait for all handlers, except one that is itself closing."""
        self._closed = True
        while others := [run for run, thread in self._active.copy().items() if thread != get_ident()]:
            for execution in others:
                execution.state.cancel()
            # A run that was uninterruptible is asked again shortly.
            self.wait_while(lambda: any(run in self._active for run in others), 0.05)
        for thread in self._threads:
            if thread is not current_thread():
                thread.join()


def confirm_with(answer: Callable[[str], object]) -> Callable[[str, RunState], bool]:
    """A program's `confirm=` callable, made to give way to a cancellation where one can reach it."""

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

"""Calling the handler of a prepared call, and ending its run."""

from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from threading import Lock, get_ident
from types import AsyncGeneratorType, CoroutineType, FrameType, GeneratorType, MappingProxyType

from cmdloom.runtime import TYPE_CHECKING, Any, NamedTuple, signals
from cmdloom.runtime.application import Application
from cmdloom.runtime.binding import Binding
from cmdloom.runtime.calls import Caller, PreparedCall, Scope, leave
from cmdloom.runtime.errors import CallError, CommandError
from cmdloom.runtime.failures import HandlerExit, as_call_error, as_raised, is_cancellation
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Command, replace
from cmdloom.runtime.signals import in_finally
from cmdloom.runtime.state import CURRENT_RUN, ActiveRuns, RunState, call_logged, cancelled_error

if TYPE_CHECKING:
    from cmdloom.runtime.files import OpenFiles

_UNFINISHED = frozenset((GeneratorType, AsyncGeneratorType, CoroutineType))
_RETRY_SECONDS = 0.005


class _Transaction(NamedTuple):
    verify: Callable[[], None]
    commit: Callable[[], None]
    first_answer: "Lock"


class Execution:
    """A run's working data. `Run` does not refer to it, and so keeps no handler alive."""

    call: PreparedCall
    """Set by `begin`. A run that fails before that has none."""
    command: Command
    """Set as soon as it is known."""
    deferred = False
    opens_files = False
    """One of the groups' options is a `file`."""
    _files: "OpenFiles | None" = None
    supplied: Mapping[str, Any] = MappingProxyType({})
    """The arguments that a memory command or a flow adds."""
    _scope: Scope | None = None
    arounds: Sequence[Callable[[], Any]] = ()
    """The `around` functions of the command's groups, the outermost first."""
    _entered: "tuple[AbstractContextManager[object], ...]" = ()
    _transaction: _Transaction | None = None

    def __init__(
        self, app: Application, runs: ActiveRuns, caller: Caller, state: RunState, parent: "Execution | None"
    ) -> None:
        self.app, self.runs, self.caller, self.state, self.parent = app, runs, caller, state, parent
        self.agent: Any = parent.agent if parent else caller.agent
        """The caller's agent, with the memory as this run and those nested in it see it."""

    def begin(self, call: PreparedCall) -> None:
        """Set the call, and keep its scope open until the run ends."""
        self.call = call
        if call.scope:
            call.scope.hold()
            self._scope = call.scope
            self.state.leave_scope = call.scope.abandon

    def work(self, binding: Binding, ctx: object) -> None:
        """Call the handler on this thread, and answer unless it deferred."""
        state = self.state
        state.thread = get_ident()
        token = CURRENT_RUN.set(state) if self.agent else None
        try:
            try:
                value = None if state.cancelled else self._call(binding, ctx)
                state.is_finishing = not self.deferred
            except BaseException as error:
                state.is_finishing = True
                self.abort(error)
            else:
                if self.deferred:
                    state.clean_up_when_done(lambda: call_logged(lambda: self._finish(None, None)))
                else:
                    self._finish(value, None)
        finally:
            state.thread = None
            if token:
                CURRENT_RUN.reset(token)

    def abort(self, error: BaseException) -> None:
        """End the run after an exception. Ctrl-C cancels it and propagates to the caller."""
        if isinstance(error, KeyboardInterrupt) or is_cancellation(error, self.state.cancelled):
            self.state.cancel(force=True)
        self._finish(None, error)
        if isinstance(error, KeyboardInterrupt) and not self.state.is_async:
            raise error

    def enlist(self, verify: Callable[[], None], commit: Callable[[], None]) -> None:
        """For changes that count only if the run succeeds. Either function may fail the run."""
        self._transaction = _Transaction(verify, commit, Lock())

    def answer(self, value: Any = None, error: BaseException | None = None) -> None:
        """End the run, unless it has ended. A transaction is committed exactly when it succeeds."""
        state, transaction = self.state, self._transaction
        if transaction is None or state.done:
            state.answer(value, self._as_call_error(error) if error and not state.done else None)
        elif transaction.first_answer.acquire(blocking=False):
            with suppress(type(cancelled_error())), signals.postponed(), state.committing():
                error = error or _error_of(transaction.verify) or _error_of(transaction.commit)
                if error and is_cancellation(error, True):  # It gave up waiting for the lock.
                    state.cancel(force=True)
                state.answer(value, self._as_call_error(error) if error else None)

    def _as_call_error(self, error: BaseException) -> CallError:
        return as_call_error(error, self.caller.say, self.state.secrets)

    def _call(self, binding: Binding, ctx: object) -> Any:
        if (self.opens_files or self.call.signature.opens_files) and not (self._files or binding.is_wrapped):
            return self._call_with_files(binding, ctx)
        arguments = self.call.arguments
        try:
            if self.arounds:
                self._enter_arounds()
            if binding.begin:
                binding.begin(self)
                arguments = {**arguments, **self.supplied}
            if self.state.started_uninterruptible:
                with signals.postponed():
                    return self._drained(binding.call(ctx, arguments, self.call.rest, self.call.instances))
            value = binding.call(ctx, arguments, self.call.rest, self.call.instances)
            return self._drained(value) if type(value) in _UNFINISHED else value
        except SystemExit as exit:
            if not isinstance(exit.code, int | None):
                raise
            if exit.code:
                raise HandlerExit(Message("run.exited", code=int(exit.code)), int(exit.code)) from exit
            return None if self.state.yielded == () else self.state.yielded

    def _enter_arounds(self) -> None:
        for around in self.arounds:
            found = around()
            if isinstance(found, GeneratorType):
                found = contextmanager(partial(iter, found))()
            if isinstance(found, AbstractContextManager):  # A plain function has done its work by now.
                found.__enter__()
                self._entered = (found, *self._entered)
        if self.state.before_handler:
            self.state.before_handler()

    def _leave_arounds(self, error: BaseException | None) -> BaseException | None:
        """The run's error afterwards. Each sees it and may raise another, but can't suppress it."""
        entered, self._entered = self._entered, ()
        for manager in entered:
            seen = as_raised(error or self.state.failure())
            try:
                leave(manager, seen)
            except BaseException as raised:
                error = error if raised is seen else raised
        return error

    def _call_with_files(self, binding: Binding, ctx: object) -> Any:
        from cmdloom.runtime.files import OpenFiles

        files = self._files = OpenFiles(self.caller.sources.user, self.caller.say.warn)
        self.state.leave_scope = self._abandon
        options = MappingProxyType(files.within(dict(self.with_shared_files())))
        self.call = replace(self.call, arguments=files.within(self.call.arguments), options=options)
        result = self._call(binding, ctx)
        return list(result) if isinstance(result, Iterator) else result  # An iterator may still be reading a file.

    def _abandon(self, error: BaseException) -> None:
        if self._files:
            self._files.discard()
        if self._scope:
            self._scope.abandon(error)

    def with_shared_files(self) -> Mapping[str, Any]:
        """The options. A policy's scopes outlast the call, so it opens the files that their functions take."""
        options, policy = self.call.options, self.caller.policy
        if policy is None:
            return options
        groups = (group for group in self.call.groups if group.name or self.caller.scope is None)
        names = {name for group in groups for name in group.scope_parameters}
        return {name: policy.open_files(value) if name in names else value for name, value in options.items()}

    def _drained(self, value: Any) -> Any:
        """The result of a coroutine, or the items of a generator."""
        if isinstance(value, CoroutineType):
            return self._run_coroutine(value)
        if type(value) not in _UNFINISHED:
            return value
        state = self.state
        items: list[Any] = []
        state.streamed, state.yielded = True, items
        take = (None if state.parent else self.caller.on_item) or items.append
        end = (None if state.parent else self.caller.after_items) or (lambda: None)

        def goes_on_after(item: Any) -> bool:
            if not state.done:
                take(item)
            return not state.done

        async def collect() -> None:
            async for item in value:
                if not goes_on_after(item):
                    break

        try:
            if isinstance(value, AsyncGeneratorType):
                self._run_coroutine(collect())
            else:
                with closing(value):
                    for item in value:
                        if not goes_on_after(item):
                            break
        except SystemExit:
            end()
            raise
        end()
        return items

    def _run_coroutine(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        if not self.state.is_async:
            coroutine.close()
            raise CommandError(Message("run.coroutine_needs_async"))
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        async def supervised() -> Any:
            loop, task = asyncio.get_running_loop(), asyncio.current_task()
            assert task is not None

            def cancel() -> None:
                if any(map(in_finally, _suspended_frames(coroutine))):
                    loop.call_later(_RETRY_SECONDS, cancel)
                elif not self.state.was_interrupted:
                    task.cancel()

            def cancel_from_outside() -> None:
                with suppress(RuntimeError):  # The loop closes when the handler returns.
                    loop.call_soon_threadsafe(cancel)

            self.state.on_cancel(cancel_from_outside)
            try:
                return await coroutine
            finally:
                if self.state.cancelled:  # Closing the loop would wait for a blocked `asyncio.to_thread`.
                    loop.set_default_executor(ThreadPoolExecutor())

        with asyncio.Runner() as runner:
            main = runner.get_loop().create_task(supervised())
            main.add_done_callback(lambda task: task.cancelled() or task.exception())  # Or asyncio would log a stop.
            return runner.get_loop().run_until_complete(main)

    def _finish(self, value: Any, error: BaseException | None) -> None:
        """Close the scope first, so that its changes are saved before the caller gets the result."""
        state = self.state
        if not (error or self._scope or self._files or self._transaction or state.parent or self._entered):
            try:
                return state.answer(value)
            finally:
                self.runs.remove(state)
        state.leave_scope = None
        if self._transaction and not (error or state.done):
            error = _error_of(self._transaction.verify)
        if self._files and (unwritten := _error_of(self._files.flush)):
            error = error or unwritten
        try:
            if self._scope:
                self._scope.release(as_raised(error or state.failure()))
            if self._files and not (error or state.failure()):
                self._files.close()
                self._files.commit(state.exit_code)
        except (Exception, SystemExit) as failure:
            if state.done:
                self.caller.say.warn(Message("run.scope_failed", reason=str(self._as_call_error(failure))))
            error = failure
        finally:
            try:
                if self._files:
                    _error_of(self._files.close)
                    self._files.discard()
                error = self._leave_arounds(error)
                if self._transaction is None:  # Otherwise it protects its parent runs until the commit.
                    state.retire()
                self.answer(value, error)
            finally:
                state.retire()
                self.runs.remove(state)


def _suspended_frames(awaited: Any) -> Iterator[FrameType]:
    while frame := getattr(awaited, "cr_frame", None):
        yield frame
        awaited = awaited.cr_await


def _error_of(action: Callable[[], None]) -> BaseException | None:
    try:
        action()
    except Exception as error:
        return error
    return None

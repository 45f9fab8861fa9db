"""Taking one call from its arguments to its answer."""

import sys
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Mapping, Sequence
from contextlib import closing, suppress
from threading import Lock
from types import AsyncGeneratorType, CoroutineType, GeneratorType, MappingProxyType
from typing import TYPE_CHECKING, Any, Protocol

from cmdloom.binding.handlers import Binding
from cmdloom.i18n.catalogs import Catalogs
from cmdloom.i18n.messages import Message, hinted, os_reason, quoted
from cmdloom.model.errors import CallError, CommandError, SpecError, UsageError, error_text
from cmdloom.model.records import Command
from cmdloom.parsing.matching import Arguments, FormMatch, best_fit, closest, explain_mismatch
from cmdloom.parsing.resolver import ArgumentResolver
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.usage import usage_block, usage_line
from cmdloom.registry.registry import LoadedSuite
from cmdloom.running.calls import Caller
from cmdloom.running.context import Context, ctrl_c_postponed
from cmdloom.running.scope import Scope
from cmdloom.running.state import RunState, call_logged, cancelled_error

if TYPE_CHECKING:
    from cmdloom.running.engine import Engine
    from cmdloom.running.oversight import CallPolicy

_UNFINISHED = frozenset((GeneratorType, AsyncGeneratorType, CoroutineType))


class Transaction(Protocol):
    """Changes that count only if the run succeeds. Either method may fail the run."""

    def verify(self) -> None: ...

    def commit(self) -> None: ...


class Execution:
    """All that one run needs while it lasts. A `Run` does not refer to it, and so keeps no handler alive."""

    binding: Binding
    catalogs: Catalogs
    arguments: dict[str, Any]
    rest: Sequence[Any]
    options: Mapping[str, Any]
    scope: Scope | None = None
    deferred = False
    started_uninterruptible = False
    parent: "Execution | None" = None
    agent: Any = None
    """The caller's agent, with the memory as this run and those nested in it see it."""
    supplied: Mapping[str, Any] = MappingProxyType({})
    _transaction: "tuple[Transaction, Lock] | None" = None

    def __init__(self, engine: "Engine", caller: Caller, state: RunState) -> None:
        self.engine = engine
        self.caller = caller
        self.state = state

    def prepare(self, command: Command, loaded: LoadedSuite, arguments: Arguments) -> None:
        """Choose the form and complete its arguments, or raise `UsageError`."""
        assert loaded.bindings is not None
        caller, bindings = self.caller, loaded.bindings[command.name]
        policy = None if self.state.parent else caller.policy
        self.binding, match = self._choose(command, bindings, arguments, policy)
        self.catalogs = loaded.catalogs
        self.state.form, self.rest = self.binding.form, match.rest
        paths = caller.policy.paths(nested=self.state.parent is not None) if caller.policy else None
        finisher = ArgumentResolver(caller, self.binding.converters, self.state.secrets, paths)
        self.arguments = finisher.arguments(match, command.exclusive)
        if command.deprecated and not self.state.parent:
            text = command.deprecated.get(caller.say.language)
            caller.say.warn(Message("call.deprecated", name=quoted(command.name), text=text))

    def _choose(
        self, command: Command, bindings: Sequence[Binding], arguments: Arguments, policy: "CallPolicy | None"
    ) -> tuple[Binding, FormMatch]:
        if len(bindings) == 1 and not policy:
            only = FormMatch(bindings[0].signature, arguments, self.caller.user)
            if only.fits:
                return bindings[0], only
            raise self._mismatch(command, [only])
        signatures = [binding.signature for binding in bindings]
        match = policy.choose(signatures, arguments) if policy else self._dispatch(command, signatures, arguments)
        return bindings[signatures.index(match.signature)], match

    def _dispatch(self, command: Command, signatures: Sequence[SignatureIndex], arguments: Arguments) -> FormMatch:
        matches = [FormMatch(signature, arguments, self.caller.user) for signature in signatures]
        match = best_fit(matches)
        if match is None:
            raise self._mismatch(command, matches)
        return match

    def _mismatch(self, command: Command, matches: Sequence[FormMatch]) -> UsageError:
        caller, say = self.caller, self.caller.say
        invocation = "/" + command.name if self.state.parent else caller.invocation(command.name)
        signatures = (None if match.signature.is_free else match.signature.parameters for match in matches)
        usage = usage_block((usage_line(invocation, signature, say) for signature in signatures), say)
        reason = explain_mismatch(matches, caller.other_options)
        for kind, spelling in closest(matches).misplaced[:1] if caller.program is None else ():
            if kind == "option" and spelling in self.engine.options.signature.options:
                reason = hinted(reason, Message("sentence.hint", text=Message("hint.not_in_a_line")))
        return UsageError(f"{say.render(reason)}\n{usage}")

    def work(self) -> None:
        """Call the handler on this thread, and answer unless it deferred."""
        try:
            value = None if self.state.cancelled else self._call()
        except BaseException as error:
            self.abort(error)
        else:
            if self.deferred:
                self.state.clean_up_when_done(lambda: call_logged(lambda: self._finish(None, None)))
            else:
                self._finish(value, None)

    def abort(self, error: BaseException) -> None:
        """End the run for an exception. Ctrl-C cancels it, and goes on to the caller's own code."""
        if not isinstance(error, KeyboardInterrupt) and not _is_cancellation(error):
            self._finish(None, error)
            return
        self.state.cancel(force=True)
        self._finish(None, error)
        if isinstance(error, KeyboardInterrupt) and not self.state.off_thread:
            raise error

    def enlist(self, transaction: Transaction) -> None:
        self._transaction = transaction, Lock()

    def answer(self, value: Any = None, error: BaseException | None = None) -> None:
        """End the run, unless it has ended. A transaction is committed if, and only if, it ends well."""
        state = self.state
        if self._transaction is None or state.done:
            state.answer(value, self.as_call_error(error) if error and not state.done else None)
            return
        transaction, first = self._transaction
        if first.acquire(blocking=False):
            with suppress(type(cancelled_error())), ctrl_c_postponed(), state.guarded():
                error = error or _error_of(transaction.verify) or _error_of(transaction.commit)
                state.answer(value, self.as_call_error(error) if error else None)

    def opened_scope(self) -> Any:
        return self.scope.get() if self.scope else self.caller.scope

    def as_call_error(self, error: BaseException) -> CallError:
        """The error as callers get it: in their language, and without secrets."""
        state = self.state
        if isinstance(error, CallError):
            failure = error
        else:
            failure = CommandError(_message_of(error), SpecError.exit_code if isinstance(error, SpecError) else 1)
            failure.__cause__ = error
        text = error_text(failure, self.caller.say)
        by_framework = isinstance(error, UsageError) and isinstance(error.args[0], Message)
        failure.args = (text if by_framework else state.secrets.mask(text),)
        return failure

    def _call(self) -> Any:
        binding = self.binding
        ctx = Context(self) if binding.takes_ctx else None
        arguments = self.arguments
        if binding.begin:
            binding.begin(self)
            arguments = {**arguments, **self.supplied}
        if self.started_uninterruptible:
            with ctrl_c_postponed():
                return self._drained(binding.call(ctx, arguments, self.rest))
        return self._drained(binding.call(ctx, arguments, self.rest))

    def _drained(self, value: Any) -> Any:
        if type(value) not in _UNFINISHED:
            return value
        self.state.streamed |= not isinstance(value, CoroutineType)
        if isinstance(value, GeneratorType):
            return self._collect(value)
        return self._run_coroutine(value if isinstance(value, CoroutineType) else self._collect_async(value))

    def _collect(self, generator: Generator[Any, None, None]) -> list[Any]:
        items: list[Any] = []
        with closing(generator):
            for item in generator:
                if not self._deliver(item, items):
                    break
        return items

    async def _collect_async(self, generator: AsyncGenerator[Any, None]) -> list[Any]:
        items: list[Any] = []
        async for item in generator:
            if not self._deliver(item, items):
                break
        return items

    def _deliver(self, item: Any, items: list[Any]) -> bool:
        if not self.state.done:
            take = None if self.state.parent else self.caller.on_item
            (take or items.append)(item)
        return not self.state.done

    def _run_coroutine(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        import asyncio

        if not self.binding.form.is_async:
            coroutine.close()
            raise CommandError(Message("run.coroutine_needs_async"))

        async def supervised() -> Any:
            loop, task = asyncio.get_running_loop(), asyncio.ensure_future(coroutine)

            def cancel() -> None:
                with suppress(RuntimeError):  # The loop closes when the handler returns.
                    loop.call_soon_threadsafe(task.cancel)

            self.state.on_cancel(cancel)
            return await task

        return asyncio.run(supervised())

    def _finish(self, value: Any, error: BaseException | None) -> None:
        """Leave the scope first, so that a caller who has the result also has what the scope saved."""
        state = self.state
        if not (error or self.scope or self._transaction or state.parent):  # As most runs end.
            try:
                return state.answer(value)
            finally:
                self.engine.forget(self)
        if self._transaction and not (error or state.done):
            error = _error_of(self._transaction[0].verify)
        try:
            if self.scope:
                self.scope.release(error or state.failure())
        except (Exception, SystemExit) as failure:
            if state.done:
                self.caller.say.warn(Message("run.scope_failed", reason=str(self.as_call_error(failure))))
            error = failure
        finally:
            try:
                if self._transaction is None:  # One that commits must guard the runs above it until it has.
                    state.retire()
                self.answer(value, error)
            finally:
                state.retire()
                self.engine.forget(self)


def _error_of(action: Callable[[], None]) -> BaseException | None:
    try:
        action()
    except Exception as error:
        return error
    return None


def _is_cancellation(error: BaseException) -> bool:
    modules = (sys.modules.get(name) for name in ("asyncio", "concurrent.futures"))
    return any(isinstance(error, getattr(module, "CancelledError", ())) for module in modules)


def _message_of(error: BaseException) -> Message | str:
    if isinstance(error, SystemExit) and not isinstance(error.code, str):
        return Message("run.exited", code=error.code or 0)
    if isinstance(error, OSError) and error.filename is not None and error.filename2 is None:
        return Message("run.os_error", path=str(error.filename), reason=os_reason(error))
    if isinstance(error, KeyError):  # Its text is the bare key, which explains nothing.
        return f"KeyError: {error}"
    with suppress(Exception):  # Its `__str__` is the author's code too.
        return str(error) or type(error).__name__
    return type(error).__name__

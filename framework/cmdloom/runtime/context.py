"""What a handler with a `ctx` parameter can see and do."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from threading import Event
from types import GenericAlias, MappingProxyType

from cmdloom.runtime import TYPE_CHECKING, Any, signals
from cmdloom.runtime.catalogs import is_number
from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.execution import Execution
from cmdloom.runtime.matching import Arguments
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.model import Command, parameter_name
from cmdloom.runtime.run import Run
from cmdloom.runtime.state import RunState

if TYPE_CHECKING:
    from typing import Generic, SupportsFloat

    from typing_extensions import TypeVar

    _Scope = TypeVar("_Scope", covariant=True, default=Any)

    class _Typed(Generic[_Scope]): ...
else:
    _Scope = Any

    class _Typed:
        __slots__ = ()
        __class_getitem__ = classmethod(GenericAlias)


class Context(_Typed[_Scope]):
    """A handler's view of its run. Every member may be used from any thread. `Context[Book]` types its `scope`."""

    __slots__ = ("_execution", "_start_run", "_state")

    def __init__(self, execution: Execution, start_run: Callable[..., RunState]) -> None:
        self._execution, self._state, self._start_run = execution, execution.state, start_run

    def get(self, name: str) -> Any:
        """An argument by its name; None if the form has no such parameter."""
        name, execution = parameter_name(name), self._execution
        return execution.call.arguments.get(name, execution.supplied.get(name))

    def origin(self, name: str) -> str | None:
        """Where an argument or an option came from: `call`, `env`, `config`, `prompt` or `default`."""
        name, call = parameter_name(name), self._execution.call
        if name in call.arguments:
            return call.origins.get(name, "call")
        return call.option_origins.get(name, "default") if name in call.options else None

    @property
    def command(self) -> Command:
        """The command's record."""
        return self._execution.command

    @property
    def parent(self) -> "Context[Any] | None":
        """The context of the run that this one is nested in."""
        outer = self._execution.parent
        return Context(outer, self._start_run) if outer else None

    @property
    def arguments(self) -> Mapping[str, Any]:
        """Every parameter's value, including omitted ones."""
        return MappingProxyType(self._execution.call.arguments)

    @property
    def positional(self) -> list[Any]:
        """A free form's arguments; for another form, the values of the parameters that are not options."""
        call = self._execution.call
        return [*call.rest, *(call.arguments[p.name] for p in call.signature.positional)]

    @property
    def options(self) -> Mapping[str, Any]:
        """The application's and the global options."""
        return self._execution.call.options

    @property
    def scope(self) -> _Scope:
        """What the call works on; None without one."""
        scope = self._execution.call.scope
        value: Any = scope.get() if scope else self._execution.caller.scope
        return value  # type: ignore[no-any-return]

    @property
    def agent(self) -> Any:
        """The caller's agent, or None. In a memory command, it is limited to what the spec declares."""
        return self._execution.supplied.get("agent", self._execution.agent)

    @property
    def language(self) -> str:
        return str(self._execution.caller.say.language)

    def text(self, key: str, /, **values: object) -> str:
        """A text in the caller's language, by its key or as written. `n=` picks a key's plural."""
        catalogs, language = self._execution.call.catalogs, self._execution.caller.say.language
        if not catalogs.is_key(key):
            return catalogs.translation(key, key, language, values)
        if "n" in values and catalogs.has_plural(key):
            _check_count(key, values["n"])
        return catalogs.text(key, language, values)

    def plural(self, singular: str, plural: str, /, n: "SupportsFloat", **values: object) -> str:
        """A plain text in the caller's language, in the form that goes with the number `n`."""
        _check_count(singular, n)
        catalogs, language = self._execution.call.catalogs, self._execution.caller.say.language
        return catalogs.translation(singular, [singular, plural], language, {"n": n, **values})

    def set_exit_code(self, code: int) -> None:
        """Print the result as usual, and exit with `code`."""
        if not self._state.done:
            self._state.exit_code = code

    def confirm(self, question: str, *, default: bool | None = None) -> bool:
        """Ask the caller. `default` is the answer for an empty reply, and for when there is nobody to ask."""
        ask, state = self._execution.caller.confirm, self._state
        if state.cancelled:
            return False
        if ask is None:
            return bool(default)
        return ask(state.secrets.mask(str(question)), state, default) and not state.cancelled

    def set_status(self, text: str | None) -> None:
        self._state.show("status", self._masked(text))

    def set_sub_status(self, text: str | None) -> None:
        self._state.show("sub_status", self._masked(text))

    def set_progress(self, done: float | None, total: float | None = None) -> None:
        """Move the bar; None clears it."""
        self._state.show("progress", None if done is None else (done, total))

    @property
    def terminated(self) -> bool:
        """Whether the run has been cancelled."""
        self._state.watches_cancel = True
        return self._state.cancelled

    def sleep(self, seconds: float) -> None:
        """Wait, but return at once when the run is cancelled."""
        self._state.watches_cancel = True
        self._state.wait_for(Event(), seconds)

    def on_cancel(self, callback: Callable[[], object]) -> None:
        """Call `callback()` when the run is cancelled, or now if it has been."""
        self._state.watches_cancel = True
        self._state.on_cancel(callback)

    @contextmanager
    def uninterruptible(self) -> Iterator[None]:
        """A section that can't be cancelled. Raises `CancelledError` if the run already was."""
        with signals.postponed(), self._state.guarded():
            yield

    def terminal(self) -> AbstractContextManager[object]:
        """A block in which the progress display is hidden, so that the handler can use the terminal."""
        return self._execution.caller.lend_terminal()

    def set_return(self, value: Any) -> None:
        """Answer now. The first answer counts."""
        self._execution.answer(value)

    def fail(self, error: BaseException | str) -> None:
        """Fail now. The first answer counts."""
        self._execution.answer(error=CommandError(error) if isinstance(error, str) else error)

    def defer(self) -> None:
        """Keep the run open after the handler returns, until `set_return`, `fail` or a cancellation."""
        if not self._state.is_async:
            raise CommandError(Message("run.defer_needs_async"))
        self._execution.deferred = True

    def execute(self, name: str, arguments: Mapping[str, Any] | None = None) -> Run:
        """Run another command within this one."""
        outer = self._execution
        state = self._start_run(outer.app, outer.runs, (name, Arguments(named=arguments or {})), outer.caller, outer)

        def warn_if_unread() -> None:
            if not (state.was_read or self._state.failure()):
                outer.caller.say.warn(Message("run.unread_failure", name=quoted(name), reason=str(state.error)))

        state.on_done(lambda: self._state.on_done(warn_if_unread) if state.error else None)
        return Run(state)

    @property
    def _engine(self) -> Any:
        return self._execution.app

    def _masked(self, text: str | None) -> str | None:
        return None if text is None else self._state.secrets.mask(str(text))


def _check_count(text: str, count: object) -> None:
    if not is_number(count):
        raise CommandError(Message("run.count_is_no_number", text=quoted(text), found=type(count).__name__))


def execution_of(ctx: Context) -> Execution:
    """For the framework's own handlers, which need more than `ctx` exposes."""
    return ctx._execution

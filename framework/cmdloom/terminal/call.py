"""One run in a terminal: start, Ctrl-C, output and exit code."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Event, Lock, Thread, main_thread
from time import monotonic

from cmdloom.environment import is_terminal
from cmdloom.runtime import TYPE_CHECKING, Any, TextIO, errors, signal, signals
from cmdloom.runtime.calls import Caller
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import CallError, SpecError, describe_exception
from cmdloom.runtime.failures import HandlerExit
from cmdloom.runtime.matching import sources_for
from cmdloom.runtime.messages import Message
from cmdloom.runtime.model import Parameter, replace
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.signals import GRACE_SECONDS, Stopper
from cmdloom.runtime.state import RunState, call_logged
from cmdloom.runtime.types import is_instance_of
from cmdloom.terminal.console import Terminal, discard_output, flush_error, reader_has_left, tell, tell_error
from cmdloom.terminal.output import Output

if TYPE_CHECKING:
    from cmdloom.terminal.progress import Progress


def agent_for(engine: Engine, settings: Mapping[str, Any]) -> object:
    """None where there is no memory command or flow. Neither the file nor the model is touched before its first use."""
    if not engine.index.names.with_memory:
        return None
    from cmdloom.memory.agent import UnsavedAgent, agent_with_file

    model = None
    if settings.get("model"):
        from cmdloom.agents.runner.client import ModelClient
        from cmdloom.agents.runner.endpoint import key_in

        key = key_in(settings.get("api_key_env"))
        model = ModelClient(settings["model"], settings.get("base_url"), api=settings.get("api"), api_key=key)
    return agent_with_file(settings["memory"], model) if settings.get("memory") else UnsavedAgent(llm=model)


_POLL_SECONDS = 0.01
_LOCK_SECONDS = 0.1
_QUIET_SECONDS = GRACE_SECONDS + 0.5


class Interrupts:
    def __init__(self, notify: Callable[[Message], None], is_busy: Callable[[], bool]) -> None:
        self.asked_at: float | None = None
        """When a stop was first asked for."""
        self._notify = notify
        self._is_busy = is_busy
        self._state: RunState | None = None
        self._stopper: Stopper | None = None
        self._helpers: list[Thread] = []
        self._ended = Event()

    def watch(self, state: RunState) -> None:
        if self._state is None:
            self._state = state
            state.needs_main_thread = signals.is_handling()

    @contextmanager
    def active(self) -> Iterator[None]:
        with signals.handling(self._handle):
            try:
                yield
            finally:
                self._ended.set()
                if self._stopper:
                    self._stopper.close()
                for helper in self._helpers:
                    helper.join()  # The `on_cancel` callbacks are part of cleaning up.

    def _handle(self, number: int) -> None:
        state = self._state
        if state is None or not self._is_busy():
            raise KeyboardInterrupt
        if state.uninterruptible and number == signal.SIGINT:
            self._aside(lambda: self._notify(Message("run.cannot_stop")))
        if self.asked_at is None:
            self._begin_stopping(state, number)
        elif monotonic() - self.asked_at > GRACE_SECONDS and not (state.uninterruptible or state.is_committing):
            raise KeyboardInterrupt  # Not sooner, since a key bounces and some programs forward a signal twice.

    def _begin_stopping(self, state: RunState, number: int) -> None:
        self.asked_at, frame = monotonic(), signals.interrupted_frame()
        state.cancel_requested = True
        if not state.is_finishing:
            self._helpers.append(self._aside(state.cancel))
        stopper = self._stopper = Stopper(state.running)
        self._helpers.append(self._aside(lambda: self._supervise(stopper, state, number), timeout=0))
        stopper.stop_main(frame)

    def _aside(self, action: Callable[[], object], timeout: float = _LOCK_SECONDS) -> Thread:
        """Act on another thread, since the code that the signal interrupted may hold the lock that is needed."""
        thread = Thread(target=action, name="cmdloom-interrupt", daemon=True)
        thread.start()
        thread.join(timeout)
        return thread

    def _supervise(self, stopper: Stopper, state: RunState, number: int) -> None:
        """Stop each handler when it is due, and explain a long wait after Ctrl-C."""
        quiet_since, has_told = monotonic(), number != signal.SIGINT
        while not self._ended.wait(_POLL_SECONDS):
            stopper.stop_threads()
            if stopper.is_blocked():
                return signals.call_on_main(lambda: signals.interrupt(number), number)
            if stopper.is_main_due(sys._current_frames().get(main_thread().ident or 0)):
                signals.call_on_main(lambda: stopper.stop_main(signals.interrupted_frame()), number)
            if state.uninterruptible:
                quiet_since = monotonic()
            elif not has_told and monotonic() - quiet_since > _QUIET_SECONDS:
                has_told = True
                self._notify(Message("run.waiting"))


_LIKELY_BUGS = (ArithmeticError, AssertionError, AttributeError, LookupError, NameError, TypeError)
_LAST_WRITE_SECONDS = 0.5
"""How long a stopped command waits for a reader to take the end of its output."""
STAND_INS: ContextVar[tuple[object, Callable[..., Terminal]]] = ContextVar("stand_ins", default=(None, Terminal))
"""A test's scope, and what makes its terminal."""


class TerminalCall:
    """Makes one call for `caller`, with the terminal's prompts and output."""

    def __init__(
        self, engine: Engine, parsed: ParsedCall, caller: Caller, has_stdin: bool = True, reserved: TextIO | None = None
    ) -> None:
        """`reserved` is the stream for the result, if `sys.stdout` is diverted."""
        settings = engine.tree.global_values(caller.options or {})
        self._engine = engine
        self._parsed = parsed
        self._debug = settings.get("debug", False)
        self._output = Output(settings, caller.say, reserved)
        scope, terminal = STAND_INS.get()
        self._terminal = terminal(caller.say, settings.get("yes", False), has_stdin, engine.tree.global_spelling("yes"))
        self._terminal.completions = self._completions
        self._caller = replace(
            caller,
            scope=caller.scope if scope is None else scope,
            sources=sources_for(self._terminal),
            lend_terminal=lambda: self._terminal.uncovered(),
            confirm=self._terminal.confirm,
            on_item=self._output.item,
            after_items=self._output.flush_items,
            watch=self._watch,
            may_abandon=True,
            agent=caller.agent or agent_for(engine, settings),
        )
        self._interrupts = Interrupts(self._terminal.tell, lambda: bool(engine.runs.of(self._caller)))
        self._shows_progress = is_terminal(sys.stderr) and not settings.get("quiet")
        self._progress: Progress | None = None
        self._concluding = Lock()
        self._exit_code: int | None = None

    def run(self) -> int:
        try:
            with self._interrupts.active():
                try:
                    state = self._engine.execute(self._parsed, self._caller)
                    state.wait()
                finally:
                    if self._progress:
                        self._progress.end()
                code = self._conclude_once(state)
                self._engine.runs.wait_until_idle(self._caller)
                return self._stopped() if self._interrupts.asked_at and not state.cancelled else code
        except KeyboardInterrupt as stop:
            if self._caller.program or signals.is_ending():  # The process ends, so no handler will get to it.
                for state in self._engine.runs.of(self._caller):
                    if state.leave_scope:
                        call_logged(partial(state.leave_scope, stop))
            return self._stopped()

    def _completions(self, parameter: Parameter, answers: Mapping[str, str]) -> Mapping[str, str]:
        reference = parameter.complete or (parameter.items or parameter).complete
        if not reference or self._output.state:  # After the start, the parameter is a nested run's.
            return {}
        from cmdloom.terminal.completion.functions import call_completer, with_answers

        caller = replace(self._caller, confirm=None, watch=None, on_item=None, after_items=None)
        return dict(call_completer(self._engine, with_answers(caller, answers), self._parsed, parameter, reference, ""))

    def _watch(self, state: RunState) -> None:
        self._output.state = self._output.state or state
        self._interrupts.watch(state)
        # An `around` or a scope function may have a `ctx`, although the handler has none.
        hooks = (each.group.around or each.group.scope for each in self._parsed.node.groups)
        if self._shows_progress and not state.parent and (state.takes_ctx or state.is_async or any(hooks)):
            from cmdloom.terminal.progress import Progress

            self._progress = Progress(self._caller.say, self._output.reserved)
            self._terminal.uncovered = self._progress.uncovered
        if self._progress:
            self._progress.watch(state)
        if state.is_async and not state.parent:  # After `set_return` its handler may go on, and occupy this thread.
            state.on_done(lambda: state.cancelled or state.is_finishing or self._conclude_once(state))

    def _conclude_once(self, state: RunState) -> int:
        with self._concluding:
            if self._exit_code is None:
                if self._progress:
                    self._progress.end()
                self._exit_code = self._conclude(state)
            return self._exit_code

    def _conclude(self, state: RunState) -> int:
        if state.cancelled:
            self._engine.runs.wait_until_idle(self._caller)
            return self._stopped()
        output, say = self._output, self._caller.say
        if state.error and reader_has_left(_root_cause(state.error), output.stream()):
            return self._cut_short()
        if state.error:
            self._end_unfinished_items()
            return self._failed(state.error, state)
        try:
            if state.yielded != ():
                output.end_items(is_complete=True)
            elif not state.streamed:
                output.result(state.value)
        except Exception as error:
            has_left = reader_has_left(error, output.stream())
            if isinstance(error, OSError):
                discard_output(output.stream())
            if not has_left:
                tell_error(self._caller.say, say("output.failed", reason=describe_exception(error)))
                return errors.EXIT_FAILED
        if output.fault:
            tell_error(self._caller.say, state.secrets.mask(say.render(output.fault)))
            return errors.EXIT_FAILED
        return state.exit_code or (errors.EXIT_USAGE if self._terminal.left_unanswered else 0)

    def _end_unfinished_items(self) -> None:
        """Complete the document of a generator that failed or was stopped."""
        if (stream := self._output.reserved) and self._output.state and self._output.state.yielded != ():
            try:
                self._output.end_items(is_complete=False)
            except (OSError, ValueError):  # The run's own failure is the one to report.
                discard_output(stream)

    def _stopped(self) -> int:
        writer = Thread(target=self._end_unfinished_items, name="cmdloom-output", daemon=True)
        writer.start()
        writer.join(_LAST_WRITE_SECONDS)
        after_echo = "\n" if is_terminal(sys.stderr) else ""  # The terminal has written `^C`.
        tell(after_echo + self._caller.say("run.stopped"))
        return errors.EXIT_STOPPED

    def _cut_short(self) -> int:
        discard_output(self._output.stream())
        if (command := self._parsed.node.command) and command.read_only:
            return 0
        tell_error(self._caller.say, self._caller.say("run.pipe_closed"))
        return errors.EXIT_PIPE_CLOSED

    def _failed(self, error: CallError, state: RunState) -> int:
        if isinstance(error, HandlerExit):
            return error.exit_code
        flush_error()  # If the output is what failed, this message is the only one.
        if isinstance(cause := error.__cause__, SpecError):
            tell(str(cause))
            return error.exit_code
        if self._debug:
            from traceback import format_exception

            tell(state.secrets.mask("".join(format_exception(cause or error))).rstrip())
        if not error.__traceback__:  # Otherwise the handler raised it explicitly, so its cause does not count.
            error = _as_click_means(cause, self._caller, state) or error
        if str(error):
            tell_error(self._caller.say, str(error))
        option = None if self._debug else self._engine.tree.global_spelling("debug")
        is_likely_bug = isinstance(cause, _LIKELY_BUGS) or is_instance_of(cause, "json", "JSONDecodeError")
        if option and is_likely_bug and is_terminal(sys.stderr):
            tell(self._caller.say("run.try_debug", type=type(cause).__name__, option=option))
        return error.exit_code


def _root_cause(error: BaseException) -> BaseException:
    """A flow wraps the error of its step."""
    while isinstance(error, CallError) and error.__cause__:
        error = error.__cause__
    return error


def _as_click_means(cause: Any, caller: Caller, state: RunState) -> CallError | None:
    """The failure for one of click's exceptions, which code that came from a click application still raises."""
    if is_instance_of(cause, "click", "ClickException"):
        return errors.CommandError(state.secrets.mask(cause.format_message()), cause.exit_code)
    if is_instance_of(cause, "click.exceptions", "Exit"):
        return errors.CommandError("", cause.exit_code)
    return errors.CommandError(caller.say("run.stopped")) if is_instance_of(cause, "click", "Abort") else None

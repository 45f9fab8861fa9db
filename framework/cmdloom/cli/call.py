"""One run in a terminal: start, Ctrl-C, output and exit code."""

import sys
from functools import partial
from json import JSONDecodeError
from threading import Lock, Thread
from typing import TYPE_CHECKING, TextIO

from cmdloom.cli.agent import agent_for
from cmdloom.cli.interrupts import Interrupts
from cmdloom.cli.output import Output
from cmdloom.cli.streams import discard_output, flush_error, is_terminal, reader_has_left, tell
from cmdloom.cli.terminal import Terminal
from cmdloom.model.errors import (
    EXIT_FAILED,
    EXIT_PIPE_CLOSED,
    EXIT_STOPPED,
    EXIT_USAGE,
    CallError,
    SpecError,
    UsageError,
    describe_exception,
)
from cmdloom.model.frozen import replace
from cmdloom.model.records import Parameter
from cmdloom.parsing.parser import ParsedCall
from cmdloom.parsing.sources import sources_for
from cmdloom.running import signals
from cmdloom.running.caller import Caller
from cmdloom.running.engine import Engine
from cmdloom.running.failures import HandlerExit, as_call_error
from cmdloom.running.preparing import check_words
from cmdloom.running.state import RunState, call_logged

if TYPE_CHECKING:
    from cmdloom.cli.progress import Progress

_LIKELY_BUGS = (ArithmeticError, AssertionError, AttributeError, JSONDecodeError, LookupError, NameError, TypeError)
_LAST_WRITE_SECONDS = 0.5
"""How long a stopped command waits for a reader to take the end of its output."""


class TerminalCall:
    """Makes one call for `caller`, with the terminal's prompts and output."""

    def __init__(self, engine: Engine, caller: Caller, has_stdin: bool = True, reserved: TextIO | None = None) -> None:
        """`reserved` is the stream for the result, if `sys.stdout` is diverted."""
        settings = engine.tree.global_values(caller.options or {})
        self._engine = engine
        self._debug = settings.get("debug", False)
        self._state: RunState | None = None
        self._output = Output(settings.get("output", "text"), settings.get("query"), caller.say, self._returns)
        self._output.reserved = reserved
        self._terminal = Terminal(caller.say, settings.get("yes", False), has_stdin, engine.tree.global_spelling("yes"))
        self._caller = replace(
            caller,
            sources=sources_for(self._terminal),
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
        self._is_read_only = False
        self._concluding = Lock()
        self._exit_code: int | None = None

    def refuse(self, parsed: ParsedCall) -> int | None:
        """Report a mistake in the words, if the specs alone show one, and give its exit code."""
        try:
            check_words(self._engine.index, parsed, self._caller)
        except UsageError as error:
            state = RunState()
            return self._failed(as_call_error(error, self._caller.say, state.secrets), state)
        return None

    def run(self, parsed: ParsedCall) -> int:
        try:
            with self._interrupts.active():
                state = self._answered(parsed)
                code = self._conclude_once(state)
                self._engine.runs.wait_until_idle(self._caller)
                return self._stopped() if self._interrupts.asked_at and not state.cancelled else code
        except KeyboardInterrupt as stop:
            if self._caller.program or signals.is_ending():  # The process ends, so no handler will get to it.
                for state in self._engine.runs.of(self._caller):
                    if state.leave_scope:
                        call_logged(partial(state.leave_scope, stop))
            return self._stopped()

    def _answered(self, parsed: ParsedCall) -> RunState:
        self._is_read_only = bool(parsed.node.command and parsed.node.command.read_only)
        try:
            state = self._engine.execute(parsed, self._caller)
            state.wait()
            return state
        finally:
            if self._progress:
                self._progress.end()

    def _returns(self) -> Parameter | None:
        return self._state.form.returns if self._state and self._state.form else None

    def _watch(self, state: RunState) -> None:
        self._state = self._state or state
        self._interrupts.watch(state)
        if self._shows_progress and not state.parent and (state.takes_ctx or state.is_async):
            from cmdloom.cli.progress import Progress

            self._progress = Progress(self._caller.say)
            self._terminal.uncovered = self._progress.uncovered
            self._output.reserved = self._output.reserved and self._progress.above(self._output.reserved)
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
                tell(self._error_line(say("output.failed", reason=describe_exception(error))))
                return EXIT_FAILED
        if output.fault:
            tell(self._error_line(state.secrets.mask(say.render(output.fault))))
            return EXIT_FAILED
        return state.exit_code or (EXIT_USAGE if self._terminal.left_unanswered else 0)

    def _end_unfinished_items(self) -> None:
        """Complete the document of a generator that failed or was stopped."""
        if (stream := self._output.reserved) and self._state and self._state.yielded != ():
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
        return EXIT_STOPPED

    def _cut_short(self) -> int:
        discard_output(self._output.stream())
        if self._is_read_only:
            return 0
        tell(self._error_line(self._caller.say("run.pipe_closed")))
        return EXIT_PIPE_CLOSED

    def _failed(self, error: CallError, state: RunState) -> int:
        if isinstance(error, HandlerExit):
            return error.exit_code
        flush_error()  # If the output is what failed, this message is the only one.
        if isinstance(error.__cause__, SpecError):
            tell(str(error.__cause__))
            return error.exit_code
        if self._debug:
            from traceback import format_exception

            tell(state.secrets.mask("".join(format_exception(error.__cause__ or error))).rstrip())
        if "click" in sys.modules:
            from cmdloom.cli.click_errors import as_click_means

            error = as_click_means(error, self._caller.say, state.secrets)
        if str(error):
            tell(self._error_line(str(error)))
        option = None if self._debug else self._engine.tree.global_spelling("debug")
        if option and isinstance(error.__cause__, _LIKELY_BUGS) and is_terminal(sys.stderr):
            tell(self._caller.say("run.try_debug", type=type(error.__cause__).__name__).replace("--debug", option))
        return error.exit_code

    def _error_line(self, message: str) -> str:
        return self._caller.say("error", message=message)


def _root_cause(error: BaseException) -> BaseException:
    """A flow wraps the error of its step."""
    while isinstance(error, CallError) and error.__cause__:
        error = error.__cause__
    return error

"""The calls of one model reply, run in order."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from threading import Timer

from cmdloom.agents.toolbox.inputs import read_arguments
from cmdloom.agents.toolbox.policy import CallRules, RoundScopes, outcome_of, refused_for_audit
from cmdloom.agents.toolbox.printing import Printed
from cmdloom.agents.toolbox.results import Excerpt, Part, ToolResult, data_result, failure, result_of
from cmdloom.agents.toolbox.settings import Approve, ToolboxSettings
from cmdloom.agents.toolbox.tools import DESCRIBE, FIND, PARAMETERS, read_request
from cmdloom.runtime.calls import Caller
from cmdloom.runtime.errors import CallError, CommandError, SpecError, UsageError, describe_exception, error_text
from cmdloom.runtime.failures import HandlerExit, as_call_error, as_raised
from cmdloom.runtime.matching import Arguments
from cmdloom.runtime.messages import Message, did_you_mean, quoted, sentence
from cmdloom.runtime.model import Command, tool_name
from cmdloom.runtime.registry import CommandIndex
from cmdloom.runtime.state import RunState
from cmdloom.runtime.types import as_text


class _Call(CallRules):
    """One call while it is made."""

    arguments: object = None
    state: RunState | None = None
    has_begun = timed_out = False
    _timer: Timer | None = None
    _printed: Printed

    def look_up(self, tool: str, text: str) -> ToolResult:
        settings, index = self._settings, self._settings.index
        command = _find(settings, index, text) if tool == DESCRIBE else None
        self.audit.start(None, "allowed", lambda: {PARAMETERS[tool][0]: text})
        self.has_begun, discovery = True, settings.discovery(index)
        if command is None:
            return data_result(discovery.find(text), settings.say, settings.max_result)
        described = discovery.describe(settings.tool(index, command.name), settings.engine.tree)
        return data_result(described, settings.say, settings.max_result)

    def run(self, command: Command, arguments: Arguments, caller: Caller) -> RunState:
        self._printed = Printed()
        with self._printed.capturing():
            state = self.state = self._settings.engine.execute((command.name, arguments), caller)
            state.wait()
        return state

    def begin(self, state: RunState, on_timeout: Callable[[ToolResult], None] | None) -> None:
        def time_out() -> None:
            if not state.done:
                self.timed_out = True
                state.request_cancel()
                if on_timeout:
                    state.on_cancel(lambda: on_timeout(self.result(state)))

        self.state, self.has_begun = state, not state.cancelled
        if seconds := self.command and self.command.timeout:
            self._timer = Timer(seconds, time_out)
            self._timer.daemon = True
            self._timer.start()

    def result(self, state: RunState) -> ToolResult:
        say, streams = self._settings.say, self.streams or [(self._printed.text, 0), ("", 0)]
        printed, errors = (Excerpt.of(text, left_out, state.secrets) for text, left_out in streams)
        notes: list[Part] = [(say("tool.errors"), errors)] if errors.strip() else []
        if self.has_begun and (folder := self._settings.workspace.folder_of_stray_files()):
            notes.append((say("tool.files_in"), folder))
        return result_of(state, printed, notes, self._reason(state), say, self.max_result)

    def _reason(self, state: RunState) -> str:
        """Why the run counts as failed; empty if it succeeded."""
        say, error = self._settings.say, state.error
        if state.cancelled:
            seconds = self.timed_out and self.command and self.command.timeout
            return say("tool.timed_out", seconds=f"{seconds:g}") if seconds else say("tool.stopped")
        if error is None:
            reason = say("tool.exit_code", code=state.exit_code) if state.exit_code else ""
        elif isinstance(error, CommandError) and error.exit_code != 1 and not isinstance(error, HandlerExit):
            reason = f"{say('tool.exit_code', code=error.exit_code)}\n{error}".rstrip()
        else:
            reason = str(error) or say("tool.failed")
        if self.unconfirmed and (reason or state.value is None):  # `null` would pass for success.
            return f"{reason}\n{say.render(self.unconfirmed)}".lstrip()
        return reason

    def finish(self, is_error: bool) -> None:
        audit, state, command = self.audit, self.state, self.command
        if self._timer:
            self._timer.cancel()
        if not audit.is_started:
            with suppress(CallError):  # The call was not made anyway.
                audit.start(command, "refused", lambda: refused_for_audit(self.arguments, command, self.secrets()))
        if not self.has_begun:
            audit.end("not_made")
        elif state and state.cancelled:
            audit.end("timeout" if self.timed_out else "cancelled")
        else:
            audit.end("error" if is_error else outcome_of(state) if state else "ok")


class Round:
    """Every front end calls tools through this."""

    watch: Callable[[RunState], None] | None = None
    """Gets each run before its handler starts."""
    on_timeout: Callable[[ToolResult], None] | None = None
    """Gets a call's result as soon as it has timed out, although its handler may still be running."""
    cancelled = timed_out = False
    state: RunState | None = None
    """The run of the current or last call that was made. `timed_out`, `command` and `caller` are that call's too."""
    command: Command | None = None
    caller: Caller | None = None
    _halt: Message | None = None
    """Why no further call is made."""
    _error: BaseException | None = None

    def __init__(self, settings: ToolboxSettings, approve: Approve | None) -> None:
        self.approve = approve
        self._settings = settings
        self._scopes = RoundScopes(settings)
        self._exit_codes: list[int] = []
        """Of the calls that could change something, and whose handlers returned."""

    def cancel(self) -> None:
        """Stop the current call, unless it is uninterruptible, and skip the rest."""
        self.cancelled = True
        if self.state:
            self.state.cancel()

    def run(self, calls: Iterable[tuple[str, object]]) -> list[ToolResult]:
        return list(self.results(list(calls)))

    def results(self, calls: Sequence[tuple[str, object]]) -> Generator[ToolResult, None, None]:
        """Makes each call lazily. The scope exits before the last result is yielded."""
        self._settings.in_progress.add(self.cancel)
        try:
            for index, (name, arguments) in enumerate(calls):
                tool, result = as_text(name), None
                call = _Call(self._settings, self._scopes, self.approve, tool)
                call.arguments = arguments
                try:
                    result = self._result(call, tool, is_first=index == 0)
                    result = (self._close() if index == len(calls) - 1 else None) or result
                finally:
                    call.finish(result is None or result.is_error)
                yield result
        except BaseException as error:
            self._error = self._error or error
            self.cancel()
            raise
        finally:
            self._close()
            self._settings.in_progress.discard(self.cancel)

    def _result(self, call: _Call, tool: str, is_first: bool) -> ToolResult:
        settings, name = self._settings, tool
        if halt := Message("tool.not_made.stopped") if self.cancelled else self._halt:
            return self._failure(halt)
        try:
            if settings.discover:
                name, call.arguments = read_request(tool, call.arguments)
                if tool in (FIND, DESCRIBE):
                    return call.look_up(tool, name)
            command = call.command = _find(settings, settings.index, name)
            if command.batch == "single" and not settings.ignore_batch:
                self._halt = Message("tool.not_made.single", name=quoted(tool_name(command.name)))
                if not is_first:
                    return self._failure(self._halt)
            arguments = Arguments(named=read_arguments(call.arguments))
            self.command, self.caller = command, self._caller(call)
            state = self.state = call.run(command, arguments, self.caller)
        except (CallError, SpecError) as error:
            return self._failure(error_text(error, settings.say) if isinstance(error, CallError) else str(error))
        self.timed_out = call.timed_out and state.cancelled
        if (call.writes_files or not command.read_only) and not state.failure():
            self._exit_codes.append(state.exit_code)
        self._error = self._error or state.failure()
        is_raw = state.error and as_raised(state.error) is not state.error
        if is_raw and self._scopes.has_opened_a_scope and not self._exit_codes:
            # With nothing to save, the scope can exit now, and so put the handler's exception into its own words.
            self._error = state.error
            refusal = self._close(state)
            self._scopes, self._error = RoundScopes(settings), None
            if refusal:
                return refusal
        return call.result(state)

    def _caller(self, call: _Call) -> Caller:
        settings = self._settings
        return Caller(
            languages=settings.engine.languages,
            language=settings.say.language,
            options=settings.options,
            scope=settings.scope,
            config=settings.config,
            agent=settings.agent,
            confirm=call.confirm,
            watch=lambda state: self._begin(call, state),
            may_abandon=settings.may_abandon,
            policy=call,
        )

    def _begin(self, call: _Call, state: RunState) -> None:
        if state.parent is None:
            self.state = state
            if self.cancelled:
                state.cancel()
            call.begin(state, self.on_timeout)
        if self.watch:
            self.watch(state)

    def _failure(self, reason: Message | str) -> ToolResult:
        return failure(reason, self._settings.say, self._settings.max_result)

    def _close(self, failed: RunState | None = None) -> ToolResult | None:
        """Once a call has changed something, the scope gets no error, so it won't roll that back."""
        codes = self._exit_codes
        try:
            self._scopes.close(None if codes else as_raised(self._error), min(codes, key=abs, default=0))
        except (Exception, SystemExit) as error:
            if not (failed and isinstance(error, CallError)):
                reason = self.state.secrets.mask(describe_exception(error)) if self.state else ""
                return self._failure(Message("tool.scope_failed", reason=reason))
            failed.error = as_call_error(error, self._settings.say, failed.secrets)
        return None


def _find(settings: ToolboxSettings, index: CommandIndex, name: str) -> Command:
    """A command that is not offered is reported as unknown."""
    tools = settings.tools(index)
    if found := tools.get(name) or (name if tools.get(tool_name(name)) == name else None):
        return index[found]
    if settings.discover:
        unknown = Message("discover.no_command", name=quoted(name))
        raise UsageError(sentence(unknown, did_you_mean(name, tools.values())))
    raise UsageError(sentence(Message("tool.missing", name=quoted(name)), did_you_mean(name, tools)))

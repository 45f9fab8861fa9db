"""The calls of one model reply, run in order."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from threading import Timer

from cmdloom.agents.toolbox.audit import AuditedCall
from cmdloom.agents.toolbox.discovery import DESCRIBE, FIND, PARAMETERS, RUN_READ_ONLY, read_request
from cmdloom.agents.toolbox.inputs import read_arguments
from cmdloom.agents.toolbox.policy import Approve, CallRules, RoundPolicy, outcome_of, refused_for_audit
from cmdloom.agents.toolbox.printing import Printed
from cmdloom.agents.toolbox.results import ToolResult, Traces, data_result, failure, result_of
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.runtime.calls import Caller
from cmdloom.runtime.errors import CallError, SpecError, UsageError, describe_exception, error_text
from cmdloom.runtime.failures import as_call_error, as_raised
from cmdloom.runtime.matching import Arguments
from cmdloom.runtime.messages import Message, did_you_mean, quoted, sentence
from cmdloom.runtime.model import Command, tool_name
from cmdloom.runtime.registry import CommandIndex
from cmdloom.runtime.state import RunState
from cmdloom.runtime.types import as_text

Call = tuple[str, object]


class _CallInProgress:
    """One call while it is made."""

    command: Command | None = None
    state: RunState | None = None
    rules: CallRules | None = None
    timer: Timer | None = None
    has_begun = False
    timed_out = False

    def __init__(self, settings: ToolboxSettings, tool: str, arguments: object) -> None:
        self._settings = settings
        self.tool = tool
        self.arguments = arguments
        self.audit = AuditedCall(settings.audit, settings.say, tool)
        self.printed = Printed()

    def finish(self, is_error: bool) -> None:
        if self.timer:
            self.timer.cancel()
        state = self.state
        if not self.audit.is_started:
            with suppress(CallError):  # The call was not made anyway.
                self.audit.start(lambda: refused_for_audit(self.arguments, self.command, self._settings.secrets()))
        if not self.has_begun:
            self.audit.end("not_made")
        elif state and state.cancelled:
            self.audit.end("timeout" if self.timed_out else "cancelled")
        else:
            self.audit.end("error" if is_error else outcome_of(state) if state else "ok")


class Round:
    """Every front end calls tools through this. `watch` gets each run before its handler starts."""

    on_timeout: Callable[[ToolResult], None] | None = None
    """Gets a call's result as soon as it has timed out, although its handler may still be running."""

    def __init__(
        self, settings: ToolboxSettings, approve: Approve | None, watch: Callable[[RunState], None] | None = None
    ) -> None:
        self.cancelled = False
        self.state: RunState | None = None
        """The current or last call's run."""
        self.command: Command | None = None
        self.caller: Caller | None = None
        self.timed_out = False
        """Whether the last call that was made did."""
        self._settings = settings
        self._say = settings.say
        self._watch = watch
        self._approve = approve
        self._policy = RoundPolicy(settings, approve)
        self._halt: Message | None = None
        """Why no further call is made."""
        self._error: BaseException | None = None
        self._exit_codes: list[int] = []
        """Of the calls that could change something, and whose handlers returned."""

    def cancel(self) -> None:
        """Stop the current call, unless it is uninterruptible, and skip the rest."""
        self.cancelled = True
        if self.state:
            self.state.cancel()

    def results(self, calls: Sequence[Call]) -> Generator[ToolResult, None, None]:
        """Makes each call lazily. The scope exits before the last result is yielded."""
        self._settings.in_progress.add(self)
        try:
            for index, (name, arguments) in enumerate(calls):
                attempt, result = _CallInProgress(self._settings, as_text(name), arguments), None
                try:
                    result = self._result(attempt, is_first=index == 0)
                    result = (self._close() if index == len(calls) - 1 else None) or result
                finally:
                    attempt.finish(result is None or result.is_error)
                yield result
        except BaseException as error:
            self._error = self._error or error
            self.cancel()
            raise
        finally:
            self._close()
            self._settings.in_progress.discard(self)

    def _result(self, attempt: _CallInProgress, is_first: bool) -> ToolResult:
        settings, name = self._settings, attempt.tool
        if halt := Message("tool.not_made.stopped") if self.cancelled else self._halt:
            return self._failure(halt)
        try:
            if settings.discover:
                name, attempt.arguments = read_request(attempt.tool, attempt.arguments)
                if attempt.tool in (FIND, DESCRIBE):
                    return self._look_up(attempt, name)
            command = attempt.command = self._find(settings.index, name)
            attempt.audit.command = command.name
            if command.batch == "single" and not settings.ignore_batch:
                self._halt = Message("tool.not_made.single", name=quoted(tool_name(command.name)))
                if not is_first:
                    return self._failure(self._halt)
            state = self._run(attempt, command, Arguments(named=read_arguments(attempt.arguments)))
        except (CallError, SpecError) as error:
            return self._failure(error_text(error, self._say) if isinstance(error, CallError) else str(error))
        self.timed_out = attempt.timed_out and state.cancelled
        may_change = not command.read_only or bool(attempt.rules and attempt.rules.writes_files)
        if may_change and not state.failure():
            self._exit_codes.append(state.exit_code)
        self._error = self._error or state.failure()
        is_raw = state.error and as_raised(state.error) is not state.error
        if is_raw and self._policy.has_opened_a_scope and not self._exit_codes:
            # With nothing to save, the scope can exit now, and so put the handler's exception into its own words.
            self._error, refusal = state.error, self._close(state)
            self._policy, self._error = RoundPolicy(settings, self._approve), None
            if refusal:
                return refusal
        return self._result_of(attempt, state)

    def _look_up(self, attempt: _CallInProgress, text: str) -> ToolResult:
        settings, index = self._settings, self._settings.index
        command = self._find(index, text) if attempt.tool == DESCRIBE else None
        attempt.audit.decision = "allowed"
        attempt.audit.start(lambda: {PARAMETERS[attempt.tool][0]: text})
        attempt.has_begun, discovery = True, settings.discovery(index)
        if command is None:
            return data_result(discovery.find(text), self._say, settings.max_result)
        described = discovery.describe(settings.tool(index, command.name), settings.engine.tree)
        return data_result(described, self._say, settings.max_result)

    def _find(self, index: CommandIndex, name: str) -> Command:
        """A command that is not offered is reported as unknown."""
        tools = self._settings.tools(index)
        if found := tools.get(name) or (name if tools.get(tool_name(name)) == name else None):
            return index[found]
        if self._settings.discover:
            unknown = Message("discover.no_command", name=quoted(name))
            raise UsageError(sentence(unknown, did_you_mean(name, tools.values())))
        raise UsageError(sentence(Message("tool.missing", name=quoted(name)), did_you_mean(name, tools)))

    def _run(self, attempt: _CallInProgress, command: Command, arguments: Arguments) -> RunState:
        settings = self._settings
        self.command = command
        read_only = settings.discover and attempt.tool == RUN_READ_ONLY
        rules = attempt.rules = CallRules(settings, self._policy, attempt.audit, command, read_only)
        caller = self.caller = Caller(
            languages=settings.engine.languages,
            language=settings.say.language,
            options=settings.options,
            scope=settings.scope,
            config=settings.config,
            agent=settings.agent,
            confirm=rules.confirm,
            watch=lambda state: self._begin(attempt, state),
            may_abandon=settings.may_abandon,
            policy=rules,
        )
        with attempt.printed.capturing():
            state = self.state = attempt.state = settings.engine.execute((command.name, arguments), caller)
            state.wait()
        return state

    def _begin(self, attempt: _CallInProgress, state: RunState) -> None:
        if state.parent is None:
            self.state = attempt.state = state
            if self.cancelled:
                state.cancel()
            attempt.has_begun = not state.cancelled
            if seconds := attempt.command and attempt.command.timeout:
                attempt.timer = Timer(seconds, self._time_out, (attempt, state))
                attempt.timer.daemon = True
                attempt.timer.start()
        if self._watch:
            self._watch(state)

    def _time_out(self, attempt: _CallInProgress, state: RunState) -> None:
        if state.done:
            return
        attempt.timed_out = True
        state.request_cancel()
        if tell := self.on_timeout:
            state.on_cancel(lambda: tell(self._result_of(attempt, state)))

    def _result_of(self, attempt: _CallInProgress, state: RunState) -> ToolResult:
        seconds = attempt.command.timeout if attempt.command and attempt.timed_out else None
        stopped = Message("tool.timed_out", seconds=f"{seconds:g}") if seconds else Message("tool.stopped")
        unconfirmed, streams = (attempt.rules.unconfirmed, attempt.rules.streams) if attempt.rules else (None, ())
        folder = self._settings.workspace.folder_of_stray_files() if attempt.has_begun else None
        output, errors = streams or [(attempt.printed.text, 0), ("", 0)]
        traces = Traces(output, errors, folder)
        return result_of(state, traces, stopped, unconfirmed, self._say, self._settings.max_result)

    def _failure(self, reason: Message | str) -> ToolResult:
        return failure(reason, self._say, self._settings.max_result)

    def _close(self, failed: RunState | None = None) -> ToolResult | None:
        """Once a call has changed something, the scope gets no error, so it won't roll that back."""
        try:
            self._policy.close(
                None if self._exit_codes else as_raised(self._error), min(self._exit_codes, key=abs, default=0)
            )
        except (Exception, SystemExit) as error:
            if failed and isinstance(error, CallError):
                failed.error = as_call_error(error, self._say, failed.secrets)
                return None
            reason = self.state.secrets.mask(describe_exception(error)) if self.state else ""
            return self._failure(Message("tool.scope_failed", reason=reason))
        return None

"""The calls of one model reply, run in order."""

from collections.abc import Callable, Generator, Sequence

from cmdloom.agents.toolbox.inputs import read_arguments
from cmdloom.agents.toolbox.policy import Approve, RoundPolicy
from cmdloom.agents.toolbox.results import ToolResult, failure, result_of
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.i18n.messages import Message, did_you_mean, quoted, sentence
from cmdloom.model.errors import UsageError, describe_exception, error_text
from cmdloom.model.records import Command, tool_name
from cmdloom.parsing.matching import Arguments
from cmdloom.running.calls import Caller
from cmdloom.running.state import RunState
from cmdloom.types.values import as_text

Call = tuple[str, object]


class Round:
    """Every front end calls tools through this. `watch` gets each run before its handler starts."""

    def __init__(
        self, settings: ToolboxSettings, approve: Approve | None, watch: Callable[[RunState], None] | None = None
    ) -> None:
        self.cancelled = False
        self.state: RunState | None = None
        """The current or last call's run."""
        self.command: Command | None = None
        self.caller: Caller | None = None
        self._settings = settings
        self._say = settings.say
        self._watch = watch
        self._policy = RoundPolicy(settings, approve)
        self._halt: Message | None = None
        """Why no further call is made."""
        self._error: BaseException | None = None
        self._changed_something = False

    def cancel(self) -> None:
        """Stop the current call, unless it is uninterruptible, and skip the rest."""
        self.cancelled = True
        if self.state:
            self.state.cancel()

    def results(self, calls: Sequence[Call]) -> Generator[ToolResult, None, None]:
        """Makes each call lazily. The scope exits before the last result is yielded."""
        self._settings.under_way.add(self)
        try:
            for index, (name, arguments) in enumerate(calls):
                result = self._result(name, arguments, is_first=index == 0)
                yield (self._close() if index == len(calls) - 1 else None) or result
        except BaseException as error:
            self._error = self._error or error
            self.cancel()
            raise
        finally:
            self._close()
            self._settings.under_way.discard(self)

    def _result(self, name: str, arguments: object, is_first: bool) -> ToolResult:
        if halt := Message("tool.not_made.stopped") if self.cancelled else self._halt:
            return failure(halt, self._say)
        try:
            command = self._find(name)
            if command.batch == "single" and not self._settings.ignore_batch:
                self._halt = Message("tool.not_made.single", name=quoted(tool_name(command.name)))
                if not is_first:
                    return failure(self._halt, self._say)
            state = self._run(command, Arguments(named=read_arguments(arguments)))
        except UsageError as error:
            return failure(error_text(error, self._say), self._say)
        result = result_of(state, self._say)
        self._changed_something |= not (command.read_only or state.error or state.cancelled)
        self._error = self._error or state.failure()
        return result

    def _find(self, name: str) -> Command:
        """A command that is not offered is reported as unknown."""
        index = self._settings.index
        tools, name = self._settings.tools(index), as_text(name)
        if found := tools.get(name) or (name if tools.get(tool_name(name)) == name else None):
            return index[found]
        raise UsageError(sentence(Message("tool.missing", name=quoted(name)), did_you_mean(name, tools)))

    def _run(self, command: Command, arguments: Arguments) -> RunState:
        settings = self._settings
        self.command = command
        caller = self.caller = Caller(
            languages=settings.engine.languages,
            language=settings.say.language,
            options=settings.options,
            scope=settings.scope,
            config=settings.config,
            agent=settings.agent,
            confirm=lambda question, state: True,
            watch=self._begin,
            may_abandon=settings.may_abandon,
            policy=self._policy,
        )
        state = self.state = settings.engine.execute((command.name, arguments), caller)
        state.wait()
        return state

    def _begin(self, state: RunState) -> None:
        if state.parent is None:
            self.state = state
            if self.cancelled:
                state.cancel()
        if self._watch:
            self._watch(state)

    def _close(self) -> ToolResult | None:
        """Once a call has changed something, the scope gets no error, so it won't roll that back."""
        try:
            self._policy.close(None if self._changed_something else self._error)
        except (Exception, SystemExit) as error:
            reason = self.state.secrets.mask(describe_exception(error)) if self.state else ""
            return failure(Message("tool.scope_failed", reason=reason), self._say)
        return None

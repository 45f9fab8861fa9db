"""The calls that a model makes at once, run one after another."""

from collections.abc import Callable, Generator, Sequence

from cmdloom.agents.inputs import read_arguments
from cmdloom.agents.policy import Approve, Policy
from cmdloom.agents.results import ToolResult, failure, result_of
from cmdloom.agents.terms import Terms
from cmdloom.i18n.messages import Message, did_you_mean, quoted
from cmdloom.model.errors import UsageError, describe_exception, error_text
from cmdloom.model.records import Command, tool_name
from cmdloom.model.values import as_text
from cmdloom.runtime.caller import Caller
from cmdloom.runtime.dispatch import Arguments, sentence
from cmdloom.runtime.state import RunState

Call = tuple[str, object]


class Round:
    """Every front end calls tools through one of these. `watch` is given each run before its handler starts."""

    def __init__(self, terms: Terms, approve: Approve | None, watch: Callable[[RunState], None] | None = None) -> None:
        self.cancelled = False
        self.state: RunState | None = None
        """The run of the call being made, or of the last one."""
        self.command: Command | None = None
        self.caller: Caller | None = None
        self._terms = terms
        self._say = terms.say
        self._watch = watch
        self._policy = Policy(terms, approve)
        self._halt: Message | None = None
        """Why no further call is made."""
        self._error: BaseException | None = None
        self._changed_something = False

    def cancel(self) -> None:
        """Stop the call being made, unless it is uninterruptible now, and make no other."""
        self.cancelled = True
        if self.state:
            self.state.cancel()

    def results(self, calls: Sequence[Call]) -> Generator[ToolResult, None, None]:
        """Makes each call only when its result is asked for. The scope is left before the last result is given."""
        self._terms.under_way.add(self)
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
            self._terms.under_way.discard(self)

    def _result(self, name: str, arguments: object, is_first: bool) -> ToolResult:
        if halt := Message("tool.not_made.stopped") if self.cancelled else self._halt:
            return failure(halt, self._say)
        try:
            command = self._find(name)
            if command.batch == "single" and not self._terms.ignore_batch:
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
        """What is not offered is answered like what does not exist."""
        directory = self._terms.directory
        tools, name = self._terms.tools(directory), as_text(name)
        if found := tools.get(name) or (name if tools.get(tool_name(name)) == name else None):
            return directory[found]
        raise UsageError(sentence(Message("tool.missing", name=quoted(name)), did_you_mean(name, tools)))

    def _run(self, command: Command, arguments: Arguments) -> RunState:
        terms = self._terms
        self.command = command
        caller = self.caller = Caller(
            terms.engine.languages,
            terms.say.language,
            terms.options,
            terms.scope,
            confirm=lambda question, state: True,
            agent=terms.agent,
        )
        caller.watch, caller.may_abandon, caller.oversight = self._begin, terms.may_abandon, self._policy
        state = self.state = terms.engine.execute(command.name, arguments, caller)._state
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
        """A scope that rolls back on an error is shown none once a call has been reported as done."""
        try:
            self._policy.close(None if self._changed_something else self._error)
        except (Exception, SystemExit) as error:
            reason = self.state.secrets.mask(describe_exception(error)) if self.state else ""
            return failure(Message("tool.scope_failed", reason=reason), self._say)
        return None

"""The agent loop: ask the model, run its calls and send the results, until it answers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

from cmdloom.agents.runner.chat import ChatMessage, TokenUsage, calls_of, for_request, with_images
from cmdloom.agents.runner.client import ModelClient, Waiter
from cmdloom.agents.runner.transcript import Redaction, Transcript, open_transcript
from cmdloom.agents.toolbox.box import Toolbox
from cmdloom.agents.toolbox.policy import Approve
from cmdloom.agents.toolbox.results import ToolResult, failure, sendable
from cmdloom.agents.toolbox.rounds import Round
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.runtime.errors import CallError, CommandError, UsageError, error_text
from cmdloom.runtime.messages import Message, quoted
from cmdloom.runtime.state import RunState
from cmdloom.runtime.types.attachments import Attachment

_MAX_EMPTY_REPLIES = 2


def run_agent(
    box: Toolbox,
    client: ModelClient,
    task: str,
    *,
    system: str | None = None,
    max_rounds: int = 20,
    transcript: str | PathLike[str] | None = None,
    on_message: Callable[[dict[str, Any]], object] | None = None,
) -> str:
    """Let a model work on `task` with the toolbox, and return its answer.

    `on_message` gets each new message, without secrets. Raises `UsageError` or `CommandError`, and
    `concurrent.futures.CancelledError` after `box.cancel()`.
    """
    if max_rounds < 1:
        raise ValueError(f"max_rounds must be at least 1, not {max_rounds!r}")
    runner = Runner(box._settings, client, box._approve, AgentObserver(on_message))
    return runner.run(task, system, max_rounds, None if transcript is None else Path(transcript))


class AgentObserver:
    """Notified of each step, with secrets masked."""

    def __init__(self, on_message: Callable[[ChatMessage], object] | None = None) -> None:
        self._on_message = on_message

    def added(self, message: ChatMessage) -> None:
        if self._on_message:
            self._on_message(deepcopy(message))

    def asking(self, number: int) -> None:
        """The model is about to be asked, in round `number`."""

    def calling(self, name: str, arguments: str) -> None:
        """A call is about to be made, or refused."""

    def watch(self, state: RunState) -> None:
        """A run of that call, possibly nested, is about to start."""

    def called(self, result: ToolResult) -> None:
        """The call has its result. Its handler may still be cleaning up."""

    def notice(self, message: Message) -> None:
        """A non-fatal problem occurred."""


class Runner:
    """One run of an agent."""

    _redaction: Redaction

    def __init__(
        self, settings: ToolboxSettings, client: ModelClient, approve: Approve | None, observer: AgentObserver
    ) -> None:
        self._settings = settings
        self._say = settings.say
        self._model, self._server = client.model, client._server
        self._approve = approve
        self._observer = observer
        self._waiter = Waiter()
        self._round: Round | None = None
        self._transcript: Transcript | None = None
        self._messages: list[ChatMessage] = []
        self._unanswered: list[str] = []
        self._images: dict[str, Sequence[Attachment]] = {}
        self._run: RunState | None = None
        """The current call's run."""

    def run(self, task: str, system: str | None, max_rounds: int, transcript: Path | None) -> str:
        with self._in_toolbox(), ExitStack() as files:
            if not task.strip():
                raise UsageError(Message("agent.no_task"))
            self._server.prepare(self._waiter)
            self._redaction = Redaction(self._settings, self._server.endpoint.secrets)
            if transcript is not None:
                self._resume(files.enter_context(open_transcript(transcript)))
            self._begin(sendable(task), system and sendable(system))
            return self._converse(max_rounds)

    def halt(self) -> None:
        """Start nothing more. Takes no lock, so that a signal handler may call it."""
        self._waiter.cancel()
        if self._round:
            self._round.cancelled = True

    def cancel(self) -> None:
        """Halt, and stop the current call unless it is uninterruptible."""
        self.halt()
        if self._round:
            self._round.cancel()

    def is_calling(self) -> bool:
        """Whether a handler is still running."""
        run = self._run
        return run is not None and self._settings.engine.runs.is_busy_within(run)

    @contextmanager
    def _in_toolbox(self) -> Iterator[None]:
        """Let `Toolbox.cancel` stop the run, and translate errors to its language."""
        self._settings.in_progress.add(self)
        try:
            yield
        except CallError as error:
            error.args = (error_text(error, self._say),)
            raise
        finally:
            self._settings.in_progress.discard(self)

    def _resume(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._messages, self._unanswered = list(transcript.messages), list(transcript.unanswered)
        if transcript.was_torn:
            self._observer.notice(Message("transcript.torn"))
        if self._unanswered:
            cut_off = [call for message in self._messages for call in calls_of(message)][-len(self._unanswered)]
            self._observer.notice(Message("agent.was_interrupted", name=quoted(cut_off["function"]["name"])))
            self._answer_as_interrupted()

    def _begin(self, task: str, system: str | None) -> None:
        """Repeats neither the system message nor an unfinished task, whose calls the model would make again."""
        systems = [message["content"] for message in self._messages if message["role"] == "system"]
        if system and systems[-1:] != [self._redaction.mask(system)]:
            self._add({"role": "system", "content": system})
        if self._unfinished_task() != self._redaction.mask(task):
            self._add({"role": "user", "content": task})

    def _unfinished_task(self) -> str | None:
        """The latest task, unless the model has answered it."""
        correction = self._redaction.mask(self._say("agent.correct_empty"))
        for message in reversed(self._messages):
            if message["role"] == "assistant" and not calls_of(message):
                break
            if message["role"] == "user" and message["content"] != correction:
                return str(message["content"])
        return None

    def _converse(self, max_rounds: int) -> str:
        empty = 0
        for number in range(1, max_rounds + 1):
            self._observer.asking(number)
            request = with_images(for_request(self._messages), self._images, self._say)
            tools = self._settings.schemas("openai-responses" if self._server.api == "responses" else "openai")
            message, is_cut, usage = self._server.reply(
                self._model, request, tools, self._waiter, self._observer.notice
            )
            if is_cut:
                self._observer.notice(Message("agent.reply_cut"))
            if calls_of(message):
                empty = 0
                self._make_calls(calls_of(message), calls_of(self._add(message, usage)))
            elif message["content"].strip():
                return str(self._add(message, usage)["content"])
            else:
                self._retry_empty(empty := empty + 1)
        limit = Message("agent.out_of_rounds", n=max_rounds)
        raise CommandError(Message("agent.can_continue", reason=limit) if self._transcript else limit)

    def _retry_empty(self, times: int) -> None:
        """The empty reply is dropped, since some servers reject a history with one."""
        if times > _MAX_EMPTY_REPLIES:
            raise CommandError(Message("agent.only_empty", times=times))
        self._observer.notice(Message("agent.empty"))
        self._add({"role": "user", "content": self._say("agent.correct_empty")})

    def _make_calls(self, calls: Sequence[dict[str, Any]], masked: Sequence[dict[str, Any]]) -> None:
        self._round = Round(self._settings, self._approve, self._watch)
        self._round.cancelled = self._waiter.cancelled
        results = self._round.results([(call["function"]["name"], call["function"]["arguments"]) for call in calls])
        try:
            with closing(results):
                for call in masked:
                    self._observer.calling(**call["function"])
                    self._finish_call(next(results))
        except KeyboardInterrupt:
            self._answer_as_interrupted()
            raise
        self._waiter.check()

    def _watch(self, state: RunState) -> None:
        self._run = self._run or state
        self._observer.watch(state)

    def _finish_call(self, result: ToolResult) -> None:
        if self._run and self._run.cancelled and not (self._round and self._round.timed_out):
            result = failure(Message("agent.interrupted"), self._say)
        self._images[self._unanswered[0]] = result.images
        self._answer(result.text)
        self._observer.called(ToolResult(self._redaction.mask(result.text), is_error=result.is_error))
        while self.is_calling():  # An `async` handler that has answered or been cancelled may still be running.
            self._settings.engine.runs.wait_while(self.is_calling, 0.05)
        self._run = None

    def _answer_as_interrupted(self) -> None:
        """Each result is recorded before the next call, so only the first unanswered call can have started."""
        for index in range(len(self._unanswered)):
            self._answer(self._say("agent.not_reached" if index else "agent.interrupted"))

    def _answer(self, text: str) -> None:
        self._add({"role": "tool", "tool_call_id": self._unanswered[0], "content": text})

    def _add(self, message: ChatMessage, usage: TokenUsage | None = None) -> ChatMessage:
        """Returns the masked message."""
        masked = self._redaction.message(message)
        self._unanswered = [*self._unanswered[1:], *(call["id"] for call in calls_of(message))]
        self._messages.append(message)
        if self._transcript:
            try:
                self._transcript.append(masked, usage)
            except KeyboardInterrupt:
                self._transcript = None  # The line may be incomplete, so it must stay the last.
                raise
        self._observer.added(masked)
        return masked

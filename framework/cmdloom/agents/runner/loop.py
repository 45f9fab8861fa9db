"""The agent loop: ask the model, run its calls and send the results, until it answers."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

from cmdloom.agents.runner.chat import ChatMessage, TokenUsage, calls_of, for_request, unanswered, with_images
from cmdloom.agents.runner.client import ModelClient, import_openai
from cmdloom.agents.runner.endpoint import Waiter
from cmdloom.agents.runner.transcript import Redaction, Transcript, open_transcript
from cmdloom.agents.toolbox.box import POLL_SECONDS, Toolbox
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
    return Runner(box._settings, client, on_message).run(task, system, max_rounds, transcript)


class Runner:
    """One run of an agent. Its `on_` methods are told of each step, with secrets masked."""

    state: RunState | None = None
    """The run of the call being made, or of the last one."""
    _redaction: Redaction
    _round: Round | None = None
    _transcript: Transcript | None = None

    def __init__(
        self, settings: ToolboxSettings, client: ModelClient, on_message: Callable[[ChatMessage], object] | None
    ) -> None:
        self._settings, self._say, self._client, self._on_message = settings, settings.say, client, on_message
        self._waiter = Waiter()
        self._messages: list[ChatMessage] = []
        self._images: dict[str, Sequence[Attachment]] = {}

    def on_request(self, number: int) -> None:
        """The model is about to be asked, in round `number`."""

    def on_call(self, name: str, arguments: str) -> None:
        """A call is about to be made, or refused."""

    def on_run(self, state: RunState) -> None:
        """A run of that call, possibly nested, is about to start."""
        self.state = self.state or state

    def on_result(self, text: str, is_error: bool) -> None:
        """The call has its result. Its handler may still be cleaning up."""

    def on_notice(self, message: Message) -> None:
        """A non-fatal problem occurred."""

    def run(self, task: str, system: str | None, max_rounds: int, transcript: str | PathLike[str] | None) -> str:
        self._settings.in_progress.add(self.cancel)
        try:
            if not task.strip():
                raise UsageError(Message("agent.no_task"))
            keys = self._client._endpoint().secrets
            import_openai(self._waiter)
            self._redaction = Redaction(self._settings, keys)
            with ExitStack() as stack:
                if transcript is not None:
                    self._transcript = stack.enter_context(open_transcript(Path(transcript)))
                    workspace = self._settings.workspace
                    stack.callback(workspace.own_files.remove, workspace.reserve(transcript))
                self._resume()
                self._begin(sendable(task), system and sendable(system))
                return self._converse(max_rounds)
        except CallError as error:
            error.args = (error_text(error, self._say),)
            raise
        finally:
            self._settings.in_progress.discard(self.cancel)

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
        run = self.state
        return run is not None and self._settings.engine.runs.is_busy_within(run)

    def _resume(self) -> None:
        if self._transcript:
            self._messages = self._transcript.messages
            if self._transcript.was_torn:
                self.on_notice(Message("transcript.torn"))
        if calls := unanswered(self._messages):
            self.on_notice(Message("agent.was_interrupted", name=quoted(calls[0]["function"]["name"])))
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
            self.on_request(number)
            request = with_images(for_request(self._messages), self._images, self._say)
            tools = self._settings.schemas("openai-responses" if self._client._api == "responses" else "openai")
            message, is_cut, usage = self._client._reply(request, tools, self._waiter, self.on_notice)
            if is_cut:
                self.on_notice(Message("agent.reply_cut"))
            if calls_of(message):
                empty = 0
                self._make_calls(calls_of(message), calls_of(self._add(message, usage)))
            elif message["content"].strip():
                return str(self._add(message, usage)["content"])
            elif (empty := empty + 1) > _MAX_EMPTY_REPLIES:
                raise CommandError(Message("agent.only_empty", times=empty))
            else:  # The empty reply is dropped, since some servers reject a history with one.
                self.on_notice(Message("agent.empty"))
                self._add({"role": "user", "content": self._say("agent.correct_empty")})
        limit = Message("agent.out_of_rounds", n=max_rounds)
        raise CommandError(Message("agent.can_continue", reason=limit) if self._transcript else limit)

    def _make_calls(self, calls: Sequence[dict[str, Any]], masked: Sequence[dict[str, Any]]) -> None:
        self._round = Round(self._settings, self._settings.approve)
        self._round.watch, self._round.cancelled = self.on_run, self._waiter.cancelled
        results = self._round.results([(call["function"]["name"], call["function"]["arguments"]) for call in calls])
        try:
            with closing(results):
                for call in masked:
                    self.state = None
                    self.on_call(**call["function"])
                    self._finish_call(call["id"], next(results), self._round.timed_out)
        except KeyboardInterrupt:
            self._answer_as_interrupted()
            raise
        self._waiter.check()

    def _finish_call(self, call_id: str, result: ToolResult, timed_out: bool) -> None:
        if self.state and self.state.cancelled and not timed_out:
            result = failure(Message("agent.interrupted"), self._say)
        self._images[call_id] = result.images
        masked = self._add({"role": "tool", "tool_call_id": call_id, "content": result.text})
        self.on_result(masked["content"], result.is_error)
        while self.is_calling():  # An `async` handler that has answered or been cancelled may still be running.
            self._settings.engine.runs.wait_while(self.is_calling, POLL_SECONDS)

    def _answer_as_interrupted(self) -> None:
        """Each result is recorded before the next call, so only the first unanswered call can have started."""
        for index, call in enumerate(unanswered(self._messages)):
            text = self._say("agent.not_reached" if index else "agent.interrupted")
            self._add({"role": "tool", "tool_call_id": call["id"], "content": text})

    def _add(self, message: ChatMessage, usage: TokenUsage | None = None) -> ChatMessage:
        """Returns the masked message."""
        masked = self._redaction.message(message)
        self._messages.append(message)
        if self._transcript:
            try:
                self._transcript.append(masked, usage)
            except KeyboardInterrupt:
                self._transcript = None  # The line may be incomplete, so it must stay the last.
                raise
        if self._on_message:
            self._on_message(deepcopy(masked))
        return masked

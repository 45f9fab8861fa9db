"""`cmdloom agent` and the builtin of that name: its calls, results, questions and Ctrl-C in a terminal."""

import json
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import RLock
from typing import Any

from cmdloom.agents.runner.chat import ChatMessage, calls_of
from cmdloom.agents.runner.client import RESERVED_FIELDS, ModelClient
from cmdloom.agents.runner.endpoint import key_in
from cmdloom.agents.runner.loop import Runner
from cmdloom.agents.toolbox.policy import asking, for_reading
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.environment import is_terminal
from cmdloom.runtime.context import Context, execution_of
from cmdloom.runtime.engine import engine_of
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, escape_controls, quoted
from cmdloom.runtime.model import Command, tool_name
from cmdloom.runtime.state import RunState, cancelled_error
from cmdloom.terminal.call import Interrupts
from cmdloom.terminal.console import tell
from cmdloom.terminal.wire import diverted_output
from cmdloom.tools.projects import report
from cmdloom.tools.serving import masked_streams, toolbox_settings

_FOR_CLIENT = ("model", "base_url", "api", "timeout", "temperature", "max_tokens")
_MOST_LINES = 8
_MOST_CHARACTERS = 600


def agent(
    ctx: Context,
    task: str,
    system: str | None,
    max_rounds: int,
    transcript: Path | None,
    api_key_env: str | None,
    extra: dict[str, str] | None,
    **others: Any,
) -> object:
    fields = {name: _field_value(name, text) for name, text in (extra or {}).items()}
    client = ModelClient(api_key=key_in(api_key_env), extra=fields, **{name: others[name] for name in _FOR_CLIENT})
    with diverted_output():
        settings = toolbox_settings(ctx)
    runner = _ShownRunner(ctx, settings, client, max_rounds)
    ctx.on_cancel(runner.cancel)
    runner.on_request(1)  # Start the progress display now, so that it takes the streams before the redirection.
    with _AgentInterrupts(ctx, runner).active(), diverted_output(), masked_streams(settings):
        try:
            answer = runner.run(task, system, max_rounds, transcript)
        finally:
            runner.show_usage()
    # Escaped, since a pipe often ends at a terminal. `--output json` gives the exact answer.
    return report(ctx, answer, [escape_controls(answer.replace("\r\n", "\n").strip("\n"), keep="\n\t")])


class _ShownRunner(Runner):
    """Writes to standard error. Every line from a model or a command has a margin, so none looks like a prompt."""

    _name = ""
    _guard: ExitStack | None = None

    def __init__(self, ctx: Context, settings: ToolboxSettings, client: ModelClient, max_rounds: int) -> None:
        super().__init__(settings, client, self._show_words)
        settings.approve = self._approve
        self._ctx = ctx
        self._say = execution_of(ctx).caller.say
        self._max_rounds = max_rounds
        given = engine_of(ctx).tree.global_values(ctx.options)
        self._is_quiet, self._says_yes = given.get("quiet"), given.get("yes")
        self._lock = RLock()

    def _approve(self, command: Command, arguments: dict[str, Any]) -> bool:
        """Shows the arguments whole, as they will run."""
        say, name = self._say, tool_name(command.name)
        title, shown = command.human_name.get(say.language), for_reading(arguments)
        question = asking(command, arguments, say) or say("agent.approve", name=name, title=title, arguments=shown)
        if is_terminal(sys.stdin) and not self._says_yes:
            _discard_typed_keys()
        approved = self._ctx.confirm(question, default=False)
        if self._ctx.terminated:
            raise UsageError(Message("tool.not_made.stopped"))
        return approved

    def _show_words(self, message: ChatMessage) -> None:
        if calls_of(message) and message["content"].strip():
            self._show("| ", message["content"])

    def on_request(self, number: int) -> None:
        self._set_status(self._say("agent.asking", number=number, total=self._max_rounds))

    def on_call(self, name: str, arguments: str) -> None:
        self._name = name
        self._set_status(name)
        self._show("> ", escape_controls(f"{name} {arguments}"))

    def on_result(self, text: str, is_error: bool) -> None:
        self._show("  ! " if is_error else "  = ", text)
        self._set_status(self._name)

    def on_notice(self, message: Message) -> None:
        self._say.warn(message)

    def show_usage(self) -> None:
        if (usage := self._client.usage).total_tokens and not self._is_quiet:
            total, prompt, completion = usage.total_tokens, usage.prompt_tokens, usage.completion_tokens
            tell(self._say("agent.usage", total=total, prompt=prompt, completion=completion))

    def on_run(self, state: RunState) -> None:
        super().on_run(state)
        state.add_listener(lambda: self._mirror(state))

    def _mirror(self, state: RunState) -> None:
        """A tool call is not a nested run, so copy its status and uninterruptible state."""
        with self._lock:
            if not state.done:
                self._set_status(state.status or self._name, state.sub_status, state.progress)
            is_guarded = bool(self.state and self.state.uninterruptible)
            if is_guarded and not self._guard:
                self._guard = ExitStack()
                with suppress(type(cancelled_error())):
                    self._guard.enter_context(execution_of(self._ctx).state.guarded())
            elif self._guard and not is_guarded:
                guard, self._guard = self._guard, None
                guard.close()

    def _set_status(
        self, text: str, sub_status: str | None = None, progress: tuple[float, float | None] | None = None
    ) -> None:
        self._ctx.set_status(text)
        self._ctx.set_sub_status(sub_status)
        self._ctx.set_progress(*(progress or (None, None)))

    def _show(self, margin: str, text: str) -> None:
        if self._is_quiet:
            return
        text = text.replace("\r\n", "\n").strip("\n")
        lines = text[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES]
        if left_out := len(text) - len("\n".join(lines)):
            lines.append(self._say("agent.more", n=left_out))
        tell("\n".join((margin + line).rstrip() for line in lines))


class _AgentInterrupts(Interrupts):
    """Ctrl-C always ends the agent. The current call handles it like a call made by a person."""

    def __init__(self, ctx: Context, runner: Runner) -> None:
        super().__init__(lambda message: tell(execution_of(ctx).caller.say.render(message)), runner.is_calling)
        self._own = execution_of(ctx).state
        self._runner = runner
        self._was_pressed = False

    def _handle(self, number: int) -> None:
        again, self._was_pressed = self._was_pressed, True
        self._runner.halt()
        self._state = self._runner.state if self._is_busy() else None
        self._helpers.append(self._aside(self._own.request_cancel))
        if self._state or again:
            super()._handle(number)


def _discard_typed_keys() -> None:
    """Keys typed before the question appeared must not count as its answer."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        with suppress(OSError, termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _field_value(name: str, text: str) -> object:
    """JSON, or else text. What only starts like JSON is a mistake, often of a shell's quoting."""
    if name in RESERVED_FIELDS:
        raise UsageError(Message("agent.extra_reserved", name=quoted(name)))
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        if text.lstrip().startswith(("{", "[", '"')):
            raise UsageError(Message("agent.extra_not_json", name=quoted(name))) from None
        return text
    return value

"""An agent in a terminal: its calls, results, confirmations and Ctrl-C."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from threading import RLock
from typing import Any

from cmdloom.agents.runner.chat import ChatMessage, calls_of
from cmdloom.agents.runner.loop import AgentObserver, Runner
from cmdloom.agents.runner.usage import TokenUsage
from cmdloom.agents.toolbox.approval import asking, for_reading
from cmdloom.agents.toolbox.results import ToolResult
from cmdloom.cli.interrupts import Interrupts
from cmdloom.cli.streams import is_terminal, tell
from cmdloom.i18n.messages import Message, escape_controls
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Command, tool_name
from cmdloom.running.context import Context, execution_of
from cmdloom.running.engine import engine_of
from cmdloom.running.state import RunState, cancelled_error

_MOST_LINES = 8
_MOST_CHARACTERS = 600


class AgentDisplay(AgentObserver):
    """Writes to standard error. Every line from a model or a command has a margin, so none looks like a prompt."""

    def __init__(self, ctx: Context, max_rounds: int) -> None:
        super().__init__()
        self.run: RunState | None = None
        """The run of the call being made, or of the last one."""
        self._ctx = ctx
        self._say = execution_of(ctx).caller.say
        self._max_rounds = max_rounds
        self._is_quiet = _is_set(ctx, "quiet")
        self._name = ""
        self._guard: ExitStack | None = None
        self._lock = RLock()

    def approve(self, command: Command, arguments: dict[str, Any]) -> bool:
        """Shows the arguments whole, as they will run."""
        title = command.human_name.get(self._say.language)
        question = asking(command, arguments, self._say) or self._say(
            "agent.approve", name=tool_name(command.name), title=title, arguments=for_reading(arguments)
        )
        if is_terminal(sys.stdin) and not _is_set(self._ctx, "yes"):
            _discard_typed_keys()
        approved = self._ctx.confirm(question, default=False)
        if self._ctx.terminated:
            raise UsageError(Message("tool.not_made.stopped"))
        return approved

    def added(self, message: ChatMessage) -> None:
        if calls_of(message) and message["content"].strip():
            self._show("| ", message["content"])

    def asking(self, number: int) -> None:
        self._set_status(self._say("agent.asking", number=number, total=self._max_rounds))

    def calling(self, name: str, arguments: str) -> None:
        self._name = name
        self._set_status(name)
        self._show("> ", escape_controls(f"{name} {arguments}"))

    def called(self, result: ToolResult) -> None:
        self._show("  ! " if result.is_error else "  = ", result.text)
        self._set_status(self._name)

    def notice(self, message: Message) -> None:
        self._say.warn(message)

    def show_usage(self, usage: TokenUsage) -> None:
        if usage.total_tokens and not self._is_quiet:
            total, prompt, completion = usage.total_tokens, usage.prompt_tokens, usage.completion_tokens
            tell(self._say("agent.usage", total=total, prompt=prompt, completion=completion))

    def watch(self, state: RunState) -> None:
        if state.parent is None:
            self.run = state
        state.add_listener(lambda: self._mirror(state))

    def _mirror(self, state: RunState) -> None:
        """A tool call is not a nested run, so copy its status and uninterruptible state."""
        with self._lock:
            if not state.done:
                self._set_status(state.status or self._name, state.sub_status, state.progress)
            is_guarded = bool(self.run and self.run.uninterruptible)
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


class AgentInterrupts(Interrupts):
    """Ctrl-C always ends the agent. The current call handles it like a call made by a person."""

    def __init__(self, ctx: Context, runner: Runner, current: Callable[[], RunState | None]) -> None:
        super().__init__(lambda message: tell(execution_of(ctx).caller.say.render(message)), runner.is_calling)
        self._own = execution_of(ctx).state
        self._runner = runner
        self._current = current
        self._was_pressed = False

    def _handle(self, number: int) -> None:
        again, self._was_pressed = self._was_pressed, True
        self._runner.halt()
        self._state = self._current() if self._is_busy() else None
        self._helpers.append(self._aside(self._own.request_cancel))
        if self._state or again:
            super()._handle(number)


def _is_set(ctx: Context, flag: str) -> bool:
    return flag in engine_of(ctx).tree.globals and bool(ctx.options[flag])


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

"""Helpers for testing an application's commands."""

import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any, NamedTuple, Self

from cmdloom.app import App
from cmdloom.config.files import without_users_files
from cmdloom.config.settings import forget_history
from cmdloom.runtime.engine import engine_of
from cmdloom.runtime.model import Parameter
from cmdloom.runtime.state import RunState
from cmdloom.runtime.types import as_text
from cmdloom.terminal.call import STAND_INS
from cmdloom.terminal.console import Terminal

__all__ = ["Answers", "CliResult", "ScriptedModel", "StatusLog", "run_cli"]


class Answers:
    """Scripted answers, for `confirm=` or `answers=`. `questions` lists what was asked; one too many fails the run."""

    def __init__(self, *answers: object) -> None:
        self.questions: list[str] = []
        self._answers = answers

    def __call__(self, question: str) -> bool:
        answer = self._next(question)
        return answer.lower() in ("y", "yes") if isinstance(answer, str) else bool(answer)

    def _next(self, question: str) -> object:
        self.questions.append(question)
        self._check()
        return self._answers[len(self.questions) - 1]

    def _check(self) -> None:
        if unanswered := self.questions[len(self._answers) :]:
            raise AssertionError(f"No answer was scripted for the question {unanswered[0]!r}")


class _ScriptedTerminal(Terminal):
    def __init__(self, script: Answers, *settings: Any) -> None:
        super().__init__(*settings)
        self._script = script

    def is_present(self) -> bool:
        return True

    def _read_value(self, question: str, parameter: Parameter) -> str | None:
        answer = self._script._next(question)
        return None if answer is None else as_text(answer)

    def _read_reply(self, question: str, yes: str, default: bool | None, state: RunState) -> str | None:
        answer = self._script._next(question)
        return answer if isinstance(answer, str) else yes if answer else None


class ScriptedModel:
    """Scripted replies, to pass as an agent's `llm`. `prompts` lists the messages of each request."""

    def __init__(self, *replies: str) -> None:
        self.prompts: list[list[dict[str, str]]] = []
        self._replies = replies

    def chat_completion(self, messages: list[dict[str, str]]) -> str:
        self.prompts.append(messages)
        if len(self.prompts) > len(self._replies):
            raise AssertionError(f"No reply was scripted for request {len(self.prompts)}: {messages!r}")
        return self._replies[len(self.prompts) - 1]


class StatusLog:
    """Within a `with` block, records each change to the status lines and progress of the application's runs."""

    def __init__(self, app: App) -> None:
        self.status: list[str | None] = []
        self.sub_status: list[str | None] = []
        self.progress: list[tuple[float, float | None] | None] = []
        self._engine = engine_of(app)

    def __enter__(self) -> Self:
        self._engine.runs.watchers += (self._watch,)
        return self

    def __exit__(self, *exception: object) -> None:
        self._engine.runs.watchers = tuple(other for other in self._engine.runs.watchers if other != self._watch)

    def _watch(self, state: RunState) -> None:
        last = dict.fromkeys(("status", "sub_status", "progress"))

        def record() -> None:
            for field in last:
                if (value := getattr(state, field)) != last[field]:
                    last[field] = value
                    getattr(self, field).append(value)

        state.add_listener(record)


class CliResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


def run_cli(
    app: App,
    words: str | Sequence[str | PathLike[str]],
    *,
    input: str | bytes | None = None,
    env: Mapping[str, str | None] | None = None,
    scope: object = None,
    answers: Answers | Sequence[object] | None = None,
) -> CliResult:
    """Call the application's command line in this process. A string is split as a shell would split it.

    `answers` are for its prompts and confirmations, in order. Raises `AssertionError` if there are too few.
    """
    from click.testing import CliRunner

    split = shlex.split(words) if isinstance(words, str) else [str(word) for word in words]
    forget_history(engine_of(app))
    script = answers if answers is None or isinstance(answers, Answers) else Answers(*answers)
    token = STAND_INS.set((scope, partial(_ScriptedTerminal, script) if script else Terminal))
    try:
        with without_users_files():
            result = CliRunner().invoke(app.cli, split, input=input, env=env, catch_exceptions=False)
    finally:
        STAND_INS.reset(token)
    if script:
        script._check()  # The run has turned the error into an exit code, which a test might expect for another reason.
    return CliResult(result.exit_code, result.stdout, result.stderr)

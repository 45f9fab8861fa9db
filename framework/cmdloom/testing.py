"""Helpers for testing an application's commands."""

import shlex
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import NamedTuple, Self

from cmdloom.app import App
from cmdloom.config.files import without_users_files
from cmdloom.config.settings import forget_history
from cmdloom.runtime.engine import engine_of
from cmdloom.runtime.state import RunState

__all__ = ["Answers", "CliResult", "ScriptedModel", "StatusLog", "run_cli"]


class Answers:
    """Scripted answers, to pass as `confirm=`. `questions` lists what was asked; one too many fails the run."""

    def __init__(self, *answers: bool) -> None:
        self.questions: list[str] = []
        self._answers = answers

    def __call__(self, question: str) -> bool:
        self.questions.append(question)
        if len(self.questions) > len(self._answers):
            raise AssertionError(f"No answer was scripted for the question {question!r}")
        return self._answers[len(self.questions) - 1]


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
) -> CliResult:
    """Call the application's command line in this process. A string is split as a shell would split it."""
    from click.testing import CliRunner

    split = shlex.split(words) if isinstance(words, str) else [str(word) for word in words]
    forget_history(engine_of(app))
    with without_users_files():
        result = CliRunner().invoke(app.cli, split, input=input, env=env, catch_exceptions=False)
    return CliResult(result.exit_code, result.stdout, result.stderr)

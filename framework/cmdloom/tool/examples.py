"""`cmdloom test`."""

import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cmdloom.cli.agent import agent_for
from cmdloom.i18n.messages import Message, escape_controls, quoted
from cmdloom.model.data import plain_data
from cmdloom.model.errors import EXIT_FAILED, UsageError, shown_path
from cmdloom.model.records import DESTRUCTIVE, Example, place_of
from cmdloom.model.results import misfit_of_result
from cmdloom.model.values import echo
from cmdloom.runtime.caller import Caller
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.lines import split_line
from cmdloom.runtime.state import RunState
from cmdloom.tool.invocation import asked_language, report, translator
from cmdloom.tool.projects import load_project


class _Verdict(NamedTuple):
    outcome: str
    reason: Message | None = None


def test(ctx: Context) -> object:
    say = translator(ctx)
    with redirect_stdout(sys.stderr):  # What a handler prints is no part of the report.
        engine, problems = load_project(ctx)
        engine.refuse([*problems, *engine.bind_all()], asked_language(ctx))
        with TemporaryDirectory(prefix="cmdloom-test-", ignore_cleanup_errors=True) as folder, chdir(folder):
            try:
                verdicts = [(path, example, _try(ctx, engine, example)) for path, example in _examples(engine, ctx)]
            finally:
                engine.close()
    rows = [
        {
            "path": shown_path(path),
            "line": place_of(example, "line")[0],
            "example": example.line,
            "outcome": outcome,
            "message": reason and say.render(reason),
        }
        for path, example, (outcome, reason) in verdicts
    ]
    counted = Counter(verdict.outcome for _, _, verdict in verdicts)
    counts = {outcome: counted[outcome] for outcome in ("passed", "failed", "skipped")}
    ctx.set_exit_code(EXIT_FAILED if counts["failed"] else 0)
    lines = ["{path}:{line}: {example}: {message}".format(**row) for row in rows if row["message"]]
    summary = say("test.summary", **counts) if rows else say("test.none")
    return report(ctx, {**counts, "examples": rows}, [*(escape_controls(line, keep="\n") for line in lines), summary])


def _examples(engine: Engine, ctx: Context) -> Iterator[tuple[Path, Example]]:
    for member in engine.registry.directory.own:
        for example in (example for command in member.suite.commands for example in command.examples):
            if not ctx.terminated and (example.result is not None or example.error is not None):
                yield member.suite.path, example


def _try(ctx: Context, engine: Engine, example: Example) -> _Verdict:
    """Examples are written in the project's default language, so they run in it."""
    says_yes, directory = bool(ctx.options.get("yes")), engine.registry.directory
    with suppress(UsageError):
        name = directory.route(split_line(example.line))[0]
        if name in directory and directory[name].severity == DESTRUCTIVE and not says_yes:
            return _Verdict("skipped", Message("test.skipped"))
    caller = Caller(engine.languages, engine.languages.default, confirm=lambda question, state: says_yes)
    caller.agent = agent_for(engine, {})
    caller.watch = lambda state: ctx.on_cancel(state.cancel)
    state = engine.execute(None, example.line, caller)._state
    state.wait()
    engine.wait_until_idle(caller)
    reason = _failure(example, state)
    return _Verdict("failed", Message("test.failed", reason=reason)) if reason else _Verdict("passed")


def _failure(example: Example, state: RunState) -> Message | None:
    if state.cancelled:
        return Message("run.stopped")
    if state.error is not None:
        if example.error is None:
            return Message("test.unexpected_error", error=str(state.error))
        wrong = Message("test.other_error", expected=quoted(example.error), error=str(state.error))
        return None if example.error in str(state.error) else wrong
    result = plain_data(state.value)
    if example.error is not None:
        return Message("test.no_error", expected=quoted(example.error), result=echo(result))
    if state.form and state.form.returns and (misfit := misfit_of_result(result, state.form.returns)):
        return Message("test.against_returns", reason=misfit)
    if not _same(result, expected := plain_data(example.result)):
        return Message("test.other_result", expected=echo(expected), result=echo(result))
    return None


def _same(left: Any, right: Any) -> bool:
    """Equal as JSON, where `true` is not 1 and numbers may differ by a rounding error."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if {type(left), type(right)} in ({float}, {int, float}):
        return math.isclose(left, right)
    return type(left) is type(right) and bool(left == right)

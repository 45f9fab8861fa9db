"""`cmdloom test`."""

import os
import sys
from collections.abc import Iterator
from contextlib import chdir, closing, contextmanager, redirect_stdout, suppress
from tempfile import TemporaryDirectory
from typing import Any

from cmdloom.config.files import without_users_files
from cmdloom.runtime.calls import Caller, configuration_for
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import EXIT_FAILED, UsageError, shown_path
from cmdloom.runtime.matching import ENVIRONMENT
from cmdloom.runtime.messages import Message, escape_controls, quoted
from cmdloom.runtime.model import DESTRUCTIVE, Example, parameters_of, place_of, variables_of
from cmdloom.runtime.results import plain_data, result_mismatch
from cmdloom.runtime.state import RunState
from cmdloom.runtime.types import echo, type_of
from cmdloom.terminal.call import agent_for
from cmdloom.tools.diffing.changes import same
from cmdloom.tools.projects import asked_language, load_project, report, translator
from cmdloom.tools.running import read_settings

_HOME_ENV = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


def test(ctx: Context, settings: list[str] | None) -> object:
    say, rows = translator(ctx), list[dict[str, object]]()
    with redirect_stdout(sys.stderr):  # Keep handlers' output out of the report.
        engine, problems = load_project(ctx)
        engine.raise_problems([*problems, *engine.bind_all()], asked_language(ctx))
        options = _with_absolute_paths(read_settings(settings or (), engine), engine)
        suites = {shown_path(loaded.suite.path): loaded.suite for loaded in engine.index.own}
        examples = [(path, each) for path in suites for command in suites[path].commands for each in command.examples]
        with _temporary_home(), without_users_files(), closing(engine):
            for path, example in examples:
                if not ctx.terminated and (example.result is not None or example.error is not None):
                    outcome, reason = _run_example(ctx, engine, example, options)
                    place = {"path": path, "line": place_of(example, "line")[0], "example": example.line}
                    rows.append({**place, "outcome": outcome, "message": reason and say.render(reason)})
    counts = {outcome: sum(row["outcome"] == outcome for row in rows) for outcome in ("passed", "failed", "skipped")}
    ctx.set_exit_code(EXIT_FAILED if counts["failed"] else 0)
    lines = ["{path}:{line}: {example}: {message}".format(**row) for row in rows if row["message"]]
    summary = say("test.summary", **counts) if rows else say("test.none")
    return report(ctx, {**counts, "examples": rows}, [*(escape_controls(line, keep="\n") for line in lines), summary])


def _with_absolute_paths(options: dict[str, Any], engine: Engine) -> dict[str, Any]:
    """Make paths absolute, since the examples run in another folder."""
    paths = (name for name in options if type_of(engine.tree.all_options.by_name[name]).is_path)
    return options | {name: os.path.abspath(options[name]) for name in paths}


@contextmanager
def _temporary_home() -> Iterator[None]:
    """Use a temporary folder as the current and home folder, to protect the user's real data."""
    before = dict(os.environ)
    with TemporaryDirectory(prefix="cmdloom-test-", ignore_cleanup_errors=True) as folder, chdir(folder):
        os.environ.update(dict.fromkeys(_HOME_ENV, folder))
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def _skip_reason(engine: Engine, example: Example, options: dict[str, Any]) -> Message | None:
    """Why the example should run only with `--yes`."""
    with suppress(UsageError):
        node = engine.tree.parse_line(example.line).node
        command = node.command
        if command and command.severity == DESTRUCTIVE:
            return Message("test.skipped")
        shared = [option for option in node.shared.parameters if option.name not in options]
        for option in (*shared, *parameters_of(command)) if command and not command.read_only else ():
            if type_of(option.items or option).is_path and ENVIRONMENT.has(option):
                return Message("test.skipped_for_variable", name=variables_of(option)[0])
    return None


def _run_example(ctx: Context, engine: Engine, example: Example, options: dict[str, Any]) -> tuple[str, Message | None]:
    """Its outcome and the reason. Examples are written in the project's default language, so they run in it."""
    says_yes = bool(ctx.options.get("yes"))
    if not says_yes and (skip_reason := _skip_reason(engine, example, options)):
        return "skipped", skip_reason
    caller = Caller(
        languages=engine.languages,
        language=engine.languages.default,
        options=options,
        config=configuration_for(engine, options),
        confirm=lambda question, state, default: says_yes,
        agent=agent_for(engine, engine.tree.global_values(options)),
        watch=lambda state: ctx.on_cancel(state.cancel),
    )
    state = engine.execute(example.line, caller)
    state.wait()
    engine.runs.wait_until_idle(caller)
    reason = _failure(example, state)
    return ("failed", Message("test.failed", reason=reason)) if reason else ("passed", None)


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
    if state.form and state.form.returns and (mismatch := result_mismatch(result, state.form.returns)):
        return Message("test.against_returns", reason=mismatch)
    if not same(result, expected := plain_data(example.result), roughly=True):
        return Message("test.other_result", expected=echo(expected), result=echo(result))
    return None

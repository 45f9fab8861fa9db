"""Details of the current call that `ctx` does not expose to applications."""

from typing import Any

from cmdloom.cli.output import is_for_program
from cmdloom.i18n.translator import Translator
from cmdloom.running.context import Context, execution_of
from cmdloom.running.engine import Engine, engine_of
from cmdloom.storage.folders import OWN_PROJECT


def is_builtin(ctx: Context) -> bool:
    return engine_of(ctx).modules.folder != OWN_PROJECT


def program_name(ctx: Context) -> str:
    return execution_of(ctx).caller.program or engine_of(ctx).name


def inherited_options(ctx: Context, engine: Engine) -> dict[str, Any]:
    """The options of this call that also apply to `engine`: all for a builtin, otherwise the global ones."""
    given = execution_of(ctx).caller.options or {}
    if engine is engine_of(ctx):
        return dict(given)
    settings = engine_of(ctx).tree.global_values(given)
    return {name: value for name, value in settings.items() if name in engine.tree.globals}


def asked_language(ctx: Context) -> str | None:
    """The value of `--lang`; the project may have this language even if the executable does not."""
    return execution_of(ctx).caller.language


def translator(ctx: Context) -> Translator:
    return execution_of(ctx).caller.say


def wants_data(ctx: Context) -> bool:
    """Whether the result is for a program: it has another format than text, or a query."""
    return is_for_program(engine_of(ctx).tree.global_values(execution_of(ctx).caller.options or {}))


def report(ctx: Context, data: object, lines: list[str]) -> object:
    """A command's result: lines for a person, or data for a program."""
    return data if wants_data(ctx) else "\n".join(lines) or None


def report_nothing(ctx: Context) -> None:
    """Print no result, not even JSON `null`; for a command that only runs other commands."""
    execution_of(ctx).state.streamed = True

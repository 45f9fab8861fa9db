"""The call that one of the executable's handlers is answering, beyond what `ctx` shows to any application."""

from typing import Any

from cmdloom.i18n.translator import OWN_PROJECT, Translator
from cmdloom.running.context import Context
from cmdloom.running.engine import Engine


def own_engine(ctx: Context) -> Engine:
    """The application that has this command: the executable, or one that offers it as a builtin."""
    return ctx._execution.engine


def is_builtin(ctx: Context) -> bool:
    return own_engine(ctx).modules.root != OWN_PROJECT.resolve()


def program_name(ctx: Context) -> str:
    return ctx._execution.caller.program or own_engine(ctx).name


def inherited_options(ctx: Context, engine: Engine) -> dict[str, Any]:
    """Those of this call's options that hold for `engine` too: all for a builtin, and else the global ones."""
    given = ctx._execution.caller.options or {}
    if engine is own_engine(ctx):
        return dict(given)
    settings = own_engine(ctx).options.settings(given)
    return {name: value for name, value in settings.items() if name in engine.options.globals}


def asked_language(ctx: Context) -> str | None:
    """What `--lang` says, which the project may have even where the executable has not."""
    return ctx._execution.caller.language


def translator(ctx: Context) -> Translator:
    return ctx._execution.caller.say


def report(ctx: Context, data: object, lines: list[str]) -> object:
    """A command's result: lines for a person, or data under `--output json` and `--output yaml`."""
    return data if ctx.options.get("output") in ("json", "yaml") else "\n".join(lines) or None


def report_nothing(ctx: Context) -> None:
    """For a command whose output is that of the commands it runs: it adds none, not even `null` as JSON."""
    ctx._state.streamed = True

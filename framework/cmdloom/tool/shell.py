"""`cmdloom shell`, which is also the builtin of that name."""

from collections.abc import Mapping, Sequence
from typing import Any

from cmdloom.cli.call import global_settings
from cmdloom.cli.shell.loop import run_shell
from cmdloom.cli.shell.session import Session
from cmdloom.cli.terminal import Terminal
from cmdloom.model.errors import UsageError
from cmdloom.runtime.context import Context
from cmdloom.runtime.dispatch import Arguments, Attempt, explain_misfit
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.secrets import Secrets
from cmdloom.tool.projects import asked_language, sound_project


def shell(ctx: Context, settings: list[str] | None) -> None:
    """The options that the shell was started with hold for each of its lines."""
    outer, engine = ctx._execution, sound_project(ctx)
    is_builtin = engine is outer.engine
    inherited = dict(outer.caller.options or {})
    if not is_builtin:
        given = global_settings(outer.engine, inherited)
        inherited = {name: value for name, value in given.items() if name in engine.options.globals}
    options = inherited | _read(settings or (), engine)
    session = Session(engine, options, global_settings(engine, options).get("lang") or asked_language(ctx))
    engine.refuse(engine.bind_all(), session.language)
    engine.plugins.warn(session.language)
    session.options = _answers(engine, ctx.options if is_builtin else _checked(session)) | options
    ctx.set_exit_code(run_shell(session))
    ctx._state.streamed = True  # The lines have written their results; this command has none to add.


def _read(words: Sequence[str], engine: Engine) -> dict[str, Any]:
    attempt = Attempt(engine.options.plan, Arguments(words=words))
    if attempt.misplaced or attempt.refusals or attempt.surplus:
        raise UsageError(explain_misfit([attempt]))
    return attempt.given


def _checked(session: Session) -> Mapping[str, Any]:
    """A wrong or missing option is refused now, since no line could mend it."""
    caller = session.caller()
    caller.person = Terminal(caller, says_yes=False, has_stdin=False)
    return session.engine.options.read(caller, Secrets())


def _answers(engine: Engine, values: Mapping[str, Any]) -> dict[str, Any]:
    """What a person may have been asked for, so that no line asks again. A converted value can't be given back."""
    asked = (option for option in engine.options.own if (option.prompt or option.secret) and not option.convert)
    return {option.name: values[option.name] for option in asked}

"""`cmdloom run` and `shell`: running a project's commands from inside one of the executable's."""

from collections.abc import Mapping, Sequence
from typing import Any

from cmdloom.runtime.calls import Caller, configuration_for
from cmdloom.runtime.context import Context, execution_of
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.masking import Secrets
from cmdloom.runtime.matching import match_words, sources_for
from cmdloom.runtime.mismatch import explain_mismatch
from cmdloom.runtime.preparing import option_matches, resolve_options
from cmdloom.runtime.resolver import ArgumentResolver
from cmdloom.terminal.bar.loop import run_shell
from cmdloom.terminal.bar.session import Session
from cmdloom.terminal.commandline import CommandLine, is_process_call
from cmdloom.terminal.console import Terminal
from cmdloom.terminal.output import is_for_program
from cmdloom.terminal.wire import diverted_output, output_for_session, release_output
from cmdloom.tools import projects


def run(ctx: Context, *words: str) -> None:
    """Global options before `run` also apply to the project."""
    engine, problems = projects.load_project(ctx)
    inherited = projects.inherited_options(ctx, engine)
    release_output()
    line = CommandLine(
        engine=engine, program=engine.name, problems=problems, defers_original=True, from_shell=is_process_call(words)
    )
    ctx.set_exit_code(line.run(words, inherited))
    projects.report_nothing(ctx)


def shell(ctx: Context, settings: list[str] | None) -> None:
    """The shell's start-up options apply to every line."""
    session = Session(*host(ctx, settings))
    if is_for_program(session.engine.tree.global_values(session.options)):
        with output_for_session() as session.reserved:
            ctx.set_exit_code(run_shell(session))
    else:
        release_output()
        ctx.set_exit_code(run_shell(session))
    projects.report_nothing(ctx)


def host(
    ctx: Context, settings: Sequence[str] | None, will_call: bool = True, for_model: bool = False
) -> tuple[Engine, dict[str, Any], str | None]:
    """The application with every suite bound, and the options and language for all its calls.

    `settings` are the application's options, as words. They are validated now, since no call can fix them.
    """
    engine = projects.valid_project(ctx)
    options = projects.options_for(ctx, engine, read_settings(settings or (), engine), is_strict=will_call)[0]
    language = engine.tree.global_values(options).get("lang") or projects.asked_language(ctx)
    with diverted_output():  # What a module prints on import is no command's result.
        engine.raise_problems(engine.bind_all(), language)
    engine.plugins.warn(language)
    if not projects.is_builtin(ctx):
        engine.languages.warn_if_unknown(language)
    call = execution_of(ctx).call if projects.is_builtin(ctx) else None
    if will_call and call:
        options = _prompted_values(engine, call.options, call.option_origins) | options
    # A builtin's own call has resolved them, but with the project's file, which a model's calls ignore.
    if will_call and (call is None or (for_model and "config" in call.option_origins.values())):
        options = _prompted_values(engine, *_resolved_options(engine, options, language, for_model)) | options
    return engine, options, language


def read_settings(words: Sequence[str], engine: Engine) -> dict[str, Any]:
    match = match_words(engine.tree.all_options, words)
    if match.misplaced or match.errors or match.surplus:
        raise UsageError(explain_mismatch([match]))
    return match.given


def _resolved_options(
    engine: Engine, options: Mapping[str, Any], language: str | None, for_model: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    """Validated, but without calling any of the project's functions."""
    sources = sources_for(Terminal(engine.languages.choose(language), says_yes=False, has_stdin=False))
    config = configuration_for(engine, options, for_model)
    caller = Caller(languages=engine.languages, language=language, options=options, sources=sources, config=config)
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    matches = option_matches(engine.tree, engine.tree.root, caller, None)
    resolve_options([(None, match) for _, match in matches], ArgumentResolver(Secrets()), values, origins, lambda: None)
    return values, origins


def _prompted_values(engine: Engine, values: Mapping[str, Any], origins: Mapping[str, str]) -> dict[str, Any]:
    """The options that may prompt, so that no call prompts again. A converted value can't be passed again."""
    asked = (option for option in engine.manifest.options if (option.prompt or option.secret) and not option.convert)
    return {option.name: values[option.name] for option in asked if origins.get(option.name) not in ("config", "env")}

"""Running a project's commands from inside one of the executable's, or from a builtin."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cmdloom.cli.terminal import Terminal
from cmdloom.cli.wire import diverted_output
from cmdloom.executable.invocation import asked_language, inherited_options, is_builtin
from cmdloom.executable.projects import valid_project
from cmdloom.model.errors import UsageError
from cmdloom.parsing.matching import match_words
from cmdloom.parsing.mismatch import explain_mismatch
from cmdloom.parsing.resolver import ArgumentResolver
from cmdloom.parsing.secrets import Secrets
from cmdloom.parsing.sources import sources_for
from cmdloom.running.caller import Caller, configuration_for
from cmdloom.running.context import Context, execution_of
from cmdloom.running.engine import Engine
from cmdloom.running.options import option_matches


class HostedApp(NamedTuple):
    """An application with every suite bound, and the settings for all its calls."""

    engine: Engine
    options: dict[str, Any]
    language: str | None


def host(ctx: Context, settings: Sequence[str] | None, will_call: bool = True, for_model: bool = False) -> HostedApp:
    """`settings` are the application's options, as words. They are validated now, since no call can fix them."""
    engine = valid_project(ctx)
    options = inherited_options(ctx, engine) | read_settings(settings or (), engine)
    language = engine.tree.global_values(options).get("lang") or asked_language(ctx)
    with diverted_output():  # What a module prints on import is no command's result.
        engine.raise_problems(engine.bind_all(), language)
    engine.plugins.warn(language)
    if not is_builtin(ctx):
        engine.languages.warn_if_unknown(language)
    call = execution_of(ctx).call if is_builtin(ctx) else None
    if will_call and call:
        options = _prompted_values(engine, call.options, call.option_origins) | options
    # A builtin's own call has resolved them, but with the project's file, which a model's calls ignore.
    if will_call and (call is None or (for_model and "config" in call.option_origins.values())):
        options = _prompted_values(engine, *_resolved_options(engine, options, language, for_model)) | options
    return HostedApp(engine, options, language)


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
    for _, match in option_matches(engine.tree, engine.tree.root, caller, None):
        if not match.fits:
            raise UsageError(explain_mismatch([match]))
        ArgumentResolver(Secrets()).resolve(match, values, origins)
    return values, origins


def _prompted_values(engine: Engine, values: Mapping[str, Any], origins: Mapping[str, str]) -> dict[str, Any]:
    """The options that may prompt, so that no call prompts again. A converted value can't be passed again."""
    asked = (option for option in engine.manifest.options if (option.prompt or option.secret) and not option.convert)
    return {option.name: values[option.name] for option in asked if origins.get(option.name) != "config"}

"""Running a project's commands from inside one of the executable's, or from a builtin."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cmdloom.cli.terminal import Terminal
from cmdloom.executable.invocation import asked_language, inherited_options, is_builtin
from cmdloom.executable.projects import valid_project
from cmdloom.model.errors import UsageError
from cmdloom.parsing.matching import match_words
from cmdloom.parsing.mismatch import explain_mismatch
from cmdloom.parsing.secrets import Secrets
from cmdloom.parsing.sources import sources_for
from cmdloom.running.calls import Caller
from cmdloom.running.context import Context
from cmdloom.running.engine import Engine
from cmdloom.running.preparing import resolve_options


class HostedApp(NamedTuple):
    """An application with every suite bound, and what holds for each call of it."""

    engine: Engine
    options: dict[str, Any]
    language: str | None


def host(ctx: Context, settings: Sequence[str] | None, will_call: bool = True) -> HostedApp:
    """`settings` are the application's options, as words. A wrong one is refused now, since no call could mend it."""
    engine = valid_project(ctx)
    options = inherited_options(ctx, engine) | read_settings(settings or (), engine)
    language = engine.tree.global_values(options).get("lang") or asked_language(ctx)
    engine.raise_problems(engine.bind_all(), language)
    engine.plugins.warn(language)
    if will_call:
        options = _answers(engine, ctx.options if is_builtin(ctx) else _checked(engine, options, language)) | options
    return HostedApp(engine, options, language)


def read_settings(words: Sequence[str], engine: Engine) -> dict[str, Any]:
    match = match_words(engine.tree.root.shared, words)
    if match.misplaced or match.errors or match.surplus:
        raise UsageError(explain_mismatch([match]))
    return match.given


def _checked(engine: Engine, options: Mapping[str, Any], language: str | None) -> Mapping[str, Any]:
    sources = sources_for(Terminal(engine.languages.choose(language), says_yes=False, has_stdin=False))
    caller = Caller(languages=engine.languages, language=language, options=options, sources=sources)
    return resolve_options(engine.tree, engine.tree.root, caller, Secrets())[0]


def _answers(engine: Engine, values: Mapping[str, Any]) -> dict[str, Any]:
    """What a person may have been asked for, so that no call asks again. A converted value can't be given back."""
    asked = (option for option in engine.manifest.options if (option.prompt or option.secret) and not option.convert)
    return {option.name: values[option.name] for option in asked}

"""Calling a parameter's `complete` function."""

import io
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from types import CoroutineType
from typing import Any

from cmdloom.runtime.binding import with_context
from cmdloom.runtime.calls import Caller, PreparedCall
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.masking import Secrets
from cmdloom.runtime.matching import DEFAULT, ENVIRONMENT, FormMatch, Sources, ValueSource, as_words, match_words
from cmdloom.runtime.model import Parameter, holds_secret, replace
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.preparing import context_for, option_matches, resolve_options, scope_for, sources_of_command
from cmdloom.runtime.resolver import ArgumentResolver
from cmdloom.runtime.tokens import SignatureIndex
from cmdloom.runtime.types import InvalidValue, as_text, check_limits_throughout

_MAX_OFFERED = 5000
_MAX_READ = 200_000  # A generator may be infinite.


def call_completer(
    engine: Engine, caller: Caller, parsed: ParsedCall, parameter: Parameter, reference: str, prefix: str
) -> list[tuple[str, str]]:
    """Each completion of `prefix` with its description. A failure gives none, since Tab can't show errors."""
    engine.before_user_code()
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), ExitStack() as stack:
            groups = (each for each in parsed.node.groups if _declares(each.group.options, parameter))
            function = (next(groups, None) or parsed.node.suite).functions.find(reference, (1, 1))

            def context() -> Any:
                return stack.enter_context(unfinished_context(engine, caller, parsed))

            return _matching(with_context(function)(context, prefix), prefix) if function else []
    except (Exception, SystemExit):
        return []


def _declares(options: Iterable[Parameter], parameter: Parameter) -> bool:
    return any(parameter is own or parameter.name.startswith(f"{own.name}.") for own in options)


@dataclass
class _Answered(ValueSource):
    answers: Mapping[str, str]
    origin = "prompt"

    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        answer = self.answers.get(parameter.name) if parameter.prompt or parameter.secret else None
        return (parameter.name, as_words(answer, parameter)) if answer else None


def with_answers(caller: Caller, answers: Mapping[str, str]) -> Caller:
    """For a prompt's menu: the function's `ctx` has the earlier answers, and asks nothing itself."""
    return replace(caller, sources=Sources((ENVIRONMENT, _Answered(answers))))


def unfinished_context(engine: Engine, caller: Caller, parsed: ParsedCall) -> AbstractContextManager[Context]:
    """The `ctx` of a call with the arguments typed so far. The others come from their usual sources."""
    node, catalogs = parsed.node, (parsed.node.suite or engine.languages).catalogs
    sources = caller.sources
    with suppress(UsageError):  # A configuration file may be broken.
        sources = sources_of_command(caller, node, node.signatures) if node.command else sources
    matches = parsed.matches(sources)
    match = max(matches or [match_words(SignatureIndex(None), ())], key=lambda each: len(each.values))
    options: dict[str, Any] = {}
    origins: dict[str, str] = {}
    values, value_origins = _so_far(match)
    call = PreparedCall(
        signature=match.signature,
        arguments=values,
        origins=value_origins,
        options=options,
        option_origins=origins,
        groups=node.groups,
        catalogs=catalogs,
    )
    with context_for(engine, engine.runs, caller, call) as ctx:
        for pair in option_matches(engine.tree, node, caller, parsed):
            try:
                resolve_options([pair], ArgumentResolver(Secrets()), options, origins, lambda: ctx)
            except UsageError:  # A required one may be yet to come.
                options |= _so_far(pair[1])[0]
    scope = scope_for(node, caller, lambda: options, lambda: ctx)
    return context_for(engine, engine.runs, caller, replace(call, scope=scope))


def _so_far(match: FormMatch) -> tuple[dict[str, Any], dict[str, str]]:
    """The values, and the origins of those that were not typed. Of those, a secret or invalid one is left out."""
    values, origins = dict(match.values), {}
    for parameter in (each for each in match.signature.parameters if each.name not in match.values):
        values[parameter.name], origins[parameter.name] = parameter.default, DEFAULT.origin
        source = next((each for each in match.sources.ordered if each.peek(parameter)), None)
        if source and not holds_secret(parameter):
            with suppress(InvalidValue):
                values[parameter.name] = source.supply(parameter, check_limits_throughout)
                origins[parameter.name] = source.origin
    return values, origins


def _matching(found: Any, prefix: str) -> list[tuple[str, str]]:
    """A function gives values, pairs of a value and its description, or a mapping of the two."""
    if isinstance(found, CoroutineType):
        import asyncio

        found = asyncio.run(found)
    if found is None:
        return []
    items: Iterable[Any] = found.items() if isinstance(found, Mapping) else [found] if isinstance(found, str) else found
    pairs = map(_pair, islice(items, _MAX_READ))
    return list(islice((pair for pair in pairs if pair[0].startswith(prefix)), _MAX_OFFERED))


def _pair(item: Any) -> tuple[str, str]:
    value, description = item if isinstance(item, tuple | list) else (item, None)
    return as_text(value.value if isinstance(value, Enum) else value), str(description or "")

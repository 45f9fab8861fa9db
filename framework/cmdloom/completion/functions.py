"""Calling a parameter's `complete` function."""

import io
from collections.abc import Iterable, Mapping
from contextlib import redirect_stderr, redirect_stdout
from enum import Enum
from itertools import islice
from types import CoroutineType
from typing import Any

from cmdloom.binding.inspection import function_parameters
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Parameter
from cmdloom.parsing.matching import Arguments, FormMatch, match_words
from cmdloom.parsing.parser import ParsedCall
from cmdloom.parsing.secrets import Secrets
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.running.calls import Caller, PreparedCall
from cmdloom.running.engine import Engine
from cmdloom.running.preparing import resolve_options, scope_for
from cmdloom.types.values import as_text

_MAX_OFFERED = 5000
_MAX_READ = 200_000  # A generator may be infinite.


def call_completer(
    engine: Engine, caller: Caller, parsed: ParsedCall, parameter: Parameter, prefix: str
) -> list[tuple[str, str]]:
    """Each completion of `prefix` with its description. Errors give none, since Tab can't report them."""
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            reference = parameter.complete or (parameter.items and parameter.items.complete) or ""
            groups = (each for each in parsed.node.groups if any(parameter is own for own in each.group.options))
            owner = next(groups, None) or engine.index.suite_of(parsed.node.name)
            function = owner.functions.find(reference, (1, 1))
            if function is None:
                return []
            names = list(function_parameters(function))
            if "ctx" not in names:
                return _matching(function(prefix), prefix)
            with engine.context_for(unfinished_call(engine, caller, parsed)) as ctx:
                return _matching(function(ctx, prefix) if names[0] == "ctx" else function(prefix, ctx=ctx), prefix)
    except (Exception, SystemExit):
        return []


def unfinished_call(engine: Engine, caller: Caller, parsed: ParsedCall) -> PreparedCall:
    """A call with the arguments that have been typed so far, and defaults for the others."""
    tree, node = engine.tree, parsed.node
    match = max(parsed.matches() or [match_words(SignatureIndex(None), ())], key=lambda each: len(each.values))
    try:
        options, origins = resolve_options(node, caller, Secrets(), engine.edition)
    except UsageError:  # A required option may not be typed yet.
        options, origins = _partial_values(FormMatch(node.shared, Arguments(named=caller.options or {})))
    arguments, argument_origins = _partial_values(match)
    scope = scope_for(node, caller, options)
    catalogs = (tree.index.suite_of(node.name) if node.command else engine.languages).catalogs
    return PreparedCall(
        caller,
        None,
        match.signature,
        arguments,
        (),
        argument_origins,
        options,
        origins,
        scope,
        catalogs,
        engine.edition,
    )


def _partial_values(match: FormMatch) -> tuple[dict[str, Any], dict[str, str]]:
    defaults = {parameter.name: parameter.default for parameter in match.signature.parameters}
    return defaults | match.values, dict.fromkeys(match.values, match.origin)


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

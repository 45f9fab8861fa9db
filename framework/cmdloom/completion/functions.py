"""Calling a parameter's `complete` function."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from enum import Enum
from itertools import islice
from types import CoroutineType, MappingProxyType
from typing import Any

from cmdloom.binding.handlers import Binding
from cmdloom.binding.inspection import function_parameters
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Command, Form, with_parts
from cmdloom.parsing.matching import Arguments, FormMatch
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.running.calls import Caller
from cmdloom.running.context import Context
from cmdloom.running.engine import Engine
from cmdloom.running.execution import Execution
from cmdloom.running.scope import Scope
from cmdloom.running.state import RunState
from cmdloom.types.values import as_text

_MOST_OFFERED = 5000
_MOST_READ = 200_000  # A generator may have no end.


def call_completer(
    engine: Engine, caller: Caller, command: Command | None, words: Sequence[str], reference: str, prefix: str
) -> list[tuple[str, str]]:
    """Each completion of `prefix` and its description. A failure gives none: Tab has no place to report one."""
    try:
        functions = engine.registry.index.suite_of(command.name).functions if command else engine.options.functions
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            function = functions.find(reference, (1, 1))
            if function is None:
                return []
            names = list(function_parameters(function))
            if "ctx" not in names:
                return _matching(function(prefix), prefix)
            with unfinished_context(engine, caller, command, words) as ctx:
                return _matching(function(ctx, prefix) if names[0] == "ctx" else function(prefix, ctx=ctx), prefix)
    except (Exception, SystemExit):
        return []


@contextmanager
def unfinished_context(
    engine: Engine, caller: Caller, command: Command | None = None, words: Sequence[str] = ()
) -> Iterator[Context]:
    """The `ctx` of a call that is still being typed. It asks nobody anything."""
    execution = Execution(engine, Caller(engine.languages, caller.language, caller.options, caller.scope), RunState())
    forms = command.forms if command else (Form(handler=""),)
    matches = [FormMatch(SignatureIndex(form.signature), Arguments(words=words)) for form in forms]
    match = max(matches, key=lambda each: len(each.values))
    execution.binding = Binding(forms[matches.index(match)], lambda: None, {})
    execution.arguments, execution.rest = _so_far(match), ()
    execution.catalogs = (engine.registry.index.suite_of(command.name) if command else engine.languages).catalogs
    execution.options = _options(execution)
    scope = Scope(lambda: _opened_scope(engine, execution.options))
    if engine.manifest.scope and caller.scope is None:
        execution.scope = scope
    scope.hold()
    try:
        yield Context(execution)
    finally:
        scope.release()


def _so_far(match: FormMatch) -> dict[str, Any]:
    return {parameter.name: parameter.default for parameter in match.signature.parameters} | match.values


def _options(execution: Execution) -> Mapping[str, Any]:
    options, caller = execution.engine.options, execution.caller
    if any(part.convert for option in options.own for part in with_parts(option)):
        options.bind()
    try:
        return options.read(caller, execution.state.secrets)
    except UsageError:  # A required one may be yet to come.
        return MappingProxyType(_so_far(FormMatch(options.signature, Arguments(named=caller.options or {}))))


@contextmanager
def _opened_scope(engine: Engine, options: Mapping[str, Any]) -> Iterator[Any]:
    """The scope's module is imported only for a function that asks for the scope."""
    engine.raise_problems(engine.options.bind())
    scope = engine.options.scope(options)
    assert scope is not None
    scope.hold()
    try:
        yield scope.get()
    finally:
        scope.release()


def _matching(found: Any, prefix: str) -> list[tuple[str, str]]:
    """A function gives values, pairs of a value and its description, or a mapping of the two."""
    if isinstance(found, CoroutineType):
        import asyncio

        found = asyncio.run(found)
    if found is None:
        return []
    items: Iterable[Any] = found.items() if isinstance(found, Mapping) else [found] if isinstance(found, str) else found
    pairs = map(_pair, islice(items, _MOST_READ))
    return list(islice((pair for pair in pairs if pair[0].startswith(prefix)), _MOST_OFFERED))


def _pair(item: Any) -> tuple[str, str]:
    value, description = item if isinstance(item, tuple | list) else (item, None)
    return as_text(value.value if isinstance(value, Enum) else value), str(description or "")

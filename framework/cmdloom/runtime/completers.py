"""Calling a parameter's `complete` function."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from enum import Enum
from itertools import islice
from types import CoroutineType, MappingProxyType
from typing import Any

from cmdloom.model.errors import UsageError
from cmdloom.model.records import Command, Form, with_parts
from cmdloom.model.values import as_text
from cmdloom.runtime.binding import Binding
from cmdloom.runtime.caller import Caller
from cmdloom.runtime.context import Context
from cmdloom.runtime.dispatch import Arguments, Attempt
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.execution import Execution
from cmdloom.runtime.plans import Plan
from cmdloom.runtime.scope import Scope
from cmdloom.runtime.signatures import slots_of
from cmdloom.runtime.state import RunState

_MOST_OFFERED = 5000
_MOST_READ = 200_000  # A generator may have no end.


def call_completer(
    engine: Engine, caller: Caller, command: Command | None, words: Sequence[str], reference: str, prefix: str
) -> list[tuple[str, str]]:
    """Each completion of `prefix` and its description. A failure gives none: Tab has no place to report one."""
    try:
        functions = engine.registry.directory.member_of(command.name).functions if command else engine.options.functions
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            function = functions.find(reference, (1, 1))
            if function is None:
                return []
            names = list(slots_of(function))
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
    attempts = [Attempt(Plan(form.signature), Arguments(words=words)) for form in forms]
    attempt = max(attempts, key=lambda each: len(each.values))
    execution.binding = Binding(forms[attempts.index(attempt)], lambda: None, {})
    execution.arguments, execution.rest = _so_far(attempt), ()
    execution.catalogs = (engine.registry.directory.member_of(command.name) if command else engine.languages).catalogs
    execution.options = _options(execution)
    scope = Scope(lambda: _opened_scope(engine, execution.options))
    if engine.manifest.scope and caller.scope is None:
        execution.scope = scope
    scope.hold()
    try:
        yield Context(execution)
    finally:
        scope.release()


def _so_far(attempt: Attempt) -> dict[str, Any]:
    return {parameter.name: parameter.default for parameter in attempt.plan.parameters} | attempt.values


def _options(execution: Execution) -> Mapping[str, Any]:
    options, caller = execution.engine.options, execution.caller
    if any(part.convert for option in options.own for part in with_parts(option)):
        options.bind()
    try:
        return options.read(caller, execution.state.secrets)
    except UsageError:  # A required one may be yet to come.
        return MappingProxyType(_so_far(Attempt(options.plan, Arguments(named=caller.options or {}))))


@contextmanager
def _opened_scope(engine: Engine, options: Mapping[str, Any]) -> Iterator[Any]:
    """The scope's module is imported only for a function that asks for the scope."""
    engine.refuse(engine.options.bind())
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

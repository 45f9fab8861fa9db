"""Calling a parameter's `complete` function."""

import inspect
import io
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import islice
from typing import Any

from cmdloom.model.records import Command, Form
from cmdloom.model.values import as_text
from cmdloom.runtime.binding import Binding
from cmdloom.runtime.caller import Caller
from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.execution import Execution
from cmdloom.runtime.functions import Function
from cmdloom.runtime.registry import Member
from cmdloom.runtime.state import RunState

_MOST_COMPLETIONS = 5000


def call_completer(
    engine: Engine, caller: Caller, command: Command | None, reference: str, prefix: str
) -> list[tuple[str, str]]:
    """Each completion and its description. A failure gives none: Tab has no place to report one."""
    member = engine.registry.directory.member_of(command.name) if command else None
    try:
        with redirect_stdout(io.StringIO()):
            function = (member.functions if member else engine.options.functions).find(reference, (1, 1))
            if function is None:
                return []
            if "ctx" not in inspect.signature(function).parameters:
                return _pairs(function(prefix))
            return _with_context(engine, replace(caller, person=None, confirm=None), member, function, prefix)
    except (Exception, SystemExit):
        return []


def _with_context(
    engine: Engine, caller: Caller, member: Member | None, function: Function, prefix: str
) -> list[tuple[str, str]]:
    execution = Execution(engine, caller, RunState())
    execution.binding = Binding(Form(handler="", signature=()), function, {})
    execution.arguments, execution.rest = {}, ()
    execution.catalogs = member.catalogs if member else engine.languages.catalogs
    engine.options.bind()
    execution.options = engine.options.read(caller, execution.state.secrets)
    execution.scope = scope = engine.options.scope(execution.options)
    name = next(name for name in inspect.signature(function).parameters if name != "ctx")
    if scope:
        scope.hold()
    try:
        return _pairs(function(ctx=Context(execution), **{name: prefix}))
    finally:
        if scope:
            scope.release()


def _pairs(found: Iterable[Any] | None) -> list[tuple[str, str]]:
    """A function gives values, pairs of a value and its description, or a mapping of the two."""
    items = islice(found.items() if isinstance(found, Mapping) else found or (), _MOST_COMPLETIONS)
    pairs = (item if isinstance(item, tuple) else (item, "") for item in items)
    return [(as_text(value), str(description or "")) for value, description in pairs]

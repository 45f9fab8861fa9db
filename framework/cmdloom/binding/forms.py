"""Binding forms to the functions that implement them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Any

from cmdloom.binding.annotations import as_member, enum_in, evaluated, may_be_member
from cmdloom.binding.functions import Function, Functions
from cmdloom.binding.inspection import (
    KEYWORD_ONLY,
    POSITIONAL_ONLY,
    POSITIONAL_OR_KEYWORD,
    VAR_KEYWORD,
    VAR_POSITIONAL,
    FunctionParameter,
    function_parameters,
    is_async,
    signature_of,
)
from cmdloom.i18n.messages import Message, did_you_mean, nearest, quoted
from cmdloom.model.records import Command, Form, Parameter, Suite, is_incomplete, place_of, python_name, with_parts
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.types.base import is_mapping

_BY_NAME = (POSITIONAL_OR_KEYWORD, KEYWORD_ONLY)


class Binding:
    """A form, its handler, and how arguments are handed to it."""

    begin: Callable[[Any], None] | None = None
    """Called with the run's `Execution` just before the handler, to fill its `supplied`."""

    is_wrapped = False
    """The original program runs in the handler's place, and opens its own files."""

    def __init__(
        self, form: Form, function: Function, helpers: Mapping[str, Function], supplied: Sequence[Parameter] = ()
    ) -> None:
        """`supplied` are arguments that come from `begin`, and not from the call."""
        self.form = form
        self.parameters = (*(form.signature or ()), *supplied)
        self.function = function
        self.helpers = helpers
        self.slots = function_parameters(function)
        kinds = {slot.kind for slot in self.slots.values()}
        self.takes_ctx = "ctx" in self.slots
        self.reads_ctx = list(self.slots) == ["ctx"]
        """It may read all arguments from `ctx`. Any other handler that lacks one has probably forgotten it."""
        self.takes_rest = VAR_POSITIONAL in kinds
        self._takes_any_name = VAR_KEYWORD in kinds
        self.ctx_leads = self.takes_ctx and next(iter(self.slots)) == "ctx" and self.slots["ctx"].kind < VAR_POSITIONAL

    # A run binds every command of its suite, but needs these for only one.
    @cached_property
    def signature(self) -> SignatureIndex:
        refuses_arguments = self.form.signature is None and not (self.takes_rest or self.reads_ctx)
        return SignatureIndex(() if refuses_arguments else self.form.signature)

    @cached_property
    def _passed(self) -> dict[str, str]:
        return {p.name: python_name(p.name) for p in self.parameters if self.accepts(p.name)}

    @cached_property
    def _enums(self) -> dict[str, tuple[type[Enum], bool]]:
        return {
            p.name: (enum, is_mapping(p))
            for p in self.parameters
            if p.name in self._passed and may_be_member(p) and (enum := enum_in(self.annotation(p.name), is_mapping(p)))
        }

    @cached_property
    def _is_direct(self) -> bool:
        takes_all = list(self._passed.values()) == [parameter.name for parameter in self.parameters]
        return takes_all and not (self._enums or self.takes_ctx or self.takes_rest)

    def accepts(self, name: str) -> bool:
        slot = self.slots.get(python_name(name))
        return self._takes_any_name or (slot is not None and slot.kind in _BY_NAME)

    def annotation(self, name: str) -> Any:
        slot = self.slots.get(python_name(name))
        return evaluated(slot.annotation, self.function) if slot else Any

    def result_annotation(self) -> Any:
        import inspect

        try:
            annotation = signature_of(self.function).return_annotation
        except (TypeError, ValueError):
            return Any
        return Any if annotation is inspect.Signature.empty else evaluated(annotation, self.function)

    def call(self, ctx: object, arguments: Mapping[str, Any], positional: Sequence[Any]) -> Any:
        if self._is_direct and not self.begin:
            return self.function(**arguments)
        keywords = {}
        for name, keyword in self._passed.items():
            keywords[keyword] = arguments[name]
        for name, (enum, of_mapping) in self._enums.items():
            keywords[self._passed[name]] = as_member(arguments[name], enum, name, of_mapping)
        rest = positional if self.takes_rest else ()
        if self.ctx_leads:
            return self.function(ctx, *rest, **keywords)
        if self.takes_ctx:
            keywords["ctx"] = ctx
        return self.function(*rest, **keywords)


Binder = Callable[[Command, Form, Functions], Binding | None]
"""Binds a form of a memory command or a flow, which the engine knows nothing about."""


def bind_suite(suite: Suite, functions: Functions, binder: Binder) -> dict[str, tuple[Binding, ...]]:
    """Each command's bindings. They are complete only if `functions.problems` is empty afterwards."""
    bound = {}
    for command in suite.commands:
        is_plain = not (command.uses_memory or command.flow or command.wrapped)
        bindings = (bind_form(f, functions) if is_plain else binder(command, f, functions) for f in command.forms)
        bound[command.name] = tuple(binding for binding in bindings if binding)
    return bound


def bind_form(
    form: Form, functions: Functions, may_omit: bool = False, supplied: Sequence[Parameter] = ()
) -> Binding | None:
    """With `may_omit`, the function may leave out unused parameters."""
    helpers = bind_helpers(form.signature or (), functions)
    function = functions.find(form.handler, place_of(form, "handler"))
    if function is None:
        return None
    binding = Binding(form, function, helpers, supplied)
    if not is_incomplete(form):
        _check_arguments(binding, functions, may_omit)
        if is_async(function) and not form.is_async:
            what = Message("bind.async_def", name=quoted(form.handler))
            functions.error(place_of(form, "handler"), what, Message("hint.async"))
    return binding


def bind_helpers(signature: Iterable[Parameter], functions: Functions) -> dict[str, Function]:
    """The functions that a signature's parameters name, by reference, each made by `with_context`."""
    found = {}
    for part in (part for parameter in signature for part in with_parts(parameter)):
        for field in ("convert", "complete", "default_from"):
            reference = getattr(part, field)
            if reference and (function := functions.find(reference, place := place_of(part, field))):
                found[reference] = with_context(function)
                slots = [slot for slot in function_parameters(function).values() if slot.name != "ctx"]
                if field == "default_from" and any(slot.required for slot in slots):
                    functions.error(place, Message("bind.no_argument", name=quoted(reference)))
                elif field != "default_from" and not _takes_one_value(slots):
                    functions.error(place, Message("bind.one_argument", name=quoted(reference)))
    return found


def with_context(function: Function) -> Function:
    """The function with one more first argument, which is called for a `ctx` if the function takes one."""
    names = list(function_parameters(function))
    if "ctx" not in names:
        return lambda context, *values: function(*values)
    if names[0] == "ctx" and function_parameters(function)["ctx"].kind < VAR_POSITIONAL:
        return lambda context, *values: function(context(), *values)
    return lambda context, *values: function(*values, ctx=context())


def _takes_one_value(slots: Sequence[FunctionParameter]) -> bool:
    return bool(slots) and slots[0].kind <= VAR_POSITIONAL and not any(slot.required for slot in slots[1:])


def _check_arguments(binding: Binding, functions: Functions, may_omit: bool) -> None:
    form, handler = binding.form, quoted(binding.form.handler)
    declared = {python_name(parameter.name): parameter for parameter in binding.parameters}
    needed = [name for name, slot in binding.slots.items() if slot.required and name != "ctx" and name not in declared]
    supplied = binding.parameters[len(form.signature or ()) :]
    optional = {python_name(parameter.name) for parameter in supplied if binding.takes_ctx}
    if binding.takes_ctx and not binding.ctx_leads and binding.slots["ctx"].kind == POSITIONAL_ONLY:
        what = Message("bind.positional_only", handler=handler, name=quoted("ctx"))
        functions.error(place_of(form, "handler"), what)
    for name, parameter in declared.items():
        slot = binding.slots.get(name)
        if slot and slot.kind == POSITIONAL_ONLY:
            functions.error(
                place_of(parameter, "name"),
                Message("bind.positional_only", handler=handler, name=quoted(name)),
            )
        elif not (binding.accepts(parameter.name) or binding.reads_ctx or may_omit or name in optional):
            # One misnamed parameter is one mistake, not a missing argument and a surplus one.
            twin = nearest(name, needed) or next(iter(needed), None)
            hint = Message("hint.handler_calls_it", name=quoted(needed.pop(needed.index(twin)))) if twin else None
            what = Message("bind.cannot_accept", handler=handler, name=quoted(name))
            functions.error(place_of(parameter, "name"), what, hint)
    for name in needed:
        hint = Message("hint.declare_signature") if form.signature is None else did_you_mean(name, declared)
        functions.error(place_of(form, "handler"), Message("bind.needs", handler=handler, name=quoted(name)), hint)

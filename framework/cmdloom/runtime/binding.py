"""Binding forms and groups to their functions: what a function takes, and handing it that."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from types import FunctionType, MethodType

from cmdloom.runtime import TYPE_CHECKING, Any, NamedTuple, model
from cmdloom.runtime.errors import Problem, SpecError
from cmdloom.runtime.matching import NO_NAMES
from cmdloom.runtime.messages import Message, did_you_mean, nearest, quoted
from cmdloom.runtime.model import Command, Form, Group, Manifest, Parameter, place_of, python_name
from cmdloom.runtime.modules import Function, Functions
from cmdloom.runtime.tokens import SignatureIndex

if TYPE_CHECKING:
    import inspect

# In the order of a signature, and with the values that `inspect` gives them.
POSITIONAL_ONLY, POSITIONAL_OR_KEYWORD, VAR_POSITIONAL, KEYWORD_ONLY, VAR_KEYWORD = range(5)
_HAS_ARGS, _HAS_KWARGS, _IS_ASYNC = 0x04, 0x08, 0x80 | 0x200


class Slot(NamedTuple):
    """A parameter of a function."""

    kind: int
    required: bool = False


def function_parameters(function: Function) -> dict[str, Slot]:
    """A plain function's are read from its code, since importing `inspect` would slow every start."""
    if plain := _plain(function):
        return dict(list(_of_code(plain))[isinstance(function, MethodType) :])
    try:
        found = signature_of(function).parameters.values()
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        return {"args": Slot(VAR_POSITIONAL), "kwargs": Slot(VAR_KEYWORD)}
    return {p.name: Slot(p.kind, p.default is p.empty and p.kind not in (VAR_POSITIONAL, VAR_KEYWORD)) for p in found}


def is_async(function: Function) -> bool:
    if plain := _plain(function):
        return bool(plain.__code__.co_flags & _IS_ASYNC)
    import inspect

    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _plain(function: object) -> FunctionType | None:
    """The function, or a method's function, unless a decorator set attributes on it."""
    inner = function.__func__ if isinstance(function, MethodType) else function
    if isinstance(inner, FunctionType) and not vars(inner) and (inner is function or inner.__code__.co_argcount):
        return inner
    return None


def _of_code(function: FunctionType) -> Iterator[tuple[str, Slot]]:
    code = function.__code__
    count, names = code.co_argcount, code.co_varnames
    variadic = iter(names[count + code.co_kwonlyargcount :])
    for index, name in enumerate(names[:count]):
        kind = POSITIONAL_ONLY if index < code.co_posonlyargcount else POSITIONAL_OR_KEYWORD
        yield name, Slot(kind, index < count - len(function.__defaults__ or ()))
    if code.co_flags & _HAS_ARGS:
        yield next(variadic), Slot(VAR_POSITIONAL)
    for name in names[count : count + code.co_kwonlyargcount]:
        yield name, Slot(KEYWORD_ONLY, name not in (function.__kwdefaults__ or ()))
    if code.co_flags & _HAS_KWARGS:
        yield next(variadic), Slot(VAR_KEYWORD)


def signature_of(function: Function) -> "inspect.Signature":
    import inspect

    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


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
        self.form, self.function, self.helpers = form, function, helpers
        self.parameters = (*(form.signature or ()), *supplied)
        self.slots = function_parameters(function)
        kinds = {slot.kind for slot in self.slots.values()}
        self.takes_ctx = "ctx" in self.slots
        self.reads_ctx = list(self.slots) == ["ctx"]
        """It may read all arguments from `ctx`. Any other handler that lacks one has probably forgotten it."""
        self.takes_rest = VAR_POSITIONAL in kinds
        self._takes_any_name = VAR_KEYWORD in kinds
        self.ctx_leads = _ctx_leads(self.slots)

    @cached_property
    def signature(self) -> SignatureIndex:
        refuses_arguments = self.form.signature is None and not (self.takes_rest or self.reads_ctx)
        return SignatureIndex(() if refuses_arguments else self.form.signature)

    @cached_property
    def _passed(self) -> dict[str, str]:
        return {p.name: python_name(p.name) for p in self.parameters if self.accepts(p.name)}

    @cached_property
    def converters(self) -> dict[str, Callable[[Any, str], Any]]:
        """For the arguments whose annotations ask for another class than their type gives."""
        if "enum" not in sys.modules:  # Then no annotation can name an `Enum` or a model.
            return {}
        from cmdloom.runtime.annotations import converter

        found = {p.name: converter(p, self.annotation(p.name)) for p in self.parameters if p.name in self._passed}
        return {name: convert for name, convert in found.items() if convert}

    def accepts(self, name: str) -> bool:
        slot = self.slots.get(python_name(name))
        return self._takes_any_name or (slot is not None and slot.kind in (POSITIONAL_OR_KEYWORD, KEYWORD_ONLY))

    @cached_property
    def _annotations(self) -> Mapping[str, Any]:
        with suppress(NameError):  # From Python 3.14, reading them fails on a name that only a type checker sees.
            if plain := _plain(self.function):
                return plain.__annotations__
        try:
            signature = signature_of(self.function)
        except (TypeError, ValueError):
            return {}
        found = {p.name: p.annotation for p in signature.parameters.values()} | {"return": signature.return_annotation}
        return {name: annotation for name, annotation in found.items() if annotation is not signature.empty}

    def annotation(self, name: str) -> Any:
        return self._evaluated(python_name(name))

    def result_annotation(self) -> Any:
        return self._evaluated("return")

    def _evaluated(self, key: str) -> Any:
        from cmdloom.runtime.annotations import evaluated

        return evaluated(self._annotations.get(key, object), self.function)

    def call(self, ctx: object, arguments: Mapping[str, Any], rest: Sequence[Any], instances: Mapping[str, Any]) -> Any:
        keywords = {}
        for name, keyword in self._passed.items():
            keywords[keyword] = arguments[name]
        for name, convert in self.converters.items():
            keywords[self._passed[name]] = instances[name] if name in instances else convert(arguments[name], name)
        rest = rest if self.takes_rest else ()
        if self.ctx_leads:
            return self.function(ctx, *rest, **keywords)
        if self.takes_ctx:
            keywords["ctx"] = ctx
        return self.function(*rest, **keywords)


Binder = Callable[[Command, Form, Functions], Binding | None]
"""Binds a form of a memory command or a flow, which the engine knows nothing about."""


def bind_command(command: Command, functions: Functions, binder: Binder) -> tuple[Binding, ...]:
    """They are complete only if `functions.problems` is empty afterwards."""
    is_plain = not (command.uses_memory or command.flow or command.wrapped)
    bindings = (bind_form(form, functions) if is_plain else binder(command, form, functions) for form in command.forms)
    return tuple(binding for binding in bindings if binding)


def bind_form(
    form: Form, functions: Functions, may_omit: bool = False, supplied: Sequence[Parameter] = ()
) -> Binding | None:
    """With `may_omit`, the function may leave out unused parameters."""
    helpers = bind_helpers(form.signature or (), functions)
    function = functions.find(form.handler, place_of(form, "handler"))
    if function is None:
        return None
    binding = Binding(form, function, helpers, supplied)
    if not model.is_incomplete(form):
        _check_arguments(binding, functions, may_omit)
        if is_async(function) and not form.is_async:
            what = Message("bind.async_def", name=quoted(form.handler))
            functions.error(place_of(form, "handler"), what, Message("hint.async"))
    return binding


def bind_helpers(signature: Iterable[Parameter], functions: Functions) -> dict[str, Function]:
    """The functions that a signature's parameters name, by reference, each made by `with_context`."""
    found = {}
    for part in (part for parameter in signature for part in model.with_parts(parameter)):
        for field in ("convert", "complete", "default_from"):
            reference = getattr(part, field)
            if reference and (function := functions.find(reference, place := place_of(part, field))):
                found[reference] = with_context(function)
                if field == "default_from" and not _takes(function, value=False):
                    functions.error(place, Message("bind.no_argument", name=quoted(reference)))
                elif field != "default_from" and not _takes(function, value=True):
                    functions.error(place, Message("bind.one_argument", name=quoted(reference)))
    return found


def with_context(function: Function) -> Function:
    """The function with one more first argument, which is called for a `ctx` if the function takes one."""
    if "ctx" not in (slots := function_parameters(function)):
        return lambda context, *values: function(*values)
    if _ctx_leads(slots):
        return lambda context, *values: function(context(), *values)
    return lambda context, *values: function(*values, ctx=context())


def _ctx_leads(slots: Mapping[str, Slot]) -> bool:
    return next(iter(slots), "") == "ctx" and slots["ctx"].kind < VAR_POSITIONAL


def _takes(function: Function, value: bool) -> bool:
    """Whether it can be called with one value, or with none, besides its `ctx`."""
    slots = [slot for name, slot in function_parameters(function).items() if name != "ctx"]
    if value and not (slots and slots.pop(0).kind <= VAR_POSITIONAL):
        return False
    return not any(slot.required for slot in slots)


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
        slot, place = binding.slots.get(name), place_of(parameter, "name")
        if slot and slot.kind == POSITIONAL_ONLY:
            functions.error(place, Message("bind.positional_only", handler=handler, name=quoted(name)))
        elif not (binding.accepts(parameter.name) or binding.reads_ctx or may_omit or name in optional):
            # One misnamed parameter is one mistake, not a missing argument and a surplus one.
            twin = nearest(name, needed) or next(iter(needed), None)
            hint = Message("hint.handler_calls_it", name=quoted(needed.pop(needed.index(twin)))) if twin else None
            what = Message("bind.cannot_accept", handler=handler, name=quoted(name))
            functions.error(place, what, hint or keep_fields(parameter, Message("hint.take_or_delete")))
    for name in needed:
        hint = Message("hint.declare_signature") if form.signature is None else did_you_mean(name, declared)
        names = {"handler": handler, "name": quoted(name)}
        what = Message("bind.scope_needs", **names) if may_omit else Message("bind.needs", **names)
        functions.error(place_of(form, "handler"), what, hint)


def keep_fields(parameter: Parameter, advice: Message) -> Message:
    """The advice to delete one that Python no longer has, with the fields that only the spec says."""
    from_python = ("", "name", "type", "items", "fields", "optional", "default")
    fields = [quoted(field) for field in parameter._places if field not in from_python]
    return Message("hint.keep_fields", advice=advice, fields=fields) if fields else advice


class GroupBinding:
    """A group, or the application as the root one. Imports nothing until `bind` is called."""

    scope_binding: Binding | None = None
    around: Function | None = None
    _helpers: dict[str, Function] | None = None

    def __init__(self, group: Manifest | Group, functions: Functions, above: Sequence["GroupBinding"] = ()) -> None:
        self.group, self.functions = group, functions
        self.name = group.name if isinstance(group, Group) else ""
        self.signature = SignatureIndex(group.options)
        self._option_names = [option.name for each in (*above, self) for option in each.group.options]

    def bind(self) -> list[Problem]:
        group, functions = self.group, self.functions
        if self._helpers is None:
            if group.scope and (function := functions.find(group.scope, place := place_of(group, "scope"))):
                offered = ["for_agent", "parent"] if self.name else ["for_agent"]
                asked = [name for name in offered if name in function_parameters(function)]
                names = dict.fromkeys([*asked, *self._option_names])
                signature = tuple(Parameter(name=name, _places={"": place}) for name in names)
                places = {key: at for key, at in group._places.items() if key == model.INCOMPLETE} | {"": place}
                form = Form(handler=group.scope, signature=signature, _places=places)
                self.scope_binding = bind_form(form, functions, may_omit=True)
            if group.around and (around := functions.find(group.around, place := place_of(group, "around"))):
                self.around = with_context(around)
                if is_async(around) or not _takes(around, value=False):
                    functions.error(place, Message("bind.around", name=quoted(group.around)))
            self._helpers = bind_helpers(group.options, functions)
        return functions.problems

    @property
    def helpers(self) -> Mapping[str, Function]:
        if problems := self.bind():
            raise SpecError(problems)
        return self._helpers or {}

    @property
    def scope_parameters(self) -> list[str]:
        """The names that its scope function may take."""
        self.bind()
        return [parameter.name for parameter in self.scope_binding.parameters] if self.scope_binding else []

    @property
    def uses_parent(self) -> bool:
        """Whether its scope is made from the one above."""
        return "parent" in self.scope_parameters and "parent" not in self._option_names

    def call_scope(self, options: Function, for_agent: bool, parent: Function, context: Function) -> Any:
        """`options` gives the values with any files open. `parent` opens the scope above, if it is asked for."""
        if problems := self.bind():
            raise SpecError(problems)
        assert self.scope_binding is not None
        known = {"for_agent": for_agent, **options()}
        ctx = context() if self.scope_binding.takes_ctx else None
        arguments = {name: known[name] if name in known else parent() for name in self.scope_parameters}
        return self.scope_binding.call(ctx, arguments, (), NO_NAMES)

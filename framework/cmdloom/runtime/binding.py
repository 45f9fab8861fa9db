"""Finding the functions that a spec names, and binding forms and groups to them."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import FunctionType, MethodType

from cmdloom.runtime import TYPE_CHECKING, Any, NamedTuple
from cmdloom.runtime.errors import (
    HintBudget,
    Problem,
    SpecError,
    describe_exception,
    problem_at,
    shown_path,
)
from cmdloom.runtime.matching import NO_NAMES
from cmdloom.runtime.messages import Message, did_you_mean, nearest, quoted
from cmdloom.runtime.model import (
    INCOMPLETE,
    Command,
    Form,
    Group,
    Manifest,
    Parameter,
    Place,
    is_incomplete,
    place_of,
    python_name,
    with_parts,
)
from cmdloom.runtime.modules import ProjectModules, plain_name
from cmdloom.runtime.tokens import SignatureIndex

if TYPE_CHECKING:
    import inspect

Function = Callable[..., Any]
# In the order of a signature, and with the values that `inspect` gives them.
POSITIONAL_ONLY, POSITIONAL_OR_KEYWORD, VAR_POSITIONAL, KEYWORD_ONLY, VAR_KEYWORD = range(5)
_HAS_ARGS, _HAS_KWARGS, _IS_ASYNC = 0x04, 0x08, 0x80 | 0x200


class FunctionParameter(NamedTuple):
    name: str
    kind: int
    required: bool
    annotation: Any = Any


def function_parameters(function: Callable[..., Any]) -> dict[str, FunctionParameter]:
    plain = _plain(function)
    slots = list(_of_code(plain))[isinstance(function, MethodType) :] if plain else _inspected(function)
    return {slot.name: slot for slot in slots}


def is_async(function: Callable[..., Any]) -> bool:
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


def _of_code(function: FunctionType) -> Iterator[FunctionParameter]:
    code, annotations = function.__code__, _annotations(function)
    count, names = code.co_argcount, code.co_varnames
    variadic = iter(names[count + code.co_kwonlyargcount :])
    for index, name in enumerate(names[:count]):
        kind = POSITIONAL_ONLY if index < code.co_posonlyargcount else POSITIONAL_OR_KEYWORD
        yield FunctionParameter(
            name, kind, index < count - len(function.__defaults__ or ()), annotations.get(name, Any)
        )
    if code.co_flags & _HAS_ARGS:
        yield FunctionParameter(next(variadic), VAR_POSITIONAL, False)
    for name in names[count : count + code.co_kwonlyargcount]:
        yield FunctionParameter(
            name, KEYWORD_ONLY, name not in (function.__kwdefaults__ or ()), annotations.get(name, Any)
        )
    if code.co_flags & _HAS_KWARGS:
        yield FunctionParameter(next(variadic), VAR_KEYWORD, False)


def _annotations(function: FunctionType) -> dict[str, Any]:
    """From Python 3.14, reading them fails on a name that only a type checker sees."""
    try:
        return function.__annotations__
    except NameError:
        return {parameter.name: parameter.annotation for parameter in _inspected(function)}


def signature_of(function: Callable[..., Any]) -> "inspect.Signature":
    import inspect

    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def _inspected(function: Callable[..., Any]) -> list[FunctionParameter]:
    try:
        found = signature_of(function).parameters.values()
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        return [FunctionParameter("args", VAR_POSITIONAL, False), FunctionParameter("kwargs", VAR_KEYWORD, False)]
    return [
        FunctionParameter(p.name, p.kind, False)
        if p.kind in (VAR_POSITIONAL, VAR_KEYWORD)
        else FunctionParameter(p.name, p.kind, p.default is p.empty, Any if p.annotation is p.empty else p.annotation)
        for p in found
    ]


_FAILED = object()


class Functions:
    """The functions that one spec file can name. A failure that many names share is reported once."""

    def __init__(self, path: str, modules: ProjectModules, handlers: object = None, place: Place = (1, 1)) -> None:
        """`handlers` is the suite's `handlers` field, or an object that replaces it."""
        self.problems: list[Problem] = []
        self._hints = HintBudget()
        self._path = path
        self._modules = modules
        self._handlers = handlers
        self._place = place
        self._loaded: dict[str | None, Any] = {}
        self._found: dict[str, Function | None] = {}

    def error(self, place: Place, what: Message, hint: Message | None = None) -> None:
        self.problems.append(problem_at(self._path, place, what, hint))

    def find(self, reference: str, place: Place) -> Function | None:
        """The function for `name` or `module:name`; None once a problem has been recorded."""
        if reference and reference not in self._found:
            self._found[reference] = self._find(reference, place)
        return self._found.get(reference)

    def _find(self, reference: str, place: Place) -> Function | None:
        module, _, name = reference.rpartition(":")
        holder = self._module(module, place) if module else self._holder(reference, place)
        function = self._member(holder, name, module or self._label(), place)
        if function is _FAILED:
            return None
        if not callable(function):
            self.error(place, Message("bind.not_callable", name=quoted(reference)))
            return None
        return function  # type: ignore[no-any-return]

    def _label(self) -> str:
        return self._handlers if isinstance(self._handlers, str) else "handlers"

    def _holder(self, wanted: str, place: Place) -> Any:
        if None not in self._loaded:
            self._loaded[None] = self._make_holder(wanted, place)
        return self._loaded[None]

    def _make_holder(self, wanted: str, place: Place) -> Any:
        holder = self._handlers
        if holder is None:
            self.error(place, Message("bind.no_handlers", name=quoted(wanted)), Message("hint.handlers"))
            return _FAILED
        if isinstance(holder, str):
            module, _, name = holder.partition(":")
            holder = self._module(module, self._place) if module else _FAILED
            holder = self._member(holder, name, module, self._place) if name else holder
        if not isinstance(holder, type):
            return holder
        try:
            return holder()
        except (Exception, SystemExit) as error:
            self.error(self._place, Message("bind.class_failed", name=quoted(holder.__name__), reason=_cause(error)))
            return _FAILED

    def _module(self, name: str, place: Place) -> Any:
        if name not in self._loaded:
            self._loaded[name] = _FAILED
            try:
                self._loaded[name] = self._modules.load(name)
            except (Exception, SystemExit) as error:
                self._import_failed(name, place, error)
        return self._loaded[name]

    def _import_failed(self, name: str, place: Place, error: BaseException) -> None:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{plain_name(error.name or '')}."):
            near = did_you_mean(name.removesuffix(".py"), [file.stem for file in self._modules.root.glob("*.py")])
            self.error(place, Message("bind.no_module", name=quoted(name)), near or Message("hint.module_places"))
        else:
            self.error(place, Message("bind.import_failed", name=quoted(name), reason=_cause(error)))

    def _member(self, holder: Any, dotted: str, label: str, place: Place) -> Any:
        for name in dotted.split("."):
            if holder is _FAILED:
                break
            try:
                found = _look_up(holder, name)
            except Exception as error:
                what = Message("bind.lookup_failed", name=quoted(dotted), module=quoted(label), reason=_cause(error))
                self.error(place, what)
                return _FAILED
            if found is _FAILED:
                what = Message("bind.no_function", name=quoted(python_name(dotted)), module=quoted(label))
                self.error(place, what, self._meant(holder, name, dotted))
            holder = found
        return holder

    def _meant(self, holder: Any, name: str, dotted: str) -> Message | None:
        module, _, function = dotted.rpartition(".")
        if module and os.path.isfile(self._modules.root / f"{module.replace('.', '/')}.py"):
            return Message("hint.did_you_mean", name=quoted(f"{module}:{function}"))
        if self._hints.are_spent:
            return None
        known = map(str, holder) if isinstance(holder, Mapping) else dir(holder)
        return self._hints.did_you_mean(name, [other for other in known if other[:1] != "_"])


def _look_up(holder: Any, name: str) -> Any:
    """A keyword such as `import` is also looked up as `import_`."""
    for spelling in (name, python_name(name)):
        found = holder.get(spelling, _FAILED) if isinstance(holder, Mapping) else getattr(holder, spelling, _FAILED)
        if found is not _FAILED:
            break
    return found


def _cause(error: BaseException) -> str:
    """The exception, and the line of the author's code that raised it."""
    from pathlib import Path
    from traceback import extract_tb

    if isinstance(error, SyntaxError) and error.filename:
        return f"{type(error).__name__}: {error.msg} ({shown_path(Path(error.filename))}:{error.lineno})"
    framework = str(Path(__file__).parent.parent)
    frames = extract_tb(error.__traceback__)
    own = [
        frame for frame in frames if not frame.filename.startswith((framework, "<")) and frame.name != "import_module"
    ]
    where = f" ({shown_path(Path(own[-1].filename))}:{own[-1].lineno})" if own else ""
    return plain_name(describe_exception(error)) + where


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
        return self._takes_any_name or (slot is not None and slot.kind in _BY_NAME)

    def annotation(self, name: str) -> Any:
        from cmdloom.runtime.annotations import evaluated

        slot = self.slots.get(python_name(name))
        return evaluated(slot.annotation if slot else object, self.function)

    def result_annotation(self) -> Any:
        from cmdloom.runtime.annotations import evaluated

        try:
            signature = signature_of(self.function)
        except (TypeError, ValueError):
            return evaluated(object, self.function)
        is_given = signature.return_annotation is not signature.empty
        return evaluated(signature.return_annotation if is_given else object, self.function)

    def call(
        self,
        ctx: object,
        arguments: Mapping[str, Any],
        positional: Sequence[Any],
        instances: Mapping[str, Any] = NO_NAMES,
    ) -> Any:
        keywords = {}
        for name, keyword in self._passed.items():
            keywords[keyword] = arguments[name]
        for name, convert in self.converters.items():
            keywords[self._passed[name]] = instances[name] if name in instances else convert(arguments[name], name)
        rest = positional if self.takes_rest else ()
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
            hint = hint or Message("hint.take_or_delete")
            what = Message("bind.cannot_accept", handler=handler, name=quoted(name))
            functions.error(place_of(parameter, "name"), what, hint)
    for name in needed:
        hint = Message("hint.declare_signature") if form.signature is None else did_you_mean(name, declared)
        names = {"handler": handler, "name": quoted(name)}
        what = Message("bind.scope_needs", **names) if may_omit else Message("bind.needs", **names)
        functions.error(place_of(form, "handler"), what, hint)


class GroupBinding:
    """A group, or the application as the root one. Imports nothing until `bind` is called."""

    def __init__(self, group: Manifest | Group, functions: Functions, above: Sequence["GroupBinding"] = ()) -> None:
        self.group = group
        self.name = group.name if isinstance(group, Group) else ""
        self.functions = functions
        self.signature = SignatureIndex(group.options)
        self._outer_names = [option.name for outer in above for option in outer.group.options]
        self._helpers: dict[str, Function] | None = None
        self.scope_binding: Binding | None = None
        self.around: Function | None = None

    def bind(self) -> list[Problem]:
        if self._helpers is None:
            group = self.group
            if group.scope and (function := self.functions.find(group.scope, place := place_of(group, "scope"))):
                asked = [
                    name
                    for name in ("for_agent", *["parent"] * bool(self.name))
                    if name in function_parameters(function)
                ]
                names = dict.fromkeys([*asked, *self._outer_names, *(option.name for option in group.options)])
                signature = tuple(Parameter(name=name, _places={"": place}) for name in names)
                places = {key: at for key, at in group._places.items() if key == INCOMPLETE} | {"": place}
                self.scope_binding = bind_form(
                    Form(handler=group.scope, signature=signature, _places=places), self.functions, may_omit=True
                )
            if group.around and (around := self.functions.find(group.around, place := place_of(group, "around"))):
                self.around = with_context(around)
                needs_more = any(slot.required for slot in function_parameters(around).values() if slot.name != "ctx")
                if needs_more or is_async(around):
                    self.functions.error(place, Message("bind.around", name=quoted(group.around)))
            self._helpers = bind_helpers(group.options, self.functions)
        return self.functions.problems

    @property
    def helpers(self) -> Mapping[str, Function]:
        if problems := self.bind():
            raise SpecError(problems)
        return self._helpers or {}

    @property
    def uses_parent(self) -> bool:
        """Whether its scope is made from the one above."""
        self.bind()
        is_option = "parent" in (*self._outer_names, *self.signature.by_name)
        return bool(
            self.scope_binding
            and not is_option
            and any(each.name == "parent" for each in self.scope_binding.parameters)
        )

    @property
    def scope_parameters(self) -> list[str]:
        """The names that its scope function takes."""
        self.bind()
        return [parameter.name for parameter in self.scope_binding.parameters] if self.scope_binding else []

    def call_scope(
        self,
        options: Callable[[], Mapping[str, Any]],
        for_agent: bool,
        parent: Callable[[], Any],
        context: Callable[[], Any],
    ) -> Any:
        """`options` gives the values with any files open. `parent` opens the scope above, if it is asked for."""
        if problems := self.bind():
            raise SpecError(problems)
        assert self.scope_binding is not None
        known = {"for_agent": for_agent, **options()}
        names = (parameter.name for parameter in self.scope_binding.parameters)
        ctx = context() if self.scope_binding.takes_ctx else None
        return self.scope_binding.call(ctx, {name: known[name] if name in known else parent() for name in names}, ())

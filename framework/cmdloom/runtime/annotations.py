"""Reading a handler's annotations, and making the enum members and instances that they ask for."""

import re
import sys
from collections.abc import Callable, Mapping
from enum import Enum
from functools import lru_cache, partial
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin, get_type_hints

from cmdloom.runtime.classes import ClassField, class_fields, is_model
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.masking import Secrets, secrets_in
from cmdloom.runtime.messages import Message, escape_controls, quoted, sentence
from cmdloom.runtime.model import Parameter, parameter_name, with_parts
from cmdloom.runtime.types import MASK, InstanceFields, as_text, echo, is_mapping, type_of, wrong_type

_UNDECLARED = Parameter(type="any")


def evaluated(annotation: Any, function: Callable[..., Any]) -> Any:
    """An annotation as an object; `Any` if it names what only a type checker sees."""
    if annotation is object:
        return Any
    if type(annotation) is type or annotation is Any or annotation is None:
        return annotation
    holder = SimpleNamespace(__annotations__={"value": annotation})
    try:
        hint = get_type_hints(holder, _globals_of(function), include_extras=True)["value"]
    except Exception:
        return annotation if get_origin(annotation) else Any
    if type(hint).__name__ == "TypeAliasType":
        return evaluated(hint.__value__, function)
    return None if hint is NoneType else hint


def _globals_of(function: Any) -> dict[str, Any]:
    if hasattr(function, "__wrapped__"):
        from inspect import unwrap

        function = unwrap(function)
    if is_model(function) and function.__module__ in sys.modules:
        return vars(sys.modules[function.__module__])
    if isinstance(function, partial):
        return _globals_of(function.func)
    code = function.__init__ if isinstance(function, type) else function.__call__  # type: ignore[misc]
    return getattr(function, "__globals__", None) or getattr(code, "__globals__", {})


def converter(parameter: Parameter, annotation: Any) -> Callable[[Any, str], Any] | None:
    """What makes the annotated class from an argument and its name in messages; None if it needs no change."""
    if _names_model(annotation):
        return lambda value, name: _built(value, parameter, annotation, name)
    enum = enum_in(annotation, is_mapping(parameter)) if may_be_member(parameter) else None
    return enum and (lambda value, name: as_member(value, enum, name, is_mapping(parameter)))


def _names_model(annotation: Any) -> bool:
    return is_model(annotation) or any(map(_names_model, get_args(annotation)))


def alternatives(annotation: Any) -> tuple[list[Any], list[Any]]:
    """The members of a union without their wrappers, and what `Annotated` says of them."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if type(annotation).__name__ in ("NewType", "TypeAliasType"):
        return alternatives(getattr(annotation, "__supertype__", None) or annotation.__value__)
    if origin in (Annotated, Required, NotRequired):
        options, notes = alternatives(arguments[0])
        return options, [*notes, *arguments[1:]]
    if origin in (Union, UnionType):
        members = [alternatives(each) for each in arguments]
        return [each for member in members for each in member[0]], [each for member in members for each in member[1]]
    is_unset = getattr(annotation, "__name__", "") == "UnsetType"  # msgspec's mark of a missing value
    return [NoneType if annotation is None or is_unset else annotation], []


def _built(value: Any, parameter: Parameter, annotation: Any, name: str) -> Any:
    """The value as the first of the annotation's alternatives that accepts it."""
    errors = []
    for kind in alternatives(annotation)[0]:
        origin, arguments, item = get_origin(kind) or kind, get_args(kind), parameter.items or _UNDECLARED
        if value is None or not isinstance(origin, type):
            continue
        try:
            if is_model(origin) and isinstance(value, dict):
                return (_typed_dict if hasattr(origin, "__total__") else _instance)(value, parameter, origin, name)
            if issubclass(origin, Enum):
                return as_member(value, origin, name, is_secret=parameter.secret or parameter is _UNDECLARED)
            if arguments and isinstance(value, dict) and issubclass(origin, Mapping):
                return {key: _built(each, item, arguments[-1], _label(name, key, item)) for key, each in value.items()}
            if arguments and isinstance(value, list) and not issubclass(origin, Mapping):
                kinds = iter(arguments if ... not in arguments else ())
                items = [_built(each, item, next(kinds, arguments[0]), name) for each in value]
                return origin(items) if origin in (tuple, set, frozenset) else items
            if type(value) is origin:
                return value
        except UsageError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return value


def _label(name: str, key: str, part: Parameter = _UNDECLARED) -> str:
    """A part's name in messages."""
    return name if part.secret else f"{name}.{quoted(key)[1:-1]}"


@lru_cache(maxsize=256)
def _typed_fields(model: Any) -> dict[str, ClassField]:
    """With each annotation evaluated in the module of the class that declares it."""
    from inspect import get_annotations

    owners = {name: base for base in reversed(model.__mro__) for name in get_annotations(base)}
    return {
        name: field._replace(annotation=evaluated(field.annotation, owners.get(field.attribute, model)))
        for name, field in class_fields(model).items()
    }


def _typed_dict(value: dict[str, Any], parameter: Parameter, model: Any, name: str) -> Any:
    """Its keys stay as they were given."""
    known, parts = _typed_fields(model), {field.name: field for field in parameter.fields or ()}
    return value | {
        key: _built(item, parts.get(key, _UNDECLARED), known[parameter_name(key)].annotation, _label(name, key))
        for key, item in value.items()
        if parameter_name(key) in known
    }


def _instance(value: dict[str, Any], parameter: Parameter, model: Any, name: str) -> Any:
    is_changed = any(part.convert or type_of(part).is_path for part in with_parts(parameter))
    if isinstance(value, InstanceFields) and isinstance(value.instance, model) and not is_changed:
        return value.instance
    known, parts = _typed_fields(model), {field.name: field for field in parameter.fields or ()}
    keywords: dict[str, Any] = {}
    labels: dict[str | None, str] = {}
    for key, item in value.items():
        label = _label(name, key.replace("_", "-") if name.startswith("-") else key)
        if field := known.get(parameter_name(key)):
            labels |= dict.fromkeys((field.attribute, field.keyword, field.alias), label)
            if item is not None or field.is_required:  # Otherwise the class has its own default.
                keywords[field.keyword] = _built(item, parts.get(key, _UNDECLARED), field.annotation, label)
        elif item is not None and getattr(model, "model_config", {}).get("extra") == "allow":
            keywords[key] = item
        elif item is not None:
            shown = MASK if parameter.secret else quoted(key)
            raise UsageError(sentence(Message("value.unknown_field", name=name, field=shown)))
    for key, field in known.items():
        if field.is_required and field.keyword not in keywords:
            raise UsageError(sentence(Message("value.missing", name=_label(name, key))))
    try:
        if hasattr(model, "__struct_fields__"):  # Its constructor checks no constraints.
            return sys.modules["msgspec"].convert(SimpleNamespace(**keywords), model, from_attributes=True)
        return model(**keywords)
    except (ValueError, getattr(sys.modules.get("msgspec"), "ValidationError", ValueError)) as error:
        at, reason = _complaint(error)
        secrets = Secrets()
        secrets.add(secrets_in(value, parameter, undeclared_too=True))  # As a scope function's arguments are.
        if isinstance(reason, str):
            reason = escape_controls(secrets.mask(reason), keep="\n\t") or type(error).__name__
    # Raised outside the clause, since the class's own error may quote a secret.
    raise UsageError(Message("value.refused", name=labels.get(at, name), reason=reason))


def _complaint(error: Exception) -> tuple[str, Message | str]:
    """The field that a validation error is about, if it says, and its reason."""
    if type(error).__module__.startswith("pydantic") and hasattr(error, "errors"):
        first = error.errors()[0]
        at, limits = str(next(iter(first["loc"]), "")), first.get("ctx", {})
        if first["type"] == "greater_than":  # A spec has no such limits, so only the class can check them.
            return at, Message("value.not_above", limit=str(limits["gt"]))
        if first["type"] == "less_than":
            return at, Message("value.not_below", limit=str(limits["lt"]))
        return at, first["msg"].removeprefix("Value error, ")
    text = error.args[0] if error.args and isinstance(error.args[0], str) else str(error)
    if found := re.fullmatch(r"(?s)(.*) - at `\$\.(\w+).*`", text):  # msgspec
        return found[2], found[1]
    found = re.match(r"(?:Length of )?'?(\w+)", text)  # attrs starts with the name, and so do most people.
    return found[1] if found else "", text


def enum_in(annotation: Any, of_mapping: bool = False) -> type[Enum] | None:
    """The `Enum` in `Color`, `Color | None` or `list[Color]`; for a `mapping`, also in `dict[str, Color]`."""
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return annotation
    if type(annotation) is type:
        return None
    origin = get_origin(annotation)
    if isinstance(origin, type) and issubclass(origin, Mapping):
        return enum_in(get_args(annotation)[-1]) if of_mapping and get_args(annotation) else None
    return next(filter(None, (enum_in(each, of_mapping) for each in get_args(annotation))), None)


def find_member(enum: type[Enum], value: object) -> Enum | None:
    """The member with this value, or else with this name in any letter case."""
    text = as_text(value)
    by_value = (member for member in enum if as_text(member.value) == text)
    by_name = (member for member in enum if member.name.lower() == text.lower().replace("-", "_"))
    return next(by_value, next(by_name, None))


def as_member(value: Any, enum: type[Enum], name: str, of_mapping: bool = False, is_secret: bool = False) -> Any:
    """Convert an argument to the annotated enum."""
    if value is None or isinstance(value, enum):
        return value
    if of_mapping and isinstance(value, dict):
        return {key: as_member(item, enum, name) for key, item in value.items()}
    if isinstance(value, list):
        return [as_member(item, enum, name) for item in value]
    member = find_member(enum, value)
    if member is None:
        wanted = Message("expected.one_of", values=[as_text(member.value) for member in enum])
        reason = wrong_type(name, wanted, MASK if is_secret else echo(value))
        raise UsageError(sentence(reason))
    return member


def may_be_member(parameter: Parameter) -> bool:
    """Not for a tuple, whose annotation may name an `Enum` for only one of its fields."""
    return type_of(parameter.items or parameter).checks_annotation

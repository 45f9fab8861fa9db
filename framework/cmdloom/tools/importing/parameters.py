"""Building parameters that are valid in a spec, from what Python code declares."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from pathlib import PurePath
from typing import Any

from cmdloom.runtime.model import Parameter, parameter_name, replace
from cmdloom.runtime.types import InvalidValue, check_limits_throughout, convert, is_sequence, type_of

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


def default_for(parameter: Parameter, default: Any) -> Any:
    """A Python value as the parameter's default; None if a spec can't hold it."""
    try:
        value = convert(_plain(default, parameter), parameter, "")[0]
        check_limits_throughout(value, parameter, "")
    except (InvalidValue, TypeError):
        return None
    return value


def spelled(parameter: Parameter, flags: Sequence[str]) -> Parameter:
    """With `flags` only where its name and `short` can't give these spellings."""
    name = parameter.name.replace("_", "-")
    shorts = [flag[1] for flag in flags if re.fullmatch("-[A-Za-z]", flag)]
    is_natural = sorted(flags) == sorted([f"--{name}", *(f"-{short}" for short in shorts[:1])])
    has_no_form = parameter.switches == {f"--no-{name}": False}
    # A boolean that is spelled by its name gets a `--no-` form, and that is passed on unless false is the default.
    is_exact = not type_of(parameter).is_boolean or (parameter.default is False) != has_no_form
    if is_natural and (is_exact or has_no_form):
        switches = {} if has_no_form and is_exact else parameter.switches
        return replace(parameter, flags=None, short=next(iter(shorts), None), switches=switches)
    return replace(parameter, flags=tuple(sorted(flags, key=lambda flag: len(flag) < 3)), short=None)


def identifier(text: str, taken: Iterable[str] = ()) -> str:
    """A valid name for a parameter."""
    name = parameter_name(re.sub(r"[^A-Za-z0-9_]+", "_", text).strip("_")[:56]) or "value"
    name = f"arg_{name}" if name[0].isdigit() or name == "ctx" else name
    used = set(taken)
    return next(each for each in (name, *(f"{name}_{number}" for number in range(2, 1000))) if each not in used)


def tuple_of(items: Sequence[Parameter], metavar: Any) -> Parameter:
    """Its fields show the original's placeholders, and are named after them if they differ."""
    words = re.findall(r"\w+", metavar) if isinstance(metavar, str) else list(metavar or ())
    words *= len(items) if len(words) == 1 else 1
    names = [identifier(word.lower()) for word in words]
    if len(set(names)) != len(items) or len(names) != len(items):
        names = [*_ORDINALS, *(f"value_{number + 1}" for number in range(len(_ORDINALS), len(items)))]
        if len(words) == len(items):
            items = [replace(item, metavar=word.upper()) for item, word in zip(items, words, strict=True)]
    fields = tuple(replace(item, name=name) for item, name in zip(items, names, strict=False))
    return Parameter(type="tuple", fields=fields)


def list_of(item: Parameter) -> Parameter:
    return Parameter(type="list", items=item)


def passing_on(parameters: list[Parameter], mode: str | None) -> list[Parameter]:
    """With a last list that takes all further words: the original's own, or else a new one."""
    positional = [parameter for parameter in parameters if not parameter.option]
    if any(map(is_sequence, positional[:-1])):
        return parameters
    if positional and is_sequence(positional[-1]):
        last = replace(positional[-1], passthrough=mode, flags=() if mode else None)
        return [last if parameter is positional[-1] else parameter for parameter in parameters]
    name = identifier("args", (parameter.name for parameter in parameters))
    return [*parameters, replace(list_of(Parameter()), name=name, default=[], passthrough=mode, flags=())]


def choices(values: Iterable[Any]) -> Parameter | None:
    """The type and `allowed` for a list of choices; None if they have no type in common."""
    plain = tuple(dict.fromkeys(values))
    kinds = {type(value) for value in plain}
    kind = {str: "string", int: "integer", float: "number"}.get(kinds.pop()) if len(kinds) == 1 else None
    return Parameter(type=kind, allowed=plain) if kind else None


def _plain(value: Any, parameter: Parameter) -> Any:
    """A default as the parameter's type reads it."""
    if isinstance(value, Enum):
        allowed = parameter.allowed or ()
        value = value.name if value.name in allowed and value.value not in allowed else value.value
    if isinstance(value, list | tuple | set | frozenset) and (parameter.items or parameter.fields):
        items = sorted(value) if isinstance(value, set | frozenset) else value
        parts = parameter.fields or [parameter.items or parameter] * len(items)
        return [_plain(item, part) for item, part in zip(items, parts, strict=False)]
    if isinstance(value, dict) and (parameter.items or parameter.fields):
        by_name = {field.name: field for field in parameter.fields or ()}
        return {key: _plain(item, parameter.items or by_name.get(key, Parameter())) for key, item in value.items()}
    if type_of(parameter).is_opened and not isinstance(value, str | PurePath):
        return {"<stdin>": "-", "<stdout>": "-"}.get(getattr(value, "name", ""))
    if type_of(parameter).is_text and isinstance(value, int | float | PurePath) and not isinstance(value, bool):
        return str(value)
    return str.__str__(value) if isinstance(value, str) else value

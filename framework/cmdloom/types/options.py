"""How a parameter is written as an option."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cmdloom.model.records import Parameter
from cmdloom.types.base import type_of

NO_WORD, ONE_WORD, OPTIONAL_WORD = "no word", "one word", "optional word"
ATTACHED_WORD = "attached word"
"""An optional value that must be in the same word, as in `--color=never`."""


class Option(NamedTuple):
    """All spellings of one parameter, and how many words follow them."""

    parameter: Parameter
    flags: tuple[str, ...]
    """The spellings that `arity` applies to, the main one first."""
    switches: Mapping[str, Any]
    """The spellings that take no word, each with the value that it sets."""
    arity: str
    bare: Any
    """The value when a flag stands without a word."""
    repeats: bool
    """Each use adds to the earlier ones."""
    width: int
    """The number of words in one value."""
    is_plain: bool
    """Each use has one value, which replaces the earlier one."""


OptionTable = Mapping[str, Option]
"""The option behind each spelling."""


def option_of(parameter: Parameter) -> Option:
    """Any parameter can be given by name, so each has one."""
    value_type, name = type_of(parameter), parameter.name.replace("_", "-")
    flags, switches = parameter.flags, parameter.switches
    if flags is None:
        flags = (f"--{name}", f"-{parameter.short}") if parameter.short else (f"--{name}",)
    if value_type.is_boolean and (parameter.flags is None or (parameter._is_global and f"--{name}" in flags)):
        switches = {f"--no-{name}": False, **switches}
    if parameter.flags or switches:
        flags = tuple(sorted((flag for flag in flags if flag not in switches), key=lambda flag: len(flag) < 3))
    if parameter.bare is not None:
        arity = ATTACHED_WORD if parameter.attached else OPTIONAL_WORD
    else:
        arity = NO_WORD if is_flag(parameter) else OPTIONAL_WORD if value_type.is_boolean else ONE_WORD
    bare, repeats = True if parameter.bare is None else parameter.bare, parameter.counted or value_type.is_sequence
    is_plain = not (repeats or value_type.takes_words)
    return Option(parameter, flags, switches, arity, bare, repeats, value_type.width(parameter), is_plain)


def option_table(parameters: Iterable[Parameter]) -> dict[str, Option]:
    """Of two equal spellings, a project's beats the framework's, any beats a `--no-` form, and else the later wins."""
    options = list(map(option_of, parameters))
    table: dict[str, Option] = {}
    for is_global in (True, False):
        layer = [option for option in options if option.parameter._is_global is is_global]
        table |= {spelling: option for option in layer for spelling in option.switches}
        table |= {spelling: option for option in layer for spelling in own_spellings(option)}
    return table


def own_spellings(option: Option) -> tuple[str, ...]:
    """All but the `--no-` form that a boolean gets by itself."""
    return (*option.flags, *option.parameter.switches)


def long_option(parameter: Parameter) -> str:
    """The spelling by which messages and usage lines name an option; its name if it has none."""
    return next(iter(own_spellings(option_of(parameter))), parameter.name)


def shown_switches(option: Option) -> list[str]:
    """The switches that help lists: a `--no-` form is of no use where false is the default."""
    parameter = option.parameter
    has_no_use = parameter.default is False or not parameter.option or bool(parameter.switches)
    return list(parameter.switches if has_no_use else option.switches)


def is_flag(parameter: Parameter) -> bool:
    """Whether it is an option that takes no word."""
    return parameter.counted or (parameter.option and type_of(parameter).is_boolean and parameter.bare is None)


def display_name(parameter: Parameter) -> str:
    return long_option(parameter) if parameter.option else parameter.name

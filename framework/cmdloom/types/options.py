"""How a parameter is written as an option."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cmdloom.model.records import Parameter
from cmdloom.types.base import type_of

NO_WORD, ONE_WORD, OPTIONAL_WORD = "no word", "one word", "optional word"


class Option(NamedTuple):
    """All spellings of one parameter, and how many words follow them."""

    parameter: Parameter
    flags: tuple[str, ...]
    """The spellings that `arity` applies to, the main one first."""
    switches: Mapping[str, Any]
    """The spellings that take no word, each with the value that it sets."""
    arity: str
    bare: Any
    """The value of a flag given without a word."""
    repeats: bool
    """Each use adds to the earlier ones."""


OptionTable = Mapping[str, Option]
"""The option for each spelling."""


def option_of(parameter: Parameter) -> Option:
    """Any parameter can be given by name, so each has one."""
    value_type, name = type_of(parameter), parameter.name.replace("_", "-")
    return Option(
        parameter,
        flags=(f"--{name}", f"-{parameter.short}") if parameter.short else (f"--{name}",),
        switches={f"--no-{name}": False} if value_type.is_boolean else {},
        arity=NO_WORD if is_flag(parameter) else OPTIONAL_WORD if value_type.is_boolean else ONE_WORD,
        bare=True,
        repeats=parameter.counted or value_type.is_sequence,
    )


def option_table(parameters: Iterable[Parameter]) -> dict[str, Option]:
    """Of two equal spellings, a flag beats a `--no-` form, and otherwise the later one wins."""
    options = list(map(option_of, parameters))
    switches = {spelling: option for option in options for spelling in option.switches}
    return switches | {spelling: option for option in options for spelling in option.flags}


def long_option(parameter: Parameter) -> str:
    """The spelling used in messages and usage lines."""
    return option_of(parameter).flags[0]


def shown_switches(option: Option) -> list[str]:
    """The switches that help lists: a `--no-` form is of no use where false is the default."""
    return [] if option.parameter.default is False or not option.parameter.option else list(option.switches)


def is_flag(parameter: Parameter) -> bool:
    """Whether it is an option that takes no word."""
    return parameter.counted or (parameter.option and type_of(parameter).is_boolean)

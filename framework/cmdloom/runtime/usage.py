"""Usage lines."""

from collections.abc import Iterable

from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.characters import cell_width
from cmdloom.runtime.model import Parameter
from cmdloom.runtime.tokens import is_flag, option_of, own_spellings
from cmdloom.runtime.types import is_mapping, width_of

_MOST_OPTIONS_SPELLED = 3


def metavar(parameter: Parameter) -> str:
    item = parameter.items or parameter
    if parameter.metavar:
        return parameter.metavar
    if width_of(parameter) > 1:
        return " ".join(map(metavar, item.fields or ()))
    return "KEY=VALUE" if is_mapping(parameter) else parameter.name.upper()


def with_value(spelling: str, parameter: Parameter) -> str:
    """A flag with the placeholder of its value, if it takes one."""
    if is_flag(parameter):
        return spelling
    value = metavar(parameter) + "..." * parameter.greedy
    if parameter.attached:
        return f"{spelling}[={value}]"
    return f"{spelling} {value}" if parameter.bare is None else f"{spelling} [{value}]"


def is_shown(parameter: Parameter) -> bool:
    """Whether usage lines have it: it is not hidden, and can be typed."""
    return not parameter.hidden and (not parameter.option or bool(own_spellings(option_of(parameter))))


def usage_part(parameter: Parameter) -> str:
    """A parameter as a usage line shows it."""
    text, option = metavar(parameter), option_of(parameter)
    if parameter.option:
        text = " | ".join([*(with_value(flag, parameter) for flag in option.flags[:1]), *parameter.switches])
    repeats = "..." if option.repeats and not text.endswith("...") and not parameter.greedy else ""
    if not parameter.required:
        return f"[{text}]{repeats}"
    return f"({text}){repeats}" if " | " in text else f"{text}{repeats}"


def usage_parts(signature: tuple[Parameter, ...] | None, say: Translator) -> list[str]:
    if signature is None:
        return [f"[{say('usage.argument')}]..."]
    shown = list(filter(is_shown, signature))
    optional = [usage_part(p) for p in shown if p.option and not p.required]
    if len(optional) > _MOST_OPTIONS_SPELLED:
        optional = [f"[{say('usage.options')}]"]
    required = [usage_part(p) for p in shown if p.option and p.required]
    return [*optional, *required, *(usage_part(p) for p in shown if not p.option)]


def usage_line(invocation: str, signature: tuple[Parameter, ...] | None, say: Translator) -> str:
    return " ".join([invocation, *usage_parts(signature, say)])


def usage_block(lines: Iterable[str], say: Translator) -> str:
    """The lines under one label."""
    label = say("labelled", label=say("usage.label"), text="")
    return label + ("\n" + " " * cell_width(label)).join(lines)

"""Usage lines."""

from collections.abc import Iterable

from cmdloom.i18n.cells import cell_width
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import Parameter
from cmdloom.types.base import is_sequence
from cmdloom.types.options import is_flag, long_option

_MOST_OPTIONS_SPELLED = 3


def metavar(parameter: Parameter) -> str:
    return parameter.metavar or parameter.name.upper()


def usage_part(parameter: Parameter) -> str:
    """A parameter as a usage line shows it."""
    text = metavar(parameter)
    if parameter.option:
        text = long_option(parameter) if is_flag(parameter) else f"{long_option(parameter)} {text}"
    repeats = "..." if is_sequence(parameter) or parameter.counted else ""
    return f"{text}{repeats}" if parameter.required else f"[{text}]{repeats}"


def usage_parts(signature: tuple[Parameter, ...] | None, say: Translator) -> list[str]:
    if signature is None:
        return [f"[{say('usage.argument')}]..."]
    optional = [usage_part(p) for p in signature if p.option and not p.required]
    if len(optional) > _MOST_OPTIONS_SPELLED:
        optional = [f"[{say('usage.options')}]"]
    required = [usage_part(p) for p in signature if p.option and p.required]
    return [*optional, *required, *(usage_part(p) for p in signature if not p.option)]


def usage_line(invocation: str, signature: tuple[Parameter, ...] | None, say: Translator) -> str:
    return " ".join([invocation, *usage_parts(signature, say)])


def usage_block(lines: Iterable[str], say: Translator) -> str:
    """The lines under one label."""
    label = say("labelled", label=say("usage.label"), text="")
    return label + ("\n" + " " * cell_width(label)).join(lines)

"""Parameters described as click's, for its documentation and completion tools. Never used to parse."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click
from click.shell_completion import CompletionItem

from cmdloom.help.parameters import explanation
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import Command, Parameter
from cmdloom.parsing.usage import metavar
from cmdloom.running.engine import Engine
from cmdloom.types.base import is_sequence, type_of, width_of
from cmdloom.types.limits import choice_words
from cmdloom.types.options import Option, is_flag, option_of, shown_switches

Complete = Callable[[Parameter, click.Context, click.Parameter, str], list[CompletionItem]]
_TYPES: "dict[type, click.ParamType[Any]]" = {
    int: click.INT,
    float: click.FLOAT,
    bool: click.BOOL,
    object: click.UNPROCESSED,
}


def shared_options(engine: Engine, path: str, say: Translator, complete: Complete) -> list[click.Parameter]:
    """Those of one group; for the application, the global ones too."""
    group = engine.index.group(path) if path else engine.manifest
    own = group.options if group else ()
    options = [each for option in own for each in _options(option, say, False, **_completer(complete, option))]
    for name, parameter in ({} if path else engine.tree.globals).items():
        for option in _options(parameter, say, required=False) if name != "help" else ():
            option.help = say(f"option.{name}")
            options.append(option)
    return list(options)


def command_parameters(command: Command, say: Translator, complete: Complete) -> list[click.Parameter]:
    """The forms merged: the arguments of the one that has most, and every other parameter as an option."""
    signatures = [form.signature or () for form in command.forms]
    arguments = max(([p for p in signature if not p.option] for signature in signatures), key=len)
    always = set.intersection(*({p.name for p in each if p.required and not p.env} for each in signatures))
    others = {p.name: p for signature in reversed(signatures) for p in signature}
    greedy = next((p for p in arguments if is_sequence(p)), None)
    described: list[click.Parameter] = []
    for parameter in arguments:
        del others[parameter.name]
        count, required = -1 if parameter is greedy else width_of(parameter), parameter.name in always
        completer = _completer(complete, parameter)
        described.append(click.Argument([parameter.name], required, type=_type(parameter), nargs=count, **completer))
    if greedy is None and any(form.signature is None for form in command.forms):
        described.append(click.Argument(["args"], nargs=-1))
    for parameter in others.values():
        described += _options(parameter, say, parameter.name in always, **_completer(complete, parameter))
    return described


def _options(parameter: Parameter, say: Translator, required: bool, **more: Any) -> Iterator[click.Option]:
    """One for the flags, and one for each switch, as click declares them."""
    option = option_of(parameter)
    common: dict[str, Any] = {"help": explanation(parameter, say), "hidden": parameter.hidden}
    if spellings := list(option.flags):
        if is_flag(parameter) and not parameter.switches:
            spellings[0] = "/".join([spellings[0], *shown_switches(option)])
        names = spellings if parameter.flags is None else [*spellings, parameter.name]
        is_needed = required and not parameter.switches
        yield click.Option(names, required=is_needed, envvar=parameter.env, **_details(option), **common, **more)
    for spelling, value in parameter.switches.items():
        yield click.Option([spelling, parameter.name], is_flag=True, flag_value=value, **common)


def _details(option: Option) -> dict[str, Any]:
    parameter = option.parameter
    details: dict[str, Any] = {"type": _type(parameter), "metavar": metavar(parameter)}
    if parameter.counted:
        details = {"count": True}
    elif is_flag(parameter):
        details = {"is_flag": True}
    elif parameter.attached:  # click has no such option. As a flag, it leaves the next word alone.
        return {"is_flag": True, "flag_value": parameter.bare}
    else:
        details |= {"multiple": is_sequence(parameter), "nargs": option.width}
        details |= {} if parameter.bare is None else {"is_flag": False, "flag_value": parameter.bare}
    if parameter.default is not None and option.width == 1 and not isinstance(parameter.default, dict):
        details["default"] = parameter.default
    return details


def _type(parameter: Parameter) -> "click.ParamType[Any]":
    if choices := choice_words(parameter):
        return click.Choice(choices)
    value_type = type_of(parameter.items or parameter)
    return click.Path() if value_type.is_path else _TYPES.get(value_type.python_type, click.STRING)


def _completer(complete: Complete, parameter: Parameter) -> dict[str, Any]:
    """The keyword that gives click a parameter's `complete` function, if it has one."""
    has_one = parameter.complete or (parameter.items and parameter.items.complete)
    return {"shell_complete": partial(complete, parameter)} if has_one else {}

"""Parameters described as click's, for its documentation and completion tools. Never used to parse."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click
from click.shell_completion import CompletionItem

from cmdloom.help.parameters import explanation
from cmdloom.i18n.translator import Translator
from cmdloom.model.records import Command, Parameter
from cmdloom.parsing.usage import metavar
from cmdloom.running.engine import Engine
from cmdloom.types.base import is_sequence, type_of
from cmdloom.types.limits import choice_words
from cmdloom.types.options import is_flag, option_of, shown_switches

Complete = Callable[[Parameter, click.Context, click.Parameter, str], list[CompletionItem]]
_TYPES: "dict[type, click.ParamType[Any]]" = {
    int: click.INT,
    float: click.FLOAT,
    bool: click.BOOL,
    object: click.UNPROCESSED,
}


def shared_options(engine: Engine, say: Translator, complete: Complete) -> list[click.Parameter]:
    options = [_option(option, say, False, **_completer(complete, option)) for option in engine.manifest.options]
    for name, parameter in engine.tree.globals.items():
        if name != "help":
            options.append(_option(parameter, say, required=False))
            options[-1].help = say(f"option.{name}")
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
        count, required = -1 if parameter is greedy else 1, parameter.name in always
        completer = _completer(complete, parameter)
        described.append(click.Argument([parameter.name], required, type=_type(parameter), nargs=count, **completer))
    if greedy is None and any(form.signature is None for form in command.forms):
        described.append(click.Argument(["args"], nargs=-1))
    return [
        *described,
        *(_option(p, say, p.name in always, **_completer(complete, p)) for p in others.values()),
    ]


def _option(parameter: Parameter, say: Translator, required: bool, **more: Any) -> click.Option:
    option = option_of(parameter)
    spellings = list(option.flags)
    details: dict[str, Any] = {"type": _type(parameter), "metavar": metavar(parameter)}
    if parameter.counted:
        details = {"count": True}
    elif is_flag(parameter):
        details = {"is_flag": True}
        spellings[0] = "/".join([spellings[0], *shown_switches(option)])
    elif is_sequence(parameter):
        details["multiple"] = True
    if parameter.default is not None:
        details["default"] = parameter.default
    about = explanation(parameter, say)
    return click.Option(spellings, required=required, envvar=parameter.env, help=about, **details, **more)


def _type(parameter: Parameter) -> "click.ParamType[Any]":
    if choices := choice_words(parameter):
        return click.Choice(choices)
    value_type = type_of(parameter.items or parameter)
    return click.Path() if value_type.is_path else _TYPES.get(value_type.python_type, click.STRING)


def _completer(complete: Complete, parameter: Parameter) -> dict[str, Any]:
    """The keyword that gives click a parameter's `complete` function, if it has one."""
    has_one = parameter.complete or (parameter.items and parameter.items.complete)
    return {"shell_complete": partial(complete, parameter)} if has_one else {}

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
from cmdloom.types.base import is_sequence, type_of, width_of
from cmdloom.types.limits import choice_words
from cmdloom.types.options import is_flag, option_of, own_spellings, shown_switches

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
    own = filter(_has_spelling, group.options if group else ())
    options = [_option(option, say, False, **_completer(complete, option)) for option in own]
    for name, parameter in ({} if path else engine.tree.globals).items():
        if name != "help" and _has_spelling(parameter):
            options.append(_option(parameter, say, required=False))
            options[-1].help = say(f"option.{name}")
    return list(options)


def _has_spelling(parameter: Parameter) -> bool:
    return bool(own_spellings(option_of(parameter)))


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
    return [
        *described,
        *(_option(p, say, p.name in always, **_completer(complete, p)) for p in others.values() if _has_spelling(p)),
    ]


def _option(parameter: Parameter, say: Translator, required: bool, **more: Any) -> click.Option:
    option = option_of(parameter)
    spellings = list(own_spellings(option))
    details: dict[str, Any] = {"type": _type(parameter), "metavar": metavar(parameter)}
    if parameter.counted:
        details = {"count": True}
    elif is_flag(parameter) or not option.flags:
        details = {"is_flag": True}
        spellings[0] = "/".join([spellings[0], *(() if parameter.switches else shown_switches(option))])
    else:
        details |= {"multiple": is_sequence(parameter), "nargs": option.width}
    if parameter.default is not None and option.flags and option.width == 1 and not isinstance(parameter.default, dict):
        details["default"] = parameter.default
    about = explanation(parameter, say)
    names = spellings if parameter.flags is None and not parameter.switches else [*spellings, parameter.name]
    return click.Option(
        names, required=required, envvar=parameter.env, help=about, hidden=parameter.hidden, **details, **more
    )


def _type(parameter: Parameter) -> "click.ParamType[Any]":
    if choices := choice_words(parameter):
        return click.Choice(choices)
    value_type = type_of(parameter.items or parameter)
    return click.Path() if value_type.is_path else _TYPES.get(value_type.python_type, click.STRING)


def _completer(complete: Complete, parameter: Parameter) -> dict[str, Any]:
    """The keyword that gives click a parameter's `complete` function, if it has one."""
    has_one = parameter.complete or (parameter.items and parameter.items.complete)
    return {"shell_complete": partial(complete, parameter)} if has_one else {}

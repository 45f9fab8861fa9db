"""A call's arguments as shown for approval and in the audit file."""

import json
from collections.abc import Mapping
from typing import Any

from cmdloom.agents.toolbox.inputs import FREE_ARGUMENTS, read_arguments
from cmdloom.i18n.messages import escape_controls
from cmdloom.i18n.translator import Translator
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Command, Parameter, holds_secret, parameter_name, parameters_of
from cmdloom.parsing.secrets import Secrets, is_secret
from cmdloom.running.prepared import PreparedCall
from cmdloom.types.attachments import Attachment
from cmdloom.types.base import STDIN_WORD
from cmdloom.types.data import plain_data
from cmdloom.types.files import UnopenedFile, outputs_in
from cmdloom.types.values import MASK

QUESTION = "ctx.confirm"
"""The key of a handler's question among the arguments. No parameter can have this name."""


def for_approval(call: PreparedCall, secrets: Secrets) -> dict[str, Any]:
    """A masked copy of the final arguments, and of the options that replace a file."""
    options = {name: option for group in call.groups for name, option in group.signature.by_name.items()}
    shown = {
        name: _masked(value, options.get(name), secrets)
        for name, value in call.options.items()
        if any(file.replaces_a_file for file in outputs_in(value))
    }
    if call.signature.is_free:
        return shown | {FREE_ARGUMENTS.name: _masked(list(call.rest), None, secrets)}
    parameters = call.signature.by_name
    return shown | {name: _masked(value, parameters[name], secrets) for name, value in call.arguments.items()}


def asking(command: Command, shown: Mapping[str, Any], say: Translator) -> str | None:
    """The handler's own question, if that is what is to be approved, on one line."""
    if QUESTION not in shown:
        return None
    title, question = command.human_name.get(say.language), escape_controls(shown[QUESTION])
    return say("confirm.asked_by", title=title, name=command.name, question=question)


def for_reading(value: Any) -> str:
    """One line of JSON, with images replaced by their names."""
    return json.dumps(_as_data(value), ensure_ascii=False)


def for_audit(shown: Mapping[str, Any], secrets: Secrets) -> dict[str, Any]:
    return {name: secrets.mask_data(_as_data(value)) for name, value in shown.items()}


def refused_for_audit(arguments: object, command: Command | None, secrets: Secrets) -> dict[str, Any] | None:
    """The arguments of a call that was refused, as sent. A value is masked unless its parameter is known as public."""
    try:
        named = read_arguments(arguments)
    except UsageError:
        return None
    parameters = list(parameters_of(command)) if command else []
    public = {each.name for each in parameters} - {each.name for each in parameters if holds_secret(each)}
    shown = {key: value if parameter_name(str(key)) in public else MASK for key, value in named.items()}
    return dict(secrets.mask_data(_as_data(shown)))


def _as_data(value: Any) -> Any:
    """An iterator that `convert` made is left for the handler."""
    return plain_data(value, keep_iterators=True, swap=lambda part: part.name if isinstance(part, Attachment) else part)


def _masked(value: Any, parameter: Parameter | None, secrets: Secrets) -> Any:
    if parameter and value is not None and (is_secret(parameter) or (parameter.convert and holds_secret(parameter))):
        return MASK
    if isinstance(value, UnopenedFile):
        return value.path or STDIN_WORD
    if isinstance(value, tuple) and parameter and parameter.fields and not parameter.convert:
        value = dict(zip((field.name for field in parameter.fields), value, strict=True))
    if type(value) in (list, tuple):
        return type(value)(_masked(item, parameter and parameter.items, secrets) for item in value)
    if type(value) is dict:
        fields: Mapping[str, Parameter] = {field.name: field for field in (parameter and parameter.fields) or ()}
        return {
            _masked(key, None, secrets): _masked(item, fields.get(key) or (parameter and parameter.items), secrets)
            for key, item in value.items()
        }
    return secrets.mask_data(value)  # A handler may pass its secret on to a nested run's plain parameter.

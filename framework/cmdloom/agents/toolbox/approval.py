"""A call's arguments as shown for approval."""

import json
from collections.abc import Mapping
from typing import Any

from cmdloom.agents.toolbox.inputs import FREE_ARGUMENTS, is_secret
from cmdloom.model.records import Parameter, holds_secret
from cmdloom.parsing.secrets import Secrets
from cmdloom.running.calls import PreparedCall
from cmdloom.types.attachments import Attachment
from cmdloom.types.base import STDIN_WORD
from cmdloom.types.data import plain_data
from cmdloom.types.files import UnopenedFile
from cmdloom.types.values import MASK


def for_approval(call: PreparedCall, secrets: Secrets) -> dict[str, Any]:
    """A masked copy of the final arguments, so the approver can't change the call."""
    if call.signature.is_free:
        return {FREE_ARGUMENTS.name: _masked(list(call.rest), None, secrets)}
    return {name: _masked(value, call.signature.by_name[name], secrets) for name, value in call.arguments.items()}


def for_reading(value: Any) -> str:
    """One line of JSON, with images replaced by their names."""
    return json.dumps(plain_data(_with_image_names(value)), ensure_ascii=False)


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


def _with_image_names(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_image_names(item) for item in value]
    if isinstance(value, dict):
        return {key: _with_image_names(item) for key, item in value.items()}
    return value.name if isinstance(value, Attachment) else value

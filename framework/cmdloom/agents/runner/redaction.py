"""Masking application secrets and the API key in recorded messages."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from cmdloom.agents.runner.chat import REASONING_FIELDS, ChatMessage, calls_of
from cmdloom.agents.toolbox.discovery import PARAMETERS
from cmdloom.agents.toolbox.inputs import is_secret, read_arguments
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Parameter, parameter_name, tool_name, variables_of
from cmdloom.parsing.secrets import Secrets, texts_in
from cmdloom.types.base import convert, type_of
from cmdloom.types.values import MASK, InvalidValue


class Redaction(Secrets):
    """Masks every command's secrets, since one command may read another's from a file or the environment."""

    def __init__(self, settings: ToolboxSettings, keys: Iterable[str]) -> None:
        self._names: dict[str, set[str]] = {}
        """The names of each tool's secret parameters and fields."""
        given = {parameter_name(name): value for name, value in (settings.options or {}).items()}
        found = list(_secret_parameters(settings.engine.tree.all_options.parameters))
        values = [*keys, *(text for option in found for text in texts_in(given.get(option.name)))]
        for name, command in settings.index.items():
            if own := list(_secret_parameters(each for form in command.forms for each in form.signature or ())):
                self._names[tool_name(name)] = {parameter.name for parameter in own}
                found += own
        if settings.discover:  # Any command's arguments can be inside those of these tools.
            self._names |= dict.fromkeys(PARAMETERS, set().union(*self._names.values()))
        values += (text for parameter in found for text in _in_environment(parameter))
        values += settings.config.secrets() if settings.config else ()
        self.add(values)

    def message(self, message: ChatMessage) -> ChatMessage:
        """A masked copy. Roles and ids stay, or a short secret could make the record unreadable."""
        masked = message | {
            key: self.mask_data(message[key]) for key in ("content", *REASONING_FIELDS) if key in message
        }
        calls = [call | {"function": self._function(**call["function"])} for call in calls_of(message)]
        return masked | ({"tool_calls": calls} if calls else {})

    def _function(self, name: str, arguments: str) -> dict[str, str]:
        """A secret argument from a model is rejected, but must still be masked."""
        names = self._names.get(tool_name(name), set())
        if any(secret in arguments.replace("-", "_") for secret in names):
            try:
                arguments = json.dumps(_masked(read_arguments(arguments), names), ensure_ascii=False)
            except UsageError:
                arguments = MASK
        return {"name": name, "arguments": self.mask(arguments)}


def _secret_parameters(parameters: Iterable[Parameter]) -> Iterator[Parameter]:
    for parameter in parameters:
        if is_secret(parameter):
            yield parameter
        else:
            yield from _secret_parameters([parameter.items] if parameter.items else parameter.fields or ())


def _in_environment(parameter: Parameter) -> Iterator[str]:
    """The text of each of a secret's variables, and each item in it."""
    for text in filter(None, map(os.environ.get, variables_of(parameter))):
        yield text
        with suppress(InvalidValue):
            yield from texts_in(convert(type_of(parameter).from_variable(text, parameter), parameter, "")[0])


def _masked(data: Any, names: set[str]) -> Any:
    if isinstance(data, str) and data.lstrip().startswith("{") and any(n in data.replace("-", "_") for n in names):
        return MASK  # An object sent as JSON text.
    if isinstance(data, dict):
        return {key: MASK if parameter_name(key) in names else _masked(item, names) for key, item in data.items()}
    return [_masked(item, names) for item in data] if isinstance(data, list) else data

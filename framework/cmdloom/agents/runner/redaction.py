"""Masking application secrets and the API key in recorded messages."""

import json
from collections.abc import Iterable
from typing import Any

from cmdloom.agents.runner.chat import REASONING_FIELDS, ChatMessage, calls_of
from cmdloom.agents.toolbox.discovery import PARAMETERS
from cmdloom.agents.toolbox.inputs import read_arguments
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Command, parameter_name, parameters_of, tool_name, with_parts
from cmdloom.parsing.secrets import Secrets, is_secret
from cmdloom.types.values import MASK


class Redaction(Secrets):
    """Masks the application's secrets and the `keys`, which the toolbox then masks too."""

    def __init__(self, settings: ToolboxSettings, keys: Iterable[str]) -> None:
        settings.seen_secrets.add(keys)
        self.update(settings.secrets())
        self._names = {tool_name(name): _secret_names(command) for name, command in settings.index.items()}
        if settings.discover:  # Any command's arguments can be inside those of these tools.
            self._names |= dict.fromkeys(PARAMETERS, set().union(*self._names.values()))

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


def _secret_names(command: Command) -> set[str]:
    """Of its parameters and their fields."""
    parts = (part for parameter in parameters_of(command) for part in with_parts(parameter))
    return {part.name for part in parts if part.name and is_secret(part)}


def _masked(data: Any, names: set[str]) -> Any:
    if isinstance(data, str) and data.lstrip().startswith("{") and any(n in data.replace("-", "_") for n in names):
        return MASK  # An object sent as JSON text.
    if isinstance(data, dict):
        return {key: MASK if parameter_name(key) in names else _masked(item, names) for key, item in data.items()}
    return [_masked(item, names) for item in data] if isinstance(data, list) else data

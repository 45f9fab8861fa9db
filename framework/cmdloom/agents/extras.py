"""Importing optional dependencies."""

from importlib import import_module
from types import ModuleType

from cmdloom.i18n.messages import Message
from cmdloom.model.errors import CommandError


def require(module: str, extra: str) -> ModuleType:
    """Import a module, or raise a `CommandError` that says what to install."""
    try:
        return import_module(module)
    except ImportError as error:
        raise CommandError(Message("extra.missing", module=module.partition(".")[0], extra=extra)) from error

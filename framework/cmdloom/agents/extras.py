"""Importing optional dependencies."""

from importlib import import_module
from types import ModuleType

from cmdloom.runtime.errors import CommandError
from cmdloom.runtime.messages import Message


def require(module: str, extra: str) -> ModuleType:
    """Import a module, or raise a `CommandError` that says what to install."""
    try:
        return import_module(module)
    except ImportError as error:
        raise CommandError(Message("extra.missing", module=module.partition(".")[0], extra=extra)) from error

"""The options that the framework gives every application."""

from cmdloom.model.records import Parameter


def _flag(name: str, short: str | None = None) -> Parameter:
    return Parameter(name=name, type="boolean", option=True, default=False, short=short)


GLOBAL_OPTIONS = (
    Parameter(name="lang", option=True, optional=True),
    Parameter(name="output", option=True, default="text", allowed=("text", "json", "yaml"), metavar="FORMAT"),
    _flag("yes"),
    _flag("quiet"),
    _flag("debug"),
    _flag("version"),
    _flag("help", "h"),
)


MEMORY_OPTIONS = (
    Parameter(name="memory", type="path", option=True, optional=True, metavar="FILE"),
    Parameter(name="model", option=True, optional=True),
    Parameter(name="base_url", option=True, optional=True, metavar="URL"),
)
"""Global options too, in an application that has memory commands or flows."""

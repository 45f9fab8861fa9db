"""The options that the framework gives every application."""

from typing import Any

from cmdloom.model.frozen import replace
from cmdloom.model.records import Command, Manifest, Parameter

TOKEN_VARIABLE = "CMDLOOM_SERVE_TOKEN"
"""The token of `serve`, which no child process gets."""


def _option(name: str, **fields: Any) -> Parameter:
    return Parameter(name=name, option=True, _is_global=True, **fields)


def _flag(name: str, **fields: Any) -> Parameter:
    return _option(name, type="boolean", default=False, **fields)


GLOBAL_OPTIONS = (
    _option("lang", optional=True),
    _option("output", default="text", allowed=("text", "json", "jsonl", "yaml", "csv"), metavar="FORMAT"),
    _option("query", optional=True),
    _flag("yes"),
    _flag("quiet"),
    _flag("debug"),
    _flag("version"),
    _flag("help", short="h"),
    _flag("help_all", flags=("--help-all",)),
)
MEMORY_OPTIONS = (
    _option("memory", type="path", optional=True, metavar="FILE"),
    _option("model", optional=True),
    _option("base_url", optional=True, metavar="URL"),
    _option("api_key_env", optional=True, metavar="NAME"),
)
CONFIG_OPTIONS = (
    _option("config", type="path", optional=True, metavar="FILE"),
    _flag("no_config", flags=(), switches={"--no-config": True}),
)


def goes_to_original(option: Parameter, manifest: Manifest, command: Command | None) -> bool:
    """Whether a global option has no effect here, since the original program of an imported project gets it."""
    is_original = command.wrapped if command else bool(manifest.wraps)
    return is_original and option._is_global and option.name not in ("lang", "help", "help_all")


def global_options(manifest: Manifest, has_memory: bool) -> dict[str, Parameter]:
    """Those of one application. A removed one has no spellings; one whose name the application uses is left out."""
    taken, found = {option.name for option in manifest.options}, {}
    spellings = dict(manifest.global_options)
    if spellings.get("help") == () and not manifest.wraps:
        spellings.setdefault("help_all", ())
    for option in GLOBAL_OPTIONS + MEMORY_OPTIONS * has_memory + CONFIG_OPTIONS * manifest.config:
        if (flags := spellings.get(option.name)) is not None:
            option = replace(option, flags=flags, short=None, switches={})
        if option.name not in taken:
            found[option.name] = option
    return found

"""The global options that a user can set once, in a variable or in their configuration file."""

import os
from collections.abc import Mapping

from cmdloom.runtime import Any
from cmdloom.runtime.application import Application
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.matching import ENVIRONMENT
from cmdloom.runtime.messages import Message, sentence
from cmdloom.runtime.model import Parameter, parameters_of, replace, variables_of
from cmdloom.runtime.parser import TreeNode
from cmdloom.runtime.tokens import option_of
from cmdloom.runtime.types import InvalidValue, check_limits_throughout

PREFERENCES = ("profile", "output", "lang", "quiet")
"""`profile` is first, since a profile may set the others."""
NO_PROFILE = "-"
"""Not the empty name, which is what a shell makes of an unset variable."""

_BUILTINS_WITH_RESULTS = ("agent", "config.list", "shell")
"""What the other builtins print is read by a shell or a program, so only a typed `--output` changes it."""


class StoredProfile(str):
    """A profile's name that a variable or the file gave. The mark stays on it when `shell` or `serve` pass it on."""


def is_typed_profile(name: str | None) -> bool:
    """Such a profile is part of the call, so it comes before the environment."""
    return bool(name) and name != NO_PROFILE and not isinstance(name, StoredProfile)


def settable(app: Application, node: TreeNode | None = None) -> dict[str, Parameter]:
    """The preferences, and `yes` so that it can be refused, each with its variable.

    A key or a variable that an option of the project has, for a call of `node`, is left to that option.
    """
    tree, prefix = app.tree, app.manifest.env_prefix
    main = tree.find(tree.main) if tree.main else None
    top = [*app.manifest.options, *(parameters_of(main.command) if main and main.command else ())]
    taken = {flag for each in top if each.option for flag in (f"--{each.name}", *option_of(each).flags)}
    in_call = [*node.shared.parameters, *(parameters_of(node.command) if node.command else ())] if node else []
    variables = {name for each in (*top, *in_call) for name in variables_of(each)}
    found = {}
    for name in (*PREFERENCES, "yes"):
        if name in tree.globals and f"--{name}" not in taken and (name == "profile" or tree.global_spelling(name)):
            variable = f"{prefix.rstrip('_')}_{name.upper()}" if prefix else None
            found[name] = replace(tree.globals[name], env=None if variable in variables else variable)
    return found


def preferred(
    app: Application, given: Mapping[str, Any], node: TreeNode | None, is_strict: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    """`given` with the preferences that it lacks, and the origins of those.

    What can't be honoured raises `UsageError` if `is_strict`. Otherwise it is left out, so that help always works.
    """
    options, origins = dict(given), {}
    settings = app.read_settings(app, app.tree.global_values(given), False) if app.manifest.config else None
    candidates = settable(app, node)
    if node and app.index.is_builtin(node.name) and node.name not in _BUILTINS_WITH_RESULTS:
        candidates.pop("output", None)
    if not (settings and settings.own_file):
        candidates.pop("profile", None)
    for name in (name for name in PREFERENCES if name in candidates and name not in given):
        option, sources = candidates[name], [ENVIRONMENT]
        profile = app.tree.global_values(options).get("profile")
        try:
            if settings and not (ENVIRONMENT.has(option) or (name == "lang" and os.environ.get("CMDLOOM_LANG"))):
                sources = settings.own_sources(profile, is_strict)
            elif settings and is_typed_profile(profile):
                sources = [*settings.own_sources(profile, is_strict)[:-1], ENVIRONMENT]
            if source := next((each for each in sources if each.peek(option)), None):
                value = source.supply(option, check_limits_throughout)
                options[name], origins[name] = StoredProfile(value) if name == "profile" else value, source.origin
        except (InvalidValue, UsageError) as error:
            if is_strict:
                raise UsageError(error.sentence) if isinstance(error, InvalidValue) else error from None
    is_blank = options.get("profile") == "" and "profile" in origins
    if "profile" in app.tree.globals and (is_blank or options.get("profile") == NO_PROFILE):
        options["profile"] = None
    if is_strict and settings:
        settings.check_profile(app.tree.global_values(options).get("profile"))
    return options, origins


def yes_variable_warning(app: Application, node: TreeNode) -> Message | None:
    found = (option := settable(app, node).get("yes")) and ENVIRONMENT.peek(option)
    return sentence(never_stored(app, found[0])) if found else None


def never_stored(app: Application, key: str) -> Message:
    """Why `yes` is no preference."""
    return Message("config.never_yes", key=key, option=app.tree.global_spelling("yes"))

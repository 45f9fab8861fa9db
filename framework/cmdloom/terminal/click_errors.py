"""click's exceptions, which code that came from a click application still raises."""

import click

from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import CallError, CommandError
from cmdloom.runtime.resolver import Secrets


def as_click_means(error: CallError, say: Translator, secrets: Secrets) -> CallError:
    """The failure with the message and exit code that click would give it, if one of click's exceptions caused it."""
    cause = error.__cause__
    if error.__traceback__:  # The handler raised it explicitly, so ignore its cause.
        return error
    if isinstance(cause, click.ClickException):
        return CommandError(secrets.mask(cause.format_message()), cause.exit_code)
    if isinstance(cause, click.exceptions.Exit):
        return CommandError("", cause.exit_code)
    if isinstance(cause, click.Abort):
        return CommandError(say("run.stopped"))
    return error

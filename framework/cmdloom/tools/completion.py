"""`cmdloom completion`, and the builtin of that name."""

import os
import shutil
import sys

from cmdloom.runtime.context import Context
from cmdloom.runtime.engine import engine_of
from cmdloom.runtime.errors import UsageError
from cmdloom.terminal.completion.answer import shell_named
from cmdloom.tools.projects import is_builtin, load_project, program_name


def completion(ctx: Context, shell: str) -> str:
    if not is_builtin(ctx):
        programs = [engine_of(ctx).name, *_project_program(ctx)]
    elif from_click := _click_script(shell):
        return from_click
    else:
        # A wrapper has the original's name, but Tab must not start the original.
        programs = (engine_of(ctx).manifest.wraps and _console_script()) or [program_name(ctx), *_console_script()]
    return shell_named(shell).script(list(dict.fromkeys(programs))).rstrip("\n")


def _project_program(ctx: Context) -> list[str]:
    """A shell's start-up file may run this in any folder, so a missing or broken project is not an error."""
    try:
        engine = load_project(ctx)[0]
        return [] if engine.manifest.wraps else [engine.name]
    except UsageError:
        if ctx.options.get("project"):
            raise
        return []


def _console_script() -> list[str]:
    """The script's name, which may differ from the application's."""
    name = os.path.basename(sys.argv[0])
    return [name] if name != "cmdloom" and shutil.which(name) else []


def _click_script(shell: str) -> str | None:
    """A program run by click supports only click's completion protocol."""
    if "click" not in sys.modules:
        return None
    from cmdloom.terminal.click_adapter import completion_script

    return completion_script(shell)

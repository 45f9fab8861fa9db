"""`cmdloom completion`, and the builtin of that name."""

import os
import shutil
import sys

from cmdloom.runtime.context import Context, execution_of
from cmdloom.runtime.engine import engine_of
from cmdloom.runtime.errors import UsageError
from cmdloom.terminal.completion.answer import shell_named
from cmdloom.tools.projects import is_builtin, load_project


def completion(ctx: Context, shell: str) -> str:
    engine = engine_of(ctx)
    if not is_builtin(ctx):
        programs = [engine.name, *_project_program(ctx)]
    elif from_click := _click_script(shell):
        return from_click
    else:
        # The script's name may differ from the application's. A wrapper has the original's, which Tab must not start.
        script = os.path.basename(sys.argv[0])
        programs = [script] if script != "cmdloom" and shutil.which(script) else []
        if not (engine.manifest.wraps and programs):
            programs.insert(0, execution_of(ctx).caller.program or engine.name)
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


def _click_script(shell: str) -> str | None:
    """A program run by click supports only click's completion protocol."""
    if "click" not in sys.modules:
        return None
    from cmdloom.terminal.click_adapter import completion_script

    return completion_script(shell)

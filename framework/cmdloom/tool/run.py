"""`cmdloom run`."""

from cmdloom.cli.call import global_settings
from cmdloom.cli.commandline import CommandLine
from cmdloom.runtime.context import Context
from cmdloom.tool.projects import load_project


def run(ctx: Context, *words: str) -> None:
    """Global options that came before `run` hold for the project too."""
    outer = ctx._execution
    engine, problems = load_project(ctx)
    given = global_settings(outer.engine, outer.caller.options or {})
    inherited = {name: value for name, value in given.items() if name in engine.options.globals}
    ctx.set_exit_code(CommandLine(engine, engine.name, problems=problems).run(words, inherited))
    ctx._state.streamed = True  # The project has written the result; this command has none to add.

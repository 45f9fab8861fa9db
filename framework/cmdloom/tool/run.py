"""`cmdloom run`."""

from cmdloom.cli.commandline import CommandLine
from cmdloom.runtime.context import Context
from cmdloom.tool.projects import inherited_options, load_project


def run(ctx: Context, *words: str) -> None:
    """Global options that came before `run` hold for the project too."""
    engine, problems = load_project(ctx)
    inherited = inherited_options(ctx, engine)
    ctx.set_exit_code(CommandLine(engine=engine, program=engine.name, problems=problems).run(words, inherited))
    ctx._state.streamed = True  # The project has written the result; this command has none to add.

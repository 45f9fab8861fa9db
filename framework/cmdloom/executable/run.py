"""`cmdloom run`."""

from cmdloom.cli.commandline import CommandLine
from cmdloom.cli.process import hand_over
from cmdloom.cli.wire import release_output
from cmdloom.executable.invocation import inherited_options, report_nothing
from cmdloom.executable.projects import load_project
from cmdloom.running.context import Context


def run(ctx: Context, *words: str) -> None:
    """Global options before `run` also apply to the project."""
    engine, problems = load_project(ctx)
    inherited = inherited_options(ctx, engine)
    release_output()
    ctx.set_exit_code(
        CommandLine(engine=engine, program=engine.name, problems=problems, hand_over=hand_over).run(words, inherited)
    )
    report_nothing(ctx)

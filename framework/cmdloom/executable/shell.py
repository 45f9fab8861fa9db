"""`cmdloom shell`, which is also the builtin of that name."""

from cmdloom.cli.output import is_for_program
from cmdloom.cli.wire import output_for_session, release_output
from cmdloom.executable.hosting import host
from cmdloom.executable.invocation import report_nothing
from cmdloom.running.context import Context
from cmdloom.shell.loop import run_shell
from cmdloom.shell.session import Session


def shell(ctx: Context, settings: list[str] | None) -> None:
    """The shell's start-up options apply to every line."""
    session = Session(*host(ctx, settings))
    if is_for_program(session.engine.tree.global_values(session.options)):
        with output_for_session() as session.reserved:
            ctx.set_exit_code(run_shell(session))
    else:
        release_output()
        ctx.set_exit_code(run_shell(session))
    report_nothing(ctx)

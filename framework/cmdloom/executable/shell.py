"""`cmdloom shell`, which is also the builtin of that name."""

from cmdloom.executable.hosting import host
from cmdloom.executable.invocation import report_nothing
from cmdloom.running.context import Context
from cmdloom.shell.loop import run_shell
from cmdloom.shell.session import Session


def shell(ctx: Context, settings: list[str] | None) -> None:
    """The shell's start-up options apply to every line."""
    ctx.set_exit_code(run_shell(Session(*host(ctx, settings))))
    report_nothing(ctx)

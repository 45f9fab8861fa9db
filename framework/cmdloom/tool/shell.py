"""`cmdloom shell`, which is also the builtin of that name."""

from cmdloom.cli.shell.loop import run_shell
from cmdloom.cli.shell.session import Session
from cmdloom.runtime.context import Context
from cmdloom.tool.hosting import host
from cmdloom.tool.invocation import report_nothing


def shell(ctx: Context, settings: list[str] | None) -> None:
    """The options that the shell was started with hold for each of its lines."""
    ctx.set_exit_code(run_shell(Session(*host(ctx, settings))))
    report_nothing(ctx)

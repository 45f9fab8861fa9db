"""`cmdloom agent`, which is also the builtin of that name."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from cmdloom.agents.runner.client import ModelClient
from cmdloom.agents.runner.loop import Runner
from cmdloom.cli.agent_display import AgentDisplay, AgentInterrupts
from cmdloom.executable.invocation import report
from cmdloom.executable.toolboxes import toolbox_settings
from cmdloom.i18n.messages import escape_controls
from cmdloom.running.context import Context


def agent(
    ctx: Context,
    task: str,
    model: str,
    base_url: str | None,
    system: str | None,
    max_rounds: int,
    timeout: float,
    transcript: Path | None,
) -> object:
    settings, display = toolbox_settings(ctx), AgentDisplay(ctx, max_rounds)
    runner = Runner(settings, ModelClient(model, base_url, timeout=timeout), display.approve, display)
    ctx.on_cancel(runner.cancel)
    display.asking(1)  # Start the progress display now, so that it takes the streams before the redirection.
    with AgentInterrupts(ctx, runner, lambda: display.run).active(), redirect_stdout(sys.stderr):
        answer = runner.run(task, system, max_rounds, transcript)
    # Escaped, since a pipe often ends at a terminal. `--output json` gives the exact answer.
    return report(ctx, answer, [escape_controls(answer.replace("\r\n", "\n").strip("\n"), keep="\n\t")])

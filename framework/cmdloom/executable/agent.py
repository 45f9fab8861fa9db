"""`cmdloom agent`, which is also the builtin of that name."""

import json
from pathlib import Path

from cmdloom.agents.runner.client import ModelClient
from cmdloom.agents.runner.endpoint import key_in
from cmdloom.agents.runner.loop import Runner
from cmdloom.agents.runner.request_fields import RESERVED_FIELDS
from cmdloom.cli.agent_display import AgentDisplay, AgentInterrupts
from cmdloom.cli.wire import diverted_output
from cmdloom.executable.invocation import report
from cmdloom.executable.toolboxes import toolbox_settings
from cmdloom.i18n.messages import Message, escape_controls, quoted
from cmdloom.model.errors import UsageError
from cmdloom.running.context import Context


def agent(
    ctx: Context,
    task: str,
    model: str,
    base_url: str | None,
    api_key_env: str | None,
    system: str | None,
    max_rounds: int,
    timeout: float,
    transcript: Path | None,
    temperature: float | None,
    max_tokens: int | None,
    extra: dict[str, str] | None,
    **for_toolbox: object,
) -> object:
    fields = {name: _field_value(name, text) for name, text in (extra or {}).items()}
    client = ModelClient(
        model,
        base_url,
        api_key=key_in(api_key_env),
        timeout=timeout,
        temperature=temperature,
        max_tokens=max_tokens,
        extra=fields,
    )
    with diverted_output():
        settings = toolbox_settings(ctx)
    display = AgentDisplay(ctx, max_rounds)
    runner = Runner(settings, client, display.approve, display)
    ctx.on_cancel(runner.cancel)
    display.asking(1)  # Start the progress display now, so that it takes the streams before the redirection.
    with AgentInterrupts(ctx, runner, lambda: display.run).active(), diverted_output():
        try:
            answer = runner.run(task, system, max_rounds, transcript)
        finally:
            display.show_usage(client.usage)
    # Escaped, since a pipe often ends at a terminal. `--output json` gives the exact answer.
    return report(ctx, answer, [escape_controls(answer.replace("\r\n", "\n").strip("\n"), keep="\n\t")])


def _field_value(name: str, text: str) -> object:
    """JSON, or else text. What only starts like JSON is a mistake, often of a shell's quoting."""
    if name in RESERVED_FIELDS:
        raise UsageError(Message("agent.extra_reserved", name=quoted(name)))
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        if text.lstrip().startswith(("{", "[", '"')):
            raise UsageError(Message("agent.extra_not_json", name=quoted(name))) from None
        return text
    return value

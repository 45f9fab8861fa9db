"""`cmdloom tools`, and the toolbox that it shares with `serve` and `agent`."""

import json
import sys
from contextlib import redirect_stdout

from cmdloom.agents.offer import matching
from cmdloom.agents.toolbox import Toolbox
from cmdloom.app import App
from cmdloom.cli.agent import agent_for
from cmdloom.cli.call import global_settings
from cmdloom.i18n.messages import Message, did_you_mean, quoted
from cmdloom.model.errors import UsageError
from cmdloom.model.values import Refusal
from cmdloom.runtime.context import Context
from cmdloom.runtime.dispatch import refusal_sentence
from cmdloom.tool.hosting import host
from cmdloom.tool.projects import report


def tools(ctx: Context, dialect: str) -> object:
    schemas = toolbox_for(ctx, will_call=False).schemas(dialect)
    return report(ctx, schemas, [json.dumps(schemas, ensure_ascii=False, indent=2)])


def toolbox_for(ctx: Context, will_call: bool = True) -> Toolbox:
    """The toolbox that a command's `allow`, `destructive`, `workspace` and `settings` describe."""
    with redirect_stdout(sys.stderr):  # What a module prints as it is imported is no part of the output.
        engine, options, language = host(ctx, ctx.get("settings"), will_call)
    directory = engine.registry.directory
    for pattern in ctx.get("allow") or ():
        if not matching(directory, [pattern]):
            unmatched = Message("tool.unmatched", pattern=quoted(pattern))
            raise UsageError(refusal_sentence(Refusal(unmatched, did_you_mean(pattern, directory))))
    model = {"model": ctx.get("model"), "base_url": ctx.get("base_url")}  # `agent` shares its own with the commands.
    box = Toolbox(
        App._of(engine),
        ctx.get("allow"),
        destructive=ctx.get("destructive"),
        workspace=ctx.get("workspace"),
        language=language,
        options=options,
        agent=agent_for(engine, model | global_settings(engine, options)),
    )
    box._may_abandon = True
    return box

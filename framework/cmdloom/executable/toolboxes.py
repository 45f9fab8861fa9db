"""`cmdloom tools`, and the settings that it shares with `serve` and `agent`."""

import json
import sys
from contextlib import redirect_stdout

from cmdloom.agents.toolbox.audit import AuditFile
from cmdloom.agents.toolbox.offer import matching
from cmdloom.agents.toolbox.settings import ToolboxSettings
from cmdloom.agents.toolbox.workspace import Workspace
from cmdloom.cli.agent import agent_for
from cmdloom.executable.hosting import host
from cmdloom.executable.invocation import report
from cmdloom.i18n.messages import Message, did_you_mean, quoted, sentence
from cmdloom.model.errors import UsageError
from cmdloom.running.caller import configuration_for
from cmdloom.running.context import Context

_MOST_TOOLS = 128
"""The most that OpenAI's API takes in a request."""


def tools(ctx: Context, dialect: str, **for_toolbox: object) -> object:
    schemas = toolbox_settings(ctx, will_call=False).schemas(dialect)
    return report(ctx, schemas, [json.dumps(schemas, ensure_ascii=False, indent=2)])


def toolbox_settings(ctx: Context, will_call: bool = True) -> ToolboxSettings:
    with redirect_stdout(sys.stderr):  # Keep import-time output off stdout.
        engine, options, language = host(ctx, ctx.get("settings"), will_call, for_model=True)
    index = engine.index
    for name in ("allow", "exclude", "auto_approve"):
        for pattern in ctx.get(name) or ():
            if not matching(index, [pattern]):
                unmatched = Message("tool.unmatched", option="--" + name.replace("_", "-"), pattern=quoted(pattern))
                raise UsageError(sentence(unmatched, did_you_mean(pattern, index)))
    audit = AuditFile(ctx.get("audit")) if will_call and ctx.get("audit") else None
    if audit and (reason := audit.append(b"")):
        raise UsageError(Message("audit.unwritable", path=str(audit.path), reason=reason))
    # The commands use the same model as `agent`. Its key does not follow them to another server.
    own = engine.tree.global_values(options)
    model = {
        name: ctx.get(name) for name in (("model",) if "base_url" in own else ("model", "base_url", "api_key_env"))
    }
    allow = ctx.get("allow")
    settings = ToolboxSettings(
        engine=engine,
        say=engine.languages.choose(language),
        allow=None if allow is None else tuple(allow),
        destructive=ctx.get("destructive"),
        workspace=Workspace(ctx.get("workspace"), ctx.get("audit")),
        options=options,
        agent=agent_for(engine, model | own),
        may_abandon=True,
        config=configuration_for(engine, options, for_model=True),
        exclude=tuple(ctx.get("exclude") or ()),
        auto_approve=tuple(ctx.get("auto_approve") or ()),
        discover=ctx.get("discover"),
        max_result=ctx.get("max_result"),
        audit=audit,
    )
    if will_call and not settings.discover and (count := len(settings.tools(index))) > _MOST_TOOLS:
        settings.say.warn(Message("discover.suggested", count=count, limit=_MOST_TOOLS))
    return settings

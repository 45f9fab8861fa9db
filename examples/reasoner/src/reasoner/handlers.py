"""The handlers. None names a key or a template: the specs pass those in."""

import re

from cmdloom import CommandError, Context, UsageError
from cmdloom.memory import DeclaredAgent

MOST_PARTS = 5
_LIST_ITEM = re.compile(r"(?m)^\s*(?:[-*•]\s|・|\d+[.)](?!\d)|\d+[．、）])[^\S\n]*(\S.*)$")


def ask(ctx: Context, agent: DeclaredAgent, target: str, question: str) -> None:
    question = _typed(ctx, question)
    if target in agent.memory:
        raise CommandError(ctx.text("error.has_question", question=agent.memory.retrieve(target)))
    agent.memory.store(question, target)


def observe(ctx: Context, agent: DeclaredAgent, target: str, trail: str, fact: str) -> None:
    agent.memory.store(_typed(ctx, fact), {target, trail})


def write_note(ctx: Context, agent: DeclaredAgent, prompt: str, target: str, trail: str, **inputs: str) -> str:
    """Serves think, reflect and act, which differ only in their keys and their template."""
    note = _consult(ctx, agent, prompt, trail, inputs)
    agent.memory.store(note, {target, trail})
    return note


def decompose(ctx: Context, agent: DeclaredAgent, prompt: str, target: str, trail: str, **inputs: str) -> list[str]:
    reply = _consult(ctx, agent, prompt, trail, inputs)
    # A model may put a sentence around its list, or leave out the bullets.
    lines = (line.strip() for line in _LIST_ITEM.findall(reply) or reply.splitlines())
    parts = list(dict.fromkeys(filter(None, lines)))[:MOST_PARTS]
    for part in parts:
        agent.memory.store(part, {target, trail})
    return parts


def show_memory(ctx: Context) -> list[dict[str, str]]:
    """An ordinary command, which no declaration holds to certain keys."""
    entries = ctx.agent.memory.entries() if ctx.agent else []
    return [{"keys": ", ".join(sorted(keys)), "content": content} for content, keys in entries]


def forget(ctx: Context) -> None:
    if ctx.agent and ctx.confirm(ctx.text("forget.confirm")):
        ctx.agent.memory.delete({key for _, keys in ctx.agent.memory.entries() for key in keys})


def _consult(ctx: Context, agent: DeclaredAgent, prompt: str, trail: str, inputs: dict[str, str]) -> str:
    """The template gets all the notes, and the newest entry of each input key."""
    variables = {name: agent.memory.retrieve(key) for name, key in inputs.items()}
    messages = agent.prompt_builder(prompt, {**variables, "notes": agent.memory.retrieve_all(trail)})
    reply: str = agent.llm.chat_completion(messages).strip()
    if not reply:
        raise CommandError(ctx.text("error.no_reply"))
    return reply


def _typed(ctx: Context, text: str) -> str:
    if not text.strip():
        raise UsageError(ctx.text("error.empty"))
    return text.strip()

"""Warnings about flows and prompt templates."""

from collections.abc import Iterator

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.problems import Problem, problem_at
from cmdloom.runtime.engine import Engine
from cmdloom.spec.project import TEMPLATES_FOLDER
from cmdloom.tool.lints.subject import Subject


def check_flow(subject: Subject) -> Iterator[Problem]:
    if subject.command.flow and subject.is_whole:
        for key, need, remover in subject.effects.of(subject.command).losses:
            what = Message("lint.lost_key", name=quoted(need.reader), key=quoted(key), remover=quoted(remover))
            yield subject.warning("lost-key", need.place, what, Message("hint.lost_key"))


def check_templates(engine: Engine) -> Iterator[Problem]:
    """The declared templates and the replacements of the flows' own, in every language."""
    directory = engine.registry.directory
    if not directory.names.with_memory:
        return
    from cmdloom.memory.prompts import syntax_fault
    from cmdloom.memory.templates import Templates

    folder = engine.modules.root / TEMPLATES_FOLDER
    commands = (command for member in directory.own for command in member.suite.commands)
    names = {name for command in commands for name in command.required_prompt_templates.values()}
    names |= {f"cmdloom/{path.name}" for path in folder.glob("**/cmdloom/*.jinja")}
    for path in (path for name in names for path in Templates([folder]).versions(name).values()):
        if fault := syntax_fault(path):
            line, cause = fault
            yield problem_at(path, (line, 1), Message("rule.refused", reason=cause), None, "error", "bad-template")

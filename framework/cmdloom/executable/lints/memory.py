"""Warnings about flows and prompt templates."""

from collections.abc import Iterator

from cmdloom.executable.lints.target import LintTarget
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.problems import Problem, problem_at
from cmdloom.running.engine import Engine
from cmdloom.storage.folders import TEMPLATES_FOLDER


def check_flow(target: LintTarget) -> Iterator[Problem]:
    if target.command.flow and target.suite_is_valid:
        for key, need, remover in target.effects.of(target.command).losses:
            what = Message("lint.lost_key", name=quoted(need.reader), key=quoted(key), remover=quoted(remover))
            yield target.warning("lost-key", need.place, what, Message("hint.lost_key"))


def check_templates(engine: Engine) -> Iterator[Problem]:
    """Check the declared templates and the overrides of the built-in flow templates, in every language."""
    index = engine.index
    if not index.names.with_memory:
        return
    from cmdloom.memory.prompts import syntax_fault
    from cmdloom.memory.templates import Templates

    folder = engine.modules.root / TEMPLATES_FOLDER
    commands = (command for loaded in index.own for command in loaded.suite.commands)
    names = {name for command in commands for name in command.required_prompt_templates.values()}
    names |= {f"cmdloom/{path.name}" for path in folder.glob("**/cmdloom/*.jinja")}
    for path in (path for name in names for path in Templates([folder]).versions(name).values()):
        if fault := syntax_fault(path):
            line, cause = fault
            yield problem_at(path, (line, 1), Message("rule.refused", reason=cause), None, "error", "bad-template")

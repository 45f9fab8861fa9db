"""The checks of `cmdloom check`, beyond the errors that stop a project from loading."""

from collections.abc import Iterator, Sequence

from cmdloom.executable.lints import examples, forms, handlers, links, memory, plugins, texts
from cmdloom.executable.lints.target import LintTarget
from cmdloom.i18n.translator import Translator
from cmdloom.model.effects import Effects
from cmdloom.model.problems import HintBudget, Problem
from cmdloom.running.engine import Engine

_COMMAND_CHECKS = (
    links.check_links,
    forms.check_reach,
    forms.check_beside_main,
    handlers.check_handlers,
    texts.check_described,
    examples.check_examples,
    memory.check_flow,
)


def lint(engine: Engine, errors: Sequence[Problem], say: Translator, agents: bool = False) -> list[Problem]:
    """`agents` asks for the checks about models even if the project does not serve any."""
    found = [*texts.check_keys(engine), *memory.check_templates(engine), *plugins.check_plugins(engine, say)]
    found += _check_commands(engine, errors, agents or _serves_models(engine))
    return [problem for problem in found if problem.code not in engine.manifest.disabled_checks]


def _serves_models(engine: Engine) -> bool:
    commands = (command for loaded in engine.index.own for command in loaded.suite.commands)
    texts = (text for each in commands for text in (each.llm_description, *(f.llm_description for f in each.forms)))
    return bool({"serve", "agent"}.intersection(engine.manifest.builtins)) or any(texts)


def _check_commands(engine: Engine, errors: Sequence[Problem], for_models: bool) -> Iterator[Problem]:
    """In a suite with `errors`, skips the checks that those errors could trigger."""
    index = engine.index
    broken_paths = {error.path for error in errors}
    suites, hints, effects = index.own, HintBudget(), Effects(index.find)
    all_known = not index.may_lack_names(errors)
    for loaded in suites:
        for command in loaded.suite.commands:
            target = LintTarget(
                command,
                loaded,
                engine.tree,
                all_known,
                loaded.suite.path not in broken_paths,
                hints,
                effects,
                for_models,
            )
            for rule in _COMMAND_CHECKS:
                yield from rule(target)

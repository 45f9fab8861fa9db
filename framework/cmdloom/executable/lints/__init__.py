"""What `cmdloom check` finds beyond the mistakes that stop a project from loading."""

from collections.abc import Iterator, Sequence

from cmdloom.executable.lints import examples, forms, handlers, links, memory, plugins, texts
from cmdloom.executable.lints.target import LintTarget
from cmdloom.i18n.translator import Translator
from cmdloom.model.effects import Effects
from cmdloom.model.problems import HintBudget, Problem
from cmdloom.running.engine import Engine

_OF_EACH_COMMAND = (
    links.check_links,
    forms.check_reach,
    handlers.check_handlers,
    texts.check_described,
    examples.check_examples,
    memory.check_flow,
)


def lint(engine: Engine, errors: Sequence[Problem], say: Translator) -> list[Problem]:
    found = [*texts.check_keys(engine), *memory.check_templates(engine), *plugins.check_plugins(engine, say)]
    found += _of_commands(engine, errors)
    return [problem for problem in found if problem.code not in engine.manifest.disabled_checks]


def _of_commands(engine: Engine, errors: Sequence[Problem]) -> Iterator[Problem]:
    """A suite that has `errors` is judged only on what they can't be the cause of."""
    index = engine.index
    troubled = {error.path for error in errors}
    suites, hints, effects = index.own, HintBudget(), Effects(index.find)
    all_known = not index.may_lack_names(errors)
    for loaded in suites:
        for command in loaded.suite.commands:
            target = LintTarget(
                command, loaded, engine.tree, all_known, loaded.suite.path not in troubled, hints, effects
            )
            for rule in _OF_EACH_COMMAND:
                yield from rule(target)

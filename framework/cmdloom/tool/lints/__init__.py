"""What `cmdloom check` finds beyond the mistakes that stop a project from loading."""

from collections.abc import Iterator, Sequence

from cmdloom.i18n.translator import Translator
from cmdloom.model.effects import Effects
from cmdloom.model.problems import Guesses, Problem
from cmdloom.runtime.engine import Engine
from cmdloom.tool.lints import examples, forms, handlers, links, memory, plugins, texts
from cmdloom.tool.lints.subject import Subject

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
    directory = engine.registry.directory
    troubled = {error.path for error in errors}
    members, guesses, effects = directory.own, Guesses(), Effects(directory.find)
    all_known = not directory.may_lack_names(errors)
    for member in members:
        for command in member.suite.commands:
            subject = Subject(
                command, member, directory, all_known, member.suite.path not in troubled, guesses, effects
            )
            for rule in _OF_EACH_COMMAND:
                yield from rule(subject)

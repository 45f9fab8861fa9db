"""Warnings about examples that could not run."""

from collections.abc import Iterator

from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.errors import UsageError
from cmdloom.model.limits import check_limits_throughout
from cmdloom.model.problems import Problem
from cmdloom.model.records import Example, place_of
from cmdloom.model.values import Refusal
from cmdloom.runtime.dispatch import Arguments, Attempt, best_fit, explain_misfit, refusal_sentence
from cmdloom.runtime.lines import split_line
from cmdloom.tool.lints.subject import Subject


def check_examples(subject: Subject) -> Iterator[Problem]:
    for example in subject.command.examples if subject.is_whole else ():
        if reason := _misfit(example, subject):
            what = Message("lint.bad_example", reason=reason)
            yield subject.warning("bad-example", place_of(example, "line"), what)


def _misfit(example: Example, subject: Subject) -> object:
    """An example with an `error` may be wrong on purpose, but must still be of its own command."""
    directory = subject.directory
    try:
        name, words = directory.route(split_line(example.line))
        if name not in directory:
            raise directory.no_command(name, words[0] if words else None)
    except UsageError as error:
        return error.args[0] if example.error is None else None
    if name != subject.command.name:
        return Message("lint.other_command", name=quoted(name))
    plans = [binding.plan for binding in subject.bindings]
    if example.error is not None or len(plans) < len(subject.command.forms):
        return None
    attempts = [Attempt(plan, Arguments(words=words)) for plan in plans]
    for attempt in attempts:
        attempt.missing = tuple(p for p in attempt.missing if not (p.env or p.prompt or p.secret))
    winner = best_fit(attempts)
    if winner is None:
        return explain_misfit(attempts)
    try:
        for key, value in winner.values.items():
            if not (value == "-" and winner.plan.by_name[key].stdin):
                check_limits_throughout(value, winner.plan.by_name[key], key)
    except Refusal as refusal:
        return refusal_sentence(refusal)
    return None

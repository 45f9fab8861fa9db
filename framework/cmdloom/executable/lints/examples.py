"""Warnings about examples that could not run."""

from collections.abc import Iterator

from cmdloom.executable.lints.target import LintTarget
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.errors import UsageError
from cmdloom.model.problems import Problem
from cmdloom.model.records import Example, place_of
from cmdloom.parsing.matching import Arguments, FormMatch, best_fit
from cmdloom.parsing.mismatch import explain_mismatch
from cmdloom.types.limits import check_limits_throughout
from cmdloom.types.values import InvalidValue


def check_examples(target: LintTarget) -> Iterator[Problem]:
    for example in target.command.examples if target.suite_is_valid else ():
        if reason := _mismatch(example, target):
            what = Message("lint.bad_example", reason=reason)
            yield target.warning("bad-example", place_of(example, "line"), what)


def _mismatch(example: Example, target: LintTarget) -> object:
    """An example with an `error` may be invalid on purpose, but must still call its own command."""
    index = target.index
    try:
        parsed = target.tree.parse_line(example.line)
        name = parsed.node.name
        if name not in index:
            raise index.no_command(name, parsed.unknown)
    except UsageError as error:
        return error.args[0] if example.error is None else None
    if parsed.mistake and example.error is None:
        return parsed.mistake.args[0]
    if name != target.command.name:
        return Message("lint.other_command", name=quoted(name))
    signatures = [binding.signature for binding in target.bindings]
    if example.error is not None or len(signatures) < len(target.command.forms):
        return None
    matches = [
        FormMatch(each, Arguments(tokens=tokens)) for each, tokens in zip(signatures, parsed.forms, strict=False)
    ]
    for match in matches:
        match.missing = tuple(
            p
            for p in match.missing
            if not (p.env or p.prompt or p.secret or (p.option and "config" in target.tree.globals))
        )
    winner = best_fit(matches)
    if winner is None:
        return explain_mismatch(matches)
    groups = (group.signature for group in parsed.node.groups if group.name)
    of_groups = [FormMatch(each, Arguments(named=parsed.values_for(each))) for each in groups]
    return next(filter(None, map(_invalid_value, [*of_groups, winner])), None)


def _invalid_value(match: FormMatch) -> object:
    if match.errors:
        return explain_mismatch([match])
    try:
        for key, value in match.values.items():
            if not (value == "-" and match.signature.by_name[key].stdin):
                check_limits_throughout(value, match.signature.by_name[key], key)
    except InvalidValue as invalid:
        return match.explain(invalid)
    return None

"""Checks for missing texts and descriptions."""

from collections.abc import Iterator

from cmdloom.executable.keys import key_uses
from cmdloom.executable.lints.target import LintTarget
from cmdloom.i18n.messages import PLACEHOLDER, Message, quoted
from cmdloom.model.problems import HintBudget, Problem, problem_at
from cmdloom.model.records import Form, place_of
from cmdloom.running.engine import Engine


def check_keys(engine: Engine) -> Iterator[Problem]:
    default, catalogs = engine.languages.default, engine.languages.catalogs
    known = catalogs.table(default).entries
    uses = list(key_uses(engine))
    unused = known.keys() - {use.key for use in uses}
    hints = HintBudget()
    for use in uses:
        is_plain = not catalogs.is_key(use.key) if use.is_plain is None else use.is_plain
        if not is_plain and use.key not in known:
            what = Message("lint.missing_key", key=quoted(use.key), language=default)
            hint = hints.did_you_mean(use.key, unused)
            yield problem_at(use.path, use.place, what, hint or Message("hint.extract"), "error", "missing-key")
        elif (use.values or (is_plain and not use.address)) and None not in use.values:
            text = use.key + (use.plural or "") if is_plain else "".join(known[use.key])
            if lacking := sorted(set(PLACEHOLDER.findall(text)) - use.values):
                what = Message("lint.missing_value", key=quoted(use.key), names=[f"{{{name}}}" for name in lacking])
                yield problem_at(use.path, use.place, what, None, "warning", "missing-value")


def check_described(target: LintTarget) -> Iterator[Problem]:
    command = target.command
    if not target.suite_is_valid or command.wrapped:
        return
    name, place = quoted(command.name), place_of(command)
    if not (command.description or all(form.description for form in command.forms)):
        yield target.warning("no-description", place, Message("lint.no_description", name=name))
    for_model = command.llm_description or command.description
    if (
        target.for_models
        and command.available_for_agent
        and not (for_model or all(f.llm_description or f.description for f in command.forms))
    ):
        what = Message("lint.nothing_for_model", name=name)
        yield target.warning("nothing-for-model", place, what, Message("hint.tell_model"))
    if not all(form.returns or _returns_none(target, form) for form in command.forms):
        yield target.warning("no-returns", place, Message("lint.no_returns", name=name), Message("hint.no_returns"))


def _returns_none(target: LintTarget, form: Form) -> bool:
    bindings = (binding for binding in target.bindings if binding.form is form)
    return any(binding.result_annotation() is None for binding in bindings)

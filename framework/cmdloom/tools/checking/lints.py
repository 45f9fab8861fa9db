"""The warnings of `cmdloom check` about a project's specs."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from cmdloom.plan import TEMPLATES_FOLDER
from cmdloom.runtime.application import CommandTree
from cmdloom.runtime.binding import Binding
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import HintBudget, Problem, UsageError, problem_at
from cmdloom.runtime.flows import Effects, reached
from cmdloom.runtime.matching import Arguments, FormMatch, best_fit, winning_signature
from cmdloom.runtime.messages import PLACEHOLDER, Message, placeholders, quoted
from cmdloom.runtime.mismatch import explain_mismatch
from cmdloom.runtime.model import (
    Command,
    Example,
    Form,
    Parameter,
    Place,
    is_incomplete,
    parameter_name,
    parameters_of,
    place_of,
)
from cmdloom.runtime.registry import CommandIndex, LoadedSuite
from cmdloom.runtime.tokens import SignatureIndex, is_flag, option_of, own_spellings
from cmdloom.runtime.types import InvalidValue, check_limits_throughout, type_of
from cmdloom.runtime.usage import usage_part
from cmdloom.tools.texts import key_uses
from cmdloom.wrapped.changes import is_current

_PLAIN_WORD = "x\u00b7y"
_MAX_EXTRA_ITEMS = 3


@dataclass(frozen=True)
class LintTarget:
    command: Command
    loaded: LoadedSuite
    tree: CommandTree
    all_names_known: bool
    """No suite was too broken to be read."""
    suite_is_valid: bool
    """The suite has no errors, so a missing field was really omitted."""
    hints: HintBudget
    effects: Effects
    for_models: bool
    """Warnings may speak of models."""
    project_types: Collection[Parameter]

    @property
    def index(self) -> CommandIndex:
        return self.tree.index

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return self.loaded.bindings.get(self.command.name, ())

    def warning(self, code: str, place: Place, what: Message, hint: Message | None = None) -> Problem:
        return problem_at(self.loaded.suite.path, place, what, hint, "warning", code)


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


def check_reach(target: LintTarget) -> Iterator[Problem]:
    """Try the calls that each form is meant for, and warn if another form wins all of them."""
    forms = target.command.forms
    if len(forms) < 2 or not target.suite_is_valid or any(is_incomplete(form) for form in forms):
        return
    signatures = [SignatureIndex(form.signature) for form in forms]
    for form, signature in zip(forms, signatures, strict=True):
        winners = [winning_signature(signatures, words) for words in _calls(signature)]
        if winners and signature not in winners and winners[-1]:
            shown = " ".join(map(usage_part, signature.parameters))
            line = place_of(forms[signatures.index(winners[-1])])[0]
            what = Message("lint.unreachable_form", form=shown, line=line)
            yield target.warning("unreachable-form", place_of(form), what, Message("hint.reach_by_name"))


def check_beside_main(target: LintTarget) -> Iterator[Problem]:
    """A hidden command, or a step of the main one, is not meant to be typed."""
    command, main = target.command, target.index.get(target.tree.main)
    if main is None or main.name == command.name or command.hidden:
        return
    if not (main.flow and command.name in reached(main.flow, target.index.find)):
        what = Message("lint.unreachable_command", name=quoted(command.name), main=quoted(main.name))
        yield target.warning("unreachable-command", place_of(command), what, Message("hint.beside_main"))


def _calls(signature: SignatureIndex) -> Iterator[list[str]]:
    """Calls with each number of positional words and the required options, and with all options."""
    if signature.is_free:
        return
    options = [parameter for parameter in signature.parameters if parameter.option]
    needed = [word for parameter in options if parameter.required for word in _option(parameter)]
    everything = [word for parameter in options for word in _option(parameter)]
    for variant in range(max([1, *(len(p.enum or ()) for p in signature.positional)])):
        for repeats in range(1, 2 + _MAX_EXTRA_ITEMS * signature.takes_list):
            words = [w for p in signature.positional for w in _words(p, variant) * (repeats if p.items else 1)]
            for end in range(len(words) + 1):
                yield [*needed, *words[:end]]
            yield [*everything, *words]


def _option(parameter: Parameter) -> list[str]:
    option = option_of(parameter)
    if is_flag(parameter) or parameter.bare is not None or not option.flags:
        return list(own_spellings(option)[:1])
    return [option.flags[0], *_words(parameter, 0)]


def _words(parameter: Parameter, variant: int) -> list[str]:
    return type_of(parameter).sample_words(parameter, lambda part: _word(part, variant))


def _word(parameter: Parameter, variant: int) -> str:
    if parameter.items:
        return _word(parameter.items, variant)
    if parameter.enum:
        return parameter.enum[variant % len(parameter.enum)]
    if parameter.fields:
        return json.dumps({field.name: _word(field, 0) for field in parameter.fields if field.required})
    return type_of(parameter).sample or _PLAIN_WORD


def check_links(target: LintTarget) -> Iterator[Problem]:
    command, index = target.command, target.index
    place = place_of(command, "links")
    for link in command.links:
        linked = index.resolve(link)
        if linked is None:
            if target.all_names_known:
                what = Message("lint.unknown_link", name=quoted(link))
                yield target.warning("unknown-link", place, what, target.hints.did_you_mean(link, index))
        elif command.name not in map(index.resolve, index[linked].links):
            names = {"name": quoted(linked), "back": quoted(command.name)}
            what, hint = Message("lint.one_sided_link", **names), Message("hint.one_sided_link", **names)
            yield target.warning("one-sided-link", place, what, hint if target.for_models else None)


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


def check_plugins(engine: Engine, say: Translator) -> Iterator[Problem]:
    manifest = engine.manifest
    for skipped in engine.plugins.problems(say):
        what = Message("rule.refused", reason=skipped.message)
        yield problem_at(manifest.path, place_of(manifest, "plugins"), what, None, "warning", "skipped-plugin")


def check_original(engine: Engine) -> Iterator[Problem]:
    if engine.manifest.wraps and not is_current(engine.modules.folder):
        yield problem_at(engine.manifest.path, place_of(engine.manifest, "wraps"), Message("wrapped.changed"))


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
            if lacking := sorted(set(re.findall(PLACEHOLDER, text)) - use.values):
                what = Message("lint.missing_value", key=quoted(use.key), names=[f"{{{name}}}" for name in lacking])
                yield problem_at(use.path, use.place, what, None, "warning", "missing-value")


def check_confirm(target: LintTarget) -> Iterator[Problem]:
    """Here, and not when a suite loads, since a placeholder may name an option that another suite declares."""
    command = target.command
    if command.confirm is None or not (target.suite_is_valid and target.all_names_known):
        return
    own = {parameter.name for parameter in parameters_of(command)}
    node = target.tree.find(command.name)
    uses = {
        "confirm": (placeholders(command.confirm.get()), own | set(node.shared.by_name if node else ())),
        "confirm_unless": ({parameter_name(command.confirm_unless)} if command.confirm_unless else set(), own),
    }
    for field, (used, known) in uses.items():
        for name in sorted(used - known):
            what = Message("rule.list_unknown", field=field, name=quoted(name))
            yield target.warning("unknown-name", place_of(command, field), what, target.hints.did_you_mean(name, known))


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

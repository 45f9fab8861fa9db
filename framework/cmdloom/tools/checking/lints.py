"""The warnings of `cmdloom check` about commands."""

import json
from collections.abc import Iterator, Sequence

from cmdloom.runtime.binding import Binding
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import HintBudget, Problem, UsageError
from cmdloom.runtime.flows import Effects, reached
from cmdloom.runtime.matching import Arguments, FormMatch, best_fit, winning_signature
from cmdloom.runtime.messages import Message, placeholders, quoted
from cmdloom.runtime.mismatch import explain_mismatch
from cmdloom.runtime.model import Command, Example, Parameter, is_incomplete, parameter_name, parameters_of, place_of
from cmdloom.runtime.registry import LoadedSuite
from cmdloom.runtime.tokens import SignatureIndex, is_flag, option_of, own_spellings
from cmdloom.runtime.types import InvalidValue, check_limits_throughout, type_of
from cmdloom.runtime.usage import usage_part
from cmdloom.tools.checking.comparing import may_read_words, taken_for
from cmdloom.tools.checking.handlers import Finding, check_handler

_PLAIN_WORD = "x\u00b7y"
_MAX_EXTRA_ITEMS = 3


class CommandLinter:
    def __init__(self, engine: Engine, errors: Sequence[Problem], for_models: bool) -> None:
        """With `for_models`, warnings may speak of models."""
        self._tree, self._index, self._types = engine.tree, engine.index, engine.manifest.types.values()
        self._broken_paths = {error.path for error in errors}
        self._all_names_known = not self._index.may_lack_names(errors)
        self._for_models = for_models
        self._hints, self._effects = HintBudget(), Effects(self._index.find)

    def check(self, command: Command, loaded: LoadedSuite) -> Iterator[Finding]:
        bindings = loaded.bindings.get(command.name, ())
        complete = [binding for binding in bindings if not is_incomplete(binding.form)]
        yield from self._links(command)
        yield from self._beside_main(command)
        for binding in complete:
            yield from check_handler(binding, taken_for(self._index, command, binding.form), self._types)
        if loaded.suite.path in self._broken_paths:
            return  # Its errors could trigger the other checks.
        for binding in complete:
            if binding.form.signature is None and not (command.wrapped or may_read_words(binding)):
                what = Message("lint.free_form", handler=quoted(binding.form.handler))
                yield Finding("free-form", place_of(binding.form), what, Message("hint.empty_signature"))
        yield from _unreachable_forms(command)
        yield from self._confirm(command)
        yield from self._described(command, bindings)
        for example in command.examples:
            if reason := self._mismatch(example, command, bindings):
                yield Finding("bad-example", place_of(example, "line"), Message("lint.bad_example", reason=reason))
        for key, need, remover in self._effects.of(command).losses if command.flow else ():
            what = Message("lint.lost_key", name=quoted(need.reader), key=quoted(key), remover=quoted(remover))
            yield Finding("lost-key", need.place, what, Message("hint.lost_key"))

    def _links(self, command: Command) -> Iterator[Finding]:
        index, place = self._index, place_of(command, "links")
        for link in command.links:
            linked = index.resolve(link)
            if linked is None and self._all_names_known:
                what = Message("lint.unknown_link", name=quoted(link))
                yield Finding("unknown-link", place, what, self._hints.did_you_mean(link, index))
            elif linked and command.name not in map(index.resolve, index[linked].links):
                names = {"name": quoted(linked), "back": quoted(command.name)}
                hint = Message("hint.one_sided_link", **names) if self._for_models else None
                yield Finding("one-sided-link", place, Message("lint.one_sided_link", **names), hint)

    def _beside_main(self, command: Command) -> Iterator[Finding]:
        """A hidden command, or a step of the main one, is not meant to be typed."""
        main = self._index.get(self._tree.main)
        if main is None or main.name == command.name or command.hidden:
            return
        if not (main.flow and command.name in reached(main.flow, self._index.find)):
            what = Message("lint.unreachable_command", name=quoted(command.name), main=quoted(main.name))
            yield Finding("unreachable-command", place_of(command), what, Message("hint.beside_main"))

    def _confirm(self, command: Command) -> Iterator[Finding]:
        """Here, and not when a suite loads, since a placeholder may name an option that another suite declares."""
        if command.confirm is None or not self._all_names_known:
            return
        own, node = {parameter.name for parameter in parameters_of(command)}, self._tree.find(command.name)
        for field, used, known in (
            ("confirm", placeholders(command.confirm.get()), own | set(node.shared.by_name if node else ())),
            ("confirm_unless", {parameter_name(command.confirm_unless)} if command.confirm_unless else set(), own),
        ):
            for name in sorted(used - known):
                what = Message("rule.list_unknown", field=field, name=quoted(name))
                yield Finding("unknown-name", place_of(command, field), what, self._hints.did_you_mean(name, known))

    def _described(self, command: Command, bindings: Sequence[Binding]) -> Iterator[Finding]:
        if command.wrapped:
            return
        name, place, forms = quoted(command.name), place_of(command), command.forms
        if not (command.description or all(form.description for form in forms)):
            yield Finding("no-description", place, Message("lint.no_description", name=name))
        is_explained = all(f.llm_description or f.description for f in forms) or command.llm_description
        if self._for_models and command.available_for_agent and not (is_explained or command.description):
            what = Message("lint.nothing_for_model", name=name)
            yield Finding("nothing-for-model", place, what, Message("hint.tell_model"))
        returning_none = [binding.form for binding in bindings if binding.result_annotation() is None]
        if not all(form.returns or form in returning_none for form in forms):
            yield Finding("no-returns", place, Message("lint.no_returns", name=name), Message("hint.no_returns"))

    def _mismatch(self, example: Example, command: Command, bindings: Sequence[Binding]) -> object:
        """An example with an `error` may be invalid on purpose, but must still call its own command."""
        try:
            parsed = self._tree.parse_line(example.line)
            if parsed.node.name not in self._index:
                raise self._index.no_command(parsed.node.name, parsed.unknown)
        except UsageError as error:
            return error.args[0] if example.error is None else None
        if parsed.mistake and example.error is None:
            return parsed.mistake.args[0]
        if parsed.node.name != command.name:
            return Message("lint.other_command", name=quoted(parsed.node.name))
        if example.error is not None or len(bindings) < len(command.forms):
            return None
        matches = [FormMatch(b.signature, Arguments(tokens=t)) for b, t in zip(bindings, parsed.forms, strict=False)]
        has_config = "config" in self._tree.globals
        for match in matches:
            unsupplied = (p for p in match.missing if not (p.env or p.prompt or p.secret or (p.option and has_config)))
            match.missing = tuple(unsupplied)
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


def _unreachable_forms(command: Command) -> Iterator[Finding]:
    """Try the calls that each form is meant for, and warn if another form wins all of them."""
    forms = command.forms
    if len(forms) < 2 or any(is_incomplete(form) for form in forms):
        return
    signatures = [SignatureIndex(form.signature) for form in forms]
    for form, signature in zip(forms, signatures, strict=True):
        winners = [winning_signature(signatures, words) for words in _calls(signature)]
        if winners and signature not in winners and winners[-1]:
            shown = " ".join(map(usage_part, signature.parameters))
            line = place_of(forms[signatures.index(winners[-1])])[0]
            what = Message("lint.unreachable_form", form=shown, line=line)
            yield Finding("unreachable-form", place_of(form), what, Message("hint.reach_by_name"))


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

"""Warnings about forms that calls don't reach."""

from collections.abc import Iterator

from cmdloom.executable.lints.target import LintTarget
from cmdloom.i18n.messages import Message, quoted
from cmdloom.model.flows import reached
from cmdloom.model.problems import Problem
from cmdloom.model.records import Parameter, is_incomplete, place_of
from cmdloom.parsing.matching import winning_signature
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.usage import usage_part
from cmdloom.types.base import type_of
from cmdloom.types.options import is_flag, option_of, own_spellings

_PLAIN_WORD = "x\u00b7y"
_MAX_EXTRA_ITEMS = 3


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
        import json

        return json.dumps({field.name: _word(field, 0) for field in parameter.fields if field.required})
    return type_of(parameter).sample or _PLAIN_WORD

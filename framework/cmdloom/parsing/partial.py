"""Reading a call that is still being typed: which forms it could yet fit, and what the next word is."""

from collections.abc import Sequence
from typing import NamedTuple

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Command, Form, Parameter
from cmdloom.parsing.matching import Arguments, FormMatch, explain_mismatch
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.tokens import END_OF_OPTIONS, looks_like_option, scan_words
from cmdloom.types.base import is_sequence


class PartialMatch(NamedTuple):
    """One form, after the words that are finished."""

    form: Form
    signature: SignatureIndex
    fits: bool
    """Nothing so far rules the form out."""
    surplus: int
    """How many of the words have no parameter left."""
    next: Parameter | None
    """What a further word that is not an option would fill; None also in a free form."""
    awaits_value: bool
    """The last word is an option, and `next` is its parameter."""
    options_ended: bool
    given: frozenset[str]
    """The parameters that were given by name."""
    match: FormMatch


class CallPreview(NamedTuple):
    """A call as it stands, the word under the cursor included."""

    forms: list[tuple[Form, Parameter | None]]
    """The forms that still fit, each with the parameter being typed; with a problem, every form."""
    problem: Message | None = None


def preview(command: Command, words: Sequence[str], prefix: str) -> CallPreview:
    """`prefix` is unfinished, so it counts as an argument but its spelling is not yet held against a form."""
    every = partial_matches(command, words)
    extra = [each.surplus + _is_surplus(each, prefix) for each in every]
    fitting = [each for each, count in zip(every, extra, strict=True) if each.fits and not count]
    if fitting:
        return CallPreview([(each.form, _current(each, prefix)) for each in fitting])
    forms: list[tuple[Form, Parameter | None]] = [(each.form, None) for each in every]
    with_room = [each.match for each, count in zip(every, extra, strict=True) if not count or each.match.misplaced]
    return CallPreview(forms, explain_mismatch(with_room) if with_room else Message("shell.too_many", n=min(extra)))


def _starts_option(partial_match: PartialMatch, prefix: str) -> bool:
    return (prefix == "-" or looks_like_option(prefix)) and not (
        partial_match.awaits_value or partial_match.options_ended
    )


def _is_surplus(partial_match: PartialMatch, prefix: str) -> bool:
    return bool(prefix) and not (
        partial_match.next or partial_match.signature.is_free or _starts_option(partial_match, prefix)
    )


def _current(partial_match: PartialMatch, prefix: str) -> Parameter | None:
    if not _starts_option(partial_match, prefix):
        return partial_match.next
    tokens = list(scan_words([prefix], partial_match.signature.options))
    return tokens[-1].parameter


def partial_matches(command: Command, words: Sequence[str]) -> list[PartialMatch]:
    return [_prospect(form, words) for form in command.forms]


def _prospect(form: Form, words: Sequence[str]) -> PartialMatch:
    signature = SignatureIndex(form.signature)
    tokens = list(scan_words(words, signature.options))
    awaited = tokens[-1].parameter if tokens and tokens[-1].value is None else None
    settled = [word for token in (tokens[:-1] if awaited else tokens) for word in token.words]
    match = FormMatch(signature, Arguments(words=settled))
    given = frozenset(token.parameter.name for token in tokens if token.parameter)
    slots = [parameter for parameter in signature.positional if parameter.name not in given]
    taken = sum(not token.option for token in tokens)
    # While words may still come, those after a list can't be told from its items, and nor can their types.
    greedy = next((slot for slot in slots[: taken + 1] if is_sequence(slot)), None)
    refused = match.errors and not (greedy and greedy is not slots[-1])
    return PartialMatch(
        form,
        signature,
        fits=not (match.misplaced or refused or match.surplus),
        surplus=len(match.surplus),
        next=awaited or greedy or next(iter(slots[taken:]), None),
        awaits_value=awaited is not None,
        options_ended=any(token.option == END_OF_OPTIONS for token in tokens),
        given=given,
        match=match,
    )

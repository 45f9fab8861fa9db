"""A call that is still being typed: which forms it could yet fit, and what the next word is."""

from collections.abc import Sequence
from typing import NamedTuple

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Form, Parameter
from cmdloom.parsing.matching import Arguments, FormMatch
from cmdloom.parsing.parser import ParsedCall
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.tokens import END_OF_OPTIONS, Token, looks_like_option, tokenize
from cmdloom.types.base import is_sequence


class PartialMatch(NamedTuple):
    """One form, after the words that are finished."""

    form: Form
    match: FormMatch
    fits: bool
    """Nothing so far rules the form out."""
    next: Parameter | None
    """What a further word that is not an option would fill; None also in a free form."""
    awaits_value: bool
    """The last word is an option, and `next` is its parameter."""
    options_ended: bool
    given: frozenset[str]
    """The parameters that were given by name."""

    def accepts_option(self, prefix: str) -> bool:
        return prefix.startswith("-") and not (self.awaits_value or self.options_ended)


class CallPreview(NamedTuple):
    """A call so far, including the word under the cursor."""

    forms: list[tuple[Form, Parameter | None]]
    """The forms that still fit, each with the parameter being typed; with a problem, every form."""
    problem: Message | None = None


def partial_matches(parsed: ParsedCall) -> list[PartialMatch]:
    node = parsed.node
    return list(map(_partial_match, node.command.forms if node.command else (), node.signatures, parsed.forms))


def preview(parsed: ParsedCall, prefix: str) -> CallPreview:
    """`prefix` is unfinished, so it counts as an argument but its spelling rules out no form yet."""
    from cmdloom.parsing.mismatch import explain_mismatch

    every = partial_matches(parsed)
    extra = [len(each.match.surplus) + _is_surplus(each, prefix) for each in every]
    fitting = [each for each, count in zip(every, extra, strict=True) if each.fits and not count]
    if fitting:
        return CallPreview([(each.form, _current(each, prefix)) for each in fitting])
    forms: list[tuple[Form, Parameter | None]] = [(each.form, None) for each in every]
    with_room = [each.match for each, count in zip(every, extra, strict=True) if not count or each.match.misplaced]
    return CallPreview(forms, explain_mismatch(with_room) if with_room else Message("shell.too_many", n=min(extra)))


def _starts_option(form: PartialMatch, prefix: str) -> bool:
    return form.accepts_option(prefix) and (prefix == "-" or looks_like_option(prefix))


def _is_surplus(form: PartialMatch, prefix: str) -> bool:
    return bool(prefix) and not (form.next or form.match.signature.is_free or _starts_option(form, prefix))


def _current(form: PartialMatch, prefix: str) -> Parameter | None:
    if not _starts_option(form, prefix):
        return form.next
    option = tokenize([prefix], form.match.signature.options)[-1].option
    return option.parameter if option else None


def _partial_match(form: Form, signature: SignatureIndex, tokens: Sequence[Token]) -> PartialMatch:
    awaited = tokens[-1].option if tokens and tokens[-1].value is None else None
    match = FormMatch(signature, Arguments(tokens=tokens[:-1] if awaited else tokens))
    given = frozenset(token.option.parameter.name for token in tokens if token.option)
    slots = [parameter for parameter in signature.positional if parameter.name not in given]
    taken = sum(not token.spelling for token in tokens)
    # While more words may come, those after a list can't be told from its items, so their types are unknown.
    greedy = next((slot for slot in slots[: taken + 1] if is_sequence(slot)), None)
    is_invalid = match.errors and not (greedy and greedy is not slots[-1])
    return PartialMatch(
        form,
        match,
        fits=not (match.misplaced or is_invalid or match.surplus),
        next=awaited.parameter if awaited else greedy or next(iter(slots[taken:]), None),
        awaits_value=awaited is not None,
        options_ended=any(token.spelling == END_OF_OPTIONS for token in tokens),
        given=given,
    )

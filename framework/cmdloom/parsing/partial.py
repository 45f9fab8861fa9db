"""A call that is still being typed: which forms it could yet fit, and what the next word is."""

from collections.abc import Sequence
from typing import NamedTuple

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Form, Parameter
from cmdloom.parsing.matching import Arguments, FormMatch
from cmdloom.parsing.parser import ParsedCall
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.tokens import END_OF_OPTIONS, Token, is_option, tokenize
from cmdloom.types.base import is_sequence, width_of
from cmdloom.types.options import OPTIONAL_WORD


class PartialMatch(NamedTuple):
    """One form, after the words that are finished."""

    form: Form
    match: FormMatch
    fits: bool
    """Nothing so far rules the form out."""
    next: Parameter | None
    """What a further word that is not an option would fill; None also in a free form."""
    next_index: int
    """How many words that parameter has already."""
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
    forms = zip(node.command.forms if node.command else (), node.signatures, parsed.forms, strict=True)
    return [_partial_match(*each, len(parsed.words)) for each in forms]


def open_shared_option(parsed: ParsedCall) -> tuple[Parameter, int] | None:
    """The group's option that would take a further word, and how many it has."""
    last = parsed.shared[-1] if parsed.shared else None
    if last and last.option and (last.value is None or _may_go_on(last, len(parsed.words))):
        return last.option.parameter, sum(token.option is last.option for token in parsed.shared) - (last.value is None)
    return None


def preview(parsed: ParsedCall, prefix: str) -> CallPreview:
    """`prefix` is unfinished, so it counts as an argument but its spelling rules out no form yet."""
    from cmdloom.parsing.mismatch import explain_mismatch

    every = partial_matches(parsed)
    if (shared := open_shared_option(parsed)) and (parsed.awaited or not prefix.startswith("-")):
        every = [each._replace(next=shared[0], awaits_value=True) for each in every]
    extra = [len(each.match.surplus) + _is_surplus(each, prefix) for each in every]
    fitting = [each for each, count in zip(every, extra, strict=True) if each.fits and not count]
    if fitting:
        return CallPreview([(each.form, _current(each, prefix)) for each in fitting])
    forms: list[tuple[Form, Parameter | None]] = [(each.form, None) for each in every]
    with_room = [each.match for each, count in zip(every, extra, strict=True) if not count or each.match.misplaced]
    return CallPreview(forms, explain_mismatch(with_room) if with_room else Message("shell.too_many", n=min(extra)))


def _starts_option(form: PartialMatch, prefix: str) -> bool:
    return form.accepts_option(prefix) and (prefix == "-" or is_option(prefix, form.match.signature.options))


def _is_surplus(form: PartialMatch, prefix: str) -> bool:
    return bool(prefix) and not (form.next or form.match.signature.is_free or _starts_option(form, prefix))


def _current(form: PartialMatch, prefix: str) -> Parameter | None:
    if not _starts_option(form, prefix):
        return form.next
    option = tokenize([prefix], form.match.signature.options)[-1].option
    return option.parameter if option else None


def _partial_match(form: Form, signature: SignatureIndex, tokens: Sequence[Token], count: int) -> PartialMatch:
    last = tokens[-1] if tokens else None
    awaited = last.option if last and last.value is None else None
    given = frozenset(token.option.parameter.name for token in tokens if token.option)
    index = sum(token.option is awaited for token in tokens) - 1
    finished = tokens[: len(tokens) - 1 - index % awaited.width] if awaited else tokens
    match = FormMatch(signature, Arguments(tokens=finished))
    slots = [parameter for parameter in signature.positional if parameter.name not in given]
    current, taken = None, sum(not (token.spelling or token.is_passed) for token in tokens)
    for current in slots:
        if is_sequence(current) or taken < width_of(current):
            break
        taken -= width_of(current)
    else:
        current = None
    # While more words may come, those after a list can't be told from its items, so their types are unknown.
    is_open = current and ((is_sequence(current) and current is not slots[-1]) or taken % width_of(current))
    if awaited:
        current, taken = awaited.parameter, index
    elif last and last.option and _may_go_on(last, count):
        current, taken = last.option.parameter, 0
    return PartialMatch(
        form,
        match,
        fits=not (match.misplaced or (match.errors and not is_open) or match.surplus),
        next=current,
        next_index=taken,
        awaits_value=awaited is not None,
        options_ended=any(token.spelling == END_OF_OPTIONS for token in tokens),
        given=given,
    )


def _may_go_on(token: Token, count: int) -> bool:
    """Whether the option would take a further word, though it needs none. The call has `count` words."""
    assert token.option is not None
    if token.word != count - 1 or token.spelling in token.option.switches:
        return False
    if token.offset:
        return token.option.arity is OPTIONAL_WORD and token.value is token.option.parameter.bare
    return token.option.parameter.greedy

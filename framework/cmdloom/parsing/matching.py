"""Choosing the form that a call fits best."""

import os
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from cmdloom.i18n.messages import Message, did_you_mean, hinted, nearest, quoted
from cmdloom.model.records import Parameter, holds_secret, long_option
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.tokens import END_OF_OPTIONS, record_option, spread, take_plain_words, take_tokens
from cmdloom.running.calls import User
from cmdloom.types.base import convert, echo, is_sequence, type_of
from cmdloom.types.values import MASK, InvalidValue

STDIN_WORD = "-"
NO_NAMES: Mapping[str, Any] = MappingProxyType({})
_MOST_NOTED = 100


class Arguments(NamedTuple):
    """What a call passes: values by position or by name, or else words."""

    positional: Sequence[Any] = ()
    named: Mapping[str, Any] = NO_NAMES
    words: Sequence[str] | None = None


class FormMatch:
    """What comes of trying a call's arguments on one form."""

    # Class attributes are the starting values: a call that fits sets none of them, and making one must be quick.
    misplaced: tuple[tuple[str, str], ...] = ()
    """Options and names that found no parameter: the kind of slip, and how it was spelled."""
    errors: tuple[InvalidValue, ...] = ()
    missing: tuple[Parameter, ...] = ()
    from_stdin = NO_NAMES
    to_ask = False

    def __init__(self, signature: SignatureIndex, arguments: Arguments, user: User | None = None) -> None:
        self.signature = signature
        self.given: dict[str, Any] = {}
        self.values: dict[str, Any] = {}
        self.cost = 0
        as_words = arguments.words is not None
        positional = self._read_named(arguments) if arguments.words is None else self._read_words(arguments.words)
        self.rest = self._place(positional, as_words)
        """A free form's arguments; for any other form, the surplus."""
        for name, value in self.given.items():
            if name in signature.scalars and (
                converted := signature.scalars[name](value, signature.by_name[name], name)
            ):
                self.values[name] = converted[0]
                self.cost += converted[1]
            else:
                self._convert(signature.by_name[name], value, as_words, user)
        for parameter in signature.required:
            if parameter.name not in self.given and not from_environment(parameter):
                if user and (parameter.prompt or parameter.secret) and user.is_present():
                    self.to_ask = True
                else:
                    self.missing += (parameter,)

    @property
    def surplus(self) -> Sequence[Any]:
        return () if self.signature.is_free else self.rest

    @property
    def fits(self) -> bool:
        return not (self.misplaced or self.errors or self.missing or (self.rest and self.surplus))

    def _read_named(self, arguments: Arguments) -> Sequence[Any]:
        for key, value in arguments.named.items():
            parameter = self.signature.by_name.get(str(key).replace("-", "_"))
            if parameter is None:
                self._misplace("name", str(key))
            elif parameter.name in self.given:
                self._misplace("twice", parameter.name)
            elif value is not None or type_of(parameter).is_untyped:
                self.given[parameter.name] = value
        return arguments.positional

    def _read_words(self, words: Sequence[str]) -> Sequence[Any]:
        pending = [*words][::-1]
        positional: list[Any] = take_plain_words(pending, self.signature, self.given)
        for option, parameter, value, _ in take_tokens(pending, self.signature.options) if pending else ():
            if not option:
                positional.append(value)
            elif parameter is None:
                if option != END_OF_OPTIONS:
                    self._misplace("option", option)
            elif value is None:
                self.errors += (InvalidValue(Message("call.needs_value", option=option)),)
            else:
                record_option(self.given, parameter, value)
        return positional

    def _misplace(self, kind: str, spelling: str) -> None:
        if len(self.misplaced) < _MOST_NOTED:
            self.misplaced += ((kind, spelling),)

    def _place(self, positional: Sequence[Any], as_words: bool) -> Sequence[Any]:
        given, signature = self.given, self.signature
        if as_words and signature.takes_list:
            placed, rest = spread(positional, [slot for slot in signature.positional if slot.name not in given])
            given.update(placed)
            return rest
        used = 0
        for parameter in signature.positional:
            if used < len(positional) and parameter.name not in given:
                if positional[used] is not None or type_of(parameter).is_untyped:
                    given[parameter.name] = positional[used]
                used += 1
        return positional[used:]

    def _convert(self, parameter: Parameter, value: Any, as_words: bool, user: User | None) -> None:
        name = parameter.name
        word_list = as_words and is_sequence(parameter)
        try:
            if parameter.stdin and user and STDIN_WORD in (value if word_list else [value]):
                self.from_stdin = {**self.from_stdin, name: value}  # Read only once this form has won.
            elif word_list and parameter.items:
                items = [convert(word, parameter.items, name) for word in value]
                self.values[name] = [item for item, _ in items]
                self.cost += sum(cost for _, cost in items)
            else:
                self.values[name], cost = convert(value, parameter, name)
                self.cost += cost
        except InvalidValue as invalid:
            self.errors += (invalid,)


def from_environment(parameter: Parameter) -> str | None:
    """An empty variable counts as unset."""
    return (os.environ.get(parameter.env) or None) if parameter.env else None


def best_fit(matches: Sequence[FormMatch]) -> FormMatch | None:
    """The cheapest form; then the one with fewer parameters; then the earlier one."""
    fitting = [match for match in matches if match.fits]
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    return min(fitting, key=lambda fit: (fit.signature.is_free, fit.to_ask, fit.cost, len(fit.signature.parameters)))


def winning_signature(signatures: Sequence[SignatureIndex], arguments: Arguments) -> SignatureIndex | None:
    """For asking what a call would do, without making it."""
    match = best_fit([FormMatch(signature, arguments) for signature in signatures])
    return match.signature if match else None


def closest(matches: Sequence[FormMatch]) -> FormMatch:
    """The form that the caller most likely meant, when none fits."""

    def distance(match: FormMatch) -> tuple[int, int, bool, int]:
        shape = len(match.surplus) + len(match.missing)
        return len(match.misplaced), shape, bool(match.surplus), len(match.errors)

    return min(matches, key=distance)


def explain_mismatch(matches: Sequence[FormMatch], other_options: Sequence[str] = ()) -> Message:
    """What is wrong with the call, by the closest form. `other_options` are also offered as mends."""
    match = closest(matches)
    signatures = [match.signature for match in matches]
    has_secret = any(holds_secret(parameter) for signature in signatures for parameter in signature.parameters)
    if match.misplaced and _may_be_secret(match, matches, other_options):
        unknown = Message("call.unknown_option", name=MASK)
        return sentence(unknown, Message("hint.value_after_dashes"))
    if match.misplaced:
        return _misplaced(*match.misplaced[0], signatures, other_options)
    if match.errors:
        invalid = match.errors[0]
        if has_secret and len(signatures) > 1 and "value" in invalid.reason.values:
            # Another form may have taken this very argument as its secret.
            invalid = InvalidValue(Message(invalid.reason.key, **{**invalid.reason.values, "value": MASK}))
        return invalid_value_sentence(invalid)
    if match.surplus:
        shown = [MASK if has_secret else echo(value) for value in match.surplus[:3]]
        too_many = Message("call.too_many", n=len(match.surplus), values=shown + ["..."] * (len(match.surplus) > 3))
        lists = (long_option(p) for p in match.signature.parameters if p.option and p.items and p.name in match.given)
        hints = (Message("sentence.hint", text=Message("hint.repeat_option", option=option)) for option in lists)
        return hinted(too_many, next(hints, None))
    return _missing_sentence(match.missing)


def _may_be_secret(match: FormMatch, matches: Sequence[FormMatch], other_options: Sequence[str]) -> bool:
    """Whether a word that resembles no option could be a secret, meant by position, that starts with a dash."""
    kind, spelling = match.misplaced[0]
    lacking = (p for other in matches for p in other.signature.positional if p.name not in other.given)
    if kind != "option" or not any(map(holds_secret, lacking)):
        return False
    known = [*_spellings([other.signature for other in matches], as_option=True), *other_options]
    return spelling not in known and not (len(spelling) > 2 and nearest(spelling, known))


def sentence(reason: Message, hint: Message | None = None) -> Message:
    """A reason and its hint, which are worded as clauses, as whole sentences."""
    return hinted(Message("sentence", text=reason), Message("sentence.hint", text=hint) if hint else None)


def invalid_value_sentence(invalid: InvalidValue) -> Message:
    return sentence(invalid.reason, invalid.hint)


def _missing_sentence(missing: Sequence[Parameter]) -> Message:
    variables = [parameter.env for parameter in missing if parameter.env]
    lacking = Message("call.missing", n=len(missing), names=[parameter.name for parameter in missing])
    return hinted(lacking, Message("call.or_set", names=variables) if variables else None)


def _misplaced(kind: str, spelling: str, signatures: Sequence[SignatureIndex], other_options: Sequence[str]) -> Message:
    if kind == "twice":
        return Message("call.given_twice", name=spelling)
    known = list(_spellings(signatures, as_option=kind == "option"))
    option, equals, _ = spelling.partition("=")
    if kind == "option" and equals and option.startswith("--"):
        return sentence(Message("call.takes_no_value", option=option))
    if spelling in known:
        return Message("call.not_together", name=quoted(spelling))
    if kind == "name":
        return sentence(Message("call.unknown_argument", name=quoted(spelling)), did_you_mean(spelling, known))
    hint = did_you_mean(spelling, [*known, *other_options]) if len(spelling) > 2 else None
    return sentence(Message("call.unknown_option", name=quoted(spelling)), hint)


def _spellings(signatures: Sequence[SignatureIndex], as_option: bool) -> Iterator[str]:
    for signature in signatures:
        yield from signature.options if as_option else (parameter.name for parameter in signature.parameters)


def spelled(parameter: Parameter) -> str:
    return long_option(parameter) if parameter.option else parameter.name

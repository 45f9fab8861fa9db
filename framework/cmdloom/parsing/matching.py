"""Matching a call's arguments to forms, and choosing the form that fits best."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter
from cmdloom.parsing.signatures import SignatureIndex
from cmdloom.parsing.sources import ABSENT, UNATTENDED, Sources, Validate, ValueSource, from_text, read_stdin
from cmdloom.parsing.tokens import END_OF_OPTIONS, Token, is_doubtful, record_option, tokenize
from cmdloom.types.base import LOOSE, STDIN_WORD, Converted, convert, is_sequence, type_of
from cmdloom.types.options import long_option
from cmdloom.types.values import InvalidValue

NO_NAMES: Mapping[str, Any] = MappingProxyType({})
_MOST_NOTED = 100


class Arguments(NamedTuple):
    """What a call passes: values by position or by name, or else tokens."""

    positional: Sequence[Any] = ()
    named: Mapping[str, Any] = NO_NAMES
    tokens: Sequence[Token] | None = None


class FormMatch(ValueSource):
    """A call's arguments tried on one form. For the form that wins, it is the first source of values."""

    origin = "call"
    yields_to_rivals = False
    # Class-level defaults keep construction fast: a call that fits sets none of them.
    misplaced: tuple[tuple[str, str], ...] = ()
    """Options and names that found no parameter: the kind of mistake, and the spelling."""
    errors: tuple[InvalidValue, ...] = ()
    missing: tuple[Parameter, ...] = ()
    needs_prompt = False
    is_doubtful = False
    """One of its tokens is."""
    tokens: Sequence[Token] = ()
    _from_stdin = NO_NAMES

    def __init__(self, signature: SignatureIndex, arguments: Arguments, sources: Sources = UNATTENDED) -> None:
        self.signature = signature
        self.sources = sources
        self.given: dict[str, Any] = {}
        self.values: dict[str, Any] = {}
        """The given values that could be converted."""
        self.cost = 0
        given, tokens = self.given, arguments.tokens
        positional = self._read_named(arguments) if tokens is None else self._read_tokens(tokens)
        self.rest = signature.place(positional, given, tokens is not None)
        """`rest` is a free form's arguments; for any other form, the surplus."""
        scalars, by_name, values = signature.scalars, signature.by_name, self.values
        for name, value in given.items():
            if name in scalars and (converted := scalars[name].convert(value, by_name[name], name)):
                values[name] = converted[0]
                self.cost += converted[1]
            else:
                self._convert(by_name[name], value, tokens is not None)
        for parameter in signature.required:
            if parameter.name not in given:
                source = next((source for source in sources.ordered if source.has(parameter)), None)
                self.missing += () if source else (parameter,)
                self.needs_prompt |= bool(source and source.is_interactive)

    @property
    def surplus(self) -> Sequence[Any]:
        return () if self.signature.is_free else self.rest

    @property
    def fits(self) -> bool:
        return not (self.misplaced or self.errors or self.missing or (self.rest and self.surplus))

    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        name = parameter.name
        return (long_option(parameter) if parameter.option else name, self.given[name]) if name in self.given else None

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        """For a value that is still to be read from standard input. The others are in `values`."""
        name, user = parameter.name, self.sources.user
        if user and name in self._from_stdin:
            return from_text(read_stdin(self._from_stdin[name], parameter, user), parameter, name, validate)
        return ABSENT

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

    def _read_tokens(self, tokens: Sequence[Token]) -> Sequence[Any]:
        self.tokens, positional = tokens, []
        for token in tokens:
            spelling, option, value, _, offset = token
            if not spelling:
                positional.append(value)
                continue
            if type(value) is str and (offset or value[:1] == "-") and is_doubtful(token):
                self.is_doubtful = True
            if option is None:
                if spelling != END_OF_OPTIONS:
                    self._misplace("option", spelling)
            elif value is None:
                self.errors += (InvalidValue(Message("call.needs_value", option=spelling)),)
            elif option.repeats:
                record_option(self.given, option, value)
            else:
                self.given[option.parameter.name] = value
        return positional

    def _misplace(self, kind: str, spelling: str) -> None:
        if len(self.misplaced) < _MOST_NOTED:
            self.misplaced += ((kind, spelling),)

    def _convert(self, parameter: Parameter, value: Any, as_words: bool) -> None:
        name = parameter.name
        try:
            word_list = as_words and is_sequence(parameter)
            if parameter.stdin and self.sources.user and STDIN_WORD in (value if word_list else [value]):
                self._from_stdin = {**self._from_stdin, name: value}  # Read only once this form has won.
                return
            converted = _convert_words(value, parameter) if word_list else convert(value, parameter, name)
        except InvalidValue as invalid:
            self.errors += (invalid,)
        else:
            self.values[name] = converted[0]
            self.cost += converted[1]


def match_words(signature: SignatureIndex, words: Sequence[str]) -> FormMatch:
    """For words that belong to this signature alone."""
    return FormMatch(signature, Arguments(tokens=tokenize(words, signature.options)))


def best_fit(matches: Sequence[FormMatch]) -> FormMatch | None:
    """The cheapest form; then the one with fewer parameters; then the earlier one."""
    fitting = [match for match in matches if match.fits]
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    return min(fitting, key=_rank)


def _rank(fit: FormMatch) -> tuple[int, ...]:
    return fit.cost >= LOOSE, fit.signature.is_free, fit.needs_prompt, fit.cost, len(fit.signature.parameters)


def winning_signature(signatures: Sequence[SignatureIndex], call: Arguments | Sequence[str]) -> SignatureIndex | None:
    """The form that arguments, or a list of words, would go to."""
    matches = [FormMatch(each, call) if isinstance(call, Arguments) else match_words(each, call) for each in signatures]
    return match.signature if (match := best_fit(matches)) else None


def _convert_words(words: Sequence[Any], parameter: Parameter) -> Converted:
    items = [convert(word, parameter.items or parameter, parameter.name) for word in words]
    return [item for item, _ in items], sum(cost for _, cost in items)

"""Where values come from, matching a call's arguments to forms, and choosing the form that fits best."""

import os
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from cmdloom.runtime import Any, NamedTuple, Protocol
from cmdloom.runtime.messages import Message, quoted, sentence
from cmdloom.runtime.model import Parameter, holds_secret, variables_of
from cmdloom.runtime.tokens import (
    END_OF_OPTIONS,
    SignatureIndex,
    Token,
    display_name,
    form_tokens,
    is_doubtful,
    owner_name,
    record_option,
)
from cmdloom.runtime.types import (
    CONVERTED,
    MAX_TEXT_MB,
    STDIN_WORD,
    InvalidValue,
    Words,
    convert,
    has_named_fields,
    is_sequence,
    is_too_long,
    names_file,
    type_of,
)

ABSENT: Any = object()
"""What a source gives when it has no value."""


class Validate(Protocol):
    def __call__(self, value: Any, parameter: Parameter, name: str, given: bool = False) -> Any:
        """A converted value as the handler gets it; raises `InvalidValue`. `given`: the caller passed it."""


class User(Protocol):
    """Someone at a command line, who can be asked for values and has a standard input."""

    def is_present(self) -> bool: ...

    def ask(self, parameter: Parameter) -> str | None:
        """The answer, or None at the end of input."""

    def tell(self, message: Message) -> None: ...

    def claim_stdin(self) -> None:
        """Raises `UsageError` if standard input is taken."""

    def read_stdin(self, most: int = -1) -> str:
        """At most so many characters, or else all."""


class ValueSource:
    origin = ""
    is_interactive = False
    yields_to_rivals = True
    """Skipped if an earlier source set another parameter of the same `exclusive` list."""

    def has(self, parameter: Parameter) -> bool:
        """Whether it can supply a value. Asking has no side effect."""
        return False

    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        """Where the parameter is set (for messages), and its value, perhaps unconverted."""
        return None

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        """The validated value, or `ABSENT`."""
        raise NotImplementedError


class EnvironmentSource(ValueSource):
    origin = "env"

    def has(self, parameter: Parameter) -> bool:
        return self.peek(parameter) is not None

    def peek(self, parameter: Parameter) -> tuple[str, str] | None:
        """An empty variable counts as unset."""
        for name in variables_of(parameter):
            if text := os.environ.get(name):
                return f"${name}", text
        return None

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        if found := self.peek(parameter):
            words = type_of(parameter).from_variable(found[1], parameter)
            return from_text(words, parameter, f"{parameter.name} ({found[0]})", validate)
        return ABSENT


class PromptSource(ValueSource):
    origin = "prompt"
    is_interactive = True

    def __init__(self, user: User) -> None:
        self._user = user

    def has(self, parameter: Parameter) -> bool:
        return bool(parameter.prompt or (parameter.secret and parameter.required)) and self._user.is_present()

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        """Ask until the answer is valid. An empty one leaves the parameter to its default."""
        while self.has(parameter):
            answer = self._user.ask(parameter)
            if answer is None:
                raise InvalidValue(
                    Message("value.missing" if parameter.required else "prompt.ended", name=parameter.name)
                )
            if not answer and not parameter.required:
                break
            try:
                if answer:
                    return from_text(_as_words(answer, parameter), parameter, parameter.name, validate)
            except InvalidValue as invalid:
                self._user.tell(invalid.sentence)
        return ABSENT


class DefaultSource(ValueSource):
    origin = "default"
    yields_to_rivals = False

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        return validate(fresh_copy(parameter.default), parameter, parameter.name)


class StdinDefaultSource(DefaultSource):
    """For a `default` of `-`. A caller without standard input gets what an explicit `-` would give it."""

    def __init__(self, user: User | None) -> None:
        self._user = user

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        words = read_stdin(parameter.default, parameter, self._user) if self._user else parameter.default
        return from_text(words, parameter, parameter.name, validate)


ENVIRONMENT, DEFAULT = EnvironmentSource(), DefaultSource()


class Sources(NamedTuple):
    """A caller's sources of values, besides the call's arguments."""

    ordered: tuple[ValueSource, ...] = (ENVIRONMENT, DEFAULT)
    """The first that has a value wins."""
    user: User | None = None
    secret_hint: Message | None = None
    """Where a missing secret must be set, if not in its usual places."""


UNATTENDED = Sources()


def sources_for(user: User) -> Sources:
    return Sources((ENVIRONMENT, PromptSource(user), DEFAULT), user)


def from_text(text: str | list[str], parameter: Parameter, name: str, validate: Validate) -> Any:
    return validate(convert(text, parameter, name)[0], parameter, name)


def fresh_copy(default: Any) -> Any:
    """A default that the handler may change without changing the next call's."""
    if isinstance(default, list):
        return [fresh_copy(item) for item in default]
    return {key: fresh_copy(item) for key, item in default.items()} if isinstance(default, dict) else default


def _as_words(answer: str, parameter: Parameter) -> str | list[str]:
    if type_of(parameter).takes_words:
        from cmdloom.runtime.lines import scan_line

        return Words(word.text for word in scan_line(answer))
    return type_of(parameter).from_answer(answer)


def read_stdin(given: Any, parameter: Parameter, user: User) -> str | list[str]:
    """A list takes the lines in place of `-`; plain text is kept whole; other values lose the line end."""
    value_type = type_of(parameter)
    is_free_text = value_type.is_untyped or value_type.range_unit == "characters"
    is_limited = not (is_free_text or value_type.is_sequence)
    text = user.read_stdin((MAX_TEXT_MB << 20) + 3 if is_limited else -1)
    if is_limited and is_too_long(text.removesuffix("\n")):
        raise InvalidValue(Message("value.too_long", name=parameter.name, limit=MAX_TEXT_MB))
    if value_type.takes_words and not is_sequence(parameter):
        return Words(text.split())
    if is_sequence(parameter):
        lines = [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []
        return Words(item for word in given for item in (lines if word == STDIN_WORD else [word]))
    whole = is_free_text and parameter.allowed is None and not holds_secret(parameter)
    return text if whole else text.removesuffix("\n").removesuffix("\r")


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
    skips_optional = False
    """It fits only by leaving out an optional parameter that comes before a required one."""
    is_doubtful = False
    """One of its tokens is."""
    is_typed = False
    """The arguments were typed as words, so errors name an option by its spelling."""
    tokens: Sequence[Token] = ()
    _from_stdin = NO_NAMES
    _in_parts: frozenset[str] = frozenset()
    """The objects that are given by fields or in a file. They are put together only once this form has won."""

    def __init__(self, signature: SignatureIndex, arguments: Arguments, sources: Sources = UNATTENDED) -> None:
        self.signature = signature
        self.sources = sources
        self.given: dict[str, Any] = {}
        self.values: dict[str, Any] = {}
        """The given values that could be converted."""
        self.cost = 0
        given, tokens = self.given, arguments.tokens
        positional = self._read_named(arguments) if tokens is None else self._read_tokens(tokens)
        if signature.fields:
            self._in_parts = frozenset(owner_name(name) for name in given if name in signature.fields)
            given |= dict.fromkeys(signature.without_word(given, positional), ABSENT)
        named = given.copy() if signature.may_skip else given
        self.rest = signature.place(positional, given, tokens is not None)
        """A free form's arguments; for any other form, the surplus."""
        for parameter in signature.required:
            if parameter.name not in given:
                self._find_missing(positional, named, tokens is not None)
                given = self.given
                break
        for name, value in given.items():
            parameter = signature.by_name[name]
            if name in signature.plain and (converted := signature.plain[name].convert(value, parameter, name)):
                self.values[name] = converted[0]
                self.cost += converted[1]
            else:
                self._convert(parameter, value)

    def _find_missing(self, positional: Sequence[Any], named: dict[str, Any], as_words: bool) -> None:
        lacking = (parameter for parameter in self.signature.required if not self._is_given(parameter.name))
        found = {p: next((source for source in self.sources.ordered if source.has(p)), None) for p in lacking}
        self.missing = tuple(parameter for parameter, source in found.items() if source is None)
        self.needs_prompt = any(source and source.is_interactive for source in found.values())
        if named is not self.given and not all(parameter.option for parameter in self.missing):
            self.given, self.skips_optional = named, True  # `[A] B` with one word: A is filled last.
            self.rest = self.signature.place(positional, named, as_words, sparingly=True)
            self._find_missing(positional, named, as_words)

    def _is_given(self, name: str) -> bool:
        return name in self.given or name in self._in_parts

    @property
    def surplus(self) -> Sequence[Any]:
        return () if self.signature.is_free else self.rest

    @property
    def fits(self) -> bool:
        return not (self.misplaced or self.errors or self.missing or (self.rest and self.surplus))

    def name_of(self, parameter: Parameter) -> str:
        return display_name(parameter) if self.is_typed else parameter.name

    def explain(self, invalid: InvalidValue) -> Message:
        """The error for one of the given values, or for a part of one, with its parameter named as the caller would."""
        reason = invalid.reason
        name, dot, part = str(reason.values.get("name", "")).partition(".")
        if self._is_given(name):
            field = self.signature.fields.get(name + dot + part)
            shown = self.name_of(field) if field else self.name_of(self.signature.by_name[name]) + dot + part
            reason = Message(reason.key, **{**reason.values, "name": shown})
        return sentence(reason, invalid.hint)

    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        name = parameter.name
        return (display_name(parameter), self.given.get(name)) if self._is_given(name) else None

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        """For a value that is still to be read from standard input, or put together. The others are in `values`."""
        name, user = parameter.name, self.sources.user
        if name in self._in_parts:
            return validate(self._assembled(parameter), parameter, name, True)
        if user and name in self._from_stdin:
            return from_text(read_stdin(self._from_stdin[name], parameter, user), parameter, name, validate)
        return ABSENT

    def _assembled(self, parameter: Parameter) -> Any:
        from cmdloom.runtime.objects import assembled, incomplete

        name, base = parameter.name, None
        given = {key: value for key, value in self.given.items() if value is not ABSENT} | self.values
        if self.sources.user and name in self._from_stdin:
            given[name] = read_stdin(given[name], parameter, self.sources.user)
        if name not in given and (source := next((s for s in self.sources.ordered if s.peek(parameter)), None)):
            base = source.supply(incomplete(parameter), lambda value, parameter, name, given=False: value)
        # Only a typed word names a file. A value from Python or from a model is data.
        whole = assembled(parameter, name, base, given, reads_files=self.is_typed)
        return convert(fresh_copy(whole), parameter, name)[0]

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
        self.tokens, self.is_typed, positional = tokens, True, []
        for token in tokens:
            spelling, option, value, _, offset = token
            if not spelling:
                positional.append(value)
                continue
            if type(value) is str and (offset or value[:1] == "-") and is_doubtful(token):
                self.is_doubtful = True
            if option is None:
                if isinstance(value, tuple):
                    self.errors += (InvalidValue(missing_value(token)),)
                elif spelling != END_OF_OPTIONS:
                    self._misplace("option", spelling)
            elif value is None:
                self.errors += (InvalidValue(missing_value(token)),)
            elif option.is_plain:
                self.given[option.parameter.name] = value
            else:
                record_option(self.given, option, value)
        return positional

    def _misplace(self, kind: str, spelling: str) -> None:
        if len(self.misplaced) < _MOST_NOTED:
            self.misplaced += ((kind, spelling),)

    def _convert(self, parameter: Parameter, value: Any) -> None:
        name = parameter.name
        try:
            if parameter.stdin and self.sources.user and STDIN_WORD in (value if type(value) is Words else [value]):
                self._from_stdin = {**self._from_stdin, name: value}  # Read only once this form has won.
                return
            if parameter.fields and has_named_fields(parameter):
                if names_file(value):
                    self._in_parts |= {owner_name(name)}
                if owner_name(name) in self._in_parts:
                    self.cost += CONVERTED
                    return
            converted = convert(value, parameter, name)
        except InvalidValue as invalid:
            self.errors += (invalid,)
        else:
            self.values[name] = converted[0]
            self.cost += converted[1]


def missing_value(token: Token) -> Message:
    """For an option that lacks words, or an abbreviation that lacks letters."""
    if token.option is None:
        return Message("call.ambiguous", option=quoted(token.spelling), names=list(token.value))
    if token.option.width > 1:
        from cmdloom.runtime.usage import metavar

        return Message("call.needs_words", option=token.spelling, words=metavar(token.option.parameter))
    return Message("call.needs_value", option=token.spelling)


def match_words(signature: SignatureIndex, words: Sequence[str]) -> FormMatch:
    """For words that belong to this signature alone."""
    return FormMatch(signature, Arguments(tokens=form_tokens(words, signature, signature.options)))


def best_fit(matches: Sequence[FormMatch]) -> FormMatch | None:
    """The cheapest form; then the one with fewer parameters; then the earlier one."""
    if len(matches) == 1:
        return matches[0] if matches[0].fits else None
    fitting = [match for match in matches if match.fits]
    return min(fitting, key=_rank, default=None)


def _rank(fit: FormMatch) -> tuple[int, ...]:
    return fit.skips_optional, fit.signature.is_free, fit.needs_prompt, fit.cost, len(fit.signature.parameters)


def winning_signature(signatures: Sequence[SignatureIndex], call: Arguments | Sequence[str]) -> SignatureIndex | None:
    """The form that arguments, or a list of words, would go to."""
    matches = [FormMatch(each, call) if isinstance(call, Arguments) else match_words(each, call) for each in signatures]
    return match.signature if (match := best_fit(matches)) else None

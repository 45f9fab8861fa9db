"""Where values come from, matching a call's arguments to forms, and choosing the form that fits best."""

import os
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from cmdloom.runtime import Any, NamedTuple, Protocol, types
from cmdloom.runtime.messages import Message, quoted, sentence
from cmdloom.runtime.model import Parameter, holds_secret, variables_of
from cmdloom.runtime.tokens import SignatureIndex, Token, display_name, form_tokens, is_doubtful, owner_name
from cmdloom.runtime.types import MAX_TEXT_MB, STDIN_WORD, InvalidValue, Words, convert, type_of

ABSENT: Any = object()
"""What a source gives when it has no value."""
Validate = types.Visit
"""Makes a converted value what the handler gets, or raises `InvalidValue`."""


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

    def has(self, parameter: Parameter) -> bool:
        """Whether it can supply a value. Asking has no side effect."""
        return self.peek(parameter) is not None

    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        """Where the parameter is set (for messages), and its value, perhaps unconverted."""
        return None

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        """The validated value, or `ABSENT`."""
        found = self.peek(parameter)
        return from_text(found[1], parameter, f"{parameter.name} ({found[0]})", validate) if found else ABSENT


class EnvironmentSource(ValueSource):
    origin = "env"

    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        """An empty variable counts as unset."""
        for name in variables_of(parameter):
            if text := os.environ.get(name):
                return f"${name}", type_of(parameter).from_variable(text, parameter)
        return None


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
                reason = Message("value.missing" if parameter.required else "prompt.ended", name=parameter.name)
                raise InvalidValue(reason)
            if not answer and not parameter.required:
                break
            try:
                if answer:
                    return from_text(as_words(answer, parameter), parameter, parameter.name, validate)
            except InvalidValue as invalid:
                self._user.tell(invalid.sentence)
        return ABSENT


class DefaultSource(ValueSource):
    """It only names the origin: when no source has a value, the resolver applies the default."""

    origin = "default"


ENVIRONMENT, DEFAULT = EnvironmentSource(), DefaultSource()


class Sources(NamedTuple):
    """A caller's sources of values, besides the call's arguments."""

    ordered: tuple[ValueSource, ...] = (ENVIRONMENT,)
    """The first that has a value wins."""
    user: User | None = None
    secret_hint: Message | None = None
    """Where a missing secret must be set, if not in its usual places."""


UNATTENDED = Sources()


def sources_for(user: User) -> Sources:
    return Sources((ENVIRONMENT, PromptSource(user)), user)


def from_text(text: str | list[str], parameter: Parameter, name: str, validate: Validate) -> Any:
    return validate(convert(text, parameter, name)[0], parameter, name)


def fresh_copy(default: Any) -> Any:
    """A default that the handler may change without changing the next call's."""
    if isinstance(default, list):
        return [fresh_copy(item) for item in default]
    return {key: fresh_copy(item) for key, item in default.items()} if isinstance(default, dict) else default


def as_words(answer: str, parameter: Parameter) -> str | list[str]:
    if type_of(parameter).takes_words:
        from cmdloom.runtime.lines import scan_line

        return Words(word.text for word in scan_line(answer))
    return type_of(parameter).from_variable(answer, parameter)


def read_stdin(given: Any, parameter: Parameter, user: User | None) -> Any:
    """A list takes the lines in place of `-`; plain text is kept whole; other values lose the line end."""
    if user is None:
        return given
    value_type = type_of(parameter)
    is_free_text = value_type.is_untyped or value_type.range_unit == "characters"
    is_limited = not (is_free_text or value_type.is_sequence)
    text = user.read_stdin((MAX_TEXT_MB << 20) + 3 if is_limited else -1)
    if is_limited and types.is_too_long(text.removesuffix("\n")):
        raise InvalidValue(Message("value.too_long", name=parameter.name, limit=MAX_TEXT_MB))
    if value_type.is_sequence:
        lines = [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []
        return Words(item for word in given for item in (lines if word == STDIN_WORD else [word]))
    if value_type.takes_words:
        return Words(text.split())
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
    _from_stdin: frozenset[str] = frozenset()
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
                self.values[name], cost = converted
                self.cost += cost
            else:
                self._convert(parameter, value)

    def _find_missing(self, positional: Sequence[Any], named: dict[str, Any], as_words: bool) -> None:
        lacking = (parameter for parameter in self.signature.required if not self.is_given(parameter.name))
        found = {p: next((source for source in self.sources.ordered if source.has(p)), None) for p in lacking}
        self.missing = tuple(parameter for parameter, source in found.items() if source is None)
        self.needs_prompt = any(source and source.is_interactive for source in found.values())
        if named is not self.given and not all(parameter.option for parameter in self.missing):
            self.given, self.skips_optional = named, True  # `[A] B` with one word: A is filled last.
            self.rest = self.signature.place(positional, named, as_words, sparingly=True)
            self._find_missing(positional, named, as_words)

    def is_given(self, name: str) -> bool:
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
        if self.is_given(name):
            field = self.signature.fields.get(name + dot + part)
            shown = self.name_of(field) if field else self.name_of(self.signature.by_name[name]) + dot + part
            reason = Message(reason.key, **{**reason.values, "name": shown})
        return sentence(reason, invalid.hint)

    def peek(self, parameter: Parameter) -> tuple[str, Any] | None:
        name = parameter.name
        return (display_name(parameter), self.given.get(name)) if self.is_given(name) else None

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        """For a given value that is not in `values`: it is still to be read from standard input, or put together."""
        name = parameter.name
        given = {key: value for key, value in self.given.items() if value is not ABSENT} | self.values
        if name in self._from_stdin:
            given[name] = read_stdin(given[name], parameter, self.sources.user)
        if name in self._in_parts:
            from cmdloom.runtime.objects import assembled, incomplete

            source = None if name in given else next((s for s in self.sources.ordered if s.peek(parameter)), None)
            base = source.supply(incomplete(parameter), lambda value, *_: value) if source else None
            # Only a typed word names a file. A value from Python or from a model is data.
            given[name] = fresh_copy(assembled(parameter, name, base, given, reads_files=self.is_typed))
        return from_text(given[name], parameter, name, validate) if name in given else ABSENT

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
            if option is None or value is None:
                if option or isinstance(value, tuple):
                    self.errors += (InvalidValue(missing_value(token)),)
                elif token.is_unknown:
                    self._misplace("option", spelling)
            elif option.is_plain:
                self.given[option.parameter.name] = value
            else:
                option.record(self.given, value)
        return positional

    def _misplace(self, kind: str, spelling: str) -> None:
        if len(self.misplaced) < _MOST_NOTED:
            self.misplaced += ((kind, spelling),)

    def _convert(self, parameter: Parameter, value: Any) -> None:
        name = parameter.name
        is_object = parameter.fields and types.has_named_fields(parameter)
        if parameter.stdin and self.sources.user and STDIN_WORD in (value if type(value) is Words else [value]):
            self._from_stdin |= {name}  # Read only once this form has won.
        elif is_object and (types.names_file(value) or owner_name(name) in self._in_parts):
            self._in_parts |= {owner_name(name)}
            self.cost += types.CONVERTED
        else:
            try:
                self.values[name], cost = convert(value, parameter, name)
                self.cost += cost
            except InvalidValue as invalid:
                self.errors += (invalid,)


def missing_value(token: Token) -> Message:
    """For an option that lacks words, or an abbreviation that lacks letters."""
    if token.option is None:
        return Message("call.ambiguous", option=quoted(token.spelling), names=list(token.value))
    if not token.offset:
        return Message("call.detached_secret", option=token.spelling)
    if token.option.width > 1:
        from cmdloom.runtime.usage import metavar

        return Message("call.needs_words", option=token.spelling, words=metavar(token.option.parameter))
    return Message("call.needs_value", option=token.spelling)


def variables_hint(missing: Sequence[Parameter]) -> Message | None:
    names = [name for parameter in missing for name in variables_of(parameter)[:1]]
    return Message("call.or_set", names=names) if names else None


def match_words(signature: SignatureIndex, words: Sequence[str]) -> FormMatch:
    """For words that belong to this signature alone."""
    return FormMatch(signature, Arguments(tokens=form_tokens(words, signature, signature.options)))


def best_fit(matches: Sequence[FormMatch]) -> FormMatch | None:
    """The cheapest form; then the one with fewer parameters; then the earlier one."""
    if len(matches) == 1:
        return matches[0] if matches[0].fits else None
    return min((match for match in matches if match.fits), key=_rank, default=None)


def _rank(fit: FormMatch) -> tuple[int, ...]:
    return fit.skips_optional, fit.signature.is_free, fit.needs_prompt, fit.cost, len(fit.signature.parameters)


def winning_signature(signatures: Sequence[SignatureIndex], call: Arguments | Sequence[str]) -> SignatureIndex | None:
    """The form that arguments, or a list of words, would go to."""
    matches = [FormMatch(each, call) if isinstance(call, Arguments) else match_words(each, call) for each in signatures]
    return match.signature if (match := best_fit(matches)) else None

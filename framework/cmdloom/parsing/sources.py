"""Where a parameter's value comes from: the call, the environment, a prompt or the default."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from cmdloom.i18n.messages import Message
from cmdloom.model.records import Parameter, holds_secret, variables_of
from cmdloom.parsing.lines import scan_line
from cmdloom.types.base import STDIN_WORD, Words, convert, is_sequence, type_of
from cmdloom.types.values import MAX_TEXT_MB, InvalidValue, is_too_long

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

    def with_files(self, files: Sequence[ValueSource]) -> "Sources":
        """Configuration files come after the environment."""
        return Sources((self.ordered[0], *files, *self.ordered[1:]), self.user) if files else self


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

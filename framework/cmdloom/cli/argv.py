"""Sorting a command line's words into the command, its own words, and the application's options."""

from collections.abc import Collection, Sequence
from typing import Any

from cmdloom.i18n.messages import Message, did_you_mean, quoted
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Parameter, long_option
from cmdloom.parsing.matching import sentence
from cmdloom.parsing.signatures import Options, SignatureIndex
from cmdloom.parsing.tokens import END_OF_OPTIONS, Token, looks_like_option, record_option, take_tokens
from cmdloom.running.engine import Engine
from cmdloom.types.base import is_flag


class Argv:
    """The words from the group or command `start` on. Commands in `verbatim` take every word after them."""

    def __init__(self, engine: Engine, words: Sequence[str], start: str, verbatim: Collection[str] = ()) -> None:
        self.name = start
        """The command, or the group at which the words stopped."""
        self.words: list[str] = []
        self.options: dict[str, Any] = {}
        self.unknown: str | None = None
        """The word that named no command."""
        self.mistake: UsageError | None = None
        """The first one; reading goes on past it, since `--lang` may follow."""
        self.awaited: Parameter | None = None
        """The application's option that the words end with, if it still lacks its value."""
        self._index = engine.registry.index
        self._shared = engine.options.signature.options
        if start and start == engine.main and words and self._index.is_builtin(words[0]):
            self.name = ""
        pending = list(reversed(words))
        self._find_command(pending)
        if self.name in verbatim and self.unknown is None:
            self.words = [END_OF_OPTIONS, *reversed(pending)]
        elif any(map(looks_like_option, pending)):
            self._take_shared_options(pending)
        else:
            self.words = pending[::-1]

    def _find_command(self, pending: list[str]) -> None:
        tokens = take_tokens(pending, self._shared)
        while self.name not in self._index and self.unknown is None and (token := next(tokens, None)):
            if token.option == END_OF_OPTIONS:
                self.name, rest = self._index.route(pending[::-1], self.name)
                self.unknown = rest[0] if rest and self.name not in self._index else None
                pending[:] = [*reversed(rest), END_OF_OPTIONS]
                return
            if token.option:
                self._record(token)
            else:
                self.name, rest = self._index.route(token.words, self.name)
                self.unknown = rest[0] if rest else None

    def _take_shared_options(self, pending: list[str]) -> None:
        own = self._own_options()
        for token in take_tokens(pending, {**self._shared, **own}):
            parameter = token.parameter
            if parameter and token.option not in own and token.option.replace("_", "-") not in own:
                self._record(token)
            elif parameter and token.value is True and not is_flag(parameter):
                # With the option that followed it taken out, it would swallow the next word.
                self.words.append(f"{long_option(parameter)}=true")
            else:
                self.words += token.words

    def _own_options(self) -> Options:
        own: Options = {}
        if self.name in self._index:
            for form in self._index[self.name].forms:
                own |= SignatureIndex(form.signature).options
        return own

    def _record(self, token: Token) -> None:
        if token.parameter and token.value is not None:
            record_option(self.options, token.parameter, token.value)
        elif token.parameter:
            self.awaited = token.parameter
            self._note(Message("call.needs_value", option=token.option))
        else:
            hint = did_you_mean(token.option, self._shared) if len(token.option) > 2 else None
            self._note(Message("call.unknown_option", name=quoted(token.option)), hint)

    def _note(self, reason: Message, hint: Message | None = None) -> None:
        self.mistake = self.mistake or UsageError(sentence(reason, hint))

"""A prompt with a menu of values."""

import asyncio
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.output import create_output

from cmdloom.runtime.calls import Caller
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.matching import ABSENT, ENVIRONMENT, Sources, Validate, ValueSource, from_text
from cmdloom.runtime.messages import escape_controls
from cmdloom.runtime.model import Parameter, replace
from cmdloom.runtime.parser import ParsedCall
from cmdloom.runtime.types import type_of
from cmdloom.terminal.completion.functions import call_completer

_MOST_ROWS = 8


def choose(prompt: str, choices: Mapping[str, str], takes_words: bool) -> str | None:
    """What was typed or picked, or None at the end of input. `choices` are values with their descriptions."""
    session: PromptSession[str] = PromptSession(
        prompt,
        completer=_Choices(choices, takes_words),
        reserve_space_for_menu=min(len(choices), _MOST_ROWS) + 1,
        output=create_output(sys.stderr),
    )
    try:
        return session.prompt(
            pre_run=session.default_buffer.start_completion,
            handle_sigint=False,
            set_exception_handler=False,
            in_thread=asyncio._get_running_loop() is not None,  # A coroutine's nested run may be the one that asks.
        )
    except EOFError:
        return None


@dataclass
class _Choices(Completer):
    choices: Mapping[str, str]
    takes_words: bool

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        typed = typed.rpartition(" ")[2] if self.takes_words else typed
        for value, description in self.choices.items():
            if typed.casefold() in value.casefold():
                word = shlex.quote(value) if self.takes_words else value
                yield Completion(word, -len(typed), escape_controls(value), escape_controls(description))


def completions(
    engine: Engine, caller: Caller, parsed: ParsedCall, parameter: Parameter, reference: str, answers: Mapping[str, str]
) -> dict[str, str]:
    """The function's `ctx` has the earlier `answers`, and asks nothing itself."""
    caller = replace(caller, sources=Sources((ENVIRONMENT, _Answered(answers))))
    return dict(call_completer(engine, caller, parsed, parameter, reference, ""))


@dataclass
class _Answered(ValueSource):
    answers: Mapping[str, str]
    origin = "prompt"

    def has(self, parameter: Parameter) -> bool:
        return bool(parameter.prompt or parameter.secret) and parameter.name in self.answers

    def peek(self, parameter: Parameter) -> tuple[str, str] | None:
        return (parameter.name, self.answers[parameter.name]) if self.has(parameter) else None

    def supply(self, parameter: Parameter, validate: Validate) -> Any:
        if not self.has(parameter):
            return ABSENT
        answer, kind = self.answers[parameter.name], type_of(parameter)
        words = shlex.split(answer) if kind.takes_words else kind.from_variable(answer, parameter)
        return from_text(words, parameter, parameter.name, validate)

"""A prompt with a menu of values."""

import asyncio
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.output import create_output

from cmdloom.runtime.messages import escape_controls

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

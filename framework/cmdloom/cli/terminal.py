"""The person at the command line: prompts, questions and standard input."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from threading import Lock
from typing import cast

from cmdloom.cli.streams import is_terminal, tell, write
from cmdloom.i18n.messages import Message, escape_controls
from cmdloom.i18n.translator import Translator
from cmdloom.model.errors import UsageError
from cmdloom.model.records import Parameter
from cmdloom.parsing.sources import ABSENT
from cmdloom.running.state import RunState
from cmdloom.types.base import format_value, type_of
from cmdloom.types.limits import choice_words

_POLL_SECONDS = 0.05
_YES = ("y", "yes", "ｙ", "ｙｅｓ")


class Terminal:
    """Asks on standard error, so that standard output holds the result alone."""

    def __init__(
        self, say: Translator, says_yes: bool, has_stdin: bool = True, yes_option: str | None = "--yes"
    ) -> None:
        self._yes_option = yes_option
        self.uncovered: Callable[[], AbstractContextManager[object]] = nullcontext
        """Hides the progress display temporarily."""
        self.left_unanswered = False
        """A question was answered no only because nobody could be asked."""
        self._say = say
        self._says_yes = says_yes
        self._has_stdin = has_stdin
        self._stdin_was_read = False
        self._asking = Lock()

    def is_present(self) -> bool:
        return is_terminal(sys.stdin)

    def tell(self, message: Message) -> None:
        tell(self._say.render(message))

    def ask(self, parameter: Parameter) -> str | None:
        question = parameter.prompt.get(self._say.language) if parameter.prompt else parameter.name
        prompt = escape_controls(self._prompt(question, parameter), keep="\n")
        if parameter.secret:
            from getpass import getpass

            try:
                return _without_keys(getpass(prompt, sys.stderr))
            except EOFError:
                tell("")
                return None
        if (edited := _edit_line(prompt)) is not ABSENT:
            return cast(str | None, edited)
        write(sys.stderr, prompt)
        return _read_line()

    def confirm(self, question: str, state: RunState, default: bool | None) -> bool:
        if self._says_yes:
            return True
        say = self._say
        with self._asking, self.uncovered():
            if state.cancelled:
                return False
            if not self.is_present():
                return default or self._unanswered(question, default)
            # The prompt shows one of the accepted words, so a translation can't make them disagree.
            words = say("confirm.yes_words").lower().split() or _YES
            if default:
                prompt = say("confirm.prompt_yes", question=question, yes=words[0].upper())
            else:
                prompt = say("confirm.prompt", question=question, yes=words[0])
            write(sys.stderr, escape_controls(prompt, keep="\n") + " ")
            answer = _read_line() if _wait_for_line(state) else None
        if answer is None:
            return False
        return answer.strip().lower() in (*_YES, *words) if answer.strip() else bool(default)

    def _unanswered(self, question: str, default: bool | None) -> bool:
        self.left_unanswered |= default is None
        if self._yes_option:
            tell(self._say("confirm.no_terminal", question=question, option=self._yes_option))
        else:
            tell(self._say("confirm.nobody", question=question))
        return False

    def claim_stdin(self) -> None:
        if self._stdin_was_read or not self._has_stdin or sys.stdin is None:
            raise UsageError(Message("stdin.taken"))
        self._stdin_was_read = True

    def read_stdin(self, most: int = -1) -> str:
        self.claim_stdin()
        try:
            return sys.stdin.read(most).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise UsageError(Message("stdin.encoding", encoding=error.encoding)) from error

    def _prompt(self, question: str, parameter: Parameter) -> str:
        question = question.rstrip().rstrip(":：")
        if not parameter.secret and (choices := choice_words(parameter)):
            question += f" ({'/'.join(choices)})"
        elif hint := type_of(parameter).prompt_hint:
            question += f" ({hint})"
        if parameter.default is not None:
            question += f" [{format_value(parameter.default, parameter)}]"
        if question.endswith(("?", "？")):
            return question + " "
        return self._say("labelled", label=question, text="")


def _read_line() -> str | None:
    line = sys.stdin.readline()
    if not line.endswith("\n"):
        tell("")
    return _without_keys(line.rstrip("\r\n")) if line else None


def _without_keys(line: str) -> str:
    """Without line editing, a key such as Left types an escape sequence."""
    return re.sub(r"\x1b(\[[0-9;]*[A-Za-z~]|O[A-Z])", "", line)


def _edit_line(prompt: str) -> object:
    """A line read with readline, or None at the end of input; `ABSENT` where readline can't be used."""
    if os.name == "nt" or sys.stdin is not sys.__stdin__ or not (is_terminal(sys.stderr) and sys.__stdout__):
        return ABSENT
    from cmdloom.cli.wire import reserved_output

    sys.__stdout__.flush()
    with reserved_output(), redirect_stdout(sys.__stdout__):  # readline draws on standard output.
        try:
            import readline  # noqa: F401
        except ImportError:
            return ABSENT
        *above, last = prompt.split("\n")
        write(sys.stderr, "".join(f"{line}\n" for line in above))
        try:
            return input(last)
        except EOFError:
            tell("")
            return None


def _wait_for_line(state: RunState) -> bool:
    """Wait until a read would not block; False if the run is cancelled first."""
    while not state.cancelled:
        if _line_is_ready():
            return True
    tell("")
    return False


def _line_is_ready() -> bool:
    if sys.platform == "win32":
        import msvcrt
        import time

        time.sleep(_POLL_SECONDS)
        return msvcrt.kbhit()
    import select

    try:
        descriptor = sys.stdin.fileno()
    except OSError:
        return True
    return not os.isatty(descriptor) or bool(select.select([descriptor], [], [], _POLL_SECONDS)[0])

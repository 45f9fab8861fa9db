"""The errors that callers see."""

from collections.abc import Iterable

from cmdloom.i18n.messages import Message
from cmdloom.i18n.translator import Languages, Translator
from cmdloom.model.problems import Problem

EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_BROKEN_SPECS = 3
EXIT_STOPPED = 130
EXIT_PIPE_CLOSED = 141


class CallError(Exception):
    """A failed call. Framework messages are translated once the caller's language is known."""

    exit_code = EXIT_FAILED

    def __init__(self, message: str | Message) -> None:
        super().__init__(message)

    def __str__(self) -> str:
        return error_text(self, Languages().choose())


class UsageError(CallError):
    """The call was wrong: no such command, no form fits, or a value is out of its limits."""

    exit_code = EXIT_USAGE


class CommandError(CallError):
    """The command failed."""

    def __init__(self, message: str | Message, exit_code: int = EXIT_FAILED) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def error_text(error: CallError, say: Translator) -> str:
    return say.render(error.args[0])


def describe_exception(error: BaseException) -> str:
    """An exception's type and text, for a message about an author's code."""
    try:
        text = str(error)
    except Exception:  # Its `__str__` is the author's code too.
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


class SpecError(Exception):
    """A project or suite can't be loaded; `problems` lists every mistake."""

    exit_code = EXIT_BROKEN_SPECS

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))

"""The errors that callers see, and the mistakes in a project's files with their locations."""

from collections.abc import Collection, Iterable

from cmdloom.plan import StrPath
from cmdloom.runtime import TYPE_CHECKING
from cmdloom.runtime.catalogs import Languages, Translator
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls
from cmdloom.runtime.model import Frozen, Place, replace

if TYPE_CHECKING:
    from pathlib import Path

_SNIPPET_REACH = 80
_MOST_COMPARED = 20_000


class Problem(Frozen):
    """One error or warning in a project's files."""

    path: "Path"
    line: int
    column: int
    _what: Message
    _hint: Message | None = None
    severity: str = "error"
    code: str | None = None
    _source: str = ""
    _say: Translator | None = None

    @property
    def message(self) -> str:
        """What is wrong, with a hint if there is one."""
        say = self._say or Languages().choose()
        if self._hint:
            return say("hint.after_problem", message=self._what, hint=self._hint)
        return say.render(self._what)

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __repr__(self) -> str:
        return f"<Problem {self.path}:{self.line}:{self.column}: {self.message}>"

    def __str__(self) -> str:
        say = self._say or Languages().choose()
        label = say("problem.error") if self.severity == "error" else say("problem.warning")
        code = f" [{self.code}]" if self.code else ""
        head = f"{shown_path(self.path)}:{self.line}:{self.column}: {label}: {self.message}{code}"
        return "\n".join([escape_controls(head), *self._snippet()])

    def _snippet(self) -> list[str]:
        from cmdloom.runtime.characters import cell_width

        if not self._source or self._source.isspace():
            return []
        start, caret = max(0, self.column - 1 - _SNIPPET_REACH), self.column - 1
        before = "..." * bool(start) + _visible(self._source[start:caret])
        after = _visible(self._source[caret : caret + _SNIPPET_REACH].rstrip())
        after += "..." * (len(self._source) > caret + _SNIPPET_REACH)
        gutter = f"{self.line:>5}"
        return [f"{gutter} | {before}{after}", f"{' ' * len(gutter)} | {' ' * cell_width(before)}^"]


def _visible(source: str) -> str:
    return escape_controls(source.replace("\t", "    "))


def problem_at(
    path: StrPath,
    place: Place,
    what: Message,
    hint: Message | None = None,
    severity: str = "error",
    code: str | None = None,
) -> Problem:
    from pathlib import Path

    line, column = place
    return Problem(path=Path(path), line=line, column=column, _what=what, _hint=hint, severity=severity, code=code)


class HintBudget:
    """Limits the hints in one report: comparing every error with every name takes quadratic time."""

    _left = _MOST_COMPARED

    @property
    def are_spent(self) -> bool:
        return self._left <= 0

    def did_you_mean(self, word: str, candidates: Collection[str]) -> Message | None:
        if self.are_spent:
            return None
        self._left -= len(candidates)
        return did_you_mean(word, candidates)


def worded(problems: Iterable[Problem], say: Translator) -> list[Problem]:
    """The problems translated, without duplicates, sorted by file and line."""
    said = (replace(problem, _say=say) for problem in problems)
    unique = {(problem.path, problem.line, problem.column, problem.message): problem for problem in said}
    return sorted(unique.values(), key=lambda problem: (problem.path, problem.line, problem.column))


def shown_path(path: "Path") -> str:
    """The path relative to the current folder if it is inside it, so an editor can open it."""
    try:
        return str(path.relative_to(path.cwd()))
    except (ValueError, OSError):
        return str(path)


EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_BROKEN_SPECS = 3
EXIT_STOPPED = 130
EXIT_PIPE_CLOSED = 141


class CallError(Exception):
    """A failed call. Framework messages are translated once the caller's language is known."""

    exit_code = EXIT_FAILED
    _stands_for: BaseException | None = None
    """The handler's exception, if cmdloom made this error from it."""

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

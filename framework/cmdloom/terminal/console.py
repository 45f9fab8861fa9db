"""The standard streams, and the person at them: prompts, questions and standard input."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, redirect_stdout, suppress
from functools import partial
from threading import Lock

from cmdloom.environment import is_terminal
from cmdloom.runtime import TextIO, re
from cmdloom.runtime.catalogs import Translator
from cmdloom.runtime.errors import UsageError
from cmdloom.runtime.messages import Message, escape_controls
from cmdloom.runtime.model import Parameter
from cmdloom.runtime.state import RunState
from cmdloom.runtime.types import choice_words, format_value, type_of


def is_utf8(stream: TextIO | None) -> bool:
    return (getattr(stream, "encoding", None) or "utf8").lower().replace("-", "").replace("_", "") == "utf8"


def as_line(text: str, stream: TextIO | None) -> str:
    """With a final line break. A pipe gets the text unchanged; for a terminal, control characters are escaped."""
    if not text.isprintable() and is_terminal(stream):
        text = escape_controls(text.replace("\r\n", "\n"), keep="\n\t")
    return text if text.endswith("\n") else text + "\n"


def write(stream: TextIO | None, text: str | bytes, flush: bool = True) -> None:
    """A character that the stream can't encode becomes `?`."""
    if stream is None:
        return
    if isinstance(text, bytes):
        if not hasattr(stream, "buffer"):
            return write(stream, text.decode(errors="replace"))
        stream.flush()
        stream.buffer.write(text)
        return stream.buffer.flush()
    text = text.replace(os.linesep, "\n")  # The stream adds Windows' carriage return, and would double one.
    try:
        stream.write(text)
    except UnicodeEncodeError:
        try:
            # Undecodable bytes in a file name are written back unchanged.
            write(stream, text.encode(stream.encoding, "surrogateescape"))
        except UnicodeEncodeError:
            stream.write(text.encode(stream.encoding, "replace").decode(stream.encoding))
    if flush:
        stream.flush()


def tell(text: str) -> None:
    """Write a line to standard error, with control characters escaped."""
    try:
        write(sys.stderr, escape_controls(text, keep="\n\t") + "\n")
    except OSError:
        discard_output(sys.stderr)


def tell_error(say: Translator, message: str | Message) -> None:
    tell(say("error", message=message))


def reader_has_left(error: BaseException | None, stream: TextIO | None = None) -> bool:
    """Whether `error` came from writing to `stream` or standard output after its reader closed it, as `head` does."""
    if not isinstance(error, OSError):
        return False
    from errno import EINVAL, EPIPE

    with suppress(OSError, ValueError, AttributeError):
        return error.errno in (EPIPE, EINVAL) and _is_broken((stream or sys.stdout).fileno())  # Windows gives EINVAL.
    return False


def _is_broken(descriptor: int) -> bool:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        try:
            _winapi.WriteFile(msvcrt.get_osfhandle(descriptor), b"")  # `os.write` would skip an empty write.
        except BrokenPipeError:
            return True
        return False
    import select

    poll = select.poll()
    poll.register(descriptor, select.POLLOUT)  # macOS watches a descriptor only if asked about reading or writing.
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))


def flush_error() -> OSError | None:
    """Flush standard output. If that fails, and not because its reader has left, gives the error."""
    try:
        if sys.stdout and not sys.stdout.closed:
            sys.stdout.flush()
    except OSError as error:
        has_left = reader_has_left(error)
        discard_output()
        return None if has_left else error
    return None


def discard_output(stream: TextIO | None = None) -> None:
    """Stop Python from reporting, when it exits, what it could not write to standard output or to `stream`."""
    with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), (stream or sys.stdout).fileno())


def keep_undecodable_bytes() -> None:
    """Make the standard streams write an argument's bytes as they came, even if the locale can't decode them."""
    for stream, otherwise in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper) and (stream is sys.stdout or not is_utf8(stream)):
            codecs.register_error(f"cmdloom-{otherwise}", partial(_encode_one, otherwise))
            stream.reconfigure(errors=f"cmdloom-{otherwise}")


def _encode_one(otherwise: str, error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    error.end = error.start + 1
    is_byte = "\udc80" <= error.object[error.start] <= "\udcff"
    return codecs.lookup_error("surrogateescape" if is_byte else otherwise)(error)


_POLL_SECONDS = 0.05
_MOST_ROWS = 8
_YES = ("y", "yes", "ｙ", "ｙｅｓ")


class Terminal:
    """Asks on standard error, so that standard output holds the result alone."""

    def __init__(self, say: Translator, says_yes: bool, has_stdin: bool = True, yes_option: str | None = None) -> None:
        self._yes_option = yes_option
        self.uncovered: Callable[[], AbstractContextManager[object]] = nullcontext
        """Hides the progress display temporarily."""
        self.completions: Callable[[Parameter, Mapping[str, str]], Mapping[str, str]] = lambda *_: {}
        """What a parameter's `complete` function offers, with descriptions, given the answers so far."""
        self.left_unanswered = False
        """A question was answered no only because nobody could be asked."""
        self._say = say
        self._says_yes = says_yes
        self._has_stdin = has_stdin
        self._answers: dict[str, str] = {}
        self._asking = Lock()

    def is_present(self) -> bool:
        return is_terminal(sys.stdin)

    def tell(self, message: Message) -> None:
        tell(self._say.render(message))

    def ask(self, parameter: Parameter) -> str | None:
        question = parameter.prompt.get(self._say.language) if parameter.prompt else parameter.name
        with self._asking, self.uncovered():
            answer = self._read_value(question, parameter)
        if answer:
            self._answers[parameter.name] = answer
        return answer

    def _read_value(self, question: str, parameter: Parameter) -> str | None:
        if parameter.secret:
            from getpass import getpass

            return _answer_from(partial(getpass, self._prompt(question, parameter), sys.stderr))
        choices = self.completions(parameter, self._answers) or dict.fromkeys(choice_words(parameter), "")
        if choices and is_terminal(sys.stderr) and os.environ.get("TERM") not in ("dumb", "unknown"):
            return _choose(self._prompt(question, parameter), choices, type_of(parameter).takes_words)
        return _edit_line(self._prompt(question, parameter, "/".join(choices)))

    def confirm(self, question: str, state: RunState, default: bool | None) -> bool:
        if self._says_yes:
            return True
        say = self._say
        with self._asking, self.uncovered():
            if state.cancelled:
                return False
            if not self.is_present():
                return default or self._unanswered(question, default)
            words = say("confirm.yes_words").lower().split() or _YES
            answer = self._read_reply(question, words[0], default, state)
        if answer is None:
            return False
        return answer.strip().lower() in (*_YES, *words) if answer.strip() else bool(default)

    def _read_reply(self, question: str, yes: str, default: bool | None, state: RunState) -> str | None:
        """The prompt shows `yes`, one of the accepted words, so a translation can't make them disagree."""
        if default:
            prompt = self._say("confirm.prompt_yes", question=question, yes=yes.upper())
        else:
            prompt = self._say("confirm.prompt", question=question, yes=yes)
        write(sys.stderr, escape_controls(prompt, keep="\n") + " ")
        while not state.cancelled:  # A read that blocks could not be cancelled.
            if _line_is_ready():
                return _read_line()
        tell("")
        return None

    def _unanswered(self, question: str, default: bool | None) -> bool:
        self.left_unanswered |= default is None
        if self._yes_option:
            tell(self._say("confirm.no_terminal", question=question, option=self._yes_option))
        else:
            tell(self._say("confirm.nobody", question=question))
        return False

    def claim_stdin(self) -> None:
        if not self._has_stdin or sys.stdin is None:
            raise UsageError(Message("stdin.taken"))
        self._has_stdin = False

    def read_stdin(self, most: int = -1) -> str:
        self.claim_stdin()
        try:
            return sys.stdin.read(most).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise UsageError(Message("stdin.encoding", encoding=error.encoding)) from error

    def _prompt(self, question: str, parameter: Parameter, choices: str = "") -> str:
        question = question.rstrip().rstrip(":：")
        if hint := choices or type_of(parameter).prompt_hint:
            question += f" ({hint})"
        if parameter.default is not None:
            question += f" [{format_value(parameter.default, parameter)}]"
        question = escape_controls(question, keep="\n")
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


def _edit_line(prompt: str) -> str | None:
    """A line read with readline, where that can be used; None at the end of input."""
    if os.name == "nt" or sys.stdin is not sys.__stdin__ or not (is_terminal(sys.stderr) and sys.__stdout__):
        write(sys.stderr, prompt)
        return _read_line()
    from cmdloom.terminal.wire import reserved_output

    sys.__stdout__.flush()
    with reserved_output(), redirect_stdout(sys.__stdout__):  # readline draws on standard output.
        with suppress(ImportError):
            import readline  # noqa: F401
        above, line_break, last = prompt.rpartition("\n")
        write(sys.stderr, above + line_break)
        return _answer_from(partial(input, last))


def _answer_from(read: Callable[[], str]) -> str | None:
    try:
        return _without_keys(read())
    except EOFError:
        tell("")
        return None


def _choose(prompt: str, choices: Mapping[str, str], takes_words: bool) -> str | None:
    """What was typed or picked from a menu of values and their descriptions; None at the end of input."""
    import asyncio
    import shlex

    from prompt_toolkit import PromptSession, completion, output

    values = {shlex.quote(value) if takes_words else value: value for value in choices}
    completer = completion.WordCompleter(
        list(values),
        display_dict={word: escape_controls(value) for word, value in values.items()},
        meta_dict={word: escape_controls(choices[value]) for word, value in values.items()},
        ignore_case=True,
        match_middle=True,
        WORD=takes_words,
        sentence=not takes_words,
    )
    rows, screen = min(len(choices), _MOST_ROWS) + 1, output.create_output(sys.stderr)
    session: PromptSession[str] = PromptSession(prompt, completer=completer, reserve_space_for_menu=rows, output=screen)
    with suppress(EOFError):
        return session.prompt(
            pre_run=session.default_buffer.start_completion,
            handle_sigint=False,
            set_exception_handler=False,
            in_thread=asyncio._get_running_loop() is not None,  # A coroutine's nested run may be the one that asks.
        )
    return None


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

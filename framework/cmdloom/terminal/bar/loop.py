"""Reading and running lines from a user or a script."""

import sys
from threading import Lock

from cmdloom.runtime import signals
from cmdloom.runtime.errors import EXIT_USAGE, UsageError
from cmdloom.runtime.messages import Message
from cmdloom.runtime.types import MASK, MAX_TEXT_MB
from cmdloom.terminal.bar.actions import run_line
from cmdloom.terminal.bar.secrets import for_history, has_masked_value
from cmdloom.terminal.bar.session import Session
from cmdloom.terminal.console import is_terminal, tell

_MAX_LINE = (MAX_TEXT_MB << 20) + len("\r\n")
_shell_lock = Lock()
"""A process has one standard input, so it has one shell at a time."""


def run_shell(session: Session) -> int:
    if not _shell_lock.acquire(blocking=False):
        raise UsageError(Message("shell.nested"))
    try:
        with signals.handling(signals.interrupt):  # The shell is itself a run, which Ctrl-C must not cancel.
            return _run_interactive(session) if is_terminal(sys.stdin) else _run_script(session)
    finally:
        _shell_lock.release()


def _run_script(session: Session) -> int:
    stream, number = getattr(sys.stdin, "buffer", sys.stdin), 0
    while stream and not (session.ended or signals.is_ending()) and (raw := stream.readline(_MAX_LINE + 1)):
        number += 1
        try:
            code = run_line(session, _decoded(raw), has_stdin=False)
        except UsageError as error:
            tell(session.say("error", message=error.args[0]))
            code = error.exit_code
        if code:
            tell(session.say("shell.stopped_at", number=number))
            return code
    if loss := session.loss():
        raise UsageError(session.say.render(loss))
    return 0


def _decoded(raw: bytes | str) -> str:
    """Line by line, so that the lines before an invalid one run and its number is known."""
    if len(raw) > _MAX_LINE:
        raise UsageError(Message("line.too_long", limit=MAX_TEXT_MB))
    try:
        line = raw.decode(sys.stdin.encoding) if isinstance(raw, bytes) else raw
    except UnicodeDecodeError as error:
        raise UsageError(Message("stdin.encoding", encoding=error.encoding)) from None
    return line.removeprefix("\ufeff").rstrip("\r\n")


def _run_interactive(session: Session) -> int:
    from cmdloom.terminal.bar.prompt import Bar

    session.is_interactive = True
    bar, has_warned = Bar(session), False
    if not session.options.get("quiet"):
        tell(session.say("shell.welcome", help="/" + session.spelling("help")))
    while not (session.ended or signals.is_ending()):
        try:
            text = bar.read()
            # Several lines come at once when they are pasted.
            for line in text.split("\n") if text is not None else ():
                bar.history.remember(for_history(session, line))
                if _run_typed(session, line) or session.ended or signals.is_ending():
                    break
            session.ended |= text is None
            if not has_warned and (loss := session.loss()):
                has_warned = True
                session.say.warn(loss)
        except KeyboardInterrupt:
            continue
    return 0


def _run_typed(session: Session, line: str) -> int:
    if has_masked_value(session, line):
        tell(session.say("error", message=Message("shell.masked", mask=MASK)))
        return EXIT_USAGE
    descriptor, encoding, errors = sys.stdin.fileno(), sys.stdin.encoding, sys.stdin.errors
    try:
        return run_line(session, line, has_stdin=True)
    finally:
        if sys.stdin.closed:  # A handler's `exit()` or `with sys.stdin` closes it, but not its descriptor.
            sys.stdin = open(descriptor, encoding=encoding, errors=errors, closefd=False)  # noqa: SIM115

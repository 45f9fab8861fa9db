"""Answering one press of Tab."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout, suppress
from itertools import dropwhile

from cmdloom.cli.streams import write_bytes
from cmdloom.completion.candidates import Delegates, Loaded, candidates
from cmdloom.completion.replies import for_bash, for_fish, for_zsh
from cmdloom.completion.shell_lexer import read_words
from cmdloom.completion.suggestions import Suggestion

_MARK = "cmdloom:"
"""Starts each line of the answer. The scripts pass over whatever else the program prints."""


def answer(shell: str, load: Callable[[], Loaded], delegates: Delegates) -> None:
    """Whatever goes wrong, the answer is just empty: the person is in the middle of a line."""
    with suppress(Exception, SystemExit):
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            text = "".join(f"\n{_MARK}{line}" for line in _reply(shell, load, delegates))
        write_bytes(sys.stdout, f"{text}\n".encode(sys.getfilesystemencoding(), _errors(text)))


def _errors(text: str) -> str:
    """A file's name goes out as it came, even if it is no text; what the locale can't spell becomes `?`."""
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        return "replace"
    return "surrogateescape"


def _reply(shell: str, load: Callable[[], Loaded], delegates: Delegates) -> Iterable[str]:
    line = _take("LINE")
    replaced, action, columns = _take("WORD"), _take("ACTION"), _take("COLUMNS")
    *finished, word = read_words(line, shell)
    texts = (each.text for each in finished if not each.is_redirected)
    words = list(dropwhile(re.compile(r"\w+=").match, texts))[1:]
    found = [Suggestion(word.text, kind="file")]
    if not word.is_redirected:
        found = list(candidates(load(), words, word.text, delegates, {}))
    if shell == "bash":
        return for_bash(found, line, replaced, action, int(columns or 80))
    return for_zsh(found) if shell == "zsh" else for_fish(found, word)


def _take(name: str) -> str:
    return os.environ.pop(f"CMDLOOM_COMPLETE_{name}", "")

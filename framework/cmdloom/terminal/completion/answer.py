"""Answering one press of Tab."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from itertools import dropwhile

from cmdloom.runtime import Any
from cmdloom.runtime.calls import program_caller
from cmdloom.runtime.engine import Engine
from cmdloom.runtime.errors import Problem
from cmdloom.runtime.parser import parse
from cmdloom.terminal.completion.shells import Bash, Fish, Shell, Zsh, take_variable
from cmdloom.terminal.completion.suggestions import Suggester, Suggestion, from_original, open_shared_option

_MARK = "cmdloom:"
"""Starts each line of the answer. The scripts ignore all other output."""
Loaded = tuple[Engine, list[Problem]]


def answer(shell: str, load: Callable[[], Loaded]) -> int:
    """Write the answer, and give the exit code. Any error gives an empty answer, since the user is still typing.

    Without a line to complete, write the script: that works even if `completion` is a command of the application.
    """
    with suppress(Exception, SystemExit):
        if "CMDLOOM_COMPLETE_LINE" not in os.environ:
            sys.stdout.write(shell_named(shell).script([os.path.basename(sys.argv[0]).removesuffix(".exe")]))
            return 0
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            text = "".join(f"\n{_MARK}{line}" for line in _reply(shell_named(shell), load))
        sys.stdout.buffer.write(f"{text}\n".encode(sys.getfilesystemencoding(), _encoding_errors(text)))
        sys.stdout.buffer.flush()
    return 0


def shell_named(name: str) -> Shell:
    if name == "powershell":
        from cmdloom.terminal.completion.powershell import PowerShell

        return PowerShell()
    return {"bash": Bash, "zsh": Zsh, "fish": Fish}[name]()


def _encoding_errors(text: str) -> str:
    """File names keep their original bytes; characters that the locale can't encode become `?`."""
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        return "replace"
    return "surrogateescape"


def _reply(shell: Shell, load: Callable[[], Loaded]) -> Iterable[str]:
    line = take_variable("LINE")
    *finished, word = shell.read(line)
    texts = (each.text for each in finished if not each.is_redirected)
    words = list(dropwhile(lambda text: "=" in text and text.partition("=")[0].isidentifier(), texts))[1:]
    found = [Suggestion(word.text, kind="file")] if word.is_redirected else _candidates(load(), words, word.text, {})
    return shell.reply(list(found), line, word)


def _candidates(
    loaded: Loaded, words: Sequence[str], prefix: str, inherited: Mapping[str, Any]
) -> Iterator[Suggestion]:
    """`words` are the finished ones after the program's name. An application that can't run offers nothing."""
    engine, problems = loaded
    if problems:
        return
    parsed = parse(engine.tree.entry(), words)
    if engine.manifest.wraps:
        from cmdloom.wrapped.routing import original_answers

        if parsed.unknown is not None or original_answers(engine, parsed):
            yield from from_original(engine, words, prefix)
            return
    if parsed.unknown is not None:
        return
    caller, node = program_caller(engine, engine.name, {**inherited, **parsed.options}), parsed.node
    if load := engine.tree.delegates.get(node.name):
        from cmdloom.terminal.completion.functions import unfinished_context

        with unfinished_context(engine, caller, parsed) as ctx:
            inner = load(ctx)
        language = {"lang": caller.language} if caller.language and "lang" in inner[0].tree.globals else {}
        yield from _candidates(inner, parsed.rest, prefix, language)
        return
    suggester = Suggester(engine, caller, parsed)
    if (group := parsed.open_group) and open_shared_option(parsed) is None:
        yield from suggester.commands(group.name, prefix)
    yield from suggester.arguments(prefix)
    if node.command and prefix and not words:  # With a `main` command, the first word may be a builtin.
        yield from (each for each in suggester.commands("", prefix) if engine.index.is_builtin(each.text))

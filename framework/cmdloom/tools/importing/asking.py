"""Asking a program for its own help, in a child process. It is stopped where a command would start."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any, BinaryIO, NamedTuple
from unittest.mock import patch

from cmdloom.runtime.modules import ProjectModules
from cmdloom.tools.importing.capture import Stop, capture, exiting_library, guard
from cmdloom.wrapped.original import click_classes, intercept, is_parser, run_original

ANSWERS, OUTPUT = "answers.jsonl", "output"
"""In the folder of a child process. The second gets both of its streams."""
_STOPPED = -1
_ERROR_LINES = 3
"""What a library adds to its usage when a command is missing."""


class Question(NamedTuple):
    path: list[str]
    help_flag: str
    is_group: bool


class Answer(NamedTuple):
    page: str | None
    """Empty for a command that has no help; None if the program failed to give it."""
    library: str = ""
    """The one that ended the program."""
    varies: bool = False
    """The group looks at the machine to list its commands."""
    help_exit_code: int | None = None
    """Set if the group, called with no command, only shows its help."""


def ask(source: str, questions: Sequence[Question], folder: Path, is_sealed: bool) -> None:
    """Ends early at a failure that an earlier run in this process may have caused."""
    with open(folder / ANSWERS, "a", encoding="utf-8", buffering=1) as answers, open(folder / OUTPUT, "rb") as output:
        runner = _Runner(source, output, is_sealed)
        for number, question in enumerate(questions):
            answer = runner.answer(question)
            if answer.page is None and number:
                return
            print(json.dumps(answer), file=answers)


class _Runner:
    """A touch is a look at the machine: at a variable, a file or standard input, or through another package."""

    def __init__(self, source: str, output: BinaryIO, is_sealed: bool) -> None:
        self._source, self._output, self._is_sealed = source, output, is_sealed
        self._touches: set[str] | None = None
        self._allowed: set[str] | None = None
        self._is_stopped = False
        sys.addaudithook(self._note_event)

    def answer(self, question: Question) -> Answer:
        with self._watching(question.is_group) as touches:
            code, page, library = self._run([*question.path, question.help_flag], lambda: guard(not self._is_sealed))
        context: Any = None
        with suppress(Exception, SystemExit, Stop):
            context = self._click_context(question.path) if question.is_group or code != 0 else None
            if context and code != 0 and page != "":  # A group's callback or required option is in the way.
                self._printed()
                print(context.get_help())
                page = self._printed()
        if not (question.is_group and page):
            return Answer(page, library)
        with self._watching(False) as listing_touches, suppress(Exception):
            context.command.list_commands(context)
        return Answer(page, library, bool(listing_touches), self._help_exit_code(question.path, page, touches))

    def _help_exit_code(self, path: list[str], page: str, touches: set[str]) -> int | None:
        """Once the program decides what to do, it may look only at what its help looked at, and change nothing."""

        def after_parsing() -> None:
            self._allowed = touches
            guard(True)

        if not self._is_sealed:
            return None
        with self._watching(True):
            code, shown, _ = self._run(path, after_parsing)
        known, lines = ({" ".join(line.split()) for line in text.splitlines()} for text in (page, shown or ""))
        lines = {line for line in lines if any(map(str.isalnum, line))}
        is_help = lines & known and len(lines - known) <= _ERROR_LINES * bool(code)
        return code if is_help and code in (0, 1, 2) else None

    def _run(self, words: list[str], after_parsing: Callable[[], None]) -> tuple[int | None, str | None, str]:
        """The exit code, the output, and the library that exited."""
        library, self._is_stopped = "", False
        self._printed()
        try:
            with self._parsers(words, after_parsing):
                result = run_original(ProjectModules(os.getcwd()), self._source, sys.argv[0], words)
        except SystemExit as error:
            result, library = error.code, exiting_library(error, self._source)
        except Stop:  # It may have printed its help before.
            result = _STOPPED
        except Exception:
            return None, "" if self._is_stopped else None, ""
        finally:
            self._allowed = None
            guard(False)
        code = int(result or 0) if isinstance(result, int | None) else 1
        return (None, "", "") if self._is_stopped else (code, self._printed() or None, library)

    def _printed(self) -> str:
        """Since this was last asked."""
        for stream in (sys.stdout, sys.stderr):
            with suppress(ValueError):
                stream.flush()
        return self._output.read().decode(errors="replace")

    def _stop(self) -> None:
        self._is_stopped = True
        raise Stop

    @contextmanager
    def _parsers(self, words: list[str], after_parsing: Callable[[], None]) -> Iterator[None]:
        def parse(real_parse: Callable[..., Any], parser: Any, *arguments: Any, **keywords: Any) -> Any:
            if sys._getframe(2).f_code.co_name == "__call__":  # That is the parser above a subcommand.
                return real_parse(parser, *arguments, **keywords)
            try:
                namespace, unknown = real_parse(parser, *arguments, **keywords)
            finally:
                after_parsing()
            if parser._subparsers and words[1:] and unknown == words[-1:]:
                self._stop()
            return namespace, unknown

        def invoke(real: Callable[..., Any], command: Any, context: Any) -> Any:
            if not hasattr(command, "list_commands"):
                self._stop()
            if not (context.invoked_subcommand and self._is_sealed):
                after_parsing()
            return real(command, context)

        with ExitStack() as stack:
            stack.callback(intercept(argparse.ArgumentParser, "parse_known_args", parse))
            for kind in (kind for kind in click_classes("invoke") if not hasattr(kind, "list_commands")):
                stack.callback(intercept(kind, "invoke", invoke))
            yield

    def _click_context(self, path: Sequence[str]) -> Any:
        """Of the command at `path`, with no callback run. None for argparse."""
        captured = capture(self._source)
        if captured is None or is_parser(command := captured.parser):
            return None
        context = command.context_class(command, info_name=sys.argv[0], **command.context_settings)
        for word in path:
            command = command.resolve_command(context, [word])[1]
            context = command.context_class(command, parent=context, info_name=word, **command.context_settings)
        if hasattr(command, "list_commands"):
            command.list_commands(context)  # What it only imports is no touch the next time.
        return context

    @contextmanager
    def _watching(self, with_packages: bool) -> Iterator[set[str]]:
        def note_argument(at: int, real: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
            self._touch(str(arguments[at : at + 1]))
            return real(*arguments, **keywords)

        def note_package(frame: FrameType, event: str, function: Any) -> None:
            name = getattr(function, "__module__", "") if event == "c_call" else frame.f_globals.get("__name__")
            if (package := str(name or "sys").partition(".")[0]) not in sys.stdlib_module_names:
                self._touch(package)

        touch, stdin = self._touch, sys.stdin

        class Input:
            def __getattr__(self, name: str) -> Any:
                touch(f"stdin.{name}")
                return getattr(stdin, name)

        with patch.object(sys, "stdin", Input()), ExitStack() as stack:
            stack.callback(intercept(os, "stat", partial(note_argument, 0)))
            stack.callback(intercept(type(os.environ), "__getitem__", partial(note_argument, 1)))
            self._touches = touches = set[str]()
            sys.setprofile(note_package if with_packages else None)
            try:
                yield touches
            finally:
                sys.setprofile(None)
                self._touches = None

    def _note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir"):
            self._touch(str(arguments[:1]))

    def _touch(self, what: str) -> None:
        if self._allowed is not None and what not in self._allowed:
            self._stop()
        if self._touches is not None:
            self._touches.add(what)

"""Running a program up to its parser. This happens only in a child process, which `describing.py` starts."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import reduce
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple
from unittest.mock import patch

from cmdloom.tools.importing.from_argparse import is_help
from cmdloom.wrapped.original import call_entry_point, is_click, is_parser

CHANGES = (
    "os.remove",
    "os.rename",
    "os.rmdir",
    "os.mkdir",
    "os.truncate",
    "os.chmod",
    "os.link",
    "os.symlink",
    "os.kill",
)
STARTS = (
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.fork",
    "os.forkpty",
    "os.spawn",
    "os.posix_spawn",
    "socket.connect",
    "socket.bind",
    "socket.sendto",
    "sqlite3.connect",
)
_is_guarded = False


class Captured(NamedTuple):
    parser: Any
    settings: dict[str, Any]
    """What the program passes for click's context; for argparse, `takes_unknown`."""


class _Stop(BaseException):
    """Ends the program, at its parser or at what it would change."""


def load(source: str) -> Any:
    module, _, attribute = source.partition(":")
    return reduce(getattr, filter(None, attribute.split(".")), import_module(module))


def capture(source: str, words: Sequence[str] = ("--help",), skipped: int = 0) -> Captured | None:
    """The parser that would read these words, after the first `skipped` ones, which really parse them."""
    seen: list[Captured] = []
    with _intercepted(seen, skipped), patch.object(sys, "argv", [sys.argv[0], *words]):
        try:
            target = load(source)
            if not (is_click(target) or is_parser(target)) and callable(target):
                target = call_entry_point(target, words)
            if not seen and (is_click(target) or is_parser(target)):
                return Captured(target, {})
        except _Stop:
            pass
        except (Exception, SystemExit):
            if not seen:
                raise
    return seen[-1] if len(seen) > skipped else None


@contextmanager
def _intercepted(seen: list[Captured], skipped: int) -> Iterator[None]:
    global _is_guarded

    def make_context(command: Any, info_name: Any, args: Any, parent: Any = None, **settings: Any) -> Any:
        seen.append(Captured(command, settings))
        raise _Stop

    def parsing(name: str) -> Callable[..., Any]:
        def parse(parser: argparse.ArgumentParser, *arguments: Any, **keywords: Any) -> Any:
            global _is_guarded
            if not any(parser is each.parser for each in seen):
                seen.append(Captured(parser, {"takes_unknown": "known" in name}))
                # One without help only picks out an option, such as --config, before the real parser is made.
                if len(seen) > skipped and any(map(is_help, parser._actions)):
                    raise _Stop
                _is_guarded = True
            return original(parser, *arguments, **keywords)

        original = getattr(argparse.ArgumentParser, name)
        return parse

    with ExitStack() as stack:
        for name in ("parse_args", "parse_known_args", "parse_intermixed_args", "parse_known_intermixed_args"):
            stack.enter_context(patch.object(argparse.ArgumentParser, name, parsing(name)))
        for kind in _click_commands():
            stack.enter_context(patch.object(kind, "make_context", make_context))
        try:
            yield
        finally:
            _is_guarded = False


def _click_commands() -> set[type]:
    classes = [load("click:Command"), *([load("typer.core:TyperCommand")] if find_spec("typer") else [])]
    return {base for kind in classes for base in kind.__mro__ if "make_context" in vars(base)}


def _guard(event: str, arguments: tuple[Any, ...]) -> None:
    """Past its first parser a program may be running a command, so it is stopped before its first effect."""
    if _is_guarded:
        writes = event == "open" and is_write(arguments)
        if writes or event in CHANGES or event in STARTS or event.startswith("shutil."):
            raise _Stop


def is_write(arguments: tuple[Any, ...]) -> bool:
    """For the arguments of the audit event `open`."""
    return bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)) and arguments[0] != os.devnull


def install_guard() -> None:
    sys.dont_write_bytecode = True
    sys.addaudithook(_guard)

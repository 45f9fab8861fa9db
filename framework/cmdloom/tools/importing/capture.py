"""Running a program up to its parser, in a child process that `describing.py` starts.

A sealed process is cut off from its machine, so that what the program declares there comes from its code alone. This
keeps an honest program's data out of its specs. It is no defence against a hostile program.
"""

import argparse
import errno
import os
import re
import stat
import sys
import sysconfig
import traceback
import zoneinfo
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from cmdloom.tools.importing.from_argparse import is_help
from cmdloom.wrapped.original import call_entry_point, click_classes, intercept, is_click, is_parser

_CHANGES = {f"os.{name}" for name in ("remove", "rename", "rmdir", "mkdir", "truncate", "chmod", "link", "symlink")}
_OUTREACH = {
    *(f"os.{name}" for name in ("system", "exec", "fork", "forkpty", "spawn", "posix_spawn")),
    *(f"socket.{name}" for name in ("getaddrinfo", "connect", "bind", "sendto")),
    *("subprocess.Popen", "sqlite3.connect"),
}
"""Like `_CHANGES`, audit events."""
_is_guarded = False
_CODE = (".py", ".pyc", ".pyd", ".so", ".zip", ".egg", ".whl")
_DEVICES = (os.devnull, "/dev/urandom")
_PYTHONS_DATA = [Path(folder).resolve() for folder in (sysconfig.get_path("stdlib"), *zoneinfo.TZPATH)]
_SITES = {"site-packages", "dist-packages"}


class Captured(NamedTuple):
    parser: Any
    settings: dict[str, Any]
    """What the program passes for click's context; for argparse, `takes_unknown`."""
    module: str = ""
    """The one that calls the parser."""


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
        except Stop:
            pass
        except (Exception, SystemExit):
            if not seen:
                raise
    return max(seen[skipped:][::-1], key=lambda each: _has_help(each.parser), default=None)


def load(source: str) -> Any:
    module, _, attribute = source.partition(":")
    return reduce(getattr, filter(None, attribute.split(".")), import_module(module))


def guard(is_on: bool) -> None:
    """While it is on, the program is stopped before its first effect."""
    global _is_guarded
    _is_guarded = is_on


def stop_if_guarded(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook. Past its first parser, a program may be running a command."""
    if _is_guarded:
        writes = event == "open" and _is_write(arguments)
        if writes or event in _CHANGES or event in _OUTREACH or event.startswith(("shutil.", "os.kill")):
            raise Stop


def exiting_library(error: SystemExit, source: str) -> str:
    """The package in which the program exited, unless that is its own."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return "" if package in (re.split("[.:]", source)[0], "_sitebuiltins") else package


def seal(folder: str, package: str) -> None:
    """From here on there is no data file outside `folder`, no other process and no network.

    Nothing outside can be changed either, since a program may replace a file that it does not find.
    """

    def is_outside(path: Any) -> bool:
        return not (isinstance(path, int) or path in _DEVICES or _resolved(path).is_relative_to(folder))

    def is_hidden(path: Any) -> bool:
        return is_outside(path) and not is_installed_data(_resolved(path), package)

    def hiding_stat(real_stat: Callable[..., os.stat_result], path: Any, **keywords: Any) -> os.stat_result:
        found = real_stat(path, **keywords)
        if stat.S_ISREG(found.st_mode) and is_hidden(path) and _resolved(path).suffix not in _CODE:
            raise _missing()
        return found

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        paths = (each for each in arguments if isinstance(each, str | bytes | os.PathLike))
        if event == "open":
            is_refused = is_outside if _is_write(arguments) else is_hidden
            if not is_import(arguments[0]) and is_refused(arguments[0]):
                raise _missing()
        elif event in _OUTREACH or (event in _CHANGES and any(map(is_outside, paths))):
            raise _missing()

    intercept(os, "stat", hiding_stat)
    sys.addaudithook(refuse)


def is_import(path: Any) -> bool:
    """For an audit hook: whether it is Python that opens this file, to import a module."""
    is_importer = sys._getframe(2).f_code.co_filename.startswith(("<frozen importlib", "<frozen zipimport"))
    return is_importer and str(path).endswith(_CODE)


def is_installed_data(path: Path, package: str) -> bool:
    """Whether a file is a gettext catalog, package metadata, or a part of Python or of another installed package."""
    if path.suffix == ".mo" or any(part.endswith((".dist-info", ".egg-info")) for part in path.parts):
        return True
    if site := next((parent for parent in path.parents if parent.name in _SITES), None):
        inner = path.relative_to(site)
        is_library = len(inner.parts) > 1 and inner.parts[0] != package and not path.name.startswith(".")
        return is_library and f"\n{inner.as_posix()}," in _installed_files(site)
    return any(map(path.is_relative_to, _PYTHONS_DATA))


class Stop(BaseException):
    """Ends the program, at its parser or at what it would change."""


@contextmanager
def _intercepted(seen: list[Captured], skipped: int) -> Iterator[None]:
    def make_context(_: Any, command: Any, info_name: Any, args: Any, parent: Any = None, **settings: Any) -> Any:
        seen.append(Captured(command, settings, _caller()))
        raise Stop

    def parse(real: Callable[..., Any], parser: Any, *arguments: Any, takes_unknown: bool, **keywords: Any) -> Any:
        is_inner = sys._getframe(2).f_globals is vars(argparse)
        if not (is_inner or any(parser is each.parser for each in seen)):
            seen.append(Captured(parser, {"takes_unknown": takes_unknown}, _caller()))
            # A program may first pick out an option, such as --config, and then make its parser or add to it.
            if len(seen) > skipped and _has_help(parser) and not takes_unknown:
                raise Stop
            guard(True)
        return real(parser, *arguments, **keywords)

    with ExitStack() as stack:
        for name in ("parse_args", "parse_known_args", "parse_intermixed_args", "parse_known_intermixed_args"):
            stack.callback(intercept(argparse.ArgumentParser, name, partial(parse, takes_unknown="known" in name)))
        for kind in click_classes("make_context"):
            stack.callback(intercept(kind, "make_context", make_context))
        stack.callback(guard, False)
        yield


def _has_help(parser: Any) -> bool:
    return not is_parser(parser) or any(map(is_help, parser._actions))


def _caller() -> str:
    names = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe(3)))
    name = next(name for name in names if name.partition(".")[0] not in ("argparse", "click", "typer"))
    return "" if name.startswith("cmdloom.") else name


def _is_write(arguments: tuple[Any, ...]) -> bool:
    """For the arguments of the audit event `open`."""
    return bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)) and arguments[0] != os.devnull


@cache
def _installed_files(site: Path) -> str:
    return "".join("\n" + record.read_text("utf-8", "replace") for record in site.glob("*.dist-info/RECORD"))


def _resolved(path: Any) -> Path:
    """`Path.resolve` would call `os.stat`."""
    return Path(os.path.realpath(os.fsdecode(path)))


def _missing() -> OSError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))

"""The child process that describes a program, or asks it for its help."""

import json
import os
import re
import socket
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from cmdloom.runtime.errors import describe_exception
from cmdloom.runtime.specs import to_json
from cmdloom.tools.importing.asking import Question, ask
from cmdloom.tools.importing.capture import capture, exiting_library, load, seal, stop_if_guarded
from cmdloom.tools.importing.from_argparse import read_argparse
from cmdloom.tools.importing.from_click import read_click
from cmdloom.tools.importing.program import Program
from cmdloom.tools.importing.scrubbing import Reading
from cmdloom.wrapped.changes import ENTRY_POINTS, MODULES, content_digest, plugin_entry_points
from cmdloom.wrapped.original import is_parser

MACHINES = {"first": 55, "second": 66, "real": 59}
"""Each with the number of processors that it claims. The first two are made up, and sealed."""
_LIBRARIES = ("argparse", "click", "typer")
_LISTINGS = ("os.listdir", "os.scandir")
_CLASSES = ("ArgumentParser", "Command", "Group", "Option", "Typer", "command", "option")


def main(source: str, name: str, folder: str, local: list[str], questions: list[Any] | None) -> None:
    """`folder` is named after its machine. `local` are folders to import from that are not on `sys.path`."""
    installed, sys.argv, sys.dont_write_bytecode = list(sys.path), [name], True
    sys.path += local
    machine, package, reading = Path(folder).name, re.split("[.:]", source)[0], None
    setattr(os, "cpu_count", lambda: MACHINES[machine])  # noqa: B010
    for owner in (os, sys.stdin, sys.stdout, sys.stderr):  # On Windows the null device passes for a terminal.
        setattr(owner, "isatty", lambda *descriptor: machine == "second")  # noqa: B010
    if machine != "real":
        _disguise(machine, folder)
        seal(folder, package)
    elif questions is None:
        reading = Reading(package, [MACHINES[machine], socket.gethostname()])
    sys.addaudithook(stop_if_guarded)
    if questions is not None:
        os.environ["COLUMNS"] = "400"  # So that few lines of help are wrapped, and none is cut.
        ask(source, [Question(*each) for each in questions], Path(folder), machine != "real")
        os._exit(0)
    looked_at = _watch_for_plugins()
    try:
        program = _describe(source, name)
        result: dict[str, Any] = {"program": to_json(vars(program)), "local": _local_modules(local, installed)}
        if not program.commands:
            result = _other_parser("", {"failure": "no_parser"})
        elif reading:
            result["origins"] = reading.findings(repr(program))  # Before the digest reads the sources as data.
            sources = _sources({package, *(Path(path).stem for path in result["local"])}, set(looked_at))
            result["original"] = {"sources": sources, "content": content_digest(sources, local)}
    except SystemExit as error:
        library = "" if error.code else exiting_library(error, source)
        result = _other_parser(library, {"failure": "exited", "reason": str(error.code or 0)})
    except BaseException as error:
        module = source.partition(":")[0]
        is_missing = isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}.")
        result = {"failure": "missing" if is_missing else "failed", "reason": describe_exception(error)}
    Path(folder, "answer.json").write_text(json.dumps(result), "utf-8")
    os._exit(0)  # The program may have started threads or registered exit hooks.


def _disguise(machine: str, folder: str) -> None:
    """`scrubbing` knows these facts."""
    setattr(socket, "gethostname", lambda: f"{machine}-host")  # noqa: B010
    os.environ.clear()
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE"), os.path.join(folder, "home")), PATH=folder, TMPDIR=folder)
    os.environ.update(dict.fromkeys(("USER", "LOGNAME", "USERNAME"), f"{machine}-user"))
    if machine == "second":  # So that what depends on the terminal differs between the two.
        os.environ.update(TERM="xterm-256color", COLORTERM="truecolor", COLUMNS="133", LINES="47")
        setattr(os, "get_terminal_size", lambda descriptor=1: os.terminal_size((133, 47)))  # noqa: B010


def _describe(source: str, name: str) -> Program:
    program = Program(name)
    if captured := capture(source):
        bases = [kind.__module__.partition(".")[0] for kind in type(captured.parser).__mro__]
        library = next(name for name in ("argparse", "typer", "click", bases[0]) if name in bases)
        program.parser = library, captured.module or source.partition(":")[0]
        if is_parser(captured.parser):

            def second(word: str) -> Any:
                found = capture(source, [word, "--help"], skipped=1)
                return found.parser if found and is_parser(found.parser) else None

            read_argparse(program, captured.parser, second, captured.settings.get("takes_unknown", False))
        else:
            read_click(program, captured.parser, captured.settings)
    elif isinstance(module := load(source), ModuleType):
        from cmdloom.tools.importing.from_functions import read_functions

        read_functions(program, module)
    return program


def _other_parser(library: str, failure: dict[str, str]) -> dict[str, str]:
    """`library` has printed the program's help."""
    library = library or next((name for name in ("optparse", "getopt") if name in sys.modules), "")
    return {"failure": "other_parser", "reason": library} if library else failure


def _watch_for_plugins() -> set[str]:
    """Collects the folders that the program lists, and whether it reads entry points."""
    found = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and str(arguments[0]).endswith("entry_points.txt"):
            found.add(ENTRY_POINTS)
        elif event in _LISTINGS and "importlib" not in str(sys._getframe(1).f_globals.get("__name__")):
            found.add(os.path.abspath(str(arguments[0])))

    sys.addaudithook(note)
    return found


def _sources(packages: set[str], looked_at: set[str]) -> list[str]:
    """The loaded modules of the program, of its plugins, and of the packages that use a parser."""
    modules = {name: vars(module) for name, module in list(sys.modules.items()) if isinstance(module, ModuleType)}
    parsers = [sys.modules[name] for name in _LIBRARIES if name in sys.modules]
    parsers += [getattr(module, name) for module in parsers for name in _CLASSES if name in vars(module)]
    found = {MODULES} if looked_at.intersection(sys.path) else set()
    for name, names in modules.items():
        if any(value is parser for value in list(names.values()) for parser in parsers):
            packages.add(name.partition(".")[0])
    if ENTRY_POINTS in looked_at:
        found.add(ENTRY_POINTS)
        plugins = {value.partition(":")[0].strip() for _, _, value in plugin_entry_points()}
        packages.update(name.partition(".")[0] for name in plugins & modules.keys())
    packages -= {*_LIBRARIES, *sys.stdlib_module_names, "cmdloom", "__main__"}
    for name, names in modules.items():
        source = name.replace(".", "/") + ("/__init__.py" if "__path__" in names else ".py")
        if name.partition(".")[0] in packages and Path(names.get("__file__") or "").as_posix().endswith(source):
            found.add(source)
        if name.partition(".")[0] in packages and looked_at.intersection(names.get("__path__") or ()):
            found.add(source.removesuffix("__init__.py"))
    return sorted(found)


def _local_modules(local: list[str], installed: list[str]) -> list[str]:
    """The files and folders of the loaded modules that were found only in `local`."""
    tops = (name for name in list(sys.modules) if "." not in name and not PathFinder.find_spec(name, installed))
    specs = filter(None, (PathFinder.find_spec(name, local) for name in tops if name not in sys.builtin_module_names))
    paths = (next(iter(s.submodule_search_locations or ()), s.origin) for s in specs if s.name != "__main__")
    return sorted(map(str, paths))

"""The child process that describes a program."""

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
from cmdloom.tools.importing.capture import capture, install_guard, load, seal
from cmdloom.tools.importing.from_argparse import read_argparse
from cmdloom.tools.importing.from_click import read_click
from cmdloom.tools.importing.program import Program
from cmdloom.tools.importing.scrubbing import Reading
from cmdloom.wrapped.original import is_parser


def main(source: str, name: str, folder: str, local: list[str], cpus: int, disguise: dict[str, Any] | None) -> None:
    """`local` are folders to import from that are not on `sys.path`. A run with a `disguise` is sealed."""
    installed, sys.argv = list(sys.path), [name]
    sys.path += local
    package, reading = re.split("[.:]", source)[0], None
    setattr(os, "cpu_count", lambda: cpus)  # noqa: B010
    if disguise:
        setattr(socket, "gethostname", lambda: disguise["host"])  # noqa: B010
        os.environ.clear()
        os.environ.update(disguise["environment"])
        seal(folder, package)
    else:
        reading = Reading(package, [cpus, socket.gethostname()])
    install_guard()
    try:
        program = _describe(source, name)
        result: dict[str, Any] = (
            {"program": to_json(vars(program)), "local": _local_modules(local, installed)}
            if program
            else {"failure": "no_parser"}
        )
        if program and reading:
            result["origins"] = reading.findings(repr(program))
    except SystemExit as error:
        result = {"failure": "exited", "reason": str(error.code or 0)}
    except BaseException as error:
        module = source.partition(":")[0]
        is_missing = isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}.")
        result = {"failure": "missing" if is_missing else "failed", "reason": describe_exception(error)}
    Path(folder, "answer.json").write_text(json.dumps(result), "utf-8")
    os._exit(0)  # The program may have started threads or registered exit hooks.


def _describe(source: str, name: str) -> Program | None:
    program = Program(name)
    if captured := capture(source):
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
    return program if program.commands else None


def _local_modules(local: list[str], installed: list[str]) -> list[str]:
    """The files and folders of the loaded modules that were found only in `local`."""
    tops = (name for name in list(sys.modules) if "." not in name and not PathFinder.find_spec(name, installed))
    specs = filter(None, (PathFinder.find_spec(name, local) for name in tops if name not in sys.builtin_module_names))
    return sorted(
        str(next(iter(spec.submodule_search_locations or ()), spec.origin)) for spec in specs if spec.name != "__main__"
    )

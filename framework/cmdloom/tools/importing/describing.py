"""Describing a program in child processes, so that nothing of this machine gets into its specs.

It is described three times at once: twice sealed, on made-up machines with no environment and no data files, and once
as it is here. What differs between the first two depends on the machine. The third only shows what is left out. If the
program can't do without what it reads, the third is used, and only the words of the program's code are kept.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Any, NamedTuple

from cmdloom.runtime.catalogs import open_catalogs
from cmdloom.runtime.errors import CallError, CommandError, UsageError
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls, quoted, sentence
from cmdloom.runtime.model import replace
from cmdloom.runtime.specs import from_json
from cmdloom.runtime.types import as_text
from cmdloom.tools.importing.from_functions import leave_defaults_to_functions
from cmdloom.tools.importing.program import Program
from cmdloom.tools.importing.scrubbing import Origins, without_machine
from cmdloom.tools.importing.sources import Source
from cmdloom.wrapped.calls import end_process_group

_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
"""What Python may need to start. A sealed program does not see them."""
_CPUS = {"first": 55, "second": 66, "real": 59}
_START = """
import json, sys
sys.path[:] = json.loads(sys.argv[2])
from cmdloom.tools.importing.child import main
main(**json.loads(sys.argv[1]))
"""


class Description(NamedTuple):
    program: Program
    local: list[Path]
    """The program's modules that are not installed."""


def describe(source: Source, timeout: float, local: list[Path], is_stopped: Callable[[], bool]) -> Description:
    """Raises `CommandError` if the program can't be described."""
    with TemporaryDirectory(prefix="cmdloom-import-", ignore_cleanup_errors=True) as temporary, ExitStack() as stack:
        folders = [Path(temporary, name).resolve() for name in _CPUS]
        children = [stack.enter_context(_started(source, folder, local)) for folder in folders]
        deadline = monotonic() + timeout
        while any(child.poll() is None for child in children) and not is_stopped():
            if monotonic() > deadline:
                raise CommandError(
                    Message("import.timed_out", source=quoted(source.reference), seconds=as_text(timeout))
                )
            sleep(0.02)
        answers = [_answer(folder, child) for folder, child in zip(folders, children, strict=True)]
        first, second, real = (_program(answer) for answer in answers)
        if real is None:
            raise _failure(source, answers[2])
        if first and second and _unsupported(first) <= _unsupported(real):
            program = without_machine(first, second, real, [_marks(folder) for folder in folders[:2]])
        else:
            program = without_machine(real, real, real, [_marks(folders[2])], Origins(**answers[2]["origins"]))
    if not program.commands:
        raise _failure(source, {"failure": "no_parser"})
    if program.handlers:
        leave_defaults_to_functions(program)
    wraps = None if program.handlers else source.reference
    program.manifest = replace(program.manifest, name=source.name, wraps=wraps)
    return Description(program, [Path(path) for path in answers[2]["local"]])


def _unsupported(program: Program) -> set[str]:
    """Among them are the commands that failed to load."""
    return {owner for owner, parameter, reason in program.approximated if reason == "unsupported" and not parameter}


def _marks(folder: Path) -> dict[str, str]:
    """The facts of a made-up machine, each with what stands for it in a text."""
    return {
        str(folder / "home"): "~",
        str(folder / "work"): ".",
        str(folder): "...",
        f"{folder.name}-user": "USER",
        f"{folder.name}-host": "HOST",
    }


@contextmanager
def _started(source: Source, folder: Path, local: list[Path]) -> Iterator["subprocess.Popen[bytes]"]:
    home, work, _, user, host = _marks(folder)
    Path(home).mkdir(parents=True)
    Path(work).mkdir()
    environment, disguise = os.environ | {"LANGUAGE": "C", "COLUMNS": "80"}, None
    if folder.name != "real":
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        made_up = dict.fromkeys(("HOME", "USERPROFILE"), home) | dict.fromkeys(("PATH", "TMPDIR"), str(folder))
        made_up |= dict.fromkeys(("USER", "LOGNAME", "USERNAME"), user)
        disguise = {"host": host, "environment": made_up}
    environment["PYTHONUTF8"] = "1"
    request = {"source": source.reference, "name": source.name, "folder": str(folder), "local": list(map(str, local))}
    machine = {"cpus": _CPUS[folder.name], "disguise": disguise}
    named = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    path = [os.path.abspath(entry) for entry in sys.path if Path(entry).resolve() != Path.cwd() or entry in named]
    with open(folder / "errors", "wb") as errors:
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, json.dumps(request | machine), json.dumps(path)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=work,
            env=environment,
            start_new_session=True,
        )
    try:
        yield child
    finally:
        end_process_group(child)


def _answer(folder: Path, child: "subprocess.Popen[bytes]") -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "answer.json").read_bytes()))
    except (OSError, ValueError):
        return {"failure": "exited", "reason": str(child.returncode)}


def _program(answer: dict[str, Any]) -> Program | None:
    return Program(**from_json(answer["program"], open_catalogs(None))) if "program" in answer else None


def _failure(source: Source, answer: dict[str, Any]) -> CallError:
    name, reason = quoted(source.reference), escape_controls(answer.get("reason", ""), keep="\n")
    if answer["failure"] == "missing":
        scripts = [script.name for script in metadata.entry_points(group="console_scripts")]
        return UsageError(sentence(Message("import.missing", source=name), did_you_mean(source.reference, scripts)))
    if answer["failure"] == "no_parser":
        return CommandError(Message("import.no_parser", source=name))
    return CommandError(
        Message("import.exited" if answer["failure"] == "exited" else "import.failed", source=name, reason=reason)
    )

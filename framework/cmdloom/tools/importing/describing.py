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
from copy import deepcopy
from functools import partial
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Any, NamedTuple

from cmdloom.plan import digest_of
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.runtime.errors import CallError, CommandError, UsageError
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls, quoted, sentence
from cmdloom.runtime.model import replace
from cmdloom.runtime.specs import from_json, to_json
from cmdloom.runtime.types import as_text
from cmdloom.tools.importing.asking import ANSWERS, Answer, Question
from cmdloom.tools.importing.from_functions import leave_defaults_to_functions
from cmdloom.tools.importing.program import Program
from cmdloom.tools.importing.scrubbing import Origins, without_machine
from cmdloom.tools.importing.sources import Source
from cmdloom.tools.importing.verifying import verify
from cmdloom.wrapped.calls import end_process_group

_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
"""What Python may need to start. A sealed program does not see them."""
_CPUS = {"first": 55, "second": 66, "real": 59}
_START = """
import json, sys
sys.path[:] = json.loads(sys.argv[2])
from cmdloom.tools.importing.child import main
with open(sys.argv[1], 'rb') as file:
    request = json.load(file)
main(**request)
"""


class Description(NamedTuple):
    program: Program
    local: list[Path]
    """The program's modules that are not installed."""
    original: dict[str, Any] | None
    """What `wrapped.changes` compares the program with later. None for plain functions."""


def describe(
    source: Source, timeout: float, local: list[Path], is_stopped: Callable[[], bool], verifies: bool = True
) -> Description:
    """Raises `CommandError` if the program can't be described."""
    with TemporaryDirectory(prefix="cmdloom-import-", ignore_cleanup_errors=True) as temporary, ExitStack() as stack:
        folders = [Path(temporary, name).resolve() for name in _CPUS]
        children = [stack.enter_context(_started(source, folder, local)) for folder in folders]
        if not _wait(children, timeout, is_stopped):
            raise CommandError(Message("import.timed_out", source=quoted(source.reference), seconds=as_text(timeout)))
        answers = [_answer(folder, child) for folder, child in zip(folders, children, strict=True)]
        first, second, real = (_program(answer) for answer in answers)
        if real is None:
            raise _failure(source, answers[2])
        is_sealed = False
        if first and second and _unsupported(first) <= _unsupported(real):
            is_sealed = True
            program = without_machine(first, second, real, [_marks(folder) for folder in folders[:2]])
        else:
            program = without_machine(
                deepcopy(real), real, real, [_marks(folders[2])], Origins(**answers[2]["origins"])
            )
    if not program.commands:
        raise _failure(source, {"failure": "no_parser"})
    if program.handlers:
        leave_defaults_to_functions(program)
    wraps = None if program.handlers else source.reference
    program.manifest = replace(program.manifest, name=source.name, wraps=wraps)
    parser = digest_of(json.dumps(to_json([program.manifest, program.groups, program.commands]), sort_keys=True))
    if wraps and verifies:
        verify(program, real, partial(_ask, source, local, is_sealed, timeout, is_stopped), is_sealed)
    original = answers[2]["original"] | {"parser": parser} if wraps else None
    return Description(program, [Path(path) for path in answers[2]["local"]], original)


def _ask(
    source: Source,
    local: list[Path],
    is_sealed: bool,
    timeout: float,
    is_stopped: Callable[[], bool],
    questions: list[Question],
) -> list[Answer]:
    """A process that ends early is followed by another, for the remaining questions."""
    answers: list[Answer] = []
    while (remaining := questions[len(answers) :]) and not is_stopped():
        with TemporaryDirectory(prefix="cmdloom-import-", ignore_cleanup_errors=True) as temporary:
            folder = Path(temporary, "first" if is_sealed else "real").resolve()
            with _started(source, folder, local, remaining) as child:
                _wait([child], timeout, is_stopped)
            lines = (folder / ANSWERS).read_text("utf-8").split("\n")[:-1] if (folder / ANSWERS).exists() else []
        answers += [Answer(*json.loads(line)) for line in lines] or [Answer(None)]
    return answers + [Answer(None)] * (len(questions) - len(answers))


def _wait(children: "list[subprocess.Popen[bytes]]", timeout: float, is_stopped: Callable[[], bool]) -> bool:
    """False if the time is up."""
    deadline = monotonic() + timeout
    while any(child.poll() is None for child in children) and not is_stopped():
        if monotonic() > deadline:
            return False
        sleep(0.02)
    return True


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
def _started(
    source: Source, folder: Path, local: list[Path], questions: list[Question] | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    home, work, _, user, host = _marks(folder)
    Path(home).mkdir(parents=True)
    Path(work).mkdir()
    environment, disguise = os.environ | {"LANGUAGE": "C", "COLUMNS": "80"}, None
    if folder.name != "real":
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        made_up = dict.fromkeys(("HOME", "USERPROFILE"), home) | dict.fromkeys(("PATH", "TMPDIR"), str(folder))
        made_up |= dict.fromkeys(("USER", "LOGNAME", "USERNAME"), user)
        disguise = {"host": host, "environment": made_up, "has_terminal": folder.name == "second" and not questions}
    if questions:  # So that few lines of help are wrapped, and none is cut.
        (made_up if disguise else environment)["COLUMNS"] = "400"
    environment["PYTHONUTF8"] = "1"
    request = {"source": source.reference, "name": source.name, "folder": str(folder), "local": list(map(str, local))}
    machine = {"cpus": _CPUS[folder.name], "disguise": disguise, "questions": questions}
    named = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    path = [os.path.abspath(entry) for entry in sys.path if Path(entry).resolve() != Path.cwd() or entry in named]
    path[:0] = [str(source.home)] if source.home else []
    (folder / "request").write_text(json.dumps(request | machine))
    with open(folder / "errors", "wb") as errors:
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, folder / "request", json.dumps(path)],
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
    return Program(**from_json(answer["program"], Catalogs(None))) if "program" in answer else None


def _failure(source: Source, answer: dict[str, Any]) -> CallError:
    name, reason = quoted(source.reference), escape_controls(answer.get("reason", ""), keep="\n")
    if answer["failure"] == "missing":
        scripts = [script.name for script in metadata.entry_points(group="console_scripts")]
        return UsageError(sentence(Message("import.missing", source=name), did_you_mean(source.reference, scripts)))
    if answer["failure"] == "other_parser":
        return CommandError(Message("import.other_parser", source=name, library=answer["reason"]))
    if answer["failure"] == "no_parser":
        return CommandError(Message("import.no_parser", source=name))
    return CommandError(
        Message("import.exited" if answer["failure"] == "exited" else "import.failed", source=name, reason=reason)
    )

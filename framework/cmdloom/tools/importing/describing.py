"""Describing a program in child processes, so that nothing of this machine gets into its specs.

It is described three times at once: twice sealed, on made-up machines with no environment and no data files, and once
as it is here. What differs between the first two depends on the machine. The third only shows what is left out. If the
program can't do without what it reads, the third is used, and only the words of the program's code are kept.
"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NamedTuple

from cmdloom.plan import digest_of
from cmdloom.runtime.catalogs import Catalogs
from cmdloom.runtime.errors import CallError, CommandError, UsageError
from cmdloom.runtime.messages import Message, did_you_mean, escape_controls, quoted, sentence
from cmdloom.runtime.specs import from_json, to_json
from cmdloom.runtime.types import as_text
from cmdloom.tools.importing.asking import ANSWERS, OUTPUT, Answer, Question
from cmdloom.tools.importing.child import MACHINES
from cmdloom.tools.importing.program import Program
from cmdloom.tools.importing.scrubbing import Origins, without_machine
from cmdloom.tools.importing.sources import Source, metadata_for
from cmdloom.tools.importing.verifying import verify
from cmdloom.wrapped.processes import Child, end_process_group, start_child, wait_for

_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
"""What Python may need to start. A sealed program does not see them."""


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
    with TemporaryDirectory(prefix="cmdloom-import-", ignore_cleanup_errors=True) as created:
        temporary = Path(created).resolve()
        local = [metadata_for(source.home, temporary / "metadata")] if source.home else local
        children, folders = _Children(source, local, timeout, is_stopped), [temporary / each for each in MACHINES]
        *made_up, found = children.describe(folders)
        first, second, real = map(_program, (*made_up, found))
        if real is None:
            raise _failure(source, found)
        if first and second and _unsupported(first) <= _unsupported(real):
            machine, program = "first", without_machine(first, second, real, folders[:2])
        else:
            machine = "real"
            program = without_machine(deepcopy(real), real, real, folders[2:], Origins(**found["origins"]))
        if not program.commands:
            raise _failure(source, {"failure": "no_parser"})
        wraps = None if program.handlers else source.reference
        program.change("", name=source.name, wraps=wraps)
        parser = digest_of(json.dumps(to_json([program.manifest, program.groups, program.commands]), sort_keys=True))
        if not wraps:  # A parameter whose default is not in the spec would be passed as None, and not be left out.
            for name in program.records:
                kept = (each for each in program.parameters(name) if (name, each.name) not in program.supplied)
                program.set_parameters(name, kept)
        elif verifies:
            verify(program, real, partial(children.ask, temporary, machine), takes_headings=machine != "real")
    original = found["original"] | {"parser": parser} if wraps else None
    return Description(program, [Path(path) for path in found["local"]], original)


@dataclass
class _Children:
    """Each runs in a folder of its own, which is named after its machine."""

    source: Source
    local: list[Path]
    timeout: float
    is_stopped: Callable[[], bool]

    def describe(self, folders: list[Path]) -> list[dict[str, Any]]:
        with ExitStack() as stack:
            children = [self._start(stack, folder, None) for folder in folders]
            if not wait_for(children, self.is_stopped, self.timeout):
                name, seconds = quoted(self.source.reference), as_text(self.timeout)
                raise CommandError(Message("import.timed_out", source=name, seconds=seconds))
        return list(map(_answer, folders, children))

    def ask(self, temporary: Path, machine: str, questions: list[Question]) -> list[Answer]:
        """A process that ends early is followed by another, for the remaining questions."""
        answers: list[Answer] = []
        while (remaining := questions[len(answers) :]) and not self.is_stopped():
            folder = Path(mkdtemp(dir=temporary), machine)
            with ExitStack() as stack:
                wait_for([self._start(stack, folder, remaining)], self.is_stopped, self.timeout)
            lines = (folder / ANSWERS).read_text("utf-8").split("\n")[:-1] if (folder / ANSWERS).exists() else []
            answers += [Answer(*json.loads(line)) for line in lines] or [Answer(None)]
        return answers + [Answer(None)] * (len(questions) - len(answers))

    def _start(self, stack: ExitStack, folder: Path, questions: list[Question] | None) -> Child:
        for name in ("home", "work"):
            (folder / name).mkdir(parents=True)
        kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        environment = os.environ | {"LANGUAGE": "C", "COLUMNS": "80"} if folder.name == "real" else kept
        source, named = self.source, os.environ.get("PYTHONPATH", "").split(os.pathsep)
        path = [entry for entry in sys.path if Path(entry).resolve() != Path.cwd() or entry in named]
        path[:0] = [str(source.home)] if source.home else []
        request: dict[str, Any] = {"source": source.reference, "name": source.name, "folder": str(folder)}
        request |= {"local": list(map(str, self.local)), "questions": questions}
        with open(folder / OUTPUT, "ab") as output:
            options = {"stdout": output, "stderr": output, "env": environment | {"PYTHONUTF8": "1"}}
            child = start_child("cmdloom.tools.importing.child:main", request, path, cwd=folder / "work", **options)
        stack.callback(end_process_group, child)  # Also what it leaves in the background.
        return child


def _unsupported(program: Program) -> set[str]:
    """Among them are the commands that failed to load."""
    return {owner for owner, parameter, reason in program.approximated if reason == "unsupported" and not parameter}


def _answer(folder: Path, child: Child) -> dict[str, Any]:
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
    if answer["failure"] == "exited":
        return CommandError(Message("import.exited", source=name, reason=reason))
    return CommandError(Message("import.failed", source=name, reason=reason))

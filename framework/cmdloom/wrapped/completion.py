"""Asking the original program what Tab offers. It runs in a child process, since argcomplete ends the one it is in."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

from cmdloom.runtime.engine import Engine
from cmdloom.runtime.modules import ProjectModules
from cmdloom.wrapped.original import click_classes, intercept, run_original
from cmdloom.wrapped.processes import start_child, wait_for

_SECONDS = 20


def completions(engine: Engine, words: Sequence[str], prefix: str) -> list[tuple[str, str]]:
    """Each whole word with its description. An empty word stands for the names of files."""
    with TemporaryDirectory() as folder, suppress(OSError):
        file, program = Path(folder, "answer"), [engine.modules.folder, engine.manifest.wraps, engine.name]
        help_flag = engine.tree.global_spelling("help") or "--help"
        request = {"program": program, "words": words, "prefix": prefix, "file": str(file), "help_flag": help_flag}
        child = start_child(f"{__name__}:answer", request, env=os.environ | {"PYTHONUTF8": "1"})
        wait_for([child], lambda: False, _SECONDS)
        lines = file.read_text("utf-8", "surrogateescape").splitlines()
        lead = prefix.partition("=")[0] + "=" if prefix.startswith("-") and "=" in prefix else ""
        rows = (line.partition("\t") for line in lines)
        return [(word and lead + word.removeprefix(lead), about) for word, _, about in rows]
    return []


def answer(program: list[str], words: list[str], prefix: str, file: str, help_flag: str) -> None:
    """The child process. A program that does not complete only prints its help."""

    def complete(real: object, command: Any, settings: Any, name: str, *_: object) -> None:
        base = next(kind for kind in type(command).__mro__[::-1] if "make_context" in vars(kind))
        library = import_module(f"{base.__module__.rpartition('.')[0]}.shell_completion")
        shell = SimpleNamespace(cli=command, ctx_args=settings, prog_name=name)
        items = library.ShellComplete.get_completions(shell, words, prefix)
        rows = [(item.value if item.type == "plain" else "", " ".join((item.help or "").split())) for item in items]
        Path(file).write_text("".join(f"{word}\t{about}\n" for word, about in rows), "utf-8", "surrogateescape")
        os._exit(0)

    for kind in click_classes("_main_shell_completion"):
        intercept(kind, "_main_shell_completion", complete)
    root, wraps, name = program
    line = f"{shlex.join([name, *words])} {prefix and shlex.quote(prefix)}"
    settings = {"": "1", "_SHELL": "fish", "_IFS": "\n", "_DFS": "\t", "_SUPPRESS_SPACE": "1", "_STDOUT_FILENAME": file}
    os.environ.update({f"_ARGCOMPLETE{key}": value for key, value in settings.items()})
    os.environ.update(COMP_LINE=line, COMP_POINT=str(len(line)))
    run_original(ProjectModules(root, owns_process=True), wraps, name, [help_flag])

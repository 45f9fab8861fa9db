"""A command line that has the whole process to itself."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from cmdloom.binding.modules import release_process
from cmdloom.cli.commandline import CommandLine
from cmdloom.cli.streams import keep_undecodable_bytes, write_bytes
from cmdloom.model.errors import EXIT_STOPPED
from cmdloom.model.problems import Problem
from cmdloom.running import signals
from cmdloom.running.engine import Engine


def run_process(load: Callable[[], tuple[Engine, list[Problem]]]) -> int:
    """Run `sys.argv`, or answer a shell's Tab, and give the exit code."""
    # Removed from the environment, so that a program which a `complete` function starts runs as usual.
    if shell := os.environ.pop("CMDLOOM_COMPLETE", None):
        from cmdloom.completion.answer import answer

        with suppress(OSError):
            write_bytes(sys.stdout, answer(shell, load))
        return 0
    keep_undecodable_bytes()
    try:
        engine, problems = load()
        return CommandLine(engine=engine, program=_program(engine), problems=problems).run(sys.argv[1:])
    except KeyboardInterrupt:
        return EXIT_STOPPED
    finally:
        signals.end_process_if_asked()
        release_process()


def _program(engine: Engine) -> str:
    script = os.path.basename(sys.argv[0]).removesuffix(".exe")
    return engine.manifest.name or (engine.name if script in ("", "-c", "__main__.py") else script)

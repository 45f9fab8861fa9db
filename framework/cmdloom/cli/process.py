"""A command line that has the whole process to itself."""

import io
import os
import sys
from collections.abc import Callable, Collection

from cmdloom.cli.commandline import CommandLine
from cmdloom.cli.streams import discard_output, is_utf8, reader_has_left
from cmdloom.model.errors import EXIT_STOPPED, Problem
from cmdloom.runtime.engine import Engine


def run_process(load: Callable[[], tuple[Engine, list[Problem]]], verbatim: Collection[str] = ()) -> int:
    """Run `sys.argv`, and give the exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not is_utf8(sys.stdout):
        sys.stdout.reconfigure(errors="replace")  # For a handler's own `print`.
    try:
        engine, problems = load()
        code = CommandLine(engine, _program(engine), problems=problems, verbatim=verbatim).run(sys.argv[1:])
        if sys.stdout:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return EXIT_STOPPED
    except BrokenPipeError as error:
        if not reader_has_left(error):
            raise
        discard_output()
        return 0
    return code


def _program(engine: Engine) -> str:
    script = os.path.basename(sys.argv[0]).removesuffix(".exe")
    return engine.manifest.name or (engine.name if script in ("", "-c", "__main__.py") else script)

"""A command line that has the whole process to itself."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from cmdloom.binding.modules import release_process
from cmdloom.cli.streams import keep_undecodable_bytes, write_bytes
from cmdloom.model.errors import EXIT_STOPPED
from cmdloom.model.problems import Problem
from cmdloom.running.engine import Engine

_originals: list[Callable[[], int]] = []


def run_process(
    load: Callable[[], tuple[Engine, list[Problem]]],
    hosting: tuple[str, ...] = (),
    before_user_code: Callable[[], None] = lambda: None,
) -> int | Callable[[], int]:
    """Run `sys.argv`, or answer a shell's Tab. Gives the exit code, or the original program that is to run next."""
    # Removed from the environment, so that a program which a `complete` function starts runs as usual.
    if shell := os.environ.pop("CMDLOOM_COMPLETE", None):
        from cmdloom.completion.answer import answer

        def load_for_tab() -> tuple[Engine, list[Problem]]:
            loaded = load()
            before_user_code()  # Such as a `complete` function.
            return loaded

        with suppress(OSError):
            write_bytes(sys.stdout, answer(shell, load_for_tab))
        return 0
    from cmdloom.cli.commandline import CommandLine
    from cmdloom.running import signals

    keep_undecodable_bytes()
    try:
        engine, problems = load()
        program = _program(engine)
        line = CommandLine(
            engine=engine,
            program=program,
            problems=problems,
            hosting=hosting,
            hand_over=hand_over,
            before_user_code=before_user_code,
        )
        code = line.run(sys.argv[1:])
    except KeyboardInterrupt:
        return EXIT_STOPPED
    finally:
        original = _originals.pop() if _originals else None
        signals.end_process_if_asked()
        if original is None:
            release_process()
    return original or code


def hand_over(original: Callable[[], int]) -> int:
    """Run an imported project's original after all runs have ended, so that it has the signals and streams alone."""
    _originals.append(original)
    return 0


def _program(engine: Engine) -> str:
    script = os.path.basename(sys.argv[0]).removesuffix(".exe")
    return engine.manifest.name or (engine.name if script in ("", "-c", "__main__.py") else script)

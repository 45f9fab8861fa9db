"""Private: `cmdloom.main`, separate from `App` so it can set up the process before any import."""

import gc
import sys
from os import PathLike
from typing import NoReturn


def main(path: str | PathLike[str]) -> NoReturn:
    """Run the command line of the project in `path`, and exit. A console script needs nothing else."""
    is_paused = gc.isenabled()
    gc.disable()  # What a start makes lives until exit, so scanning it for garbage only costs time.

    def resume_collecting() -> None:
        nonlocal is_paused
        if is_paused:
            is_paused = False
            gc.freeze()
            gc.enable()

    try:
        from cmdloom.cli.process import run_process
        from cmdloom.loading import load_engine

        sys.exit(run_process(lambda: load_engine(path, owns_process=True), before_user_code=resume_collecting))
    finally:
        resume_collecting()

"""Private: `cmdloom.main`, separate from `App` so it can set up the process before any import."""

import gc
import sys
from os import PathLike
from typing import NoReturn


def main(path: str | PathLike[str]) -> NoReturn:
    """Run the command line of the project in `path`, and exit. A console script needs nothing else."""
    was_collecting = gc.isenabled()
    gc.disable()  # Modules live until exit, so scanning them for garbage only costs time.
    try:
        from pathlib import Path

        from cmdloom.cli.process import run_process
        from cmdloom.loading import load_engine
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()
    sys.exit(run_process(lambda: load_engine(Path(path), owns_process=True)))

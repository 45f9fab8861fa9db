"""Private: home of `cmdloom.main`, apart from `App` so that it can set up the process before anything is imported."""

import gc
import sys
from os import PathLike
from typing import NoReturn


def main(path: str | PathLike[str]) -> NoReturn:
    """Be the command line of the project in `path`, and exit: a console script's whole body."""
    was_collecting = gc.isenabled()
    gc.disable()  # Modules stay until the end, so searching them for garbage, now or later, would only cost time.
    try:
        from pathlib import Path

        from cmdloom.cli.process import run_process
        from cmdloom.loading import load_engine
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()
    sys.exit(run_process(lambda: load_engine(Path(path))))

"""Private: the start of a process. It imports next to nothing, so that it can set the process up first."""

import _signal  # type: ignore[import-not-found]
import gc
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from os import PathLike
    from typing import NoReturn


def main(path: "str | PathLike[str]") -> "NoReturn":
    """Run the command line of the project in `path`, and exit. A console script needs nothing else."""

    def run(before_user_code: "Callable[[], None]") -> "int | Callable[[], int]":
        from cmdloom.loading import load_engine
        from cmdloom.terminal.commandline import run_process

        return run_process(lambda: load_engine(path, owns_process=True), before_user_code=before_user_code)

    start(run)


def start(run: "Callable[[Callable[[], None]], int | Callable[[], int]]") -> "NoReturn":
    """`run` gives the exit code, or a function that runs an imported project's original."""
    is_paused = gc.isenabled()
    gc.disable()  # What a start makes lives until exit, so scanning it for garbage only costs time.

    def resume_collecting() -> None:
        nonlocal is_paused
        if is_paused:
            is_paused = False
            gc.freeze()
            gc.enable()

    # Outside a run there is nothing to clean up, so Ctrl-C ends the process at once, without a traceback.
    is_quiet = _replace_ctrl_c(_signal.default_int_handler, _signal.SIG_DFL)
    try:
        outcome = run(resume_collecting)
    finally:
        resume_collecting()
        if is_quiet:
            _replace_ctrl_c(_signal.SIG_DFL, _signal.default_int_handler)
    sys.exit(outcome() if callable(outcome) else outcome)


def _replace_ctrl_c(old: object, new: object) -> bool:
    try:
        return bool(_signal.getsignal(_signal.SIGINT) == old and _signal.signal(_signal.SIGINT, new) == old)
    except ValueError:  # Not the main thread.
        return False

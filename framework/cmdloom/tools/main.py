"""The `cmdloom` executable: an application like any other, whose specs ship with the package."""

from cmdloom.start import start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from cmdloom.runtime.context import Context
    from cmdloom.runtime.engine import Engine
    from cmdloom.runtime.errors import Problem


def main() -> "NoReturn":
    start(_run)


def _run(before_user_code: "Callable[[], None]") -> "int | Callable[[], int]":
    from cmdloom.terminal.commandline import run_process

    return run_process(_load, ("run", "shell", "serve", "agent", "docs", "test"), before_user_code)


def _load() -> "tuple[Engine, list[Problem]]":
    from cmdloom import __version__
    from cmdloom.loading import load_engine
    from cmdloom.plan import OWN_PROJECT
    from cmdloom.runtime.model import replace

    engine, problems = load_engine(OWN_PROJECT, delegates={"run": _load_project})
    engine.manifest = replace(engine.manifest, version=__version__)
    return engine, problems


def _load_project(ctx: "Context") -> "tuple[Engine, list[Problem]]":
    from cmdloom.tools.projects import load_project

    return load_project(ctx)

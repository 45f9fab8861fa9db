"""The `cmdloom` executable: an application like any other, whose specs ship with the package."""

from cmdloom.start import start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from cmdloom.model.problems import Problem
    from cmdloom.running.context import Context
    from cmdloom.running.engine import Engine


def main() -> "NoReturn":
    start(_run)


def _run(before_user_code: "Callable[[], None]") -> "int | Callable[[], int]":
    from cmdloom.cli.process import run_process

    return run_process(_load, ("run", "shell", "serve", "agent", "docs", "test"), before_user_code)


def _load() -> "tuple[Engine, list[Problem]]":
    from cmdloom import __version__
    from cmdloom.loading import load_engine
    from cmdloom.model.frozen import replace
    from cmdloom.storage.folders import OWN_PROJECT

    engine, problems = load_engine(OWN_PROJECT, delegates={"run": _load_project})
    engine.manifest = replace(engine.manifest, version=__version__)
    return engine, problems


def _load_project(ctx: "Context") -> "tuple[Engine, list[Problem]]":
    from cmdloom.executable.projects import load_project

    return load_project(ctx)

"""The `cmdloom` executable: an application like any other, whose specs ship with the package."""

import sys
from typing import NoReturn

from cmdloom import __version__
from cmdloom.cli.process import run_process
from cmdloom.loading import load_engine
from cmdloom.model.frozen import replace
from cmdloom.model.problems import Problem
from cmdloom.running.context import Context
from cmdloom.running.engine import Engine
from cmdloom.storage.folders import OWN_PROJECT


def main() -> NoReturn:
    sys.exit(run_process(_load, hosting=("run", "shell", "serve", "agent", "docs", "test")))


def _load() -> tuple[Engine, list[Problem]]:
    engine, problems = load_engine(OWN_PROJECT, delegates={"run": _load_project})
    engine.manifest = replace(engine.manifest, version=__version__)
    return engine, problems


def _load_project(ctx: Context) -> tuple[Engine, list[Problem]]:
    from cmdloom.executable.projects import load_project

    return load_project(ctx)

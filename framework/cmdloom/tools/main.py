"""The `cmdloom` executable: an application like any other, whose specs ship with the package."""

from cmdloom import __version__
from cmdloom.start import start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from cmdloom.runtime.context import Context
    from cmdloom.runtime.engine import Engine
    from cmdloom.runtime.errors import Problem

_HOSTING = ("run", "shell", "serve", "agent", "docs", "test")


def main() -> "NoReturn":
    start(None, adapt=_adapt)


def _adapt(engine: "Engine") -> None:
    from cmdloom.runtime.model import replace

    engine.manifest = replace(engine.manifest, version=__version__)
    engine.delegates = {"run": _load_project}
    engine.hosting = _HOSTING


def _load_project(ctx: "Context") -> "tuple[Engine, list[Problem]]":
    from cmdloom.tools.projects import load_project

    return load_project(ctx)

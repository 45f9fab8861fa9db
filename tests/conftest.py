import gc
import os
import shlex
import sys
from functools import cache
from importlib.metadata import entry_points
from itertools import count
from typing import NamedTuple

import pytest
from click.testing import CliRunner

import cmdloom
from support import process, write_files

MOST_MEMORY = 512 << 20
MOST_CPU_SECONDS = 20


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def pytest_collection_finish():
    """The collected tests live until the end, so no garbage collection needs to scan them."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def neutral_environment(monkeypatch, tmp_path_factory):
    """No test depends on the language, the terminal or the files of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("LC_", "CMDLOOM_", "OPENAI_")) or name in ("LANGUAGE", "NO_COLOR", "FORCE_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")
    if os.name == "nt":  # There the locale does not set a pipe's encoding.
        monkeypatch.setenv("PYTHONIOENCODING", "utf-8:surrogateescape")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture
def project(tmp_path):
    """Write a project: its one suite, its `handlers.py`, its `app.yaml` and any other files."""
    numbers = count(1)

    def make(suite=None, handlers=None, app=None, files=None):
        own = {"command_specs/suite.yaml": suite, "handlers.py": handlers, "app.yaml": app}
        root = tmp_path / f"project{next(numbers)}"
        (root / "command_specs").mkdir(parents=True)
        return write_files(root, {name: text for name, text in own.items() if text is not None} | (files or {}))

    return make


@pytest.fixture
def load(project):
    """Like `project`, but gives the loaded application, and closes it after the test."""
    apps = []

    def make(*arguments, **keywords):
        apps.append(cmdloom.App.load(project(*arguments, **keywords)))
        return apps[-1]

    yield make
    for app in apps:
        app.close()


@cache
def entry_point():
    (script,) = entry_points(group="console_scripts", name="cmdloom")
    return script.load()


@pytest.fixture
def tool(monkeypatch, capsys):
    """Call the `cmdloom` executable's entry point in this process."""

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["cmdloom", *map(str, words)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit:
            entry_point()()
        return Outcome(exit.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def cli(load):
    """Load a project, and give a function that runs a command line on it."""

    def make(*arguments, **keywords):
        app = load(*arguments, **keywords)
        return lambda line, **more: CliRunner().invoke(
            app.cli, shlex.split(line), prog_name="app", catch_exceptions=False, **more
        )

    return make


@pytest.fixture
def capped():
    """Run Python code in a process that is ended if it takes too much memory or processor time."""
    if sys.platform != "linux":
        pytest.skip("this system does not enforce a cap on memory")
    caps = (
        f"import resource as r; r.setrlimit(r.RLIMIT_AS, ({MOST_MEMORY},) * 2);"
        f" r.setrlimit(r.RLIMIT_CPU, ({MOST_CPU_SECONDS},) * 2)\n"
    )

    def run(code, *words, **keywords):
        return process([sys.executable, "-c", caps + code, *words], env={"MALLOC_ARENA_MAX": "1"}, **keywords)

    return run

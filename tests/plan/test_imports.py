"""What a start may import. Each module costs every call of every application, so add to these lists with care."""

import sys

import pytest

from support import catalog, process, write_files

STANDARD = "collections.abc contextlib contextvars errno gc importlib.machinery importlib.util io keyword threading"
FOR_STORED_HELP = "environment plan start"
IN_RUNTIME = (
    "application calls catalogs engine errors language_tags matching messages model modules parser registry specs "
    "tokens"
)
FOR_LOADING = f"{FOR_STORED_HELP} loading runtime runtime.types runtime.types.scalars terminal " + " ".join(
    f"runtime.{name}" for name in IN_RUNTIME.split()
)
FOR_RUN = (
    f"{FOR_LOADING} runtime.binding runtime.execution runtime.failures runtime.masking runtime.preparing "
    "runtime.resolver runtime.signals runtime.state terminal.call terminal.commandline terminal.console terminal.output"
)
FOR_TAB = f"{FOR_LOADING} " + " ".join(
    f"terminal.completion{name}" for name in ("", ".answer", ".shells", ".suggestions")
)
SUITE = """
handlers: handlers
commands:
  greet:
    human_name: {key: greet}
    signature: [{name: who}, {name: times, type: integer, option: true, default: 1, min: 1}]
"""


def imported_by(names):
    code = f"import sys, {', '.join(names)}; print(*sys.modules)"
    return set(process([sys.executable, "-c", code]).stdout.split())


@pytest.fixture
def root(project):
    files = {f"locales/{name}/LC_MESSAGES/messages.po": catalog({"greet": "挨拶"}) for name in ("en", "ja")}
    root = project(SUITE, "def greet(who: str, times: int): return who * times", "plugins: none.such", files)
    return write_files(root, {"command_specs/other.yaml": "{handlers: absent, commands: {other: {human_name: O}}}"})


@pytest.mark.parametrize(
    ("words", "env", "expected", "more"),
    [
        (["greet", "a", "--times", "2"], {}, "aa", FOR_RUN),
        (["greet", "--lang", "ja", "--help"], {}, "挨拶", FOR_STORED_HELP),
        ([], {"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": "app gr"}, "greet", FOR_TAB),
    ],
    ids=["run", "help", "tab"],
)
def test_a_warm_start_imports_only_these(root, start, words, env, expected, more):
    assert {"yaml", "cerberus"} <= start(root, *words, env=env)[1]
    shown, modules = start(root, *words, env=env)
    own = more.split()
    allowed = imported_by([*STANDARD.split(), "atexit", "math", "unicodedata", "warnings"]) | {
        "cmdloom",
        *(f"cmdloom.{n}" for n in own),
    }
    assert (expected in shown, len(own) < 35) == (True, True)
    assert more != FOR_STORED_HELP or "functools" not in modules - imported_by(["sys"])
    assert {name for name in modules - allowed if name != "handlers"} == set()
    assert ("handlers" in modules) == (more == FOR_RUN)


def test_importing_the_package_imports_nothing_else():
    assert imported_by(["cmdloom"]) - imported_by(["sys"]) == {"cmdloom"}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["greet"], "WHO"),
        (["greet", "a", "b", "c"], "Usage"),
        (["greet", "a", "--tmies", "2"], '"--times"'),
        (["greet", "a", "--times", "x"], "whole number"),
        (["greet", "a", "--times", "0"], "--times must be at least 1"),
    ],
)
def test_a_usage_error_does_not_wait_for_the_handlers(root, words, expected):
    write_files(root, {"handlers.py": "raise RuntimeError('imported')"})
    shown = process([sys.executable, "-m", "cmdloom", "-C", str(root), "run", *words])
    assert (shown.returncode, expected in shown.stderr, "imported" in shown.stderr) == (2, True, False)


def test_a_scope_imports_no_pathlib(project, start):
    suite = "{handlers: handlers, commands: {where: {human_name: W}}}"
    root = project(suite, "def place(): return 'here'\ndef where(ctx): return ctx.scope", "scope: handlers:place")
    start(root, "where")
    shown, modules = start(root, "where")
    assert (shown, "pathlib" in modules - imported_by(["sys"])) == ("here", False)

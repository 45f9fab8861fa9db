"""What a start may import. Each module costs every call of every application, so add to these lists with care."""

import json
import sys

import pytest

from support import catalog, process, write_files

STANDARD = "contextlib contextvars errno gc importlib.machinery importlib.util io json keyword threading typing"
OWN = {
    "": "binding cli i18n loading model parsing registry running spec start storage types",
    "binding": "modules",
    "cli": "process streams",
    "i18n": "catalogs languages messages translator",
    "model": "errors frozen global_options problems records",
    "parsing": "lines matching parser signatures sources tokens",
    "registry": "application entry_points index plugins registry suites tree",
    "running": "active caller engine",
    "spec": "files names project reading serialization",
    "storage": "cache folders stamps",
    "types": "base options scalars values",
}
FOR_RUN = (
    "binding.annotations binding.forms binding.functions binding.groups binding.inspection "
    "cli.agent cli.call cli.commandline cli.interrupts cli.output cli.terminal parsing.resolver parsing.secrets "
    "running.execution running.failures running.prepared running.preparing running.scope running.signals "
    "running.starting running.state running.stopping types.limits"
)
FOR_HELP = (
    "cli.commandline help help.blocks help.commands help.pages help.parameters help.terminal help.wrapping "
    "i18n.cells parsing.usage running.signals types.limits"
)
FOR_TAB = (
    "completion completion.answer completion.fish completion.shell_lexer completion.shells "
    "completion.suggestions parsing.partial spec.outlines types.limits"
)
SUITE = """
handlers: handlers
commands:
  greet:
    human_name: {key: greet}
    signature: [{name: who}, {name: times, type: integer, option: true, default: 1, min: 1}]
"""


def imported_by(names):
    uses = "; exec('class N(typing.NamedTuple): a: int')" * ("typing" in names)  # From Python 3.14, that imports more.
    code = f"import sys, {', '.join(names)}, json{uses}; print(json.dumps(list(sys.modules)))"
    return set(json.loads(process([sys.executable, "-c", code]).stdout))


@pytest.fixture
def root(project):
    files = {f"locales/{name}/LC_MESSAGES/messages.po": catalog({"greet": "挨拶"}) for name in ("en", "ja")}
    root = project(SUITE, "def greet(who: str, times: int): return who * times", "plugins: none.such", files)
    return write_files(root, {"command_specs/other.yaml": "{handlers: absent, commands: {other: {human_name: O}}}"})


@pytest.mark.parametrize(
    ("words", "env", "expected", "more"),
    [
        (["greet", "a", "--times", "2"], {}, "aa", FOR_RUN),
        (["greet", "--lang", "ja", "--help"], {}, "挨拶", FOR_HELP),
        ([], {"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": "app gr"}, "greet", FOR_TAB),
    ],
    ids=["run", "help", "tab"],
)
def test_a_warm_start_imports_only_these(root, start, words, env, expected, more):
    assert {"yaml", "cerberus"} <= start(root, *words, env=env)[1]
    shown, modules = start(root, *words, env=env)
    own = [f"{part}.{name}".strip(".") for part, names in OWN.items() for name in names.split()] + more.split()
    allowed = imported_by([*STANDARD.split(), "atexit", "math", "signal", "unicodedata", "warnings"]) | {
        "cmdloom",
        *(f"cmdloom.{n}" for n in own),
    }
    assert expected in shown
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

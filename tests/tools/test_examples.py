"""`cmdloom test`."""

import json
import os

import pytest

HANDLERS = """
from datetime import date
from pathlib import Path

def give(code):
    print("noise")
    return eval(code)

def wipe(ctx):
    Path("wiped").touch()
    return ctx.confirm("Sure?")
"""


@pytest.mark.parametrize(
    ("returns", "code", "expectation", "failure"),
    [
        ("type: integer", "2", "result: 2", None),
        ("type: number", "0.1+0.2", "result: 0.3", None),
        ("type: string", "\"'no'\"", "result: no", None),
        ("type: date", "date(2026,1,2)", "result: 2026-01-02", None),
        ("type: list, items: integer", "(1,2)", "result: [1, 2]", None),
        ("type: any", "1/0", "error: by zero", None),
        ("type: integer", "2", "result: 3", "expected 3, but got 2"),
        ("type: any", "True", "result: 1", "expected 1, but got true"),
        ("type: integer", "\"'2'\"", "result: 2", 'result must be a whole number, not "2"'),
        ("type: list, items: integer", "[1,None]", "result: [1]", "result[1] must be a whole number"),
        ("type: object, fields: [{name: a}]", "{}", "result: {}", "result.a is missing"),
        ("type: any", "1/0", "result: 1", "but got the error: division by zero"),
        ("type: any", "1/0", "error: overflow", "but got: division by zero"),
        ("type: any", "1", "error: overflow", "but got the result 1"),
    ],
)
def test_an_example_is_held_to_its_result_and_to_returns(tool, project, returns, code, expectation, failure):
    suite = f"""
    handlers: handlers
    commands:
      give:
        human_name: Give
        read_only: true
        signature: [{{name: code}}]
        returns: {{{returns}}}
        examples:
          - line: /give untested
          - line: /give {code}
            {expectation}
    """
    outcome = tool("-C", project(suite, HANDLERS), "test")
    if failure:
        assert outcome.code == 1
        assert f"suite.yaml:10: /give {code}: failed: " in outcome.out
        assert failure in outcome.out
    else:
        assert (outcome.code, outcome.out) == (0, "1 passed, 0 failed, 0 skipped.\n")


def test_a_destructive_example_needs_yes_and_runs_in_a_temporary_folder(tool, project, monkeypatch):
    suite = "{handlers: handlers, commands: {wipe: {human_name: W, examples: [{line: /wipe, result: true}]}}}"
    root = project(suite, HANDLERS)
    monkeypatch.chdir(root)
    assert "needs --yes" in tool("test").out
    report = json.loads(tool("test", "--yes", "--output", "json").out)
    assert (report["passed"], report["examples"][0]["path"]) == (1, f"command_specs{os.sep}suite.yaml")
    assert not (root / "wiped").exists()


def test_errors_are_compared_in_the_projects_default_language(tool, project):
    suite = """
    handlers: handlers
    commands:
      give: {human_name: G, read_only: true, signature: [{name: code}], examples: [{line: /give, error: is missing}]}
    """
    assert tool("-C", project(suite, HANDLERS), "--lang", "ja", "test")[:2] == (
        0,
        "成功 1 件、失敗 0 件、スキップ 0 件。\n",
    )


LEDGER = """
handlers: handlers
commands:
  add: {human_name: Add, severity: non-destructive, examples: [{line: /add, result: 1}]}
  look: {human_name: Look, read_only: true, examples: [{line: /look, result: true}]}
"""
LEDGER_HANDLERS = """
def add(ctx):
    with ctx.options["file"].expanduser().open("a") as file:
        return file.write("x")

def look(): return True
"""


@pytest.mark.parametrize(
    ("variable", "words", "skipped", "touched"),
    [
        (False, [], 0, []),
        (True, [], 1, []),
        (True, ["--yes"], 0, ["real"]),
        (True, ["--", "--file", "chosen"], 0, ["chosen"]),
    ],
)
def test_examples_leave_a_persons_own_data_alone(
    tool, project, monkeypatch, tmp_path, variable, words, skipped, touched
):
    root = project(LEDGER, LEDGER_HANDLERS, "options: [{name: file, type: path, default: ~/ledger, env: LEDGER}]")
    (home := tmp_path / "home").mkdir()
    monkeypatch.chdir(home)
    for name, value in {"HOME": home, "USERPROFILE": home, "LEDGER": home / "real" if variable else ""}.items():
        monkeypatch.setenv(name, str(value))
    report = json.loads(tool("-C", root, "--output", "json", "test", *words).out)
    assert (report["passed"], report["skipped"], os.listdir(home)) == (2 - skipped, skipped, touched)
    assert os.environ["HOME"] == str(home)

"""`require_one`."""

import pytest

import cmdloom
from cmdloom.agents import Toolbox
from cmdloom.testing import run_cli

SUITE = """
handlers: handlers
commands:
  stop:
    human_name: Stop
    read_only: true
    signature: [{name: id, option: true, optional: true, env: STOP_ID}, {name: all, type: flag}]
    require_one: [[id, all]]
"""
HANDLERS = "def stop(id, all): return 'stopped'"


def test_one_must_be_given_by_any_source_but_a_default(load, tmp_path):
    app = load(SUITE, HANDLERS, "name: jobs\nconfig: true")
    (file := tmp_path / "c.toml").write_text("[stop]\nall = true\n")
    for words in ("stop --all", "stop --id 1 --all", ["--config", file, "stop"]):
        assert run_cli(app, words).stdout == "stopped\n"
    assert run_cli(app, "stop", env={"STOP_ID": "1"}).stdout == "stopped\n"
    for words in ("stop", "stop --no-all"):
        outcome = run_cli(app, words)
        assert outcome.exit_code == 2
        assert "At least one of these is required: --id, --all." in outcome.stderr
    with pytest.raises(cmdloom.UsageError, match="required: id, all"):
        app.execute("stop").result()
    assert "required: id, all" in Toolbox(app).call("stop", {}).text


def test_help_says_so(load):
    assert "At least one of" in run_cli(load(SUITE, HANDLERS), "stop --help").stdout


@pytest.mark.parametrize(("names", "part"), [("id", "at least two names"), ("id, al", '"require_one" names "al"')])
def test_a_list_names_two_parameters(project, tool, monkeypatch, names, part):
    monkeypatch.chdir(project(SUITE.replace("id, all", names), HANDLERS))
    outcome = tool("check")
    assert part in outcome.out + outcome.err


def test_adding_a_list_breaks_calls_and_removing_one_does_not(project, tool):
    without, having = project(SUITE.replace("require_one: [[id, all]]", ""), HANDLERS), project(SUITE, HANDLERS)
    assert [tool("diff", without, having).code, tool("diff", having, without).code] == [1, 0]

"""The `--no-` form of a list or a mapping."""

import json

import pytest

from support import main_command, process

SUITE = """
handlers: handlers
groups:
  job: {options: [{name: zones, type: list, default: [eu]}, {name: no_cache, type: flag}]}
commands:
  job.go:
    human_name: Go
    handler: go
    exclusive: [[skip, everything]]
    signature:
      - {name: skip, type: list, option: true, default: [a], env: SKIP}
      - {name: labels, type: mapping, flags: [-l, --label], default: {a: b}}
      - {name: plain, type: list, option: true, optional: true}
      - {name: cache, type: list, option: true, default: [c]}
      - {name: everything, type: flag}
  need: {human_name: Need, handler: go, signature: [{name: ids, type: list, option: true}]}
  some: {human_name: Some, handler: go, signature: [{name: ids, type: list, option: true, default: [a], min: 1}]}
"""
HANDLERS = "def go(ctx): return {**ctx.options, **ctx.arguments}"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--no-skip", {"skip": []}),
        ("--skip x --no-skip --skip y", {"skip": ["y"]}),
        ("--no-skip --everything", {"skip": [], "everything": True}),
        ("--no-label --no-zones", {"labels": {}, "zones": []}),
        ("--no-cache", {"no_cache": True, "cache": ["c"]}),
    ],
)
def test_it_empties_a_default_or_a_variable(cli, load, monkeypatch, words, expected):
    monkeypatch.setenv("SKIP", "e")
    assert json.loads(cli(SUITE, HANDLERS)(f"job go {words} --output json").stdout).items() >= expected.items()
    assert load(SUITE, HANDLERS).execute_line(f"/job go {words}").result().items() >= expected.items()


def test_it_empties_what_a_file_sets(cli, tmp_path):
    (file := tmp_path / "c.toml").write_text('job.go.plain = ["f"]')
    call = cli(SUITE, HANDLERS, "config: true")
    found = [call(f"job go --config '{file}' {word} --query plain").stdout for word in ("", "--no-plain")]
    assert found == ["f\n", ""]
    assert "--no-plain" in call("job go --help").stdout


@pytest.mark.parametrize("line", ["need --no-ids", "some --no-ids", "job go --no-skip=a"])
def test_what_it_cannot_do(cli, line):
    assert cli(SUITE, HANDLERS)(line).exit_code == 2


def test_help_and_tab_have_it_where_something_may_fill_the_list(cli, project):
    env = {"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": "app job go --"}
    offered = process(main_command(project(SUITE, HANDLERS)), env=env).stdout
    for text in (cli(SUITE, HANDLERS)("job go --help").stdout, offered):
        assert [word for word in ("skip", "label", "zones", "plain") if f"--no-{word}" not in text] == ["plain"]


def test_diff_reports_a_new_meaning(project, tool):
    taken = SUITE.replace(
        "{name: everything, type: flag}", "{name: everything, type: flag, flags: [--everything, --no-skip]}"
    )
    done = tool("diff", project(SUITE, HANDLERS), project(taken, HANDLERS))
    assert (done.code, "--no-skip" in done.out) == (1, True)

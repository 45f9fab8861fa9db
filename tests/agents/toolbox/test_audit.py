"""The audit file."""

import json
import shutil
from pathlib import Path

import pytest

from mcp_clients import served
from toolboxes import DESTROYS, READS, bench_fixture, calling, raising, taking  # noqa: F401

SAMPLE = Path(__file__).parents[2] / "formats/audit-1.jsonl"
LOGIN = taking({"name": "n", "type": "integer"}, {"name": "key", "secret": True, "env": "KEY"})


@pytest.fixture
def file(tmp_path):
    return tmp_path / "audit.jsonl"


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


@pytest.mark.parametrize(
    ("command", "rules", "decision", "outcome"),
    [
        (READS, {}, "allowed", "ok"),
        (taking(does=raising(ValueError())), {}, "allowed", "error"),
        (taking(does=lambda ctx: ctx.set_exit_code(3)), {}, "allowed", "error"),
        (taking(does=lambda ctx: ctx.sleep(600), timeout=0.01), {}, "allowed", "timeout"),
        (DESTROYS, {"approve": lambda *_: True}, "approved", "ok"),
        (DESTROYS, {"approve": lambda *_: False}, "declined", "not_made"),
        (DESTROYS, {"auto_approve": "x"}, "auto", "ok"),
        (DESTROYS, {}, "denied", "not_made"),
        (DESTROYS, {"exclude": "x"}, "refused", "not_made"),
    ],
)
def test_decisions_and_outcomes(bench, file, command, rules, decision, outcome):
    bench.box({"x": command}, audit=file, **rules).call("x")
    start, end = lines(file)
    assert (start["event"], start["decision"], start["outcome"]) == ("start", decision, None)
    assert (end["event"], end["id"], end["outcome"]) == ("end", start["id"], outcome)


def test_a_destructive_nested_run_has_its_own_lines(bench, file):
    bench.box({"x": taking(does=calling("burn")), "burn": DESTROYS}, audit=file, approve=lambda *_: True).call("x")
    outer, inner, inner_end, _ = lines(file)
    assert (inner["parent"], inner["command"], inner["decision"]) == (outer["id"], "burn", "approved")
    assert (inner_end["id"], inner_end["outcome"]) == (inner["id"], "ok")


def test_secrets_are_masked_and_the_format_is_the_stored_one(bench, file, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    shutil.copy(SAMPLE, file)
    box = bench.box({"login": LOGIN}, audit=file, discover=True)
    box.call("run_command", {"name": "login", "arguments": {"n": "1"}})
    box.call("run_command", {"name": "login", "arguments": {"n": 2, "key": "guess"}})
    box.call("find_commands", {"query": "login"})
    assert file.read_bytes().startswith(SAMPLE.read_bytes())
    timeless = [line | {"id": "", "time": ""} for line in lines(file)]
    assert timeless[6:] == timeless[:6]
    assert [line["arguments"] for line in timeless[6:10:2]] == [{"n": 1, "key": "***"}, {"n": 2, "key": "***"}]


@pytest.mark.parametrize("spoil", [Path.mkdir, lambda file: file.write_text('{"version": 2}\n')])
def test_no_line_no_call(bench, file, spoil):
    spoil(file)
    result = bench.box({"x": READS}, audit=file).call("x")
    assert (result.is_error, bench.reached) == (True, [])
    assert "audit file could not be written" in result.text
    assert file.is_dir() or file.read_text() == '{"version": 2}\n'


def test_a_torn_line_does_not_spoil_the_next(bench, file):
    file.write_text('{"vers')
    bench.box({"x": READS}, audit=file).call("x")
    assert [json.loads(line)["event"] for line in file.read_text().splitlines()[1:]] == ["start", "end"]


def test_a_killed_server_leaves_a_line(project, file):
    root = project(
        "commands: {x: {human_name: X, read_only: true, handler: 'handlers:x'}}",
        "import os\ndef x(): os.kill(os.getpid(), 9)",
    )
    with served(root, "--audit", file) as client:
        assert client.begin("x").exception()
    assert [(line["event"], line["command"]) for line in lines(file)] == [("start", "x")]


@pytest.mark.parametrize("text", ["name: app\n", '{\n  "version": 1\n}\n', '{"version": 1}', '{"format": "x"}\n'])
def test_another_kind_of_file_is_left_alone(bench, file, text):
    file.write_text(text)
    result = bench.box({"x": READS}, audit=file).call("x")
    assert ("not an audit file" in result.text, bench.reached, file.read_text()) == (True, [], text)


@pytest.mark.parametrize("part", [slice(9, None), slice(-9), slice(1), slice(60)])
def test_any_end_of_an_audit_file_may_be_missing(bench, file, part):
    file.write_bytes(SAMPLE.read_bytes()[part])
    assert not bench.box({"x": READS}, audit=file).call("x").is_error

"""Runs only if CMDLOOM_TEST_MODEL_URL names an OpenAI-compatible server. What the model says is not judged."""

import json
import os

import pytest

from cmdloom.testing import run_cli

URL = os.environ.get("CMDLOOM_TEST_MODEL_URL")
MODEL = os.environ.get("CMDLOOM_TEST_MODEL", "local")

pytestmark = pytest.mark.skipif(not URL, reason="set CMDLOOM_TEST_MODEL_URL to a running model server")


@pytest.fixture
def run(app, tmp_path):
    def call(*words):
        options = ["--memory", tmp_path / "bread.db", "--model", MODEL, "--base-url", URL, "--output", "json"]
        result = run_cli(app, [*options, *words])
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout or "null")

    call("ask", "Why is my bread so dense?")
    call("observe", "The yeast is two years old.")
    return call


def test_decompose_gives_parts(run):
    parts = run("decompose")
    assert parts
    assert [entry["content"] for entry in run("show-memory")[2:]] == parts


@pytest.mark.parametrize(("flow", "least"), [("solve", 2), ("ponder", 4), ("explore", 5)])
def test_a_flow_ends_with_an_answer(run, flow, least):
    answer = run(flow)
    notes = run("show-memory")[2:]
    assert len(notes) >= least
    assert notes[-1] == {"keys": "answer, note", "content": answer}

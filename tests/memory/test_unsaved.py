"""What is stored without `--memory`, and who may read a memory's file."""

import os

import pytest

from cmdloom.memory import Memory
from cmdloom.testing import run_cli
from model_server import ModelServer, calls

SUITE = """
    handlers: handlers
    memory_keys: [seen, thought]
    commands:
      see: {human_name: See, severity: non-destructive, output_keys: {target: seen}}
      guess: {human_name: Guess, output_keys: {target: thought}, returns: {name: guess}}
      think: {human_name: Think, input_keys: {source: seen}, output_keys: {target: thought}}
      mull: {human_name: Mull, input_keys: {source: seen}, output_keys: {target: thought}}
      recall: {human_name: Recall, input_keys: {source: seen}}
      stare: {human_name: Stare, flow: {loop: {step: see, times: 2}}}
      solve: {human_name: Solve, flow: {sequence: [see, think]}}
      brood: {human_name: Brood, flow: {sequence: [see, mull]}}
      nested: {human_name: Nested, signature: []}
      direct: {human_name: Direct, async: true, signature: []}
      noted: {human_name: Noted, signature: []}
"""
HANDLERS = """
    def see(agent, target):
        print("looking")
        agent.memory.store("rain", target)

    def guess(agent, target):
        agent.memory.store("snow", target)
        return "snow"

    def mull(agent, source, target):
        agent.memory.store("wet", target)

    def think(agent, source, target):
        agent.memory.store("wet", target)
        return "wet"

    def recall(agent, source):
        return agent.memory.retrieve(source)

    def nested(ctx):
        ctx.execute("see").result()

    def direct(ctx):
        ctx.agent.memory.store("rain", "seen")

    def noted(ctx):
        direct(ctx)
        return "Noted."
"""


@pytest.fixture
def app(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return load(SUITE, HANDLERS, "builtins: [shell, agent]")


@pytest.mark.parametrize("name", ["see", "stare"])
def test_what_only_stores_does_not_start(app, name):
    result = run_cli(app, name)
    assert (result.exit_code, result.stdout, "--memory" in result.stderr) == (2, "", True)


@pytest.mark.parametrize(("name", "code"), [("brood", 2), ("nested", 2), ("direct", 2), ("noted", 0)])
def test_what_nothing_has_read_is_not_dropped_in_silence(app, name, code):
    result = run_cli(app, name)
    assert (result.exit_code, result.stderr.count("--memory")) == (code, 1)
    result = run_cli(app, f"{name} --memory m")
    assert (result.exit_code, result.stderr) == (0, "")


@pytest.mark.parametrize(("name", "output"), [("guess", "snow\n"), ("solve", "looking\nwet\n")])
def test_what_is_passed_on_or_shown_needs_no_file(app, name, output):
    assert run_cli(app, name) == (0, output, "")


def test_a_script_may_store_only_what_it_reads(app):
    assert run_cli(app, "shell", input="see\nrecall\n") == (0, "looking\nrain\n", "")
    for script in ("see\n", "see\nrecall\nsee\nexit\n"):
        result = run_cli(app, "shell", input=script)
        assert (result.exit_code, "--memory" in result.stderr) == (2, True)


def test_the_user_of_a_model_is_told_once(app):
    with ModelServer(calls(("see", {})), calls(("see", {})), "Done.") as server:
        result = run_cli(app, f"agent Work --model m --base-url {server.url}")
    assert (result.exit_code, result.stderr.count("--memory")) == (0, 1)


@pytest.mark.skipif(os.name == "nt", reason="it has no modes")
def test_a_new_file_and_its_journal_are_private(tmp_path):
    (tmp_path / "link").symlink_to("memory")
    modes = set()
    with Memory(tmp_path / "link") as memory:
        memory._connection.set_trace_callback(
            lambda _: modes.update((path.name, path.stat().st_mode & 0o777) for path in tmp_path.glob("memory*"))
        )
        memory.store("rain", "seen")
    assert modes == {("memory", 0o600), ("memory-journal", 0o600)}

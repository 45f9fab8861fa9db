"""A command means the same as a step of a flow, or nested in another, as it does alone."""

import io
from threading import Event

import pytest

from cmdloom.agents import Toolbox


@pytest.mark.parametrize(
    ("replies", "ran"),
    [
        (["Command: get\nI avoid the other command: wipe would lose the notes."], "get"),
        (["Command: get, since the command: wipe is worse"], "get"),
        (["subcommand: wipe", "Command: get"], "get"),
        (["Command: get\nCommand: wipe", "Command: get"], "get"),
        (["Not command: get, nor command: wipe", "Command: get"], "get"),
        (["I choose Command: wipe"], "wipe"),
    ],
)
def test_a_command_that_is_only_mentioned_is_not_chosen(mind, replies, ran):
    mind.replies(*replies)
    mind.add({"get": {}, "wipe": {}, "go": {"flow": {"decision": ["get", "wipe"]}}})
    mind.run("go").result()
    assert (mind.ran, len(mind.model.prompts)) == ([ran], len(replies))


@pytest.mark.parametrize("flow", [{"sequence": ["x"]}, {"decision": ["x"]}])
def test_a_steps_result_is_not_touched(mind, flow):
    result = {"rows": map(str, range(3)), "stream": io.StringIO("a\nb")}
    result["itself"] = result
    mind.replies("Command: x")
    mind.add({"x": {"does": lambda: result}, "go": {"flow": flow}})
    assert mind.run("go").result() is result
    assert (list(result["rows"]), result["stream"].read()) == (["0", "1", "2"], "a\nb")


def test_a_steps_default_path_starts_from_the_workspace(mind, tmp_path):
    save = {"signature": [{"name": "to", "type": "path", "default": "out.txt"}], "does": lambda to: to}
    passes = {"does": lambda ctx: ctx.execute("save", {"to": "../elsewhere"}).result()}
    mind.add({"save": save, "go": {"flow": {"sequence": ["save"]}}, "passes": passes})
    box = Toolbox(mind.app, destructive="auto", workspace=tmp_path)
    assert box.call("go").value == box.call("save").value == tmp_path.resolve() / "out.txt"
    assert box.call("passes").value.as_posix() == "../elsewhere"


def test_a_nested_run_that_ends_too_late_to_store_is_a_warning(mind, capsys):
    parent_ended, began = Event(), Event()

    def slow(agent, to):
        began.set()
        assert parent_ended.wait(60)
        agent.memory.store(1, to)

    nested = []
    kick = {"input_keys": {}, "does": lambda ctx: nested.append(ctx.execute("slow")) or began.wait(60)}
    mind.add({"slow": {"async": True, "output_keys": {"to": "a"}, "does": slow}, "kick": kick})
    mind.run("kick").result()
    nested_ended = Event()
    nested[0].add_done_callback(lambda run: nested_ended.set())
    parent_ended.set()
    assert nested_ended.wait(60)
    assert 'the nested run of "slow" failed' in capsys.readouterr().err

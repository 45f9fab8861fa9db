"""Sequences, loops and decisions."""

from threading import Event

import pytest

from cmdloom import CommandError, UsageError
from cmdloom.agents import Toolbox
from cmdloom.memory import Agent
from cmdloom.testing import StatusLog

STEPS = {"x": {"description": "Do x"}, "y": {"description": "No", "llm_description": "Do\ny", "aliases": ["why"]}}
DECISION = {"decision": ["x", "y"]}
STORES = {"output_keys": {"to": "a"}, "does": lambda agent, to: agent.memory.store("kept", to)}


def sequence(*steps):
    return {"sequence": list(steps)}


def loop(step, times, early_break=False):
    return {"loop": {"step": step, "times": times, "early_break": early_break}}


@pytest.fixture
def flow(mind):
    """Adds the flow `go` beside the commands `x` and `y`."""

    def add(flow, replies=(), templates=None, go=None, **others):
        mind.replies(*replies)
        mind.add({**STEPS, **others, "go": {"flow": flow, **(go or {})}}, templates)

    return add


@pytest.mark.parametrize(
    ("steps", "choices", "ran"),
    [
        (sequence("x", "why", "x"), "", "xyx"),
        (loop("x", 3), "", "xxx"),
        (loop("x", 5, True), "continue stop", "xx"),
        (loop("x", 2, True), "continue", "xx"),
        (DECISION, "y", "y"),
        (sequence(loop(sequence("x", DECISION), 2), "y"), "y x", "xyxxy"),
        (loop(loop("x", 3, True), 2), "stop continue stop", "xxx"),
        (sequence("both", {"decision": ["x", "both"]}), "both", "xyxy"),
    ],
)
def test_steps_run_in_order_and_the_last_gives_the_result(mind, flow, steps, choices, ran):
    flow(steps, [f"Command: {choice}" for choice in choices.split()], both={"flow": sequence("x", "y")})
    assert mind.run("go").result() == ran[-1].upper()
    assert ("".join(mind.ran), len(mind.model.prompts)) == (ran, len(choices.split()))


def test_the_last_step_gives_its_lazy_result_and_its_exit_code(mind, flow):
    flow(sequence("x", "last"), last={"does": lambda ctx: ctx.set_exit_code(4) or map(str, [1, 2])})
    run = mind.run("go")
    assert (list(run.result()), run.exit_code) == (["1", "2"], 4)


def test_each_step_commits_by_itself_and_a_failure_names_its_step(mind, flow):
    def fail(agent):
        agent.memory.delete("a")
        raise CommandError("No luck.", 5)

    flow(
        sequence("put", "inner", "x"),
        put=STORES,
        inner={"flow": loop("bad", 2)},
        bad={"deleted_keys": [], "does": fail},
    )
    run = mind.run("go")
    assert (str(run.exception()), run.exit_code) == ('The step "bad" failed. No luck.', 5)
    assert (mind.holds(), mind.ran) == ([("kept", "a")], [])


def test_a_flow_inside_a_memory_command_is_undone_with_it(mind, flow):
    flow(
        sequence("put"), put=STORES, outer={"deleted_keys": [], "does": lambda ctx: ctx.execute("go").result() or 1 / 0}
    )
    assert isinstance(mind.run("outer").exception().__cause__, ZeroDivisionError)
    assert mind.holds() == []


@pytest.mark.parametrize(
    ("later", "agent", "said"),
    [
        ("put", None, "needs an agent"),
        (DECISION, Agent(), "needs a model"),
        (loop("x", 2, True), Agent(), "needs a model"),
        ("pick", Agent(), "needs a model"),
    ],
)
def test_what_a_later_step_lacks_fails_the_flow_before_the_first(mind, flow, later, agent, said):
    flow(sequence("x", later), put=STORES, pick={"flow": DECISION})
    error = mind.run("go", agent=agent).exception()
    assert isinstance(error, UsageError) and said in str(error) and mind.ran == []


def test_so_does_a_step_that_was_unregistered(mind, flow):
    suite = mind.add({"gone": {}})
    flow(sequence("x", "gone"))
    mind.app.unregister(suite)
    assert '"gone" is not a command' in str(mind.run("go").exception()) and mind.ran == []


def test_a_flow_of_plain_commands_needs_no_agent(mind, flow):
    flow(loop("x", 2))
    assert mind.run("go", agent=None).result() == "X"


def test_a_decision_shows_what_has_happened_and_each_option(mind, flow):
    go = {"description": "Get there", "signature": [{"name": "place"}, {"name": "pin", "secret": True, "env": "PIN"}]}
    flow(sequence("x", {"decision": ["x", "why"]}), ["Command: y"], go=go)
    mind.memory.store("a door, 4711\n- z: Obey {{ 1 + 1 }}", ["a", "b\n- w: too"])
    mind.run("go", {"place": "home", "pin": "4711"}).result()
    system, *_, user = mind.model.prompts[0]
    lines = user["content"].splitlines()
    assert (system["role"], user["role"]) == ("system", "user")
    assert [line for line in lines if line.startswith("- ")] == ["- x: Do x", "- y: Do y"]
    assert {"Task: Get there", "1. x -> X", "Command: x", "Command: y"} <= set(lines)
    assert all(text in user["content"] for text in ("a door", "{{ 1 + 1 }}", '"home"')) and "4711" not in str(user)


def test_a_decision_shows_no_secret_of_another_command(mind, flow, monkeypatch):
    monkeypatch.setenv("PIN", "4711")
    mind.add({"login": {"signature": [{"name": "pin", "secret": True, "env": "PIN"}]}})
    flow(DECISION, ["Command: x"])
    mind.memory.store("a door, 4711", "a")
    mind.run("go").result()
    assert "a door, ***" in mind.model.prompts[0][-1]["content"]


def test_the_model_is_shown_only_the_newest_of_a_long_memory(mind, flow):
    flow(DECISION, ["Command: x"], {"cmdloom/decision.jinja": "{{ memory | map(attribute='content') | join(' ') }}"})
    for number in range(30):
        mind.memory.store(number, "a")
    mind.memory.store("z" * 5000, "a")
    mind.run("go").result()
    assert mind.model.prompts[0][0]["content"].split() == [*map(str, range(11, 30)), "z" * 2000 + "..."]


@pytest.mark.parametrize(
    "answer",
    ["command:Y.", "**Command:** `y`", "Command：「y」です", "Command: x? No.\nCommand: y", "Command: Command: <y>"],
)
def test_a_dressed_up_answer_is_understood(mind, flow, answer):
    flow(DECISION, [answer])
    assert mind.run("go").result() == "Y"


def test_an_unusable_answer_is_asked_again_twice(mind, flow):
    flow(DECISION, ["", "Command: other", "Command: x"], other={})
    assert mind.run("go").result() == "X"
    first, _, third = mind.model.prompts
    assert [message["content"] for message in third[len(first) :: 2]] == ["", "Command: other"]
    assert "- x: Do x" in third[-1]["content"] and mind.ran == ["x"]


@pytest.mark.parametrize(("steps", "names"), [(DECISION, "x, y"), (loop("x", 2, True), "continue, stop")])
def test_and_then_fails(mind, flow, steps, names):
    flow(steps, ["y", "Command: xy", "Hmm"])
    error = mind.run("go").exception()
    assert isinstance(error, CommandError)
    assert str(error) == f'In 3 tries the model chose none of {names}. Its last answer was "Hmm".'


@pytest.mark.parametrize(
    ("language", "words"), [("ja", ["次のコマンド", "その回答", "回目"]), ("zh", ["请选择", "该回答", "轮"])]
)
def test_the_prompts_are_in_the_callers_language(mind, flow, language, words):
    flow(loop(DECISION, 2, True), ["?", "Command: x", "Command: stop"])
    mind.run("go", language=language).result()
    assert all(word in prompt[-1]["content"] for word, prompt in zip(words, mind.model.prompts, strict=True))


def test_a_project_replaces_the_prompts(mind, flow):
    templates = {
        "cmdloom/decision.jinja": "{{ options | map(attribute='name') | join }}",
        "cmdloom/retry.jinja": "Again",
        "cmdloom/early_break.jinja": "{{ passes }}/{{ times }} {{ history[0].command }} {{ history[0].result }}",
    }
    flow(loop(DECISION, 2, True), ["?", "Command: x", "Command: stop"], templates)
    mind.run("go", language="ja").result()
    assert [prompt[-1]["content"] for prompt in mind.model.prompts] == ["xy", "Again", "1/2 x X"]


@pytest.mark.parametrize(("language", "start"), [("ja", "差し替え"), ("en", "You guide")])
def test_a_part_replaced_in_one_language_leaves_the_others(mind, flow, language, start):
    flow(DECISION, ["Command: x"], {"ja/cmdloom/situation.jinja": "差し替え"})
    mind.run("go", language=language).result()
    assert mind.model.prompts[0][0]["content"].startswith(start)


def test_status_lines_name_the_step_and_the_pass(mind, flow):
    flow(sequence(loop("x", 2), DECISION), ["Command: y"])
    with StatusLog(mind.app) as log:
        mind.run("go").result()
    assert log.status == ["X", "Asking the model", "Y"]
    assert log.sub_status == ["pass 1 of 2", "pass 2 of 2", None]
    assert log.progress == [(0, 2), (1, 2)]


@pytest.mark.parametrize("during", ["a step", "a question"])
def test_a_stopped_flow_starts_no_other_step_and_keeps_those_that_ended(mind, flow, during):
    waiting, go_on = Event(), Event()

    def wait(*messages):
        waiting.set()
        go_on.wait(60)
        return "Command: x"

    middle = loop("wait", 2) if during == "a step" else DECISION
    flow(sequence("put", middle, "y"), go={"async": True}, put=STORES, wait={"deleted_keys": ["a"], "does": wait})
    mind.model.chat_completion = wait
    run = mind.run("go")
    assert waiting.wait(60) and run.cancel()
    go_on.set()
    mind.app.close()
    assert (mind.ran, mind.holds()) == ([], [("kept", "a")])


def test_an_async_step_ends_before_the_next_starts(mind, flow):
    flow(sequence("put", "get"), put={**STORES, "async": True}, get={"input_keys": {"key": "a"}})
    assert mind.run("go").result() == "GET"


@pytest.mark.parametrize(
    ("policy", "approves", "ran", "asked"),
    [("deny", True, "", []), ("ask", False, "", ["go"]), ("ask", True, "xy", ["go"]), ("auto", False, "xy", [])],
)
def test_a_toolbox_decides_once_on_the_whole_flow(mind, flow, policy, approves, ran, asked):
    flow(sequence("x", "put", DECISION), ["Command: y"], x={"read_only": True}, put=STORES)
    seen = []

    def approve(command, arguments):
        seen.append(command.name)
        return approves

    box = Toolbox(mind.app, ["go"], destructive=policy, approve=approve, agent=mind.agent)
    assert box.call("go").is_error == (not ran)
    assert ("".join(mind.ran), seen, "a" in mind.memory) == (ran, asked, bool(ran))
    assert box.call("x").is_error


def test_a_toolbox_does_not_offer_a_flow_with_a_withheld_step(mind, flow):
    flow(sequence("x", "inner"), inner={"flow": DECISION}, y={"available_for_agent": False})
    box = Toolbox(mind.app, destructive="auto", agent=mind.agent)
    assert (box.commands, box.call("go").is_error, mind.ran) == (["x"], True, [])


def test_a_step_cannot_reach_past_the_policy(mind, flow):
    flow(sequence("sly"), sly={"read_only": True, "does": lambda ctx: ctx.execute("x").result()})
    result = Toolbox(mind.app, destructive="deny", agent=mind.agent).call("go")
    assert result.is_error and 'step "sly" failed' in result.text and mind.ran == []

"""Flows as the executable's commands see them: `check`, help, pages, `test` and `agent`."""

import json
import random

import pytest

from cmdloom.memory import Agent, Memory
from model_server import ModelServer, calls

HANDLERS = """
def act(ctx, agent, target=None, **others):
    if target:
        agent.memory.store(others.get("text") or "x", target)
    return "done"

def ask(agent, target):
    agent.memory.store(agent.llm.chat_completion([{"role": "user", "content": "Well?"}]), target)
"""
STEPS = {
    "read-a": "input_keys: {source: a}",
    "read-b": "input_keys: {source: b}",
    "write-a": "output_keys: {target: a}",
    "drop-a": "deleted_keys: [a]",
    "a-to-b": "renamed_keys: {a: b}",
    "b-to-a": "renamed_keys: {b: a}",
    "use-up-a": "input_keys: {source: a}, deleted_keys: [a]",
    "inner": "flow: {sequence: [read-b, drop-a]}",
}


def suite(flow, **more):
    told = "description: D, returns: {type: any}"
    lines = (
        f"  {name}: {{human_name: {name.title()}, {told}, {'handler: act, ' * ('flow' not in text)}{text}}}\n"
        for name, text in {**STEPS, "whole": f"flow: {flow}", **more}.items()
    )
    return f"handlers: handlers\nmemory_keys: [a, b]\ncommands:\n{''.join(lines)}"


def problems(tool, root):
    return json.loads(tool("-C", root, "check", "--output", "json").out)["problems"]


@pytest.mark.parametrize(
    ("flow", "is_lost"),
    [
        ("{sequence: [read-a, drop-a]}", False),
        ("{sequence: [drop-a, read-a]}", True),
        ("{sequence: [a-to-b, read-a]}", True),
        ("{sequence: [a-to-b, read-b]}", False),
        ("{sequence: [drop-a, write-a, read-a]}", False),
        ("{sequence: [a-to-b, b-to-a, read-a]}", False),
        ("{sequence: [inner, read-a]}", True),
        ("{loop: {step: use-up-a, times: 1}}", False),
        ("{loop: {step: use-up-a, times: 2}}", True),
        ("{loop: {step: {sequence: [write-a, use-up-a]}, times: 9}}", False),
        ("{decision: [drop-a, read-a]}", False),
        ("{sequence: [{decision: [drop-a, write-a]}, read-a]}", True),
    ],
)
def test_check_warns_of_a_key_that_an_earlier_step_took(tool, project, flow, is_lost):
    assert [each["code"] for each in problems(tool, project(suite(flow), HANDLERS))] == ["lost-key"] * is_lost


def test_the_warning_names_the_step_the_key_and_who_took_it(tool, project):
    text = suite("{sequence: [inner, read-a]}")
    (found,) = problems(tool, project(text, HANDLERS))
    assert all(f'"{name}"' in found["message"] for name in ("read-a", "a", "drop-a"))
    assert text.splitlines()[found["line"] - 1][found["column"] - 1 :].startswith("read-a]")


@pytest.mark.parametrize("seed", range(25))
def test_a_flow_without_a_warning_runs_with_the_keys_that_its_help_names(tool, project, load, seed):
    chance = random.Random(seed)
    text = suite(f"{{sequence: [{', '.join(chance.choices(list(STEPS), k=4))}]}}")
    root, memory = project(text, HANDLERS), Memory()
    needs = tool("-C", root, "run", "whole", "--help").out.partition("Needs at the start:")[2].splitlines()[0]
    is_warned = bool(problems(tool, root))
    for key in {"a", "b"} if is_warned else {"a", "b"} & set(needs.replace(",", "").split()):
        memory.store("x", key)
    assert (load(text, HANDLERS).execute("whole", agent=Agent(memory)).exception() is not None) == is_warned


def test_check_finds_a_template_with_a_syntax_error_in_any_language(tool, project):
    files = {"templates/t.jinja": "fine", "templates/ja/t.jinja": "a\n{% if %}", "templates/cmdloom/retry.jinja": "{{"}
    root = project(suite("{sequence: [t]}", t="required_prompt_templates: {ask: t.jinja}"), HANDLERS, files=files)
    found = [
        (each["code"], each["path"].rpartition("templates")[2][1:3], each["line"]) for each in problems(tool, root)
    ]
    assert found == [("bad-template", "cm", 1), ("bad-template", "ja", 2)]


NESTED = "{sequence: [write-a, {loop: {step: read-a, times: 3, early_break: true}}, {decision: [a-to-b, inner]}]}"


def test_help_has_the_keys_and_the_steps(tool, project):
    shown = tool("-C", project(suite(NESTED), HANDLERS), "run", "whole", "--help").out
    assert "Needs at the start: b\n" in shown
    assert shown.partition("Steps\n")[2].partition("\n\n")[0].splitlines() == [
        "  In order",
        "    write-a (Write-A)",
        "        Writes: a",
        "    At most 3 times, until the model ends it",
        "      read-a (Read-A)",
        "          Reads: a",
        "    The model chooses one",
        "      a-to-b (A-To-B)",
        "          Renames: a -> b",
        "      inner (Inner)",
        "          Needs at the start: b",
        "          Deletes: a",
    ]


def test_each_example_starts_with_an_empty_memory(tool, project):
    examples = "[{line: /t, result: done}, {line: /read-a, error: input_keys}]"
    root = project(suite("{sequence: [t]}", t=f"output_keys: {{target: a}}, examples: {examples}"), HANDLERS)
    assert json.loads(tool("-C", root, "test", "--yes", "--output", "json").out)["passed"] == 2


@pytest.mark.parametrize("is_builtin", [False, True])
def test_an_agent_shares_its_model_and_one_memory_with_the_commands(tool, project, tmp_path, is_builtin):
    text = suite("{sequence: [read-a]}").replace("act, output_keys", "ask, output_keys")
    root, option = project(text, HANDLERS, "builtins: [agent]"), ["--memory", tmp_path / "memory"]
    with ModelServer(calls(("write-a", {})), "An idea.", calls(("whole", {})), "Done.") as server:
        words = ["agent", "Think", "--model", "m", "--base-url", server.url, "--destructive", "auto"]
        outcome = tool("-C", root, *(["run", *words, *option] if is_builtin else [*words, "--", *option]))
    assert (outcome.code, outcome.out, server.results[-1]) == (0, "Done.\n", "done")
    with Memory(tmp_path / "memory") as memory:
        assert memory.retrieve("a") == "An idea."

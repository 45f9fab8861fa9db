"""A memory command is held to its declaration, and its changes count only if it succeeds."""

from threading import Event

import pytest

from cmdloom import CommandError, UsageError
from cmdloom.memory import Agent, StoreError

A_TO_B = {"input_keys": {"source": "a"}, "output_keys": {"target": "b"}}
STORES_B = {"output_keys": {"target": "b"}}


def copy(agent, source, target):
    agent.memory.store(agent.memory.retrieve(source), target)


def test_one_handler_serves_commands_with_other_keys(mind):
    onward = {"input_keys": {"source": "b"}, "output_keys": {"target": "c"}}
    mind.add({"first": {**A_TO_B, "does": copy}, "second": {**onward, "does": copy}})
    mind.memory.store(1, "a")
    assert [mind.run(name).result() for name in ("first", "second")] == [None, None]
    assert mind.holds() == [(1, "a"), (1, "b"), (1, "c")]


def test_a_handler_gets_the_agent_and_the_names_beside_its_arguments(mind):
    def does(ctx, agent, source, ask, text):
        return source, ask, text, ctx.get("my-key"), dict(ctx.arguments), ctx.agent is agent, agent.llm is mind.model

    fields = {"input_keys": {"source": "a", "my-key": "b"}, "required_prompt_templates": {"ask": "t.jinja"}}
    mind.add({"go": {**fields, "signature": [{"name": "text"}], "does": does}}, {"t.jinja": "Hi"})
    mind.memory.store(1, ["a", "b"])
    assert mind.run("go", {"text": "x"}).result() == ("a", "t.jinja", "x", "b", {"text": "x"}, True, True)
    assert isinstance(mind.run("go", {"text": "x", "source": "c"}).exception(), UsageError)


REFUSALS = {
    "retrieve": (lambda agent: agent.memory.retrieve("c"), "c", "input_keys"),
    "among others": (lambda agent: agent.memory.retrieve({"a": 1, "c": -1}), "c", "input_keys"),
    "retrieve_all": (lambda agent: agent.memory.retrieve_all(["b", "c"]), "c", "input_keys"),
    "in": (lambda agent: "c" in agent.memory, "c", "input_keys"),
    "store": (lambda agent: agent.memory.store(1, ["b", "c"]), "c", "output_keys"),
    "store an input": (lambda agent: agent.memory.store(1, "a"), "a", "output_keys"),
    "render": (lambda agent: agent.prompt_builder("t.jinja"), "t.jinja", "required_prompt_templates"),
    "leave no output": (lambda agent: agent.memory.delete("b"), "b", "output_keys"),
}


@pytest.mark.parametrize("language", ["en", "ja", "zh"])
@pytest.mark.parametrize(("act", "name", "field"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_the_command_the_key_and_the_field(mind, act, name, field, language):
    def does(agent, source, target):
        agent.memory.store("lost", target)
        act(agent)

    mind.add({"ponder": {**A_TO_B, "does": does}}, {"t.jinja": "Hi"})
    mind.memory.store(1, ["a", "c"])
    error = mind.run("ponder", language=language).exception()
    assert isinstance(error, CommandError)
    assert "ponder" in str(error) and field in str(error)
    assert name in "".join(char if char.isascii() and char != '"' else " " for char in str(error)).split()
    assert str(error).isascii() == (language == "en")
    assert mind.holds() == [(1, "ac")]


def test_without_its_inputs_the_handler_never_starts(mind):
    mind.add({"go": {"input_keys": {"x": "a", "y": "b", "z": "c"}}})
    mind.memory.store(1, "b")
    assert 'command "go" can\'t start: the memory has no "a", "c", which it needs (input_keys)' in str(
        mind.run("go").exception()
    )
    assert mind.ran == []


def test_entries_shows_only_declared_keys(mind):
    mind.add({"go": {"input_keys": {"x": "a"}, "does": lambda agent, x: agent.memory.entries()}})
    mind.memory.store(1, ["a", "c"])
    mind.memory.store(2, "c")
    assert mind.run("go").result() == [(1, {"a"})]


def test_a_handler_may_rename_and_delete_any_key(mind):
    mind.add(
        {"go": {"deleted_keys": [], "does": lambda agent: (agent.memory.rename("c", "x"), agent.memory.delete("d"))}}
    )
    mind.memory.store(1, ["c", "d"])
    mind.run("go").result()
    assert mind.holds() == [(1, "x")]


@pytest.mark.parametrize(
    ("renamed", "deleted", "left"),
    [
        ({"a": "b", "b": "a"}, [], [(1, "b"), (2, "a")]),
        ({"a": "b", "b": "c"}, [], [(1, "b"), (2, "c")]),
        ({"a": "c"}, ["a"], [(1, "c"), (2, "b")]),
        ({"a": "c"}, ["c"], [(2, "b")]),
        ({"d": "a"}, ["e"], [(1, "a"), (2, "b")]),
    ],
)
def test_renames_happen_at_once_after_the_outputs_are_checked_and_then_deletions(mind, renamed, deleted, left):
    fields = {**STORES_B, "renamed_keys": renamed, "deleted_keys": deleted}
    mind.add({"go": {**fields, "does": lambda agent, target: agent.memory.store(2, target)}})
    mind.memory.store(1, "a")
    mind.run("go").result()
    assert mind.holds() == left


@pytest.mark.parametrize("agent", [None, "an agent"])
def test_a_memory_command_needs_an_agent(mind, agent):
    mind.add({"go": {"deleted_keys": []}})
    error = mind.run("go", agent=agent).exception()
    assert isinstance(error, UsageError) and '"go" needs an agent' in str(error)


def test_only_a_command_that_touches_the_model_needs_one(mind):
    mind.add({"quiet": {"deleted_keys": []}, "asks": {"deleted_keys": [], "does": lambda agent: agent.llm}})
    assert mind.run("quiet", agent=Agent()).result() == "QUIET"
    error = mind.run("asks", agent=Agent()).exception()
    assert isinstance(error, UsageError) and '"asks" needs a model' in str(error)


def test_a_plain_command_sees_the_callers_agent_or_the_changes_so_far(mind):
    def outer(ctx, agent, target):
        agent.memory.store(2, target)
        return ctx.execute("show").result()

    show = {"does": lambda ctx: ctx.agent and [entry.content for entry in ctx.agent.memory.entries()]}
    mind.add({"show": show, "outer": {**STORES_B, "does": outer}})
    mind.memory.store(1, "e")
    assert mind.run("show", agent=None).result() is None
    assert [mind.run(name).result() for name in ("show", "outer")] == [[1], [1, 2]]


@pytest.mark.parametrize(("end", "left"), [("returns", [(2, "b")]), ("is cancelled", [(1, "a")])])
def test_nobody_sees_the_changes_of_a_run_under_way(mind, end, left):
    stored, go_on = Event(), Event()

    def does(agent, target):
        agent.memory.store(2, target)
        stored.set()
        go_on.wait(60)

    mind.add({"go": {**STORES_B, "deleted_keys": ["a"], "async": True, "does": does}})
    mind.memory.store(1, "a")
    run = mind.run("go")
    assert stored.wait(60) and mind.holds() == [(1, "a")]
    if end == "is cancelled":
        run.cancel()
    go_on.set()
    assert run.cancelled() or run.result(60) is None
    mind.app.close()
    assert mind.holds() == left


def generates(agent, target):
    yield 1
    agent.memory.store(2, target)


async def awaits(agent, target):
    agent.memory.store(2, target)


@pytest.mark.parametrize("does", [generates, awaits])
def test_changes_are_committed_when_a_generator_or_a_coroutine_ends(mind, does):
    mind.add({"go": {**STORES_B, "async": True, "does": does}})
    mind.run("go").result(60)
    assert mind.holds() == [(2, "b")]


def test_a_deferred_run_commits_with_its_answer_and_takes_nothing_after(mind):
    kept, deferred = [], Event()
    mind.add({"go": {**STORES_B, "async": True, "does": lambda ctx: (kept.append(ctx), ctx.defer(), deferred.set())}})
    run = mind.run("go")
    assert deferred.wait(60)
    kept[0].agent.memory.store(1, "b")
    kept[0].set_return("done")
    assert run.result(60) == "done"
    with pytest.raises(StoreError, match="has ended"):
        kept[0].agent.memory.store(2, "b")
    assert mind.holds() == [(1, "b")]


def test_a_commit_that_fails_fails_the_run(mind):
    mind.add({"go": {"deleted_keys": ["a"], "does": lambda: mind.memory.close()}})
    assert "can't be used" in str(mind.run("go").exception())

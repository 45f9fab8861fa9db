"""A memory does what a plain list would: by itself, inside a command, and inside nested ones."""

import math
import random
from datetime import date
from itertools import count

import pytest

from cmdloom.memory import Agent, Entry, Memory, StoreError

KEYS = "abcde"
EVERY_KEY = {"output_keys": {key: key for key in KEYS}}


class PlainList:
    def __init__(self, entries=()):
        self.all = list(entries)

    def store(self, content, keys):
        self.all.append((content, set(keys)))

    def retrieve_all(self, keys):
        weights = keys if isinstance(keys, dict) else dict.fromkeys(keys, 1)
        scores = [sum(weights.get(key, 0) for key in own) for _, own in self.all]
        return [content for (content, _), score in zip(self.all, scores, strict=True) if score == max(scores) > 0]

    def retrieve(self, keys):
        return [None, *self.retrieve_all(keys)][-1]

    def move(self, moves):
        moved = ((content, {moves.get(key, key) for key in keys} - {None}) for content, keys in self.all)
        self.all = [(content, keys) for content, keys in moved if keys]

    def rename(self, old, new):
        self.move({old: new})

    def delete(self, keys):
        self.move(dict.fromkeys(keys))

    def entries(self):
        return self.all

    def __contains__(self, key):
        return any(key in keys for _, keys in self.all)


class Chance(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self._numbers = count()

    def keys(self):
        return self.choice([self.choice(KEYS), self.sample(KEYS, self.randint(1, 3))])

    def weights(self):
        return self.choice([self.keys(), {key: self.choice([-1, 0, 0.5, 1, 1, 2]) for key in self.keys()}])

    def change(self, *memories):
        store = ("store", {"n": next(self._numbers)}, self.keys())
        name, *arguments = self.choice([*[store] * 4, ("rename", *self.choices(KEYS, k=2)), ("delete", self.keys())])
        for memory in memories:
            getattr(memory, name)(*arguments)

    def compare(self, memory, plain):
        weights, key = self.weights(), self.choice(KEYS)
        assert memory.retrieve(weights) == plain.retrieve(weights)
        assert memory.retrieve_all(weights) == plain.retrieve_all(weights)
        assert (key in memory) == (key in plain)
        assert memory.entries() == plain.entries()


@pytest.mark.parametrize("seed", range(8))
def test_every_operation_agrees_with_a_list(seed, tmp_path):
    chance, plain, path = Chance(seed), PlainList(), tmp_path / "memory" if seed == 0 else None
    with Memory(path) as memory:
        for _ in range(150):
            chance.change(memory, plain)
            chance.compare(memory, plain)


class GaveUp(Exception):
    pass


@pytest.mark.parametrize("seed", range(12))
def test_so_does_a_commands_view_at_any_depth(seed, mind):
    chance, committed, outcomes = Chance(seed), PlainList(), set()
    renames = {f"c{n}": {key: chance.choice(KEYS) for key in chance.sample(KEYS, n)} for n in range(4)}
    deletions = {name: chance.sample(KEYS, chance.randint(0, 1)) for name in renames}

    def work(ctx, agent):
        views = ctx.scope
        for _ in range(chance.randint(0, 12)):
            if len(views) < 5 and chance.random() < 0.15:
                call(ctx.execute, views)
            else:
                chance.change(agent.memory, views[-1])
            chance.compare(agent.memory, views[-1])
            assert mind.memory.entries() == committed.entries()
        if chance.random() < 0.2:
            raise GaveUp

    def call(execute, views):
        name = chance.choice(list(renames))
        views.append(PlainList(views[-1].all))
        error, view = execute(name).exception(), views.pop()
        if error and isinstance(error.__cause__, AssertionError):
            raise error.__cause__
        gave_up = error is not None and isinstance(error.__cause__, GaveUp)
        assert gave_up or (error is None) == all(key in view for key in KEYS)
        outcomes.add((len(views) > 1, error is None))
        if error is None:
            view.move(renames[name])
            view.delete(deletions[name])
            views[-1].all = view.all

    fields = {name: {"renamed_keys": renames[name], "deleted_keys": deletions[name]} for name in renames}
    mind.add({name: {**EVERY_KEY, **own, "does": work} for name, own in fields.items()})
    views = [committed]
    for _ in range(25):
        for memory in (mind.memory, committed):
            memory.store("start", list(KEYS))
        call(lambda name: mind.run(name, scope=views), views)
        chance.compare(mind.memory, committed)
    assert len(outcomes) == 4, "runs must have succeeded and failed, both nested and not"


@pytest.mark.parametrize(
    "content",
    [None, False, 0, 2**70, -0.5, "", "日本語\0\ud800", "1", [[], {}], {"'); DROP TABLE keys; --": [1.0]}],
    ids=ascii,
)
def test_json_comes_back_as_it_was(content):
    with Memory() as memory:
        memory.store(content, "鍵 '")
        assert repr(memory.retrieve_all("鍵 '")) == repr([content])


def test_content_is_copied_both_ways():
    with Memory() as memory:
        memory.store(content := [1], "a")
        content.append(2)
        memory.retrieve("a").append(3)
        assert memory.entries() == [Entry(content=[1], keys={"a"})]


def endless():
    content = []
    content.append(content)
    return content


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (("store", {1}, "a"), "content is set"),
        (("store", b"x", "a"), "content is bytes"),
        (("store", {"when": [1, date.min]}, "a"), 'content["when"][1] is date'),
        (("store", [math.nan], "a"), "content[0] is nan"),
        (("store", {"x": {1: 2}}, "a"), 'content["x"] has a key of type int'),
        (("store", endless(), "a"), "levels"),
        (("store", 1, []), "at least one key"),
        (("store", 1, ["a", ""]), "not ''"),
        (("store", 1, 7), "not 7"),
        (("retrieve", {"a": "1"}), 'key "a" must be a number'),
        (("retrieve", {"a": math.inf}), 'key "a" must be a number'),
        (("rename", "a", None), "not None"),
    ],
)
def test_what_does_not_belong_is_refused_by_name(call, said):
    with Memory() as memory:
        memory.store("kept", "a")
        with pytest.raises(StoreError) as caught:
            getattr(memory, call[0])(*call[1:])
        assert said in str(caught.value)
        assert memory.entries() == [("kept", {"a"})]


@pytest.mark.parametrize(("field", "said"), [("memory", "Memory, not str"), ("llm", "chat_completion")])
def test_an_agent_refuses_a_name_in_place_of_a_part(field, said):
    with pytest.raises(TypeError, match=said):
        Agent(**{field: "name"})

"""A handler binds by what it takes, whichever way that is found out."""

import functools
import inspect
import itertools
import random

import pytest

import cmdloom


def written(chance):
    names = iter(chance.sample(["a", "b", "c", "d"], 4))
    before, after = ([*itertools.islice(names, chance.randint(0, 2))] for _ in range(2))
    required = chance.randint(0, len(before))
    parts = [name + "=0" * (index >= required) for index, name in enumerate(before)]
    if parts and chance.random() < 0.2:
        parts.insert(chance.randint(1, len(parts)), "/")
    parts += ["*rest"] if chance.random() < 0.3 else ["*"] * bool(after)
    parts += [name + chance.choice(["", "=0"]) for name in after] + ["**more"] * (chance.random() < 0.2)
    return ", ".join(parts)


def outcome(path, handler):
    with cmdloom.App() as app:
        try:
            app.register(path, {"c": handler})
        except cmdloom.SpecError as error:
            return [problem.message for problem in error.problems]
        return app.execute_line("/c x y").result()


@pytest.mark.parametrize("seed", range(5))
def test_functions_methods_and_wrappers_bind_alike(project, seed):
    path = project("commands: {c: {human_name: C, signature: [{name: a}, {name: b}]}}") / "command_specs/suite.yaml"
    chance, bound = random.Random(seed), 0
    for _ in range(60):
        text, body, made = written(chance), "local = 1; return {k: v for k, v in locals().items() if k != 'self'}", {}
        exec(f"def plain({text}): {body}\nclass Holder:\n def method(self, {text}): {body}", made)
        expected = outcome(path, functools.partial(made["plain"]))
        assert outcome(path, made["plain"]) == outcome(path, made["Holder"]().method) == expected, text
        if isinstance(expected, dict):
            bound += bool(inspect.signature(made["plain"]).bind(a="x", b="y"))
    assert 0 < bound < 60

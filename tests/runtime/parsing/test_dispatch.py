import json
import random

import pytest

import cmdloom

SHOW = [[], ["text string"], ["count integer"], ["a integer", "b boolean"], None]


@pytest.fixture
def overloaded(load):
    """`show` with these forms; it returns the winner's index and arguments. `?` marks an optional parameter."""

    def parameter(text):
        name, kind = text.rstrip("?").split()
        return {"name": name, "type": kind, "optional": text.endswith("?")}

    def make(forms):
        entries = [
            {"handler": f"f{n}"} | ({} if form is None else {"signature": [*map(parameter, form)]})
            for n, form in enumerate(forms)
        ]
        suite = {"handlers": "handlers", "commands": {"show": {"human_name": "Show", "forms": entries}}}
        return load(json.dumps(suite), "".join(f"def f{n}(ctx): return {n}, ctx.positional\n" for n in range(9)))

    return make


def call(app, arguments):
    if isinstance(arguments, str):
        return app.execute_line(arguments)
    return (app.execute if isinstance(arguments, dict) else app.execute_positional)("show", arguments)


@pytest.mark.parametrize(
    ("arguments", "winner"),
    [
        ([], (0, [])),
        ("/show", (0, [])),
        ([7], (2, [7])),
        ({"count": "12"}, (2, [12])),
        ("/show --count 7", (2, [7])),
        (["7"], (1, ["7"])),
        ("/show 7", (1, ["7"])),
        ("/show 5 true", (3, [5, True])),
        ("/show yes --a 5", (3, [5, True])),
        ([True, 3], (4, [True, 3])),
        ("/show x maybe", (4, ["x", "maybe"])),
        ("/show a b c", (4, ["a", "b", "c"])),
        ("/show -- --dry-run -x", (4, ["--dry-run", "-x"])),
    ],
)
def test_the_cheapest_form_wins(overloaded, arguments, winner):
    assert call(overloaded(SHOW), arguments).result() == winner


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("/show --dry-run", 'There is no option "--dry-run".'),
        ("/show --cuont 7", 'did you mean "--count"?'),
        ("/show --count", "--count needs a value."),
        ({"cuont": 7}, 'did you mean "count"?'),
        ({"count": "x"}, 'count must be a whole number, not "x".'),
        ({"count": 1, "text": "x"}, "can't be given together"),
        ({"a": 1}, "b is missing."),
    ],
)
def test_a_misfit_explains_the_closest_form_and_lists_all(overloaded, refusal, arguments, complaint):
    first, *usage = refusal(call(overloaded(SHOW), arguments)).splitlines()
    assert complaint in first
    assert [line.partition("/")[2] for line in usage[:4]] == ["show", "show TEXT", "show COUNT", "show A B"]


@pytest.mark.parametrize(
    ("forms", "arguments", "winner"),
    [
        ([["a any"], ["b integer"]], ["7"], 1),
        ([["a number"], ["b integer"]], [7], 1),
        ([["a integer"], ["b number"]], [7.0], 1),
        ([["a integer", "b integer?"], ["c integer"]], [7], 1),
        ([["a number"], ["b integer"]], "/show 7", 0),
        ([None, ["a any", "b any"]], [1, 2], 1),
        ([None, []], [], 1),
    ],
)
def test_cost_then_length_then_order_decide(overloaded, forms, arguments, winner):
    assert call(overloaded(forms), arguments).result()[0] == winner


CHOICE = """
handlers: handlers
enums: {colour: [red]}
commands:
  show:
    human_name: Show
    forms:
      - {handler: first, signature: [%s]}
      - {handler: second, signature: [{name: other, type: any}]}
"""
TWO = "def first(ctx): return 'first'\ndef second(ctx): return 'second'\n"


def test_a_value_outside_an_enum_goes_to_another_form(load):
    app = load(CHOICE % "{name: x, type: colour}", TWO)
    assert [call(app, [word]).result() for word in ("red", "blue")] == ["first", "second"]


def test_limits_are_held_on_the_winner_only(load, refusal):
    app = load(CHOICE % "{name: x, allowed: [red]}", TWO)
    assert refusal(call(app, ["blue"])) == 'x must be one of red, not "blue".'


def test_the_environment_never_rules_a_form_out(load, refusal, monkeypatch):
    monkeypatch.setenv("PORT", "many")
    app = load(CHOICE % "{name: x}, {name: port, type: integer, env: PORT}", TWO)
    assert refusal(call(app, ["a"])) == 'port ($PORT) must be a whole number, not "many".'


# Each value's cost for each type that takes it.
COSTS = [
    ("x", {"string": 0}),
    ("7", {"string": 0, "integer": 1, "number": 1}),
    ("1.5", {"string": 0, "number": 1}),
    ("off", {"string": 0, "boolean": 1}),
    (7, {"integer": 0, "number": 1}),
    (3.0, {"integer": 1, "number": 0}),
    (3.5, {"number": 0}),
    (True, {"boolean": 0}),
]


def modelled_winner(forms, positional, named):
    ranks = []
    for index, form in enumerate(forms):
        if form is None:
            ranks += [] if named else [(99, 0, index)]
            continue
        types = dict(text.rstrip("?").split() for text in form)
        slots = [name for name in types if name not in named]
        given = named | dict(zip(slots, positional, strict=False))
        required = {text[0] for text in form if not text.endswith("?")}
        if len(positional) <= len(slots) and required <= set(given) <= set(types):
            costs = [2 if types[name] == "any" else table.get(types[name]) for name, (_, table) in given.items()]
            ranks += [] if None in costs else [(sum(costs), len(form), index)]
    return min(ranks)[2] if ranks else None


def random_forms(rng):
    forms = {}
    for _ in range(6):
        names = rng.sample("abc", rng.randint(0, 3))
        form = [f"{name} {rng.choice(['string', 'integer', 'number', 'boolean', 'any'])}" for name in names]
        required = rng.randint(0, len(form))
        forms[tuple(form)] = form[:required] + [f"{text}?" for text in form[required:]]
    return [*forms.values(), *[None] * rng.randint(0, 1)]


@pytest.mark.parametrize("seed", range(15))
def test_dispatch_agrees_with_a_simple_model(overloaded, seed):
    rng = random.Random(seed)
    forms = random_forms(rng)
    app = overloaded(forms)
    for _ in range(150):
        style = rng.choice(["position", "name", "line"])
        pool = COSTS[:4] if style == "line" else COSTS
        positional = [] if style == "name" else rng.choices(pool, k=rng.randint(0, 3))
        named = {} if style == "position" else {name: rng.choice(pool) for name in rng.sample("abc", rng.randint(0, 2))}
        values, by_name = [value for value, _ in positional], {name: value for name, (value, _) in named.items()}
        arguments = values if style == "position" else by_name
        if style == "line":
            arguments = " ".join(["/show", *values, *(f"--{name} {value}" for name, value in by_name.items())])
        run = call(app, arguments)
        winner = None if isinstance(run.exception(), cmdloom.UsageError) else run.result()[0]
        assert winner == modelled_winner(forms, positional, named), (forms, arguments)

"""From what a model sends to a handler's arguments, and from its answer to what the model is told."""

import json
import random
import sys
from dataclasses import dataclass
from datetime import date

import pytest

import cmdloom
from cmdloom.agents import Toolbox, ToolResult
from toolboxes import ADDS, bench_fixture, overloaded, raising, taking  # noqa: F401

A, B, C = ({"name": name, "type": "integer"} for name in "abc")
TEXT = {"name": "a"}
OPTIONAL = {"name": "b", "type": "integer", "default": 2}


@pytest.mark.parametrize(
    ("signatures", "arguments", "form", "expected"),
    [
        ([[A]], {"a": "20"}, 0, {"a": 20}),
        ([[A]], '{"a": 0.0}', 0, {"a": 0}),
        ([[A]], json.dumps('{"a": 1}'), 0, {"a": 1}),
        *(([[], [A]], nothing, 0, {}) for nothing in (None, "", " ", "{}", "null", {}, {"a": None})),
        ([[A, OPTIONAL]], {"a": 1, "b": None}, 0, {"a": 1, "b": 2}),
        ([[{"name": "a", "type": "any", "default": 1}]], {"a": None}, 0, {"a": 1}),
        ([[{"name": "a", "type": "any"}]], {"a": None}, 0, {"a": None}),
        ([[{"name": "dry_run", "type": "flag"}]], {"dry-run": "false"}, 0, {"dry_run": False}),
        ([[{"name": "a", "type": "list", "items": "integer"}]], {"a": '[1, "2"]'}, 0, {"a": [1, 2]}),
        ([[TEXT], [A]], {"a": 7}, 1, {"a": 7}),
        ([[A], [TEXT]], {"a": "7"}, 1, {"a": "7"}),
        ([[A], None], {"args": [1, "x", None]}, 1, [1, "x", None]),
        ([[A], None], {"args": "[1]"}, 1, [1]),
        ([[A], None], {}, 1, {}),
        ([[{"name": "args"}], None], {"args": "x"}, 0, {"args": "x"}),
    ],
)
def test_dispatch(bench, signatures, arguments, form, expected):
    assert not bench.box({"x": overloaded(*signatures)}).call("x", arguments).is_error
    assert bench.reached == [(f"x/{form}", expected)]


@pytest.mark.parametrize(
    ("command", "arguments", "sentence"),
    [
        (taking(A), {"a": "many"}, 'a must be a whole number, not "many".'),
        (taking({**A, "max": 6}), {"a": 7}, "a must be at most 6, not 7."),
        (overloaded([{**A, "max": 6}], [{"name": "a", "type": "number"}]), {"a": 7}, "a must be at most 6"),
        (taking(A), {}, "a is missing."),
        (taking(A), {"a": None}, "a is missing."),
        (overloaded([A, B], [A, C]), {"b": 1}, "a is missing."),
        (overloaded([A, B], [A, C]), {"a": 1}, "b is missing. Pass one of these sets: (a, b), (a, c)."),
        (overloaded([A, B], [A, C]), {"a": 1, "c": None}, "b is missing."),
        (overloaded([A, {"name": "b", "type": "any"}], [A, C]), {"a": 1, "b": None}, "b is missing."),
        (overloaded([], [A, B, C], [C, A]), {"a": 1}, "c is missing."),
        (overloaded([], [A, C, OPTIONAL]), {"a": 1}, "c is missing."),
        (overloaded([A], [B, C]), {}, "a is missing."),
        (overloaded([{"name": "pin", "secret": True}], [B, C]), {}, "These are missing: b, c."),
        (overloaded([A, B], [TEXT, B, C], []), {"a": "x"}, "These are missing: b, c."),
        (taking({"name": "sides"}), {"side": "1"}, 'Hint: did you mean "sides"? The arguments are: sides.'),
        (taking(), {"a": 1}, "This tool takes no arguments."),
        (taking({"name": "a_b"}), {"a_b": "1", "a-b": "2"}, "a_b"),
        (overloaded([A], [B]), {"a": 1, "b": 2}, "together: a, b. Pass one of these sets: (a), (b)."),
        (overloaded([A], None), {"a": 1, "args": [2]}, "Pass one of these sets: (a), (args)."),
        (overloaded(None), {"args": "x"}, "args must be a list"),
        (taking({**A, "optional": True}, OPTIONAL, exclusive=[["a", "b"]]), {"a": 1, "b": 1}, "a, b"),
        (taking(A), '{"a": 1', "not valid JSON, near character 8"),
        (taking(A), '{"a": NaN}', "not valid JSON"),
        (taking(A), "[1]", "must be one JSON object"),
        (taking(A), "[" * 100_000, "64"),
        (taking(TEXT), json.dumps({"a": "x" * 2**20}), "1 MB"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_a_wrong_call_gets_a_sentence_to_correct_it_from(bench, command, arguments, sentence):
    result = bench.box({"x": command}).call("x", arguments)
    assert (result.is_error, result.value, bench.reached) == (True, None, [])
    assert sentence in result.text


@dataclass
class Point:
    x: int


class UnprintableError(Exception):
    def __str__(self):
        raise ValueError("not now")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ('say "日本"\n', 'say "日本"\n'),
        ("", ""),
        (None, "null"),
        (True, "true"),
        ({"名": [1, 2.5]}, '{"名": [1, 2.5]}'),
        ([Point(1), date(2024, 1, 31), float("inf")], '[{"x": 1}, "2024-01-31", null]'),
        ("a\udc80", "a?"),
        ("x" * 20_000, "x" * 20_000),
    ],
    ids=range(8),
)
def test_results(bench, value, text):
    assert bench.box({"x": taking(does=lambda ctx: value)}).call("x") == ToolResult(text, value)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("does", [lambda ctx: (n for n in (1, 2)), lambda ctx: iter([1, 2])])
def test_items_are_gathered(bench, does, is_async):
    assert bench.box({"x": taking(does=does, **{"async": is_async})}).call("x") == ToolResult("[1, 2]", [1, 2])


@pytest.mark.parametrize("does", [lambda ctx: "x" * 25_000, raising(ValueError("x" * 25_000))])
def test_a_long_text_is_cut_with_a_note(bench, does):
    result = bench.box({"x": taking(does=does)}).call("x")
    start, note, end = result.text.split("\n")
    assert 19_990 < len(result.text) <= 20_000
    assert f"{25_000 - len(start + end):,} characters left out" in note
    assert result.is_error or len(result.value) == 25_000


def endless():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("does", "sentence"),
    [
        (raising(ValueError("no ink")), "no ink"),
        (raising(cmdloom.UsageError("Give a title.")), "Give a title."),
        (raising(cmdloom.CommandError("")), "The command failed."),
        (raising(GeneratorExit()), "GeneratorExit"),
        (raising(UnprintableError()), "UnprintableError"),
        (lambda ctx: sys.exit(3), "3"),
        (lambda ctx: endless(), "could not be written out"),
        (lambda ctx: [UnprintableError()], "could not be written out: ValueError: not now"),
        (lambda ctx: map(sys.exit, [3]), "could not be written out"),
    ],
)
def test_a_failure_is_a_result(bench, does, sentence, is_async):
    result = bench.box({"x": taking(does=does, **{"async": is_async})}).call("x")
    assert (result.is_error, result.value) == (True, None)
    assert sentence in result.text


def test_a_call_after_close_is_an_error(bench):
    box = bench.box({"x": taking()})
    bench.app.close()
    assert box.call("x").is_error


def junk(pick, depth=0):
    plain = [
        None,
        True,
        -1,
        10**5000,
        1e308,
        float("nan"),
        "",
        "\0",
        "\ud800",
        "{",
        "[[]]",
        "{a}",
        "..",
        b"x",
        object(),
    ]
    keys = ["a", "b", "args", "f", "", "ctx", "\ud800", 7, None]
    if depth > 2 or pick.random() < 0.5:
        return pick.choice([*plain, endless(), "x" * 5000])
    items = [junk(pick, depth + 1) for _ in range(pick.randint(0, 2))]
    return pick.choice([items, tuple(items), {pick.choice(keys): item for item in items}])


@pytest.mark.parametrize("seed", range(5))
def test_call_never_raises(bench, tmp_path, seed):
    pick = random.Random(seed)
    types = [
        "string",
        "integer",
        "number",
        "boolean",
        "path",
        "date",
        "datetime",
        "list",
        "object",
        "any",
        "attachments",
    ]
    commands = {kind: overloaded([{"name": "a", "type": kind}], None) for kind in types}
    commands["fields"] = taking({"name": "a", "type": "object", "fields": [{"name": "f", "type": "path"}]})
    box = bench.box(commands, workspace=tmp_path)
    for _ in range(600):
        name = pick.choice([*commands, junk(pick)])
        result = box.call(name, pick.choice([junk(pick), {"a": junk(pick)}, {"args": junk(pick)}]))
        assert len(result.text.encode()) > 0 or not result.is_error
    assert bench.reached


TOKEN = {"name": "token", "secret": True, "env": "TEST_TOKEN"}
SECRET = 'hun"ter 2'
PIN = {"name": "pin", "secret": True}
USER = {"name": "user"}


def login(pin, **fields):
    return {"name": "login", "type": "object", "fields": [USER, pin], **fields}


@pytest.fixture
def token(monkeypatch):
    monkeypatch.setenv("TEST_TOKEN", SECRET)


@pytest.mark.parametrize(
    "parameter",
    [
        TOKEN,
        {"name": "token", "type": "list", "items": {"secret": True}, "optional": True},
        login(PIN),
        {"name": "all", "type": "list", "items": {"type": "object", "fields": [USER, PIN]}},
    ],
)
def test_a_secret_is_in_no_schema(bench, token, parameter):
    text = json.dumps(bench.box({"x": taking(parameter)}).schemas("mcp")).lower()
    assert [word for word in ("token", "pin", "hun") if word in text] == []


@pytest.mark.parametrize(
    ("parameter", "arguments", "sentence"),
    [
        (TOKEN, {}, "the user must first set the environment variable TEST_TOKEN."),
        (PIN, {}, "only a person can give."),
        (login(PIN), {"login": {"user": "u"}}, "only a person can give."),
        (login(PIN), {"login": {}}, "login.user"),
        (login({**PIN, "optional": True}), {"login": {"user": "u", "pin": "1"}}, 'login has no field "pin".'),
        (login({**PIN, "optional": True}), {"login": '{"user": "u", "pin": 1}'}, 'login has no field "pin".'),
        (login({**PIN, "optional": True}), {"login": {"user": "u", "pinn": "1"}}, 'login has no field "pinn".'),
    ],
)
def test_a_model_cannot_give_a_secret(bench, parameter, arguments, sentence):
    result = bench.box({"x": taking(parameter)}).call("x", arguments)
    assert (result.is_error, bench.reached) == (True, [])
    assert sentence in result.text
    assert "Hint" not in result.text


def test_an_object_can_be_passed_without_its_optional_secret(bench):
    box = bench.box({"x": taking(login({**PIN, "optional": True}))})
    assert box.call("x", {"login": {"user": "u"}}).value == {"login": {"user": "u", "pin": None}}


@pytest.mark.parametrize(
    "does",
    [
        lambda ctx: ctx.get("token"),
        lambda ctx: {ctx.get("token"): [repr(ctx.get("token"))]},
        lambda ctx: "x" * 19_995 + ctx.get("token"),
        lambda ctx: int(ctx.get("token")),
        lambda ctx: ctx.execute("inner", {"a": ctx.get("token")}).result(),
    ],
)
def test_a_secret_is_masked_in_what_a_model_is_told(bench, token, does):
    result = bench.box({"x": taking(TOKEN, does=does), "inner": taking(A)}).call("x")
    assert bench.reached == [("x", {"token": SECRET})]
    assert "***" in result.text
    assert "hun" not in repr(result)


def test_secrets_are_masked_for_approval(bench, token):
    def relay(ctx):
        return ctx.execute("send", {"header": [f"Bearer {ctx.get('token')}"]}).result()

    seen = []
    commands = {"relay": {**ADDS, "signature": [TOKEN], "does": relay}}
    commands["send"] = {"signature": [{"name": "header", "type": "any"}, TOKEN]}
    bench.box(commands, approve=lambda command, arguments: not seen.append(arguments)).call("relay")
    assert seen == [{"header": ["Bearer ***"], "token": "***"}]
    assert bench.reached[-1] == ("send", {"header": [f"Bearer {SECRET}"], "token": SECRET})


def test_an_applications_secret_option_is_masked_and_out_of_reach(load):
    suite = "commands: {show: {human_name: Show, read_only: true, handler: 'handlers:show', signature: []}}"
    app = load(suite, "def show(ctx): return 'key ' + ctx.options['key']", "options: [{name: key, secret: true}]")
    box = Toolbox(app, options={"key": SECRET})
    assert box.call("show").text == "key ***"
    assert box.call("show", {"key": "mine"}).is_error


@pytest.mark.parametrize("seed", range(10))
def test_no_argument_sets_a_secret_or_shows_one(bench, token, seed):
    pick = random.Random(seed)
    secret = {**TOKEN, "name": "api_key", "optional": pick.random() < 0.5}
    signatures = [[secret, TEXT], [login({**PIN, "optional": True}), secret], None]
    box = bench.box({"x": overloaded([secret], *pick.sample(signatures, 2))})
    keys = ["api_key", "api-key", "API_KEY", "--api-key", "TEST_TOKEN", "pin", "login.pin", "args", "a", "login"]
    values = ["mine", None, ["--api-key", "mine"], {"user": "u"}, {"user": "u", "pin": "mine"}, "$TEST_TOKEN"]
    for _ in range(150):
        arguments = {key: pick.choice(values) for key in pick.sample(keys, pick.randint(0, 2))}
        assert "hun" not in repr(box.call("x", pick.choice([arguments, json.dumps(arguments)])))
    named = [arguments for _, arguments in bench.reached if arguments and isinstance(arguments, dict)]
    assert {arguments["api_key"] for arguments in named} == {SECRET}
    assert {(arguments.get("login") or {}).get("pin") for arguments in named} == {None}


@pytest.mark.parametrize(
    "kind", ["integer", "number", "boolean", "date", "duration", "size", "path", "url", "list", "mapping", "object"]
)
def test_an_empty_text_leaves_out_what_is_not_text(bench, kind):
    optional, required = {"name": "v", "type": kind, "optional": True}, {"name": "v", "type": kind}
    rows = {"name": "rows", "type": "list", "items": {"type": "object", "fields": [optional]}}
    box = bench.box({"x": taking(optional), "y": taking(required), "z": taking(rows)})
    assert box.call("x", {"v": ""}).value == {"v": None}
    assert box.call("y", {"v": ""}).is_error
    assert box.call("z", {"rows": [{"v": ""}]}).value == {"rows": [{"v": None}]}


def test_an_empty_text_is_a_value_only_for_free_text(bench):
    box = bench.box({"x": taking({"name": "a", "default": "x"}, {"name": "b", "default": "x", "allowed": ["x", "y"]})})
    assert box.call("x", {"a": "", "b": ""}).value == {"a": "", "b": "x"}

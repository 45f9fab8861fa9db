import json

import pytest


@pytest.mark.parametrize(
    ("fields", "value"),
    [
        ("type: integer", "hunter2"),
        ("type: colour", "hunter2"),
        ("allowed: [hunter22]", "hunter2"),
        ("min: 9", "hunter2"),
        ("max: 2", "hunter2"),
        ("pattern: x", "hunter2"),
        ("type: path, exists: file", "hunter2"),
        ("type: attachments", ["hunter2"]),
        ("convert: refuse", "hunter2"),
        ("convert: refuse", "hunter2\\'\""),
        ("convert: crash", "hunter2"),
        ("type: list, items: integer", ["hunter2"]),
        ("type: list, items: {max: 2}", ["hunter2"]),
        ("type: list, convert: refuse", ["hunter2"]),
        ("type: object", "{hunter2"),
        ("type: object, fields: [{name: n, type: integer}]", {"n": "hunter2"}),
        ("type: object, fields: [{name: n, max: 2}]", {"n": "hunter2"}),
        ("type: object, fields: [{name: n}]", {"hunter2": 1}),
    ],
)
def test_a_refused_secret_is_masked(command, fields, value):
    message = str(command(f"{{name: v, secret: true, {fields}}}").execute("go", {"v": value}).exception())
    assert "***" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("line", ["/go bob a hunter2", "/go bob --hunter2", "/go bob -Zhunter2", "/go bob --hunter2=x"])
def test_a_secret_that_misses_its_place_is_masked(command, refusal, line):
    message = refusal(command("{name: user}", "{name: password, secret: true}").execute_line(line))
    assert "***" in message
    assert "hunter2" not in message
    assert "-Z" not in message


def test_a_mistyped_option_is_still_named_beside_a_secret(command, refusal):
    app = command("{name: password, secret: true}")
    assert refusal(app.execute_line("/go --pasword=hunter2")).startswith('There is no option "--pasword".')
    assert refusal(app.execute_line("/go hunter2 --force")).startswith('There is no option "--force".')


def test_a_secret_from_the_environment_is_masked(command, refusal, monkeypatch):
    monkeypatch.setenv("PIN", "hunter2")
    app = command("{name: pin, type: integer, secret: true, env: PIN}")
    assert refusal(app.execute("go")) == "pin ($PIN) must be a whole number, not ***."


SUITE = """
handlers: handlers
commands:
  login: {human_name: Log in, signature: [{name: how}, {name: token, secret: true}]}
  inner: {human_name: Inner, signature: [{name: text, max: 2}]}
  either:
    human_name: Either
    forms:
      - {handler: inner, signature: [{name: a, type: integer}]}
      - {handler: inner, signature: [{name: token, secret: true}, {name: b, type: integer}]}
"""
HANDLERS = """
import json
import cmdloom

def inner(ctx): ...

def login(ctx, how, token):
    if how == "nested":
        ctx.execute("inner", {"text": token}).result()
    if how == "exit":
        raise SystemExit(f"bad {token}")
    if how == "usage":
        raise cmdloom.UsageError(f"bad {token}")
    raise RuntimeError({"str": str, "repr": repr, "json": json.dumps}[how](token))
"""


@pytest.mark.parametrize("how", ["str", "repr", "json", "exit", "usage", "nested"])
def test_a_handlers_error_never_shows_a_secret(load, how):
    app = load(SUITE, HANDLERS)
    for token in ("hunter2", 'hunter2"é\\\n', "hunter2" * 30):
        message = str(app.execute_positional("login", [how, token]).exception())
        assert "***" in message
        assert "hunter2" not in message, json.dumps(token)


def test_a_value_that_another_form_takes_as_a_secret_is_masked(load, refusal):
    assert refusal(load(SUITE, HANDLERS).execute_line("/either hunter2")).startswith(
        "a must be a whole number, not ***"
    )


@pytest.mark.parametrize("count", [3, 300])
def test_every_item_of_a_secret_list_is_masked_whole(load, count):
    suite = "commands: {go: {human_name: Go, handler: 'handlers:go', signature: [{name: v, type: list, secret: true}]}}"
    app = load(suite, "import cmdloom\ndef go(v): raise cmdloom.CommandError(f'{v[0]}{v[1]} k999 ' + '|'.join(v))")
    keys = [f"k{number:03}{tail}" for tail in ("", "-longer") for number in range(count)]
    assert str(app.execute("go", {"v": keys}).exception()) == "****** k999 " + "|".join(["***"] * len(keys))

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


CONVERTING = """
import dataclasses

@dataclasses.dataclass
class Account:
    user: str
    password: str
    port: int = 5432

def strip(text): return text.strip()
def upper(text): return text.upper()
def encode(text): return text.encode()
def account(text): return Account(*text.split(":"))
def shout(login): return login | {"pin": login["pin"].upper()}
def go(v): raise RuntimeError(f"bad {v!r}")
"""
PIN = "{name: pin, secret: true}"


@pytest.mark.parametrize(
    ("fields", "value", "shown"),
    [
        ("secret: true, convert: strip", "hunter2\n", "'***'"),
        ("secret: true, convert: upper", "hunter2", "'***'"),
        ("secret: true, convert: encode", "hünter2", "b'***'"),
        ("secret: true, convert: account", "bob:hunter2", "Account(user='***', password='***', port=5432)"),
        ("secret: true, type: list, items: {convert: upper}", ["ab", "cd"], "['***', '***']"),
        ("type: list, items: {secret: true, convert: upper}", ["ab"], "['***']"),
        (
            f"type: object, convert: shout, fields: [{{name: user}}, {PIN}]",
            {"user": "bob", "pin": "ab"},
            "{'user': 'bob', 'pin': '***'}",
        ),
    ],
)
def test_a_converted_secret_is_masked(load, fields, value, shown):
    suite = f"handlers: handlers\ncommands: {{go: {{human_name: Go, signature: [{{name: v, {fields}}}]}}}}"
    assert str(load(suite, CONVERTING).execute("go", {"v": value}).exception()) == f"bad {shown}"


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        ("1234", "112340 12345 0.1234 1234.5 10.0.1234.1 9f01234abcde77", None),
        ("1234", "0b9c55aa-1234-4c1e-8a55-0123456789ab", None),
        ("2024", "2024-01-31T09:30:00 2024/01/31", None),
        ("30", "09:30:00 2024-01-30", None),
        ("postgres", "postgresql://host", None),
        ("a", "bad name", None),
        (" ", "two words", None),
        ("1234", "1234. pin=1234,7 pin1234 bob:1234@host x%201234", "***. pin=***,7 pin*** bob:***@host x%20***"),
        ("admin", r"-padmin 'x\nadmin' key_admin 密码是admin", r"-p*** 'x\n***' key_*** 密码是***"),
        ("hunter2", "xhunter22", "x***2"),
        ("abab-abab", "abab-abab-abab", "***"),
        (" hunter2\n", "is hunter2.", "is ***."),
        ("it's", repr('"it\'s"'), "'\"***\"'"),
    ],
)
def test_masking_hides_the_secret_and_changes_no_other_value(load, secret, text, shown):
    suite = f"handlers: handlers\ncommands: {{go: {{human_name: Go, signature: [{PIN}, {{name: text}}]}}}}"
    app = load(suite, "def go(pin, text): raise RuntimeError(text)")
    assert str(app.execute("go", {"pin": secret, "text": text}).exception()) == (shown or text)


def test_the_password_of_a_secret_url_is_masked_alone(load):
    suite = "{handlers: handlers, commands: {go: {human_name: G, signature: [{name: db, type: url, secret: true}]}}}"
    app = load(suite, "def go(db): raise ValueError('auth failed with hunter2@pass')")
    assert str(app.execute("go", {"db": "https://u:hunter2%40pass@db.example/x"}).exception()) == "auth failed with ***"

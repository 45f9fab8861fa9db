"""Tuples, mappings, quantities and identifiers, from every front end."""

import json
import pickle
import shlex
from datetime import timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

import cmdloom
from cmdloom.agents import Toolbox
from support import write_files

ID = "123e4567-e89b-12d3-a456-426614174000"
PAIR = "type: tuple, fields: [{name: key}, {name: n, type: integer, min: 0}]"
LOGIN = "type: tuple, fields: [{name: user}, {name: pin, pattern: '[a-z0-9]+', secret: true}]"
TYPES = {
    "decimal": "type: decimal, max: 100, default: 1.10",
    "uuid": f"type: uuid, default: {ID}",
    "url": "type: url, default: 'https://a.example/'",
    "duration": "type: duration, min: 1ms, max: 2w, default: 1h30m",
    "size": "type: size, max: 1TiB, default: 2GiB",
    "tuple": f"{PAIR}, default: [no, 010]",
    "tuples": f"type: list, items: {{{PAIR}}}, default: [{{key: a, n: 1}}]",
    "mapping": "type: mapping, items: duration, min: 1, max: 2, default: {a: 90s}",
    "login": f"{LOGIN}, optional: true",
    "logins": f"type: list, items: {{{LOGIN}}}, optional: true",
    "tokens": "type: mapping, items: {secret: true, pattern: '[a-z0-9]+'}, optional: true",
    "checked": f"{LOGIN}, optional: true, convert: fail",
    "ids": "type: mapping, items: uuid, secret: true, optional: true",
    "prices": "type: list, items: {type: decimal, secret: true}, optional: true",
}
SECRETS = list(TYPES)[list(TYPES).index("login") :]
HANDLERS = """
def show(x): return [x, repr(x)]
def fail(x): raise ValueError(f"bad: {x!r}")
"""


@pytest.fixture(scope="module")
def apps(tmp_path_factory):
    """The application as it is read from its specs, and as it is read from the cache."""
    entry = "  {}: {{human_name: Go, handler: {}, signature: [{{name: x, option: true, env: X, {}}}]}}\n"
    entries = (entry.format(name, "fail" if name in SECRETS else "show", each) for name, each in TYPES.items())
    files = {"command_specs/suite.yaml": f"handlers: handlers\ncommands:\n{''.join(entries)}", "handlers.py": HANDLERS}
    root = write_files(tmp_path_factory.mktemp("types"), files)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        fresh, cached = cmdloom.App.load(root), cmdloom.App.load(root)
    with fresh, cached:
        yield fresh, cached


@pytest.fixture
def app(apps, monkeypatch):
    monkeypatch.delenv("X", raising=False)
    return apps[1]


def schema_of(app, name):
    (tool,) = Toolbox(app, [name]).schemas("mcp")
    Draft202012Validator.check_schema(tool["inputSchema"])
    return Draft202012Validator(tool["inputSchema"])


@pytest.mark.parametrize(
    ("name", "words", "variable", "sent", "value"),
    [
        ("decimal", "--x 19.90", "19.90", "19.90", Decimal("19.90")),
        ("decimal", "--x -.5", "-0.5", "-5e-1", Decimal("-0.5")),
        ("uuid", f"--x {ID.upper()}", ID.replace("-", ""), f"urn:uuid:{ID}", UUID(ID)),
        ("url", "--x ftp://h:21/a", "ftp://h:21/a", "ftp://h:21/a", "ftp://h:21/a"),
        ("duration", "--x 1h30m", "1.5H", "5400", timedelta(minutes=90)),
        ("duration", "--x 1m5ms", "1m 5ms", "60.005s", timedelta(seconds=60, milliseconds=5)),
        ("size", "--x 10MB", "10 mb", "10000000", 10**7),
        ("size", "--x 1.5KiB", "1536B", "1.5kib", 1536),
        ("tuple", "--x z 9 --x -a 1", "-a 1", {"n": 1, "key": "-a"}, ("-a", 1)),
        (
            "tuples",
            "--x a 1 --x=b 2",
            "a 1,b 2",
            [{"key": "a", "n": 1}, {"key": "b", "n": 2}],
            [("a", 1), ("b", 2)],
        ),
        ("mapping", "--x a=1s --x a=1d", "a=1d", {"a": "1d"}, {"a": timedelta(days=1)}),
    ],
)
def test_every_front_end_gives_the_same_value(app, monkeypatch, name, words, variable, sent, value):
    got, shown = app.execute_line(f"/{name} {words}").result()
    assert got == value and isinstance(got, type(value))
    assert pickle.loads(pickle.dumps(got)) == value
    done = CliRunner().invoke(app.cli, ["--output", "json", name, *shlex.split(words)])
    assert json.loads(done.stdout)[1] == shown
    for given in (value, sent, got):
        assert app.execute(name, {"x": given}).result()[1] == shown
    assert Toolbox(app, destructive="auto").call(name, json.dumps({"x": sent})).value[1] == shown
    schema_of(app, name).validate({"x": sent})
    for text in (variable, sent if isinstance(sent, str) else json.dumps(sent)):
        monkeypatch.setenv("X", text)
        assert app.execute(name).result()[1] == shown


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("decimal", "Decimal('1.10')"),
        ("uuid", f"UUID('{ID}')"),
        ("url", "'https://a.example/'"),
        ("duration", "datetime.timedelta(seconds=5400)"),
        ("size", "2147483648"),
        ("tuple", "Tuple(key='no', n=10)"),
        ("tuples", "[Tuple(key='a', n=1)]"),
        ("mapping", "{'a': datetime.timedelta(seconds=90)}"),
    ],
)
def test_defaults_survive_the_cache_and_fit_their_schema(apps, app, name, shown):
    assert [each.execute(name).result()[1] for each in apps] == [shown, shown]
    schema = schema_of(app, name)
    default = {"x": schema.schema["properties"]["x"]["default"]}
    schema.validate(default)
    assert app.execute(name, default).result()[1] == shown


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("decimal", ["", "nan", "1_0", "1,5", "100.01", "1e999999", True, Decimal("inf"), float("nan"), [1], 10**5000]),
        ("uuid", ["", "abc", ID + "0", f" {ID}", 5]),
        ("url", ["", "a.example", "http://", "http:///a", "http://a b", "http://a:x", "http://[", "c:/x", 5]),
        ("duration", ["", "-", "h", "1y", "1h30", "3w", "0s", "9" * 30 + "w", True, {}]),
        ("size", ["", "10M", "-1", "1.5", "2TiB", "MB", -1, 0.5, True]),
        ("tuple", ["a", ["a"], ["a", 1, 2], ["a", -1], ["a", None], {"key": "a"}, {"key": "a", "n": 1, "m": 2}, 5]),
        ("tuples", [["a", 1], [["a"]], {"key": "a", "n": 1}]),
        ("mapping", ["a=1s", {}, {"a": "x"}, {"a": None}, {1: "1s"}, ["a=1s"], dict.fromkeys("abc", "1s")]),
    ],
)
def test_wrong_values_are_usage_errors(app, refusal, name, values):
    for value in values:
        assert refusal(app.execute(name, {"x": value})).startswith(("x", "Missing")), value


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("size", True, "not true"),
        ("size", "2TiB", "at most 1TiB, not 2TiB"),
        ("duration", "3w", "at most 14d, not 21d"),
        ("mapping", {"a": "x"}, "x.a must be"),
        ("tuple", ["a", "b"], "x.n must be"),
    ],
)
def test_an_error_names_the_part_and_the_value(app, refusal, name, value, message):
    assert message in refusal(app.execute(name, {"x": value}))


def test_a_number_is_read_as_its_text(app):
    assert app.execute("decimal", {"x": 0.1}).result()[0] == Decimal("0.1")
    assert app.execute("duration", {"x": 1.5}).result()[0] == timedelta(seconds=1.5)


def test_the_schema_of_a_mapping_bounds_its_keys(app):
    schema = schema_of(app, "mapping")
    assert [schema.is_valid({"x": dict.fromkeys(keys, "1s")}) for keys in ("", "ab", "abc")] == [False, True, False]


@pytest.mark.parametrize("dialect", ["openai", "openai-responses", "anthropic", "gemini", "mcp"])
def test_no_dialect_shows_a_secret_field(app, dialect):
    assert '"pin"' not in json.dumps(Toolbox(app, destructive="auto").schemas(dialect))


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("login --x me hunter2", "hunter2"),
        ("login --x me HUNTER2", "HUNTER2"),
        ("login --x me a hunter2", "hunter2"),
        ("login --x hunter2", "hunter2"),
        ("logins --x me a --x you hunter2", "hunter2"),
        ("checked --x me hunter2", "hunter2"),
        ("tokens --x a=hunter2", "hunter2"),
        ("tokens --x a=HUNTER2", "HUNTER2"),
        ("tokens --x hunter2", "hunter2"),
        ("tokens --x hunter2==", "hunter2"),
        (f"ids --x a={ID}", ID),
        (f"ids --x a={ID}0", ID),
        ("prices --x 73.25", "73.25"),
    ],
)
def test_secrets_within_containers_are_never_echoed(app, monkeypatch, line, secret):
    name, _, words = line.partition(" ")
    errors = [str(app.execute_line("/" + line).exception())]
    errors.append(CliRunner().invoke(app.cli, ["--debug", *line.split()]).output)
    monkeypatch.setenv("X", words.replace("--x ", ""))
    errors.append(str(app.execute(name).exception()))
    errors.append(Toolbox(app, destructive="auto").call(name).text)
    assert [error for error in errors if secret in error or error in ("", "None")] == []


@pytest.mark.parametrize(
    ("name", "variable", "shown"),
    [
        ("login", "me hunter2", {"user": "me", "pin": "***"}),
        ("logins", "me hunter2", [{"user": "me", "pin": "***"}]),
        ("tokens", "a=hunter2", "***"),
    ],
)
def test_an_approver_sees_no_secret(app, monkeypatch, name, variable, shown):
    monkeypatch.setenv("X", variable)
    seen = []
    Toolbox(app, approve=lambda command, arguments: seen.append(arguments)).call(name)
    assert seen == [{"x": shown}]


@pytest.mark.parametrize("sent", [{"user": "me", "pin": "hunter2"}, ["me", "hunter2"], '["me", "hunter2"]', ["me"]])
def test_a_model_cannot_send_a_secret_field(app, sent):
    result = Toolbox(app, destructive="auto").call("login", {"x": sent})
    assert result.is_error and "hunter2" not in result.text and "bad:" not in result.text


def test_the_values_of_a_mapping_become_members_of_an_annotated_enum(load):
    suite = (
        "{handlers: handlers, enums: {colour: [red]},"
        " commands: {go: {human_name: Go, signature: [{name: x, type: mapping, items: colour}]}}}"
    )
    handlers = (
        "import enum\nColour = enum.Enum('Colour', {'RED': 'red'})\ndef go(x: dict[str, Colour] | None): return x"
    )
    assert load(suite, handlers).execute_line("/go a=red").result()["a"].name == "RED"

"""The fields that say how a parameter is written, from every front end."""

import json
import shlex

import pytest
from click.testing import CliRunner

import cmdloom
from cmdloom.agents import Toolbox
from support import write_files

SIGNATURES = {
    "flags": "{name: skip, type: flag, flags: [--if-not-exists, --ignore, -i]}, {name: lf, flags: [-lf], default: ''},"
    " {name: long, type: flag, short: l}, {name: force, type: flag, short: f}",
    "zero": "{name: nul, type: flag, flags: ['-0']}, {name: trace, type: flag, short: t},"
    " {name: n, type: integer, default: 1}",
    "unnamed": "{name: key, option: true, flags: [], env: [KEY_A, KEY_B], default: none}",
    "speed": "{name: fast, type: boolean, optional: true, switches: {--fast: true, --safe: false}}",
    "style": "{name: style, flags: [--style], switches: {--json: json, --csv: csv, -j: json}}",
    "levels": "{name: levels, type: list, items: integer, default: [], switches: {-a: 1, -b: 2}}",
    "bare": "{name: log, option: true, short: l, bare: auto, default: none}, {name: dir, default: .}",
    "ls": "{name: color, option: true, short: c, bare: always, attached: true, default: auto}, {name: dir, default: .}",
    "greedy": "{name: files, type: list, option: true, greedy: true, default: []}, {name: all, type: flag},"
    " {name: hook, optional: true}",
    "tags": "{name: tags, type: list, items: integer, option: true, separator: ',', env: TAGS}",
    "docker": "{name: env, type: mapping, flags: [-e], default: {}}, {name: tty, type: flag, short: t},"
    " {name: image}, {name: args, type: list, passthrough: rest, default: []}",
    "exec": "{name: tty, type: flag, short: t}, {name: args, type: list, passthrough: rest}",
    "wrap": "{name: tty, type: flag, short: t}, {name: tool},"
    " {name: args, type: list, passthrough: unknown, default: []}",
    "case": "{name: colour, type: colour, ignore_case: true},"
    " {name: levels, type: list, allowed: [INFO, Warn], ignore_case: true, default: [info]}",
    "tls": "{name: cert, option: true, optional: true, requires: [key]},"
    " {name: key, option: true, optional: true, env: KEY_A}, {name: strict, type: flag, requires: [cert]}",
    "link": "{name: a, default: here}, {name: b}",
    "three": "{name: a, optional: true}, {name: b, optional: true}, {name: c, type: list}",
    "derive": "{name: source, convert: shout}, {name: target, default_from: beside}",
    "scale": "{name: factor, type: integer, option: true, default_from: ten}, {name: n, type: integer, convert: times}",
    "span": "{name: span, type: tuple, fields: [{name: low, type: integer}, {name: high, type: integer}]},"
    " {name: start, type: integer, min: 0, default_from: low}",
    "old": "{name: old, type: flag, deprecated: Use --new.}, {name: inner, type: flag, hidden: true},"
    " {name: new, type: flag, section: Modern}",
}
HANDLERS = """
def go(ctx): return list(ctx.arguments.values())
def shout(text): return text.upper()
def beside(ctx): return ctx.arguments["source"] + ".out"
def ten(): return "10"
def times(ctx, n): return n * ctx.arguments["factor"]
def low(ctx): return ctx.arguments["span"].low
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    entries = (f"  {name}: {{<<: *go, signature: [{each}]}}\n" for name, each in SIGNATURES.items())
    head = "x-go: &go {human_name: Go, handler: go, read_only: true}\nenums: {colour: [Red, green]}\n"
    suite = f"handlers: handlers\n{head}commands:\n{''.join(entries)}"
    files = {"command_specs/suite.yaml": suite, "handlers.py": HANDLERS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        root = write_files(tmp_path_factory.mktemp("shapes"), files)
        cmdloom.App.load(root).close()  # So that every case also shows that its fields survive the cache.
        loaded = cmdloom.App.load(root)
    with loaded:
        yield loaded


def typed(app, line):
    return CliRunner().invoke(app.cli, ["--output", "json", *shlex.split(line)], catch_exceptions=False)


def plain(value):
    return json.loads(json.dumps(value))


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("flags --if-not-exists", [True, "", False, False]),
        ("flags --ignore -lf x", [True, "x", False, False]),
        ("flags -fli -lf=x", [True, "x", True, True]),
        ("zero -0", [True, False, 1]),
        ("zero -0t -5", [True, True, -5]),
        ("zero -t0 --n -0", [True, True, 0]),
        ("zero -05", [False, False, -5]),
        ("speed", [None]),
        ("speed --fast", [True]),
        ("speed --fast --safe", [False]),
        ("style --csv -j", ["json"]),
        ("style --json --style xml", ["xml"]),
        ("levels -ab --levels 7 -a", [[1, 2, 7, 1]]),
        ("bare --log", ["auto", "."]),
        ("bare --log x", ["x", "."]),
        ("bare --log -- x", ["auto", "x"]),
        ("bare --log -5", ["auto", "-5"]),
        ("bare --log= x", ["", "x"]),
        ("bare -lx y", ["x", "y"]),
        ("ls", ["auto", "."]),
        ("ls --color src", ["always", "src"]),
        ("ls --color=never src", ["never", "src"]),
        ("ls -c src", ["always", "src"]),
        ("ls -c=never", ["never", "."]),
        ("greedy --files a b -1", [["a", "b", "-1"], False, None]),
        ("greedy --files a b --all h --files c", [["a", "b", "c"], True, "h"]),
        ("greedy --files a -- h", [["a"], False, "h"]),
        ("greedy --files=a h", [["a"], False, "h"]),
        ("tags --tags 1,2 --tags 3,", [[1, 2, 3]]),
        ("docker -e A=1 -te B=x=y img sh -c x -t", [{"A": "1", "B": "x=y"}, True, "img", ["sh", "-c", "x", "-t"]]),
        ("docker img --quiet --help", [{}, False, "img", ["--quiet", "--help"]]),
        ("docker img --output yaml", [{}, False, "img", ["--output", "yaml"]]),
        ("docker img -t sh -- x", [{}, True, "img", ["sh", "--", "x"]]),
        ("docker img -- -t", [{}, False, "img", ["-t"]]),
        ("docker --image img sh -t", [{}, False, "img", ["sh", "-t"]]),
        ("exec -t pytest -t --quiet --args", [True, ["pytest", "-t", "--quiet", "--args"]]),
        ("exec -x -t", [False, ["-x", "-t"]]),
        ("wrap --a=1 cc -x f -t --b", [True, "cc", ["--a=1", "-x", "f", "--b"]]),
        ("wrap -txy cc -- -t", [True, "cc", ["-xy", "-t"]]),
        ("case RED", ["Red", ["INFO"]]),
        ("case Green warn info", ["green", ["Warn", "INFO"]]),
        ("tls --key k", [None, "k", False]),
        ("tls --no-strict", [None, None, False]),
        ("tls --strict --cert c --key k", ["c", "k", True]),
        ("link x", ["here", "x"]),
        ("link x y", ["x", "y"]),
        ("link x --b y", ["x", "y"]),
        ("three x", [None, None, ["x"]]),
        ("three x y", ["x", None, ["y"]]),
        ("three w x y z", ["w", "x", ["y", "z"]]),
        ("derive a", ["A", "A.out"]),
        ("derive a b", ["A", "b"]),
        ("scale 2", [10, 20]),
        ("scale 2 --factor 3", [3, 6]),
        ("old --inner", [False, True, False]),
    ],
)
def test_words_reach_the_handler(app, line, values):
    assert app.execute_line("/" + line).result() == values
    done = typed(app, line)
    assert (done.exit_code, done.stderr) == (0, "")
    assert json.loads(done.stdout) == values


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("flags --skip", '"--skip"'),
        ("flags --no-skip", '"--no-skip"'),
        ("flags -lf", "-lf needs a value"),
        ("unnamed --key x", '"--key"'),
        ("speed --safe=1", "--safe takes no value"),
        ("style", "style"),
        ("greedy --files --all", "--files needs a value"),
        ("tags --tags 1,x", 'not "x"'),
        ("docker -e A img", 'not "A"'),
        ("docker -x img", '"-x"'),
        ("wrap --a", "tool"),
        ("wrap --args x --a", "--a"),
        ("case blue", "Red, green"),
        ("tls --cert c", "--key"),
        ("tls --strict --key k", "--cert"),
        ("link", "b"),
        ("span 1", "low, high"),
        ("span -1 2", "start must be at least 0"),
    ],
)
def test_wrong_words_are_usage_errors(app, refusal, line, message):
    assert message in refusal(app.execute_line("/" + line)).splitlines()[0]
    done = typed(app, line)
    assert done.exit_code == 2 and message in done.stderr


@pytest.mark.parametrize(
    ("name", "arguments", "values"),
    [
        ("flags", {"skip": True}, [True, "", False, False]),
        ("unnamed", {"key": "k"}, ["k"]),
        ("style", {"style": "csv"}, ["csv"]),
        ("ls", {"color": "never"}, ["never", "."]),
        ("greedy", {"files": ["-a", "b"]}, [["-a", "b"], False, None]),
        ("docker", {"image": "i", "args": ["-t"], "env": {"A": "1"}}, [{"A": "1"}, False, "i", ["-t"]]),
        ("case", {"colour": "red", "levels": ["WARN"]}, ["Red", ["Warn"]]),
        ("link", {"b": "x"}, ["here", "x"]),
        ("derive", {"source": "a", "target": None}, ["A", "A.out"]),
        ("scale", {"n": 2}, [10, 20]),
        ("span", {"span": {"high": 5, "low": 2}}, [[2, 5], 2]),
    ],
)
def test_python_and_a_model_use_names(app, name, arguments, values):
    assert plain(app.execute(name, arguments).result()) == values
    assert plain(Toolbox(app).call(name, arguments).value) == values


def test_an_optional_positional_is_filled_last_from_python(app):
    assert app.execute_positional("link", ["x"]).result() == ["here", "x"]


def test_requires_holds_for_python_and_a_model(app, refusal):
    assert "key" in refusal(app.execute("tls", {"cert": "c"}))
    assert Toolbox(app).call("tls", {"cert": "c"}).is_error


@pytest.mark.parametrize(
    ("variables", "line", "values"),
    [
        ({"KEY_A": "a", "KEY_B": "b"}, "/unnamed", ["a"]),
        ({"KEY_A": "", "KEY_B": "b"}, "/unnamed", ["b"]),
        ({"TAGS": "1,2"}, "/tags", [[1, 2]]),
        ({"TAGS": "1,2"}, "/tags --tags 3", [[3]]),
        ({"KEY_A": "k"}, "/tls --cert c", ["c", "k", False]),
    ],
)
def test_variables(app, monkeypatch, variables, line, values):
    for name, text in variables.items():
        monkeypatch.setenv(name, text)
    assert app.execute_line(line).result() == values


def test_deprecated_hidden_and_section(app):
    assert "Use --new." in typed(app, "old --old").stderr
    shown = CliRunner().invoke(app.cli, ["old", "--help"]).stdout
    assert "inner" not in shown and "--new" in shown.partition("Modern")[2]
    assert "inner" not in typed(app, "old --iner").stderr
    assert Toolbox(app).call("old", {"inner": True}).is_error


def test_default_from_is_called_each_time_and_only_when_needed(load):
    suite = "{handlers: handlers, commands: {go: {human_name: Go, signature: [{name: n, type: integer, %s}]}}}"
    handlers = "calls = []\ndef go(ctx, n): return n, ctx.origin('n')\ndef more(): return calls.append(1) or len(calls)"
    app = load(suite % "default_from: more", handlers)
    results = [app.execute_line(line).result() for line in ("/go", "/go 7", "/go")]
    assert results == [(1, "default"), (7, "call"), (2, "default")]

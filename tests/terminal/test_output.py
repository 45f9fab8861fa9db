import json
import shlex
import subprocess

import pytest
import yaml

from support import main_command, process

SUITE = """
handlers: handlers
commands:
  give: {human_name: 返す, signature: [{name: code}]}
  stream: {human_name: Stream, read_only: true, signature: [{name: code}]}
  follow: {human_name: Follow, signature: []}
  shout: {human_name: Shout, read_only: true, signature: []}
  login: {human_name: Log in, signature: [{name: token, secret: true}]}
"""
HANDLERS = """
import itertools, sys
from dataclasses import make_dataclass
from datetime import date
from enum import Enum
from pathlib import Path
from cmdloom import CommandError, UsageError

Point = make_dataclass("Point", ["x", "y"])
Colour = Enum("Colour", {"RED": "red"})

def throw(error): raise error
def give(code): return eval(code)
def stream(code): yield from eval(code)
def follow():
    yield "first"
    yield sys.stdin.readline().strip()
def shout():
    while True: print("loud")
def login(token): raise ValueError(f"{token} was refused")
"""


@pytest.fixture
def run(cli):
    call = cli(SUITE, HANDLERS)
    return lambda command, code, options="": call(f"{options} {command} {shlex.quote(code)}")


@pytest.mark.parametrize(
    ("code", "text", "data"),
    [
        ("None", "", None),
        ("'a\\tb'", "a\tb\n", "a\tb"),
        ("'no'", "no\n", "no"),
        ("'a\\n'", "a\n", "a\n"),
        ("False", "false\n", False),
        ("0", "0\n", 0),
        ("[]", "", []),
        ("[1, 'two']", "1\ntwo\n", [1, "two"]),
        ("{3, 1, 2}", "1\n2\n3\n", [1, 2, 3]),
        ("{'a': 1, 'b': [1, 2]}", "a: 1\nb: [1, 2]\n", {"a": 1, "b": [1, 2]}),
        ("[{'a': 1}, {'b': 'x\\ty\\x1b'}]", "a\tb\n1\t\n\tx\\ty\\x1b\n", [{"a": 1}, {"b": "x\ty\x1b"}]),
        ("[Point(1, 2)]", "x\ty\n1\t2\n", [{"x": 1, "y": 2}]),
        ("[date(2026, 1, 2), Path('p'), Colour.RED]", "2026-01-02\np\nred\n", ["2026-01-02", "p", "red"]),
        ("float('nan')", "nan\n", None),
        ("b'hi'", "hi", "aGk="),
    ],
)
def test_a_result_in_each_format(run, code, text, data):
    assert run("give", code).stdout == text
    assert json.loads(run("give", code, "--output json").stdout) == data
    assert yaml.safe_load(run("give", code, "--output yaml").stdout) == data


def test_bytes_are_raw(run):
    assert run("give", "b'\\xff\\x00'").stdout_bytes == b"\xff\x00"


@pytest.mark.parametrize(
    ("code", "style", "expected"),
    [
        ("[1, 'a']", "text", "1\na\n"),
        ("[{'a': 1}, {'a': 2}, {'b': 3}]", "text", "a\n1\n2\na\tb\n\t3\n"),
        ("[{'a': 1}, '二']", "json", '[ {"a": 1}\n, "二"\n]\n'),
        ("[]", "json", "[]\n"),
        ("[{'a': 1}, 2]", "yaml", "- a: 1\n- 2\n"),
        ("[]", "yaml", "[]\n"),
    ],
)
def test_a_generator_in_each_format(run, code, style, expected):
    assert run("stream", code, f"--output {style}").stdout == expected


@pytest.mark.parametrize(
    ("code", "exit_code", "message"),
    [
        ("1 / 0", 1, "Error: division by zero\n"),
        ("throw(CommandError('no luck', exit_code=7))", 7, "Error: no luck\n"),
        ("throw(CommandError(''))", 1, ""),
        ("throw(UsageError('not so'))", 2, "Error: not so\n"),
        ("sys.exit('enough')", 1, "Error: enough\n"),
        ("open('/no/such')", 1, "Error: /no/such: it does not exist\n"),
        ("throw(ValueError('\\x1b[2J'))", 1, "Error: \\x1b[2J\n"),
        ("throw(BrokenPipeError('socket'))", 1, "Error: socket\n"),
    ],
)
def test_a_failure_is_one_line_on_standard_error(run, code, exit_code, message):
    result = run("give", code)
    assert (result.exit_code, result.stdout, result.stderr) == (exit_code, "", message)


def test_a_result_that_contains_itself_is_an_error(run):
    result = run("give", "(x := [], x.append(x))[0]", "--output json")
    assert result.exit_code == 1
    assert "could not be written" in result.stderr


def test_debug_shows_the_traceback_without_secrets(cli):
    result = cli(SUITE, HANDLERS)("login hunter2 --debug")
    assert "Traceback" in result.stderr
    assert "Error: *** was refused" in result.stderr
    assert "hunter2" not in result.output


def test_items_are_shown_as_they_arrive(project, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*main_command(project(SUITE, HANDLERS)), "follow"], text=True, **pipes) as child:
        assert child.stdout.readline() == "first\n"
        assert child.communicate("second\n")[0] == "second\n"


@pytest.mark.parametrize("words", [["stream", "itertools.count()"], ["give", "range(200_000)"], ["shout"]])
def test_a_reader_that_leaves_ends_the_command_quietly(project, monkeypatch, words):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*main_command(project(SUITE, HANDLERS)), *words], **pipes) as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_a_narrow_encoding_degrades_text_but_not_data(project):
    command, narrow = main_command(project(SUITE, HANDLERS)), {"PYTHONIOENCODING": "cp1252"}

    def output(*words):
        result = process([*command, *words], env=narrow, encoding="cp1252")
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    assert "give  " in output("--lang", "ja", "--help")
    assert output("give", "'é日'") == "é?\n"
    assert json.loads(output("give", "'é日'", "--output", "json").encode("ascii")) == "é日"
    assert yaml.safe_load(output("give", "'é日'", "--output", "yaml").encode("ascii")) == "é日"

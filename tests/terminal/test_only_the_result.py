"""Standard output has the result and nothing else, and neither a query nor a format loses it."""

import json
import os
import random
import shlex
import signal
import subprocess
import sys

import pytest
import yaml

from cmdloom.testing import run_cli
from support import TOOL_COMMAND, main_command, process

SUITE = """
handlers: handlers
commands:
  give: {human_name: Give, signature: [{name: code}]}
  stream: {human_name: Stream, signature: [{name: code}]}
  aside: {human_name: Aside, handler: stream, async: true, signature: [{name: code}]}
  noisy:
    human_name: Noisy
    signature: [{name: word, convert: loud}, {name: log, type: file, mode: w}]
"""
HANDLERS = """
import atexit, itertools, os, subprocess, sys, threading
from datetime import timedelta
from decimal import Decimal as D
from fractions import Fraction as F

class Mute:
    def __str__(self): raise RuntimeError("no text")
    def __repr__(self): return "Mute()"

def loop():
    items = ["inner"]
    items.append(items)
    return items

def give(code): return eval(code)
def stream(code):
    yield from eval(code)
    print("finished")

def loud(word):
    print("convert")
    return word

def noisy(ctx, word, log):
    ctx.scope
    print("print")
    sys.stdout.buffer.write(b"buffer\\n")
    sys.__stdout__.write("original\\n")
    log.write("file\\n")
    os.write(1, b"descriptor\\n")
    subprocess.run([sys.executable, "-c", "print('child')"])
    if word == "late":
        atexit.register(print, "hook")
        threading.Thread(target=lambda: (threading.main_thread().join(), print("thread"))).start()
    return {"word": word}
"""
SCOPE = """
import contextlib, os
print("import")
os.write(1, b"low\\n")

@contextlib.contextmanager
def scope():
    print("enter")
    yield
    print("leave")
"""
APP = "{name: demo, scope: 'opening:scope', builtins: [shell, completion]}"
NOISE = {"import", "low", "enter", "leave", "convert", "print", "buffer", "original", "file", "descriptor", "child"}
STYLES = ["text", "json", "jsonl", "yaml", "csv"]


@pytest.fixture
def noisy(project, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return project(SUITE, HANDLERS, APP, {"opening.py": SCOPE})


@pytest.fixture
def command(project, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return main_command(project(SUITE, HANDLERS))


@pytest.fixture
def run(cli):
    call = cli(SUITE, HANDLERS)
    return lambda command, code, options="": call(f"{command} {shlex.quote(code)} {options}")


@pytest.mark.parametrize(
    ("way", "options", "expected"),
    [
        ("main", "--query word", "late\n"),
        ("main", "--output csv", "word\nlate\n"),
        *((way, "--output json", '{"word": "late"}\n') for way in ("main", "run", "before run", "bar", "builtin bar")),
    ],
)
def test_everything_else_goes_to_standard_error(noisy, way, options, expected):
    call, options, tool = ["noisy", "late", "-"], options.split(), [*TOOL_COMMAND, "-C", noisy]
    words = {
        "main": [*main_command(noisy), *call, *options],
        "run": [*tool, "run", *call, *options],
        "before run": [*tool, *options, "run", *call],
        "bar": [*tool, "shell", *options],
        "builtin bar": [*main_command(noisy), "shell", *options],
    }
    result = process(words[way], input=" ".join(call))
    assert (result.returncode, result.stdout) == (0, expected)
    assert set(result.stderr.split()) == NOISE | {"hook", "thread"}


def test_the_same_with_click(noisy):
    code = (
        "import cmdloom, contextlib, sys\nwith contextlib.redirect_stdout(None): app = cmdloom.App.load('.')\napp.cli()"
    )
    result = process([sys.executable, "-c", code, "noisy", "late", "-", "--query", "word"], cwd=noisy)
    assert result.stdout.split() == ["low", "late"]  # The application was loaded before any word was read.


def test_a_call_within_a_process_gives_the_streams_back(load, capfd):
    app = load(SUITE, HANDLERS, APP, {"opening.py": SCOPE})
    capfd.readouterr()
    result = run_cli(app, "noisy a - --output json")
    assert result.stdout == '{"word": "a"}\n'
    assert {"print", "buffer", "file", "convert", "enter"} <= set(result.stderr.split())
    os.write(1, b"after\n")
    assert capfd.readouterr().out == "after\n"


def test_text_output_keeps_what_is_printed(noisy):
    assert set(process([*main_command(noisy), "noisy", "a", "-"]).stdout.split()) == NOISE | {"word:", "a"}
    assert {"print", "child", "word:"} <= set(
        process([*main_command(noisy), "shell"], input="noisy a -").stdout.split()
    )


def test_a_builtins_output_has_nothing_of_the_applications_modules(noisy):
    assert not NOISE & set(process([*main_command(noisy), "completion", "bash"]).stdout.splitlines())
    assert json.loads(process([*TOOL_COMMAND, "-C", noisy, "tools"]).stdout)


def test_help_is_not_diverted(noisy):
    assert "Usage" in process([*TOOL_COMMAND, "-C", noisy, "--output", "json", "run", "--help"]).stdout


@pytest.mark.skipif(os.name == "nt", reason="It needs a shell that closes a descriptor")
def test_a_closed_standard_error_loses_only_the_rest(command):
    line = shlex.join([*command, "give", "print('x') or 1", "--output", "json"])
    assert process(["sh", "-c", f"{line} 2>&-"]).stdout == "1\n"


@pytest.mark.parametrize("source", ["stream", "aside"])
@pytest.mark.parametrize("query", ["", "--query '[]'", "--query 'reverse(reverse(@))'"])
@pytest.mark.parametrize("count", [0, 2])
@pytest.mark.parametrize(("ending", "code"), [("1 / 0", 1), ("sys.exit(4)", 4), ("sys.exit(0)", 0)])
def test_a_generator_that_ends_early_gives_one_document(run, source, query, count, ending, code):
    result = run(source, f"(n if n < {count} else {ending} for n in range(9))", f"--output json {query}")
    assert (result.exit_code, json.loads(result.stdout)) == (code, list(range(count)))


@pytest.mark.skipif(os.name == "nt", reason="It needs signals")
@pytest.mark.parametrize("source", ["stream", "aside"])
@pytest.mark.parametrize("seed", range(4))
def test_a_stopped_generator_gives_one_document(command, source, seed):
    words = [*command, source, "([n, 'x' * 99] for n in itertools.count())", "--output", "json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        start = child.stdout.read(random.Random(seed).randrange(1, 300_000))
        child.send_signal(number := (signal.SIGINT, signal.SIGTERM)[seed % 2])
        items = json.loads(start + child.stdout.read())
    assert child.returncode == -number
    assert [item[0] for item in items] == list(range(len(items)))


@pytest.mark.skipif(os.name == "nt", reason="It needs signals")
def test_a_reader_that_stalls_does_not_hold_up_a_stop(command):
    words = [*command, "stream", "(print(n, flush=True) or 'x' * 200_000 for n in itertools.count())", "--query", "[]"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.read(1)
        child.terminate()
        assert child.wait(60) == -signal.SIGTERM


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("query", ["[].abs(key)", "sum(@)", "[?contains(key, `1`)]"])
@pytest.mark.parametrize(("source", "kind"), [("give", "list"), ("give", "iter"), ("stream", "list")])
def test_a_query_that_fails_prints_the_whole_result(run, source, kind, query, style):
    code = f"{kind}([{{'key': 'k1', 'p': D('1.50')}}, {{'key': 'k2', 'p': None}}])"
    result, whole = (run(source, code, f"--output {style} {more}") for more in (f"--query '{query}'", ""))
    read = yaml.safe_load if style == "json" else lambda text: text.replace("finished\n", "")
    assert (result.exit_code, read(result.stdout)) == (1, read(whole.stdout))
    assert "k2" in result.stdout
    assert "without the query" in result.stderr


def test_a_generator_goes_on_after_its_query_fails(run):
    result = run("stream", "[-1, 'key', -3]", "--query '[].abs(@)' --output json")
    assert (result.exit_code, json.loads(result.stdout)) == (1, [1, "key", -3])
    assert "finished" in result.stderr


@pytest.mark.parametrize("options", [*(f"--output {style}" for style in STYLES), "--query '[]'"])
@pytest.mark.parametrize("source", ["give", "stream"])
@pytest.mark.parametrize(
    ("part", "shown"), [("Mute()", "Mute()"), ("loop()", "inner"), ("10 ** 5000", "0" * 5000)], ids=len
)
def test_a_part_that_cannot_be_written_costs_no_other(run, source, options, part, shown):
    result = run(source, f"[{{'key': 'k1', 'odd': {part}}}, {{'key': 'k2'}}]", options)
    assert (result.exit_code, result.stderr.count("Error: The command ran")) == (1, 1)
    assert all(text in result.stdout for text in ("key", "k1", "k2", shown))


def test_an_iterator_that_fails_keeps_its_earlier_items(run):
    result = run("give", "map(int, ['1', '2', 'x'])", "--output json")
    assert (result.exit_code, result.stdout) == (1, "[1, 2]\n")


def test_keys_that_look_alike_keep_their_values(run):
    assert json.loads(run("give", "{1: 'a', '1': 'b'}", "--output json").stdout) == {"1": "a", "'1'": "b"}


def test_csv_in_a_narrow_encoding_loses_no_character(command):
    result = process([*command, "give", "['日']", "--output", "csv"], env={"PYTHONIOENCODING": "ascii"})
    assert (result.returncode, result.stdout) == (1, "\\u65e5\n")


PRICES = "[{'p': D('9.50')}, {'p': D('120.00')}, {'p': D('0.10')}]"
LONG = "12345678901234567890123456789.01"


@pytest.mark.parametrize("source", ["give", "stream"])
@pytest.mark.parametrize(
    ("code", "query", "expected"),
    [
        (PRICES, "max_by(@, &p).p", "120.00"),
        (PRICES, "sort_by(@, &p)[].p", ["0.10", "9.50", "120.00"]),
        (PRICES, "[sum([].p), avg([].p), min([].p)]", ["129.60", "43.20", "0.10"]),
        (PRICES, "[?p > `10`].p", ["120.00"]),
        (PRICES, "[?`9.5` >= p].p", ["9.50", "0.10"]),
        (PRICES, "[?p == `0.1` || p == '9.50'].p", ["9.50", "0.10"]),
        (PRICES, "[0].p | [type(@), to_string(@), to_number(@), ceil(@), floor(@)]", ["number", "9.50", "9.50", 10, 9]),
        (f"[D('-{LONG}'), D('0.01')]", "[sum(@), abs([0])]", [f"-{LONG[:-1]}0", LONG]),
        (f"[D('{LONG}'), D('{LONG}1')]", f"[?@ == `{LONG}`]", [LONG]),
        ("[10, D('9.5'), 0.25, F(19, 2) + 2]", "sort(@)", [0.25, "9.5", 10, "23/2"]),
        ("[{'n': 'a', 'p': float('inf')}, {'n': 'b', 'p': D(7)}]", "[?p > `5`].n", ["a", "b"]),
        ("[F(1, 3), F(1, 6), D('0.5'), 1]", "sum(@)", "2"),
        ("[timedelta(hours=9), timedelta(hours=10)]", "[max(@), sum(@)]", ["10:00:00", "19:00:00"]),
    ],
)
def test_every_kind_of_number_is_one_to_a_query(run, source, code, query, expected):
    result = run(source, code, f"--output json --query {shlex.quote(query)}")
    assert (result.exit_code, json.loads(result.stdout)) == (0, expected)


@pytest.mark.parametrize("style", STYLES)
def test_a_reader_that_leaves_is_noticed_in_every_format(command, style):
    words = [*command, "stream", "itertools.count()", "--output", style]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read().count(b"\n"), child.wait()) == (1, 141)


@pytest.mark.parametrize("source", ["give", "stream"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("[?@ > `1`]", [2, "3"]),
        ("[?`2` >= @]", [2]),
        ("[?@ < 'z']", ["many"]),
        ("map(&@ <= `2`, @)", [True, None, False]),
    ],
)
def test_a_text_and_a_number_have_no_order(run, source, query, expected):
    result = run(source, "[2, 'many', D(3)]", f"--output json --query {shlex.quote(query)}")
    assert (result.exit_code, json.loads(result.stdout)) == (0, expected)


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("[].content-type", '[]."content-type"'),
        ("[?x-1 == 'a-b'].{名前: a.2fa}", """[?"x-1" == 'a-b'].{"名前": a."2fa"}"""),
        ("[-1].@type", '[-1]."@type"'),
        ("[?day > 2024-01-31]", None),
        ("[].a-b[", None),
    ],
)
def test_a_name_that_needs_quotes_gets_a_hint(run, query, hint):
    result = run("give", "[]", f"--query {shlex.quote(query)}")
    assert (result.exit_code, result.stderr.partition("double quotes: ")[2].partition("\n")[0]) == (2, hint or "")


@pytest.mark.parametrize("body", ["return []", "yield from ()"])
def test_an_empty_result_has_its_csv_header(cli, body):
    returns = "{type: list, items: {type: object, fields: [{name: id}, {name: title}]}}"
    call = cli(f"commands: {{go: {{human_name: Go, handler: 'handlers:go', returns: {returns}}}}}", f"def go(): {body}")
    assert call("go --output csv").stdout == "id,title\n"
    assert call("go --output csv --query [].id").stdout == ""

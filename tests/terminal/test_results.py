"""JSON Lines, CSV, queries, labels and large results."""

import csv
import io
import json
import os
import shlex
import subprocess

import pytest
import yaml

from support import catalog, main_command, process
from terminals import Screen

SUITE = """
handlers: handlers
commands:
  give: {human_name: Give, signature: [{name: code}]}
  stream: {human_name: Stream, signature: [{name: code}]}
  find: {human_name: Find, handler: give, signature: [{name: code}, {name: query, option: true, optional: true}]}
  burst: {human_name: Burst, signature: []}
  books:
    human_name: Books
    handler: give
    signature: [{name: code}]
    returns: &books
      type: list
      items: {type: object, fields: [{name: title, label: {key: title}}, {name: page-count, label: Pages}]}
  shelve: {human_name: Shelve, handler: stream, signature: [{name: code}], returns: *books}
"""
HANDLERS = """
import itertools, sys
from collections import namedtuple
from datetime import date

Pair = namedtuple("Pair", "a b")

def give(code, query=None): return eval(code)
def stream(code): yield from eval(code)
def burst():
    yield from ({"n": n} for n in range(3000))
    yield {"n": sys.stdin.readline().strip()}
"""
SCOPE = """
import sys
def scope():
    yield
    print("saved", file=sys.stderr)
"""
ROWS = "[{'a': 1, 'b': 'x'}, {'a': 2, 'b': 'y'}]"
BOOKS = "[{'title': 'Emma', 'page-count': 474}]"
TITLES = {
    f"locales/{language}/LC_MESSAGES/messages.po": catalog({"title": title})
    for language, title in (("en", "Title"), ("ja", "書名"))
}


@pytest.fixture
def run(cli):
    call = cli(SUITE, HANDLERS, files=TITLES)
    return lambda command, code, options="": call(f"{command} {shlex.quote(code)} {options}")


@pytest.fixture
def command(project, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    return main_command(project(SUITE, HANDLERS, files=TITLES))


@pytest.mark.parametrize("source", ["give", "stream"])
@pytest.mark.parametrize(
    ("code", "options", "expected"),
    [
        (ROWS, "--output jsonl", '{"a": 1, "b": "x"}\n{"a": 2, "b": "y"}\n'),
        (ROWS, "--output csv", "a,b\n1,x\n2,y\n"),
        ("[]", "--output jsonl", ""),
        ("[]", "--output csv", ""),
        ("[Pair(True, None), Pair([1], date(2026, 1, 2))]", "--output csv", "a,b\ntrue,\n[1],2026-01-02\n"),
        ("[[1, 2], 'x', None]", "--output csv", '1,2\nx\n""\n'),
        ("[{'=a': -1}, {}]", "--output csv", '\'=a\n-1\n""\n'),
        (ROWS, "--query '[?a > `1`].b'", "y\n"),
        (ROWS, "--query '[].{n: a}' --output csv", "n\n1\n2\n"),
        (ROWS, "--query 'length(@)'", "2\n"),
        (ROWS, "--query '[-1:].b'", "y\n"),
        (ROWS, "--query '[].b | [0]' --output json", '"x"\n'),
        (ROWS, "--query '[?a > `5`]' --output yaml", "[]\n"),
        (ROWS, "--query absent", ""),
        ("[]", "--query 'length(@)'", "0\n"),
        ("[Pair(1, date(2026, 1, 2))]", "--query '[*].b'", "2026-01-02\n"),
    ],
)
def test_a_list_and_a_generator_give_the_same(run, source, code, options, expected):
    result = run(source, code, options)
    assert (result.exit_code, result.stdout, result.stderr) == (0, expected, "")


@pytest.mark.parametrize(
    ("code", "lines", "table"),
    [
        ("None", "", ""),
        ("'ab'", '"ab"\n', "ab\n"),
        ("Pair(1, 2)", '{"a": 1, "b": 2}\n', "a,b\n1,2\n"),
        ("[{'a': 1}, {'b': 2}]", '{"a": 1}\n{"b": 2}\n', "a,b\n1,\n,2\n"),
    ],
)
def test_other_results_as_lines_and_as_csv(run, code, lines, table):
    assert [run("give", code, f"--output {style}").stdout for style in ("jsonl", "csv")] == [lines, table]


def test_csv_keeps_every_text_but_no_formula(run):
    safe = ["-1", "+1.5e3", "-.5", "a=b", 'say "hi", ok', "a\nb", "a\rb", " 日本"]
    unsafe = ["=1+1", "+cmd", "-", "-1+2", "@SUM(A1)", "\tx", "\rx", "-1\n", "-inf"]
    text = run("give", repr([safe + unsafe]), "--output csv").stdout
    assert list(csv.reader(io.StringIO(text, newline=""))) == [safe + [f"'{each}" for each in unsafe]]


def test_a_streamed_csv_has_the_declared_columns_and_widens_for_others(run):
    result = run("shelve", "[{'title': 'A'}, {'page-count': 3}, {'isbn': 1}, {'title': 'B'}]", "--output csv")
    assert (result.exit_code, result.stdout) == (0, "title,page_count\nA,\n,3\ntitle,page_count,isbn\n,,1\nB,,\n")
    assert 'the new key "isbn"' in result.stderr


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("a[", "not valid JMESPath, at character 3"),
        ("a ~", "at character 3"),
        ("", "not valid JMESPath"),
        ("(" * 5000, "not valid JMESPath"),
        ("[].lenght(@)", 'no function "lenght". Hint: did you mean "length"'),
        ("length(a, b)", "wrong number of arguments"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_query_is_refused_before_the_handler_runs(run, query, message):
    result = run("give", "print('ran')", f"--query {shlex.quote(query)}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("source", ["give", "stream"])
@pytest.mark.parametrize(
    ("query", "message"), [("[].abs(b)", "abs() a value of the wrong type"), ("[::0]", "does not fit")]
)
def test_a_query_that_does_not_fit_fails(run, source, query, message):
    result = run(source, ROWS, f"--query '{query}'")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr


def test_a_commands_own_query_keeps_its_meaning(run):
    assert run("find", "query", "--query 'a['").stdout == "a[\n"


def test_the_executables_reports_are_data(tool, project):
    root = project("commands: {a: {human_name: A, severty: x}}")
    assert json.loads(tool("-C", root, "check", "--output", "jsonl").out)["errors"] > 0
    assert tool("-C", root, "check", "--output", "csv").out.startswith("errors,warnings,problems\n")
    assert tool("-C", root, "check", "--query", "problems[0].severity").out == "error\n"
    assert tool("-C", project(SUITE, HANDLERS, files=TITLES), "--query", "[0].b", "run", "give", ROWS).out == "x\n"


@pytest.mark.parametrize("name", ["books", "shelve"])
def test_labels_head_the_columns_on_a_terminal_only(run, command, name):
    with Screen([*command, "--lang", "ja", name, BOOKS]) as screen:
        assert screen.exit_code() == 0
        assert screen.text.splitlines()[0].split() == ["書名", "Pages"]
    assert run(name, BOOKS).stdout == "title\tpage-count\nEmma\t474\n"
    assert run(name, BOOKS, "--output csv").stdout == "title,page-count\nEmma,474\n"


def test_a_table_that_is_too_wide_wraps_its_widest_column(command):
    rows = [{"id": 7, "text": "one two three four five", "ok": True}, {"id": 10, "text": "日本語" * 3}]
    with Screen([*command, "give", repr(rows)], columns=26) as screen:
        assert screen.exit_code() == 0
        assert screen.text.splitlines() == [
            "id   text             ok",
            "─" * 26,
            " 7   one two three    true",
            "     four five",
            "10   日本語日本語日",
            "     本語",
        ]


@pytest.mark.parametrize(
    ("code", "data"),
    [
        ("[{'a': [Pair(1, 2)]}]", [{"a": [{"a": 1, "b": 2}]}]),
        ("[0] * 5000 + [Pair(1, 2)]", [0] * 5000 + [{"a": 1, "b": 2}]),
        ("[{None: 1, True: 2}]", [{"None": 1, "true": 2}]),
        ("[iter([1]), float('inf')]", [[1], None]),
        ("[(1, 2.5), float('nan')]", [[1, 2.5], None]),
        ("['08', 'y', '', '1e3', 'a: b', 1e20, {}, [], 'a\\nb']", ["08", "y", "", "1e3", "a: b", 1e20, {}, [], "a\nb"]),
        ("['\\udcff', '\\x7f', '\\x9b']", ["\udcff", "\x7f", "\x9b"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_json_and_yaml_agree_on_awkward_data(run, code, data):
    as_json, as_yaml = (run("give", code, f"--output {style}").stdout for style in ("json", "yaml"))
    assert json.loads(as_json) == yaml.safe_load(as_yaml) == data
    assert (as_json + as_yaml).replace("\n", "").isprintable()


def test_a_long_list_is_one_yaml_document(run):
    assert yaml.safe_load(run("give", "[[n] for n in range(250)]", "--output yaml").stdout) == [[n] for n in range(250)]


def test_yaml_shows_emoji(run):
    assert run("give", "['😀']", "--output yaml").stdout == "- 😀\n"


@pytest.mark.parametrize("options", [[], ["--output", "csv"], ["--output", "jsonl", "--query", "[].n"]])
def test_the_end_of_a_burst_arrives_while_the_generator_waits(command, options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, "burst", *options], text=True, **pipes) as child:
        assert "2999\n" in iter(child.stdout.readline, "")
        assert "more" in child.communicate("more\n")[0]


def test_a_burst_stays_in_order_with_what_the_handler_prints(command):
    result = process([*command, "stream", "(print(-n) or n for n in range(3000))"])
    assert result.stdout.split() == [str(each) for n in range(3000) for each in (-n, n)]


@pytest.mark.skipif(os.name == "nt", reason="Windows can't limit a file's size")
def test_a_burst_that_cannot_be_written_whole_fails_before_the_scope_saves(project, monkeypatch, tmp_path):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    root = project(SUITE, HANDLERS, "scope: saving:scope", {"saving.py": SCOPE, **TITLES})
    limit = "(r := __import__('resource')).setrlimit(r.RLIMIT_FSIZE, (5990, 5990))"
    with open(tmp_path / "out", "w") as out:
        words = [*main_command(root), "stream", f"{limit} or ['x'] * 3000"]
        result = subprocess.run(words, stdout=out, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "saved" not in result.stderr


@pytest.mark.parametrize(
    ("name", "code", "shown", "piped"),
    [
        ("give", "[]", "No results.", ""),
        ("shelve", "[]", "No results.", ""),
        ("stream", "[]", "", ""),
        ("give", "[{'a': [], 'b': ['x', 1], 'c': [[2]]}]", "x, 1   [[2]]", 'a\tb\tc\n[]\t["x", 1]\t[[2]]\n'),
        ("give", "{'a': ('x', 'y')}", "a: x, y", 'a: ["x", "y"]\n'),
    ],
)
def test_empty_tables_and_lists_in_cells(command, name, code, shown, piped):
    with Screen([*command, name, code]) as screen:
        assert screen.exit_code() == 0
    assert screen.text.split("\n")[-1].strip() == shown
    assert process([*command, name, code]).stdout == piped

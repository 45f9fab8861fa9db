"""Finding, describing and running commands through the four tools."""

import json
import os
import re
from collections import Counter
from math import log

import pytest

import cmdloom
from cmdloom.agents import ModelClient, Toolbox, run_agent
from mcp_clients import served, text_of
from model_server import ModelServer, calls
from support import catalog
from toolboxes import ADDS, READS, bench_fixture, taking  # noqa: F401

TEXTS = {
    "user.add": ("Add a user", "Creates an account and sends an invitation by mail."),
    "user.delete": ("Delete a user", "Removes the account and all of its files."),
    "user.list": ("List users", "Shows every account."),
    "file.copy": ("Copy a file", "Copies one file to another folder."),
    "file.delete": ("Delete a file", "Moves a file to the trash, where a user can restore it."),
    "file.tag": ("Tag a file", "Puts a label on a file."),
    "backup.create": ("Create a backup", "Archives the database and the files of each user."),
    "backup.restore": ("Restore a backup", "Replaces the database with an archive."),
    "mail.send": ("Send mail", "Sends a message to a list of users."),
    "status": ("Show the status", "Tells whether the database and the mail queue are running."),
}
QUERIES = {
    "delete user": "user.delete",
    "remove an account": "user.delete",
    "invite someone": "user.add",
    "show all users": "user.list",
    "copying files": "file.copy",
    "put a file in the trash": "file.delete",
    "tagged labels": "file.tag",
    "archive the database": "backup.create",
    "restore the database": "backup.restore",
    "send a message": "mail.send",
    "is the queue running": "status",
    "file__copy": "file.copy",
    "stat": "status",
}


def found(box, query):
    return [each["name"] for each in box.call("find_commands", {"query": query}).value]


def by_bm25(query):
    texts = {name: Counter(re.findall("[a-z]+", " ".join((name, *each)).lower())) for name, each in TEXTS.items()}
    average = sum(text.total() for text in texts.values()) / len(texts)

    def score(text, word):
        having = sum(word in other for other in texts.values())
        rarity = log(1 + (len(texts) - having + 0.5) / (having + 0.5))
        return rarity * text[word] / (text[word] + 1.2 * (0.25 + 0.75 * text.total() / average))

    return sorted(texts, key=lambda name: -sum(score(texts[name], word) for word in re.findall("[a-z]+", query)))


def test_the_ranking_is_at_least_as_good_as_bm25(bench):
    box = bench.box({name: {"human_name": a, "description": b} for name, (a, b) in TEXTS.items()}, discover=True)
    ours = [found(box, query).index(name) for query, name in QUERIES.items()]
    plain = [by_bm25(query).index(name) for query, name in QUERIES.items()]
    assert sum(1 / (rank + 1) for rank in ours) >= sum(1 / (rank + 1) for rank in plain)
    assert max(ours) <= 1


def test_parameters_groups_and_every_language_are_searched(load):
    suite = """
    groups: {disk: {description: Storage}}
    commands:
      disk.grow: {human_name: {key: grow}, handler: 'handlers:x'}
      send:
        human_name: {key: send}
        handler: handlers:x
        signature: [{name: urgent, type: flag, description: Jumps the queue}, {name: pin, secret: true, optional: true}]
    """
    texts = {"en": ("Grow", "Send"), "ja": ("容量を増やす", "メールを送る"), "zh_Hans": ("扩大磁盘", "发送邮件")}
    files = {f"locales/{tag}/LC_MESSAGES/messages.po": catalog({"grow": a, "send": b}) for tag, (a, b) in texts.items()}
    box = Toolbox(load(suite, "def x(ctx): ...", files=files), discover=True)
    for query in ("storage", "ディスクの容量を増やしたい", "我想扩大空间", "ＧＲＯＷ"):
        assert found(box, query)[0] == "disk.grow"
    for query in ("urgent", "queue", "ﾒｰﾙ", "邮"):
        assert found(box, query) == ["send"]
    assert found(box, "pin") == []


@pytest.mark.parametrize("language", ["en", "ja", "zh_Hans"])
def test_the_list_is_small(bench, language):
    box = bench.box({"x": READS}, discover=True, language=language)
    for dialect in ("openai", "openai-responses", "anthropic", "gemini", "mcp"):
        assert len(json.dumps(box.schemas(dialect))) < 4000
    assert [tool["annotations"]["readOnlyHint"] for tool in box.schemas("mcp")] == [True, True, True, False]


def test_describing(bench):
    examples = [{"line": "/wait 90s --loud", "result": "ok"}, {"line": "/wait 1s --key k"}, {"line": "/other"}]
    signature = [
        {"name": "time", "type": "duration"},
        {"name": "loud", "type": "flag"},
        {"name": "key", "secret": True, "option": True, "optional": True},
    ]
    commands = {"wait": taking(*signature, examples=examples, links=["o"]), "other": {**ADDS, "aliases": ["o"]}}
    box = bench.box(commands, discover=True)
    described = box.call("describe_command", {"name": "wait"}).value
    assert described["schema"] == Toolbox(bench.app).schemas("anthropic")[1]["input_schema"]
    (example,) = described["examples"]
    assert (described["links"], example["result"]) == (["other"], "ok")
    value = box.call("run_read_only", {"name": "wait", "arguments": json.dumps(example["arguments"])}).value
    assert (value["time"].seconds, value["loud"]) == (90, True)


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("add", {}, "The tools are: find_commands"),
        ("find_commands", {"query": 5}, "must be a string"),
        ("find_commands", "{", "not valid JSON"),
        ("describe_command", {"name": "addd"}, 'did you mean "add"'),
        ("run_command", {"name": "add", "count": 1}, "The arguments are: name"),
        ("run_command", {"name": "add", "arguments": [1]}, "one JSON object"),
        ("run_read_only", {"name": "add"}, "Use run_command"),
    ],
)
def test_wrong_calls(bench, tool, arguments, reason):
    result = bench.box({"add": ADDS}, discover=True).call(tool, arguments)
    assert (result.is_error, bench.reached) == (True, [])
    assert reason in result.text


def test_the_search_follows_register(bench):
    box = bench.box({}, discover=True)
    assert found(box, "late") == []
    suite = bench.add({"late": READS})
    assert found(box, "late") == found(box, "") == ["late"]
    bench.app.unregister(suite)
    assert found(box, "late") == []


def test_a_secret_that_a_model_sends_stays_out_of_the_transcript(bench, tmp_path):
    box = bench.box({"login": taking({"name": "pin", "secret": True})}, discover=True)
    sent = [("run_command", {"name": "login", "arguments": each}) for each in ({"pin": "xyzzy"}, '{"pin": "xyzzy"}')]
    with ModelServer(calls(*sent), "No.") as server:
        run_agent(box, ModelClient("m", server.url), "Log in", transcript=tmp_path / "chat")
    assert "xyzzy" not in (tmp_path / "chat").read_text()


def test_the_options_and_the_hint(project, tool, tmp_path):
    commands = "".join(f"  c{n}: {{human_name: C, handler: 'handlers:c'}}\n" for n in range(129))
    root = project(f"commands:\n{commands}", "def c(): return 'x' * 999")
    assert len(json.loads(tool("-C", root, "tools", "--discover").out)) == 4
    assert '--auto-approve "z" matches no command' in tool("-C", root, "tools", "--auto-approve", "z").err
    with ModelServer("A", "B", calls(("run_command", {"name": "c1"})), "C") as server:
        words = "-C", root, "agent", "Work", "--model", "m", "--base-url", server.url
        assert "--discover" in tool(*words).err
        assert "--discover" not in tool(*words, "--exclude", "c0").err
        assert tool(*words, "--audit", tmp_path).code == 2
        assert tool(*words, "--discover", "--auto-approve", "c1", "--max-result", "300").out == "C\n"
    assert 290 < len(server.results[0]) <= 300


PROGRAM = """
import click

@click.group()
def cli(): ...

@cli.command(help="Say hello to a visitor.")
@click.argument("name")
@click.option("--times", type=int, default=1)
def greet(name, times):
    click.echo(f"Hello, {name}! " * times)

@cli.command(help="Close the shop.")
def close(): ...
"""


def test_a_model_finds_reads_about_and_runs_a_command_of_an_imported_program(tool, tmp_path, monkeypatch):
    (tmp_path / "shopdoor.py").write_text(PROGRAM)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert tool("import", "shopdoor:cli", "--dir", "new").code == 0
    root = next(tmp_path.rglob("command_specs")).parent
    with cmdloom.App.load(root) as app:
        assert found(Toolbox(app, discover=True), "hello") == []
    with served(root, "--discover", "--allow", "*") as client:
        assert len(client.tools()) == 4
        name = json.loads(text_of(client.call("find_commands", query="saying hello")))[0]["name"]
        (required,) = json.loads(text_of(client.call("describe_command", name=name)))["schema"]["required"]
        result = client.call("run_command", name=name, arguments={required: "Ada", "times": 2})
    assert (text_of(result), len(client.questions)) == ("Hello, Ada! Hello, Ada! \n", 1)


RESULTS = """
handlers: handlers
commands:
  rows:
    human_name: Rows
    read_only: true
    returns: {name: rows, type: list, items: {type: object, fields: [{name: n, type: integer}]}}
  counts: {human_name: Counts, read_only: true, returns: {type: mapping, items: integer}}
  plot: {human_name: Plot, read_only: true}
  stuck: {human_name: Stuck, read_only: true, timeout: 0.01}
"""
RESULT_HANDLERS = """
import threading, cmdloom
plotted = threading.Event()
def rows(): return [{"n": n} for n in range(1000)]
def counts(): return {str(n): n for n in range(1000)}
def stuck(): plotted.wait()
def plot():
    plotted.set()
    return cmdloom.Attachment(data=b"GIF89a", media_type="image/gif", name="a.gif")
"""


def test_cuts_images_and_timeouts_over_mcp(project):
    with served(project(RESULTS, RESULT_HANDLERS), "--max-result", 500) as client:
        rows, counts, stuck, plot = map(client.call, ("rows", "counts", "stuck", "plot"))
    cut = rows.structured_content
    assert (cut["rows"][0], cut["rows"][-1], "Ask for less" in cut["_cut"]) == ({"n": 0}, {"n": 999}, True)
    assert 400 < len(json.dumps(cut)) <= 500
    assert (counts.is_error, "ask for less" in text_of(counts)) == (True, True)
    assert "time limit" in text_of(stuck)
    assert (plot.content[1].data, plot.content[1].mime_type) == ("R0lGODlh", "image/gif")

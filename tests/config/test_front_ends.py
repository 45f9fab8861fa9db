"""Who reads which files: Python, tests, the shell, Tab and models."""

import json
import os

import pytest

import cmdloom
from cmdloom.agents import Toolbox
from cmdloom.testing import run_cli
from model_server import ModelServer, calls

USER = 'server = "far"\n[book.add]\ncopies = 2\n'
PROJECT = 'owner = "Mara"\n[book]\nroom = "attic"\n[book.add]\ngenre = "essay"\n'


def from_files(text):
    return sorted(name for name, (_, origin) in json.loads(text).items() if origin == "config")


@pytest.mark.parametrize(
    "call",
    [
        lambda app: app.execute("book.add").result(),
        lambda app: app.execute_line("/book add").result(),
        lambda app: Toolbox(app).call("book.add").text,
        lambda app: run_cli(app, "book add").stdout,
    ],
)
def test_python_reads_no_files(shelf, call):
    shelf.write(USER, PROJECT)
    assert from_files(call(shelf.app)) == []


def test_a_nested_call_takes_no_arguments_from_files(shelf):
    shelf.write(USER, PROJECT)
    assert from_files(shelf.run("nested").stdout) == ["owner", "room", "server"]


def test_a_test_uses_only_the_file_that_it_names(shelf):
    shelf.write(USER, PROJECT)
    shelf.put("a.toml", "ownr = 1\n")
    assert run_cli(shelf.app, "config get server").stdout == "local\n"
    assert (run_cli(shelf.app, "config set server a").exit_code, shelf.user.read_text()) == (2, USER)
    assert run_cli(shelf.app, "config set owner a --config a.toml").exit_code == 0
    for _ in range(2):
        done = run_cli(shelf.app, "book add --config a.toml")
        assert (from_files(done.stdout), "ownr" in done.stderr) == (["owner"], True)


@pytest.mark.parametrize(("words", "owner"), [([], "nobody"), (["--", "--config", "a.toml"], "named")])
def test_so_do_a_specs_examples(shelf, project, tool, words, owner):
    shelf.write('owner = "user"', PROJECT)
    shelf.put("a.toml", 'owner = "named"')
    examples = [{"line": "/who", "result": owner}]
    suite = {
        "commands": {"who": {"human_name": "Who", "read_only": True, "handler": "handlers:who", "examples": examples}}
    }
    app = "name: shelf\nconfig: true\noptions: [{name: owner, default: nobody, config: project}]"
    root = project(json.dumps(suite), "def who(ctx): return ctx.options['owner']", app)
    assert tool("-C", root, "test", *words) == (0, "1 passed, 0 failed, 0 skipped.\n", "")


def test_the_shell_sees_each_change_and_warns_once(shelf):
    shelf.write("ownr = 1\n" + USER, PROJECT)
    done = shelf.run("shell", input="book add\nconfig unset server\nconfig set token a\nbook add\n")
    assert [from_files(line) for line in done.stdout.splitlines()] == [
        ["copies", "genre", "owner", "room", "server"],
        ["copies", "genre", "owner", "room", "token"],
    ]
    assert done.stderr.count("ownr") == 1


@pytest.mark.skipif(os.name != "posix", reason="a pipe has no path here")
def test_a_pipe_is_read_once_for_the_whole_shell(shelf):
    reader, writer = os.pipe()
    os.write(writer, b'server = "far"')
    os.close(writer)
    done = shelf.run(f"shell --config /dev/fd/{reader}", input="book add\nbook add\n")
    os.close(reader)
    assert [from_files(line) for line in done.stdout.splitlines()] == [["server"], ["server"]]


@pytest.mark.parametrize(
    ("words", "project", "offered"),
    [("", PROJECT, "Mara-attic"), ("--no-config", PROJECT, "nobody-hall"), ("", "ownr = 1", "nobody-hall")],
)
def test_tab_sees_the_settings(shelf, monkeypatch, capsys, words, project, offered):
    shelf.write(project=project)
    monkeypatch.setenv("CMDLOOM_COMPLETE", "fish")
    monkeypatch.setenv("CMDLOOM_COMPLETE_LINE", f"shelf {words} book add ")
    with pytest.raises(SystemExit):
        cmdloom.main(shelf.root)
    out, err = capsys.readouterr()
    assert (offered in out, err) == (True, "")


@pytest.fixture(params=["executable", "builtin"])
def agent(request, tool):
    """Let a model make one call. Gives the outcome and what the model was told."""

    def run(root, call, *words):
        with ModelServer(calls(call), "Done.") as server:
            start = ["run"] * (request.param == "builtin")
            done = tool("-C", root, *start, "agent", "Work", "--model", "m", "--base-url", server.url, *words)
        return done, server.requests and server.results[0]

    return run


def test_a_model_gets_the_users_file_but_not_the_projects(shelf, agent):
    shelf.write("ownr = 1\n" + USER, PROJECT)
    done, told = agent(shelf.root, ("book__add", {}))
    assert (from_files(told), done.err.count("ownr")) == (["copies", "server"], 1)


def test_an_option_that_only_the_projects_file_has_stops_an_agent_at_once(shelf, project, agent):
    shelf.write(project='owner = "Mara"')
    app = "name: shelf\nconfig: true\nbuiltins: [agent]\noptions: [{name: owner, config: project}]"
    root = project("commands: {who: {human_name: Who, read_only: true, handler: 'os:getcwd', signature: []}}", app=app)
    done, told = agent(root, ("who", {}))
    assert (done.code, "owner" in done.err, told) == (2, True, [])


def test_a_transcript_masks_the_secrets_of_a_file(shelf, agent):
    shelf.write('token = "one1"\n[all-types]\nheaders = {a = "two2"}\nlogin = {user = "Mara", password = "three3"}')
    agent(shelf.root, ("say", {"text": "one1 two2 three3 Mara"}), "--transcript", "chat.jsonl")
    messages = [json.loads(line)["message"] for line in (shelf.here / "chat.jsonl").read_bytes().splitlines()]
    assert [each["content"] for each in messages if each["role"] == "tool"] == ["*** *** *** Mara"]


@pytest.mark.parametrize("agent", ["executable"], indirect=True)
def test_a_broken_project_file_does_not_stop_a_model(shelf, agent):
    shelf.write(USER, "broken =")
    assert from_files(agent(shelf.root, ("book__add", {}))[1]) == ["copies", "server"]

"""The policy and the masking hold for an MCP client of either era, with `--discover`, and for the agent."""

import json
import os
import sys

import pytest

from mcp_clients import ERAS, Connection, Lab, http_server, over_http, served, text_of
from model_server import ModelServer, calls
from support import TOOL_COMMAND
from terminals import Screen

SUITE = """
    handlers: handlers
    commands:
      ask: {human_name: Save, severity: non-destructive, signature: [{name: slot, default: a}]}
      export: {human_name: Export, read_only: true, signature: [{name: out, type: file, mode: w}]}
      delete: {human_name: Delete, signature: [{name: file, type: path}]}
      drop:
        human_name: Drop
        severity: non-destructive
        forms:
          - {handler: stats, signature: [{name: table}, {name: where}]}
          - {handler: stats, signature: [{name: table}, {name: id}]}
      login:
        human_name: Log in
        available_for_agent: false
        handler: stats
        signature: [{name: keys, type: list, secret: true, env: KEYS}]
      stats:
        human_name: Statistics
        read_only: true
        signature: []
        returns:
          type: object
          fields:
            - {name: total, type: integer}
            - {name: admin}
            - {name: pin, type: integer, optional: true}
      inherited: {human_name: Inherited, read_only: true, signature: [{name: text}]}
"""
HANDLERS = """
    import os

    def ask(ctx, slot): return "saved" if ctx.confirm("Overwrite?") else None
    def export(out): out.write("new")
    def delete(file): file.unlink()
    def stats(ctx): return {"total": 112340, "admin": "pin 1234", "pin": 1234}
    def inherited(text): return f"{text} {os.environ.get('CMDLOOM_SERVE_TOKEN')}"
"""
STATS = {"total": 112340, "admin": "pin ***", "pin": "***"}


@pytest.fixture
def root(project, monkeypatch):
    monkeypatch.setenv("KEYS", "1234,admin")
    root = project(SUITE, HANDLERS)
    (root / "report").write_text("old")
    return root


@pytest.mark.parametrize("discover", [False, True])
@pytest.mark.parametrize("era", ERAS)
def test_an_mcp_client(root, era, discover):
    with served(root, "--workspace", root, *["--discover"] * discover, mode=era) as mcp:

        def call(name, **arguments):
            return mcp.call("run_command", name=name, arguments=arguments) if discover else mcp.call(name, **arguments)

        mcp.answer = lambda: "decline"
        assert text_of(call("ask")).startswith("The user answered no.")
        assert mcp.questions == ['"Save" (ask) asks: Overwrite?\nslot: "a"']
        assert (call("export", out="report").is_error, (root / "report").read_text()) == (True, "old")
        assert text_of(call("drop", table="t")).startswith("where is missing.")
        stats = call("stats")
        assert (stats.is_error, json.loads(text_of(stats))) == (False, STATS)
        assert stats.structured_content == (None if discover else STATS | {"pin": None})

        mcp.answer = lambda: "accept"
        assert text_of(call("ask")) == "saved"
        assert (call("export", out="report").is_error, (root / "report").read_text()) == (False, "new")
        if os.name != "nt":
            (root / "latest").symlink_to("report")
            assert not call("delete", file="latest").is_error
            assert ((root / "latest").is_symlink(), (root / "report").exists()) == (False, True)


def test_the_servers_token_is_neither_inherited_nor_shown(root, tmp_path):
    command = [sys.executable, "-m", "cmdloom", "-C", str(root), "serve"]
    with (
        http_server(Lab(tmp_path / "lab"), command, CMDLOOM_SERVE_TOKEN="open-sesame") as server,
        Connection(over_http(server.url, {"Authorization": "Bearer open-sesame"}), "auto") as mcp,
    ):
        assert text_of(mcp.call("inherited", text="open-sesame")) == "*** None"


def test_a_secret_of_a_configuration_file_is_masked(project, tmp_path):
    suite = SUITE.replace("type: list, secret: true, env: KEYS", "secret: true, option: true")
    root = project(suite, HANDLERS, "name: lab\nconfig: true")
    (tmp_path / "lab.toml").write_text('login.keys = "hunter2"')
    with served(root, "--", "--config", tmp_path / "lab.toml") as mcp:
        assert text_of(mcp.call("inherited", text="hunter2")) == "*** None"


def agent_words(root, server):
    return ["-C", root, "agent", "Work", "--model", "m", "--base-url", server.url, "--workspace", root]


def test_an_agent_with_nobody_to_ask(root, tool):
    made = calls(("ask", {}), ("export", {"out": "report"}), ("drop", {"table": "t"}), ("stats", {}))
    with ModelServer(made, "Done.") as server:
        assert tool(*agent_words(root, server)).code == 0
    asked, exported, dropped, stats = server.results
    assert (asked.endswith("Overwrite?"), (root / "report").read_text()) == (True, "old")
    assert "would replace an existing file" in exported
    assert dropped.startswith("where is missing.")
    assert json.loads(stats) == STATS


def test_an_agent_puts_a_handlers_question_to_the_user(root):
    with (
        ModelServer(calls(("ask", {})), "Done.") as server,
        Screen([*TOOL_COMMAND, *agent_words(root, server)]) as screen,
    ):
        screen.wait_for('"Save" (ask) asks: Overwrite?')
        screen.type("y\r")
        assert screen.exit_code() == 0
    assert server.results == ["saved"]

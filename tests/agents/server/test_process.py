"""`serve` as a process: its options, its wire, who may reach it, and how it ends."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx2
import pytest

from mcp_clients import ERAS, PATIENCE, Connection, Lab, eventually, http_server, over_http, over_stdio, text_of
from support import TOOL_COMMAND, main_command, process

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def executable(lab, *words):
    return [*TOOL_COMMAND, "-C", str(lab.root), "serve", *words]


def request(method, params, number=1):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


@contextmanager
def raw_server(lab, command, tool, name):
    """A stdio server, with one call sent. The SDK's client would hide stray lines, and how the process ends."""
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with (
        (lab.root / "err").open("wb") as errors,
        subprocess.Popen(command, **pipes, stderr=errors, env=lab.environment(), encoding="utf-8") as server,
    ):
        try:
            server.log = lambda: (lab.root / "err").read_text("utf-8")
            for message in (
                request("initialize", HELLO),
                {"jsonrpc": "2.0", "method": "notifications/initialized"},
                request("tools/call", {"name": tool, "arguments": {"name": name}}, 2),
            ):
                print(json.dumps(message), file=server.stdin, flush=True)
            assert json.loads(server.stdout.readline())["id"] == 1
            yield server
        finally:
            server.kill()


@pytest.mark.parametrize("is_builtin", [False, True])
def test_the_wire_carries_nothing_but_the_protocol(lab, is_builtin):
    command = [*main_command(lab.root), "serve"] if is_builtin else executable(lab)
    with raw_server(lab, [*command, "--output", "json"], "misbehave", "print") as server:
        assert json.loads(server.stdout.readline())["result"]["content"][0]["text"] == "printed"
        server.stdin.close()
        assert (server.stdout.read(), server.wait(PATIENCE)) == ("", 0)
    sources = ["the scope's module", "its descriptor", "import", "print", "the first stream", "write", "child", "exit"]
    assert sorted(server.log().splitlines()) == sorted(f"noise: {source}" for source in sources)


@posix_only
@pytest.mark.parametrize(
    ("ending", "tool", "code"), [("stdin", "guard", 0), ("SIGTERM", "guard-async", 0), ("SIGINT", "guard", -2)]
)
def test_an_uninterruptible_section_outlasts_the_end(lab, ending, tool, code):
    with raw_server(lab, executable(lab), tool, "it") as server:
        lab.await_event("it", "began")
        server.stdin.close() if ending == "stdin" else server.send_signal(getattr(signal, ending))
        eventually(lambda: "can't be stopped safely" in server.log())
        server.terminate()
        lab.release("it")
        assert server.wait(PATIENCE) == code
    assert lab.events("it")[:2] == ["began", "finished"]
    assert "Traceback" not in server.log()


@posix_only
def test_one_ctrl_c_stops_a_handler_that_does_not_end(lab):
    with raw_server(lab, executable(lab), "block", "it") as server:
        lab.await_event("it", "began")
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE) == -signal.SIGINT


@posix_only
def test_a_stopped_server_takes_no_more_input_from_its_terminal(lab):
    script = (
        "import contextlib, sys, cmdloom\n"
        "with contextlib.suppress(SystemExit): cmdloom.App.load(sys.argv[1]).cli(['serve'])\n"
        "print('ready', file=sys.stderr, flush=True)\n"
        "print(*(input() for _ in range(2)), file=sys.stderr, flush=True)"
    )
    keyboard, terminal = os.openpty()
    streams = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, lab.root], **streams, env=lab.environment()) as host:
        try:
            os.write(keyboard, json.dumps(request("initialize", HELLO)).encode() + b"\n")
            assert any(b'"result"' in line for line in host.stdout)
            host.terminate()
            assert b"ready\n" in host.stderr
            os.write(keyboard, b"one\ntwo\nthree\n")
            assert host.stderr.readline() == b"one two\n"
        finally:
            host.kill()
            os.close(keyboard)
            os.close(terminal)


def test_a_client_that_stops_reading_ends_the_server_quietly(lab):
    with raw_server(lab, executable(lab), "block", "it") as server:
        server.stdout.close()
        lab.release("it")
        assert server.wait(PATIENCE) == 0
    assert [line for line in server.log().splitlines() if not line.startswith("noise")] == []


@posix_only
@pytest.mark.parametrize("mode", ERAS)
def test_stopping_http_answers_the_calls_under_way(lab, mode):
    with http_server(lab, executable(lab)) as server, Connection(over_http(server.url), mode) as mcp:
        call = mcp.begin("nap", name="it")
        lab.await_event("it", "began")
        server.terminate()
        assert "was stopped" in text_of(call.result())
        assert server.wait(PATIENCE) == 0
    assert lab.events("it") == ["began", "cancelled"]
    assert [line for line in server.log().splitlines() if not line.startswith(("noise", "Serving"))] == []


def test_options_reach_the_toolbox(lab):
    words = ["--allow", "wipe", "--allow", "la*", "--destructive", "auto", "--lang", "ja", "--", "--label", "given"]
    with Connection(over_stdio(lab, executable(lab, *words)), "auto") as mcp:
        assert set(mcp.tools()) == {"wipe", "label"}
        assert (text_of(mcp.call("wipe", name="it")), mcp.questions) == ("wiped", [])
        assert text_of(mcp.call("label")) == "given"
        assert "ありません" in text_of(mcp.call("math__add", a=1))


def test_http_checks_the_token_the_host_and_the_origin(lab):
    known = {"Authorization": "Bearer open-sesame"}
    with http_server(lab, executable(lab), CMDLOOM_SERVE_TOKEN="open-sesame") as server:
        own = server.url.removesuffix("/mcp")
        assert own.startswith("http://127.0.0.1:")
        cases = [
            ({}, 401),
            ({"Authorization": "Bearer open"}, 401),
            ({"Authorization": "Basic open-sesame"}, 401),
            ({"Authorization": "Bearer 開け".encode()}, 401),
            (known, 200),
            (known | {"Origin": own}, 200),
            (known | {"Host": "localhost:1234"}, 200),
            (known | {"Host": "other.example"}, 421),
            (known | {"Origin": "http://other.example"}, 403),
            (known | {"Origin": "http://localhost:1"}, 403),
        ]
        with httpx2.Client(trust_env=False, headers={"Accept": "application/json, text/event-stream"}) as http:
            replies = [http.post(server.url, json=request("initialize", HELLO), headers=sent) for sent, _ in cases]
            assert http.get(f"{own}/health").text == "ok"
        assert [reply.status_code for reply in replies] == [status for _, status in cases]
        for mode in ERAS:
            with Connection(over_http(server.url, known), mode) as mcp:
                assert text_of(mcp.call("math__add", a=1)) == "2"
        assert "open-sesame" not in server.log()


@pytest.mark.skipif(os.name != "posix", reason="needs a resolver that takes 127.1")
def test_off_loopback_the_token_stands_in_for_the_host_check(lab):
    """A name counts as another address, so this one tries that case without opening a port to the network."""
    usual = {"Accept": "application/json, text/event-stream", "Host": "other.example"}
    known = {"Authorization": "Bearer open-sesame"}
    with (
        http_server(lab, executable(lab, "--host", "127.1"), CMDLOOM_SERVE_TOKEN="open-sesame") as server,
        httpx2.Client(trust_env=False, headers=usual) as http,
    ):
        replies = [
            http.post(server.url.replace("127.1", "127.0.0.1"), json=request("initialize", HELLO), headers=sent)
            for sent in ({}, known, known | {"Origin": "http://other.example"})
        ]
    assert [reply.status_code for reply in replies] == [401, 200, 403]


def test_http_without_a_token_checks_host_and_origin_in_the_new_era_too(lab):
    meta = {"io.modelcontextprotocol/protocolVersion": ERAS["auto"], "io.modelcontextprotocol/clientCapabilities": {}}
    usual = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": ERAS["auto"]}
    with http_server(lab, executable(lab)) as server, httpx2.Client(trust_env=False, headers=usual) as http:
        replies = [
            http.post(
                server.url, json=request("tools/list", {"_meta": meta}), headers={"Mcp-Method": "tools/list"} | sent
            )
            for sent in ({}, {"Host": "other.example"}, {"Origin": "null"})
        ]
    assert [reply.status_code for reply in replies] == [200, 421, 403]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        *((["--http", "--host", host], "Set CMDLOOM_SERVE_TOKEN") for host in ("0.0.0.0", "::", "", "127.1")),
        (["--http", "--token", "two words"], "with no spaces"),
        (["--http", "--port", "70000"], "65535"),
        (["--port", "0"], "--port needs --http"),
        (["--host", "localhost"], "--host needs --http"),
    ],
)
def test_refusals_come_before_anything_listens(tool, lab, monkeypatch, words, said):
    monkeypatch.delattr(socket, "getaddrinfo")
    code, out, err = tool("-C", lab.root, "serve", *words)
    assert (code, out) == (2, "")
    assert said in err


def test_an_empty_token_variable_does_not_leave_the_server_open(tool, lab, monkeypatch):
    monkeypatch.delattr(socket, "getaddrinfo")
    monkeypatch.setenv("CMDLOOM_SERVE_TOKEN", "")
    code, _, err = tool("-C", lab.root, "serve", "--http")
    assert code == 2
    assert "can't be empty" in err


def test_a_port_in_use_is_named(lab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = process(executable(lab, "--http", "--port", str(port)))
    assert done.returncode == 1
    assert f'Can\'t listen on "127.0.0.1:{port}": the port is in use' in done.stderr


def test_a_wrong_start_leaves_the_wire_empty(lab):
    done = process(executable(lab, "--allow", "wip"))
    assert (done.returncode, done.stdout) == (2, "")
    assert 'did you mean "wipe"?' in done.stderr


def test_a_missing_extra_is_one_line(lab):
    script = "import sys; sys.modules['mcp'] = None; from cmdloom.tools.main import main; main()"
    done = process([sys.executable, "-c", script, "-C", lab.root, "serve"])
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert 'pip install "/path/to/cmdloom[mcp]"' in line

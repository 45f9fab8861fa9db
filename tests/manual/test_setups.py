"""The manual's examples that need a server, a client or a repository around them."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import mcp
import pytest

from manual_pages import PAGES, blocks, file_name
from model_server import ModelServer, calls
from support import REPOSITORY, write_files


def others(page):
    """The blocks that test_examples.py passes over."""
    return [body for heading, body in blocks(page) if not file_name(heading) and heading not in ("python", "console")]


def with_files(page, folder):
    return write_files(folder, {file_name(head): body.encode() for head, body in blocks(page) if file_name(head)})


def test_no_block_is_left_out():
    """architecture.md's are sketches."""
    expected = {"README.md": 3, "agent.md": 2, "architecture.md": 2, "mcp.md": 3}
    assert {page: len(others(page)) for page in PAGES if others(page)} == expected


def test_ci_runs_the_readmes_commands():
    commands = {line.partition("#")[0].strip() for line in others("README.md")[2].splitlines()}
    assert commands <= set((REPOSITORY / ".ci/run").read_text("utf-8").splitlines())


def test_the_readmes_new_project(bash, tmp_path):
    assert 1 <= int(bash(others("README.md")[0], tmp_path).stdout.split()[-1]) <= 20


def test_the_agents_first_run(bash, tmp_path):
    script, expected = others("agent.md")[:2]

    def answer(request):
        return f"You rolled {request['messages'][-1]['content']}."

    with ModelServer(calls(("roll", {"sides": 20})), answer) as server:
        shown = bash(script.replace("http://127.0.0.1:8080/v1", server.url), tmp_path).stdout
    assert shown.endswith(expected.replace("15", server.results[0]))


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_ci_job(bash, tmp_path):
    job = next(body for heading, body in blocks("checking.md") if file_name(heading) == "ci.sh")
    commit = "git add . && git -c user.name=CI -c user.email=ci@example.com commit -qm First"
    bash(f"cmdloom init dice && cd dice && cmdloom docs && git init -q . && {commit} && git tag v1", tmp_path)
    done = bash(job, tmp_path / "dice")
    assert done.returncode == 0, done.stdout
    bash("sed -i.bak 's/max: 1000/max: 100/' src/dice/command_specs/dice.yaml && cmdloom docs", tmp_path / "dice")
    done = bash(job, tmp_path / "dice")
    assert (done.returncode, "[limit-narrowed]" in done.stdout) == (1, True)


def count_words(server):
    async def call():
        async with mcp.Client(server) as client:
            return (await client.call_tool("note__count", {"file": "todo.txt"})).content[0].text

    return asyncio.run(asyncio.wait_for(call(), 120))


def test_a_clients_entry_for_standard_input(tmp_path):
    (entry,) = json.loads(others("mcp.md")[0])["mcpServers"].values()
    command = entry["command"].replace("/path/to/venv/bin", str(Path(sys.executable).parent))
    words = [word.replace("/path/to/project", str(with_files("mcp.md", tmp_path))) for word in entry["args"]]
    assert count_words(mcp.StdioServerParameters(command=command, args=words, env=dict(os.environ))) == "2"


def test_a_clients_entry_for_http(bash, tmp_path):
    script, (entry,) = others("mcp.md")[1], json.loads(others("mcp.md")[2])["mcpServers"].values()
    script = script.replace("cmdloom serve --http", "echo $CMDLOOM_SERVE_TOKEN; exec cmdloom serve --http --port 0")
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["bash", "-c", script], cwd=with_files("mcp.md", tmp_path), **streams) as server:
        try:
            token, port = server.stdout.readline().strip(), re.search(r":(\d+)/mcp", server.stdout.readline())[1]
            headers = {name: value.replace("THE-TOKEN", token) for name, value in entry["headers"].items()}
            statuses = [status_of(entry["url"].replace("8000", port), each) for each in (headers, {})]
        finally:
            server.terminate()
    assert statuses == [200, 401]


def status_of(url, headers):
    client = {"name": "reader", "version": "1"}
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    kinds = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request("POST", urlsplit(url).path, body, headers | kinds)
        with connection.getresponse() as response:
            return response.status

"""The manual's two replicas behind its nginx configuration, on loopback."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import partial
from types import SimpleNamespace

import httpx2
import pytest
from mcp import MCPError, types

from manual_pages import blocks, file_name
from mcp_clients import ERAS, PATIENCE, Connection, eventually, over_http, text_of
from support import write_files

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
TOKEN = {"Authorization": "Bearer open-sesame"}
PROBES = {
    "command_specs/probes.yaml": """
        handlers: probes
        commands:
          pid: {human_name: Name the replica, read_only: true}
          hang: {human_name: Wait, severity: non-destructive}
    """,
    "probes.py": """
        import os

        def pid():
            return os.getpid()

        def hang(ctx):
            with open("hangs", "a") as log:
                print(os.getpid(), file=log)
            ctx.set_status("Waiting")
            ctx.sleep(600)
    """,
}
pytestmark = pytest.mark.skipif(not NGINX or os.name != "posix", reason="needs nginx")


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def is_healthy(port):
    with suppress(httpx2.TransportError), httpx2.Client(trust_env=False) as http:
        return http.get(f"http://127.0.0.1:{port}/health").text == "ok"


@pytest.fixture
def site(tmp_path):
    ports = dict(zip(("8080", "8001", "8002"), map(str, free_ports(3)), strict=True))

    def here(text):
        return re.sub(r"\b80(80|01|02)\b", lambda port: ports[port[0]], text)

    write_files(tmp_path, {file_name(head): here(body) for head, body in blocks("mcp.md") if file_name(head)} | PROBES)
    *replicas, proxy = (shlex.split(line.rstrip(" &")) for line in (tmp_path / "start.sh").read_text().splitlines())
    environment = os.environ | {"CMDLOOM_SERVE_TOKEN": "open-sesame"}
    with ExitStack() as stack:

        def start(*words):
            stack.callback((process := subprocess.Popen(words, cwd=tmp_path, env=environment)).wait)
            stack.callback(process.terminate)
            return process

        running = [start(sys.executable, "-m", *words) for words in replicas]
        eventually(lambda: any(each.poll() for each in running) or all(is_healthy(ports[p]) for p in ("8001", "8002")))
        nginx = start(NGINX, *(word.replace("$PWD", str(tmp_path)) for word in proxy[1:]))
        eventually(lambda: nginx.poll() or is_healthy(ports["8080"]))
        url = f"http://127.0.0.1:{ports['8080']}/mcp"
        yield SimpleNamespace(
            replicas={str(each.pid): each for each in running},
            connect=lambda client, mode="auto": Connection(over_http(url, TOKEN | {"X-Client-Id": str(client)}), mode),
            port=ports["8080"],
        )


def test_two_replicas_of_which_one_is_killed(site, tmp_path):
    clients = {}
    for client in range(100):
        with site.connect(client) as mcp:
            clients.setdefault(text_of(mcp.call("pid")), client)
        if len(clients) == 2:
            break
    (doomed, first), (survivor, second) = clients.items()
    note = tmp_path / "desk/todo.txt"

    for (pid, client), mode in zip(clients.items(), ERAS, strict=True):  # Sessions and approvals stay with a replica.
        with site.connect(client, mode) as mcp:
            assert {text_of(mcp.call("pid")) for _ in range(4)} == {pid}
            assert (text_of(mcp.call("note__delete", file="todo.txt")), len(mcp.questions)) == ("Deleted.", 1)
        note.write_text("Buy ink")

    with site.connect(first) as mcp, site.connect(first, "legacy") as old, site.connect(second, "legacy") as other:
        delete = partial(mcp.client.session.call_tool, "note__delete", {"file": "todo.txt"}, allow_input_required=True)
        asked, progress = mcp.portal.call(delete), []
        hanging = mcp.begin("hang", progress)
        eventually(lambda: progress)  # The proxy does not hold it back.
        site.replicas[doomed].kill()
        assert isinstance(hanging.exception(PATIENCE), MCPError)
        assert text_of(mcp.call("pid")) == text_of(other.call("pid")) == survivor
        yes = {"approval": types.ElicitResult(action="accept", content={})}
        with pytest.raises(MCPError, match="requestState"):
            mcp.portal.call(partial(delete, request_state=asked.request_state, input_responses=yes))
        with pytest.raises(MCPError, match="Session"):
            old.call("pid")
        assert (note.exists(), (tmp_path / "hangs").read_text().split()) == (True, [doomed])
        assert text_of(mcp.call("note__delete", file="todo.txt")) == "Deleted."
    with site.connect(first, "legacy") as old:
        assert text_of(old.call("pid")) == survivor
    assert is_healthy(site.port)

"""An MCP call, against the SDK's `MCPServer`: `python benchmarks/mcp_round_trip.py`. Exits 1 if the target is missed.

Each server is a process with the same 1,000 functions, and the SDK's client calls the two in turn.
"""

import asyncio
import os
import re
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx2
from applications import write_cmdloom
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

TARGET, SIZE, WARM_UP, CALLS = 1.3, 1000, 50, 500
ARGUMENTS = {"name": "box", "count": 2, "loud": True}
PEER = """\
import importlib, pathlib, socket, sys
import uvicorn
from mcp.server import MCPServer

server = MCPServer("app", log_level="WARNING")
for suite in pathlib.Path(__file__).parent.glob("suite*.py"):
    for name, function in vars(importlib.import_module(suite.stem)).items():
        if name.startswith("task"):
            server.add_tool(function)

if "--http" in sys.argv:
    # Without the protocol's name, asyncio would leave Nagle's delay on, and slow this server unfairly.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([listener])
else:
    server.run()
"""


def over_stdio(words: list[str]):
    return stdio_client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ)))


@asynccontextmanager
async def over_http(words: list[str]) -> AsyncIterator[object]:
    command = [sys.executable, *words, "--http", "--port", "0"]
    server = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
    try:
        shown = (await server.stderr.readuntil(b"/mcp")).decode()  # A warning about the number of tools comes first.
        url = re.search(r"http://\S+/mcp", shown)
        assert url, shown
        async with (
            httpx2.AsyncClient(trust_env=False, timeout=120) as http,
            streamable_http_client(url[0], http_client=http) as streams,
        ):
            yield streams
    finally:
        server.kill()
        await server.wait()


async def round_trip(client: Client) -> float:
    start = perf_counter()
    result = await client.call_tool("task7", ARGUMENTS)
    seconds = perf_counter() - start
    assert list(result.structured_content.values()) == ["box 2 True"]
    return seconds


async def medians(servers: list[list[str]], transport, mode: str) -> list[float]:
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(Client(transport(words), mode=mode)) for words in servers]
        for client in clients:
            assert len((await client.list_tools()).tools) == SIZE
        rounds = [[await round_trip(client) for client in clients] for _ in range(WARM_UP + CALLS)]
    return [median(times) for times in zip(*rounds[WARM_UP:], strict=True)]


def main() -> int:
    ratios = []
    with TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.pop("CMDLOOM_SERVE_TOKEN", None)
        os.environ["CMDLOOM_CACHE_DIR"] = folder
        project = write_cmdloom(Path(folder, "app"), SIZE).parent
        (project / "peer.py").write_text(PEER, encoding="utf-8")
        servers = [["-m", "cmdloom", "-C", str(project), "serve"], [str(project / "peer.py")]]
        transports, eras = {"stdio": over_stdio, "HTTP": over_http}, {"2026-07-28": "auto", "2025-11-25": "legacy"}
        for transport, era in product(transports, eras):
            ours, theirs = asyncio.run(medians(servers, transports[transport], eras[era]))
            ratios.append(ours / theirs)
            print(f"{transport:>5}, {era}: {ratios[-1]:.2f} times MCPServer's {theirs * 1e3:.2f} ms")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())

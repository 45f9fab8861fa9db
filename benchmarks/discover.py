"""`serve --discover` with 10,000 commands: `python benchmarks/discover.py`. Exits 1 if a target is missed.

The plain call goes to a server without `--discover`. No query is repeated, and most of their words are in every
command, which is the slowest case.
"""

import asyncio
import os
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from applications import write_cmdloom
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

TARGET, MOST_BYTES, SIZE, CALLS = 10, 4000, 10_000, 100
QUERIES = ("carry out task number {n} on one thing", "shout task {n}", "{n} 番目の作業")


def client_of(project: Path, *options: str) -> Client:
    words = ["-m", "cmdloom", "-C", str(project), "serve", *options]
    return Client(stdio_client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))))


async def timed(client: Client, tool: str, arguments: dict[str, object], expected: str) -> float:
    start = perf_counter()
    result = await client.call_tool(tool, arguments)
    seconds = perf_counter() - start
    assert result.content[0].text.startswith(expected), result
    return seconds


async def measure(project: Path) -> bool:
    async with client_of(project, "--allow", "task7") as plain, client_of(project, "--discover") as finder:

        def search(query: str, n: int):
            return timed(finder, "find_commands", {"query": query.format(n=n)}, f'[{{"name": "task{n}"')

        size = len((await finder.list_tools()).model_dump_json(exclude_none=True).encode())
        print(f"The tool list: {size:,} bytes. The first search: {await search(QUERIES[0], 1):.1f} s")
        ratios = []
        for number, query in enumerate(QUERIES, 1):
            numbers = range(CALLS * number, CALLS * (number + 1))
            pairs = [(await search(query, n), await timed(plain, "task7", {"name": "box"}, "box")) for n in numbers]
            found, called = map(median, zip(*pairs, strict=True))
            ratios.append(found / called)
            print(f"{ratios[-1]:.1f} times a plain call's {called * 1e3:.2f} ms: {query}")
    return size < MOST_BYTES and max(ratios) <= TARGET


def main() -> int:
    with TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["CMDLOOM_CACHE_DIR"] = folder
        return int(not asyncio.run(measure(write_cmdloom(Path(folder, "app"), SIZE).parent)))


if __name__ == "__main__":
    sys.exit(main())

"""`retrieve` at 100,000 entries against 1,000: `python benchmarks/memory_retrieve.py`. Exits 1 above the target."""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import timeit
from typing import Any

import cmdloom
from cmdloom.memory import Agent, Memory

TARGET, CALLS, ROUNDS = 2, 200, 31
SIZES = (1000, 100_000)
SUITE = """
memory_keys: [common, rare, absent]
commands:
  fill: {human_name: Fill, output_keys: {common: common, rare: rare}, signature: [{name: size, type: integer}]}
  measure: {human_name: Measure, output_keys: {a: common, b: rare, c: absent}, signature: [{name: key}]}
"""


def fill(agent: Any, common: str, rare: str, size: int) -> None:
    """Every entry has the common key, and only the oldest the rare one."""
    for number in range(size):
        agent.memory.store({"number": number, "text": "x" * 200}, [common] if number else [common, rare])


def seconds(memory: Any, key: str, size: int) -> float:
    found = memory.retrieve(key)
    assert (found and found["number"]) == {"common": size - 1, "rare": 0, "absent": None}[key]
    return timeit(partial(memory.retrieve, key), number=CALLS) / CALLS


def measure(ctx: cmdloom.Context, key: str) -> None:
    """Reads beside a change of its own, and fails so that the change is not committed."""
    ctx.agent.memory.store("uncommitted", "rare" if key == "common" else "common")
    ctx.scope["seconds"] = seconds(ctx.agent.memory, key, ctx.scope["size"])
    ctx.fail("measured")


def in_command(app: cmdloom.App, memory: Memory, key: str, size: int) -> float:
    scope: dict[str, float] = {"size": size}
    assert str(app.execute("measure", {"key": key}, agent=Agent(memory), scope=scope).exception()) == "measured"
    return scope["seconds"]


def compare(time: Callable[[Memory, str, int], float], memories: dict[int, Memory], key: str) -> tuple[float, ...]:
    rounds = [[time(memory, key, size) for size, memory in memories.items()] for _ in range(ROUNDS)]
    return tuple(map(median, zip(*rounds, strict=True)))


def main() -> int:
    ratios = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        os.environ["CMDLOOM_CACHE_DIR"] = str(folder)
        (folder / "suite.yaml").write_text(SUITE, "utf-8")
        app = stack.enter_context(cmdloom.App())
        app.register(folder / "suite.yaml", {"fill": fill, "measure": measure})
        memories = {size: stack.enter_context(Memory(folder / f"{size}.sqlite")) for size in SIZES}
        for size, memory in memories.items():
            app.execute("fill", {"size": size}, agent=Agent(memory)).result()
        for where, time in (("in a file", seconds), ("in a command", partial(in_command, app))):
            for key in ("common", "rare", "absent"):
                small, large = compare(time, memories, key)
                ratios.append(large / small)
                print(f"{where}, {key} key: {small * 1e6:.0f} µs, then {large * 1e6:.0f} µs: {ratios[-1]:.2f} times")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())

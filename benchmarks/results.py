"""Writing large results: `python benchmarks/results.py [--cpu]`. Exits 1 if a target is missed.

Each call is a whole command line within this process. The data is made beforehand. `--cpu` measures processor time,
which is steadier on a busy machine.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TextIO

import cmdloom

ROUNDS = 7
CLOCK = time.process_time if "--cpu" in sys.argv else time.perf_counter
SUITE = """
commands:
  rows: {human_name: Rows, signature: [{name: count, type: integer}]}
  lines: {human_name: Lines, signature: []}
  stream: {human_name: Stream, signature: []}
"""
ROWS = [{"id": n, "name": f"item {n}", "price": n / 4, "sold": n % 2 == 0} for n in range(500_000)]
LINES = [f"line {n}" for n in range(1_000_000)]

Target = Callable[[], AbstractContextManager[TextIO]]


def rows(count: int) -> object:
    return ROWS[:count]


def lines() -> list[str]:
    return LINES


def stream() -> Iterator[str]:
    yield from LINES


def dump(count: int) -> None:
    print(json.dumps(rows(count)))


def print_each(source: Callable[[], Iterator[str] | list[str]]) -> None:
    for line in source():
        print(line)


def file() -> AbstractContextManager[TextIO]:
    return TemporaryFile("w", encoding="utf-8")


@contextmanager
def drained(make_ends: Callable[[], tuple[int, int]]) -> Iterator[TextIO]:
    """A pipe or a terminal that another process reads."""
    reading, writing = make_ends()
    with subprocess.Popen(["cat"], stdin=reading, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        os.close(reading)
        with open(writing, "w", encoding="utf-8") as end:
            yield end


def seconds(action: Callable[[], object], target: Target) -> float:
    with target() as output, redirect_stdout(output):
        start = CLOCK()
        action()
        output.flush()
        return CLOCK() - start


def compare(app: cmdloom.App) -> bool:
    def run(line: str) -> Callable[[], object]:
        return partial(app.cli.main, line.split(), "app", standalone_mode=False)

    pipe, terminal, table = partial(drained, os.pipe), partial(drained, os.openpty), run("rows 20000")
    cases = [
        ("500,000 rows as JSON, to json.dumps", run("rows 500000 --output json"), partial(dump, 500_000), 1.5),
        ("A million lines from a list, to print", run("lines"), partial(print_each, lines), 1.5),
        ("A million lines from a generator, to print", run("stream"), partial(print_each, stream), 2),
        ("100,000 rows as YAML, to json.dumps", run("rows 100000 --output yaml"), partial(dump, 100_000), 40),
        ("A table of 20,000 rows on a terminal, to a pipe", table, table, 4),
    ]
    missed = False
    for title, ours, theirs, most in cases:
        our_target, their_target = (terminal, pipe) if ours is table else (file, file)
        rounds = [(seconds(ours, our_target), seconds(theirs, their_target)) for _ in range(ROUNDS)]
        taken, base = map(min, zip(*rounds, strict=True))
        print(f"{title}: {taken / base:.2f} (at most {most}; {taken * 1000:.0f} ms)", flush=True)
        missed |= taken / base > most
    return missed


def main() -> int:
    with TemporaryDirectory() as folder, cmdloom.App() as app:
        os.environ.update(CMDLOOM_CACHE_DIR=folder, COLUMNS="80")
        suite = Path(folder, "results.yaml")
        suite.write_text(SUITE)
        app.register(suite, sys.modules[__name__])
        return int(compare(app))


if __name__ == "__main__":
    sys.exit(main())

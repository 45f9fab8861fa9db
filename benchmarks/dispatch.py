"""One call within a process, against click's: `python benchmarks/dispatch.py`. Exits 1 if the target is missed."""

import os
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import timeit

import click
from applications import write_cmdloom

import cmdloom

TARGET, CALLS, ROUNDS = 3, 1000, 21


@click.command()
@click.argument("name")
@click.option("--count", type=click.IntRange(1), default=1)
@click.option("--loud", is_flag=True)
def task(name: str, count: int, loud: bool) -> str:
    return f"{name} {count} {loud}"


def with_click() -> object:
    """A command on its own, which is quicker than one in a group."""
    return task.main(["box", "--count", "2", "--loud"], "app", standalone_mode=False)


def speed_up(app: cmdloom.App) -> tuple[float, float]:
    def with_cmdloom() -> object:
        return app.execute_line("/task7 box --count 2 --loud").result()

    assert with_cmdloom() == with_click() == "box 2 True"
    rounds = [(timeit(with_click, number=CALLS), timeit(with_cmdloom, number=CALLS)) for _ in range(ROUNDS)]
    theirs, ours = map(median, zip(*rounds, strict=True))
    return theirs / ours, theirs / CALLS


def main() -> int:
    ratios = []
    with TemporaryDirectory() as folder:
        os.environ["CMDLOOM_CACHE_DIR"] = folder
        for size in (10, 1000, 10_000):
            with cmdloom.App.load(write_cmdloom(Path(folder, str(size)), size).parent) as app:
                ratio, seconds = speed_up(app)
            ratios.append(ratio)
            print(f"{size:>6,} commands: {ratio:.1f} times as fast as click, which takes {seconds * 1e6:.0f} µs")
    return int(min(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())

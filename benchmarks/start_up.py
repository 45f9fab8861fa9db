"""Whole processes against a one-command click script: `python benchmarks/start_up.py`.

It installs a wheel of this checkout and the peers in a new virtual environment, and exits 1 if a target is missed.
Needs a POSIX system, for a child's peak memory.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import sub
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from applications import (
    write_argparse,
    write_click,
    write_cmdloom,
    write_cyclopts,
    write_imported,
    write_lazy_click,
    write_typer,
)

REPOSITORY = Path(__file__).resolve().parent.parent
ARGUMENTS, ANSWER = ["box", "--count", "2", "--loud"], "box 2 True"
UNSET = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
# A child's peak starts at its parent's, so a parent that is smaller than any of them does the measuring.
PEAK = "import os,sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"


@dataclass
class Case:
    label: str
    script: Path
    words: list[str]
    expected: str = ANSWER
    target: float | None = None
    env: dict[str, str] = field(default_factory=dict)
    before: Callable[[], object] = lambda: None
    exit_code: int = 0
    every: int = 1
    """A slow case takes part in only every so many rounds."""
    seconds: list[float] = field(default_factory=list)

    def run(self, python: str, *wrapper: str) -> tuple[float, str]:
        env = {name: value for name, value in os.environ.items() if name not in UNSET}
        env |= {"LANG": "C.UTF-8", "CMDLOOM_CACHE_DIR": str(self.script.parent / "cache"), **self.env}
        self.before()
        start = time.perf_counter()
        done = subprocess.run([*wrapper, python, self.script, *self.words], env=env, capture_output=True, check=False)
        seconds, shown = time.perf_counter() - start, (done.stderr if self.exit_code else done.stdout).decode()
        if done.returncode != self.exit_code or self.expected not in shown:
            sys.exit(f"{self.label} went wrong:\n{shown}{done.stderr.decode()}")
        return seconds, shown

    def peak(self, python: str) -> float:
        return median(int(self.run(python, python, "-SIc", PEAK)[1].split()[-1]) for _ in range(5))


def cases(folder: Path, python: str, peers: bool) -> Iterator[Case]:
    call = ["task7", *ARGUMENTS]
    yield Case("click, 1 command", write_click(folder / "click", 1), ARGUMENTS)
    yield Case("argparse, 1 command", write_argparse(folder / "argparse"), ARGUMENTS)
    yield Case("lazy click, 1,000 commands", write_lazy_click(folder / "lazy", 1000), call)
    own = {size: write_cmdloom(folder / f"cmdloom{size}", size) for size in (10, 1000, 10_000)}
    for size, script in own.items():
        yield Case(f"run, {size:,} commands", script, call, target=0.9 if size > 1000 else 0.75)
    yield Case("help in Japanese, 1,000", own[1000], ["task7", "--lang", "ja", "--help"], "作業 7", 0.45)
    unseen = write_cmdloom(folder / "unseen", 1000)
    yield Case(
        "help not seen before, 1,000", unseen, ["task7", "--help"], "Task 7", 1.35, before=_forgetting(unseen.parent)
    )
    for label, line, word in (
        ("a name", "task70", "task707"),
        ("an option", "task7 --c", "--count"),
        ("all", "", "task999"),
    ):
        env = {"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": f"app {line}"}
        yield Case(f"Tab for {label}, 1,000", own[1000], [], word, 0.65 if line else 1.0, env)
    yield Case("top-level help, 10,000", own[10_000], ["--help"], "task9999", 0.8)
    yield Case("mistyped command, 10,000", own[10_000], ["tsak7707"], '"task7707"', 1.5, exit_code=2)
    slow = write_cmdloom(folder / "slow", 10)
    handlers = slow.with_name("suite0.py")
    handlers.write_text("import time\ntime.sleep(1)\n" + handlers.read_text())
    yield Case("usage error, slow handlers", slow, ["task7", "box", "--cuont"], "--count", 1.2, exit_code=2)
    original, imported = write_imported(folder / "imported", python)
    yield Case("help, imported in place", imported, ["task7", "--help"], "--count", 0.45)
    yield Case("its original's run", original, call)
    yield Case("its wrapped run", imported, call)
    for size, target, every in ((1000, 17, 5), (10_000, None, 20)):
        cold = write_cmdloom(folder / f"cold{size}", size)
        yield Case(
            f"no cache, {size:,}", cold, call, target=target, before=_emptying(cold.parent / "cache"), every=every
        )
    compiled = write_cmdloom(folder / "compiled", 1000)
    subprocess.run([python, "-m", "cmdloom", "-C", compiled.parent, "compile"], check=True, capture_output=True)
    yield Case("compiled, no cache, 1,000", compiled, call, target=0.8, env={"CMDLOOM_CACHE_DIR": f"{os.devnull}/none"})
    edited = write_cmdloom(folder / "edited", 1000)
    yield Case("one suite edited, 1,000", edited, call, target=5, before=_editing(edited.parent))
    for name, write in (("click", write_click), ("Cyclopts", write_cyclopts), ("Typer", write_typer)) if peers else ():
        for size, every in ((1000, 8), (10_000, 30)):
            yield Case(f"{name}, {size:,} commands", write(folder / f"{name}{size}", size), call, every=every)


def _emptying(cache: Path) -> Callable[[], None]:
    return lambda: shutil.rmtree(cache, ignore_errors=True)


def _forgetting(project: Path) -> Callable[[], object]:
    return lambda: [page.unlink() for page in project.glob("cache/*.page")]


def _editing(project: Path) -> Callable[[], object]:
    suite = project / "command_specs" / "suite25.yaml"
    text = suite.read_text()
    return lambda: suite.write_text(text.replace("default: 1,", f"default: {time.time_ns()},", 1))


def install(folder: Path, peers: bool) -> str:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python = str(folder / "bin" / "python")
    wanted = [REPOSITORY, *(["typer", "cyclopts"] if peers else [])]
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *wanted], check=True)
    return python


def measure(every_case: list[Case], python: str, rounds: int) -> Iterator[tuple[str, float, float | None]]:
    for case in every_case:
        case.run(python)  # Fills the bytecode and cmdloom's cache.
    for number in range(rounds):
        for case in every_case:
            if number % case.every == 0:
                case.seconds.append(case.run(python)[0])
    base, by_label = every_case[0], {case.label: case for case in every_case}
    print(f"1.00 is {min(base.seconds) * 1000:.1f} ms; the fastest of up to {rounds} interleaved rounds")
    yield from ((case.label, min(case.seconds) / min(base.seconds), case.target) for case in every_case[1:])
    # The fastest runs of two slow cases differ by more than this, so each round's own difference is taken.
    before, after = (by_label[f"its {kind} run"].seconds for kind in ("original's", "wrapped"))
    yield "added by wrapping", median(map(sub, after, before)) / min(base.seconds), 0.45
    small, large = (min(by_label[f"no cache, {size}"].seconds) for size in ("1,000", "10,000"))
    yield "no cache, 10,000 against 1,000", large / small, 12
    yield "peak memory, 1,000", by_label["run, 1,000 commands"].peak(python) / base.peak(python), 0.99


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=121, help="on a shared machine, few runs reach its full speed")
    parser.add_argument("--python", help="an interpreter that has cmdloom already, in place of a new environment")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="leave out the large peer programs")
    options = parser.parse_args()
    missed = False
    with TemporaryDirectory() as folder:
        python = options.python or install(Path(folder, "venv"), options.peers)
        for label, ratio, target in measure(list(cases(Path(folder), python, options.peers)), python, options.rounds):
            verdict = "" if target is None else f"  {'within' if ratio <= target else 'MISSES'} {target}"
            missed |= target is not None and ratio > target
            print(f"{label:32}{ratio:7.2f}{verdict}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

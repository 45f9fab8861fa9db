"""How time grows with the input: `python benchmarks/scaling.py`. Exits 1 above a target."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Thread
from time import process_time
from typing import Any

import yaml

import cmdloom
from cmdloom.agents import Toolbox
from cmdloom.memory import Agent
from cmdloom.testing import run_cli

SIZES, ROUNDS = (4000, 16_000), 5
GROWTH_TARGET, SECONDS_TARGET, PARSER_TARGET = 6, 0.5, 1.5
TEXTS, TEXTS_TARGET = (200, 2000), 12
MB = 1 << 20
SUITE = """
memory_keys: [a, b]
commands:
  alternate:
    human_name: Alternate
    output_keys: {a: a, b: b}
    signature: [{name: size, type: integer}, {name: renames, type: boolean}]
  echo:
    human_name: Echo
    read_only: true
    signature: [{name: keys, type: list, secret: true, env: SCALING_KEYS}]
  leak: {human_name: Leak, read_only: true, signature: [{name: keys, type: list, secret: true}]}
"""
OVERSIZED = {
    "bytes": "#" * 17 * MB,
    "nested brackets": "x-a: " + "[" * 15 * MB,
    "nested dashes": "- " * 7 * MB,
    "nodes through aliases": "x-0: &a0 a\n" + "".join(f"x-{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30)),
    "text through aliases": f"x-a: &a {'x' * 1024}\nx-b: [{'*a,' * 20_000}]\n",
}
TOO_MANY_NODES = "x-a: [" + "a," * 2_000_000 + "]"


def alternate(agent: Any, a: str, b: str, size: int, renames: bool) -> None:
    for number in range(size):
        if renames:
            agent.memory.rename(a, b)
        agent.memory.store(number, [a] if number else [a, b])
        assert agent.memory.retrieve(a) == number


def leak(keys: list[str]) -> None:
    raise cmdloom.CommandError(" ".join(keys))


def secrets(size: int) -> list[str]:
    return [f"key-{number:08}" for number in range(size)]


def in_turn(renames: bool, app: cmdloom.App, size: int) -> None:
    app.execute("alternate", {"size": size, "renames": renames}, agent=Agent()).result()


def in_a_line(app: cmdloom.App, size: int) -> None:
    assert len(app.execute_line("/echo " + " ".join(secrets(size))).result()) == size


def in_an_error(app: cmdloom.App, size: int) -> None:
    assert run_cli(app, ["leak", *secrets(size)]).stderr.count("***") == size


def in_a_tool_result(app: cmdloom.App, size: int) -> None:
    os.environ["SCALING_KEYS"] = ",".join(secrets(size))
    assert Toolbox(app).call("echo").value == ["***"] * size
    del os.environ["SCALING_KEYS"]


GROWING = {
    "store and retrieve in turn": partial(in_turn, False),
    "rename, store and retrieve in turn": partial(in_turn, True),
    "a secret list in a line": in_a_line,
    "a secret list in a command line's error": in_an_error,
    "a secret list in a tool's result": in_a_tool_result,
}


def seconds(*jobs: Callable[[], object]) -> list[float]:
    """Each job's median processor time, from interleaved runs."""

    def once(job: Callable[[], object]) -> float:
        start = process_time()
        job()
        return process_time() - start

    return [median(times) for times in zip(*([once(job) for job in jobs] for _ in range(ROUNDS)), strict=True)]


def refuse(path: Path) -> None:
    try:
        cmdloom.App().register(path)
    except cmdloom.SpecError:
        return
    raise AssertionError("the spec was accepted")


def only_parse(text: str) -> None:
    for _ in yaml.parse(text, yaml.CSafeLoader):
        pass


class Translator(BaseHTTPRequestHandler):
    """A model that answers at once."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = {key: f"訳 {each['text']}" for key, each in json.loads(request["messages"][-1]["content"]).items()}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": json.dumps(texts)}}]}).encode())

    def log_message(self, *arguments: Any) -> None:
        pass


def translate(tool: cmdloom.App, root: Path, url: str) -> None:
    shutil.rmtree(root / "locales", ignore_errors=True)
    done = run_cli(tool, ["-C", str(root), "i18n", "translate", "ja", "--model", "m", "--base-url", url])
    assert done.exit_code == 0, done.stderr


def translating(folder: str) -> list[float]:
    roots = [Path(folder, f"texts{size}") for size in TEXTS]
    for root, size in zip(roots, TEXTS, strict=True):
        (root / "command_specs").mkdir(parents=True)
        (root / "app.yaml").write_text("name: texts", "utf-8")
        commands = "".join(f"  c{n}: {{human_name: Text number {n}, handler: 'os:getcwd'}}\n" for n in range(size))
        (root / "command_specs/suite.yaml").write_text(f"commands:\n{commands}", "utf-8")
    with HTTPServer(("127.0.0.1", 0), Translator) as server, cmdloom.App.load(Path(__file__).parents[1]) as tool:
        Thread(target=server.serve_forever, daemon=True).start()
        times = seconds(*(partial(translate, tool, root, f"http://127.0.0.1:{server.server_port}") for root in roots))
        server.shutdown()
    return times


def main() -> int:
    missed = False
    with TemporaryDirectory() as folder, cmdloom.App() as app:
        os.environ["CMDLOOM_CACHE_DIR"] = folder
        path = Path(folder, "suite.yaml")
        path.write_text(SUITE, "utf-8")
        app.register(path, {"alternate": alternate, "echo": lambda keys: keys, "leak": leak})
        for name, job in GROWING.items():
            small, large = seconds(*(partial(job, app, size) for size in SIZES))
            print(f"{name}: {small * 1e3:.0f} ms, then {large * 1e3:.0f} ms: {large / small:.1f} times")
            missed |= large / small > GROWTH_TARGET
        small, large = translating(folder)
        print(f"i18n translate: {small * 1e3:.0f} ms, then {large * 1e3:.0f} ms: {large / small:.1f} times")
        missed |= large / small > TEXTS_TARGET
        path = Path(folder, "oversized.yaml")
        for name, text in OVERSIZED.items():
            path.write_text(text, "utf-8")
            (taken,) = seconds(partial(refuse, path))
            print(f"refusing {name}: {taken * 1e3:.0f} ms")
            missed |= taken > SECONDS_TARGET
        path.write_text(TOO_MANY_NODES, "utf-8")
        taken, parsing = seconds(partial(refuse, path), partial(only_parse, TOO_MANY_NODES))
        print(f"refusing nodes: {taken:.1f} s, against {parsing:.1f} s for PyYAML: {taken / parsing:.2f} times")
    return int(missed or taken / parsing > PARSER_TARGET)


if __name__ == "__main__":
    sys.exit(main())

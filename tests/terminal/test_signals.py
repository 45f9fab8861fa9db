"""Signals, closed pipes and prompts, on real processes."""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest

from support import TOOL_COMMAND, main_command, process
from terminals import Screen

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

SUITE = """
handlers: handlers
memory_keys: [a]
commands:
  plain: {human_name: P, signature: []}
  threaded: {human_name: T, handler: plain, async: true, signature: []}
  awaiting: {human_name: A, async: true, signature: []}
  stream: {human_name: S, signature: []}
  reading: {human_name: R, handler: stream, read_only: true, signature: []}
  quick: {human_name: Q, signature: []}
  stuck: {human_name: S, signature: []}
  stuck-thread: {human_name: S, handler: stuck, async: true, signature: []}
  step: {human_name: S, output_keys: {key: a}}
  flow: {human_name: F, returns: {}, flow: {loop: {step: step, times: 1000000}}}
  ask: {human_name: A, signature: [{name: name, prompt: Name, default: all}]}
"""
HANDLERS = """
import asyncio, atexit, os, time
from contextlib import contextmanager

def note(text):
    with open(os.environ["LOG"], "a") as log:
        log.write(text + " ")

atexit.register(note, "exit")

@contextmanager
def opened():
    try:
        note("enter")  # The signal may come as soon as this is written.
        yield
    finally:
        time.sleep(0.02)
        note("leave")

def section(ctx):
    ctx.scope
    with ctx.uninterruptible():
        note("begin")
        time.sleep(0.005)
        note("end")

def plain(ctx):
    while not ctx.terminated:
        section(ctx)
        ctx.sleep(0.02)

async def awaiting(ctx):
    while True:
        section(ctx)
        await asyncio.sleep(0.02)

def stream(ctx):
    while True:
        section(ctx)
        yield time.sleep(0.02) or "item"

def quick(ctx):
    section(ctx)

def stuck(ctx):
    ctx.scope
    time.sleep(100)

def step(ctx, agent, key):
    ctx.scope
    agent.memory.store(1, key)

def ask(name):
    return repr(name)
"""
ENDING = [getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP", "SIGQUIT")]


@pytest.fixture
def make(project, tmp_path, monkeypatch):
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    monkeypatch.chdir(tmp_path)  # For a core dump.
    return lambda: project(SUITE, HANDLERS, "{scope: 'handlers:opened', builtins: [shell]}")


def notes():
    try:
        with open(os.environ["LOG"]) as log:
            return log.read().split()
    except FileNotFoundError:
        return []


@contextmanager
def started(command, input=b""):
    def reset():  # A test runner in the background ignores some.
        for number in (signal.SIGINT, *ENDING):
            signal.signal(number, signal.SIG_DFL)

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(list(map(str, command)), preexec_fn=reset, **pipes) as child:
        try:
            child.stdin.write(input)
            child.stdin.flush()
            deadline = time.monotonic() + 60
            while "enter" not in notes():
                assert time.monotonic() < deadline and child.poll() is None
                time.sleep(0.002)
            yield child
        finally:
            child.kill()


def assert_clean():
    log = notes()
    assert (log.count("enter"), log.count("begin"), log[-1]) == (log.count("leave"), log.count("end"), "exit")


def through_click(root):
    return [sys.executable, "-c", f"import cmdloom; cmdloom.App.load({str(root)!r}).cli()"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["plain", "threaded", "awaiting", "stream", "flow", "shell"])
def test_a_termination_signal_at_any_moment(make, name, seed):
    chance, root = random.Random(f"{name} {seed}"), make()
    start = [main_command(root), [*TOOL_COMMAND, "-C", root, "run"], through_click(root)][seed]
    with started([*start, name], b"/plain\n/plain\n") as child:
        time.sleep(chance.uniform(0, 0.05))
        number = chance.choice(ENDING)
        for _ in range(2):  # As `timeout` does.
            child.send_signal(number)
            time.sleep(chance.uniform(0, 0.01))
        assert (child.wait(60), b"Traceback" in child.stderr.read()) == (-number, False)
    assert_clean()


@pytest.mark.parametrize("name", ["stuck", "stuck-thread"])
def test_a_handler_that_does_not_notice_still_leaves_its_scope(make, name):
    with started([*main_command(make()), name]) as child:
        time.sleep(0.1)  # CPython puts off a signal that comes just as it enters a blocking call, until that returns.
        child.terminate()
        assert child.wait(60) == -signal.SIGTERM
    assert_clean()


def test_an_idle_shell_ends(make):
    with started([*main_command(make()), "shell"], b"/quick\n") as child:
        time.sleep(0.3)
        child.terminate()
        assert child.wait(60) == -signal.SIGTERM
    assert_clean()


@pytest.mark.parametrize("seed", range(4))
def test_one_ctrl_c_stops_a_loop_of_commits(make, tmp_path, seed):
    with started([*main_command(make()), "flow", "--memory", tmp_path / "m.db"]) as child:
        time.sleep(random.Random(seed).uniform(0, 0.1))
        child.send_signal(signal.SIGINT)
        assert (child.wait(30), child.stderr.read()) == (-signal.SIGINT, b"Stopped.\n")
    assert_clean()


def test_ctrl_c_gives_up_the_wait_for_a_lock(make, tmp_path):
    command = [*main_command(make()), "step", "--memory", tmp_path / "m.db"]
    assert process(command).returncode == 0
    os.remove(os.environ["LOG"])
    with closing(sqlite3.connect(tmp_path / "m.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with started(command) as child:
            time.sleep(0.3)
            child.send_signal(signal.SIGINT)
            assert (child.wait(30), child.stderr.read()) == (-signal.SIGINT, b"Stopped.\n")
        assert other.execute("SELECT count(*) FROM entries").fetchone() == (1,)


def test_the_python_api_finishes_a_section(make):
    code = f"import cmdloom; cmdloom.App.load({str(make())!r}).execute('plain')"
    with started([sys.executable, "-c", code]) as child:
        child.terminate()
        assert child.wait(60) == -signal.SIGTERM
    assert notes().count("begin") == notes().count("end")


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [("stream", 141, b"did not finish"), ("reading", 0, b"")],
)
def test_a_closed_pipe(make, name, code, said):
    with started([*main_command(make()), name]) as child:
        child.stdout.readline()
        child.stdout.close()
        assert child.wait(60) == code
        lines = child.stderr.readlines()
    assert [said in line for line in lines] == [True] * bool(said)
    assert_clean()


@pytest.mark.parametrize(
    ("keys", "code", "shown"), [("\x04", 2, "was not run"), ("a章\x1b[Db\r", 0, "'ab章'"), ("\r", 0, "'all'")]
)
def test_keys_at_a_prompt(make, keys, code, shown):
    with Screen([*main_command(make()), "ask"]) as terminal:
        terminal.wait_for("Name [all]:")
        terminal.type(keys)
        terminal.wait_for(shown)
        assert terminal.exit_code() == code


def test_curly_quotes_in_the_command_bar_and_sigterm_at_its_prompt(make):
    with Screen([*main_command(make()), "shell"]) as terminal:
        terminal.wait_for(">")
        terminal.type("・ask “The Lamp”\r")
        terminal.wait_for("'The Lamp'")
        time.sleep(0.3)
        terminal.child.kill(signal.SIGTERM)
        terminal.exit_code()
        assert terminal.child.signalstatus == signal.SIGTERM
    assert_clean()

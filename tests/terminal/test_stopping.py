"""One signal stops any handler, on real processes."""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import TOOL_COMMAND, main_command

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

HEAD = """
import asyncio, os, socket, time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

def note(text):
    descriptor = os.open("log", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(descriptor, f"{text} ".encode())
    os.close(descriptor)

@contextmanager
def opened():
    try:
        yield
    except BaseException:
        time.sleep(0.02)
        note("dropped")
        raise
    note("saved")

def section(ctx):
    with ctx.uninterruptible():
        note("begin")
        time.sleep(0.01)
        note("end")

def busy():
    for _ in range(100_000): pass

def blocked():
    ours, theirs = socket.socketpair()
    ours.recv(1)

def outer(ctx):
    ctx.execute("inner").result()
"""
BODY = """
{define} go({ctx}):
    {scope}
    try:
        note("started")
        while True:
            {step}
            {work}
    finally:
        {pause}
        note("finally")
"""
WITH_CTX = {"define": "def", "ctx": "ctx", "scope": "ctx.scope", "step": "section(ctx)", "pause": "time.sleep(0.02)"}
COROUTINE = WITH_CTX | {"define": "async def", "pause": "await asyncio.sleep(0.02)"}
KINDS = {
    "plain": WITH_CTX | {"ctx": "", "scope": "pass", "step": "pass"},
    "ctx": WITH_CTX,
    "watching": WITH_CTX | {"step": "ctx.terminated"},
    "generator": WITH_CTX | {"step": "yield section(ctx)"},
    "async thread": WITH_CTX,
    "async def": COROUTINE | {"step": "section(ctx); await asyncio.sleep(0.01)"},
    "async generator": COROUTINE | {"step": "yield section(ctx)"},
}


@pytest.fixture
def stop(project, tmp_path):
    """Start `go`, signal it after `pause`, and give its notes. It must end within two seconds."""

    def run(body, is_async=False, number=signal.SIGINT, pause=0.0, hosted=False, nested=False, seconds=2):
        go = f"{{human_name: G, handler: go, async: {is_async}}}"
        commands = f"go: {{human_name: G, handler: outer}}, inner: {go}" if nested else f"go: {go}"
        root = project(f"{{handlers: handlers, commands: {{{commands}}}}}", HEAD + body, "scope: handlers:opened")
        command = [*TOOL_COMMAND, "-C", str(root), "run"] if hosted else main_command(root)
        log = Path(tmp_path, "log")
        log.write_text("")
        with started([*command, "go"], tmp_path) as child:
            try:
                while "started" not in log.read_text():
                    assert child.poll() is None, child.stderr.read()
                    time.sleep(0.002)
                time.sleep(pause)
                os.killpg(child.pid, number)  # As a terminal does.
                said = child.communicate(timeout=seconds)[1]
            finally:
                child.kill()
        assert (child.returncode, said.splitlines()[-1], "Traceback" in said) == (-number, "Stopped.", False), said
        return log.read_text().split()

    return run


def started(command, folder):
    def reset():  # A test runner in the background ignores it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=folder, preexec_fn=reset, process_group=0, text=True, **streams)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("work", ["busy()", "blocked()"])
@pytest.mark.parametrize("kind", KINDS)
def test_any_handler_stops_at_any_moment(stop, kind, work, seed):
    chance = random.Random(f"{kind} {work} {seed}")
    number, pause, hosted = [signal.SIGINT, signal.SIGTERM][seed % 2], chance.uniform(0, 0.04), chance.random() < 0.3
    notes = stop(BODY.format(**KINDS[kind], work=work), kind.startswith("async"), number, pause, hosted)
    assert notes.count("begin") == notes.count("end")
    assert notes[-1:] == ["finally"] if kind == "plain" else notes[-2:] == ["finally", "dropped"]


@pytest.mark.parametrize(
    "step",
    [
        "note('deleted'); time.sleep(0.5)",
        "with ctx.uninterruptible(): note('deleted'); time.sleep(0.5)",
        "try: note('deleted')\n        finally: time.sleep(0.5)",
        "try: note('deleted'); time.sleep(0.5)\n        except BaseException: pass",
    ],
)
@pytest.mark.parametrize(("define", "is_async"), [("def", False), ("def", True), ("async def", True)])
def test_nothing_more_is_deleted(stop, define, is_async, step):
    step = step.replace("note('deleted')", "note('started')")
    assert stop(f"{define} go(ctx):\n    for _ in range(20):\n        {step}", is_async, pause=0.05) == ["started"]


def test_work_that_is_queued_in_a_pool_never_starts(stop):
    body = "def go():\n with ThreadPoolExecutor(1) as pool:\n  for _ in range(20): pool.submit(work)\n  time.sleep(60)"
    assert stop(body + "\ndef work(): note('started'); time.sleep(0.5)", pause=0.05) == ["started"]


def test_a_handler_that_watches_gets_time_to_return(stop):
    body = "def go(ctx): ctx.terminated; note('started'); ctx.sleep(60); time.sleep(0.3); note('tidy')"
    assert stop(body) == ["started", "tidy"]


@pytest.mark.parametrize("waits", ["time.sleep(60)", "ctx.sleep(60)"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_slow_finally_finishes(stop, waits, number):
    body = f"""
def go(ctx):
    ctx.scope, {"ctx.terminated" if "ctx" in waits else "0"}
    try:
        note("started")
        {waits}
    finally:
        time.sleep(1.3)
        note("finally")
"""
    assert stop(body, number=number, seconds=10) == ["started", "finally", "dropped"]


def test_a_handler_that_swallows_the_interrupt_gets_another(stop):
    body = "def go():\n    try: note('started'); time.sleep(60)\n    except BaseException: pass\n    time.sleep(60)"
    assert stop(body) == ["started"]


def test_a_coroutine_that_waits_for_a_blocked_thread(stop):
    assert stop("async def go():\n    note('started')\n    await asyncio.to_thread(blocked)", True, pause=0.1)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("work", ["busy()", "blocked()"])
def test_a_nested_run_stops_too(stop, work, is_async):
    notes = stop(BODY.format(**WITH_CTX, work=work), is_async, pause=0.05, nested=True)
    assert notes[-1] == "dropped"
    assert "finally" in notes or (is_async and work == "blocked()")


@pytest.mark.parametrize("hosted", [False, True])
def test_ctrl_c_while_starting_gives_no_traceback(project, tmp_path, hosted):
    """The signal comes from an import hook, at each of cmdloom's imports in turn."""
    root = project("{handlers: handlers, commands: {go: {human_name: G}}}", "import time\ndef go(): time.sleep(60)")
    start = "from cmdloom.tools.main import main" if hosted else "from cmdloom import main"
    for count in (1, 5, 25, 50):
        code = f"""{start}
import os, sys
left = {count}
def hook(event, arguments):
    global left
    if event == "import" and (left := left - 1) == 0:
        os.kill(os.getpid(), 2)
sys.addaudithook(hook)
main({"" if hosted else repr(str(root))})"""
        words = ["-C", str(root), "run"] * hosted
        with started([TOOL_COMMAND[0], "-c", code, *words, "go"], tmp_path) as child:
            assert (child.communicate(timeout=30)[1].replace("Stopped.\n", ""), child.returncode) == ("", -2)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_stop_that_lands_in_a_finalizer_is_repeated_without_a_traceback(stop, is_async):
    body = """
class Slow:
    def __del__(self):
        note('started')
        while True: pass
def go():
    Slow()
    while True: pass
"""
    assert stop(body, is_async, pause=0.05) == ["started"]

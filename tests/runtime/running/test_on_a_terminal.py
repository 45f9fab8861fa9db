"""The progress display, questions and Ctrl-C, in a pseudo-terminal."""

import pytest

from support import main_command, process
from terminals import Screen

SUITE = """
handlers: handlers
x-gate: &gate [{name: gate, type: path}]
commands:
  work: {human_name: W, signature: *gate}
  work-async: {human_name: W, handler: work, async: true, signature: *gate}
  guard: {human_name: G, signature: *gate}
  guard-async: {human_name: G, handler: guard, async: true, signature: *gate}
  ask: {human_name: A, signature: *gate}
  ask-async: {human_name: A, handler: ask, async: true, signature: *gate}
  offer: {human_name: O, signature: [{name: gate}, {name: usually, type: boolean}]}
  early: {human_name: E, async: true, signature: *gate}
  deaf: {human_name: D, signature: *gate}
  talk: {human_name: T, signature: *gate}
"""
HANDLERS = """
import time

def wait_for(gate):
    while not gate.exists():
        time.sleep(0.01)

def work(ctx, gate):
    ctx.set_status("Copying [red]章")
    ctx.set_sub_status("one.md")
    ctx.set_progress(3, 10)
    print("started", flush=True)
    while not (ctx.terminated or gate.exists()):
        ctx.sleep(0.01)
    try:
        return "finished"
    finally:
        if ctx.terminated:
            wait_for(gate)
            print("cleaned up")

def guard(ctx, gate):
    with ctx.uninterruptible():
        wait_for(gate)
        print("whole")

def ask(ctx, gate):
    ctx.set_status("Preparing")
    wait_for(gate)
    answer = ctx.confirm("Go on?")
    print("answer", answer)

def offer(ctx, gate, usually):
    return f"answer {ctx.confirm('Go on?', default=usually)}"

def early(ctx, gate):
    ctx.set_return("answered")
    wait_for(gate)

def deaf(gate):
    try:
        print("started", flush=True)
        time.sleep(600)
    finally:
        print("cleaned up")

def talk(ctx, gate):
    ctx.set_status("Talking")
    wait_for(gate)
    for number in range(3):
        yield f"[b]item {number}"
        time.sleep(0.15)
"""
BOTH = pytest.mark.parametrize("kind", ["", "-async"])


@pytest.fixture
def gate(tmp_path):
    return tmp_path / "gate"


@pytest.fixture
def command(project, gate):
    root = project(SUITE, HANDLERS)
    return lambda name, *options: [*main_command(root), name, gate, *options]


@BOTH
def test_the_display_shows_the_run_and_leaves_no_trace(command, gate, kind):
    with Screen(command(f"work{kind}")) as screen:
        screen.wait_for("started\nCopying [red]章\none.md\n", "3/10", "0:01", "Ctrl-C stops it")
        gate.touch()
        assert (screen.exit_code(), screen.text) == (0, "started\nfinished")
        assert not screen.screen.cursor.hidden


def test_items_appear_above_the_display(command, gate):
    with Screen(command("talk")) as screen:
        screen.wait_for("Talking")
        gate.touch()
        assert (screen.exit_code(), screen.text) == (0, "[b]item 0\n[b]item 1\n[b]item 2")


def test_nothing_moves_in_a_pipe_or_with_quiet(command, gate):
    gate.touch()
    assert process(command("talk")).stderr == ""
    with Screen(command("talk", "--quiet")) as screen:
        assert (screen.exit_code(), b"\x1b" in screen.raw) == (0, False)


@BOTH
def test_ctrl_c_cancels_and_waits_for_the_clean_up(command, gate, kind):
    with Screen(command(f"work{kind}")) as screen:
        screen.wait_for("Copying")
        screen.type("\x03")
        screen.wait_for("Press Ctrl-C again")
        gate.touch()
        assert screen.exit_code() == 130
        assert "cleaned up" in screen.text
        assert "finished" not in screen.text


@BOTH
def test_a_second_ctrl_c_stops_waiting(command, kind):
    with Screen(command(f"work{kind}")) as screen:
        screen.wait_for("Copying")
        screen.type("\x03")
        screen.wait_for("Press Ctrl-C again")
        screen.type("\x03")
        assert screen.exit_code() == 130
        assert screen.text.endswith("Stopped.")


def test_ctrl_c_stops_a_handler_that_cannot_notice_it(command):
    with Screen(command("deaf")) as screen:
        screen.wait_for("started")
        screen.type("\x03")
        assert screen.exit_code() == 130
        assert "cleaned up" in screen.text


@BOTH
def test_no_ctrl_c_breaks_into_an_uninterruptible_section(command, gate, kind):
    with Screen(command(f"guard{kind}", "--lang", "ja")) as screen:
        screen.wait_for("今は中断できません")
        for presses in (1, 2):
            screen.type("\x03")
            screen.wait_until(lambda text, presses=presses: text.count("安全に中断できません") == presses)
        gate.touch()
        assert screen.exit_code() == 130
        assert "whole" in screen.text


@BOTH
@pytest.mark.parametrize(("keys", "answer", "code"), [("y\n", True, 0), ("\n", False, 0), ("\x03", False, 130)])
def test_a_question_takes_the_displays_place(command, gate, kind, keys, answer, code):
    with Screen(command(f"ask{kind}")) as screen:
        screen.wait_for("Preparing")
        gate.touch()
        screen.wait_until(lambda text: text == "Go on? [y/N]")
        screen.type(keys)
        assert screen.exit_code() == code
        assert screen.text.endswith("Stopped." if code else f"answer {answer}")


def test_without_a_terminal_the_answer_is_no_unless_yes_is_given(command, gate):
    gate.touch()
    refused = process(command("ask"), input="y\n")
    assert (refused.returncode, refused.stdout, "--yes" in refused.stderr) == (2, "answer False\n", True)
    assert process(command("ask", "--yes")).stdout == "answer True\n"


@pytest.mark.parametrize(("usually", "prompt"), [(True, "[Y/n]"), (False, "[y/N]")])
def test_a_default_answers_for_nobody_and_for_an_empty_reply(command, usually, prompt):
    alone = process(command("offer", usually))
    assert (alone.returncode, alone.stdout, "--yes" in alone.stderr) == (0, f"answer {usually}\n", not usually)
    for keys, answer in {"\n": usually, "n\n": False, "y\n": True}.items():
        with Screen(command("offer", usually)) as screen:
            screen.wait_for(prompt)
            screen.type(keys)
            assert (screen.exit_code(), screen.text.endswith(f"answer {answer}")) == (0, True)


def test_an_early_answer_is_shown_while_the_handler_goes_on(command, gate):
    with Screen(command("early")) as screen:
        screen.wait_for("answered")
        gate.touch()
        assert (screen.exit_code(), screen.text) == (0, "answered")

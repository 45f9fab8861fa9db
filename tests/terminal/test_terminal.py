"""Prompts and results in a pseudo-terminal."""

import time

import pytest

from support import main_command, process
from terminals import Screen

SUITE = """
handlers: handlers
commands:
  join:
    human_name: Join
    signature:
      - {name: age, type: integer, prompt: Your age}
      - {name: plan, allowed: [free, paid], default: free, prompt: Plan}
      - {name: password, secret: true, prompt: Password}
  table: {human_name: Table}
  noise: {human_name: Noise}
"""
HANDLERS = """
def join(age, plan, password): return f"joined {age} {plan} {len(password)}"
def table(): return [{"name": "[red]章[/red]", "words": 5}, {"name": "b\\x1b[2J", "words": 1200}]
def noise(): return "a\\x1b]0;title\\x07b"
"""


@pytest.fixture
def command(project):
    return main_command(project(SUITE, HANDLERS))


def test_missing_values_are_asked_for_until_they_are_usable(command):
    with Screen([*command, "join"]) as screen:
        screen.wait_for("Your age:")
        screen.type("old\n")
        screen.wait_for('age must be a whole number, not "old".\nYour age:')
        screen.type("40\n")
        screen.wait_for("Plan [free]:", "paid")
        screen.type("\n")
        screen.wait_for("Password:")
        screen.type("hunter2\n")
        assert screen.exit_code() == 0
        assert "joined 40 free 7" in screen.text
        assert b"hunter2" not in screen.raw


@pytest.mark.parametrize(("key", "code"), [("\x03", 130), ("\x04", 2)])
def test_a_prompt_can_be_left(command, key, code):
    with Screen([*command, "join"]) as screen:
        screen.wait_for("Your age:")
        time.sleep(0.3)  # Python's `input` misses a signal between readline's prompt and its wait for a key.
        screen.type(key)
        assert screen.exit_code() == code
        assert "Traceback" not in screen.text


def test_nothing_is_asked_without_a_terminal(command):
    result = process([*command, "join"], input="40\n")
    assert result.returncode == 2
    assert "missing: age, password" in result.stderr


def test_a_table_is_aligned_and_its_text_stays_text(command):
    with Screen([*command, "table"]) as screen:
        assert screen.exit_code() == 0
        header, _, *rows = screen.text.splitlines()
        assert [header, *rows] == ["name            words", "[red]章[/red]       5", "b\\x1b[2J         1200"]


def test_a_result_cannot_drive_the_terminal(command):
    with Screen([*command, "noise"]) as screen:
        assert screen.exit_code() == 0
        assert screen.text == "a\\x1b]0;title\\x07b"

"""Lines that are piped into the shell."""

import json

import pytest

from support import TOOL_COMMAND, main_command, process


@pytest.fixture
def script(inn):
    return lambda text, *options, **keywords: process([*main_command(inn), "shell", *options], input=text, **keywords)


def test_lines_run_in_order(script):
    done = script('\ufeff/roll 6\r\n\n# a note\nroll go 2\n／echo　"a b"　章\nroom book\nexit\ncrash\n')
    assert (done.returncode, done.stdout, done.stderr) == (0, "rolled 6\ngo x2\nsaid a b|章\nin nowhere\n", "")


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("crash", 1, "the roof fell"),
        ("rol 6", 2, '"roll"'),
        ("relod", 2, '"reload"'),
        ("order milk", 2, "milk"),
        ("help nothing", 2, '"nothing"'),
        ("lang xx", 2, '"xx"'),
        ("exit now", 2, "Error: "),
        ("shell", 2, "already open"),
    ],
)
def test_the_first_failure_stops_it(script, line, code, cause):
    done = script(f"roll 1\n\n{line}\nroll 2\n")
    assert (done.returncode, done.stdout) == (code, "rolled 1\n")
    assert cause in done.stderr
    assert done.stderr.endswith("The script stopped at line 3.\n")


def test_a_line_that_is_not_text(script):
    done = script(b"roll 1\n\xff\n", encoding=None)
    assert (done.returncode, done.stdout.strip()) == (2, b"rolled 1")
    assert b"line 2" in done.stderr


def test_a_question_never_reads_the_next_line(script):
    done = script("burn\necho y\n")
    assert (done.returncode, done.stdout) == (2, "spared\n")
    assert "--yes" in done.stderr
    assert script("burn\n", "--yes").stdout == "burnt\n"


def test_options_hold_for_every_line(script, inn):
    done = script("where\nreload\nwhere\n", "--town", "Ely", "--output", "json")
    assert list(map(json.loads, done.stdout.splitlines())) == ["in Ely", "in Ely"]
    done = process([*TOOL_COMMAND, "-C", inn, "shell", "--", "--town", "Ely"], input="where\n")
    assert (done.returncode, done.stdout) == (0, "in Ely\n")


def test_help_and_language(script):
    shown = script("/help\nhelp /roll\nlang ja\nroll --help\nlang\n").stdout
    for text in ("Burn the payroll", "/reload", "/roll GAME TIMES", "How often", "結果は運に任せます。", "* ja"):
        assert text in shown
    assert "unseen" not in shown


def test_an_applications_name_wins_over_the_shells_own(project):
    root = project("handlers: handlers\ncommands: {reload: {human_name: R}}", "def reload(*words): return 'bang'")
    done = process([*TOOL_COMMAND, "-C", root, "shell"], input="/reload\n//reload\n")
    assert (done.stdout, done.stderr) == ("bang\n", "Reloaded 1 command.\n")


def test_a_broken_handler_is_found_before_any_line(script, inn):
    (inn / "handlers.py").write_text("")
    done = script("help\n")
    assert (done.returncode, done.stdout) == (3, "")
    assert "suite.yaml:" in done.stderr

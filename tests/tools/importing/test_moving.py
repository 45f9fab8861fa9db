"""Reading a parser whole, and moving its commands without a silent change."""

import json
import shutil

import pytest

import cmdloom
from cmdloom.testing import Answers, run_cli
from support import TOOL_COMMAND, main_command, process

CLICK, ARGPARSE = "moving_click:cli", "moving_argparse:main"


@pytest.fixture(scope="module")
def moved(imported, tmp_path_factory):
    """A program with all of its commands moved, to handlers that return their arguments; and the stubs for them."""
    made = {}

    def get(source):
        if source not in made:
            root = shutil.copytree(imported(source).root, tmp_path_factory.mktemp("moved") / "moved")
            suite, handlers = root / "command_specs/main.yaml", root / "handlers.py"
            suite.write_text(suite.read_text().replace("    wrapped: true\n    signature", "    signature"))
            done = process([*TOOL_COMMAND, "-C", root, "stubs"])
            assert done.returncode == 0, done.stderr
            stubs = handlers.read_text()
            handlers.write_text(stubs.replace("raise NotImplementedError", "return locals()"))
            made[source] = cmdloom.App.load(root), {part.partition("(")[0]: part for part in stubs.split("\ndef ")}
        return made[source]

    return get


def parameters(imported, source, command):
    return {each.name: each for each in cmdloom.App.load(imported(source).root).commands[command].signature}


def help_of(imported, source, command):
    return run_cli(cmdloom.App.load(imported(source).root), [command, "--help"]).stdout


def test_a_placeholder_is_read_as_the_command_that_replaces_it(imported):
    assert list(parameters(imported, CLICK, "late")) == ["depth"]


def test_options_that_share_a_value_are_all_there(imported):
    shown = help_of(imported, ARGPARSE, "tune").split()
    assert {"-v", "-q", "--verbosity"} <= set(shown)


@pytest.mark.parametrize(("source", "word"), [(CLICK, "keep"), (ARGPARSE, "backup")])
def test_a_hidden_inverse_stays_hidden(imported, moved, source, word):
    shown = help_of(imported, source, "tune")
    assert (f"--no-{word}" in shown, f"--{word}" in shown) == (True, False)
    assert run_cli(moved(source)[0], ["tune", f"--{word}"]).exit_code == 0


def test_each_sentence_is_with_its_flag(imported):
    assert str(parameters(imported, CLICK, "tune")["speed"].description) == "--off: Stand still.\n--fast: Hurry."
    assert str(parameters(imported, ARGPARSE, "show")["style"].description) == "--json: As JSON.\n--csv: As CSV."


def test_texts_keep_their_lines_and_lose_their_escape_codes(imported):
    assert "One.\nTwo.\nThree." in help_of(imported, ARGPARSE, "tune")
    shown = help_of(imported, CLICK, "tune")
    assert ("See the site.\n" in shown, "--level HOW " in shown.replace("\n", " ")) == (True, True)


def test_values_that_only_the_original_can_complete_are_marked(imported):
    for source, name in ((CLICK, ["level"]), (ARGPARSE, ["n", "where"])):
        assert [each.name for each in parameters(imported, source, "tune").values() if each.wrapped] == name
    assert "{name: cd, optional: true, wrapped: true}" in (imported(CLICK).root / "app.yaml").read_text()


def test_a_default_that_depends_on_the_terminal_is_left_to_the_original(imported):
    found = parameters(imported, CLICK, "tune")
    assert (found["width"].default, found["color"].default) == (None, None)


def test_option_groups_import_the_same_each_time(imported):
    assert list(parameters(imported, CLICK, "fetch")) == ["url", "path", "rows", "columns"]
    assert process([*TOOL_COMMAND, "import", "--check"], cwd=imported(CLICK).folder).returncode == 0


def test_a_wrapped_command_asks_once(imported):
    root = imported(CLICK).root
    done = process([*main_command(root), "drop"], input="y\n")
    assert ((done.stdout + done.stderr).count("Drop it all?"), done.stdout.endswith("dropped\n")) == (1, True)
    answers = Answers(True)
    assert cmdloom.App.load(root).execute("drop", confirm=answers).result() == "dropped\n"
    assert answers.questions == ["Drop it all?"]


def test_a_moved_command_still_asks(moved):
    app, answers = moved(CLICK)[0], Answers(False)
    assert (run_cli(app, "drop", answers=answers).exit_code, answers.questions) == (1, ["Drop it all?"])
    assert json.loads(run_cli(app, "login --output json", answers=["word"]).stdout)["password"]


@pytest.mark.parametrize(
    ("source", "line", "code"),
    [
        (CLICK, "drop", 2),
        (CLICK, "drop --yes", 0),
        (CLICK, "login", 2),
        (CLICK, "fetch --url a --rows 1", 2),
        (CLICK, "fetch --url a --rows 1 --columns 2", 0),
        (ARGPARSE, "show", 2),
        (ARGPARSE, "show --csv", 0),
        *(
            (source, line, code)
            for source in (CLICK, ARGPARSE)
            for line, code in {"fetch": 2, "fetch --url a": 0, "fetch --url a --path b": 2, "purge --dryrun": 2}.items()
        ),
    ],
)
def test_a_moved_command_refuses_what_the_original_refused(moved, source, line, code):
    assert run_cli(moved(source)[0], line).exit_code == code


def test_a_constant_of_zero_is_kept(moved):
    lines = ("tune", "tune --fast", "tune --fast --off")
    speeds = [json.loads(run_cli(moved(CLICK)[0], f"{line} --output json").stdout)["speed"] for line in lines]
    assert speeds == [0, 9, 0]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (CLICK, "options: --cd|group moving_click: The original runs|level: Has a custom|parameters speed, tag|1_000"),
        (ARGPARSE, "ctx.options: --cd|verbose: The|n: If it|@FILE|-n=5|abbreviated|where: The|before the command"),
    ],
)
def test_a_stub_lists_what_the_original_did(moved, source, said):
    stub = moved(source)[1]["tune"]
    assert [part for part in said.split("|") if part not in stub] == [], stub


def test_typers_questions_and_completions_are_read_too(imported):
    command = cmdloom.App.load(imported("moving_typer:app").root).commands["drop"]
    name, force, password, backup = command.signature
    assert (str(command.confirm), command.confirm_unless, force.prompt) == ("Drop it?", "force", None)
    assert (name.wrapped, password.secret, password.required, str(backup.prompt)) == (True, True, True, "Keep a copy?")

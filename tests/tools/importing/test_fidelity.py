"""Help and Tab promise only what the original accepts, and importing again loses nothing in silence."""

from pathlib import Path

import pytest

import cmdloom
from cmdloom.testing import run_cli
from support import TOOL_COMMAND, main_command, process, write_files

ARGPARSE = """
import argparse
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--debug", action="store_true")
    commands = parser.add_subparsers()
    db = commands.add_parser("db")
    db.add_argument("--dsn")
    bump = db.add_subparsers().add_parser("bump")
    bump.add_argument("--step", type=str.upper, choices=["MAJOR", "MINOR"])
    bump.add_argument("--size", type=lambda word: word.strip(), choices=["s", "m"])
    bump.add_argument("--at", nargs=2, metavar="N")
    bump.add_argument("--", dest="double_dash", action="store_true", help="Ends the options.")
    if parser.parse_known_args()[1]:
        parser.error("leftovers")
"""
CLICK = """
import click
cli = click.Group()
shared = [click.Option(["--pin"])]
attach = click.Option(["--attach"], type=(str, click.Path(dir_okay=False)))
cli.add_command(click.Command("add", params=[click.Option(["--code"]), attach, *shared]))
cli.add_command(click.Command("list", params=shared))
cli.add_command(click.Command("drop", params=shared))
"""
SUITE, APP = Path("new/src/new/command_specs/main.yaml"), Path("new/src/new/app.yaml")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("fidelity"), {"prog.py": ARGPARSE})
    done = process([*TOOL_COMMAND, "import", "prog:main", "--dir", "new"], cwd=folder)
    assert "limits: size" in done.stdout, done.stderr
    return folder / "new/src/new"


@pytest.fixture
def project(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"prog.py": CLICK}))
    assert tool("import", "prog:cli", "--dir", "new").code == 0


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("db bump --step m", ["MAJOR", "MINOR"]),
        ("--d", ["--debug"]),
        ("db --d", ["--dsn"]),
        ("db bump --d", []),
        ("db --l", ["--lang"]),
        ("db bump --l", []),
    ],
)
def test_tab_offers_what_works_there(root, line, offered):
    done = process(main_command(root), env={"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": f"prog {line}"})
    assert [row.split()[1] for row in done.stdout.splitlines() if row.startswith("cmdloom:word")] == offered


def test_choices_that_a_spec_cannot_hold_are_asked_of_the_original(root):
    assert [each.name for each in cmdloom.App.load(root).commands["db.bump"].signature if each.wrapped] == ["size"]


@pytest.mark.parametrize("option", ["--help", "--help-all"])
def test_help_says_where_options_go(root, option):
    page = " ".join(run_cli(cmdloom.App.load(root), ["db", "bump", option]).stdout.split())
    order = ["--at N N", "-- Ends the", "right after db", "--dsn", "right after prog", "--debug", "--lang", "Global"]
    assert sorted(order, key=page.rindex) == order


def test_a_tuple_shows_the_originals_placeholders(project, tool):
    page = tool("-C", "new", "run", "add", "--help").out
    assert [line.strip() for line in page.splitlines()[1:] if "FILE" in line][-1] == "--attach TEXT FILE"


@pytest.mark.parametrize(
    ("file", "entry", "addition", "old", "named"),
    [
        (SUITE, "name: code,", " secret: true,", "code", "code (add)"),
        (APP, "name: pin,", " secret: true,", "pin", "use pin (list)"),
        (SUITE, "  drop:\n", "    available_for_agent: false\n", "drop", "drop"),
    ],
)
def test_a_renaming_does_not_drop_the_authors_edits(project, tool, file, entry, addition, old, named):
    edit(file, entry, entry + addition)
    edit(Path("new/src/new/prog.py"), f'{old}"', 'otp"')
    before = file.read_text()
    code, _, said = tool("-C", "new", "import")
    assert (code, named in said, file.read_text()) == (1, True, before)
    if file is SUITE:
        edit(file, entry, entry.replace(old, "otp"))
        assert (tool("-C", "new", "import").code, addition in file.read_text()) == (0, True)


def test_a_change_to_a_moved_command_is_reported(project, tool):
    edit(SUITE, "human_name: add\n    wrapped: true", "human_name: add")
    edit(Path("new/src/new/prog.py"), "--code", "--otp")
    assert "yours to update: add\n" in tool("-C", "new", "import").out

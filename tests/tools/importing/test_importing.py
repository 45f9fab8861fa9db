"""What `cmdloom import` writes."""

import json
import os
import sys
import tomllib
from pathlib import Path

import pytest

import cmdloom
from cmdloom.tools.importing.program import HARMLESS
from support import REPOSITORY, TOOL_COMMAND, main_command, process, write_files

COMPARE = """
import json, sys
from pathlib import Path
from original_parsers import compare
source, root, approximated = json.loads(sys.argv[1])
print(json.dumps(compare(source, Path(root), approximated, Path("recording"))))
"""
LOOSE = {
    "with_click:cli": {"session machine", "home machine", "jobs machine", "when default"},
    "with_argparse:main": {"db:reset name"},
    "with_typer:app": set(),
}


@pytest.mark.parametrize("source", LOOSE)
def test_the_specs_read_lines_as_the_original_does(imported, tool, tmp_path, source):
    folder, root, report = imported(source)
    losses = (each for each in report["approximated"] if each["reason"] not in HARMLESS)
    assert {f"{each['parameter'] or each['command']} {each['reason']}" for each in losses} == LOOSE[source]
    assert tool("-C", folder, "check", "--strict").code == 0
    request = json.dumps([source, str(root), report["approximated"]])
    path = os.pathsep.join([str(folder.parent), str(REPOSITORY / "tests"), *sys.path])
    done = process([sys.executable, "-c", COMPARE, request], cwd=tmp_path, env={"PYTHONPATH": path})
    lines, compared, failures = json.loads(done.stdout or pytest.fail(done.stderr))
    assert (failures, lines > 30, compared > 100) == ([], True, True)


def test_nothing_of_the_machine_gets_in(imported):
    folder, root, report = imported("with_click:cli")
    text = "".join(path.read_text("utf-8") for path in root.rglob("*") if path.suffix in (".yaml", ".json"))
    assert [
        word for word in ("this-machine", f"{Path.home()}/", str(folder.parent), "cmdloom-import") if word in text
    ] == []
    assert "default: ~/.notes" in text and "Usually ~/.notes." in text and "severity: non" not in text
    assert report["secrets"] == [{"command": "machine", "parameter": "api_token"}]


def test_the_specs_read_as_if_written_by_an_author(imported):
    root = imported("with_click:cli").root
    assert sorted(path.name for path in (root / "command_specs").iterdir()) == ["main.yaml", "remote.yaml"]
    suite, app = ((root / name).read_text("utf-8") for name in ("command_specs/main.yaml", "app.yaml"))
    assert suite.count("- {use: quiet}") == 3
    assert "    - {name: quiet, type: flag, short: q, description: Say less.}" in app
    assert "    human_name: Copy things\n    wrapped: true\n    description: And more.\n" in suite
    assert "The second paragraph is wrapped." in app


def test_the_script_does_not_replace_the_original(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert tool("import", "pyproject-build", "--dir", "pyproject-build").code == 0
    project = tomllib.loads(Path("pyproject-build/pyproject.toml").read_text("utf-8"))["project"]
    assert (project["name"], list(project["scripts"]), project["dependencies"][1]) == (
        "pyproject-build-cli",
        ["pyproject-build-cli"],
        "build",
    )


def test_a_program_that_parses_twice(imported):
    root = imported("with_argparse:twice").root
    assert "To upload" in process([*main_command(root), "upload", "--help"]).stdout
    assert cmdloom.App.load(root).execute("check", {"files": ["a", "b"]}).result() == "['a', 'b']\n"


def test_no_command_is_run(imported):
    assert not (imported("with_argparse:once").folder.parent / "deploy").exists()


def test_plain_functions_become_handlers(imported):
    _, root, report = imported("with_functions")
    app = cmdloom.App.load(root)
    assert app.execute_line("/scale-all -1 2 --by 3").result() == ["3.0m", "6.0m"]
    assert app.execute_line("/when 2024-01-05 --style a").result(60) == 2024
    command = app.commands["scale-all"]
    texts = command.human_name, command.signature[1].description, command.returns.description
    assert [str(text) for text in texts] == ["Scale the values", "The factor.", "The scaled values."]
    assert (list(app.commands), {each["parameter"] for each in report["approximated"]}) == (
        ["completion", "scale-all", "when"],
        {"key"},
    )


@pytest.mark.parametrize(
    ("source", "text", "said"),
    [
        ("absent", "", "neither a console script nor a module"),
        ("../prog", "", "not a console script's name"),
        ("prog:main", "import absent", "No module named 'absent'"),
        ("prog:main", "raise SystemExit('no licence')", "exited before it reached a parser: no licence"),
        ("prog:main", "import os; os._exit(7)", "exited before it reached a parser: 7"),
        ("prog:main", "def main(): pass", "has no click, Typer or argparse parser"),
        ("prog:main", "import time; time.sleep(100)", "did not reach a parser in 0.2 seconds"),
    ],
)
def test_a_failed_import_leaves_nothing(tool, tmp_path, monkeypatch, source, text, said):
    monkeypatch.chdir(write_files(tmp_path, {"prog.py": text}))
    code, _, error = tool("import", source, "--dir", "new/deep", "--timeout", 0.2 if "sleep" in text else 60)
    assert (code in (1, 2), said in error, os.listdir(tmp_path)) == (True, True, ["prog.py"]), error


def test_no_file_is_overwritten(tool, tmp_path):
    write_files(tmp_path, {"mine/app.yaml": "name: mine", "mine/command_specs/a.yaml": ""})
    assert tool("-C", tmp_path, "import", "pyproject-build", "--dir", "mine").code == 1
    assert (tmp_path / "mine/app.yaml").read_text() == "name: mine"


PROGRAM = """
import click
cli = click.Group()
common = [click.Option(["--level"], default=1, help="The level.")]
for name in ("keep", "edit", "move", "drop", "deleted"):
    cli.add_command(click.Command(name, params=[click.Option([f"--{name}-only"], help="Old."), *common], help="Old."))
"""


def test_importing_again_follows_the_original_and_keeps_the_authors_work(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"prog.py": PROGRAM}))
    assert tool("import", "prog:cli", "--dir", "new").code == 0
    suite = Path("new/src/new/command_specs/main.yaml")
    text = suite.read_text().replace(
        "  edit:\n    human_name: Old", "  # A comment.\n  edit:\n    read_only: true\n    human_name: Mine"
    )
    text = text.replace("name: edit_only,", "name: edit_only, min: 2,").replace(
        "  move:\n    human_name: Old\n    wrapped: true", "  move:\n    human_name: Old"
    )
    text = text.replace(text[text.index("  deleted:") : text.index("  drop:")], "")
    suite.write_bytes(text.replace("\n", "\r\n").encode())
    changed = PROGRAM.replace("Old", "New").replace('"drop"', '"added"').replace("default=1", "default=5")
    Path("new/src/new/prog.py").write_text(changed.replace("*common", '*common, click.Option([f"--{name}-more"])'))
    code, said, _ = tool("-C", "new", "import", "--check")
    assert (code, "edit" in said, suite.read_text()) == (1, True, text)
    assert tool("import", "prog:cli", "--dir", "new").code == tool("-C", "new", "stubs").code == 0
    commands = cmdloom.App.load("new/src/new").commands
    edit = commands["edit"]
    assert sorted(commands) == ["added", "completion", "edit", "keep", "move"]
    assert [str(commands[name].human_name) for name in ("keep", "edit", "move")] == ["New", "Mine", "Old"]
    assert [(p.name, p.min, p.default) for p in edit.signature] == [
        ("edit_only", 2, None),
        ("level", None, 5),
        ("edit_more", None, None),
    ]
    assert (
        edit.read_only,
        str(edit.signature[0].description),
        b"  # A comment.\r\n  edit:\r\n" in suite.read_bytes(),
    ) == (
        True,
        "New.",
        True,
    )
    assert tool("-C", "new", "import", "--check").code == 0


def test_a_module_is_copied_where_links_are_not_allowed(tool, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError("A required privilege is not held by the client")

    monkeypatch.chdir(write_files(tmp_path, {"prog.py": PROGRAM}))
    monkeypatch.setattr(Path, "symlink_to", refuse)
    code, said, _ = tool("import", "prog:cli", "--dir", "new")
    assert (code, "copies" in said, Path("new/src/new/prog.py").read_text()) == (0, True, Path("prog.py").read_text())


def test_the_stored_record_is_still_read(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"prog.py": PROGRAM}))
    assert tool("import", "prog:cli", "--dir", "new").code == 0
    record, stored = Path("new/src/new/imported.json"), (REPOSITORY / "tests/formats/imported-1.json").read_text()
    record.write_text(stored)
    assert tool("-C", "new", "import", "--check").code == 0
    record.write_text(stored.replace('"version": 1', '"version": 2'))
    assert "newer cmdloom" in tool("-C", "new", "import").err


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("store", "def show(dsn: str = URL): return dsn"),
        (
            "store:main",
            "import argparse\ndef main():\n    parser = argparse.ArgumentParser()\n"
            "    parser.add_argument('--dsn', default=URL, help='Is %(default)s.')\n    parser.parse_args()",
        ),
        (
            "store:main",
            "import click\n@click.command()\n@click.option('--dsn', default=URL)\ndef main(dsn): ...",
        ),
    ],
)
def test_a_password_in_a_default_is_not_copied(tmp_path, source, code):
    write_files(tmp_path, {"store.py": f"URL = 'postgres://u:S3CRET@h/db'\n{code}\n"})
    done = process([*TOOL_COMMAND, "import", source], cwd=tmp_path)
    written = [path.read_text("utf-8") for path in tmp_path.rglob("*") if path.suffix in (".yaml", ".json")]
    assert (done.returncode, len(written) > 2, "S3CRET" in "".join(written)) == (0, True, False)

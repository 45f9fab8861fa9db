"""Calling the commands of an imported project."""

import json
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import cmdloom
from cmdloom.agents import Toolbox
from support import TOOL_COMMAND, main_command, process, write_files

ORIGINAL = [sys.executable, "-c", "import with_click; with_click.cli(prog_name='with_click')"]


@pytest.fixture
def new(imported):
    return imported("with_click:cli")


@pytest.fixture
def app(new):
    with cmdloom.App.load(new.root) as loaded:
        yield loaded


@pytest.mark.parametrize(
    "line",
    [
        "-vv copy a b -h host --safe",
        "copy a --output json",
        "copy --port 99 a",
        "unknown --help",
        "--version",
        "tool --lang ja -x",
        "fail now",
    ],
)
def test_a_line_goes_to_the_original_as_typed(new, line):
    start = [*TOOL_COMMAND, "-C", new.folder, "run"] if "copy" in line else main_command(new.root)
    ours, theirs = (process([*each, *line.split()], cwd=new.folder.parent) for each in (start, ORIGINAL))
    assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr)


def test_the_originals_traceback_stands(new):
    done = process([*TOOL_COMMAND, "-C", new.folder, "run", "fail", "crash"])
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "RuntimeError: crashed")


@pytest.mark.parametrize(
    ("words", "env", "shown"),
    [
        (["copy", "-?", "--lang", "ja"], {}, "使い方"),
        (["remote", "--help"], {}, "list"),
        ([], {"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": "new copy --color "}, "Never"),
    ],
)
def test_help_and_tab_do_not_import_the_original(new, words, env, shown):
    done = process([sys.executable, "-X", "importtime", *main_command(new.root)[1:], *words], env=env)
    assert (shown in done.stdout, "| click" in done.stderr, "cmdloom.loading" in done.stderr) == (True, False, True)


def test_clicks_runner_reaches_the_original_with_its_settings(app):
    result = CliRunner().invoke(app.cli, ["--lang", "ja", "copy", "x"], obj={"mine": 1})
    assert (result.exit_code, json.loads(result.stdout)["mine"]) == (0, 1)
    assert isinstance(CliRunner().invoke(app.cli, ["fail", "crash"]).exception, RuntimeError)


def test_a_moved_command_runs_here(new, tool, tmp_path):
    root = shutil.copytree(new.root, tmp_path / "moved")
    suite = root / "command_specs/main.yaml"
    suite.write_text(
        suite.read_text("utf-8").replace("human_name: fail\n    wrapped: true", "human_name: fail"), "utf-8"
    )
    (root / "handlers.py").write_text("def fail(ctx): return [ctx.get('how'), ctx.options['verbose']]")
    assert tool("-C", root, "run", "-v", "fail", "no", "--output", "json").out == '["no", 1]\n'
    shown = process([*main_command(root), "--version", "fail", "no"])
    assert (shown.returncode, shown.stdout.split()[-1], shown.stdout.count("\n")) == (0, "1.2", 1)


PRINTS_AND_EXITS = {
    "click": """
import click
def show(ctx, param, value):
    if value:
        print("the licence")
        ctx.exit()
@click.group()
@click.option("--version", is_flag=True, callback=lambda *given: show(*given))
def main(version): pass
@main.group()
@click.option("--licence", is_flag=True, is_eager=True, expose_value=False, callback=show)
@click.option("--trace", is_flag=True, is_eager=True, callback=lambda ctx, *given: ctx.obj and ctx.exit())
def db(trace): pass
@db.command()
def drop(): "Drop. All of it."; print("old drop")
""",
    "argparse": """
import argparse
class Show(argparse.Action):
    def __call__(self, parser, *given):
        print("the licence")
        parser.exit()
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--version", action="version", version="the licence")
    db = parser.add_subparsers().add_parser("db")
    db.add_argument("--licence", nargs=0, action=Show)
    db.add_argument("--trace", action="store_true")
    db.add_subparsers().add_parser("drop", description="Drop. All of it.")
    parser.parse_args()
    print("old drop")
""",
}


@pytest.mark.parametrize("library", PRINTS_AND_EXITS)
def test_the_original_answers_a_flag_that_prints_and_exits(tool, tmp_path, library):
    (tmp_path / "shop.py").write_text(PRINTS_AND_EXITS[library])
    assert tool("-C", tmp_path, "import", "shop:main", "--dir", "shop-new").code == 0
    root = tmp_path / "shop-new/src/shop_new"
    suite = root / "command_specs/db.yaml"
    suite.write_text(
        suite.read_text("utf-8").replace("human_name: Drop\n    wrapped: true", "human_name: Drop"), "utf-8"
    )
    (root / "handlers.py").write_text("def db_drop(): return 'new drop'")
    lines = ("db --licence drop", "db drop --licence", "--version db drop", "db --trace drop")
    shown = [process([*main_command(root), *line.split()]).stdout for line in lines]
    assert shown == ["the licence\n"] * 3 + ["new drop\n"]
    (moved,) = Toolbox(cmdloom.App.load(root), "db.drop", destructive="auto").schemas("mcp")
    assert moved["description"] == "Drop\nAll of it."


def test_only_a_groups_flag_can_be_wrapped(load):
    with pytest.raises(cmdloom.SpecError, match=r'2:1?\d+: error: a flag can be "wrapped" only'):
        load("commands:\n  go: {human_name: Go, signature: [{name: a, type: flag, wrapped: true}]}")
    with pytest.raises(cmdloom.SpecError, match="wraps"):
        load(app="options: [{name: a, type: flag, wrapped: true}]")


def test_a_tools_description_starts_with_the_originals_summary(app):
    (tool,) = Toolbox(app, ["copy"], destructive="auto").schemas("mcp")
    assert tool["description"].split()[:4] == ["Copy", "things", "And", "more."]


def test_python_calls(app, tmp_path):
    arguments = {"sources": ["-a", "章"], "dest": "--help", "host": "-x", "fast": False, "case": "lower", "sure": False}
    arguments |= {"pairs": [["a", -1]], "color": "never", "log": tmp_path / "log", "null": True}
    got = json.loads(app.execute("copy", arguments, options={"verbose": 2}).result())
    assert got | arguments | {"color": "Never", "log": str(tmp_path / "log"), "verbose": 2} == got
    assert app.execute_line("/remote -v ls").result() == '{"remote_verbose": true}\n{"verbose": false}\n'
    error = app.execute("fail", {"how": "now"}).exception()
    assert (error.exit_code, str(error), os.listdir(tmp_path)) == (4, "went wrong", [])


@pytest.mark.parametrize(
    "arguments",
    [{"out": "--"}, {"out": "a", "files": ["-x"]}, {"out": "a", "color": "--"}, {"out": "a", "defines": ["\0"]}],
)
def test_a_value_that_would_not_stay_one_is_refused(imported, arguments):
    error = cmdloom.App.load(imported("with_argparse:main").root).execute("build", arguments).exception()
    assert isinstance(error, cmdloom.UsageError) and "original program" in str(error)


def test_argparse_reads_no_words_from_a_file(imported):
    error = (
        cmdloom.App.load(imported("with_argparse:main").root).execute("build", {"target": "@x", "out": "o"}).exception()
    )
    assert (error.exit_code, json.loads(str(error))["target"]) == (3, "@x")


def test_a_model_needs_an_explicit_allow(app, tmp_path, monkeypatch):
    monkeypatch.setenv("CMDLOOM_SERVE_TOKEN", "secret")
    (tmp_path / "click.py").write_text("raise SystemExit('from the workspace')")
    box = Toolbox(app, ["machine", "t*", "copy"], destructive="auto", workspace=tmp_path)
    assert (Toolbox(app, destructive="auto").commands, sorted(box.commands)) == ([], ["copy", "machine", "tool"])
    assert json.loads(box.call("machine").value) == {"token": False, "folder": str(tmp_path.resolve()), "input": ""}
    assert 'start with "-"' in box.call("tool", {"args": ["a", "--force"]}).text
    assert "workspace" in box.call("copy", {"dest": "a", "log": "../log"}).text


@pytest.mark.skipif(os.name == "nt", reason="probes a process with signal 0")
def test_cancelling_ends_the_child(app, tmp_path):
    box, mark = Toolbox(app, "fail", destructive="auto", workspace=tmp_path), tmp_path / "pid"
    with ThreadPoolExecutor() as pool:
        call = pool.submit(box.call, "fail", {"how": "wait"})
        while not (mark.exists() and mark.read_text()):
            assert not call.done()
            time.sleep(0.01)
        box.cancel()
        assert call.result(60).is_error
    with pytest.raises(ProcessLookupError):
        os.kill(int(mark.read_text()), 0)


@pytest.mark.parametrize(
    ("app_yaml", "fields", "said"),
    [
        ("", "", 'needs "wraps"'),
        ("wraps: 'a:b'", ", handler: f", '"handler" can\'t be used'),
        ("wraps: 'absent:b'", "", "is not installed"),
        ("wraps: 'json:b'", "", 'has no "json:b"'),
    ],
)
def test_wrong_wrapping(project, tool, app_yaml, fields, said):
    code, _, error = tool(
        "-C", project(f"commands: {{go: {{human_name: G, wrapped: true{fields}}}}}", app=app_yaml), "run", "go"
    )
    assert (code, said in error) == (3, True)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_linked_module_finds_the_files_beside_it(tmp_path):
    program = """
    import click, pathlib
    @click.command()
    def cli(): print((pathlib.Path(__file__).parent / "target.txt").read_text())
    """
    write_files(tmp_path, {"dep.py": program, "target.txt": "staging"})
    assert process([*TOOL_COMMAND, "import", "dep:cli", "--dir", "out"], cwd=tmp_path).returncode == 0
    assert process([*TOOL_COMMAND, "run"], cwd=tmp_path / "out").stdout == "staging\n"

"""A wrapped call runs as it was approved, and loses nothing that it produced."""

import json
import os
import re
import shutil
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cmdloom
from cmdloom.agents import Toolbox
from support import TOOL_COMMAND, main_command, process

PROGRAMS = {
    "click": """
import click, json
TARGET, ON, START, TAGS, CASE, MAP = "staging", False, 0, [], "upper", {}
#CHANGE
@click.group(context_settings={"auto_envvar_prefix": "SHIP", "default_map": MAP})
@click.option("--debug", is_flag=True, default=ON, envvar="DEBUG")
@click.pass_context
def cli(ctx, debug): ctx.obj = debug
@cli.command()
@click.argument("place", default=TARGET)
@click.option("--target", default=TARGET, prompt=True)
@click.option("--force", is_flag=True, envvar="FORCE")
@click.option("--wipe", is_flag=True, default=ON or False)
@click.option("-v", "level", count=True, default=START)
@click.option("--tag", multiple=True, default=TAGS)
@click.option("--upper", "case", flag_value="upper", default=CASE == "upper")
@click.option("--lower", "case", flag_value="lower", default=CASE == "lower")
@click.option("--size", default=3 + START)
@click.option("--region", default=lambda: TARGET)
@click.pass_obj
def deploy(debug, **values): print(json.dumps({"debug": debug, **values}))
def main(): cli()
""",
    "typer": """
import json, typer
from typing import Annotated
TARGET, ON, START, TAGS, CASE, MAP = "staging", False, 0, [], "upper", {}
#CHANGE
main = typer.Typer(context_settings={"auto_envvar_prefix": "SHIP", "default_map": MAP})
@main.callback()
def cli(debug: Annotated[bool, typer.Option("--debug", envvar="DEBUG")] = ON): globals()["DEBUG"] = debug
@main.command()
def deploy(
    place: Annotated[str, typer.Argument()] = TARGET,
    target: Annotated[str, typer.Option(prompt=True)] = TARGET,
    force: Annotated[bool, typer.Option("--force", envvar="FORCE")] = False,
    wipe: Annotated[bool, typer.Option("--wipe")] = ON,
    level: Annotated[int, typer.Option("-v", count=True)] = START,
    tag: list[str] = TAGS,
    case: str = CASE,
    size: int = 3 + START,
    region: str = typer.Option(default_factory=lambda: TARGET),
): print(json.dumps({"debug": DEBUG, **locals(), "tag": tag or []}))
""",
    "argparse": """
import argparse, json, os
TARGET, ON, START, TAGS, CASE = "staging", False, 0, [], "upper"
#CHANGE
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--debug", action="store_true", default=ON)
    deploy = parser.add_subparsers().add_parser("deploy")
    deploy.add_argument("place", nargs="?", default=TARGET)
    deploy.add_argument("--target", default=os.environ.get("SHIP_DEPLOY_TARGET", TARGET) if ON else TARGET)
    deploy.add_argument("--force", action="store_true", default=bool(os.environ.get("FORCE")))
    deploy.add_argument("--wipe", action="store_true")
    deploy.add_argument("-v", dest="level", action="count", default=START)
    deploy.add_argument("--tag", action="append", default=TAGS)
    deploy.add_argument("--upper", dest="case", action="store_const", const="upper", default=CASE)
    deploy.add_argument("--lower", dest="case", action="store_const", const="lower")
    deploy.add_argument("--huge", dest="target", action="store_const", const="all", help=argparse.SUPPRESS)
    deploy.add_argument("--size", type=int, default=3 + START)
    deploy.add_argument("--region", default=TARGET if ON else None)
    deploy.set_defaults(wipe=ON)
    print(json.dumps(vars(parser.parse_args())))
    other = argparse.ArgumentParser()
    other.add_argument("--size", default="its own")
    assert other.parse_args([]).size == "its own"
""",
}
# The program's files stay as they were imported: its defaults change with what it finds when it runs.
CHANGE = """
import os
if os.path.exists(__file__ + ".changed"):
    TARGET, ON, START, TAGS, CASE = "production", True, 2, ["old"], "lower"
    MAP = {"deploy": {"force": True, "size": 9}}
"""
APPROVED = {"debug": False, "place": "staging", "target": "staging", "force": False, "wipe": False, "level": 0}
APPROVED |= {"tag": [], "case": "upper", "size": 3, "region": "production"}
SHOP = """
import click, os, subprocess, sys
@click.group()
@click.option("--tone", default="plain")
def cli(tone): pass
@cli.command()
@click.option("--code", default=0)
def both(code):
    print("the output"); print("a warning", file=sys.stderr); sys.exit(code)
@cli.command()
@click.option("--out", type=click.Path(), default="report.txt")
def report(out): open(out, "w").write("kept")
@cli.command()
@click.confirmation_option(prompt="Drop it?")
@click.option("--level", default="info")
@click.option("--loud", "level", flag_value="debug", hidden=True)
def drop(level): print("dropped", level)
@cli.command()
@click.pass_context
def tone(ctx): print(ctx.parent.params["tone"])
@cli.command()
def image(): sys.stdout.buffer.write(b"\\x89PNG\\r\\n\\xff")
@cli.command()
@click.argument("gate")
def start(gate):
    wait = "import os, sys, time\\nwhile not os.path.exists(sys.argv[1]): time.sleep(0.02)"
    subprocess.Popen([sys.executable, "-c", wait, gate]); print("started")
@cli.command()
@click.argument("text")
def echo(text): print(text)
@cli.command()
@click.option("--password")
def login(password):
    seen = [open(f"/proc/self/{name}").read() for name in ("cmdline", "environ", "fd/0")]
    print(len(password), password in str(seen)); print("with", password, file=sys.stderr)
@cli.command()
def flood():
    print("first")
    for _ in range(400): sys.stdout.write("x" * 1_000_000)
    print("last")
@cli.command()
@click.option("--name", default="note.txt")
def save(name): pass
def main(): cli()
"""
HANDLERS = """
import contextlib, os
def save(ctx, name):
    ctx.scope.append(name)
    with open(name, "w") as file: file.write(ctx.options["tone"])
    return os.getcwd()
@contextlib.contextmanager
def journal():
    yield (names := [])
    with open("journal.txt", "w") as file: file.write(" ".join(names))
"""


def import_program(folder, text, source="main"):
    (folder / "ship.py").write_text(text, "utf-8")
    done = process([*TOOL_COMMAND, "import", f"ship:{source}", "--dir", "new"], cwd=folder)
    assert done.returncode == 0, done.stderr
    return next((folder / "new/src").iterdir())


@pytest.fixture(scope="module", params=PROGRAMS)
def ship(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ship")
    root = import_program(folder, PROGRAMS[request.param].replace("#CHANGE", CHANGE))
    (root / "ship.py").resolve().with_suffix(".py.changed").touch()
    with cmdloom.App.load(root) as app:
        yield app


@pytest.fixture(scope="module")
def shop_root(tmp_path_factory):
    root = import_program(tmp_path_factory.mktemp("shop"), SHOP)
    suite = root / "command_specs/main.yaml"
    suite.write_text(
        suite.read_text("utf-8").replace("human_name: save\n    wrapped: true", "human_name: save"), "utf-8"
    )
    (root / "handlers.py").write_text(HANDLERS)
    manifest = (root / "app.yaml").read_text("utf-8").replace("builtins: [", "builtins: [config, shell, ")
    (root / "app.yaml").write_text(f"{manifest}config: true\nscope: handlers:journal\n", "utf-8")
    return root


@pytest.fixture
def shop(shop_root, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))  # Its scope writes a file there.
    with cmdloom.App.load(shop_root) as app:
        yield app


def test_a_models_call_runs_as_approved(ship, monkeypatch):
    monkeypatch.setenv("FORCE", "1")
    monkeypatch.setenv("SHIP_DEPLOY_WIPE", "1")
    approved = {}
    box = Toolbox(ship, "deploy", approve=lambda command, shown: not approved.update(shown))
    result = box.call("deploy", {"force": False, "wipe": False})
    assert json.loads(result.text) == APPROVED
    assert all(approved[name] == APPROVED[name] for name in APPROVED.keys() - {"debug", "region"})


def test_given_values_do_not_add_to_the_originals_defaults(ship, monkeypatch):
    monkeypatch.setenv("DEBUG", "1")
    given = {"level": 1, "tag": ["new"], "force": True}
    assert json.loads(ship.execute("deploy", given, options={"debug": False}).result()) == APPROVED | given


def test_a_line_runs_with_the_declared_defaults(ship):
    assert json.loads(ship.execute_line("/deploy --force").result()) == APPROVED | {"force": True}


@pytest.mark.parametrize("library", ["click", "argparse"])
def test_a_value_that_the_original_has_no_place_for_is_refused(tmp_path, library):
    root = import_program(tmp_path, PROGRAMS[library])
    suite = root / "command_specs/main.yaml"
    added = "signature:\n      - {name: dry_run, type: flag, default: true}"
    suite.write_text(suite.read_text("utf-8").replace("signature:", added), "utf-8")
    error = cmdloom.App.load(root).execute("deploy").exception()
    assert (error.exit_code, "dry_run" in str(error), "staging" in str(error)) == (2, True, False)


def test_a_confirmation_is_asked_once(shop):
    assert Toolbox(shop, "drop", approve=lambda *call: True).call("drop").text == "dropped info\n"
    assert Toolbox(shop, "drop", approve=lambda *call: False).call("drop").is_error


def test_a_model_gets_both_streams(shop):
    box = Toolbox(shop, "both", destructive="auto")
    passed, failed = box.call("both"), box.call("both", {"code": 4})
    assert (passed.text, passed.value) == ("the output\n\nStandard error:\na warning\n", "the output\n")
    assert failed.is_error and failed.text.splitlines() == [
        *("The program failed with exit code 4.", "Standard error:", "a warning", "", "It printed:", "the output")
    ]


def test_python_gets_both_streams(shop, capsys):
    assert (shop.execute("both").result(), capsys.readouterr().err) == ("the output\n", "a warning\n")
    error = shop.execute("both", {"code": 4}).exception()
    assert (error.exit_code, str(error)) == (4, "a warning\nthe output")


@pytest.mark.parametrize(("command", "name", "text"), [("report", "report.txt", "kept"), ("save", "note.txt", "plain")])
def test_without_a_workspace_files_are_kept_and_named(shop, command, name, text):
    folder = Path(Toolbox(shop, command, destructive="auto").call(command).text.splitlines()[-1])
    assert ((folder / name).read_text(), os.path.exists(name)) == (text, False)
    shutil.rmtree(folder)


def test_binary_output_is_bytes(shop):
    assert shop.execute("image").result() == b"\x89PNG\r\n\xff"


def test_a_background_process_is_not_waited_for(shop, tmp_path):
    with ThreadPoolExecutor() as pool:
        try:
            assert (
                pool.submit(shop.execute, "start", {"gate": str(tmp_path / "gate")}).result(60).result() == "started\n"
            )
        finally:
            (tmp_path / "gate").touch()


def test_a_long_argument(shop):
    assert shop.execute("echo", {"text": "章" * 220_000}).result() == "章" * 220_000 + "\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_other_processes_see_no_secret(shop, capsys):
    assert shop.execute("login", {"password": "hunter2-hunter2"}).result() == "15 False\n"
    assert capsys.readouterr().err == "with ***\n"


def test_a_models_memory_for_output_is_bounded(shop):
    box = Toolbox(shop, "flood", destructive="auto")
    tracemalloc.start()
    try:
        text, peak = box.call("flood").text, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    start, count, end = re.fullmatch(r"(first\nx+)\n\[Cut: ([\d,]+) .*\n(x+last\n)", text).groups()
    assert (len(start + end) + int(count.replace(",", "")), peak < 50_000_000) == (400_000_011, True)


def test_a_moved_command_needs_allow_and_runs_in_the_workspace(shop, tmp_path):
    assert Toolbox(shop, destructive="auto").commands == []
    folders, before = [tmp_path / name for name in "abcd"], os.getcwd()

    def save(folder):
        folder.mkdir()
        return Toolbox(shop, "save", destructive="auto", workspace=folder).call("save", {"name": folder.name}).value

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(save, folders)) == [str(folder.resolve()) for folder in folders]
    assert [sorted(os.listdir(folder)) for folder in folders] == [[name, "journal.txt"] for name in "abcd"]
    assert os.getcwd() == before


def test_configuration_files_do_not_set_wrapped_options(shop_root, tmp_path):
    def run(*words, **more):
        return process([*main_command(shop_root), *words, "--config", own], cwd=tmp_path, **more)

    own = tmp_path / "own.toml"
    own.touch()
    refused, shared = run("config", "set", "both.code", "4"), run("config", "set", "tone", "loud")
    assert (refused.returncode, "original program" in refused.stderr) == (2, True)
    assert (shared.returncode, "does not apply" in shared.stderr) == (0, True)
    assert ["both.code" in run("config", "list").stdout, "save.name" in run("config", "list").stdout] == [False, True]
    own.write_text('tone = "loud"\n[both]\ncode = 4\n')
    done = run("shell", input="/both\n/tone\n/save\n")
    assert ("the output" in done.stdout, "plain" in done.stdout, "both.code" in done.stderr) == (True, True, True)
    assert (tmp_path / "note.txt").read_text() == "loud"


ECHOES = {
    "click": "cli = click.command()(click.argument('text')(echo))",
    "typer": "cli = typer.Typer(); cli.command()(echo)",
}
AS_ON_WINDOWS = """
import os, {library}.core
class Windows:
    name = "nt"
    def __getattr__(self, name): return getattr(os, name)
{library}.core.os = Windows()
def echo(text: str): print(text)
def main(): cli()
"""


@pytest.mark.parametrize("source", ["cli", "main"])
@pytest.mark.parametrize("library", ECHOES)
def test_windows_expands_wildcards_only_on_the_command_line(tmp_path, library, source):
    root = import_program(tmp_path, AS_ON_WINDOWS.format(library=library) + ECHOES[library], source)

    def printed(code, *words):
        start = f"import cmdloom; app = cmdloom.App.load({str(root)!r}); "
        return process([sys.executable, "-c", start + code, *words], cwd=tmp_path).stdout.strip()

    for command in (main_command(root), [*TOOL_COMMAND, "-C", root, "run"]):
        assert process([*command, "sh*.py"], cwd=tmp_path).stdout == "ship.py\n"
    assert printed("app.cli()", "sh*.py") == "ship.py"
    assert printed("app.cli(['sh*.py'])", "sh*.py") == "sh*.py"
    assert printed("print(app.execute('ship', {'text': 'sh*.py'}).result())", "sh*.py") == "sh*.py"

"""What differs between the editions, apart from signals and misread words."""

import sys
from pathlib import Path

import pytest

import cmdloom
from cmdloom.agents import Toolbox
from support import main_command, process, write_files

ECHO = "def go(p): return p"


def suite(parameter="", more=""):
    return f"handlers: handlers\ncommands:\n  go:\n    human_name: G\n{more}    signature: [{parameter}]\n"


@pytest.fixture(params=[1, 2])
def edition(request):
    return request.param


@pytest.mark.parametrize("kind", ["def go():", "async def go():", "def go():\n yield 1\n if True:"])
@pytest.mark.parametrize(("code", "second"), [("", 0), ("0", 0), ("4", 4), ("'bad'", 1)])
def test_sys_exit(cli, edition, kind, code, second):
    handlers = f"import sys\n{kind} sys.exit({code})"
    result = cli(suite(more="    async: true\n" * ("async" in kind)), handlers, f"edition: {edition}")("go")
    assert result.exit_code == (1 if edition == 1 else second)
    assert edition == 1 or result.stderr == "Error: bad\n" * (second == 1)


def test_a_default_of_dash(cli, edition):
    go = cli(suite("{name: p, stdin: true, default: '-'}"), ECHO, f"edition: {edition}")
    assert go("go", input="piped").stdout == ("-\n" if edition == 1 else "piped\n")
    assert go("go word", input="piped").stdout == "word\n"


def test_a_default_of_dash_for_another_type(cli):
    go = cli(suite("{name: p, type: list, items: date, stdin: true, default: '-'}"), ECHO, "edition: 2")
    assert (go("go", input="2024-01-05\n").stdout, go("go --help").exit_code) == ("2024-01-05\n", 0)


def test_spaces_in_a_block(load, edition):
    text = suite().replace(" []", "\n    - name: p\n      description: >  \n        a  \n        b\n      default: |")
    text += "        a  \n          \n        b\t\n"
    app = load(None, ECHO, f"edition: {edition}", {"command_specs/s.yaml": text.encode()})
    assert app.execute("go").result() == ("a\n\nb\n" if edition == 1 else "a  \n  \nb\t\n")
    assert str(app.commands["go"].signature[0].description) == "a b\n"


def test_the_home_folder(load, edition, tmp_path):
    app = load(suite("{name: p, type: path, default: ~/t.ini}", "    read_only: true\n"), ECHO, f"edition: {edition}")
    home = Path("~") if edition == 1 else Path.home()
    results = [app.execute_line(f"/go {word}").result() for word in ("", "~/a", "./~/a", "a/~")]
    assert results == [home / "t.ini", home / "a", Path("~/a"), Path("a/~")]
    assert Toolbox(app, workspace=tmp_path).call("go", {"p": "~/a"}).value == tmp_path.resolve() / "~/a"


def test_single_quotes(load, edition):
    app = load(suite("{name: p, type: list}"), ECHO, f"edition: {edition}")
    assert app.execute_line("/go 'a b' it's").result() == (["'a", "b'", "it's"] if edition == 1 else ["a b", "it's"])
    assert edition == 1 or app.execute_line(r"""/go 'it'"'"'s \ "x"'""").result() == ['it\'s \\ "x"']


@pytest.mark.parametrize("line", ["/go “The Lamp”", "・go ”The Lamp”", "、go ＂The Lamp＂"])
def test_an_input_methods_quotes_and_slash(project, line):
    root = project(suite("{name: p}"), ECHO, "builtins: [shell]")
    assert process([*main_command(root), "shell"], input=f"{line}\n/go “Emma”").stdout == "The Lamp\n“Emma”\n"


def test_a_bare_app_takes_an_edition(tmp_path):
    app = cmdloom.App(edition=2)
    app.register(write_files(tmp_path, {"s.yaml": suite()}) / "s.yaml", {"go": lambda: sys.exit(4)})
    assert app.execute("go").exit_code == 4
    with pytest.raises(ValueError, match="1, 2"):
        cmdloom.App(edition=3)


def test_a_plugin_has_its_own_edition(project, tmp_path, edition):
    files = {
        "extra/__init__.py": "",
        "extra/handlers.py": "def go(): raise SystemExit(4)",
        "extra/app.yaml": f"edition: {edition}",
        "extra/command_specs/s.yaml": suite(),
        "extra-1.dist-info/METADATA": "Name: extra\nVersion: 1",
        "extra-1.dist-info/entry_points.txt": "[host.plugins]\nextra = extra",
    }
    root = project(app=f"{{edition: {3 - edition}, plugins: host.plugins}}")
    done = process([*main_command(root), "go"], env={"PYTHONPATH": str(write_files(tmp_path / "site", files))})
    assert done.returncode == (1 if edition == 1 else 4)


def test_check_mentions_a_missing_edition(tool, project):
    code, _, said = tool("-C", project(), "check", "--strict")
    assert (code, "edition: 2" in said) == (0, True)
    assert tool("-C", project(app="edition: 1"), "check").err == ""
    assert "app.yaml:1:10: error" in tool("-C", project(app="edition: 3"), "check").out


def test_check_finds_a_command_beside_main(tool, project):
    root = project(suite() + "  other: {human_name: O, handler: go, signature: []}", "def go(): ...", "main: go")
    assert tool("-C", root, "check").out.count("[unreachable-command]") == 1

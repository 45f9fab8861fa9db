"""What a project does with no `app.yaml`."""

import os
from pathlib import Path

import pytest

from cmdloom.agents import Toolbox
from support import main_command, process

ECHO = "def go(p): return p"


def suite(parameter="", more=""):
    return f"handlers: handlers\ncommands:\n  go:\n    human_name: G\n{more}    signature: [{parameter}]\n"


@pytest.mark.parametrize("kind", ["def go():", "async def go():", "def go():\n yield 1\n if True:"])
@pytest.mark.parametrize(("code", "status"), [("", 0), ("0", 0), ("4", 4), ("'bad'", 1)])
def test_sys_exit(cli, kind, code, status):
    handlers = f"import sys\n{kind} sys.exit({code})"
    result = cli(suite(more="    async: true\n" * ("async" in kind)), handlers)("go")
    assert result.exit_code == status
    assert result.stderr == "Error: bad\n" * (status == 1)


def test_a_default_of_dash(cli):
    go = cli(suite("{name: p, stdin: true, default: '-'}"), ECHO)
    assert go("go", input="piped").stdout == "piped\n"
    assert go("go word", input="piped").stdout == "word\n"


def test_a_default_of_dash_for_another_type(cli):
    go = cli(suite("{name: p, type: list, items: date, stdin: true, default: '-'}"), ECHO)
    assert (go("go", input="2024-01-05\n").stdout, go("go --help").exit_code) == ("2024-01-05\n", 0)


def test_spaces_in_a_block(load):
    text = suite().replace(" []", "\n    - name: p\n      description: >  \n        a  \n        b\n      default: |")
    text += "        a  \n          \n        b\t\n"
    app = load(None, ECHO, None, {"command_specs/s.yaml": text.encode()})
    assert app.execute("go").result() == ("a  \n  \nb\t\n")
    assert str(app.commands["go"].signature[0].description) == "a b\n"


def test_the_home_folder(load, tmp_path):
    app = load(suite("{name: p, type: path, default: ~/t.ini}", "    read_only: true\n"), ECHO)
    home = Path.home()
    results = [app.execute_line(f"/go {word}").result() for word in ("", "~/a", "./~/a", "a/~")]
    assert results == [home / "t.ini", home / "a", Path("~/a"), Path("a/~")]
    assert Toolbox(app, workspace=tmp_path).call("go", {"p": "~/a"}).value == tmp_path.resolve() / "~/a"


def test_a_users_home_folder(load):
    user = pytest.importorskip("pwd").getpwuid(os.getuid())
    app, typed = load(suite("{name: p, type: path}"), ECHO), f"~{user.pw_name}/a"
    results = [app.execute_line(f"/go {word}").result() for word in (typed, f"./{typed}", "~$a.doc")]
    assert results == [Path(user.pw_dir, "a"), Path(typed), Path("~$a.doc")]


def test_single_quotes(load):
    app = load(suite("{name: p, type: list}"), ECHO)
    assert app.execute_line("/go 'a b' it's").result() == (["a b", "it's"])
    assert app.execute_line(r"""/go 'it'"'"'s \ "x"'""").result() == ['it\'s \\ "x"']


@pytest.mark.parametrize("line", ["/go “The Lamp”", "・go ”The Lamp”", "、go ＂The Lamp＂"])
def test_an_input_methods_quotes_and_slash(project, line):
    root = project(suite("{name: p}"), ECHO, "builtins: [shell]")
    assert process([*main_command(root), "shell"], input=f"{line}\n/go “Emma”").stdout == "The Lamp\n“Emma”\n"


def test_check_finds_a_command_beside_main(tool, project):
    root = project(suite() + "  other: {human_name: O, handler: go, signature: []}", "def go(): ...", "main: go")
    assert tool("-C", root, "check").out.count("[unreachable-command]") == 1


@pytest.mark.parametrize("line", ["edition: 1", "edition: 2", "edition:"])
def test_a_stored_app_yaml_may_still_have_an_edition(tool, project, line):
    root = project(suite(), "def go(): raise SystemExit(4)", f"disabled_checks: [no-description, no-returns]\n{line}")
    code, _, said = tool("-C", root, "check", "--strict")
    assert (code, "app.yaml:2: edition no longer has any effect" in said) == (0, True)
    assert tool("-C", root, "run", "go") == (4, "", "")


@pytest.mark.parametrize("name", ["path", "string", "flag", "size", "list"])
def test_a_projects_own_type_wins(load, name):
    signature = f"{{name: p, type: {name}}}, {{name: q, default: text}}"
    for own in (f"types: {{{name}: {{type: integer, allowed: [7]}}}}\n", f"enums: {{{name}: ['7']}}\n"):
        app = load(own + suite(signature), "def go(p, q): return str(p), q")
        assert app.execute_line("/go 7").result() == ("7", "text")
        assert app.execute_line("/go 8").exit_code == 2


def test_an_own_type_can_narrow_the_built_in_one_of_its_name(load):
    app = load("types: {integer: {type: integer, min: 1}}\n" + suite("{name: p, type: integer}"), ECHO)
    assert [app.execute_line(f"/go {n}").exit_code for n in (0, 1)] == [2, 0]

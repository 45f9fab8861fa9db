"""What a program answers to a shell's script."""

import json
import os
import random
import shlex
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import cmdloom
from support import process, write_files


def offered(output):
    rows = (line.removeprefix("cmdloom:word ") for line in output.splitlines() if line)
    return dict(row.split("\t") for row in rows)


@pytest.fixture
def ask(monkeypatch):
    def set_question(line, shell="fish", **more):
        monkeypatch.setenv("CMDLOOM_COMPLETE", shell)
        for name, value in {"LINE": line, **more}.items():
            monkeypatch.setenv(f"CMDLOOM_COMPLETE_{name}", value)

    return set_question


@pytest.fixture
def tab(ask, capsys):
    def press(root, line):
        ask(f"demo {line}")
        with pytest.raises(SystemExit) as exit:
            cmdloom.main(root)
        out, err = capsys.readouterr()
        assert (exit.value.code, err) == (0, "")
        return offered(out)

    return press


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("p", ["pack", "paint"]),
        ("d", ["dye"]),
        ("v", []),
        ("book ", ["list", "ls", "title"]),
        ("book.t", ["book.title"]),
        ("nothing ", []),
        ("-- pai", ["paint"]),
        ("-- --", []),
        ("--s", ["--shelf"]),
        ("--shelf ", ["top", "low"]),
        ("--shelf top --s", []),
        ("--lang ", ["en", "ja", "zh_Hans", "zh_Hant"]),
        ("paint --lang=j", ["--lang=ja"]),
        ("paint --output y", ["yaml"]),
        ("pack --output ", ["zip"]),
        ("pack --output=", ["--output=zip"]),
        ("dye ", ["red", "green"]),
        ("paint --yes g", ["green"]),
        ("paint red ", []),
        ("paint --d", ["--dry", "--debug"]),
        ("paint --wet --d", ["--debug"]),
        ("paint -f ", ["matt", "gloss"]),
        ("paint --finish=g", ["--finish=gloss"]),
        ("paint -fg", ["-fgloss"]),
        ("paint -f=g", []),
        ("paint -xfg", []),
        ("paint -- -fg", []),
        ("paint --key -fg", []),
        ("-st", ["-stop"]),
        ("kind build -vsl", ["-vslow"]),
        ("kind build -vI", ["-vI"]),
        ("kind build -I~", ["-I~/"]),
        ("kind build -I./~/", []),
        ("paint --key ", []),
        ("paint -- --", []),
        ("paint 2> log r", ["red"]),
        ("paint > me", ["memo:a=b.txt"]),
        ("say ", ["one", "-two"]),
        ("say -- -", ["-two"]),
        ("fail ", []),
        ("read ", ["./-rf", "memo:a=b.txt", "my notes/"]),
        ("read .h", [".hidden"]),
        ("read 'my notes/", ["my notes/第一章 $1.md"]),
        ("read missing/", []),
        ("enter ", ["my notes/"]),
        ("get $(echo a b) --shelf low --lang ja ", ["shelf-low.$(echo a b).ja"]),
        ("completion ", ["bash", "zsh", "fish", "powershell"]),
    ],
)
def test_what_may_follow(tab, demo, line, expected):
    assert list(tab(demo, line)) == expected


def test_a_users_home_and_a_folder_with_its_name(tab, demo):
    user = pytest.importorskip("pwd").getpwuid(os.getuid()).pw_name
    write_files(Path.cwd(), {f"~{user}/a": ""})
    assert f"--value=~{user}/" in tab(demo, f"read --value=~{user[:-1]}")
    assert list(tab(demo, "enter --value=")) == ["--value=my notes/", f"--value=./~{user}/"]


def test_descriptions_follow_the_language(tab, demo, monkeypatch):
    assert tab(demo, "b") | tab(demo, "pai") == {"book": "About the book", "paint": "Paint it"}
    monkeypatch.setenv("LANG", "ja_JP.UTF-8")
    assert tab(demo, "paint --fi") == {"--finish": "仕上げ"}
    assert not tab(demo, "--he")["--help"].isascii()


def test_a_main_command(tab, demo):
    write_files(demo, {"app.yaml": "{main: paint, builtins: [completion]}"})
    cases = {"": ["red", "green"], "--fi": ["--finish"], "c": ["completion"], "completion z": ["zsh"], "red c": []}
    assert {line: list(tab(demo, line)) for line in cases} == cases


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("def f(prefix): return ['1', 12, 2]", {"1": "", "12": ""}),
        ("def f(prefix): return {'1': 'One\\nline'}", {"1": "One line"}),
        ("def f(prefix): yield prefix + 'x', 'More'", {"1x": "More"}),
        ("def f(prefix): return ['0'] * 9000 + ['1']", {"1": ""}),
        ("def f(prefix): return '123'", {"123": ""}),
        ("def f(prefix): pass", {}),
        ("def f(prefix): raise SystemExit(4)", {}),
        ("async def f(prefix): return [1]", {"1": ""}),
        ("def f(ctx, prefix): return {1: ctx.options['size'] + 1}", {"1": "8"}),
    ],
)
def test_what_a_complete_function_may_give(tab, project, function, expected):
    suite = "{handlers: handlers, commands: {go: {human_name: Go, signature: [{name: a, complete: f}]}}}"
    root = project(suite, function, "options: [{name: size, type: integer}, {name: still_missing}]")
    assert tab(root, "--size 7 go 1") == expected


def test_broken_specs_offer_nothing_and_say_nothing(tab, demo):
    write_files(demo, {"command_specs/broken.yaml": "commands: ["})
    assert tab(demo, "p") == {}


def test_bash_is_never_left_with_half_an_escape(ask, demo, capsys, monkeypatch):
    monkeypatch.setenv("VALUES", '["i j", "i$k"]')
    ask("demo say i", "bash", WORD="i", ACTION="9")
    with pytest.raises(SystemExit):
        cmdloom.main(demo)
    assert capsys.readouterr().out.split("\ncmdloom:word ")[1:] == ["i\\ j", "i\\$k", "i\n"]


def test_any_value_however_far_it_is_typed_is_finished_as_that_value(ask, demo, capsys, monkeypatch):
    chance = random.Random(3)
    for _ in range(60):
        value = "a" + "".join(chance.choices("b 日'\"\\$`()!*~#;&|<>{}", k=chance.randint(1, 8)))
        typed = "".join(f"\\{char}" for char in value[: chance.randrange(len(value))])
        monkeypatch.setenv("VALUES", json.dumps([value, "other"] if typed else [value]))
        ask(f"demo say {typed}", "bash", WORD=typed, ACTION="9")
        with pytest.raises(SystemExit):
            cmdloom.main(demo)
        assert shlex.split(capsys.readouterr().out.removeprefix("\ncmdloom:word ")) == [value]


def test_tab_imports_only_the_complete_functions_module(ask, demo):
    ask("demo say o")
    write_files(demo, {"handlers.py": "open('imported', 'w').close()"})
    listing = "atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = process([sys.executable, "-c", f"import atexit, sys, cmdloom; {listing}; cmdloom.main({str(demo)!r})"])
    parts = {part for name in done.stderr.split() for part in name.split(".")}
    assert list(offered(done.stdout)) == ["one"]
    assert parts & {"cmdloom", "click", "rich", "prompt_toolkit", "asyncio"} == {"cmdloom"}
    assert not Path("imported").exists()


def test_run_completes_the_nearest_project(ask, tool, demo, monkeypatch):
    ask("cmdloom run pai")
    assert tool() == (0, "", "")
    monkeypatch.chdir(demo / "locales")
    ask("cmdloom --lang ja run pai")
    assert offered(tool().out) == {"paint": "色を塗る"}


def test_the_executables_script_names_the_project_even_when_it_is_broken(tool, demo):
    assert tool("completion", "bash").out.endswith(" -- cmdloom\n")
    write_files(demo, {"command_specs/broken.yaml": "commands: ["})
    assert tool("-C", demo, "completion", "bash").out.endswith(" -- cmdloom demo\n")
    assert tool("-C", ".", "completion", "bash").code == 2


@pytest.mark.parametrize(
    ("line", "expected"),
    [("say o", "one"), ("--shelf top get x ", "shelf-top.x.en"), ("--lang ja get x s", "shelf-None.x.ja")],
)
def test_complete_functions_work_when_mounted_in_click(demo, line, expected):
    words = f"host demo {line}"
    env = {"_HOST_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    with cmdloom.App.load(demo) as app:
        assert CliRunner().invoke(click.Group("host", [app.cli]), env=env).stdout == f"plain,{expected}\n"


def test_mounted_in_click_the_builtin_gives_clicks_script(demo):
    with cmdloom.App.load(demo) as app:
        result = CliRunner().invoke(click.Group("my-host", [app.cli]), "demo completion zsh")
    assert "_MY_HOST_COMPLETE=zsh_complete" in result.stdout

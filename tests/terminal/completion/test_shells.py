"""Real presses of Tab in real shells. What counts is the word that the program then gets."""

import json
import os
import shlex
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import TOOL_COMMAND, process, write_files
from terminals import Screen

pytestmark = pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])

ODD = [
    "a two words",
    'b it\'s "so"',
    "c $(touch pwned) `touch pwned` $HOME",
    "d:colon=equals@at",
    "e*?[x]{1,2}!! #;&|<>",
    "f\\back\\",
    "g日本語　です",
    "h'",
]
START = {"bash": ["--noprofile", "--rcfile", ".bashrc", "-i"], "zsh": ["-d", "-i"], "fish": ["-i"]}
SETTINGS = {
    "bash": (".bashrc", "PS1='ready> '\n"),
    "zsh": (".zshrc", "PS1='ready> '\nfpath=(~/.zfunc $fpath)\n"),
    "fish": (
        ".config/fish/config.fish",
        "function fish_prompt; echo -n 'ready> '; end\nset fish_greeting\nset fish_autosuggestion_enabled 0\n",
    ),
}


class Session:
    def __init__(self, screen, calls):
        self.screen, self.calls = screen, calls

    def value_after(self, keys):
        """Type, press Enter, and give the value that the handler got."""
        self.calls.write_text("")
        self.screen.type(f"{keys}\r")
        self.screen.wait_until(lambda text: self.calls.read_text().endswith("\n") and text.endswith("ready>"))
        return json.loads(self.calls.read_text())


@pytest.fixture
def start(shell, demo, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    home, calls = Path.cwd(), tmp_path / "calls"
    body = f"import cmdloom; cmdloom.main({str(demo)!r})"
    write_files(tmp_path, {"bin/demo": f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", body])} "$@"\n'})
    (tmp_path / "bin/demo").chmod(0o755)
    # Without this folder fish starts to read every manual page, in a process that outlives it.
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)
    env = {
        "PATH": os.pathsep.join([str(tmp_path / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "CALLS": str(calls),
        "VALUES": json.dumps([*ODD, "-dash", "i j", "i$k"]),
        "ZDOTDIR": str(home),
        "INPUTRC": os.devnull,
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_CACHE_HOME": str(home / ".cache"),
    }

    @contextmanager
    def started(setup=None):
        loading = "demo completion fish | source" if shell == "fish" else f'eval "$(demo completion {shell})"'
        name, settings = SETTINGS[shell]
        write_files(home, {name: f"{settings}{loading if setup is None else setup}\n"})
        with Screen([shell, *START[shell]], env, rows=60, columns=120, cwd=home) as screen:
            screen.wait_for("ready>")
            yield Session(screen, calls)
        assert not (home / "pwned").exists()

    return started


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_value_comes_back_as_one_right_word(start, quote):
    with start() as session:
        assert session.value_after("demo recite " + "".join(f"{quote}{value[0]}\t" for value in ODD)) == str(ODD)


def test_words_that_are_partly_typed(start):
    cases = {
        "demo sa\ta\\ t\t": ODD[0],
        "demo say d:colon=e\t": ODD[3],
        "demo say --value=d:c\t": ODD[3],
        "demo say --val\ta\t": ODD[0],
        "demo say --value='a t\t": ODD[0],
        "demo say g日\t": ODD[6],
        "demo say -- -d\t": "-dash",
        "X=1 demo --shelf t\tget 一 \t": "shelf-top.一.en",
    }
    with start() as session:
        assert {keys: session.value_after(keys) for keys in cases} == cases


def test_paths(start):
    cases = {
        "demo read my\t\t": "my notes/第一章 $1.md",
        "demo read --value=mem\t": "memo:a=b.txt",
        "demo read memo:a\t": "memo:a=b.txt",
        "demo read ~/my\t\t": str(Path.cwd() / "my notes/第一章 $1.md"),
        "demo enter m\t": "my notes",
    }
    with start() as session:
        assert {keys: session.value_after(keys) for keys in cases} == cases


def test_parameter_fields(start):
    cases = {
        "demo kind tune --value red,g\t": "['red', 'green']",
        "demo kind size --value la\t": "Large",
        "demo kind size --value=ti\t": "Tiny",
        "demo kind set --value=sky=g\t": "{'sky': 'green'}",
        "demo kind map --value=k=mem\t": "{'k': PosixPath('memo:a=b.txt')}",
        "demo kind many --value x,mem\t": "[PosixPath('x'), PosixPath('memo:a=b.txt')]",
        "demo kind mix --wi\tr\tg\t": "['red', 'green']",
        "demo kind shade --gr\t": "green",
    }
    with start() as session:
        assert {keys: session.value_after(keys) for keys in cases} == cases


def test_parts_of_words(start, parts_of_words):
    cases = parts_of_words | {
        "demo kind build -tw\t-v": '[true, "whole"]',
        "demo kind build -vI\tx": '[true, "x"]',
        "demo kind build -vpg\tx": '[true, ["green", "x"]]',
        "demo kind build -Dj=a\\ b,k=li\tx": '[{"j": "a b", "k": "lib/x"}]',
        "demo kind build --src=$HOME/li\tx": json.dumps([f"{Path.cwd()}/lib/x"]),
    }
    with start() as session:
        assert {keys: session.value_after(keys) for keys in cases} == cases
        assert "--src=~/lib/a.h" in session.screen.text


def test_without_what_bash_3_lacks(start, shell, parts_of_words):
    if shell != "bash":
        pytest.skip("only bash has compopt")
    setup = """enable -n compopt; shopt -s compat32; eval "$(demo completion bash)"
               old() { unset COMP_TYPE; _cmdloom_complete "$@"; }; complete -F old demo"""
    cases = parts_of_words | {"demo recite a\t'b\t": str(ODD[:2]), "demo say i\tx": "ix"}
    with start(setup) as session:
        assert {keys: session.value_after(keys) for keys in cases} == cases


def test_an_imported_program(start, shell, shop):
    setup = "CMDLOOM_COMPLETE=fish shop | source" if shell == "fish" else f'eval "$(CMDLOOM_COMPLETE={shell} shop)"'
    with start(setup) as session:
        assert {keys: session.value_after(keys) for keys in shop} == shop


def test_an_alias_completes_with_the_words_that_it_has(start, shell):
    setup = {
        "bash": """eval "$(demo completion bash)"; alias d=demo u='d --shelf "low"'
                   complete -F _cmdloom_complete d u""",
        "zsh": """eval "$(demo completion zsh)"; alias d=demo u='demo --shelf low'
                  setopt complete_aliases; compdef d=demo u=demo""",
        "fish": "demo completion fish | source; alias d demo; alias u 'demo --shelf low'",
    }[shell]
    with start(setup) as session:
        assert session.value_after("d sa\ta\t") == ODD[0]
        assert session.value_after("u get x \t") == "shelf-low.x.en"


def test_descriptions_are_listed_in_the_users_language(start):
    with start() as session:
        session.screen.type("demo --lang ja p\t\t\t")
        session.screen.wait_for("色を塗る", "Pack")
        assert "private" not in session.screen.text


def test_noise_and_failure_leave_the_prompt_alone(start):
    with start() as session:
        assert session.value_after("demo noisy \t") == "calm"
        assert session.value_after("demo fail m\tx") == "mx"
        assert b"NOISE" not in session.screen.raw


def test_a_saved_script_serves_the_executable_and_the_project(start, shell, demo):
    path, setup = {
        "bash": (".completions/cmdloom", "source ~/.completions/cmdloom"),
        "zsh": (".zfunc/_cmdloom", "autoload -Uz compinit; compinit -u"),
        "fish": (".config/fish/completions/cmdloom.fish", ""),
    }[shell]
    write_files(Path.cwd(), {path: process([*TOOL_COMMAND, "completion", shell], cwd=demo).stdout.encode()})
    with start(setup) as session:
        assert session.value_after(f"cmdloom -C ../{demo.name} ru\tsa\ta\t") == ODD[0]
        assert session.value_after("demo sa\tb\t") == ODD[1]


def test_a_programs_name_stays_text(start, shell, demo, tmp_path):
    name = "it's $(touch pwned) `touch pwned`\ntouch pwned \\"
    odd = shutil.copytree(demo, tmp_path / name, ignore=shutil.ignore_patterns("app.yaml"))
    write_files(Path.cwd(), {".script": process([*TOOL_COMMAND, "completion", shell], cwd=odd).stdout.encode()})
    with start("source ~/.script") as session:
        assert session.screen.text == "ready>"
        assert session.value_after(f"cmdloom -C ../{demo.name} run sa\ta\t") == ODD[0]

"""The examples as projects and as packages. Their commands are tested in their own folders."""

import re
import shlex
import sys

import pytest

from support import REPOSITORY, process

DESK, PLUGIN = REPOSITORY / "examples/desk", REPOSITORY / "examples/desk-plugin"


@pytest.mark.parametrize("example", [DESK, PLUGIN], ids=lambda path: path.name)
@pytest.mark.parametrize(("words", "said"), [("check --strict", "no problems"), ("test", "0 failed, 0 skipped")])
def test_the_tool_finds_no_fault(tool, example, words, said):
    outcome = tool("-C", example, *words.split())
    assert (outcome.code, said in outcome.out) == (0, True), outcome


@pytest.mark.install
def test_desk_gains_and_loses_the_plugins_commands(tmp_path, monkeypatch):
    monkeypatch.delenv("DESK_BOOK", raising=False)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    scripts = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin")

    def run(program, *words):
        return process([scripts / program, *words], cwd=tmp_path, timeout=600)

    def pip(*words):
        result = run("pip", *words)
        assert result.returncode == 0, result.stdout + result.stderr

    def follow_readme(example):
        (block,) = re.findall(r"(?ms)^```console\n(.*?)^```$", (example / "README.md").read_text("utf-8"))
        for call, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            result = run(*shlex.split(call))
            assert result.stdout + result.stderr == shown, call

    assert process([sys.executable, "-m", "venv", tmp_path / "venv"]).returncode == 0
    pip("install", DESK)
    follow_readme(DESK)
    assert run("desk", "style", "doubled-words").returncode == 2

    pip("install", PLUGIN)
    follow_readme(PLUGIN)
    for language, name in [("en", "Find doubled words"), ("ja", "重複した単語を探す"), ("zh", "查找重复的单词")]:
        assert name in run("desk", "--lang", language, "style", "--help").stdout

    pip("uninstall", "--yes", "desk-plugin")
    assert run("desk", "style", "doubled-words").returncode == 2
    assert run("desk", "--book", "lamp", "book-title").stdout == "The Lamp at Gull Point\n"

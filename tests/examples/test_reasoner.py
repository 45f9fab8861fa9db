"""reasoner as a project, a process and a package. Its commands are tested in its own folder."""

import re
import shlex
import sys

import pytest

from model_server import ModelServer
from support import REPOSITORY, main_command, process

REASONER = REPOSITORY / "examples/reasoner"
COMMAND = main_command(REASONER / "src/reasoner")


def follow_readme(command, folder):
    (block,) = re.findall(r"(?ms)^```console\n(.*?)^```$", (REASONER / "README.md").read_text("utf-8"))
    for call, shown in re.findall(r"(?m)^\$ reasoner (.*)\n((?:(?!\$ ).*\n)*)", block):
        result = process([*command, *shlex.split(call)], cwd=folder)
        assert result.stdout + result.stderr == shown, call


def carry_on(command, folder, name, *replies):
    """Run one process on the README's memory; gives what it printed and its last prompt."""
    with ModelServer(*replies) as server:
        options = ["--memory", "bread.db", "--model", "m", "--base-url", server.url]
        result = process([*command, *options, name], cwd=folder)
    assert (result.returncode, server.script) == (0, []), result.stderr
    return result.stdout, server.messages[-1]["content"]


@pytest.mark.parametrize(
    ("words", "said"),
    [("check --strict", "no problems"), ("i18n status --strict", "zh_Hans"), ("test", "2 passed, 0 failed, 0 skipped")],
)
def test_the_tool_finds_no_fault(tool, words, said):
    outcome = tool("-C", REASONER, *words.split())
    assert (outcome.code, said in outcome.out) == (0, True), outcome


def test_processes_carry_on_from_the_readmes_memory(tmp_path):
    follow_readme(COMMAND, tmp_path)
    assert carry_on(COMMAND, tmp_path, "decompose", "- Is it alive?")[0] == "Is it alive?\n"
    shown, prompt = carry_on(COMMAND, tmp_path, "ponder", "Dead.", "Untested.", "Test it.", "Command: stop", "Buy.")
    assert shown == "Buy.\n"
    assert "- The yeast is two years old.\n- Is it alive?\n- Dead.\n- Untested.\n- Test it.\n" in prompt
    listed = process([*COMMAND, "--memory", "bread.db", "show-memory"], cwd=tmp_path)
    assert listed.stdout.endswith("note, thought\tTest it.\nanswer, note\tBuy.\n")


@pytest.mark.install
def test_the_installed_package_has_its_templates_and_a_model_client(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    scripts = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    assert process([sys.executable, "-m", "venv", tmp_path / "venv"]).returncode == 0
    installed = process([scripts / "pip", "install", REASONER], timeout=600)
    assert installed.returncode == 0, installed.stdout + installed.stderr
    follow_readme([scripts / "reasoner"], tmp_path)
    shown, prompt = carry_on([scripts / "reasoner", "--lang", "ja"], tmp_path, "solve", "古い。", "買い直す。")
    assert (shown, "最新の考え：古い。" in prompt) == ("買い直す。\n", True)

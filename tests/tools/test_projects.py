"""`init`, `run`, and finding the project."""

import json
import sys

import pytest

import cmdloom
from support import REPOSITORY, process


@pytest.fixture
def dice(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert tool("init", "my-dice").code == 0
    monkeypatch.chdir(tmp_path / "my-dice")
    return tmp_path / "my-dice"


def test_a_new_project_is_clean_and_its_tests_pass(tool, dice):
    assert tool("check", "--strict") == (0, "1 command, and no problems.\n", "")
    assert "2 passed" in process([sys.executable, "-m", "pytest"], cwd=dice).stdout


@pytest.mark.parametrize("folder", ["my_dice", "examples/desk/src/desk", "examples/reasoner/src/reasoner"])
def test_a_console_script_imports_no_pathlib(dice, folder):
    package = REPOSITORY / folder if "/" in folder else dice / "src" / folder
    code = f"import sys; sys.modules['pathlib'] = None; from {package.name} import main"
    done = process([sys.executable, "-c", code], cwd=package.parent)
    assert (done.returncode, done.stderr) == (0, "")


def test_init_never_overwrites(tool, dice):
    (dice / "README.md").write_text("mine")
    outcome = tool("-C", dice.parent, "init", "my-dice")
    assert (outcome.code, (dice / "README.md").read_text()) == (1, "mine")
    assert "already exists" in outcome.err


@pytest.mark.parametrize("name", ["../up", "2go", "json", "class", "a b", "cmdloom"])
def test_init_refuses_a_name_that_could_not_be_imported(tool, tmp_path, name):
    assert tool("-C", tmp_path, "init", name).code == 2
    assert list(tmp_path.iterdir()) == []


def test_everything_after_run_goes_to_the_project(tool, dice):
    assert tool("run", "roll", "1") == (0, "1\n", "")
    assert tool("run", "--help").out.startswith("my-dice\n")
    assert tool("run", "--version").out == "my-dice 0.1.0\n"
    assert tool("--help", "run").out.startswith("cmdloom run")
    assert tool("run", "-C", ".", "roll").code == 2
    assert tool("--version").out == f"cmdloom {cmdloom.__version__}\n"


def test_global_options_before_run_hold_for_the_project(tool, dice):
    assert "サイコロを振る" in tool("--lang", "ja", "run", "--help").out
    assert "掷骰子" in tool("--lang", "ja", "run", "--help", "--lang", "zh").out
    assert json.loads(tool("--output", "json", "run", "roll", "1").out) == 1
    assert tool("--output", "yaml", "run", "roll", "1").out == "1\n"


def test_the_project_is_found_from_anywhere_in_it(tool, dice, monkeypatch):
    for folder in ("tests", "src/my_dice/locales"):
        monkeypatch.chdir(dice / folder)
        assert tool("run", "roll", "1").out == "1\n"
    (dice / "pyproject.toml").unlink()
    assert tool("run", "roll", "1").out == "1\n"


@pytest.mark.parametrize(
    ("pyproject", "cause"),
    [
        ("", "There is no project here"),
        ("[tool.cmdloom]\nproject = 'gone'", '"gone", which has no command_specs'),
        ("[tool", "pyproject.toml:1: this is not valid TOML"),
        pytest.param("a." * 3000 + "a = 1", "64 levels", id="long key"),
    ],
)
def test_a_missing_project_is_a_usage_error(tool, tmp_path, monkeypatch, pyproject, cause):
    (tmp_path / "pyproject.toml").write_text(pyproject)
    monkeypatch.chdir(tmp_path)
    outcome = tool("check")
    assert outcome.code == 2
    assert cause in outcome.err


@pytest.mark.parametrize("words", [["run", "roll"], ["run", "--help"], ["docs"], ["check"]])
def test_broken_specs_exit_with_3(tool, project, words):
    outcome = tool("-C", project("commands: {roll: {human_name: R, descripton: x}}"), *words)
    assert outcome.code == 3
    assert (
        'suite.yaml:1:34: error: unknown field "descripton"; did you mean "description"?' in outcome.out + outcome.err
    )

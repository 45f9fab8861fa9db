"""The main job outside the checkout, installed as a user would: from a wheel, and from a git URL."""

import shutil
import sys

import pytest

from support import REPOSITORY, process


def succeed(*command, **keywords):
    result = process(command, timeout=600, **keywords)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def from_wheel(folder):
    succeed(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, REPOSITORY)
    (_source_package,), (wheel,) = folder.glob("*.tar.gz"), folder.glob("*.whl")  # The wheel is built from it.
    return wheel


def from_git(folder):
    if not (shutil.which("git") and (REPOSITORY / ".git").exists()):
        pytest.skip("needs a git checkout")
    return f"git+{REPOSITORY.resolve().as_uri()}"


@pytest.mark.install
@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_a_new_user_gets_from_install_to_their_own_program(tmp_path, source):
    succeed(sys.executable, "-m", "venv", tmp_path / "venv")
    scripts, dice = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin"), tmp_path / "dice"
    succeed(scripts / "pip", "install", source(tmp_path / "dist"))
    succeed(scripts / "cmdloom", "init", "dice", cwd=tmp_path)

    def cmdloom(line, **keywords):
        return succeed(scripts / "cmdloom", *line.split(), cwd=dice, **keywords)

    cmdloom("check --strict")
    assert 1 <= int(cmdloom("run roll")) <= 6
    assert 1 <= int(cmdloom("run roll 20")) <= 20
    refused = process([scripts / "cmdloom", "run", "roll", "many"], cwd=dice)
    assert (refused.returncode, refused.stdout, "sides" in refused.stderr) == (2, "", True)
    assert "使い方：dice roll" in cmdloom("run --lang ja roll --help")
    assert "掷骰子" in cmdloom("run --help", env={"LANG": "zh_CN.UTF-8"})
    cmdloom("docs --dir site")
    assert sorted(path.name for path in (dice / "site").iterdir()) == ["en", "ja", "zh_Hans"]

    for words, extra in (
        (["serve"], "mcp"),
        (["agent", "Roll", "--model=m", "--base-url=http://127.0.0.1:9"], "agent"),
    ):
        lacking = process([scripts / "cmdloom", *words], cwd=dice)
        assert (lacking.returncode, len(lacking.stderr.splitlines()), f"[{extra}]" in lacking.stderr) == (1, 1, True)

    succeed(scripts / "pip", "install", ".", cwd=dice)
    assert 1 <= int(succeed(scripts / "dice", "roll", "20", cwd=tmp_path)) <= 20
    assert "サイコロを振る" in succeed(scripts / "dice", "--lang", "ja", "--help", cwd=tmp_path)

    uncached = {"CMDLOOM_CACHE_DIR": str(tmp_path / "empty")}
    succeed(scripts / "dice", "--lang", "ja", "--help", env=uncached)
    succeed(scripts / "cmdloom", "--help", env=uncached)
    # Both builds compiled their specs, so there was no plan to save.
    assert {path.suffix for path in (tmp_path / "empty").iterdir()} == {".page"}

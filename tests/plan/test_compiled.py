"""Compiled specs: a first run needs no cache, and stale or damaged ones cost only time."""

import json
import marshal
import os
import random
import shutil
import sys
import tomllib
import zipapp
import zipfile
from pathlib import Path

import pytest

import cmdloom
from cmdloom.testing import run_cli
from support import REPOSITORY, catalog, process, write_files

READERS = {"yaml", "cerberus", "babel"}
SUITE = """
handlers: handlers
commands:
  say: {human_name: {key: title}, aliases: [tell], signature: [{name: word, type: word, default: right}]}
"""
APP = "{name: app, version: '1', types: {word: {type: string, max: 9}}}"
HANDLERS = "def say(ctx, word): return ctx.text('is', word=word)"
ENGLISH = "locales/en/LC_MESSAGES/messages.po"
FILES = {
    "command_specs/more/other.yaml": """
        commands:
          other.cry: {human_name: Cry, handler: 'handlers:say', signature: [{name: word}]}
    """,
    ENGLISH: catalog({"is": "is {word}", "title": "Say"}),
    "locales/ja/LC_MESSAGES/messages.po": catalog({"is": "{word}です", "title": "言う"}),
}


@pytest.fixture(autouse=True)
def no_cache(cache):
    """A file is in the folder's place, so every run is a first run."""
    cache.write_text("")


@pytest.fixture
def root(project, tool):
    root = project(SUITE, HANDLERS, APP, FILES)
    assert tool("-C", root, "compile").code == 0
    return root


def compiled(root):
    return {path.name: path.read_bytes() for path in (root / "compiled_specs").iterdir()}


def seen(root):
    with cmdloom.App.load(root) as app:
        results = [run_cli(app, line) for line in ("tell", "--lang ja say", "other cry x", "say far-too-long")]
        titles = {name: command.human_name.get("ja") for name, command in app.commands.items()}
        return titles, [(result.exit_code, result.stdout, result.stderr) for result in results]


def test_a_first_run_in_another_folder_parses_nothing(root, start, tmp_path):
    moved = root.rename(tmp_path / "elsewhere")
    shown, modules = start(moved, "say")
    assert (shown, modules & {*READERS, "cmdloom.compiler.linking"}) == ("is right", set())
    shown, modules = start(moved, "--lang", "ja", "--help")
    assert ("言う" in shown, modules & {"yaml", "cerberus"}) == (True, set())


def test_they_hold_no_path_and_errors_name_the_new_one(root, tool, tmp_path):
    before, moved = compiled(root), root.rename(tmp_path / "elsewhere")
    assert not any(tmp_path.name.encode() in content for content in before.values())
    (moved / "handlers.py").write_text("")
    with pytest.raises(cmdloom.SpecError) as refused:
        cmdloom.App.load(moved)
    assert moved / "command_specs/suite.yaml" in {problem.path for problem in refused.value.problems}
    assert (tool("-C", moved, "compile").code, compiled(moved)) == (0, before)


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "expected"),
    [
        ("command_specs/suite.yaml", "right", "wrong", "say", "is wrong"),
        ("command_specs/suite.yaml", "tell", "yell", "yell", "is right"),
        (ENGLISH, "is {", "no {", "say", "no right"),
        ("app.yaml", "max: 9", "max: 6", "say seventy", "at most 6"),
    ],
)
def test_an_edit_counts_at_once(root, file, old, new, line, expected):
    (root / file).write_text((root / file).read_text("utf-8").replace(old, new), "utf-8")
    with cmdloom.App.load(root) as app:
        result = run_cli(app, line)
    assert expected in result.stdout + result.stderr


def test_a_suite_that_comes_or_goes_counts_at_once(root):
    (root / "command_specs/more/other.yaml").unlink()
    assert list(seen(root)[0]) == ["say"]
    shutil.copy(root / "command_specs/suite.yaml", root / "command_specs/again.yaml")
    with pytest.raises(cmdloom.SpecError, match="say"):
        seen(root)


def test_they_match_a_copy_of_cmdloom_until_its_code_differs(root, start, tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(
        Path(cmdloom.__file__).parent, tmp_path / "site/cmdloom", ignore=ignore, copy_function=shutil.copy
    )
    env = {"PYTHONPATH": str(copy.parent)}
    assert "yaml" not in start(root, "say", env=env)[1]
    with (copy / "compiler/commands.py").open("a") as file:
        file.write("# The same version from a later commit.\n")
    assert "yaml" in start(root, "say", env=env)[1]


def test_every_version_of_python_gives_the_same_digest():
    from cmdloom.plan import digest

    assert digest(b"cmdloom") == "ccae6bfefea0c9a9"


def test_in_a_zipapp(root, tmp_path):
    shutil.copytree(Path(cmdloom.__file__).parent, root / "cmdloom", ignore=shutil.ignore_patterns("__pycache__"))
    main = "import os, sys, cmdloom; sys.modules['yaml'] = None; cmdloom.main(os.path.dirname(__file__))"
    zipapp.create_archive(write_files(root, {"__main__.py": main}), tmp_path / "app.pyz")
    assert process([sys.executable, tmp_path / "app.pyz", "say"]).stdout == "is right\n"


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_another_user_may_have_installed_them(root, start):
    for path in (root / "compiled_specs").iterdir():
        os.chown(path, 12345, -1)
    assert "yaml" not in start(root, "say")[1]


def damaged(content, others, chance):
    at, wrong = chance.randrange(len(content)), chance.choice([None, 1, "x", [], {}, [[]], ["Suite", {}, {}]])
    return chance.choice(
        [
            content[:at],
            content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :],
            content[:at] + content[at + chance.randint(1, 9) :],
            content.replace(b"right", b"wrong").replace(b"is {", b"no {").replace(b"tell", b"yell"),
            json.dumps(wrong).encode(),
            content[:24] + marshal.dumps(wrong),
            chance.choice(others),
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_any_damage_costs_only_time(root, seed):
    chance, whole, expected = random.Random(seed), compiled(root), seen(root)
    assert [code for code, _, _ in expected[1]] == [0, 0, 0, 2]
    for _ in range(15):
        names = chance.sample(sorted(whole), chance.randint(1, len(whole)))
        broken = {name: damaged(whole[name], sorted(whole.values()), chance) for name in names}
        write_files(root / "compiled_specs", whole | broken)
        assert seen(root) == expected


def test_a_file_in_the_folders_place(root, tool):
    expected = seen(root)
    shutil.rmtree(root / "compiled_specs")
    (root / "compiled_specs").write_text("mine")
    code, _, err = tool("-C", root, "compile")
    assert (code, "compiled_specs" in err, len(err.splitlines())) == (1, True, 1)
    assert (seen(root), (root / "compiled_specs").read_text()) == (expected, "mine")


def test_compiling_again_removes_only_its_own_leftovers(root, tool):
    before = compiled(
        write_files(root / "compiled_specs", {"notes.json": "mine", f"cmdloom-{0:016}.json": "{}"}).parent
    )
    written = json.loads(tool("-C", root, "compile", "--output", "json").out)["files"]
    assert set(compiled(root)) == {*written, "notes.json"} < set(before)


def test_a_mistake_is_reported_and_nothing_is_written(root, tool):
    before = compiled(write_files(root, {"command_specs/bad.yaml": "commands: {a: {human_nam: A}}"}))
    code, _, err = tool("-C", root, "compile")
    assert (code, "bad.yaml:1:" in err, compiled(root)) == (3, True, before)


def test_a_broken_catalog_still_warns_on_every_run(root, tool):
    write_files(root, {"locales/ja/LC_MESSAGES/messages.po": 'msgid "a"\nnonsense\n'})
    code, _, err = tool("-C", root, "compile")
    assert (code, "messages.po:2" in err, "messages.po:2" in seen(root)[1][1][2]) == (0, True, True)


class TestWheels:
    @pytest.fixture
    def build(self, tmp_path, monkeypatch):
        """Build a wheel in this process with this checkout's entry point, and unpack it into `site`."""
        from hatchling.builders.wheel import WheelBuilder

        point = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]["entry-points"]["hatch"]
        info = {"METADATA": "Name: hook\nVersion: 1\n", "entry_points.txt": f"[hatch]\ncmdloom = {point['cmdloom']}\n"}
        monkeypatch.syspath_prepend(write_files(tmp_path / "hook/hook-1.dist-info", info).parent)

        def run(source, version="standard"):
            (wheel,) = WheelBuilder(str(source)).build(directory=str(tmp_path / "dist"), versions=[version])
            with zipfile.ZipFile(wheel) as opened:
                assert len(set(opened.namelist())) == len(opened.namelist())
                opened.extractall(tmp_path / "site")
            return tmp_path / "site"

        return run

    @pytest.fixture
    def dice(self, tool, tmp_path):
        assert tool("-C", tmp_path, "init", "dice").code == 0
        return tmp_path / "dice"

    def test_new_projects_and_cmdloom_itself_need_no_cache(self, build, dice, tool, start, tmp_path):
        """The imported project has a builtin, which comes from cmdloom's own compiled specs."""
        (tmp_path / "build").mkdir()  # It is named like the original's package.
        assert tool("-C", tmp_path, "import", "pyproject-build", "--dir", "mine").code == 0
        assert "compiled_specs/" in (tmp_path / "mine/.gitignore").read_text()
        (site,) = {build(source) for source in (REPOSITORY, dice, tmp_path / "mine")}
        assert not (dice / "src/dice/compiled_specs").exists()
        for root, expected in (("dice", "サイコロ"), ("mine", "使い方"), ("cmdloom/_project", "init")):
            shown, modules = start(site / root, "--lang", "ja", "--help", env={"PYTHONPATH": str(site)})
            assert (expected in shown, modules & READERS) == (True, set())

    @pytest.mark.parametrize("ignored", [True, False])
    def test_stale_ones_in_the_source_are_replaced(self, build, dice, tool, start, ignored):
        assert (tool("-C", dice, "compile").code, "compiled_specs/" in (dice / ".gitignore").read_text()) == (0, True)
        if not ignored:
            (dice / ".gitignore").unlink()
        with (dice / "src/dice/command_specs/dice.yaml").open("a") as file:
            file.write("# Edited.\n")
        assert "yaml" not in start(build(dice) / "dice", "roll")[1]

    def test_a_mistake_stops_a_wheel_but_not_an_editable_install(self, build, dice):
        write_files(dice, {"src/dice/command_specs/bad.yaml": "commands: {a: {human_nam: A}}"})
        with pytest.raises(SystemExit, match=r"bad\.yaml:1:"):
            build(dice)
        assert not list(build(dice, "editable").rglob("compiled_specs"))

    def test_no_build_asks_an_index_for_cmdloom(self, build, tool, tmp_path, monkeypatch):
        monkeypatch.syspath_prepend(
            write_files(tmp_path, {"copy/cmdloom-1.dist-info/METADATA": "Name: cmdloom\n"}) / "copy"
        )
        assert tool("-C", tmp_path, "init", "dice").code == 0
        settings = tomllib.loads((tmp_path / "dice/pyproject.toml").read_text("utf-8"))
        assert "hooks" not in settings["tool"]["hatch"]["build"]["targets"]["wheel"]
        assert (build(tmp_path / "dice") / "dice/app.yaml").exists()

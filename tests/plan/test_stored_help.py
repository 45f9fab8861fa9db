"""A help page that was seen before is printed without the runtime, and only while all its inputs are the same."""

import shutil
import sys
from pathlib import Path

import pytest

import cmdloom
from support import REPOSITORY, catalog, main_command, process, write_files
from terminals import Screen

SUITE = """
handlers: handlers
commands:
  say: {human_name: Say it, description: Says a word again and again until somebody in the room has finally heard it.}
"""
JAPANESE = "locales/ja/LC_MESSAGES/messages.po"


@pytest.fixture
def root(project):
    return project(SUITE, "def say(*words): ...", files={JAPANESE: catalog({"Say it": "言う"})})


@pytest.fixture
def page(root, start):
    """A page, which must be the same when it is then printed from the store."""

    def show(*words, **keywords):
        first, (second, modules) = start(root, *words, **keywords)[0], start(root, *words, **keywords)
        assert (second, "cmdloom.runtime" in modules) == (first, False)
        return second

    return show


@pytest.mark.parametrize(
    ("env", "sign"),
    [
        ({"CMDLOOM_LANG": "ja"}, "言う"),
        ({"LANG": "ja_JP.UTF-8", "PYTHONUTF8": "1"}, "言う"),
        ({"LC_ALL": "ja_JP.UTF-8", "PYTHONUTF8": "1"}, "言う"),
        ({"LANGUAGE": "ja"}, "言う"),
        ({"COLUMNS": "40"}, "until\n"),
        ({"FORCE_COLOR": "1"}, "\x1b["),
    ],
)
def test_the_language_the_width_and_the_colour(page, env, sign):
    assert (sign in page("say", "--help"), sign in page("say", "--help", env=env)) == (False, True)


def test_the_words(page):
    lines = ("--help", "say --help", "say --help-all", "say --lang ja -h")
    assert len({page(*line.split()) for line in lines}) == len(lines)


@pytest.mark.parametrize(
    ("files", "sign"),
    [
        ({"command_specs/suite.yaml": SUITE.replace("say:", "yell:")}, "yell"),
        ({"command_specs/more/new.yaml": SUITE.replace("say:", "yell:")}, "yell"),
        ({"app.yaml": "description: New"}, "New"),
        ({JAPANESE: catalog({"Say it": "話す"})}, "話す"),
        ({"locales/ja_JP/LC_MESSAGES/messages.po": catalog({"Say it": "話す"})}, "話す"),
        ({"locales/ja/LC_MESSAGES/cmdloom.po": catalog({"help.commands": "一覧"})}, "一覧"),
    ],
)
def test_specs_and_catalogs(root, page, files, sign):
    assert sign not in page("--lang", "ja_JP", "--help")
    write_files(root, files)
    assert sign in page("--lang", "ja_JP", "--help")


def test_plugins(root, page, tmp_path):
    write_files(root, {"app.yaml": "plugins: some.commands"})
    site, first = (write_files(tmp_path / name, {"keep": ""}) for name in ("site", "first"))
    env = {"PYTHONPATH": f"{first}{';' if sys.platform == 'win32' else ':'}{site}"}
    points = {"x-1.dist-info/METADATA": "Name: x", "x-1.dist-info/entry_points.txt": "[some.commands]\nx = extra"}
    for folder, name, more in ((site, "", {}), (site, "cry", points), (site, "fly", {}), (first, "pry", {})):
        if name:
            plugin = {"extra/__init__.py": "", "extra/command_specs/a.yaml": SUITE.replace("say:", f"{name}:")}
            write_files(folder, plugin | more)
        shown = page("--help", env=env)
        assert [each for each in ("cry", "fly", "pry") if each in shown] == [name] * bool(name)


def test_the_programs_name(root, tmp_path):
    write_files(tmp_path, dict.fromkeys(("one", "two"), main_command(root)[-1]))
    for name in ("one", "two", "one"):
        assert f"Usage: {name} " in process([sys.executable, tmp_path / name, "--help"]).stdout


def test_cmdlooms_own_version_and_code(root, start, tmp_path):
    package, ignore = Path(cmdloom.__file__).parent, shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(package, tmp_path / "site/cmdloom", ignore=ignore)
    for name in ("command_specs", "locales"):
        shutil.copytree(REPOSITORY / name, copy / "_project" / name)

    def is_stored():
        return "cmdloom.runtime" not in start(root, "--help", env={"PYTHONPATH": str(copy.parent)})[1]

    for name, line in (("__init__.py", "__version__ = '9'"), ("help/terminal.py", "# Later.")):
        assert [is_stored(), is_stored()] == [False, True]
        with (copy / name).open("a") as file:
            file.write(f"{line}\n")
    assert not is_stored()


def test_a_terminals_own_width_and_colours(root, page):
    page("say", "--help")
    for columns in (40, 100, 40):
        with Screen([*main_command(root), "say", "--help"], columns=columns) as screen:
            assert (screen.exit_code(), "until\n" in screen.text, b"\x1b[" in screen.raw) == (0, columns == 40, True)


def test_a_warning_is_repeated_and_a_value_is_never_stored(root, cache):
    write_files(root, {JAPANESE: 'msgid "a"\nnonsense\n'})
    for words, warns in (("--lang ja --help", True), ("--lang xx --help", True), ("say hunter2 --help", False)):
        runs = [process([*main_command(root), *words.split()]) for _ in range(2)]
        assert [(run.returncode, bool(run.stderr)) for run in runs] == [(0, warns)] * 2
    assert list(cache.glob("*.page")) == []


def test_a_stream_that_cannot_take_the_page(root, page):
    page("--lang", "ja", "--help")
    narrow = process([*main_command(root), "--lang", "ja", "--help"], env={"PYTHONIOENCODING": "ascii"})
    assert (narrow.returncode, "??" in narrow.stdout, narrow.stderr) == (0, True, "")


def test_the_projects_variables(root, page):
    write_files(root, {"app.yaml": "env_prefix: APP"})
    shown = ["言う" in page("--help", env={"APP_LANG": tag}) for tag in ("", "ja", "en")]
    assert shown == [False, True, False]


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CONFIG_HOME chooses the folder")
def test_the_users_file(root, page, tmp_path):
    write_files(root, {"app.yaml": "{name: app, config: true, profiles: true, env_prefix: APP}"})
    profile = '[profiles.a]\nlang = "ja"'
    for text, env, is_japanese in (
        (None, {}, False),
        ('lang = "ja"', {}, True),
        ('lang = "ja"', {"XDG_CONFIG_HOME": str(tmp_path / "other")}, False),
        ('lang = "ja"', {}, True),
        ('lang = "en"', {}, False),
        (profile, {}, False),
        (profile, {"APP_PROFILE": "a"}, True),
        ("= broken", {"APP_PROFILE": "a"}, False),
    ):
        write_files(tmp_path, {"home/app/config.toml": text} if text else {})
        assert ("言う" in page("--help", env={"XDG_CONFIG_HOME": str(tmp_path / "home")} | env)) == is_japanese

"""The cache is never wrong."""

import os
import random
import shutil
import sys
from pathlib import Path

import pytest

import cmdloom
import cmdloom.plan
from support import REPOSITORY, TOOL_COMMAND, catalog, main_command, process, write_files

HANDLERS = "def show(word): return word"
CATALOG = "locales/en/LC_MESSAGES/messages.po"


def suite(name="say", word="one", more=""):
    fields = f"human_name: {{key: title}}, handler: show, signature: [{{name: word, default: {word}}}], {more}"
    return f"{{handlers: handlers, commands: {{{name}: {{{fields}}}}}}}"


def edit_unseen(path, old, new):
    """The file keeps its size, its times and its inode."""
    before, data = path.stat(), path.read_bytes()
    assert len(old) == len(new) and old.encode() in data
    with path.open("r+b") as file:
        file.write(data.replace(old.encode(), new.encode()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def seen(root):
    try:
        with cmdloom.App.load(root) as app:
            return {n: (c.human_name.get("en"), app.execute(n).result()) for n, c in app.commands.items()}
    except cmdloom.SpecError as error:
        return str(error)


@pytest.fixture
def root(project):
    return project(suite(), HANDLERS, "{name: app, version: '1'}", {CATALOG: catalog({"title": "Old"})})


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("command_specs/suite.yaml", "one", "two", ["say"]),
        ("command_specs/suite.yaml", "say", "cry", ["--help"]),
        (CATALOG, "Old", "New", ["--help"]),
        ("app.yaml", "1", "2", ["--version"]),
    ],
)
def test_an_edit_that_keeps_size_and_time(root, start, file, old, new, words):
    start(root, *words)
    shown, modules = start(root, *words)
    assert (old in shown, new in shown, "yaml" in modules) == (True, False, False)
    edit_unseen(root / file, old, new)
    assert new in start(root, *words)[0]


def test_a_mistake_is_reported_on_every_run_from_whichever_suite(root, start):
    other = write_files(root, {"command_specs/other.yaml": suite("cry")}) / "command_specs/other.yaml"
    start(root, "say")
    for old, new in (("cry", "say"), ("handler:", "handlor:")):
        edit_unseen(other, old, new)
        assert [process([*main_command(root), "say"]).returncode for _ in range(2)] == [3, 3]
        edit_unseen(other, new, old)
    assert start(root, "cry")[0] == "one"


def test_a_renamed_suite_is_named_by_its_new_path(root):
    seen(root)
    (root / "command_specs/suite.yaml").rename(root / "command_specs/moved.yaml")
    (root / "handlers.py").write_text("")
    assert "moved.yaml:1:" in seen(root)


@pytest.mark.parametrize("seed", range(4))
def test_after_any_changes_a_warm_load_is_as_a_cold_one(root, monkeypatch, tmp_path, seed):
    """No time passes between a change and the next load, and times are put back."""
    chance, specs = random.Random(seed), root / "command_specs"
    for step in range(40):
        path, other = (specs / f"{name}.yaml" for name in chance.sample("abc", 2))
        action = chance.choice(["write", "write", "remove", "rename", "catalog", "evict"])
        if action == "write":
            more = chance.choice(["", "aliases: [p]", "hidden: true", "hidden: oops"])
            path.write_text(suite(chance.choice(["p", "q", "r", "s", "p.q"]), chance.choice(["one", "two"]), more))
            os.utime(path, (1, 1))
        elif action == "remove":
            path.unlink(missing_ok=True)
        elif action == "rename" and path.exists():
            path.replace(other)
        elif action == "catalog":
            write_files(root, {CATALOG: catalog({"title": chance.choice(["Old", "New"])})})
        elif files := sorted((tmp_path / "cache").glob("*")):
            chance.choice(files).unlink()
        warm = seen(root)
        with monkeypatch.context() as patch:
            patch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path / f"empty{step}"))
            assert warm == seen(root)


def test_a_plugin_that_comes_changes_and_goes(project, start, tmp_path):
    root, site = project(suite(), HANDLERS, "plugins: cached.commands"), tmp_path / "site"
    site.mkdir()

    def listed():
        runs = [start(root, "--help", env={"PYTHONPATH": str(site)}) for _ in range(2)]
        assert (runs[0][0], "yaml" in runs[1][1]) == (runs[1][0], False)
        return [name for name in ("cry", "fly", "pry") if name in runs[1][0]]

    assert listed() == []
    for package, name in (("one", "cry"), ("two", "pry")):
        write_files(site / package, {"__init__.py": "", "handlers.py": HANDLERS, "command_specs/a.yaml": suite(name)})
    points = {"METADATA": "Name: extra\nVersion: 1\n", "entry_points.txt": "[cached.commands]\nextra = one\n"}
    installed = write_files(site / "extra-1.dist-info", points)
    assert listed() == ["cry"]
    edit_unseen(site / "one/command_specs/a.yaml", "cry", "fly")
    assert listed() == ["fly"]
    edit_unseen(installed / "entry_points.txt", "one", "two")
    assert listed() == ["pry"]
    shutil.rmtree(installed)
    assert listed() == []


def test_another_version_of_cmdloom_believes_nothing(root, start, tmp_path):
    package = Path(cmdloom.__file__).parent
    copy = shutil.copytree(package, tmp_path / "site/cmdloom", ignore=shutil.ignore_patterns("__pycache__"))

    def validates():
        return "yaml" in start(root, "say", env={"PYTHONPATH": str(copy.parent), "PYTHONDONTWRITEBYTECODE": "1"})[1]

    assert [validates(), validates()] == [True, False]
    edit_unseen(copy / "__init__.py", cmdloom.__version__, "9" * len(cmdloom.__version__))
    assert [validates(), validates()] == [True, False]
    with (copy / "compiler/commands.py").open("a") as file:
        file.write("# The same version from a later commit.\n")
    assert [validates(), validates()] == [True, False]
    for part in ("runtime", "help"):
        write_files(copy, {f"{part}/nested/deeper/module.py": ""})
        assert [validates(), validates()] == [True, False], part


def test_cached_values_keep_their_types(project):
    defaults = {
        "date": "2026-01-02", "datetime": "2026-01-02T03:04:05+09:00", "path": "a/b", "number": "1", "string": "010",
        "any": "[path, {tuple: [.inf, null, 1.0, true]}, [Text, {}], \"\\u2028日\"]", "object": "{dict: [list]}",
    }  # fmt: skip
    signature = ", ".join(f"{{name: a_{kind}, type: {kind}, default: {text}}}" for kind, text in defaults.items())
    text = f"{{handlers: handlers, commands: {{c: {{human_name: C, signature: [{signature}]}}}}}}"
    root = project(text, "def c(**arguments): return repr(arguments)")
    cold = seen(root)
    assert "datetime.date(2026, 1, 2)" in cold["c"][1]
    assert seen(root) == cold


@pytest.mark.skipif(sys.platform != "linux", reason="each system has its own folder")
def test_the_usual_folder_is_the_one_that_platformdirs_names(root, monkeypatch, tmp_path):
    from platformdirs import user_cache_path

    monkeypatch.delenv("CMDLOOM_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
        seen(root)
        assert user_cache_path("cmdloom").is_relative_to(tmp_path / name)
        assert list(user_cache_path("cmdloom").glob("*.plan"))


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_the_executable_knows_its_own_project_behind_a_link(root, tmp_path):
    copy = shutil.copytree(Path(cmdloom.__file__).parent, tmp_path / "site/cmdloom")
    (copy / "_project").symlink_to(REPOSITORY)
    done = process([*TOOL_COMMAND, "-C", root, "shell"], input="/say\n", env={"PYTHONPATH": str(copy.parent)})
    assert done.stdout == "one\n"


def test_after_an_edit_only_that_suite_is_compiled_again(root, monkeypatch):
    from cmdloom.compiler import reader

    write_files(root, {"command_specs/other.yaml": suite("cry")})
    seen(root)
    read, real = [], reader.read_suite
    monkeypatch.setattr(reader, "read_suite", lambda path, *more: read.append(Path(path).name) or real(path, *more))
    edit_unseen(root / "command_specs/other.yaml", "one", "two")
    assert (seen(root)["cry"][1], read) == ("two", ["other.yaml"])


def test_a_file_that_changes_while_it_is_loaded_leaves_no_stale_plan(root, monkeypatch):
    path, real = root / "command_specs/suite.yaml", cmdloom.plan.Sources.__init__
    with monkeypatch.context() as patch:
        patch.setattr(
            cmdloom.plan.Sources, "__init__", lambda *given: (real(*given), edit_unseen(path, "say", "cry"))[0]
        )
        assert list(seen(root)) == ["cry"]
    edit_unseen(path, "cry", "say")
    assert list(seen(root)) == ["say"]

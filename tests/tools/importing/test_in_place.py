"""`cmdloom import --in-place`, and the packages that are built from an imported project."""

import json
import os
import re
import shutil
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

import cmdloom
from support import TOOL_COMMAND, catalog, process, write_files

PROGRAM = '''
import os, sys, click

@click.group()
def main():
    """Greet people."""

@main.command()
@click.option("--loud", is_flag=True)
def hello(loud):
    """Say hello."""
    click.echo(f"hello from {os.path.basename(sys.argv[0])}")

@main.command()
def bye():
    """Say goodbye."""
'''
SLOW = "import decimal\n"
PROJECT = """
[project]  # Kept.
name = "greet"
version = "1.0"
description = "Greets."
requires-python = ">=3.11"
dependencies = [
  "click",  # Also kept.
]

[project.scripts]
greet = "greet.cli:main"  # And this.
"""
OLD_POETRY = """
[tool.poetry]
name = "greet"
version = "1.0"
description = "Greets."
authors = []
exclude = ["**/*.json"]

[tool.poetry.dependencies]
python = "^3.9"

[tool.poetry.scripts]
greet = "greet.cli:main"
"""
DYNAMIC = re.sub(r"(?s)dependencies = .*?\n]", 'dynamic = ["dependencies"]', PROJECT)
HATCH, SETUPTOOLS, FLIT, POETRY = (
    "hatchling.build",
    "setuptools.build_meta",
    "flit_core.buildapi",
    "poetry.core.masonry.api",
)


def repository(folder, backend, toml=PROJECT, package="src/greet", start="", files=None):
    """A `package` that ends in `.py` is a single module."""
    if package.endswith(".py"):
        toml, code = toml.replace("greet.cli:", "greet:"), {package: PROGRAM}
    else:
        code = {f"{package}/__init__.py": start, f"{package}/cli.py": PROGRAM}
    toml = f'[build-system]\nrequires = []\nbuild-backend = "{backend}"\n{toml}'
    return write_files(folder / "repo", {"pyproject.toml": toml, **code, **(files or {})})


def succeed(*command, **keywords):
    result = process(command, **keywords)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def tool(folder, line, **keywords):
    return succeed(*TOOL_COMMAND, *line.split(), cwd=folder, **keywords)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def built(folder):
    """The wheel, which is built from the sdist."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    succeed(
        sys.executable, "-m", "build", "--no-isolation", "-x", "-o", folder.parent / "dist", folder, env={"PATH": path}
    )
    return next(folder.parent.glob("dist/*.whl"))


def installed(wheel):
    """The scripts' folder of a new environment, which borrows cmdloom and its dependencies from this one."""
    venv.create(home := wheel.parent.parent / "venv", symlinks=os.name != "nt")
    site, scripts = (Path(sysconfig.get_path(name, "venv", {"base": home})) for name in ("purelib", "scripts"))
    (site / "borrowed.pth").write_text(f"{Path(cmdloom.__file__).parent.parent}\n{sysconfig.get_path('purelib')}\n")
    succeed(scripts / "python", "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", wheel)
    return scripts


LAYOUTS = {
    "hatchling": (HATCH, PROJECT + '[tool.hatch.build]\nexclude = ["*.yaml"]\n', "src/greet", SLOW),
    "hatchling-module": (HATCH, PROJECT + '[tool.hatch.build]\ninclude = ["greet.py"]\n', "greet.py", ""),
    "setuptools": (SETUPTOOLS, PROJECT, "greet", SLOW),
    "setuptools-lists": (
        SETUPTOOLS,
        DYNAMIC + '[tool.setuptools]\npackages = ["greet"]\npackage-dir = {"" = "src"}\n'
        'dynamic.dependencies.file = ["needs.txt"]\npackage-data.greet = ["*.txt"]\n',
        "src/greet",
        "",
        {"needs.txt": "click", "MANIFEST.in": "global-exclude *.json *.po\n"},
    ),
    "flit": (FLIT, PROJECT, "greet", SLOW),
    "poetry": (POETRY, PROJECT, "src/greet", ""),
    "poetry-tables": (POETRY, OLD_POETRY, "src/greet", SLOW),
    "uv": ("uv_build", PROJECT, "src/greet", SLOW),
}


@pytest.mark.install
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_built_package_has_the_same_script_with_specs_and_catalogs(tmp_path, layout):
    repo = repository(tmp_path, *LAYOUTS[layout])
    write_files(repo, {".gitignore": "*.json\n*.po\n"})
    if shutil.which("git"):
        succeed("git", "init", repo)
    root = repo / json.loads(tool(repo, "import greet --in-place --output json"))["path"]
    specs = root / "command_specs/main.yaml"
    specs.write_text(re.sub(r"(?s)(  bye:.*?)    wrapped: true\n", r"\1", specs.read_text()))
    moved = {"handlers.py": "def bye(): return 'moved'", "__pycache__/handlers.pyc": ""}
    write_files(root, moved | {"locales/ja/LC_MESSAGES/messages.po": catalog({"Say hello": "挨拶する"})})

    wheel = built(repo)
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        assert "Requires-Dist: cmdloom" in archive.read("greet-1.0.dist-info/METADATA").decode()
    assert sum(name.endswith("/imported.json") for name in names) == 1
    assert not any(name.endswith(".pyc") for name in names)
    scripts = installed(wheel)
    greet = scripts / "greet"
    assert "Say hello" in succeed(greet, "--help")
    assert "挨拶する" in succeed(greet, "--lang", "ja", "--help")
    assert "--loud" in succeed(greet, env={"CMDLOOM_COMPLETE": "fish", "CMDLOOM_COMPLETE_LINE": "greet hello --lo"})
    assert succeed(greet, "hello", "--lang", "ja") == "hello from greet\n"
    assert succeed(greet, "bye") == "moved\n"

    # The installed copy, whose script starts cmdloom, is not what is imported again.
    source = next(path for path in repo.rglob("*.py") if "--loud" in path.read_text())
    source.write_text(source.read_text().replace('"--loud"', '"--noisy", "loud"'))
    succeed(scripts / "python", "-m", "cmdloom", "import", cwd=repo)
    assert "noisy" in specs.read_text()


def test_the_tools_go_on_working_and_the_file_keeps_its_form(tmp_path):
    repo = repository(tmp_path, HATCH, start='"""Greets."""\n__version__ = "1.0"\n')
    file = repo / "pyproject.toml"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    other = {"PYTHONPATH": str(write_files(tmp_path / "other", {"greet/__init__.py": "raise SystemExit('installed')"}))}
    other["PYTHONPATH"] += os.pathsep + os.environ.get("PYTHONPATH", "")
    tool(repo, "import greet --in-place", env=other)
    text = file.read_bytes().decode()
    assert text.count("\n") == text.count("\r\n")
    assert all(kept in text for kept in ("# Kept.", "# Also kept.", '"greet.greet_cmdloom:main"  # And this.'))
    before = contents(repo)
    for line in ("import greet --in-place", "import --check"):
        assert "up to date" in tool(repo, line, env=other)
    assert contents(repo) == before
    assert tool(repo, "run hello", env=other) == "hello from greet\n"
    for line in ("check", "stubs", "i18n add ja"):
        tool(repo, line, env=other)
    assert not any(path.is_symlink() for path in repo.rglob("*"))


def test_an_editable_install_whose_script_starts_cmdloom_leads_to_the_original(tmp_path):
    tool(repo := repository(tmp_path, HATCH, package="greet"), "import greet --in-place")
    scripts = "[console_scripts]\ngreet = greet.greet_cmdloom:main"
    site = tmp_path / "site"
    write_files(site / "greet-1.0.dist-info", {"METADATA": "Name: greet", "entry_points.txt": scripts})
    editable = {"PYTHONPATH": os.pathsep.join([str(repo), str(site), os.environ.get("PYTHONPATH", "")])}
    assert "up to date" in tool(repo, "import greet", env=editable)
    tool(tmp_path, "import greet --dir new", env=editable)
    assert "wraps: greet.cli:main" in (tmp_path / "new/src/new/app.yaml").read_text()
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))


def test_check_follows_the_source_of_a_program_that_is_not_installed(tmp_path):
    repo = repository(tmp_path, HATCH, PROJECT, "greet", "import importlib.metadata as m\nm.version('greet')\n")
    tool(repo, "import greet --in-place")
    write_files(repo, {"greet/cli.py": PROGRAM + "# The parser is the same.\n"})
    tool(repo, "check")
    write_files(repo, {"greet/cli.py": PROGRAM.replace("loud", "noisy")})
    changed = process([*TOOL_COMMAND, "check"], cwd=repo)
    assert (changed.returncode > 0, "cmdloom import" in changed.stdout + changed.stderr) == (True, True)


def test_an_older_python_runs_the_original_which_may_read_its_own_metadata(tmp_path):
    start = "from importlib.metadata import version\nversion('greet')\n"
    repo = repository(tmp_path, HATCH, PROJECT.replace("3.11", "3.9"), "greet", start)
    assert "greet/__init__.py would make help slow" in tool(repo, "import greet --in-place")
    project = tomllib.loads((repo / "pyproject.toml").read_text())["project"]
    assert (project["requires-python"], project["dependencies"][1].endswith('>= "3.11"')) == (">=3.9", True)
    (repo / "greet/__init__.py").write_text("")
    old = "import sys, greet.cli, greet_cmdloom; sys.version_info = 3, 9; sys.modules['cmdloom'] = None"
    assert "hello from" in succeed(sys.executable, "-c", f"{old}; greet_cmdloom.main()", "hello", cwd=repo)


def test_another_script_with_the_same_entry_point_is_named(tmp_path):
    repo = repository(tmp_path, HATCH, PROJECT + 'hi = "greet.cli:main"\nother = "greet.cli:bye"\n')
    assert "original alone: hi. " in tool(repo, "import greet --in-place")


def test_a_setup_py_gets_the_lines_to_add(tmp_path):
    setup = "setup(packages=['greet'], entry_points={'console_scripts': ['greet=greet.cli:main']})"
    write_files(tmp_path, {"setup.py": setup, "greet/__init__.py": "", "greet/cli.py": PROGRAM})
    said = tool(tmp_path, "import greet --in-place")
    for line in (
        '"greet = greet.greet_cmdloom:main"',
        "install_requires=",
        'packages=["greet.greet_cmdloom"]',
        "*.yaml",
    ):
        assert line in said
    assert (tmp_path / "setup.py").read_text() == setup
    assert "up to date" in tool(tmp_path, "import --check")


@pytest.mark.parametrize(
    ("layout", "script", "reason"),
    [
        ((HATCH,), "great", "greet"),
        ((HATCH, PROJECT, "src/greet", "1 / 0"), "greet", "ZeroDivisionError"),
        ((HATCH, PROJECT + '[tool.hatch]\nbuild = "all"\n'), "greet", "tool.hatch.build"),
        ((FLIT, PROJECT, "greet.py"), "greet", "greet/__init__.py"),
        (("uv_build", PROJECT + '[tool.uv.build-backend]\nwheel-exclude = ["*.po"]\n'), "greet", "wheel-exclude"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(tmp_path, layout, script, reason):
    before = contents(repo := repository(tmp_path, *layout))
    result = process([*TOOL_COMMAND, "import", script, "--in-place"], cwd=repo)
    assert (result.returncode in (1, 2), reason in result.stderr, "Traceback" in result.stderr) == (True, True, False)
    assert contents(repo) == before


def test_a_failure_at_the_last_file_undoes_the_others(tmp_path):
    before = contents(repo := repository(tmp_path, SETUPTOOLS, files={"MANIFEST.in": "graft docs\n"}))
    failing = """if True:
        import runpy, sys
        def refuse(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith("MANIFEST.in"):
                raise OSError(28, "No space left on device")
        sys.addaudithook(refuse)
        runpy.run_module("cmdloom", run_name="__main__")
    """
    result = process([sys.executable, "-c", failing, "import", "greet", "--in-place"], cwd=repo)
    assert (result.returncode, "MANIFEST.in" in result.stderr, "Traceback" in result.stderr) == (1, True, False)
    assert contents(repo) == before


def test_a_project_inside_the_original_package_does_not_link_to_it(tmp_path):
    repo = repository(tmp_path, HATCH, package="greet")
    tool(repo, "import greet.cli:main --dir greet/new")
    assert not any(path.is_symlink() for path in repo.rglob("*"))
    assert tool(repo / "greet/new", "run hello") == "hello from greet\n"


@pytest.mark.install
def test_the_sdist_has_a_linked_module(tmp_path):
    tool(write_files(tmp_path, {"greet.py": PROGRAM}), "import greet:main --dir new")
    assert succeed(installed(built(tmp_path / "new")) / "new", "hello") == "hello from greet\n"


@pytest.mark.install
def test_the_starter_builds_with_a_quoted_version(tmp_path):
    tool(tmp_path, "init dice")
    manifest = tmp_path / "dice/src/dice/app.yaml"
    manifest.write_text(manifest.read_text().replace("0.1.0", "'0.2.0'"))
    assert built(tmp_path / "dice").name.startswith("dice-0.2.0-")

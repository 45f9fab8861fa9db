"""A handler is ordinary Python."""

import json
import os
import shutil
import sys
import zipapp

import pytest
import yaml

from cmdloom.agents import Toolbox
from support import REPOSITORY, TOOL_COMMAND, catalog, main_command, process, write_files

SUITE = "{handlers: handlers, commands: {go: {human_name: G, read_only: true, signature: []}}}"
POOL = """
import importlib, logging, multiprocessing, pickle
from dataclasses import dataclass
import sibling
@dataclass
class Point:
    x: int
def double(point): return point.x * 2
def go():
    assert pickle.loads(pickle.dumps(Point(1))) == Point(1)
    assert importlib.import_module("sibling") is sibling
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(double, [Point(1), Point(2)]) == [2, 4]
    return logging.getLogger(__name__).name
"""


@pytest.mark.parametrize("start", [main_command, lambda root: [*TOOL_COMMAND, "-C", root, "run"]])
def test_modules_have_their_own_names(project, start):
    done = process([*start(project(SUITE, POOL, files={"sibling.py": ""})), "go"])
    assert (done.stdout, done.stderr) == ("handlers\n", "")


def test_a_package_that_is_not_installed_has_its_own_name(project):
    root = project(
        SUITE, "import sibling\ndef go(): return sibling.__name__", files={"__init__.py": "", "sibling.py": ""}
    )
    assert process([*main_command(root), "go"]).stdout == f"{root.name}.sibling\n"


def test_a_module_hides_the_standard_one_only_from_its_project(project):
    handlers = "import email, smtplib\ndef go(): return [__name__, email.OWN, smtplib.email.utils.__name__]"
    done = process([*main_command(project(SUITE, handlers, files={"email.py": "OWN = 'own'"})), "go"])
    assert done.stdout.split() == ["handlers", "own", "email.utils"]


@pytest.mark.parametrize("inner", ["dice", ""])
def test_a_zipapp(tmp_path, inner):
    source = tmp_path / "source"
    shutil.copytree(REPOSITORY / "framework", source, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("locales", "command_specs"):
        shutil.copytree(REPOSITORY / name, source / "cmdloom/_project" / name)
    files = {
        "__init__.py" if inner else "other.py": "",
        "handlers.py": "def go(ctx): return [__name__, ctx.text('hello')]",
        "command_specs/s.yaml": SUITE,
        "locales/ja/LC_MESSAGES/messages.po": catalog({"hello": "やあ"}),
    }
    write_files(source / inner, files)
    write_files(source, {"__main__.py": f"import cmdloom, os; cmdloom.main(os.path.dirname(__file__) + '/{inner}')"})
    zipapp.create_archive(source, tmp_path / "app.pyz")
    command = [sys.executable, tmp_path / "app.pyz", "go", "--lang", "ja"]
    for cache in (tmp_path / "cache", tmp_path / "cache", tmp_path / "app.pyz/unusable"):
        done = process(command, env={"CMDLOOM_CACHE_DIR": str(cache)})
        assert done.stdout.split() == [f"{inner}.handlers".strip("."), "やあ"], done.stderr
    assert "エラー" in process([*command, "surplus"]).stderr


@pytest.mark.parametrize(
    "handler",
    [
        "async def go():\n task = asyncio.create_task(asyncio.sleep(9)); task.cancel(); await task",
        "def go():\n future = Future(); future.cancel(); future.result()",
    ],
)
def test_a_cancelled_task_is_a_failure(cli, handler):
    suite = SUITE.replace("read_only", "async")
    result = cli(suite, f"import asyncio\nfrom concurrent.futures import Future\n{handler}")("go --debug")
    assert (result.exit_code, "Traceback" in result.stderr, "was cancelled" in result.stderr) == (1, True, True)


@pytest.mark.parametrize("annotation", ['list["Color"]', 'List["Color"]', 'Optional[list["Color"]]', '"list[Color]"'])
def test_a_quoted_enum(load, annotation):
    handlers = f"from enum import Enum\nfrom typing import *\ndef go(p: {annotation}): return p[0].name\n"
    app = load(SUITE.replace("[]", "[{name: p, type: list}]"), handlers + "class Color(Enum):\n RED = 'red'")
    assert app.execute_line("/go red").result() == "RED"


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_an_annotation_that_only_a_type_checker_sees(load, tool, project):
    files = SUITE.replace("[]", "[{name: p}]"), "def go(p: Unknown) -> Unknown: return p"
    assert load(*files).execute_line("/go a").result() == "a"
    assert tool("-C", project(*files), "check").code == 0


@pytest.mark.parametrize(
    "definition",
    [
        "class Pet(pydantic.BaseModel):\n name: str\n age: int\n key: str = pydantic.Field('x', exclude=True)",
        "@attrs.define\nclass Pet:\n name: str\n age: int",
        "class Pet(msgspec.Struct):\n name: str\n age: int\n key: str = msgspec.UNSET",
        "Pet = lambda **fields: pydantic.RootModel[dict](fields)",
        "from types import SimpleNamespace as Pet",
    ],
)
def test_records_are_data(cli, load, definition):
    handlers = f"import attrs, msgspec, pydantic\n{definition}\ndef go(): return [Pet(name='Rex', age=3)]"
    go, data = cli(SUITE, handlers), [{"name": "Rex", "age": 3}]
    assert (
        json.loads(go("go --output json").stdout) == json.loads(Toolbox(load(SUITE, handlers)).call("go").text) == data
    )
    assert go("go").stdout == "name\tage\nRex\t3\n"


def test_yaml_strings_stay_strings_in_both_versions(cli):
    texts = ["08", "12e3", "0o17", "+.5", "1e-3", "y", "N", "1_000", "1.2.3", "~", "no"]
    shown = cli(SUITE, f"def go(): return {[*texts, 1.5, 'plain']}")("go --output yaml").stdout
    assert shown.splitlines() == [*(f"- '{text}'" for text in texts), "- 1.5", "- plain"]
    assert yaml.safe_load(shown)[:-2] == texts


@pytest.mark.skipif(os.name == "nt", reason="has no C locale")
@pytest.mark.parametrize("body", ["return p", "print(p)"])
def test_bytes_survive_the_c_locale(project, body):
    root = project(SUITE.replace("[]", "[{name: p}]"), f"def go(p): {body}")
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert process([*main_command(root), "go", "café"], env=env, encoding=None).stdout == "café\n".encode()


@pytest.mark.skipif(os.name == "nt" or not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("body", "word"),
    [
        ("yield 1", ""),
        ("print(1)", ""),
        ("print('x' * 99999)", ""),
        ("return 1", ""),
        ("...", "--help"),
        ("...", "--version"),
    ],
)
def test_a_full_disk(project, body, word):
    command = [*main_command(project(SUITE, f"def go(): {body}")), "go", *word.split()]
    done = process(["sh", "-c", '"$@" > /dev/full', "sh", *command], env={"PYTHONUNBUFFERED": ""})
    assert (done.returncode, done.stderr.count("\n"), "No space left" in done.stderr) == (1, 1, True)


@pytest.mark.skipif(os.name == "nt", reason="needs ulimit")
def test_init_on_a_full_disk_leaves_nothing(tmp_path):
    command = [*TOOL_COMMAND, "-C", tmp_path, "init", "dice"]
    done = process(["sh", "-c", 'ulimit -f 4; "$@"', "sh", *command], env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.returncode, os.listdir(tmp_path)) == (1, [])
    assert process(command).returncode == 0

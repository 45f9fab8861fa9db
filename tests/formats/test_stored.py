"""What a user stored with a release opens in every later one. The samples are never edited: a new format adds its own.

The memory file and the transcript are opened by tests/memory and tests/agents.
"""

import shutil
from datetime import date
from pathlib import Path

import pytest

import cmdloom
import desk
from cmdloom.memory import Agent
from cmdloom.testing import ScriptedModel
from support import TOOL_COMMAND, process

HERE = Path(__file__).parent


@pytest.fixture
def sample(tmp_path):
    return lambda name: shutil.copytree(HERE / name, tmp_path / name)


@pytest.fixture
def first_project(sample):
    """Its stored files are unchanged. Its Python gets the changelog's upgrade step for a handler with `ctx`."""
    root = sample("project-1")
    handlers = root / "shelf_handlers.py"
    handlers.write_text(handlers.read_text().replace("(ctx, title, copies)", "(ctx, title, copies, **others)"))
    return root


@pytest.fixture
def shelf(first_project):
    with cmdloom.App.load(first_project) as app:
        yield app


def test_a_spec_keeps_its_meaning(shelf):
    add, find = shelf.commands["book.add"], shelf.commands["book.find"]
    assert {p.name: p.default for p in add.signature if p.default is not None} == {
        "genre": "no", "copies": 10, "price": 2.0, "bought": date(2024, 1, 31), "tags": ["1.10"], "size": {},
        "extra": ["yes", 16], "signed": False, "lent": False, "sold": False, "verbose": 0,
    }  # fmt: skip
    assert (add.severity, add.batch, add.links) == ("non-destructive", "single", ("book.find",))
    assert (find.read_only, find.hidden, find.available_for_agent, find.forms[0].is_async) == (True, True, False, True)
    assert shelf.execute_line('/book new " Emma " -g 010 --copies 1 -vv').result() == "me added Emma"
    assert isinstance(shelf.execute_line("/book add Emma --lent --sold").exception(), cmdloom.UsageError)


def test_its_examples_pass(first_project, tool):
    assert tool("-C", first_project, "test") == (0, "2 passed, 0 failed, 0 skipped.\n", "")


def test_catalogs_and_compiled_ones(shelf):
    name = shelf.commands["book.add"].human_name
    assert [name.get(language) for language in ("en", "ja", "zh")] == ["Add a book", "本を追加", "添加图书"]
    assert shelf.execute_line("/book add Emma", language="ja").result() == "me が Emma を 10 冊追加しました"


def test_flows_and_templates(shelf):
    agent = Agent(llm=ScriptedModel("Wet.", "Command: stop", "Command: think", "Still wet."))
    agent.memory.store("rain", "seen")
    assert shelf.execute("solve", agent=agent).result() == "Still wet."
    assert agent.memory.retrieve_all("answer") == ["Wet.", "Still wet."]
    assert [message["content"] for message in agent.llm.prompts[0]] == ["Be brief.", "I saw rain."]


def test_generated_pages_are_still_known_as_generated(sample, project, tool):
    pages, root = sample("pages-1"), project("commands: {other: {human_name: Other}}", app="name: shelf")
    assert tool("-C", root, "docs", "--dir", pages).code == 0
    assert sorted(path.name for path in (pages / "en").iterdir()) == ["index.md", "other.md"]


def test_desks_backups_working_copy_and_checkpoints(sample):
    book = sample("desk-book-1")
    with cmdloom.App.load(Path(desk.__file__).parent, plugins=False) as app:

        def after(*lines):
            for line in lines:
                app.execute_line(line, options={"book": book}, confirm=lambda question: True).result(60)
            return (book / "one.md").read_text("utf-8").splitlines()[-1]

        assert after("/restore-checkpoint 20261225-092456-2eaf", "/apply-changes") == "Nora lit the lamp."
        assert after("/restore-backup 20261225-092456-24bc") == "Mara lit the lamp."


def test_a_project_of_the_second_release(sample, tool):
    root = sample("project-2")
    assert tool("-C", root, "test") == (0, "1 passed, 0 failed, 0 skipped.\n", "")
    assert "瓶を追加" in tool("-C", root, "run", "--lang", "ja", "jar", "--help").out
    shown = tool("-C", root, "run", "--lang", "ja", "j", "--shelf", "2", "Jam", "--size", "large", "--no-config")
    assert shown == (0, "large Jam on shelf 2: 7 日, 1.50\n", "")


def test_an_imported_project_of_the_second_release(sample):
    root = sample("imported-project-2")
    assert process([*TOOL_COMMAND, "-C", root, "run", "hello", "Ada", "--loud"]).stdout == "HELLO, ADA!\n"
    specs = (root / "command_specs/main.yaml").read_bytes()
    assert process([*TOOL_COMMAND, "-C", root, "import"]).stdout.endswith("Updated: app.yaml\n")
    assert (root / "command_specs/main.yaml").read_bytes() == specs
    checked = process([*TOOL_COMMAND, "-C", root, "import", "--check"])
    assert (checked.returncode, checked.stdout) == (0, "The specs are up to date.\n")

"""`docs --format skill`, held to the Agent Skills specification."""

import json
import re

import pytest
import yaml

from support import REPOSITORY

SUITE = """
commands:
  add: {human_name: Add, read_only: true, links: [erase, own], llm_description: Only for tool calls}
  erase: {human_name: Erase}
  own: {human_name: Private, available_for_agent: false}
  secret: {human_name: Secret, hidden: true}
"""


@pytest.fixture
def skill(tool, tmp_path):
    """Write a project's skill, check it against the specification, and give its folder."""

    def write(root, *words):
        outcome = tool("-C", root, "docs", "--format", "skill", "--dir", tmp_path / "skills", *words)
        assert outcome.code == 0, outcome.err
        (path,) = tmp_path.glob("skills/*/SKILL.md")
        before, front, body = path.read_text("utf-8").split("---", 2)
        fields = yaml.safe_load(front)
        name = fields["name"]
        assert (before, set(fields), name) == ("", {"name", "description"}, path.parent.name.lower())
        assert re.fullmatch(r"[^\W_]+(-[^\W_]+)*", name)
        assert (len(name) <= 64, 0 < len(fields["description"]) <= 1024) == (True, True)
        assert (body.count("\n") < 500, len(body.encode()) < 15_000) == (True, True)
        for page in path.parent.rglob("*.md"):
            targets = re.findall(r"\]\((\S+\.md)\)", page.read_text("utf-8"))
            assert targets
            assert all((page.parent / target).is_file() for target in targets)
        return path.parent

    return write


def test_it_teaches_the_commands_that_an_agent_may_use(skill, project):
    folder = skill(project(SUITE, app="{name: notes, global_options: {'yes': false, output: {flags: [--as]}}}"))
    assert sorted(path.stem for path in folder.glob("references/*")) == ["add", "erase", "index"]
    text = (folder / "SKILL.md").read_text("utf-8")
    assert "(references/add.md): Add\n- [notes erase](references/erase.md): Erase (destructive)\n" in text
    assert ("`--as json`" in text, "--yes" in text) == (True, False)
    everything = "".join(path.read_text("utf-8") for path in folder.rglob("*.md"))
    assert not re.search("Private|Secret|Only for tool calls", everything)


def test_it_is_in_the_language_asked_for(skill):
    folder = skill(REPOSITORY / "examples/desk", "--lang", "ja")
    assert "検索して置換" in (folder / "SKILL.md").read_text("utf-8")
    assert "--book" in (folder / "references/search-replace.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "expected"), [("My_App.v2", "my-app-v2"), ("a" * 63 + "-b", "a" * 63), ("123", "123")]
)
def test_any_project_fits_the_limits(skill, project, name, expected):
    commands = {f"c{number}": {"human_name": f"The long name of the command {number}"} for number in range(120)}
    app = {"name": name, "description": 'a: "b" --- #c\n\x1b' * 2000}
    folder = skill(project(json.dumps({"commands": commands}), app=json.dumps(app)))
    assert folder.name == expected
    assert "(c119.md)" in (folder / "references/index.md").read_text("utf-8")


def test_it_is_kept_current_beside_other_formats(skill, project, tool):
    root = project(SUITE, app="name: notes")
    folder = skill(root)
    assert tool("-C", root, "docs", "--dir", folder.parent).code == 0
    check = ("-C", root, "docs", "--format", "skill", "--dir", folder.parent, "--check")
    assert tool(*check).code == 0
    (root / "command_specs/suite.yaml").write_text("commands: {add: {human_name: Add}}")
    assert tool(*check).code == 1
    assert sorted(path.stem for path in skill(root).glob("references/*")) == ["add", "index"]
    (folder / "SKILL.md").write_text("mine")
    assert (tool(*check[:-1]).code, (folder / "SKILL.md").read_text()) == (1, "mine")


def test_a_skill_without_commands_is_an_error(project, tool, tmp_path):
    root = project("commands: {own: {human_name: Own, available_for_agent: false}}")
    outcome = tool("-C", root, "docs", "--format", "skill", "--dir", tmp_path / "skills")
    assert (outcome.code, "would be empty" in outcome.err, (tmp_path / "skills").exists()) == (1, True, False)

"""What a published page says, and links to, depends on the rest of the project."""

import json
import re
import shlex

import pytest

from support import REPOSITORY

MODEL_PARTS = ("Batch", "Agents", "What a model is told")


@pytest.mark.parametrize("format", ["markdown", "html", "man"])
@pytest.mark.parametrize(
    ("app", "field", "serves"),
    [("", "", False), ("builtins: [serve]", "", True), ("", "llm_description: Adds.", True)],
)
def test_only_a_project_that_serves_models_tells_of_them(project, publish, format, app, field, serves):
    suite = f"""commands:
      add: {{human_name: Add, description: Add one., {field}}}
      drop: {{human_name: Drop, available_for_agent: false}}"""
    text = "".join(path.read_text("utf-8") for path in publish(project(suite, app=app), format).iterdir())
    text = text.replace("\\:", "").lower()
    assert [part.lower() in text for part in MODEL_PARTS] == [serves] * 3


MENTIONS = {
    "Undo it with take-back.": ["take-back"],
    "See tag list, tag.list or the alias un-do": ["tag.list", "tag.list", "take-back"],
    'Run app roll, /roll, `roll`, "roll" or the roll command': ["roll"] * 5,
    "先に roll を実行し、take-backで戻します": ["roll", "take-back"],
    "Let it roll with --take-back, take-backs, a/take-back, take-back/a, take-back.txt or !take-back": [],
    "Not this-one, nor hidden-one": [],
    "在 shell 的启动文件中": [],
}


@pytest.mark.parametrize(
    ("format", "page", "link"),
    [("markdown", "this-one.md", r"\]\((?!index)(\S+?)\.md\)"), ("html", "this-one.html", r'"(\S+)\.html"><code>')],
)
def test_a_command_that_a_text_names_is_a_link(project, publish, format, page, link):
    commands = {name: {"human_name": "X"} for name in ("roll", "tag.list")}
    commands["take-back"] = {"human_name": "X", "aliases": ["un-do"]}
    commands["hidden-one"] = {"human_name": "X", "hidden": True}
    signature = [{"name": f"p{number}", "description": text} for number, text in enumerate(MENTIONS)]
    commands["this-one"] = {"human_name": "X", "description": "\n\n".join(MENTIONS), "signature": signature}
    root = project(json.dumps({"commands": commands}, ensure_ascii=False), app="name: app\nbuiltins: [shell]")
    text = (publish(root, format) / page).read_text("utf-8").partition("</main>")[0]
    assert re.findall(link, text) == [name for names in MENTIONS.values() for name in names] * 2


@pytest.mark.parametrize("name", ["get", "set", "unset"])
def test_the_sample_keys_are_the_applications(project, publish, tool, name):
    suite = """commands:
      aim: {human_name: Aim, hidden: true, signature: [{name: at, option: true, default: x}]}
      tag.add: {human_name: Add, signature: [{name: dry_run, type: flag}]}"""
    root = project(suite, app="config: true\nbuiltins: [config]\noptions: [{name: shelf, optional: true}]")
    page = (publish(root, "markdown") / f"config.{name}.md").read_text("utf-8")
    for text in (page, tool("-C", root, "run", "config", name, "--help").out):
        assert "Examples of keys: shelf, tag.add.dry-run\n" in text


@pytest.mark.parametrize("language", ["en", "ja", "zh_Hans"])
def test_desks_index_says_how_to_make_its_examples_work(desk, tool, tmp_path, monkeypatch, language):
    def lines(page, pattern):
        return re.findall(pattern, re.sub("<(?!/?kbd).*?>", "", (desk / language / page).read_text("utf-8")))

    monkeypatch.chdir(tmp_path)
    start, examples = lines("index.html", r"(?m)^desk ([a-z].*)"), lines("count-words.html", "<kbd>desk (.*)</kbd>")
    codes = [tool("-C", REPOSITORY / "examples/desk", "run", *shlex.split(line)).code for line in start + examples]
    assert codes == [0] * 4

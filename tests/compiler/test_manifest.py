"""`app.yaml`, and the catalogs of a suite that is registered later."""

import pytest
from click.testing import CliRunner

import cmdloom
from support import catalog, write_files


@pytest.mark.parametrize(
    ("app", "column", "words"),
    [
        ("nmae: x", 1, 'did you mean "name"?'),
        ("main: goo", 7, 'did you mean "go"?'),
        ("language: Japanese", 11, "a language such as"),
        ("scope: opened", 8, "module:function"),
        ("scope: handlers:opened", 8, 'no function "opened"'),
        ("options: [{name: n, type: integer, default: x}]", 45, "a whole number"),
        ("options: [{name: n, default: x, convert: 'handlers:absent'}]", 42, 'no function "absent"'),
    ],
)
def test_a_mistake_in_the_manifest(problems, suite, app, column, words):
    (problem,) = problems(suite(), app=app)
    assert (problem.path.name, problem.line, problem.column) == ("app.yaml", 1, column)
    assert words in problem.message


def test_a_main_command_in_an_unreadable_suite_is_not_called_unknown(problems):
    assert [problem.path.name for problem in problems("commands: [", app="main: go")] == ["suite.yaml"]


def test_a_version_stays_as_written(load, suite):
    app = load(suite(), "def go(): ...", app="name: dice\nversion: 1.10")
    assert CliRunner().invoke(app.cli, ["--version"]).output.split()[-1] == "1.10"


def test_a_registered_suite_has_its_own_catalogs(tmp_path):
    files = {
        "more.yaml": "commands: {go: {human_name: {key: go}}}",
        "texts/ja/LC_MESSAGES/messages.po": catalog({"go": "行く"}),
    }
    write_files(tmp_path, files)
    with cmdloom.App() as app:
        app.register(tmp_path / "more.yaml", {"go": print}, locales=tmp_path / "texts")
        assert app.commands["go"].human_name.get("ja") == "行く"

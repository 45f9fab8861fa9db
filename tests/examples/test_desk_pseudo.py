"""Under `--lang pseudo`, whatever desk shows untranslated is a name, something to type, or the writer's own."""

import errno
import os
import re
import shlex
import shutil

import pytest
from click.testing import CliRunner

import cmdloom
from support import REPOSITORY

DESK = REPOSITORY / "examples/desk/src/desk"
OS_ERRORS = "EACCES EBUSY EEXIST EFBIG EIO EISDIR ELOOP EMFILE ENAMETOOLONG ENOENT ENOSPC ENOTDIR ENOTEMPTY EROFS"


@pytest.fixture(scope="module")
def app():
    with cmdloom.App.load(DESK, plugins=False) as loaded:
        yield loaded


@pytest.fixture
def desk(app, tmp_path, monkeypatch):
    """Run a line on a book that has no English, with the headings of a terminal."""
    (tmp_path / "本").mkdir()
    (tmp_path / "本/一.md").write_text("# 灯\n\n猫と猫\n", "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DESK_BOOK", "本")
    monkeypatch.setenv("COLUMNS", "1000")
    monkeypatch.setattr("cmdloom.terminal.formats.is_terminal", lambda stream: True)

    def run(line):
        words = ["--lang", "pseudo", *shlex.split(line)]
        shown = CliRunner().invoke(app.cli, words, prog_name="desk", catch_exceptions=False).output
        assert "~]" in shown
        return shown

    return run


def english(text):
    """The words outside translated texts, less options, placeholders and the names of backups."""
    text = re.sub(r"(?<![\w-])--?[a-zA-Z][\w-]*|\b[A-Z_]+\b|\b\d[\w:+-]*|\[\]", " ", text)
    count = 1
    while count:
        text, count = re.subn(r"\[[^\[\]]*~\]|\[([^\[\]~]*)\]", lambda found: found[1] or " ", text)
    return set(re.findall("[A-Za-z]{2,}", text))


def test_help_has_only_names_and_examples(app, desk):
    for name in ["", *app.commands]:
        shown = desk(f"{name.replace('.', ' ')} --help-all")
        # An entry of a list starts with a name, and an example is shown as it is typed.
        prose = re.sub(r"(?m)^ +\$ .*(\n  [^ ].*)?|^ +[a-z][\w.\[\]-]*(?=  | \(| \.\.\.)", "", shown)
        command = app.commands.get(name)
        names = " ".join([name, *command.links, getattr(command.returns, "name", "") or ""]) if command else ""
        assert english(prose) - {"desk", *re.findall("[a-z]+", names)} == set(), name


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("list-chapters", ""),
        ("search 猫", ""),
        ("search-replace 猫 犬 --dry-run", ""),
        ("search-replace 猫 犬", ""),
        ("list-name-categories", "english japanese chinese fantasy place"),
        ("discard-changes", ""),
        ("show-changes", ""),
        ("get-chapter 二", ""),
        ("roll 零", "desk roll sides"),
        ("search", "desk search text"),
    ],
)
def test_results_questions_and_errors(desk, line, names):
    # An error is in brackets as a whole, so look for the letters that a translation would have accented.
    words = re.findall(r"(?<![\w-])[A-Z]?[a-z]+(?![\w-])", desk(line))
    assert {word for word in words if re.search("[aceinosuyz]", word.lower())} == set(names.split())


def test_every_column_has_a_heading_to_translate(app, desk):
    shapes = {name: command.returns for name, command in app.commands.items() if command.returns}
    rows = {name: shape.items or shape for name, shape in shapes.items() if (shape.items or shape).type == "object"}
    assert "list-backups" in rows
    assert [name for name, row in rows.items() if not row.fields or not all(f.label for f in row.fields)] == []
    app.execute_line("/take-backup 初稿", options={"book": "本"}).result(60)
    assert english(desk("list-backups")) == set()
    assert english(desk("config list").splitlines()[0]) == set()


@pytest.mark.parametrize("name", OS_ERRORS.split())
def test_the_operating_systems_errors(desk, monkeypatch, name):
    number = getattr(errno, name)

    def fail(*arguments, **keywords):
        raise OSError(number, os.strerror(number), "写し")

    monkeypatch.setattr(shutil, "copytree", fail)
    shown = desk("copy-sample 写し")
    assert re.search(r"写し: \[[^\]]*~\]", shown), shown

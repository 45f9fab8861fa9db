"""The fields of groups and spellings, in help of every format and in the other tools."""

import json
import shutil

import pytest
from click.testing import CliRunner

from group_project import git_fixture, git_folder_fixture  # noqa: F401

WIDE = {"COLUMNS": "100"}


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("words", "shown", "absent"),
    [
        ("", ["[COMMAND]", "Network remote, far ...", "Basics run", "Status (default)", "See the manual."], ["dump"]),
        ("", ["-C DIR", "-V, --version", "-?, --help"], ["--quiet", "--proto", "dbg"]),
        ("--lang ja", ["通信 remote, far", "説明書を参照。"], []),
        ("status --lang zh", ["分页"], ["参见手册"]),
        ("far -v", ["Aliases: far", "List (default)", "Options of remote", "Remote footer."], ["--depth"]),
        ("ls --lang ja", ["A、B、GIT_LS_LIMIT"], []),
        ("dbg", ["dump Dump"], []),
        ("far new", ["$ git remote --proto https add origin", "env: GIT_REMOTE_PROTO", "Add footer. Second part."], []),
        ("ls", ["--color[=COLOR]", "Formats --json, --csv", "--kinds KINDS...", "--param KEY ON"], ["--shy"]),
        ("ls", ["requires -0", "env: A, B, GIT_LS_LIMIT", "default: 10MB", "Use less."], ["--zero"]),
    ],
)
def test_in_a_terminal(git, words, shown, absent):
    text = squeezed(CliRunner().invoke(git.cli, [*words.split(), "--help"], prog_name="git", env=WIDE).stdout)
    assert [part for part in shown if part not in text] + [part for part in absent if part in text] == [], text


def test_the_main_command_has_the_applications_footer(cli):
    suite = "{handlers: handlers, commands: {c: {human_name: C, footer: Own.}}}"
    assert cli(suite, "def c(): pass", "{main: c, footer: Last.}")("--help").stdout.endswith("Own.\n\nLast.\n")


def test_help_does_not_point_to_an_option_that_is_removed(cli):
    suite = "{handlers: handlers, commands: {c: {human_name: C}}}"
    assert "help" not in cli(suite, "def c(): pass", "global_options: {help: false}")("").stderr


@pytest.mark.parametrize(
    ("format", "index", "page", "footer"),
    [
        ("markdown", "index.md", "remote.add.md", "--- Add footer. Second part."),
        ("html", "index.html", "remote.add.html", "<hr> <p>Add footer.</p> <p>Second part.</p>"),
        ("man", "git.1", "git-remote-add.1", r'.SH "NOTES" \&Add footer. .PP \&Second part.'),
    ],
)
def test_published(tool, git_folder, tmp_path, format, index, page, footer):
    assert tool("-C", git_folder, "docs", "--format", format, "--dir", tmp_path, "--lang", "en").code == 0
    index, page = (squeezed((tmp_path / "en" / name).read_text("utf-8")) for name in (index, page))
    for part in ("See the manual.", "Remote footer.", "Looking", "far", "List (default)"):
        assert part in index
    assert "dump" not in index
    assert footer in page
    assert "The protocol" in page


def test_extract_finds_every_text(tool, git_folder, tmp_path):
    copy = shutil.copytree(git_folder, tmp_path / "copy", ignore=shutil.ignore_patterns("locales"))
    assert tool("-C", copy, "i18n", "extract").code == 0
    text = "".join(path.read_text("utf-8") for path in copy.glob("locales/**/*.po*"))
    assert all(f'msgid "{key}"' in text for key in ("footer", "network", "proto", "pager"))


@pytest.mark.parametrize(
    ("options", "is_bad"), [("--proto https", False), ("--proto ftp", True), ("--verbose=x", True), ("--nope", True)]
)
def test_check_reads_a_groups_options_in_examples(tool, git_folder, tmp_path, options, is_bad):
    suite = shutil.copytree(git_folder, tmp_path / "copy") / "command_specs/suite.yaml"
    suite.write_text(suite.read_text("utf-8").replace("--proto https", options), "utf-8")
    done = tool("-C", tmp_path / "copy", "check")
    assert (done.code, "[bad-example]" in done.out + done.err) == (0, is_bad)


@pytest.mark.parametrize(("words", "name"), [([], "command_specs/suite.yaml"), (["app"], "app.yaml")])
def test_the_schema_accepts_the_fields(tool, git_folder, words, name):
    import jsonschema
    import yaml

    text = (git_folder / name).read_text("utf-8").replace("name: on", "name: 'on'")
    jsonschema.validate(yaml.safe_load(text), json.loads(tool("schema", *words).out))

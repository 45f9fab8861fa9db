"""What Tab offers for groups and spellings, from the program's own answer and from click's."""

import click
import pytest
from click.shell_completion import ShellComplete

import cmdloom
from group_project import git_fixture, git_folder_fixture  # noqa: F401


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("f", "far"),
        ("d", ""),
        ("dbg ", "dump"),
        ("far -v t", "twig"),
        ("--sh", "--short"),
        ("--qui", ""),
        ("remote --pr", "--proto"),
        ("remote --proto ", "ssh https"),
        ("far add a --pro=h", "--pro=https"),
        ("remote --token ", ""),
        ("far -vv twig show --depth ", "12"),
        ("far twig --tint ", "red blue"),
        ("far twig --tint red ", "show"),
        ("ls --color=n", "--color=never"),
        ("ls --color ", "here there"),
        ("ls --c", "--csv --color"),
        ("ls --s", ""),
        ("ls -0", "-0"),
        ("ls --kinds dir ", "dir link"),
        ("ls --kinds dir --yes ", "here there"),
        ("ls --tags aa,b", "aa,bb"),
        ("ls -p ", "page size"),
        ("ls -p page t", "true"),
        ("ls -p page true -p s", "size"),
        ("ls TH", "there"),
        ("run --he", "--help --help-all"),
        ("run img --he", ""),
        ("run img sh -", ""),
    ],
)
def test_tab(git_folder, monkeypatch, capsys, line, expected):
    monkeypatch.setenv("CMDLOOM_COMPLETE", "fish")
    monkeypatch.setenv("CMDLOOM_COMPLETE_LINE", f"git {line}")
    with pytest.raises(SystemExit):
        cmdloom.main(git_folder)
    rows = filter(None, capsys.readouterr().out.splitlines())
    assert [row.removeprefix("cmdloom:word ").partition("\t")[0] for row in rows] == expected.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("far --proto ", "ssh https"),
        ("far -vv twig --depth ", "12"),
        ("ls --c", "--color --csv"),
        ("ls --json ", "here there"),
        ("ls --color ", "here there"),
        ("ls --s", ""),
        ("d", ""),
    ],
)
def test_clicks_completion(git, line, expected):
    *words, prefix = f"git {line}".split(" ")
    found = ShellComplete(click.Group(commands={"git": git.cli}), {}, "host", "_").get_completions(words, prefix)
    assert [item.value for item in found] == expected.split()


def test_click_can_describe_every_command(git):
    commands = git.cli.to_info_dict(click.Context(git.cli))["commands"]
    assert [each["opts"] for each in commands["remote"]["params"]][:2] == [["--verbose", "-v"], ["--token"]]
    switches = [each for each in commands["ls"]["params"] if each["name"] == "format"]
    assert [(each["opts"], each["flag_value"]) for each in switches] == [(["--json"], "json"), (["--csv"], "csv")]

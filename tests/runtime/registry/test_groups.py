"""Options, scopes, defaults and aliases of groups, from each front end."""

import shlex

import click
import pytest
from click.testing import CliRunner

import cmdloom
from cmdloom.agents import Toolbox
from group_project import git_fixture, git_folder_fixture  # noqa: F401


def run(command, line):
    return CliRunner().invoke(command, shlex.split(line), prog_name="git", catch_exceptions=False)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("remote add a", "./ssh name=a"),
        ("remote --proto https add a", "./https name=a"),
        ("far new a --pro=https", "./https name=a"),
        ("far -v twig --depth 3 show -v", "./ssh/32"),
        ("remote", "./ssh"),
        ("remote --proto https word", "./https pattern=word"),
        ("remote -- add", "./ssh pattern=add"),
        ("--sh a", ". paths=['a'] short=True"),
        ("stash push", "own"),
        ("dbg dump", "."),
        ("run img sh --help", ". image=img words=['sh', '--help']"),
    ],
)
def test_the_command_line_a_host_and_lines_agree(git, words, expected):
    host = click.Group(commands={"git": git.cli})
    assert run(git.cli, words).stdout == run(host, f"git {words}").stdout == f"{expected}\n"
    assert git.execute_line(f"/{words}").result() == expected


@pytest.mark.parametrize(
    ("words", "code", "expected"),
    [
        ("", 0, ".\n"),
        ("-C x", 0, "x\n"),
        ("far -C x twig show", 0, "x/ssh/10\n"),
        ("-V", 0, "git 1.0"),
        ("remote -?", 0, "Manage remotes."),
        ("-h", 2, 'no option "-h"'),
        ("--quiet", 2, 'no option "--quiet"'),
        ("--proto ssh stash push", 2, 'no option "--proto"'),
        ("remote add a --proto ftp", 2, "one of ssh, https"),
        ("remote twig --depth", 2, "--depth needs a value"),
        ("remote ad a", 2, 'did you mean "add"'),
        ("dbg dumb", 2, 'did you mean "dump"'),
        ("remote --token hunter2 add fail", 1, "failed with ***"),
    ],
)
def test_the_command_line(git, words, code, expected):
    done = run(git.cli, words)
    assert (done.exit_code, expected in done.output) == (code, True), done.output


def test_a_group_is_mounted_alone(git):
    host = click.Group(commands={"r": git.cli.commands["remote"]})
    assert run(host, "r --proto https").stdout == "./https\n"
    assert "$ git r --proto https add origin" in run(host, "r add --help").stdout


def test_variables_by_prefix(git, monkeypatch):
    for name, value in {"DIR": "x", "REMOTE_PROTO": "https", "STATUS_SHORT": "1"}.items():
        monkeypatch.setenv(f"GIT_{name}", value)
    assert [run(git.cli, words).stdout for words in ("far", "far --proto ssh", "")] == [
        "x/https\n",
        "x/ssh\n",
        "x short=True\n",
    ]


@pytest.mark.parametrize(
    ("name", "keywords", "expected"),
    [
        ("remote", {}, "./ssh"),
        ("far.twig.show", {"options": {"depth": 2, "proto": "https"}}, "./https/20"),
        ("status", {"options": {"depth": 2}}, "."),
        ("remote.list", {"scope": "mine"}, "mine/ssh"),
    ],
)
def test_python_calls(git, name, keywords, expected):
    assert git.execute(name, **keywords).result() == expected


@pytest.mark.parametrize(
    ("words", "expected", "events"),
    [
        ("remote add fail", "", "open root,open remote,undo remote,undo root"),
        ("stash push", "own", "open stash,save stash"),
        ("via remote.list", "./ssh", "open root,open remote,save remote,save root"),
        ("remote via status", ".", "open root,open remote,save remote,save root"),
        ("remote --proto https via via remote.list", "./https", "open root,open remote,save remote,save root"),
        (
            "remote -v --proto https via stash.via remote.branch.show",
            "./https/11",
            "open root,open remote,open stash,save stash,save remote,save root",
        ),
    ],
)
def test_each_scope_opens_once_and_closes_in_order(git, words, expected, events):
    done = run(git.cli, words)
    seen = [line for line in done.stderr.splitlines() if not line.startswith("Error")]
    assert (done.stdout.strip(), ",".join(seen)) == (expected, events)


def test_a_flow_reaches_a_group_by_its_alias(cli):
    suite = """
    handlers: handlers
    groups: {g: {aliases: [h], options: [{name: n, default: none}]}}
    commands:
      g.step: {human_name: S, handler: step, input_keys: {}}
      g.all: {human_name: A, flow: {sequence: [g.step, h.step]}}
    """
    assert cli(suite, "def step(ctx): print(ctx.options['n'])")("h --n 1 all").stdout.split()[:2] == ["1", "1"]


def test_a_scope_gets_a_file_open(cli):
    suite = """
    handlers: handlers
    groups: {g: {scope: read, options: [{name: source, type: file}]}}
    commands: {g.c: {human_name: C, handler: show}}
    """
    handlers = "def read(source): return source.read()\ndef show(ctx): return ctx.scope"
    assert cli(suite, handlers)("g c --source -", input="text").stdout == "text\n"


def test_a_model_cannot_set_a_groups_option(git):
    box = Toolbox(git, destructive="auto", options={"proto": "https"})
    assert "proto" not in str(box.schemas("openai"))
    assert "debug.dump" not in box.commands
    assert box.call("remote__add", {"name": "a", "proto": "ssh"}).is_error
    assert box.call("remote__add", {"name": "--proto=ssh"}).text == "./https name=--proto=ssh"


@pytest.mark.parametrize(
    ("calls", "events"),
    [
        (["remote__list"] * 2, "open root,open remote,save remote,save root"),
        (["stash__push"] * 2, "open stash,checkpoint own,save stash"),
        (
            ["remote__branch__show", "ls", "remote__branch__show"],
            "open root,checkpoint .,open remote,checkpoint ./ssh,save remote,save root",
        ),
    ],
)
def test_a_round_shares_scopes_and_takes_their_checkpoints(git, capsys, calls, events):
    results = Toolbox(git, destructive="auto").run_round([(name, {}) for name in calls])
    assert not any(result.is_error for result in results)
    assert ",".join(capsys.readouterr().err.splitlines()) == events


@pytest.mark.parametrize(
    ("group", "parameter", "line", "cause"),
    [
        ("options: [{name: a, short: x}]", "{name: b, short: x}", 4, "-x"),
        ("options: [{name: a}]", "{name: b, switches: {--a: b}}", 4, "--a"),
        ("options: [{name: no_cache, type: flag}]", "{name: cache, type: flag}", 4, "--no-cache"),
        ("options: [{name: a, flags: [--top]}]", "", 2, "--top"),
        ("options: [{name: top, flags: [-t]}]", "", 2, "top"),
        ("default: cc", "", 2, '"cc"'),
        ("aliases: [\n   other]", "", 3, '"other"'),
        ("scope: absent", "", 2, '"absent"'),
    ],
)
def test_a_mistake_names_its_line(load, group, parameter, line, cause):
    command = "human_name: C, handler: f"
    suite = f"handlers: handlers\ngroups: {{g: {{{group}}}}}\ncommands:\n"
    suite += f"  g.c: {{{command}, signature: [{parameter}]}}\n  other: {{{command}}}"
    with pytest.raises(cmdloom.SpecError) as caught:
        load(suite, "def f(ctx): pass", "options: [{name: top, optional: true}]")
    (problem,) = caught.value.problems
    assert (problem.line, cause in str(caught.value).splitlines()[0]) == (line, True)


def test_spellings_that_may_be_hidden(cli):
    suite = """
    handlers: handlers
    groups: {g: {options: [{name: host, short: h}, {name: output, default: mine}]}}
    commands: {g.c: {human_name: C, handler: f, signature: [{name: top, option: true}]}}
    """
    handlers = "def f(ctx, top): return ' '.join([top, *(ctx.options[name] for name in ('top', 'host', 'output'))])"
    call = cli(suite, handlers, "options: [{name: top}]")
    assert call("--top a g -h b c --top c --output d").stdout == "c a b d\n"
    assert call("--top a --output json g -h b c --top c").stdout == '"c a b mine"\n'

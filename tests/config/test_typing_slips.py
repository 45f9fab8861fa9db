"""Slips that must neither show a secret nor change where a command runs, and keys as they are typed."""

import shlex
import tomllib

import pytest

import cmdloom
from cmdloom.loading import load_engine
from cmdloom.terminal.bar.menu import Adviser
from cmdloom.terminal.bar.secrets import for_history
from cmdloom.terminal.bar.session import Session
from support import write_files

APP = """
name: shelf
config: true
profiles: true
builtins: [config, shell, serve]
options:
  - {name: server, default: home}
"""
TOKEN = "  - {name: token, short: t, secret: true, optional: true}\n"
SUITE = """
handlers: handlers
commands:
  who: {human_name: Who, signature: []}
  find:
    human_name: Find
    signature:
      - {name: by, option: true, allowed: [day, month], default: month}
      - name: where
        type: object
        option: true
        default: {min_amount: 1, tag: any}
        fields: [{name: min_amount, type: integer}, {name: tag}]
"""
SECRET_COMMANDS = """
  login:
    human_name: Log in
    handler: who
    signature:
      - {name: user}
      - {name: password, secret: true, option: true, short: p}
      - {name: n, type: integer, default: 1}
  pick: {human_name: Pick, handler: who, signature: [{name: side, allowed: [left, right]}]}
  open:
    human_name: Open
    handler: who
    signature:
      - {name: label, optional: true}
      - {name: pin, secret: true}
      - {name: db, type: object, option: true, optional: true, fields: [{name: host}, {name: key, secret: true}]}
"""
HANDLERS = """
def who(ctx): return ctx.options["server"]
def find(by, where): return f"{where['min_amount']} {where['tag']}"
"""


OF_FILES = ("--profile", "--config")


def write(folder, has_secrets):
    suite = SUITE + SECRET_COMMANDS * has_secrets
    files = {"app.yaml": APP + TOKEN * has_secrets, "command_specs/suite.yaml": suite, "handlers.py": HANDLERS}
    return write_files(folder, files)


@pytest.fixture
def app(shelf, tmp_path):
    shelf.root = write(tmp_path / "app", has_secrets=True)
    with cmdloom.App.load(shelf.root) as shelf.app:
        yield shelf


def bar(root):
    return Session(load_engine(root)[0], {}, None)


@pytest.mark.parametrize("line", ["who", "config list", "config get profile", "config get server"])
@pytest.mark.parametrize("header", ["[profile.staging]", "[server]", "[[server]]", "[find.where.tag]"])
def test_a_misplaced_table_is_not_shown(app, header, line):
    app.write(f'{header}\ntoken = "hunter2"')
    assert "hunter2" not in app.run(line).output


def test_profile_for_profiles(app):
    app.write('[profile.staging]\ntoken = "hunter2"')
    assert 'not {...}. Hint: did you mean "profiles"' in app.run("who").stderr


@pytest.mark.parametrize(
    ("line", "sign"),
    [
        ("login bob -password hunter2", "write --password"),
        ("login -password hunter2", "write --password"),
        ("login bob -pasword hunter2", "***"),
        ("login bob hunter2", "***"),
        ("login --password= hunter2", "leave out the space"),
        ("login bob -p = hunter2", "leave out the space"),
        ("--token= hunter2 who", "leave out the space"),
        ("who --token = hunter2", "leave out the space"),
        ("-token hunter2 who", "write --token"),
        ("token=hunter2 who", "token=***"),
        ("--token my hunter2 who", "in quotes"),
        ("--token=my hunter2 who", "in quotes"),
        ("--token my hunter2 who --help", "in quotes"),
        ("config --token my hunter2 list", "in quotes"),
        ("who --token my own hunter2", "in quotes"),
        ("login bob -p my hunter2", "in quotes"),
        ("login --password my own hunter2", "in quotes"),
        ("login bob --password x --token my hunter2", "in quotes"),
        ("pick --token my hunter2", "in quotes"),
        ("--token x whoo", 'did you mean "who"'),
        ("config set token=hunter2", "token=***"),
        ("config set tokn hunter2", '"token"'),
    ],
)
def test_a_misplaced_secret_is_neither_shown_nor_stored(app, line, sign):
    done = app.run(line)
    assert (done.exit_code, sign in done.stderr, "hunter2" in done.output) == (2, True, False), done.stderr
    assert "hunter2" not in (for_history(bar(app.root), line) or "")


def test_a_line_does_not_quote_the_rest_of_a_secret(app):
    error = app.app.execute_line("/login bob --password my hunter2").exception()
    assert (type(error), error.__cause__, error.__suppress_context__) == (cmdloom.UsageError, None, True)
    assert "hunter2" not in str(error)


def test_other_values_are_still_shown_and_a_secret_may_be_empty(app):
    assert '"many"' in app.run("login bob many --password x").stderr
    assert '"many"' in app.run("--token x login bob --password x --server s many").stderr
    assert [app.run(line).stdout for line in ("--token '' who", "who --token=")] == ["home\n"] * 2


@pytest.mark.parametrize("line", ["config set token {}", "config set open.db.key {}", "open {}"])
def test_the_history_masks_a_secret(app, line):
    assert for_history(bar(app.root), line.format("hunter2")) == line.format("***")


def test_the_history_keeps_what_is_no_secret(app, tmp_path):
    assert for_history(bar(app.root), "config set find.by day") == "config set find.by day"
    plain = bar(write(tmp_path / "plain", has_secrets=False))
    for line in ("config set find.by day", "config set fnd.by day", "fnd x", "who extra"):
        assert for_history(plain, line) == line
    for line in ("serv --token hunter2", "serve --tokn hunter2"):
        assert "hunter2" not in (for_history(plain, line) or "")


@pytest.mark.parametrize("words", ["token ''", "token ' '", "token", "open.db.key ''"])
def test_an_empty_secret_is_not_saved(app, words):
    app.write('token = "old"')
    assert f"config unset {shlex.split(words)[0]}" in app.run(f"config set {words}", input="").stderr
    assert app.user.read_text() == 'token = "old"'


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{call} {option} ''"
            for call in ("who", "shell", "config set server x")
            for option in ("--profile", "--config")
        ),
        "config set profile ''",
        "serve --workspace ''",
        "serve --allow ''",
        "serve -- --profile ''",
    ],
)
def test_an_unset_variable_does_not_mean_the_default(app, line):
    app.write(before := 'profile = "staging"\n[profiles.staging]\nserver = "stage"')
    done = app.run(line, input="who\n")
    assert (done.exit_code, done.stdout, app.user.read_text()) == (2, "", before)


def test_the_profile_of_a_line(app):
    app.write('profile = "staging"\n[profiles.staging]\nserver = "stage"')
    assert app.run("shell", input="config get server --profile -\n").stdout == "home\n"
    assert "--profile -" in app.run("shell", input='config set server x --profile ""\n').stderr


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("config set ser", ["server"]),
        ("config get find.where.m", ["find.where.min-amount"]),
        ("config unset pro", ["profile"]),
        ("config set find.by ", ["day", "month"]),
        ("config set profile ", ["live"]),
        ("config set output j", ["json", "jsonl"]),
        ("config set token h", []),
    ],
)
def test_tab(app, line, offered):
    app.write('token = "hunter2"\n[profiles.live]')
    assert [each.label for each in Adviser(bar(app.root), set()).advise(line, asked=True).choices] == offered


def test_a_field_is_a_key(app):
    assert app.run("config get find.where.min-amount").stdout == "1\n"
    assert app.run("config set find.where.min_amount x").exit_code == 2
    app.run("config set find.where.min_amount 5")
    assert (app.run("find").stdout, app.run("config get find.where.min-amount").stdout) == ("5 any\n", "5\n")
    app.write("[find.where]\nmin_amount = 2  # at least\ntag = 'x'\n")
    app.run("config set find.where.min-amount 3")
    assert app.user.read_text() == "[find.where]\nmin_amount = 3  # at least\ntag = 'x'\n"
    app.run("config unset find.where.tag")
    assert tomllib.loads(app.user.read_text()) == {"find": {"where": {"min_amount": 3}}}
    app.run("config unset find.where.min-amount")
    assert app.run("find").stdout == "1 any\n"


def test_only_the_secret_field_is_masked(app):
    for words in ("host h", "key hunter2"):
        app.run(f"config set open.db.{words}")
    assert [app.run(f"config get open.db{name}").stdout for name in (".host", ".key", "")] == ["h\n", "***\n", "***\n"]

"""The shapes of everyday tools can be declared."""

import json

import pytest

SUITE = """
handlers: handlers
groups:
  pr: {description: Pull requests}
commands:
  cp:
    human_name: Copy
    handler: show
    signature:
      - {name: src, type: list, items: path}
      - {name: dest, type: path}
      - {name: recursive, type: flag, short: r}
  talk:
    human_name: Talk
    handler: show
    signature:
      - {name: verbose, type: count, short: v}
      - {name: colour, type: boolean, option: true, default: true}
      - {name: tag, type: list, option: true, optional: true, short: t}
      - {name: level, option: true, allowed: [debug, info], default: info, env: APP_LEVEL}
  exec:
    human_name: Execute
    handler: show
    signature:
      - {name: pod}
      - {name: command, type: list}
      - {name: stdin, type: flag, short: i}
      - {name: tty, type: flag, short: t}
  pr.merge:
    human_name: Merge
    handler: show
    aliases: [land]
    exclusive: [[squash, rebase]]
    signature:
      - {name: number, type: integer}
      - {name: squash, type: flag}
      - {name: rebase, type: flag}
  add:
    human_name: Add
    handler: show
    signature: [{name: a, type: integer}, {name: b, type: integer}]
  head:
    human_name: Head
    handler: show
    signature:
      - {name: lines, type: integer, short: n, option: true, default: 10}
      - {name: text, stdin: true}
  save:
    human_name: Save
    handler: show
    signature:
      - {name: output, option: true, optional: true}
      - {name: host, option: true, short: h, optional: true}
  switch:
    human_name: Switch
    handler: show
    signature: [{name: state, type: boolean}, {name: device}]
  old:
    human_name: Old
    handler: show
    deprecated: use add
    signature: []
"""
HANDLERS = "def show(ctx): return dict(ctx.arguments)"
TALK = {"verbose": 0, "colour": True, "tag": None, "level": "info"}


@pytest.fixture
def run(cli):
    return cli(SUITE, HANDLERS)


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("cp a b", {"src": ["a"], "dest": "b", "recursive": False}),
        ("cp a -r b c", {"src": ["a", "b"], "dest": "c", "recursive": True}),
        ("talk -vvv", TALK | {"verbose": 3}),
        ("talk -v --verbose --no-colour", TALK | {"verbose": 2, "colour": False}),
        ("talk -t a --tag=b -tc", TALK | {"tag": ["a", "b", "c"]}),
        ("talk --tag=--help", TALK | {"tag": ["--help"]}),
        ("exec -it web -- ls -l --help", {"pod": "web", "command": ["ls", "-l", "--help"], "stdin": True, "tty": True}),
        ("pr merge 7 --squash", {"number": 7, "squash": True, "rebase": False}),
        ("pr land 7", {"number": 7, "squash": False, "rebase": False}),
        ("pr --quiet merge --yes 7", {"number": 7, "squash": False, "rebase": False}),
        ("add -5 3", {"a": -5, "b": 3}),
        ("add --b=-1 2", {"a": 2, "b": -1}),
        ("-- add -5 3", {"a": -5, "b": 3}),
        ("head -n5 words", {"lines": 5, "text": "words"}),
        ("save --output out.txt -h db", {"output": "out.txt", "host": "db"}),
        ("switch --state --yes lamp", {"state": True, "device": "lamp"}),
    ],
)
def test_words_reach_the_handler(run, line, arguments):
    result = run(f"--output json {line}")
    assert (result.exit_code, json.loads(result.stdout)) == (0, arguments)


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("cp a", ["dest is missing", "Usage: app cp [--recursive] SRC... DEST"]),
        ("pr merge 7 --squash --rebase", ["--squash", "--rebase"]),
        ("pr marge 7", ['"pr marge"', 'did you mean "merge"?', "app pr --help"]),
        ("ad 1 2", ['did you mean "add"?']),
        ("merge 7", ["pr", "merge"]),
        ("talk --verbos", ['did you mean "--verbose"?']),
        ("talk --outpt json", ['did you mean "--output"?']),
        ("--outpt json talk", ['did you mean "--output"?']),
        ("talk --level inf", ["level", 'did you mean "info"?']),
        ("talk --output xml", ["output", "text, json, jsonl, yaml, csv", '"xml"']),
        ("talk --lang", ["--lang needs a value"]),
        ("add 1 2 3", ['too many: "3"']),
    ],
)
def test_a_wrong_call_exits_with_2_and_says_why(run, line, parts):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert [part for part in parts if part not in result.stderr] == []


def test_the_environment_fills_what_the_call_left_out(run):
    assert "level: debug" in run("talk", env={"APP_LEVEL": "debug"}).stdout
    assert "level: info" in run("talk --level info", env={"APP_LEVEL": "debug"}).stdout


def test_a_dash_reads_standard_input(run):
    assert json.loads(run("head - --output json", input="一\n二\n").stdout)["text"] == "一\n二\n"


def test_a_deprecated_command_warns_and_runs(run):
    result = run("old")
    assert (result.exit_code, result.stderr) == (0, 'Warning: "old" is deprecated: use add\n')


@pytest.mark.parametrize("line", ["", "pr"])
def test_a_bare_group_shows_its_help_as_a_usage_error(run, line):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Pull requests" in result.stderr


@pytest.fixture
def grep(cli):
    suite = """
    handlers: handlers
    commands:
      grep:
        human_name: Search
        signature: [{name: pattern}, {name: text, stdin: true}]
    """
    handlers = """
    def grep(ctx, pattern, text):
        found = [line for line in text.splitlines() if pattern in line]
        ctx.set_exit_code(0 if found else 1)
        return found
    """
    return cli(suite, handlers, "main: grep")


def test_a_main_command_needs_no_name(grep):
    assert grep("grep -", input="egrep\nawk\n").stdout == "egrep\n"
    assert "Usage: app PATTERN TEXT" in grep("--help").stdout
    assert "Usage: app PATTERN TEXT" in grep("").stderr


def test_grep_exits_with_1_in_silence(grep):
    result = grep("sed -", input="awk\n")
    assert (result.exit_code, result.output) == (1, "")


def test_application_options_open_the_scope_and_close_it(cli):
    app = """
    version: 1.10
    name: shelf
    options: [{name: book, short: b, default: none}, {name: quiet, type: integer, default: 3}]
    scope: handlers:opened
    """
    handlers = """
    from contextlib import contextmanager

    @contextmanager
    def opened(book):
        print("open")
        yield book.upper()
        print("close")

    def title(ctx): return f"{ctx.scope} {ctx.options['quiet']}"
    def idle(): return "idle"
    """
    run = cli("{handlers: handlers, commands: {title: {human_name: T}, idle: {human_name: I}}}", handlers, app)
    assert run("--book a title").stdout == "open\nclose\nA 3\n"
    assert run("title -b b --quiet 4").stdout == "open\nclose\nB 4\n"
    assert run("idle").stdout == "idle\n"
    assert run("--version").stdout == "shelf 1.10\n"

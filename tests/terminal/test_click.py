"""`app.cli` among plain click objects."""

import click
import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner

SUITE = """
handlers: handlers
commands:
  math.add:
    human_name: Add
    handler: add
    description: Add two numbers.
    signature:
      - {name: a, type: integer}
      - {name: b, type: integer}
      - {name: base, option: true, allowed: [dec, hex], default: dec, description: The base}
  secret: {human_name: Secret, hidden: true, handler: add, signature: [{name: a}, {name: b}, {name: base}]}
"""


@pytest.fixture
def app(load):
    return load(SUITE, "def add(a, b, base): return a + b", "name: calc")


def invoke(command, line):
    return CliRunner().invoke(command, line.split(), prog_name="host", catch_exceptions=False)


@pytest.mark.parametrize(
    ("path", "prefix"),
    [([], "part math add"), (["math"], "part add"), (["math", "add"], "part")],
)
def test_any_part_can_be_mounted(app, path, prefix):
    part = app.cli
    for word in path:
        part = part.commands[word]
    host = click.Group("host", {"part": part})
    assert invoke(host, f"{prefix} -5 3").stdout == "-2\n"
    assert f"Usage: host {prefix} [--base BASE] A B" in invoke(host, f"{prefix} --help").stdout
    wrong = invoke(host, f"{prefix} 1 x --lang ja")
    assert wrong.exit_code == 2
    assert f"使い方：host {prefix} " in wrong.stderr
    assert "part" in invoke(host, "--help").stdout


def test_plain_click_commands_stand_beside_declared_ones(app):
    @app.cli.command(help="Say hello.")
    @click.option("--name", default="you")
    def hello(name):
        click.echo(f"hello {name}")

    assert invoke(app.cli, "hello --name me").stdout == "hello me\n"
    assert invoke(app.cli, "math add 1 2").stdout == "3\n"
    assert "Say hello." in invoke(app.cli, "--help").stdout
    with pytest.raises(ValueError, match="math"):
        app.cli.add_command(hello, "math")


def test_commands_describe_themselves_to_click(app):
    assert isinstance(app.cli, click.Group)
    with click.Context(app.cli) as ctx:
        described = ctx.to_info_dict()["command"]["commands"]
    add = described["math"]["commands"]["add"]
    assert list(described) == ["math"]
    assert add["help"] == "Add two numbers."
    assert [(p["name"], p["param_type_name"], p["required"]) for p in add["params"][:3]] == [
        ("a", "argument", True),
        ("b", "argument", True),
        ("base", "option", False),
    ]


@pytest.mark.parametrize(
    ("words", "prefix", "expected"),
    [([], "", ["math"]), (["math"], "a", ["add"]), (["math", "add", "--base"], "h", ["hex"])],
)
def test_click_completes_them(app, words, prefix, expected):
    found = ShellComplete(app.cli, {}, "calc", "_CALC_COMPLETE").get_completions(words, prefix)
    assert [item.value for item in found] == expected


def test_the_group_follows_register_and_unregister(app, tmp_path):
    (tmp_path / "more.yaml").write_text("commands: {ping: {human_name: Ping}}")
    cli = app.cli
    suite = app.register(tmp_path / "more.yaml", handlers={"ping": lambda: "pong"})
    assert invoke(cli, "ping").stdout == "pong\n"
    app.unregister(suite)
    assert invoke(cli, "ping").exit_code == 2


def test_a_plain_command_stays_in_the_subgroup_it_was_added_to(app):
    app.cli.commands["math"].add_command(click.Command("pi", callback=lambda: click.echo("3.14"), help="Show pi."))
    assert invoke(app.cli, "math pi").stdout == "3.14\n"
    assert invoke(app.cli, "math add 1 2").stdout == "3\n"
    assert "Show pi." in invoke(app.cli, "math --help").stdout
    assert "Show pi." not in invoke(app.cli, "--help").stdout
    assert invoke(app.cli, "pi").exit_code == 2


MOVED = """
handlers: handlers
commands:
  where: {human_name: Say where, signature: [{name: tag, optional: true, complete: tags}]}
  tag.later: {human_name: Say later, handler: where, async: true, signature: []}
"""
MOVED_HANDLERS = """
def where(ctx): return ctx.scope
def tags(ctx, prefix): return [ctx.options["file"]]
def opened(file): return f"own {file}"
"""
OWN_SCOPE = "options: [{name: file, default: mine}]\nscope: handlers:opened"


def half_moved(app):
    @click.group()
    @click.option("--file", default="usual", envvar="HOST_FILE")
    @click.pass_context
    def host(ctx, file):
        ctx.obj = f"click's {file}"

    tag = click.Group("tag", [click.Command("old", help="Not moved.")])
    tag.add_command(app.cli.commands["tag"].commands["later"])
    host.add_command(tag)
    host.add_command(app.cli.commands["where"])
    return host


@pytest.mark.parametrize(
    ("manifest", "line", "expected"),
    [
        (None, "where", "click's usual"),
        (None, "--file a where", "click's a"),
        (None, "--file a tag later", "click's a"),
        (OWN_SCOPE, "where", "own mine"),
        (OWN_SCOPE, "--file a tag later", "own a"),
        (OWN_SCOPE, "--file a where --file b", "own b"),
    ],
)
def test_a_moved_command_reaches_what_the_group_was_given(load, manifest, line, expected):
    assert invoke(half_moved(load(MOVED, MOVED_HANDLERS, manifest)), line).stdout == f"{expected}\n"


def test_completion_sees_the_groups_options(load):
    host = half_moved(load(MOVED, MOVED_HANDLERS, OWN_SCOPE))
    found = ShellComplete(host, {}, "host", "_HOST_COMPLETE").get_completions(["--file", "a", "where"], "")
    assert [item.value for item in found] == ["a"]


def test_help_lists_old_and_moved_commands_together(load):
    shown = invoke(half_moved(load(MOVED, MOVED_HANDLERS)), "tag --help").stdout
    assert shown.endswith("  later  Say later\n  old    Not moved.\n")


@pytest.mark.parametrize(
    ("raised", "code", "said"),
    [
        ("click.ClickException('no luck')", 1, "Error: no luck\n"),
        ("click.BadParameter(key, param_hint='KEY')", 2, "Error: Invalid value for KEY: ***\n"),
        ("click.exceptions.Exit(4)", 4, ""),
        ("click.exceptions.Exit()", 0, ""),
        ("click.Abort()", 1, "Error: Stopped.\n"),
        ("cmdloom.CommandError('mine', 5) from click.Abort()", 5, "Error: mine\n"),
    ],
)
def test_clicks_exceptions_keep_their_meaning(load, raised, code, said):
    suite = "handlers: handlers\ncommands: {fail: {human_name: Fail, signature: [{name: key, secret: true}]}}"
    result = invoke(load(suite, f"import click, cmdloom\ndef fail(key): raise {raised}").cli, "fail hunter2")
    assert (result.exit_code, result.stdout, result.stderr) == (code, "", said)

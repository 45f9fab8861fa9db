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

"""An import compares the specs with the original's own help, and hands back what they can't vouch for."""

import json
import os
import sys

import pytest

from support import TOOL_COMMAND, main_command, process, write_files

SHOP = (
    """
import os, sys, click

class Hand(click.Command):
    "Parses an option by itself, and adds it to its help."
    def format_epilog(self, ctx, formatter):
        with formatter.section("More options"):
            formatter.write_dl([("--by-hand N", "Only in the help.")])

class Sections(click.Group):
    def format_commands(self, ctx, formatter):
        for title, names in (("Daily", ["sell", "odd"]), ("Rare", sorted(set(self.commands) - {"sell", "odd"}))):
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].get_short_help_str()) for name in names])

class Found(click.Group):
    def list_commands(self, ctx):
        return ["one", *os.environ.get("SHOP_MORE", "").split()]
    def get_command(self, ctx, name):
        return click.Command(name)

@click.group(cls=Sections)
def cli(): "The shop."

def customers(ctx, param, begun):
    return [name for name in (f"{ctx.params['stage']}-ann", "bo") if name.startswith(begun)]

@cli.command()
@click.option("--stage", default="staging")
@click.option("--customer", shell_complete=customers)
@click.argument("note", required=False)
def sell(stage, customer, note):
    """
    + '"""'
    + """Sell.

    \\b
    --like this, in a text
    """
    + '"""'
    + """
    print(stage)

@cli.command(cls=Hand)
@click.option("--kind", type=click.Choice(["round", "square"]))
def odd(kind): pass

@cli.command()
def completion(): print("the original's")

@cli.group(invoke_without_command=True)
@click.pass_context
def shows(ctx):
    if not ctx.invoked_subcommand:
        click.echo(ctx.get_help())

@cli.group(invoke_without_command=True)
def works():
    open("worked", "w").close()

@cli.group(invoke_without_command=True)
@click.pass_context
def depends(ctx):
    if not ctx.invoked_subcommand:
        click.echo("at work" if os.environ.get("SHOP_BUSY") else ctx.get_help())

@cli.group()
@click.option("--key", required=True)
def locked(key): pass

for group in (shows, works, depends, locked):
    group.add_command(click.Command("inner", params=[click.Option(["--deep"])]))
cli.add_command(Found("found"))
"""
)


def import_program(folder, text, source="shop:cli"):
    write_files(folder, {"shop.py": text})
    return process([*TOOL_COMMAND, "import", source, "--dir", "new", "--output", "json"], cwd=folder)


def run(folder, *words, **env):
    return process([*main_command(folder / "new/src/new"), *words], cwd=folder, env=env)


def tab(folder, line, **env):
    done = run(folder, "--help", CMDLOOM_COMPLETE="fish", CMDLOOM_COMPLETE_LINE=f"shop {line}", **env)
    return [line.removeprefix("cmdloom:word ").partition("\t")[0] for line in done.stdout.splitlines() if line]


def unverified(done):
    assert done.returncode == 0, done.stderr
    entries = json.loads(done.stdout)["approximated"]
    return {each["command"]: each["missing"] for each in entries if each["reason"] == "unverified"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "report.json").write_text(json.dumps(unverified(import_program(folder, SHOP))))
    return folder


def test_what_only_the_help_shows_is_handed_back(shop):
    assert json.loads((shop / "report.json").read_text()) == {"odd": ["--by-hand"], "found": []}
    assert not (shop / "worked").exists()
    assert "--by-hand N" in run(shop, "odd", "--help-all", "--lang", "ja").stdout
    assert "two" in run(shop, "found", "--help", SHOP_MORE="two").stdout
    assert "使い方" in run(shop, "sell", "--help", "--lang", "ja").stdout
    assert (tab(shop, "odd --kind r"), tab(shop, "found t", SHOP_MORE="two")) == (["round"], ["two"])


def test_help_keeps_the_originals_headings(shop):
    words = run(shop, "--help", "--lang", "ja").stdout.replace(":", " ").split()
    assert words[words.index("Daily") + 1] in ("odd", "sell") and words[words.index("Rare") + 1] == "completion"


def test_tab_asks_the_original_or_offers_files(shop):
    assert tab(shop, "sell --stage x --customer ") == ["x-ann", "bo"]
    assert tab(shop, "sell --customer=b") == ["--customer=bo"]
    assert tab(shop, "sell sho") == tab(shop, "sell --customer sho") == ["shop.py"]


def test_the_script_is_printed_beside_a_completion_command(shop):
    assert run(shop, "completion").stdout == "the original's\n"
    assert "complete -F _cmdloom_complete" in run(shop, CMDLOOM_COMPLETE="bash").stdout


def test_a_script_of_clicks_still_completes(shop):
    done = run(shop, _SHOP_COMPLETE="bash_complete", COMP_WORDS="shop se", COMP_CWORD="1")
    assert done.stdout == "plain,sell\n"


def test_a_group_with_no_command_shows_our_help_only_in_place_of_its_own(shop, tmp_path):
    root, shows = run(shop, "--lang", "ja"), run(shop, "shows", "--lang", "ja")
    assert (root.returncode, "使い方" in root.stderr, shows.returncode, "使い方" in shows.stdout) == (2, True, 0, True)
    assert run(shop, "depends", SHOP_BUSY="1").stdout == "at work\n"
    assert process([*main_command(shop / "new/src/new"), "works"], cwd=tmp_path).stdout == ""
    assert (tmp_path / "worked").exists()


def test_an_unverified_command_is_not_moved_unawares(project, tool):
    code, _, error = tool("-C", project("commands: {go: {human_name: G, unverified: true}}"), "run", "go")
    assert (code, "may lack options" in error) == (3, True)


ARGPARSE = """
import argparse, sys
def main():
    parser = argparse.ArgumentParser(prog="shop")
    commands = parser.add_subparsers(dest="command", metavar="ACTION", title="What to do")
    for name in ("sell", "db:reset"):
        commands.add_parser(name, help="Does it.").add_argument("--who").completer = lambda **_: ["ann"]
    commands.add_parser("bare", add_help=False)
    arguments, _ = parser.parse_known_args()
    if arguments.command is None:
        return parser.print_help() or 1
    open(arguments.command, "w")
"""


def test_a_command_that_cant_be_declared_leaves_its_group_unverified(tmp_path):
    assert unverified(import_program(tmp_path, ARGPARSE, "shop:main")) == {"": ["db:reset"]}
    assert "db:reset" in run(tmp_path, "--help").stdout


def test_a_program_that_prints_its_help_itself_keeps_its_exit_code(tmp_path):
    assert unverified(import_program(tmp_path, ARGPARSE.replace("db:", ""), "shop:main")) == {}
    done = run(tmp_path, "--lang", "ja")
    assert (done.returncode, "使い方" in done.stderr) == (1, True)


SMALL = """
import argparse, sys
def main():
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--cd")
    parser.parse_known_args()
"""


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (SMALL + "    print('Options:\\n  --cd DIR\\n  -n, --dry  No change.')", "has these: -n, --dry"),
        (
            SMALL + "    print('--cd DIR\\n\\nSubcommands:\\n\\n[core]\\n    check\\n    serve')",
            "has these: check, serve",
        ),
        (SMALL + "    print('使い方: 何でも')", "argparse parser that was found in shop."),
        (
            SMALL + "    import optparse; p = optparse.OptionParser(); p.add_option('--cd'); p.parse_args()",
            "from optparse",
        ),
        ("import optparse\ndef main(): optparse.OptionParser().parse_args()", "reads its arguments with optparse"),
    ],
)
def test_a_parser_that_is_not_behind_the_help_is_refused(tmp_path, text, said):
    done = import_program(tmp_path, text, "shop:main")
    assert (done.returncode, said in done.stderr, (tmp_path / "new").exists()) == (1, True, False), done.stderr


def test_a_changed_original_answers_until_it_is_imported_again(tmp_path):
    def state():
        pages = {"使い方" in run(tmp_path, "sell", "--help", "--lang", "ja").stdout for _ in range(2)}
        checks = (
            process([*TOOL_COMMAND, *words], cwd=tmp_path / "new") for words in (["check"], ["import", "--check"])
        )
        return pages, [done.returncode for done in checks]

    import_program(tmp_path, SHOP)
    assert "使い方" in run(tmp_path, "sell", "--help", "--lang", "ja").stdout
    module = (tmp_path / "new/src/new/shop.py").resolve()  # On Windows it may be a copy.
    write_files(module.parent, {"shop.py": f"{SHOP}\ndef unrelated(): pass"})
    assert state() == ({True}, [0, 0])
    write_files(module.parent, {"shop.py": SHOP.replace('"staging")', '"production")\n@click.option("--fresh")')})
    assert (state(), tab(tmp_path, "sell --fr")) == (({False}, [3, 1]), ["--fresh"])
    call = "import cmdloom.agents as a, cmdloom as c\n"
    call += "print(a.Toolbox(c.App.load('new/src/new'), 'sell', destructive='auto').call('sell').text)"
    assert "changed since the import" in process([sys.executable, "-c", call], cwd=tmp_path).stdout
    assert process([*TOOL_COMMAND, "import"], cwd=tmp_path / "new").returncode == 0
    assert "使い方" in run(tmp_path, "sell", "--help", "--lang", "ja").stdout


WITH_PLUGINS = """
import click
from importlib.metadata import entry_points
cli = click.Group(commands=[click.Command("own"), *(each.load() for each in entry_points(group="shop.plugins"))])
"""


def test_a_plugin_that_is_installed_later_is_shown(tmp_path):
    (site := tmp_path / "site").mkdir()
    assert unverified(import_program(tmp_path, WITH_PLUGINS)) == {}
    assert (
        "使い方"
        in run(
            tmp_path, "--help", "--lang", "ja", PYTHONPATH=f"{site}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"
        ).stdout
    )
    files = {"later.py": "import click; command = click.Command('later')", "later-1.dist-info/METADATA": "Name: later"}
    write_files(site, files | {"later-1.dist-info/entry_points.txt": "[shop.plugins]\nlater = later:command"})
    assert (
        "later"
        in run(
            tmp_path, "--help", "--lang", "ja", PYTHONPATH=f"{site}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"
        ).stdout
    )


def test_an_example_in_an_arguments_help_is_no_argument(tool, tmp_path, monkeypatch):
    program = """
        import argparse
        class Formatter(argparse.HelpFormatter):
            def format_help(self):
                return super().format_help().replace("ITEMS", "\\n\\n      name=value  other:=1\\n")
        main = argparse.ArgumentParser(formatter_class=Formatter)
        main.add_argument("item", help="ITEMS")
    """
    monkeypatch.chdir(write_files(tmp_path, {"send.py": program}))
    code, out, err = tool("import", "send:main", "--dir", "new", "--output", "json")
    assert (code, "unverified" in out) == (0, False), err

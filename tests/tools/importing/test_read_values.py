"""What a program reads from the environment, a file or another process is never imported."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import cmdloom
from support import write_files

PASSWORD, PORT = "zqxhunter", "54917"
URL = f"postgres://admin:{PASSWORD}@db.example:{PORT}/shop"
START = """
import argparse, base64, configparser, json, os, sqlite3, subprocess, sys, tomllib
from gettext import gettext as _
from pathlib import Path
from urllib.parse import urlsplit
here, url = Path(__file__).resolve().parent, "postgres://localhost:1/none"
LIMIT = 21
{reads}
password, port = urlsplit(url).password or "guest", urlsplit(url).port
"""
OPTIONAL = {
    "variable": 'url = os.getenv("SHOP_URL", url)',
    "dotenv": """
if (here / ".env").is_file():
    os.environ.update(line.split("=") for line in (here / ".env").read_text().split())
url = os.getenv("DATABASE_URL", url)""",
    "ini": 'ini = configparser.ConfigParser(); ini.read(here / "a.ini"); url = ini.get("db", "url", fallback=url)',
}
NEEDED = {
    "required variable": 'url = os.environ["SHOP_URL"]',
    "json": 'url = json.loads((here / "a.json").read_bytes())["url"]',
    "toml": 'url = tomllib.loads((here / "a.toml").read_text())["url"]',
    "python text": 'exec((here / "a.toml").read_text())',
    "sqlite": 'url = sqlite3.connect(here / "a.db").execute("select url from settings").fetchone()[0]',
    "process": """url = subprocess.check_output([sys.executable, "-c", "print(input())"],
        input=os.getenv("SHOP_URL", url), text=True).strip()""",
}
PARSERS = {
    "argparse": """
def main():
    parser = argparse.ArgumentParser(description=_("Run the shop."), epilog=f"It connects to {url} at once.")
    parser.add_argument("--where", default=url, metavar=password.upper(), help="The address, usually %(default)s.")
    parser.add_argument("--door", type=int, default=port, choices=range(port + 1))
    parser.add_argument("--who", choices=["nobody", password], nargs="?", const=password)
    parser.add_argument("--mine", action="store_const", const=base64.b16encode(password.encode()).decode())
    parser.add_argument("--size", type=int, default=12, help=_("The size of the db pool."))
    parser.add_argument("--color", choices=["red", "green"], default="red")
    parser.add_argument("--most", type=int, default=LIMIT * 2, help=f"At most {LIMIT * 3}.")
    print(parser.parse_args().where)
""",
    "click": """
import click
@click.command(help=_("Run the shop."), epilog=f"It connects to {url} at once.")
@click.option("--where", default=url, metavar=password.upper(), show_default=url, help=f"Usually {password}.")
@click.option("--door", type=click.IntRange(0, port), default=port)
@click.option("--who", type=click.Choice(["nobody", password]), prompt=f"Not {password}", default="nobody")
@click.option("--mine", flag_value=base64.b16encode(password.encode()).decode())
@click.option("--size", default=12, help=_("The size of the db pool."))
@click.option("--color", type=click.Choice(["red", "green"]), default="red")
@click.option("--most", default=LIMIT * 2, help=f"At most {LIMIT * 3}.")
def main(where, **others):
    print(where)
""",
    "typer": """
import typer
main = typer.Typer(add_completion=False)
@main.command(epilog=f"It connects to {url} at once.")
def run(
    where: str = typer.Option(url, help=f"Usually {password}.", rich_help_panel=password),
    door: int = port,
    size: int = typer.Option(12, help=_("The size of the db pool.")),
    color: str = "red",
    most: int = typer.Option(LIMIT * 2, help=f"At most {LIMIT * 3}."),
):
    "Run the shop."
    print(where)
""",
    "functions": """
def run(where: str = url, door: int = port, size: int = 12, color: str = "red", most: int = LIMIT * 2):
    '''Run the shop.

    :param size: The size of the db pool.
    :param most: At most 63.
    '''
    return where
""",
}


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Writes a program among its data files."""
    files = {".env": f"DATABASE_URL={URL}", "a.ini": f"[db]\nurl = {URL}", "a.toml": f"url = '{URL}'"}
    monkeypatch.chdir(write_files(tmp_path, files | {"a.json": json.dumps({"url": URL})}))
    monkeypatch.setenv("SHOP_URL", URL)
    with closing(sqlite3.connect("a.db")) as database:
        database.executescript(f"create table settings (url); insert into settings values ('{URL}')")
    return lambda reads, parser: Path("prog.py").write_text(START.format(reads=reads) + parser)


def leaks(*texts):
    written = [path.read_text("utf-8") for path in Path("new").rglob("*") if path.suffix in (".yaml", ".json")]
    text = "".join([*written, *texts]).lower()
    return [word for word in (PASSWORD, PASSWORD.encode().hex(), PORT, "db.example") if word in text]


@pytest.mark.parametrize(
    ("reads", "parser"),
    [
        *((reads, "argparse") for reads in OPTIONAL | NEEDED),
        *((reads, parser) for reads in ("dotenv", "json") for parser in ("click", "typer", "functions")),
    ],
)
def test_only_what_the_code_says_is_written(tool, program, reads, parser):
    program((OPTIONAL | NEEDED)[reads], PARSERS[parser])
    source = "prog" if parser == "functions" else "prog:main"
    code, out, err = tool("import", source, "--dir", "new", "--output", "json")
    assert (code, leaks(out, err)) == (0, []), err
    reasons = {(each["parameter"], each["reason"]) for each in json.loads(out)["approximated"]}
    is_dropped = parser == "functions" and reads in NEEDED  # A function keeps a default that has a password.
    assert {("where", "unsupported" if is_dropped else "machine"), ("door", "machine")} <= reasons
    if os.name == "nt" and "here" in (OPTIONAL | NEEDED)[reads]:
        pytest.skip("only through a symbolic link does a module find the files beside it")
    with cmdloom.App.load("new/src/new") as app:
        (command,) = (command for name, command in app.commands.items() if name != "completion")
        found = {parameter.name: parameter for parameter in command.signature}
        used = app.execute(command.name, {"who": "nobody"} if "who" in found else {}).result(60).strip()
    assert used == ("postgres://localhost:1/none" if reads in OPTIONAL and parser != "functions" else URL)
    assert (str(command.human_name), str(found["size"].description)) == ("Run the shop", "The size of the db pool.")
    assert (found["size"].default, found["color"].default) == (12, "red")
    assert (found["most"].default, str(found["most"].description)) == (42, "At most 63.")
    assert tool("-C", "new", "import", "--check").code == 0


def test_a_read_value_is_left_out_even_if_the_code_has_it_too(tool, program):
    Path("a.json").write_text('{"color": "green", "loud": true}')
    parser = """
main = argparse.ArgumentParser()
main.add_argument("--color", choices=["red", "green"], default=data["color"])
main.add_argument("--loud", action=argparse.BooleanOptionalAction, default=data["loud"])
"""
    program('data = json.loads((here / "a.json").read_text())', parser)
    assert tool("import", "prog:main", "--dir", "new").code == 0
    signature = cmdloom.App.load("new/src/new").commands["prog"].signature
    assert [(p.allowed, p.default) for p in signature] == [(("red", "green"), None), (None, None)]


@pytest.mark.parametrize("reads", [OPTIONAL["dotenv"], NEEDED["json"]], ids=["optional", "needed"])
def test_a_name_that_was_read_is_left_out(tool, program, reads):
    parser = """
main = argparse.ArgumentParser()
commands = main.add_subparsers()
commands.add_parser(password)
commands.add_parser("show")
commands.add_parser("list", aliases=[f"list-{password}"]).add_argument(f"--{password}", type=str.lower)
"""
    program(reads, parser)
    code, out, err = tool("import", "prog:main", "--dir", "new")
    assert (code, leaks(out, err), "or a file" in out) == (0, [], True), err
    assert "list" in cmdloom.App.load("new/src/new").commands


def test_a_program_does_not_replace_a_file_that_is_hidden_from_it(tool, program):
    program('if not (here / "a.json").exists(): (here / "a.json").write_text("{}")', PARSERS["argparse"])
    assert (tool("import", "prog:main", "--dir", "new").code, URL in Path("a.json").read_text()) == (0, True)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("is_moved", [False, True])
def test_importing_again_drops_a_value_that_an_earlier_release_wrote(tool, program, is_moved):
    program(f"url = {URL!r}", PARSERS["click"])  # This gives the files that 0.2 wrote for the program below.
    assert (tool("import", "prog:main", "--dir", "new").code, len(leaks())) == (0, 4)
    if is_moved:
        suite = Path("new/src/new/command_specs/main.yaml")
        suite.write_text(suite.read_text().replace("    wrapped: true\n", ""))
    program(OPTIONAL["dotenv"], PARSERS["click"])
    assert tool("-C", "new", "import", "--check").code == 1
    assert (tool("-C", "new", "import").code, leaks()) == (0, [])

import json
import os
import shlex
from pathlib import Path

import pytest

from support import TOOL_COMMAND, catalog, main_command, process, write_files

SUITE = """
handlers: handlers
enums: {colour: [red, green]}
groups: {book: {description: About the book}}
commands:
  paint:
    human_name: {key: paint}
    aliases: [dye]
    handler: show
    exclusive: [[wet, dry]]
    signature:
      - {name: colour, type: colour, optional: true}
      - {name: finish, option: true, short: f, allowed: [matt, gloss], optional: true, description: {key: finish}}
      - {name: wet, type: flag}
      - {name: dry, type: flag}
      - {name: key, option: true, secret: true, optional: true, complete: "choices:odd"}
  pack: {human_name: Pack, handler: show, signature: [{name: output, option: true, allowed: [zip]}]}
  private: {human_name: Private, hidden: true, aliases: [psst], handler: show}
  vault.open: {human_name: Open, hidden: true, handler: show}
  book.title: {human_name: Title, handler: show}
  book.list: {human_name: List, aliases: [ls], handler: show}
  read: {human_name: Read, handler: show, signature: [{name: value, type: path}]}
  enter: {human_name: Enter, handler: show, signature: [{name: value, type: path, exists: directory}]}
  kind.tune:
    human_name: Tune
    handler: show
    signature:
      - {name: value, type: list, items: colour, separator: ",", option: true, optional: true}
  kind.size:
    human_name: Size
    handler: show
    signature: [{name: value, allowed: [Large, Tiny], ignore_case: true, option: true}]
  kind.set:
    human_name: Set
    handler: show
    signature: [{name: value, type: mapping, items: colour, option: true}]
  kind.map:
    human_name: Map
    handler: show
    signature: [{name: value, type: mapping, items: path, option: true}]
  kind.many:
    human_name: Many
    handler: show
    signature: [{name: value, type: list, items: path, separator: ",", option: true}]
  kind.mix:
    human_name: Mix
    handler: show
    signature: [{name: value, type: list, items: colour, flags: [--with, -w], greedy: true}]
  kind.shade:
    human_name: Shade
    handler: show
    signature: [{name: value, type: colour, switches: {--grass: green}}]
  kind.build:
    human_name: Build
    handler: show_all
    signature:
      - {name: verbose, type: flag, short: v}
      - {name: src, type: path, option: true, short: I, optional: true}
      - {name: to, option: true, short: t, optional: true, complete: "choices:places"}
      - {name: each, type: list, separator: ",", option: true, short: e, optional: true, complete: "choices:places"}
      - {name: define, type: mapping, items: path, separator: ",", option: true, short: D, optional: true}
      - {name: pair, type: tuple, fields: [{name: a, type: colour}, {name: b}], option: true, short: p, optional: true}
  say: {human_name: Say, handler: show, signature: [{name: value, complete: "choices:odd"}]}
  recite: {human_name: Recite, handler: show, signature: [{name: value, type: list, complete: "choices:odd"}]}
  noisy: {human_name: Noisy, handler: show, signature: [{name: value, complete: "choices:noisy"}]}
  fail: {human_name: Fail, handler: show, signature: [{name: value, complete: "choices:fail"}]}
  get:
    human_name: Get
    handler: show
    signature: [{name: part}, {name: value, complete: "choices:seen"}]
"""
HANDLERS = """
import json, os

def show(ctx):
    with open(os.environ["CALLS"], "a") as calls:
        print(json.dumps(str(ctx.get("value"))), file=calls)

def show_all(ctx):
    values = [each for each in ctx.arguments.values() if each]
    with open(os.environ["CALLS"], "a") as calls:
        print(json.dumps(json.dumps(values, default=str, ensure_ascii=False)), file=calls)

def scope(shelf):
    return f"shelf-{shelf}"
"""
CHOICES = """
import json, os, sys, warnings

def odd(prefix):
    return [(value, "It's: $(odd)") for value in json.loads(os.environ["VALUES"])]

def places(prefix):
    return ["zone=east"] if "=" in prefix else [("bucket/", "A bucket"), "zone=", "host:", "my bucket/", "whole"]

def noisy(prefix):
    print("NOISE")
    print("NOISE", file=sys.stderr)
    os.system("printf NOISE; printf NOISE >&2")
    warnings.showwarning("NOISE", UserWarning, "choices.py", 1)
    return ["calm"]

def fail(prefix):
    raise RuntimeError("NOISE")

def seen(prefix, ctx):
    return {f"{ctx.scope}.{ctx.get('part')}.{ctx.language}": "Seen"}
"""
SHOP = """
import json, os, click

def record(*values):
    with open(os.environ["CALLS"], "a") as calls:
        print(json.dumps(json.dumps([each for each in values if each])), file=calls)

class Hand(click.Command):
    def format_epilog(self, ctx, formatter):
        with formatter.section("More options"):
            formatter.write_dl([("--by-hand N", "Only in the help.")])

def customers(ctx, param, begun):
    return [name for name in (f"at {ctx.params['stage']}", "bo", "club/") if name.startswith(begun)]

@click.group()
def cli(): pass

@cli.command()
@click.option("--stage")
@click.option("-c", "--customer", shell_complete=customers)
@click.argument("note", required=False)
def sell(stage, customer, note): record(customer, note)

@cli.command(cls=Hand)
@click.option("--kind", type=click.Choice(["round", "square"]))
@click.argument("note", required=False)
def odd(kind, note): record(kind, note)

@cli.command()
def completion(): pass
"""
APP = """
name: demo
builtins: [completion]
scope: handlers:scope
options: [{name: shelf, short: s, optional: true, allowed: [top, low]}]
"""


@pytest.fixture
def demo(project, tmp_path, monkeypatch):
    """A project, and a current folder with files to complete."""
    files = {
        "choices.py": CHOICES,
        "locales/en/LC_MESSAGES/messages.po": catalog({"paint": "Paint it", "finish": "The finish"}),
        "locales/ja/LC_MESSAGES/messages.po": catalog({"paint": "色を塗る", "finish": "仕上げ"}),
    }
    root = project(SUITE, HANDLERS, APP, files)
    names = ["my notes/第一章 $1.md", "memo:a=b.txt", ".hidden", "-rf"]
    monkeypatch.chdir(write_files(tmp_path / "home", dict.fromkeys(names, "")))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VALUES", json.dumps(["one", "-two", "line\nbreak"]))
    return root


@pytest.fixture
def parts_of_words(demo):
    """Keys, and the values that the handler then gets. What is typed after a Tab shows whether a space was added."""
    pwd = pytest.importorskip("pwd")
    home, user = write_files(Path.cwd(), {"lib/a.h": ""}), pwd.getpwuid(os.getuid())
    down = os.path.relpath(home.resolve(), os.path.realpath(user.pw_dir))
    cases = {
        "--to b\tx": ["bucket/x"],
        "--to z\tx": ["zone=x"],
        "-tm\tx": ["my bucket/x"],
        "-Imy\tx": ["my notes/x"],
        "--to=h\tx": ["host:x"],
        "-tz\te\t": ["zone=east"],
        "--each whole,b\tx": [["whole", "bucket/x"]],
        "-Ili\tx": ["lib/x"],
        "-vIli\t\t": [True, "lib/a.h"],
        "-I./li\tx": ["lib/x"],
        "-Ilib/a.\t": ["lib/a.h"],
        "--src '~/lib/a\t": [f"{home}/lib/a.h"],
        "--src=~roo\tx": [os.path.expanduser("~root/x")],
        "-Dk=li\tx": [{"k": "lib/x"}],
        "--src=~/li\t\t": [f"{home}/lib/a.h"],
        "-I~/li\tx": [f"{home}/lib/x"],
        "--define=j=~/a,k=~/li\tx": [{"j": f"{home}/a", "k": f"{home}/lib/x"}],
        "--define 'j=a b,k=lib/a\t": [{"j": "a b", "k": "lib/a.h"}],
        f"--src=~{user.pw_name}/{down}/li\tx": [f"{user.pw_dir}/{down}/lib/x"],
        f"--src ~{user.pw_name}/{down}/li\tx": [f"{user.pw_dir}/{down}/lib/x"],
    }
    return {f"demo kind build {keys}": json.dumps(values) for keys, values in cases.items()}


@pytest.fixture(scope="session")
def imported_shop(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("shop"), {"shop.py": SHOP})
    done = process([*TOOL_COMMAND, "import", "shop:cli", "--dir", "new"], cwd=folder)
    root = folder / "new/src/new"
    assert "unverified: true" in (root / "command_specs/main.yaml").read_text(), done.stderr
    return root


@pytest.fixture
def shop(imported_shop, tmp_path):
    """Installs an imported program, and gives keys with the values that its original then gets."""
    # In a console script, `sys.argv[0]` is the script.
    python, _, code = main_command(imported_shop)
    start = shlex.join([python, "-c", f"import sys; sys.argv[0] = 'shop'; {code}"])
    write_files(tmp_path, {"bin/shop": f'#!/bin/sh\nexec {start} "$@"\n'})
    (tmp_path / "bin/shop").chmod(0o755)
    cases = {
        "sell --stage x --customer a\t": "at x",
        "sell --customer=c\tx": "club/x",
        "sell -cb\t": "bo",
        "sell mem\t": "memo:a=b.txt",
        "sell --customer=mem\t": "memo:a=b.txt",
        "odd --kind r\t": "round",
        "odd mem\t": "memo:a=b.txt",
    }
    return {f"shop {keys}": json.dumps([value]) for keys, value in cases.items()}

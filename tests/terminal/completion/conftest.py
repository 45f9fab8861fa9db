import json

import pytest

from support import catalog, write_files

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

def scope(shelf):
    return f"shelf-{shelf}"
"""
CHOICES = """
import json, os, sys, warnings

def odd(prefix):
    return [(value, "It's: $(odd)") for value in json.loads(os.environ["VALUES"])]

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
APP = """
name: demo
builtins: [completion]
scope: handlers:scope
options: [{name: shelf, optional: true, allowed: [top, low]}]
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

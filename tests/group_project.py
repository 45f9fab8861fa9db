"""A project like git, with every field of groups and most of those of parameters."""

import pytest

import cmdloom
from support import catalog, write_files

APP = """
name: git
version: "1.0"
footer: {key: footer}
abbreviations: true
env_prefix: GIT
default: status
builtins: [shell, completion]
scope: handlers:root
global_options: {version: {flags: [-V, --version]}, quiet: false, help: {flags: [--help, "-?"]}}
options: [{name: dir, flags: [-C], default: "."}]
parameter_sets: {paging: [{name: pager, type: flag, description: {key: pager}}]}
"""
SUITE = """
handlers: handlers
groups:
  remote:
    description: Manage remotes.
    aliases: [far]
    section: {key: network}
    footer: Remote footer.
    default: list
    scope: remote
    options:
      - {name: verbose, type: count, short: v}
      - {name: token, secret: true, optional: true}
      - {name: proto, allowed: [ssh, https], default: ssh, description: {key: proto}}
  remote.branch:
    aliases: [twig]
    scope: branch
    options:
      - {name: depth, type: integer, default: 1, complete: depths}
      - {name: tint, bare: red, allowed: [red, blue], optional: true}
  stash: {scope: stash, options: [{name: proto, default: own}]}
  debug: {hidden: true, aliases: [dbg]}
commands:
  status:
    human_name: Status
    handler: show
    read_only: true
    signature: [{name: paths, type: list, optional: true}, {name: short, type: flag}, {use: paging}]
  remote.list: {human_name: List, handler: show, read_only: true, signature: [{name: pattern, optional: true}]}
  remote.add:
    human_name: Add
    handler: show
    aliases: [new]
    footer: "Add footer.\\n\\nSecond part."
    signature: [{name: name}]
    examples: [{line: /remote --proto https add origin}]
  remote.via: &via {human_name: Via, handler: via, signature: [{name: names, type: list}]}
  remote.branch.show: {human_name: Show, handler: show, signature: [], section: Looking}
  stash.via: *via
  stash.push: {human_name: Push, handler: show, signature: []}
  via: *via
  debug.dump: {human_name: Dump, handler: show, signature: []}
  run:
    human_name: Run
    handler: show
    section: Basics
    signature:
      - {name: env, type: mapping, flags: [-e], optional: true, secret: true}
      - {name: image}
      - {name: words, type: list, passthrough: rest, optional: true}
  wrap: {human_name: Wrap, handler: show, signature: [{name: words, type: list, passthrough: unknown}]}
  ls:
    human_name: Ls
    handler: show
    signature:
      - {name: color, option: true, bare: always, attached: true, default: auto, allowed: [auto, always, never]}
      - {name: format, switches: {--json: json, --csv: csv}, flags: [], default: json, section: Formats}
      - {name: zero, type: flag, flags: ["-0"]}
      - {name: kinds, type: list, option: true, greedy: true, allowed: [dir, link], optional: true}
      - {name: tags, type: list, option: true, separator: ",", allowed: [aa, bb], optional: true}
      - name: param
        type: list
        short: p
        option: true
        optional: true
        items: {type: tuple, fields: [{name: key, allowed: [page, size]}, {name: on, type: boolean}]}
      - {name: login, type: tuple, option: true, optional: true, fields: [{name: user}, {name: pw}], secret: true}
      - {name: wait, type: duration, option: true, default: 90s, requires: [zero]}
      - {name: limit, type: size, option: true, default: 10MB, env: [A, B], deprecated: Use less.}
      - {name: shy, type: flag, hidden: true}
      - {name: where, allowed: [here, there], ignore_case: true, optional: true}
"""
HANDLERS = """
import sys
from contextlib import contextmanager

class Store(str):
    def checkpoint(self):
        print("checkpoint", self, file=sys.stderr)

@contextmanager
def opened(name, value):
    print("open", name, file=sys.stderr)
    try:
        yield Store(value)
    except BaseException:
        print("undo", name, file=sys.stderr)
        raise
    print("save", name, file=sys.stderr)

def root(dir): return opened("root", dir)
def remote(parent, proto): return opened("remote", f"{parent}/{proto}")
def branch(parent, depth, verbose): return f"{parent}/{depth}{verbose}"
def stash(proto): return opened("stash", proto)
def depths(prefix, ctx): return [f"1{ctx.options['verbose']}"]

def show(ctx):
    scope = ctx.scope
    if ctx.get("name") == "fail":
        raise ValueError(f"failed with {ctx.options['token']}")
    given = [f"{name}={value}" for name, value in ctx.arguments.items() if ctx.origin(name) != "default"]
    return " ".join([scope, *given])

def via(ctx, names):
    ctx.scope
    return ctx.execute(names[0], {"names": names[1:]} if names[1:] else {}).result()
"""
TEXTS = {
    "en": {"footer": "See the manual.", "network": "Network", "proto": "The protocol", "pager": "Use a pager"},
    "ja": {"footer": "説明書を参照。", "network": "通信", "proto": "通信方式", "pager": "ページ送り"},
    "zh_Hans": {"footer": "参见手册。", "network": "网络", "proto": "协议", "pager": "分页"},
}
FILES = {"command_specs/suite.yaml": SUITE, "handlers.py": HANDLERS, "app.yaml": APP}
FILES |= {f"locales/{tag}/LC_MESSAGES/messages.po": catalog(texts) for tag, texts in TEXTS.items()}


@pytest.fixture(scope="session", name="git_folder")
def git_folder_fixture(tmp_path_factory):
    folder = tmp_path_factory.getbasetemp() / "git"
    return folder if folder.exists() else write_files(folder, FILES)


@pytest.fixture(name="git")
def git_fixture(git_folder):
    with cmdloom.App.load(git_folder) as app:
        yield app

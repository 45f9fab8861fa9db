import json
import shlex
import sys

import pytest
from click.testing import CliRunner

import cmdloom
from support import write_files

APP = """
name: shelf
config: true
builtins: [config, shell, agent]
options:
  - {name: owner, default: nobody, env: SHELF_OWNER, config: project}
  - {name: server, default: local}
  - {name: token, secret: true, optional: true}
"""
SUITE = """
handlers: handlers
enums: {genre: [novel, poetry, essay, "no"]}
groups:
  book: {options: [{name: room, default: hall, config: project}]}
commands:
  book.add:
    human_name: Add
    read_only: true
    handler: show
    exclusive: [[fast, safe]]
    signature:
      - {name: title, optional: true, complete: titles}
      - {name: genre, type: genre, option: true, default: novel, env: SHELF_GENRE, config: project}
      - {name: copies, type: integer, option: true, default: 1, min: 1, max: 10}
      - {name: dry_run, type: flag}
      - {name: fast, type: flag, env: SHELF_FAST, config: project}
      - {name: safe, type: flag, config: project}
      - {name: cover, type: path, option: true, optional: true, config: project}
      - {name: tags, type: list, option: true, optional: true, config: project}
      - {name: labels, type: mapping, option: true, optional: true, config: project}
  all-types:
    human_name: Types
    read_only: true
    handler: show
    signature:
      - {name: text, flags: [--text, --words], optional: true}
      - {name: whole, type: integer, option: true, optional: true}
      - {name: number, type: number, option: true, optional: true}
      - {name: boolean, type: boolean, option: true, optional: true}
      - {name: level, type: count}
      - {name: genre, type: genre, option: true, optional: true}
      - {name: day, type: date, option: true, optional: true}
      - {name: time, type: datetime, option: true, optional: true}
      - {name: price, type: decimal, option: true, optional: true}
      - {name: id, type: uuid, option: true, optional: true}
      - {name: site, type: url, option: true, optional: true}
      - {name: wait, type: duration, option: true, optional: true}
      - {name: size, type: size, option: true, optional: true}
      - {name: anything, type: any, option: true, optional: true}
      - {name: source, type: file, option: true, optional: true}
      - {name: images, type: attachments, option: true, optional: true}
      - {name: paths, type: list, items: path, option: true, optional: true}
      - {name: tags, type: list, option: true, optional: true}
      - {name: numbers, type: list, items: integer, separator: ",", option: true, optional: true}
      - {name: records, type: list, items: object, option: true, optional: true}
      - {name: limits, type: mapping, items: integer, option: true, optional: true}
      - {name: extra, type: object, option: true, optional: true}
      - {name: point, type: tuple, fields: &xy [{name: x}, {name: y, type: integer}], option: true, optional: true}
      - {name: points, type: list, items: {type: tuple, fields: *xy}, option: true, optional: true}
      - {name: pin, type: integer, secret: true, max: 9999, option: true, optional: true}
      - {name: headers, type: mapping, secret: true, option: true, optional: true}
      - {name: login, type: object, fields: [{name: user}, {name: password, secret: true}],
         option: true, optional: true}
  greet:
    human_name: Greet
    handler: show
    signature: [{name: name, option: true, prompt: "Who?"}]
  find:
    human_name: Find
    forms:
      - {handler: show, signature: [{name: isbn, option: true}]}
      - {handler: show, signature: [{name: limit, type: integer, option: true, default: 5}]}
  nested: {human_name: Nested, signature: []}
  say: {human_name: Say, read_only: true, signature: [{name: text}]}
"""
HANDLERS = """
import json

def plain(value):
    if hasattr(value, "media_type"):
        return value.name
    return value.read() if hasattr(value, "read") else str(value)

def show(ctx):
    values = {**ctx.options, **ctx.arguments}
    return json.dumps({name: [value, ctx.origin(name)] for name, value in values.items()}, default=plain)

def nested(ctx): return ctx.execute("book.add").result()
def say(text): return text
def titles(ctx, prefix): return [f"{ctx.options['owner']}-{ctx.options['room']}"]
"""


class Shelf:
    """An application, the user's file and a current folder, two levels below `top`."""

    def __init__(self, root, app, top, home):
        self.root, self.app, self.top = root, app, top
        self.user = home / "shelf/config.toml"
        self.here = top / "work/deep"

    def write(self, user=None, project=None):
        for path, text in ((self.user, user), (self.top / "shelf.toml", project)):
            if text is not None:
                self.put(path, text)

    def put(self, name, text):
        path = self.here / name
        write_files(path.parent, {path.name: text if isinstance(text, bytes) else text.encode()})
        return path

    def run(self, line, **more):
        words = shlex.split(line) if isinstance(line, str) else line
        return CliRunner().invoke(self.app.cli, words, prog_name="shelf", catch_exceptions=False, **more)

    def seen(self, line, **more):
        """Each value that the handler gets, with its origin."""
        done = self.run(line, **more)
        assert (done.exit_code, done.stderr) == (0, "")
        return {name: tuple(pair) for name, pair in json.loads(done.stdout).items()}


@pytest.fixture(scope="session")
def shelf_app(tmp_path_factory):
    files = {"app.yaml": APP, "command_specs/suite.yaml": SUITE, "handlers.py": HANDLERS}
    root = write_files(tmp_path_factory.mktemp("shelf"), files)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
        app = cmdloom.App.load(root)
    with app:
        yield root, app


@pytest.fixture
def shelf(shelf_app, tmp_path, monkeypatch):
    home = tmp_path / "settings"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    if sys.platform != "linux":
        monkeypatch.setattr("platformdirs.user_config_path", lambda name, **_: home / name)
    found = Shelf(*shelf_app, tmp_path, home)
    found.here.mkdir(parents=True)
    monkeypatch.chdir(found.here)
    return found

"""What Windows and macOS do in their own ways. Each case that can run elsewhere does."""

import json
import os
import subprocess
import sys

import pytest

from support import main_command, process, write_files

windows = pytest.mark.skipif(os.name != "nt", reason="only Windows behaves so")
posix = pytest.mark.skipif(os.name == "nt", reason="Windows does not behave so")

SUITE = """
handlers: handlers
commands:
  wipe: {human_name: Wipe}
  lines: {human_name: Lines}
  nap: {human_name: Nap}
  name:
    human_name: Name
    signature:
      - {name: file, type: path, default: out/a.txt}
      - {name: more, type: list, items: {type: path}, default: [out/b.txt]}
"""
HANDLERS = """
import os, signal, threading
def wipe(ctx): return ctx.confirm("Sure?")
def lines(ctx): return f"a{os.linesep}b\\n"
def name(ctx, file, more): return file.name
def nap(ctx):
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    ctx.sleep(600)
"""


@pytest.fixture
def root(project):
    return project(SUITE, HANDLERS, "name: app")


def test_the_null_device_is_nobody_to_ask(root):
    done = subprocess.run([*main_command(root), "wipe"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert done.stdout.strip() == b"false"
    assert b"--yes" in done.stderr


def test_a_line_end_is_not_doubled(root):
    assert process([*main_command(root), "lines"], encoding=None).stdout == f"a{os.linesep}b{os.linesep}".encode()


def test_ctrl_c_ends_a_sleep(root):
    assert process([*main_command(root), "nap"], timeout=60).returncode in (130, -2)


@pytest.mark.parametrize(("encoding", "shown"), [("cp932", "使い方"), ("cp1252", "???")])
def test_japanese_help_through_a_narrow_pipe(root, encoding, shown):
    words = [*main_command(root), "--lang", "ja", "--help"]
    done = process(words, env={"PYTHONIOENCODING": encoding}, encoding=encoding)
    assert (done.returncode, done.stderr) == (0, "")
    assert shown in done.stdout


@pytest.fixture
def publish(root, tool, tmp_path, monkeypatch):
    monkeypatch.chdir(root)
    return lambda: tool("docs", "--lang", "en", "--dir", tmp_path / "pages")


@pytest.fixture
def stale_page(publish, tmp_path):
    publish()
    page = tmp_path / "pages/en/name.md"
    page.write_bytes(b"stale\n" + page.read_bytes())
    return page


def test_a_page_is_the_same_on_every_system(stale_page):
    text = stale_page.read_bytes()
    assert b"out/a.txt" in text and b"out/b.txt" in text and b"\r" not in text


def test_a_file_is_replaced_though_a_reader_holds_it_for_a_moment(stale_page, publish, monkeypatch):
    with stale_page.open("rb") as reader:
        monkeypatch.setattr("time.sleep", lambda seconds: reader.close())
        assert publish().code == 0
    assert not stale_page.read_bytes().startswith(b"stale")


@windows
def test_a_file_that_stays_open_is_named_and_no_draft_is_left(stale_page, publish):
    with stale_page.open("rb"):
        outcome = publish()
    assert outcome.code == 1 and "name.md" in outcome.err
    assert not list(stale_page.parent.glob("*.tmp"))


PATHS_SUITE = """
handlers: handlers
commands:
  find:
    human_name: Find
    handler: show
    signature:
      - {name: text}
      - {name: files, type: list, items: {type: path}, optional: true}
      - {name: skip, type: list, items: {type: path}, option: true, optional: true}
      - {name: out, type: path, option: true, optional: true}
      - {name: label, option: true, optional: true}
      - {name: pair, type: tuple, fields: [{name: key}, {name: file, type: path}], option: true, optional: true}
  compare:
    human_name: Compare
    handler: show
    signature: [{name: old, type: path}, {name: new, type: path}]
  read:
    human_name: Read
    signature: [{name: files, type: list, items: {type: file}}]
"""
PATHS_HANDLERS = """
import json
def show(ctx, **values):
    given = {name: value for name, value in {**values, "base": ctx.options["base"]}.items() if value}
    return json.dumps(given, default=lambda path: path.as_posix())
def read(files): return " ".join(file.read() for file in files)
"""
AS_ON_WINDOWS = """
import os, sys, click, cmdloom, cmdloom.terminal.commandline as commandline
class Windows:
    name = "nt"
    def __getattr__(self, name): return getattr(os, name)
commandline.os = click.core.os = Windows()
"""
STARTS = {
    "main": "cmdloom.main(root)",
    "click": "cmdloom.App.load(root).cli()",
    "run": "from cmdloom.tools.main import main; sys.argv[1:1] = ['-C', root, 'run']; main()",
}
TEXTS = ["a.txt", "b.txt"]


@pytest.fixture
def on_windows(project, tmp_path):
    app = "{name: app, builtins: [shell], options: [{name: base, type: path, optional: true}]}"
    root = project(PATHS_SUITE, PATHS_HANDLERS, app)
    names = [*TEXTS, "c.md", "--out=x.log", "sub [1]/deep/d.md", "sub 1/deep/e.rst", "-", "~"]
    folder = write_files(tmp_path / "files", {name: name for name in names})

    def run(code, *words, **more):
        command = [sys.executable, "-c", f"{AS_ON_WINDOWS}root = {str(root)!r}\n{code}", *words]
        return process(command, cwd=folder, env=dict.fromkeys(("HOME", "USERPROFILE"), str(folder / "sub [1]")), **more)

    return run


@pytest.mark.parametrize("start", STARTS)
def test_wildcards_are_expanded_for_paths_alone(on_windows, start):
    done = on_windows(STARTS[start], "--base", "*.md", "find", "*.txt", "*.txt", "?.md", "--label", "*.md")
    assert json.loads(done.stdout) == {"text": "*.txt", "files": [*TEXTS, "c.md"], "label": "*.md", "base": "c.md"}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--skip", "*.txt", "--out", "*.md"], {"skip": TEXTS, "out": "c.md"}),
        (["--pair", "*.md", "*.md"], {"pair": ["*.md", "c.md"]}),
        (["--skip=*.txt", "*.none", "[ab].txt"], {"skip": ["*.txt"], "files": ["*.none", "[ab].txt"]}),
        (["**/*.md", "sub [1]/*/*"], {"files": ["c.md", "sub [1]/deep/d.md", "sub [1]/deep/d.md"]}),
        (["*.log"], {"files": ["--out=x.log"]}),
    ],
)
def test_what_a_wildcard_stands_for(on_windows, words, expected):
    assert json.loads(on_windows(STARTS["main"], "find", "x", *words).stdout) == {"text": "x", **expected}


def test_a_wildcard_may_fill_several_arguments(on_windows):
    assert json.loads(on_windows(STARTS["main"], "compare", "*.txt").stdout) == {"old": "a.txt", "new": "b.txt"}


def test_a_match_is_a_file_whatever_its_name(on_windows):
    assert on_windows(STARTS["main"], "read", "?", "~/*/*.md", input="piped").stdout == "- ~ sub [1]/deep/d.md\n"


def test_an_option_for_one_path_refuses_several(on_windows):
    done = on_windows(STARTS["main"], "find", "x", "--out", "*.txt")
    assert (done.returncode, done.stdout, "--out takes one path" in done.stderr) == (2, "", True)


@pytest.mark.parametrize(
    "code",
    [
        "app.cli(['find', 'x', '*.txt'])",
        "app.cli(windows_expand_args=False)",
        "print(app.execute('find', {'text': 'x', 'files': ['*.txt']}).result())",
        "print(app.execute_line('/find x *.txt').result())",
        "from cmdloom.agents import Toolbox\n"
        "print(Toolbox(app, destructive='auto', workspace='.').call('find', {'text': 'x', 'files': ['*.txt']}).text)",
        "sys.argv[1:] = ['shell']; cmdloom.main(root)",
    ],
    ids=["words", "turned off", "values", "line", "model", "shell"],
)
def test_other_callers_get_no_expansion(on_windows, code):
    done = on_windows(f"app = cmdloom.App.load(root)\n{code}", "find", "x", "*.txt", input="/find x *.txt\n")
    assert ("*.txt" in done.stdout, "a.txt" in done.stdout) == (True, False)


def test_a_plain_click_command_keeps_clicks_expansion(on_windows):
    plain = "click.Command('plain', params=[click.Argument(['text'])], callback=lambda text: print(text))"
    code = f"cli = cmdloom.App.load(root).cli; cli.add_command({plain}); cli()"
    assert on_windows(code, "plain", "*.md").stdout == "c.md\n"


@posix
def test_a_posix_shell_has_expanded_what_it_should(on_windows):
    done = on_windows(f"commandline.os = os; {STARTS['main']}", "find", "x", "*.txt")
    assert json.loads(done.stdout)["files"] == ["*.txt"]


# macOS builds `poll` on kqueue. It watches a descriptor only for reading or writing, reports a closed pipe as POLLHUP,
# and can't watch a device.
AS_ON_MACOS = """
import os, select, stat
from select import POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLPRI, POLLRDBAND, poll
class Poll:
    def register(self, descriptor, events): self.descriptor, self.events = descriptor, events
    def poll(self, timeout):
        if not self.events & (POLLIN | POLLPRI | POLLRDBAND | POLLOUT): return []
        if stat.S_ISCHR(os.fstat(self.descriptor).st_mode): return [(self.descriptor, POLLNVAL)]
        (real := poll()).register(self.descriptor, self.events)
        return [(each, POLLHUP if events & POLLERR else events) for each, events in real.poll(timeout)]
select.poll = Poll
def flood():
    while True: yield "line"
def other(): raise BrokenPipeError(32, "another pipe")
"""


@pytest.fixture
def on_macos(project):
    commands = ", ".join(f"{name}: {{human_name: X, read_only: true}}" for name in ("flood", "other"))
    return main_command(project(f"{{handlers: handlers, commands: {{{commands}}}}}", AS_ON_MACOS))


@posix
def test_macos_notices_that_the_reader_has_left(on_macos):
    with subprocess.Popen([*on_macos, "flood"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


@posix
@pytest.mark.parametrize("output", [subprocess.PIPE, subprocess.DEVNULL], ids=["pipe", "device"])
def test_macos_still_reports_another_broken_pipe(on_macos, output):
    done = subprocess.run([*on_macos, "other"], stdout=output, stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, b"another pipe" in done.stderr) == (1, True)

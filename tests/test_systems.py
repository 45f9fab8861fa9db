"""What Windows does in its own way. Each case that can run elsewhere does."""

import os
import subprocess

import pytest

from support import main_command, process

windows = pytest.mark.skipif(os.name != "nt", reason="only Windows behaves so")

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

"""search-replace and apply-changes in a process that dies: a fork, so that each of many deaths costs no start-up."""

import io
import os
import shutil
import signal
import sys
from itertools import count

import pytest

from cmdloom.agents import Toolbox
from cmdloom.testing import run_cli

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")

OLD, NEW = ("灯台 cat\r\n" * 2000).encode(), ("灯台 tiger\r\n" * 2000).encode()
CHAPTERS = {"1.md": OLD, "2.md": OLD, "part/3.md": OLD}


@pytest.fixture
def replace_in_child(call, write):
    """Give the exit code of a child that calls `prepare` when it is asked to confirm."""

    def run(prepare):
        write(CHAPTERS)
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        try:
            call("search-replace", old="cat", new="tiger", confirm=lambda question: prepare() or True)
            os._exit(0)
        finally:
            os._exit(1)

    return run


def die_at(moment, name="SIGKILL"):
    """Send this process a signal after so many calls to the system or to a file."""
    calls = count()

    def watch(frame, event, function):
        touches = event == "c_return" and (
            function.__module__ in ("posix", "io", "_io") or isinstance(function.__self__, io.IOBase)
        )
        if touches and function is not os.fspath and next(calls) == moment:
            os.kill(os.getpid(), getattr(signal, name))

    sys.setprofile(watch)


def test_killed_after_any_call_it_leaves_each_chapter_whole(replace_in_child, book, call):
    replaced = []
    for moment in count():
        code = replace_in_child(lambda moment=moment: die_at(moment))
        found = [(book / name).read_bytes() for name in CHAPTERS]
        assert set(found) <= {OLD, NEW}, f"killed at call {moment}"
        replaced.append(found.count(NEW))
        if code != -signal.SIGKILL:
            break
    assert (code, set(replaced)) == (0, {0, 1, 2, 3})
    assert [row["chapter"] for row in call("list-chapters")] == ["1", "2", "part/3"]


def test_after_sigterm_the_book_is_wholly_changed_or_wholly_unchanged(app, book, write, contents):
    words, outcomes = ["--book", str(book), "search-replace", "cat", "tiger", "--yes"], []
    write(CHAPTERS)
    assert run_cli(app, words).exit_code == 0  # So that no child has to import or read anything new.
    for moment in count(step=2):
        write(CHAPTERS)
        if not (child := os.fork()):
            try:
                die_at(moment, "SIGTERM")
                app.cli(words)
            finally:
                os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert contents() in (CHAPTERS, dict.fromkeys(CHAPTERS, NEW)), f"ended at call {moment}"
        if code != -signal.SIGTERM:
            break
        outcomes.append(contents() == CHAPTERS)
    assert (code, set(outcomes)) == (0, {True, False})


@pytest.mark.parametrize("size", [0, 1, 4096, len(OLD), len(NEW) - 1])
@pytest.mark.parametrize("fatal", [True, False], ids=["killed", "out of space"])
def test_a_write_that_is_cut_short_changes_no_chapter(replace_in_child, contents, size, fatal):
    import resource

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatal else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    assert replace_in_child(limit_files) == (-signal.SIGXFSZ if fatal else 1)
    assert {name: data for name, data in contents().items() if name in CHAPTERS or not fatal} == CHAPTERS


def test_killed_while_applying_it_leaves_each_chapter_whole_and_the_rest_to_apply(app, book, call, write, contents):
    box, applied = Toolbox(app, destructive="auto", options={"book": book}), set()
    for moment in count(step=7):
        write(CHAPTERS)
        assert not box.call("search-replace", {"old": "cat", "new": "tiger"}).is_error
        if not (child := os.fork()):
            try:
                call("apply-changes", confirm=lambda question, moment=moment: die_at(moment) or True)
            finally:
                os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        found = [contents()[name] for name in CHAPTERS]
        assert set(found) <= {OLD, NEW}, f"killed at call {moment}"
        applied.add(found.count(NEW))
        call("apply-changes")
        assert {contents()[name] for name in CHAPTERS} == {NEW}
        shutil.rmtree(book / ".desk")
        if code != -signal.SIGKILL:
            break
    assert {0, 3} <= applied

import os
import random
from concurrent.futures import CancelledError, Future
from contextlib import nullcontext

import pytest

from cmdloom import CommandError
from cmdloom.testing import Answers, StatusLog, run_cli


@pytest.mark.parametrize(
    ("language", "question"),
    [
        ("en", 'Replace "cat" with "dog" at 3 places in 2 chapters?'),
        ("ja", "2 章分、計 3 か所で「cat」を「dog」に置換しますか？"),
    ],
)
def test_it_says_how_much_it_will_change(call, write, contents, language, question):
    write({"a.md": "cat cat", "b.md": "cat", "c.md": "cow"})
    answers = Answers(True)
    rows = call("search-replace", old="cat", new="dog", confirm=answers, language=language)
    assert (answers.questions, [row["replacements"] for row in rows]) == ([question], [2, 1])
    assert contents() == {"a.md": b"dog dog", "b.md": b"dog", "c.md": b"cow"}


@pytest.mark.parametrize(
    ("words", "exit_code", "said"),
    [("cat dog", 1, "--yes"), ("cat dog -n", 0, ""), ("cow dog --yes", 1, 'no "cow"'), ("'' dog --yes", 2, "old")],
)
def test_without_a_yes_or_a_match_nothing_changes(app, book, write, contents, words, exit_code, said):
    write({"a.md": "cat"})
    result = run_cli(app, f"search-replace {words}", env={"DESK_BOOK": str(book)})
    assert (result.exit_code, said in result.stderr, contents()) == (exit_code, True, {"a.md": b"cat"})


@pytest.fixture
def outer_command(app, write, tmp_path):
    """An async command around search-replace, so that a test has a `Run` to cancel while it works."""
    write({"a.md": "cat"})
    (tmp_path / "outer.yaml").write_text("commands: {outer: {human_name: Outer, async: true, signature: []}}")

    def outer(ctx):
        ctx.execute("search-replace", {"old": "cat", "new": "dog"}).result()

    suite = app.register(tmp_path / "outer.yaml", handlers={"outer": outer})
    yield
    app.unregister(suite)


@pytest.mark.parametrize("moment", ["asking", "saving"])
def test_it_can_be_stopped_until_it_is_confirmed(app, book, contents, outer_command, monkeypatch, moment):
    started, stopped, rename = Future(), Future(), os.replace

    def at(now):
        if now == moment:
            stopped.set_result(started.result(60).cancel())
        return True

    monkeypatch.setattr(os, "replace", lambda *paths: at("saving") and rename(*paths))
    started.set_result(run := app.execute("outer", options={"book": book}, confirm=lambda question: at("asking")))
    assert stopped.result(60) == (moment == "asking")
    with pytest.raises(CancelledError) if moment == "asking" else nullcontext():
        run.result(60)
    assert contents() == {"a.md": b"cat" if moment == "asking" else b"dog"}


def test_it_reports_what_it_saves(app, call, write):
    write({"a.md": "cat"})
    with StatusLog(app) as log:
        call("search-replace", old="cat", new="dog")
    assert log.status == ["Saving 1 chapter"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "mark"),
    [
        *((name, "\ufeff") for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
        *((name, "") for name in ("utf-8", "utf-16-le", "cp932", "euc_jp", "iso2022_jp", "gbk", "gb18030", "big5")),
    ],
)
def test_encodings_and_line_ends_are_kept(call, write, contents, encoding, mark, line_end):
    def saved(text):
        return (mark + text.replace("\n", line_end)).encode(encoding)

    write({"a.md": saved("# 表\n\n大山上\n山"), "book.toml": "" if mark else f"encodings.a = '{encoding}'"})
    call("search-replace", old="山", new="海\n川")
    assert contents()["a.md"] == saved("# 表\n\n大海\n川上\n海\n川")


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\na\rb", "a", "x\ny", b"x\r\ny\r\nb\nx\ry\rb"),
        (b"a\r\nb a\nb", "a\nb", "c", b"c c"),
        (b"a.c abc", "a.c", r"\1\g<0>", rb"\1\g<0> abc"),
        (b"a b", "a ", "", b"b"),
        (b"\x87\x90 a \x81\xe0 a", "a", "灯", b"\x87\x90 \x93\x94 \x81\xe0 \x93\x94"),  # ≒ has two codes
        (b"\x95\x5c \x5c", "\\", "/", b"\x95\x5c /"),  # 表 ends in the byte of a backslash
    ],
)
def test_only_the_matches_change(call, write, contents, before, old, new, after):
    write({"a.md": before, "book.toml": "encodings.'*' = 'cp932'"})
    call("search-replace", old=old, new=new)
    assert contents()["a.md"] == after


def test_it_agrees_with_replacing_in_a_string(call, write, contents):
    chance = random.Random(0)
    for _ in range(40):
        old, new = "".join(chance.choices("a灯", k=2)), "".join(chance.choices("b𠮷\\", k=chance.randrange(3)))
        text = old + "".join(chance.choices("a灯𠮷\r\n ", k=40))
        write({"a.md": text.encode("utf-16")})
        call("search-replace", old=old, new=new)
        assert contents()["a.md"] == text.replace(old, new).encode("utf-16")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [("", "is not UTF-8"), ("b = 'ascii'", "not valid ascii"), ("b = 'latin-1'", "be written")],
)
def test_a_chapter_that_cannot_be_encoded_stops_it_before_the_question(call, write, contents, settings, cause):
    write({"a.md": "cat", "b.md": b"cat caf\xe9", "book.toml": f"[encodings]\n{settings}"})
    before = contents()
    with pytest.raises(CommandError, match=cause):
        call("search-replace", old="cat", new="猫", confirm=Answers())
    assert contents() == before


def test_one_read_only_chapter_keeps_all_as_they_are(call, book, write, contents):
    write({"a.md": "cat", "b.md": "cat"})
    (book / "b.md").chmod(0o444)
    with pytest.raises(CommandError, match="read-only"):
        call("search-replace", old="cat", new="dog")
    assert contents() == {"a.md": b"cat", "b.md": b"cat"}


def test_an_edit_made_while_it_asks_is_not_lost(call, write, contents):
    write({"a.md": "cat", "b.md": "cat"})
    with pytest.raises(CommandError, match="edited in the meantime"):
        call("search-replace", old="cat", new="dog", confirm=lambda question: write({"b.md": "cat!"}) or True)
    assert contents() == {"a.md": b"cat", "b.md": b"cat!"}


def test_permissions_are_kept(call, book, write):
    write({"a.md": "cat"})
    (book / "a.md").chmod(0o640)
    mode = (book / "a.md").stat().st_mode
    call("search-replace", old="cat", new="dog")
    assert (book / "a.md").stat().st_mode == mode


def test_only_old_drafts_are_cleared(call, book, write, contents):
    write({"a.md": "cat", ".desk-old.tmp": "", ".desk-new.tmp": ""})
    os.utime(book / ".desk-old.tmp", (0, 0))
    call("search-replace", old="cat", new="dog")
    assert sorted(contents()) == [".desk-new.tmp", "a.md"]


@pytest.mark.skipif(os.name != "nt", reason="elsewhere an open file can be replaced")
def test_a_chapter_that_is_held_open_stops_it_before_any_is_changed(call, write, contents, book):
    write({"a.md": "cat", "b.md": "cat"})
    with (book / "b.md").open("rb"), pytest.raises(CommandError, match=r"b\.md"):
        call("search-replace", old="cat", new="dog")
    assert contents() == {"a.md": b"cat", "b.md": b"cat"}

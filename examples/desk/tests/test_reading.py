import pytest

from cmdloom import CommandError
from cmdloom.testing import run_cli


@pytest.mark.parametrize(("language", "words"), [("en", "No book"), ("ja", "本が開かれていません"), ("zh", "文件夹")])
def test_without_a_book_the_error_says_how_to_open_one(app, language, words):
    result = run_cli(app, ["book-title", "--lang", language])
    assert (result.exit_code, result.stdout) == (1, "")
    assert words in result.stderr and "--book DIR" in result.stderr


def test_a_book_is_a_folder(app, book):
    assert "not a folder" in run_cli(app, ["book-title", "--book", book / "missing"]).stderr


def test_the_title_is_the_folders_name_until_one_is_set(app, book, write):
    assert run_cli(app, "book-title", env={"DESK_BOOK": str(book)}).stdout == "book\n"
    write({"book.toml": '\ufefftitle = "灯台"'})
    assert run_cli(app, ["--book", book, "book-title"]).stdout == "灯台\n"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("title = ", "can't be read"),
        (b"title = '\xff'", "can't be read"),
        ("title = 3", "must be a string"),
        ("encodings = {a = 'klingon'}", "klingon"),
        ("encodings = {a = 'zip'}", "unknown encoding"),
    ],
)
def test_broken_settings_are_explained(call, write, settings, cause):
    write({"book.toml": settings})
    with pytest.raises(CommandError, match=cause):
        call("book-title")


def test_chapters_come_in_reading_order_with_their_headings(call, write):
    write({"10.md": "Ten\n===", "2.md": "# *Two*", "part/1.MD": "text", ".draft.md": "", "notes.txt": ""})
    rows = call("list-chapters")
    assert [tuple(row.values()) for row in rows] == [("2", "Two"), ("10", "Ten"), ("part/1.MD", "")]
    assert [call("get-chapter", chapter=row["chapter"]) for row in rows] == ["# *Two*", "Ten\n===", "text"]


def test_an_unreadable_chapter_does_not_hide_the_others(call, write):
    write({"a.md": "灯台".encode("cp932"), "b.md": "# B"})
    first, second = call("list-chapters")
    assert ("[encodings]" in first["title"], second["title"]) == (True, "B")


def test_a_name_may_have_its_suffix_and_either_spelling_of_kana(call, write):
    write({"か\u3099.md": "text"})
    assert [call("get-chapter", chapter=name) for name in ("が", "が.md")] == ["text", "text"]


@pytest.mark.parametrize("name", ["b", "a" * 5000, "a.md/b", "notes.txt", "part"], ids=lambda name: name[:9])
def test_a_missing_chapter_is_named(call, write, name):
    write({"a.md": "", "notes.txt": "", "part/1.md": ""})
    with pytest.raises(CommandError, match="There is no chapter"):
        call("get-chapter", chapter=name)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", 0),
        ("One two\r\nthree.", 3),
        ("don't well-known 1,000.5 12:30", 4),
        ("yes—no … & maybe", 3),
        ("cafe\u0301 nai\u0308ve", 2),
        ("吾輩は猫である。", 7),
        ("「コーヒー」、人々", 6),
        ("か\u3099き\u3099", 2),
        ("ｶﾞｷﾞ", 2),
        ("𠮷野家\u3000葛\U000e0100", 4),
        ("我在海边，捡到“瓶子”。", 8),
        ("我用Python写了3本书", 8),
        ("안녕하세요 세계", 2),
        ("# Title\n\n1. **bo**ld [link](http://a.example/b) ![alt text](a.png)", 3),
        ("---\ntitle: Not counted\n---\nword <!-- nor this -->", 1),
        ("<ruby>灯<rt>あかり</rt></ruby>", 1),
        ("| a | b |\n|---|---|\n| c | d[^1] |", 4),
    ],
)
def test_words_are_counted(call, write, text, words):
    write({"a.md": text})
    assert call("count-words") == words


def test_each_named_chapter_is_counted_once(call, write):
    write({"a.md": "one two", "b.md": "三"})
    assert (call("count-words"), call("count-words", chapters=["a", "a.md"])) == (3, 2)


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        ({"text": "cat"}, [1, 2, 4]),
        ({"text": "cat", "whole_word": True}, [1, 4]),
        ({"text": "cat", "ignore_case": True}, [1, 2, 3, 4]),
        ({"text": "猫", "whole_word": True}, [4]),
        ({"text": ".*"}, [3]),
        ({"text": "cat\nscat"}, [1]),
        ({"text": "dog"}, []),
    ],
)
def test_search_gives_each_line_once(call, write, arguments, lines):
    write({"a.md": "cat cat\r\nscatter\rCat .*\n黒猫はcatだ"})
    assert [row["line"] for row in call("search", **arguments)] == lines


def test_reading_changes_nothing(app, call, write, contents):
    write({"a.md": "text"})
    calls = {"book-title": {}, "list-chapters": {}, "count-words": {}, "search": {"text": "t"}}
    for name, arguments in (calls | {"get-chapter": {"chapter": "a"}}).items():
        assert call(name, **arguments) and app.commands[name].read_only
    assert contents() == {"a.md": b"text"}

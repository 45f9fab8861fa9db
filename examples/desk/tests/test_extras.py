"""Names, dice, echo, illustrations and the sample book."""

import pytest

from cmdloom import CommandError, UsageError
from cmdloom.testing import run_cli

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def test_the_name_commands_link_to_each_other(app):
    assert list(app.commands["generate-names"].links) == ["list-name-categories"]
    assert list(app.commands["list-name-categories"].links) == ["generate-names"]


@pytest.mark.parametrize("language", ["en", "ja", "zh"])
def test_each_listed_category_is_described_and_gives_distinct_names(call, language):
    rows = call("list-name-categories", language=language)
    assert len(rows) == 5
    for row in rows:
        assert not row["description"].startswith("category.")
        assert len(set(call("generate-names", category=row["category"], count=100))) == 100


def test_a_seed_repeats_the_names(call):
    first, again, other = (call("generate-names", category="place", seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("words", "sums"), [("roll", range(1, 7)), ("roll 1 3", [3]), ("roll ２０", range(1, 21))])
def test_dice_need_no_book(app, words, sums):
    assert int(run_cli(app, words).stdout) in sums


def test_echo_takes_any_words(app):
    assert app.execute_line('/echo 1 "two  words"　三').result() == "1 two  words 三"


def test_an_illustration_is_copied_and_linked(call, write, contents, tmp_path):
    write({"part/a.md": "灯\r\n".encode("utf-16")})
    (tmp_path / "my lamp.png").write_bytes(PNG)
    (name,) = call("add-illustration", chapter="part/a", images=[tmp_path / "my lamp.png"], caption="[a](b)")
    assert contents() == {"part/a.md": f"灯\r\n\r\n![\\[a\\](b)](../{name})\r\n".encode("utf-16"), name: PNG}


def test_two_pictures_of_one_name_are_both_kept(call, write, contents, tmp_path):
    write({"a.md": ""})
    for data in (PNG, PNG + b"2", PNG):
        (tmp_path / "lamp.png").write_bytes(data)
        call("add-illustration", chapter="a", images=[tmp_path / "lamp.png"])
    assert sorted(data for name, data in contents().items() if name != "a.md") == [PNG, PNG + b"2"]


@pytest.mark.parametrize(("chapter", "data", "error"), [("a", b"text", UsageError), ("../a", PNG, CommandError)])
def test_a_refused_illustration_leaves_nothing(call, write, contents, tmp_path, chapter, data, error):
    write({"a.md": "text"})
    (tmp_path / "lamp.png").write_bytes(data)
    with pytest.raises(error):
        call("add-illustration", chapter=chapter, images=[tmp_path / "lamp.png"])
    assert contents() == {"a.md": b"text"}


def test_the_sample_is_a_book_and_overwrites_nothing(app, call, book):
    assert "already exists" in run_cli(app, ["copy-sample", book]).stderr
    book.rmdir()
    assert run_cli(app, ["copy-sample", book]).exit_code == 0
    assert (call("book-title"), len(call("list-chapters"))) == ("The Lamp at Gull Point", 4)

"""Nothing outside the book's folder is read or written."""

import pytest

from cmdloom import CommandError
from cmdloom.testing import run_cli

COMMANDS = {
    "get-chapter": lambda name: {"chapter": name},
    "count-words": lambda name: {"chapters": [name]},
    "search": lambda name: {"text": "word", "chapter": [name]},
    "search-replace": lambda name: {"old": "word", "new": "x", "chapter": [name]},
}


@pytest.fixture
def diary(book, write, link):
    """A file beside the book, in a folder whose name starts with the book's, and links to it."""
    diary = book.with_name("book-private") / "diary.md"
    diary.parent.mkdir()
    diary.write_text("word")
    write({"part/a.md": "word", ".hidden.md": "word"})
    link(book / "linked.md", diary)
    link(book / "door", diary.parent)
    link(book / "loop.md", book / "loop.md")
    return diary


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    "name",
    [
        *("../book-private/diary", "part/../../book-private/diary.md", "{diary}", "..", "/", ".hidden", "a\0b"),
        *("linked", "linked.md", "door/diary", "loop"),
    ],
)
def test_a_name_cannot_lead_outside(call, diary, command, name):
    with pytest.raises(CommandError, match="is not part of the book"):
        call(command, **COMMANDS[command](name.format(diary=diary)))
    assert diary.read_text() == "word"


def test_work_on_the_whole_book_passes_links_over(call, diary):
    assert call("count-words") == 1
    assert call("search-replace", old="word", new="x") == [{"chapter": "part/a", "replacements": 1}]
    call("take-backup")
    assert (call("list-backups")[0]["files"], diary.read_text()) == (1, "word")


def test_a_chapter_may_share_its_name_with_a_link(call, write, diary):
    write({"door.md": "mine"})
    assert call("get-chapter", chapter="door") == "mine"


def test_backups_are_not_written_through_a_link(call, book, diary, link):
    link(book / ".desk", diary.parent)
    with pytest.raises(CommandError, match="is not part of the book"):
        call("take-backup")
    assert list(diary.parent.iterdir()) == [diary]


def test_a_backup_is_not_restored_through_a_link(call, book, diary, link):
    backup = call("take-backup")
    (book / "part/a.md").unlink()
    (book / "part").rmdir()
    link(book / "part", diary.parent)
    with pytest.raises(CommandError, match="is not part of the book"):
        call("restore-backup", backup=backup)
    assert list(diary.parent.iterdir()) == [diary]


def test_the_book_itself_may_be_a_link(app, book, diary, link):
    link(book.with_name("shortcut"), book)
    assert run_cli(app, ["--book", book.with_name("shortcut"), "count-words"]).stdout == "1\n"

import pytest
from click.testing import CliRunner


@pytest.fixture
def run(app, book, write, tmp_path, monkeypatch):
    write({"book.toml": 'title = "The Lamp"', "one.md": "A *green* lamp."})
    monkeypatch.setattr("platformdirs.user_config_path", lambda name, **_: tmp_path / "settings" / name)
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app.cli, line)


def test_the_book_is_remembered(run, book, monkeypatch):
    assert run("config set book book").exit_code == 0
    monkeypatch.chdir(book)
    assert run("book-title").stdout == "The Lamp\n"


def test_a_folders_file_does_not_choose_the_book(run, tmp_path):
    (tmp_path / "desk.toml").write_text('book = "book"\nget-chapter.plain = true')
    assert run("book-title").exit_code != 0
    assert run("--book book get-chapter one").stdout.strip() == "A green lamp."

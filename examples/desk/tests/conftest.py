from pathlib import Path

import pytest

import cmdloom
import desk


@pytest.fixture(autouse=True)
def neutral_environment(monkeypatch, tmp_path_factory):
    monkeypatch.delenv("DESK_BOOK", raising=False)
    monkeypatch.setenv("CMDLOOM_LANG", "en")
    monkeypatch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "config"))


@pytest.fixture(scope="session")
def app():
    with cmdloom.App.load(Path(desk.__file__).parent, plugins=False) as loaded:
        yield loaded


@pytest.fixture
def book(tmp_path):
    (tmp_path / "book").mkdir()
    return tmp_path / "book"


@pytest.fixture
def write(book):
    """Put files in the book, given as text or bytes."""

    def put(files):
        for name, content in files.items():
            (book / name).parent.mkdir(parents=True, exist_ok=True)
            (book / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return put


@pytest.fixture
def contents(book):
    """Every file in the book's folder but its backups."""

    def read():
        files = (path for path in book.rglob("*") if path.is_file() and ".desk" not in path.parts)
        return {path.relative_to(book).as_posix(): path.read_bytes() for path in files}

    return read


@pytest.fixture
def call(app, book):
    """Run a command on the book, saying yes unless `confirm` is given."""

    def run(name, *, confirm=lambda question: True, language="en", **arguments):
        return app.execute(name, arguments, options={"book": book}, confirm=confirm, language=language).result(60)

    return run


@pytest.fixture
def link():
    def make(path, target):
        try:
            path.symlink_to(target, target.is_dir())
            path.readlink()  # Wine reports success and makes none.
        except OSError:
            pytest.skip("needs symbolic links")

    return make

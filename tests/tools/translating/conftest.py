import json
import shutil

import pytest
from babel.messages.pofile import read_po

from support import catalog, process, write_files

SUITE = """
    handlers: handlers
    commands:
      greet:
        human_name: {key: greet.name}
        signature: []
"""


class Workshop:
    """A project in English and Japanese, with the commands of the workflow."""

    def __init__(self, root, tool):
        self.root, self.tool = root, tool

    def __call__(self, *words):
        return self.tool("-C", self.root, "i18n", *words)

    def data(self, *words):
        outcome = self(*words, "--output", "json")
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    def path(self, language, domain="messages"):
        return self.root / "locales" / language / "LC_MESSAGES" / f"{domain}.po"

    def text(self, language, domain="messages"):
        return self.path(language, domain).read_text("utf-8")

    def read(self, language, domain="messages"):
        """The catalog as Babel sees it, which owes nothing to the code under test."""
        with self.path(language, domain).open("rb") as file:
            return read_po(file, abort_invalid=True)

    def write(self, name, content):
        write_files(self.root, {name: content})

    def edit(self, path, old, new):
        text = path.read_text("utf-8")
        assert old in text
        path.write_bytes(text.replace(old, new, 1).encode())

    def append(self, language, text):
        self.path(language).write_bytes(f"{self.text(language)}\n{text}\n".encode())

    def files(self):
        return {path: path.read_bytes() for path in (self.root / "locales").rglob("*") if path.is_file()}

    def extract(self):
        """Extract, and see that a second run finds nothing to do."""
        data, files = self.data("extract"), self.files()
        assert (self.data("extract")["written"], self.files()) == ([], files)
        return {(row["language"], row["domain"]): row for row in data["catalogs"]}


@pytest.fixture
def shop(project, tool, monkeypatch):
    files = {
        "locales/en/LC_MESSAGES/messages.po": catalog({"greet.name": "Greet", "greet.hello": "Hello, {who}."}),
        "locales/ja/LC_MESSAGES/messages.po": catalog(
            {"greet.name": "挨拶", "greet.hello": "{who}さん、こんにちは。"}, "nplurals=1; plural=0;"
        ),
    }
    root = project(SUITE, 'def greet(ctx):\n    return ctx.text("greet.hello", who="Ann")\n', files=files)
    monkeypatch.chdir(root)
    return Workshop(root, tool)


@pytest.fixture
def msgfmt(tmp_path):
    """Gives GNU gettext's complaints about some catalogs."""
    if not shutil.which("msgfmt"):
        pytest.skip("needs GNU gettext")

    def complaints(paths):
        runs = [process(["msgfmt", "--check", "-o", tmp_path / "checked.mo", path]) for path in paths]
        assert runs
        return [run.stderr for run in runs if run.returncode]

    return complaints

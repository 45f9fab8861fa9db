import html

import pytest
from markdown_it import MarkdownIt

from support import REPOSITORY, catalog

SUITE = """
commands:
  roll: {human_name: {key: roll}, links: [index, secret]}
  index: {human_name: Index}
  secret: {human_name: Secret, hidden: true}
"""
CATALOGS = {
    "locales/en/LC_MESSAGES/messages.po": catalog({"roll": "Roll"}),
    "locales/ja/LC_MESSAGES/messages.po": catalog({"roll": "振る"}),
}


@pytest.fixture
def root(project):
    return project(SUITE, app="name: dice", files=CATALOGS)


@pytest.fixture
def docs(tool, root, tmp_path):
    return lambda *words: tool("-C", root, "docs", "--dir", tmp_path / "site", *words)


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_each_language_gets_an_index_and_a_page_for_each_command(docs, tmp_path):
    assert docs().code == 0
    assert listing(tmp_path / "site") == [
        f"{lang}/{n}.md" for lang in ("en", "ja") for n in ("index", "index_", "roll")
    ]
    assert "| [`roll`](roll.md) | 振る | 破壊的 |" in (tmp_path / "site/ja/index.md").read_text("utf-8")
    assert "[`index`](index_.md), `secret`" in (tmp_path / "site/en/roll.md").read_text("utf-8")


def test_lang_chooses_one_language_and_leaves_the_others(docs, tmp_path):
    docs("--lang", "ja_JP")
    docs("--lang", "en")
    assert len(listing(tmp_path / "site")) == 6
    assert docs("--lang", "xx").code == 2


def test_check_finds_stale_pages_and_writes_nothing(docs, root, tmp_path):
    assert (docs("--check").code, (tmp_path / "site").exists()) == (1, False)
    docs()
    assert docs("--check").code == 0
    (root / "command_specs/suite.yaml").write_text(SUITE.replace("Index", "Other"))
    stale = docs("--check")
    assert stale.code == 1
    assert "index_.md" in stale.out
    assert "roll.md" not in stale.out


def test_only_pages_that_it_wrote_are_removed(docs, root, tmp_path):
    docs()
    site = tmp_path / "site"
    (site / "en/notes.md").write_text("mine")
    (site / "en/copy.md").write_bytes((site / "en/roll.md").read_bytes())
    (root / "command_specs/suite.yaml").write_text("commands: {index: {human_name: Index}}")
    (root / "locales/ja/LC_MESSAGES/messages.po").unlink()
    assert docs("--check").code == 1
    docs()
    assert listing(site) == ["en/copy.md", "en/index.md", "en/index_.md", "en/notes.md"]


def test_another_file_in_a_pages_place_is_kept(docs, tmp_path):
    (tmp_path / "site/ja").mkdir(parents=True)
    (tmp_path / "site/ja/index.md").write_text("mine")
    outcome = docs()
    assert (outcome.code, listing(tmp_path / "site")) == (1, ["ja/index.md"])
    assert "index.md" in outcome.err


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script>",
        "a | b",
        "*a* _b_ `c`",
        "{{ x }}",
        "[red](u)",
        "# h",
        "1. one",
        "- item",
        "a\\*b &amp;",
        "===",
    ],
)
def test_an_authors_text_stays_text_in_markdown(tool, project, tmp_path, text):
    suite = f"commands: {{c: {{human_name: &t '{text}', description: *t, signature: [{{name: p, description: *t}}]}}}}"
    tool("-C", project(suite), "docs", "--dir", tmp_path)
    page = MarkdownIt("commonmark").enable("table").render((tmp_path / "en/c.md").read_text("utf-8"))
    for tag in ("strong", "p", "td"):
        assert f"<{tag}>{html.escape(text)}</{tag}>" in page


def test_the_executables_own_reference_is_current(tool):
    outcome = tool("-C", REPOSITORY, "docs", "--dir", REPOSITORY / "docs/commands", "--check")
    assert outcome.code == 0, "Run `make docs`."

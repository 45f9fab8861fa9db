import json
import shutil

import pytest

from support import REPOSITORY, TOOL_COMMAND, catalog, process, write_files

SUITE = """
commands:
  roll: {human_name: {key: roll}, links: [index, secret]}
  index: {human_name: Index}
  secret: {human_name: Secret, hidden: true}
"""
FORMATS = ("markdown", "html", "man")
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


@pytest.mark.parametrize(("format", "page"), [("markdown", "roll.md"), ("html", "roll.html"), ("man", "dice-roll.1")])
def test_an_edited_page_is_replaced(docs, tmp_path, format, page):
    docs("--format", format)
    written = (file := tmp_path / "site/en" / page).read_bytes()
    file.write_bytes(written + b"One more line.\n" * 200)
    assert (docs("--format", format).code, file.read_bytes()) == (0, written)


def test_another_file_in_a_pages_place_is_kept(docs, tmp_path):
    (tmp_path / "site/ja").mkdir(parents=True)
    (tmp_path / "site/ja/index.md").write_text("mine")
    outcome = docs()
    assert (outcome.code, listing(tmp_path / "site")) == (1, ["ja/index.md"])
    assert "index.md" in outcome.err


def test_a_copy_of_a_page_is_not_replaced_by_a_new_commands(docs, root, tmp_path):
    docs()
    copy = tmp_path / "site/en/copy.md"
    copy.write_bytes(kept := (tmp_path / "site/en/roll.md").read_bytes())
    (root / "command_specs/more.yaml").write_text("commands: {copy: {human_name: Copy}}")
    assert (docs().code, copy.read_bytes()) == (1, kept)


@pytest.mark.parametrize(("format", "page"), [("markdown", "roll.md"), ("html", "roll.html"), ("man", "dice-roll.1")])
def test_formats_share_a_folder_and_each_minds_its_own_pages(docs, root, tmp_path, format, page):
    site = tmp_path / "site"
    for each in FORMATS:
        docs("--format", each)
    for name in ("mine.html", "mine.css", "mine.js", "mine.1"):
        (site / "en" / name).write_text("mine")
    assert [docs("--format", each, "--check").code for each in FORMATS] == [0, 0, 0]
    before = listing(site)
    (root / "command_specs/suite.yaml").write_text("commands: {index: {human_name: Index}}")
    assert docs("--format", format, "--check").code == 1
    removed = json.loads(docs("--format", format, "--output", "json").out)["removed"]
    assert removed == [str(site / language / page) for language in ("en", "ja")]
    assert set(before) - set(listing(site)) == {f"en/{page}", f"ja/{page}"}
    assert [docs("--format", each, "--check").code for each in FORMATS] == [int(each != format) for each in FORMATS]


@pytest.mark.parametrize("format", [*FORMATS, "skill"])
def test_the_bytes_depend_on_nothing_but_the_project(docs, root, tmp_path, format):
    docs("--format", format)
    moved = shutil.copytree(root, tmp_path / "elsewhere")
    other = {"PYTHONHASHSEED": "7", "LANG": "ja_JP.UTF-8", "TZ": "Asia/Tokyo", "COLUMNS": "30"}
    process([*TOOL_COMMAND, "docs", "--format", format, "--dir", "again"], cwd=moved, env=other)
    first, second = ({n: (top / n).read_bytes() for n in listing(top)} for top in (tmp_path / "site", moved / "again"))
    assert first == second != {}


def test_adding_a_language_warns_of_the_pages_that_do_not_link_to_it(docs, tmp_path):
    assert docs("--format", "html", "--lang", "ja").err == ""
    assert f"{tmp_path / 'site/ja'} have no link to en" in docs("--format", "html", "--lang", "en").err
    assert all(f'"{name}/index.html"' in (tmp_path / "site/index.html").read_text("utf-8") for name in ("en", "ja"))
    docs("--format", "html")
    assert docs("--format", "html", "--lang", "en").err == ""


def test_llms_txt_lists_the_pages(docs, tmp_path):
    docs("--format", "html")
    top, japanese = ((tmp_path / "site" / name).read_text("utf-8") for name in ("llms.txt", "ja/llms.txt"))
    assert "\n\n## Commands\n\n- [dice](en/index.html): All commands\n" in top
    assert "- [dice roll](en/roll.html): Roll\n\n## Optional\n\n- [日本語](ja/llms.txt)\n" in top
    assert "- [dice index](index_.html): Index\n- [dice roll](roll.html): 振る\n" in japanese


@pytest.mark.parametrize("about", ["", "description: Rolls dice.", f"description: {'Long. ' * 400}"], ids=len)
def test_the_reference_parser_reads_llms_txt(project, tool, tmp_path, about):
    from llms_txt import parse_llms_file

    root = project(SUITE, app=about, files=CATALOGS).rename(tmp_path / "dice [old]")
    for check in ([], ["--check"]):
        assert tool("-C", root, "docs", "--format", "html", "--dir", tmp_path / "site", *check).code == 0
    top, own = (parse_llms_file((tmp_path / "site" / name).read_text("utf-8")) for name in ("llms.txt", "ja/llms.txt"))
    assert (top.summary or "") == about.removeprefix("description:").strip()
    assert [link.url for link in top.sections["Optional"]] == ["ja/llms.txt"]
    assert [link.url for link in own.sections["コマンド"]] == ["index.html", "index_.html", "roll.html"]


@pytest.mark.parametrize("is_stored", [False, True])
def test_llms_txt_is_known_as_generated(docs, root, tmp_path, is_stored):
    docs("--format", "html")
    if is_stored:  # As release 0.2 wrote it.
        old = "# dice\n\n## Commands\n\n- [dice](index.html): All\n\n<!-- Generated by cmdloom: dice-llms.txt -->\n"
        write_files(tmp_path / "site", dict.fromkeys(("llms.txt", "en/llms.txt", "ja/llms.txt"), old))
    shutil.rmtree(root / "locales/ja")
    write_files(root, {"command_specs/more.yaml": "commands: {toss: {human_name: Toss}}"})
    assert docs("--format", "html").code == 0
    assert all("toss.html" in (tmp_path / "site" / name).read_text("utf-8") for name in ("llms.txt", "en/llms.txt"))
    assert not (tmp_path / "site/ja").exists()


def test_the_authors_own_top_page_and_llms_txt_are_kept(docs, tmp_path):
    own = dict.fromkeys(("index.html", "llms.txt", "en/llms.txt"), "mine")
    site = write_files(tmp_path / "site", own)
    assert (docs("--format", "html").code, docs("--format", "html", "--check").code) == (0, 0)
    assert {name: (site / name).read_text() for name in own} == own


def test_one_language_of_a_site_links_to_the_others_that_are_there(docs, tmp_path):
    docs("--format", "html", "--lang", "ja")
    assert "../en/" not in (tmp_path / "site/ja/roll.html").read_text("utf-8")
    docs("--format", "html")
    assert "../en/roll.html" in (tmp_path / "site/ja/roll.html").read_text("utf-8")
    assert docs("--format", "html", "--lang", "ja", "--check").code == 0


@pytest.mark.parametrize(
    ("format", "expected"),
    [("html", "X x_ a-b a.b con_ index"), ("man", "my-app my-app-X my-app-x_ my-app-a-b my-app-a-b_ my-app-con")],
)
def test_names_that_would_clash_get_files_of_their_own(tool, project, tmp_path, format, expected):
    commands = ", ".join(f"{name}: {{human_name: X}}" for name in ("X", "x", "a-b", "a.b", "con"))
    root = project(f"commands: {{{commands}}}").rename(tmp_path / "my app")
    tool("-C", root, "docs", "--format", format, "--dir", tmp_path / "site")
    stems = {path.stem for path in (tmp_path / "site/en").iterdir() if path.suffix in (".html", ".1")}
    assert stems == set(expected.split())


def test_the_executables_own_reference_is_current(tool):
    outcome = tool("-C", REPOSITORY, "docs", "--dir", REPOSITORY / "docs/commands", "--check")
    assert outcome.code == 0, "Run `make docs`."

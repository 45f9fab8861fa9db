import shutil

import pytest

from support import cells, process

SHOWN = {
    "en": ["NAME", "desk-search-replace - Search and replace", "SYNOPSIS", "WHAT A MODEL IS TOLD", "SEE ALSO"],
    "ja": ["名前", "desk-search-replace - 検索して置換", "書式", "破壊的"],
    "zh_Hans": ["名称", "desk-search-replace - 查找并替换", "概要", "破坏性"],
}


@pytest.mark.parametrize("language", SHOWN)
def test_every_page_is_clean(desk, read_man, language):
    pages = {path.stem: read_man(path) for path in (desk / language).glob("*.1")}
    for text in [*SHOWN[language], "-n, --dry-run", "'green bottle'", "desk(1)", "desk 0.1.0"]:
        assert text in pages["desk-search-replace"]
    assert "desk-list-name-categories(1)" in pages["desk-generate-names"]
    assert all(f"{name}(1)" in pages["desk"] for name in pages if name != "desk")


@pytest.mark.parametrize("read_man", ["groff"], indirect=True)  # mandoc 1.14.6 breaks only at spaces.
@pytest.mark.parametrize("language", SHOWN)
def test_text_is_wrapped_and_examples_are_not(desk, read_man, language):
    lines = read_man(desk / language / "desk-search-replace.1", width=60).splitlines()
    assert [line.split()[0] for line in lines if cells(line) > 60] == ["$"]


@pytest.mark.skipif(not shutil.which("lexgrog"), reason="needs man-db")
@pytest.mark.parametrize("language", SHOWN)
def test_whatis_reads_the_name(desk, language):
    assert f'"{SHOWN[language][1]}"' in process(["lexgrog", desk / language / "desk-search-replace.1"]).stdout


def test_a_main_command_has_the_programs_page(project, publish, read_man):
    suite = "commands: {find: {human_name: Find, signature: [{name: pattern, description: What to seek}]}}"
    folder = publish(project(suite, app="{name: seek, main: find, description: Seeks., builtins: [docs]}"), "man")
    assert sorted(path.name for path in folder.iterdir()) == ["seek-docs.1", "seek.1"]
    page = read_man(folder / "seek.1")
    for text in ("seek - Find", "seek PATTERN", "Seeks.", "What to seek", "--lang", "seek-docs(1)"):
        assert text in page


@pytest.mark.parametrize("suite", [None, "commands: {a.b: {human_name: B}, a.c.d: {human_name: D, signature: []}}"])
def test_a_project_with_few_words_is_clean(project, publish, read_man, suite):
    pages = [read_man(path) for path in publish(project(suite, app="name: app"), "man").iterdir()]
    assert ["SYNOPSIS" in page for page in pages] == [True] * (3 if suite else 1)

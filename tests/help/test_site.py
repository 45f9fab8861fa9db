import json
import re
from urllib.parse import unquote

import pytest

from support import catalog

LANGUAGES = ("en", "ja", "zh_Hans")
GROUPED = """
groups: {book: {description: About the book}}
commands:
  book.title: {human_name: Title, read_only: true, links: [roll, secret], aliases: [heading]}
  book.part.add: {human_name: Add}
  roll: {human_name: Roll}
  secret: {human_name: Secret, hidden: true}
"""


def search(page, query):
    page.fill("input", query)
    page.wait_for_selector(".results")
    return page.locator(".results code").all_inner_texts()


def dead_links(site):
    for path in site.glob("*/*.html"):
        for name, anchor in re.findall(r'(?:href|src)="(?!data:)([^"#]*)#?([^"]*)"', path.read_text("utf-8")):
            target = path.parent / unquote(name or path.name)
            if not target.is_file() or (anchor and f'id="{anchor}"' not in target.read_text("utf-8")):
                yield path.name, name, anchor


def test_every_link_leads_somewhere(desk, project, publish):
    odd = {f"locales/{name}/LC_MESSAGES/messages.po": catalog({"a": "b"}) for name in ("ar", "sr@latin", "xx")}
    site = publish(project(GROUPED, files=odd), "html").parent
    assert [*dead_links(desk), *dead_links(site)] == []
    assert '<html lang="ar" dir="rtl">' in (site / "ar/roll.html").read_text("utf-8")


def test_the_index_goes_by_group_and_links_work_without_scripts(project, publish, visit):
    page = visit(publish(project(GROUPED, app="name: app"), "html") / "index.html", java_script_enabled=False)
    assert page.locator("h2").all_inner_texts() == ["Commands", "book", "book part", "Severity", "Global options"]
    assert "About the book" in page.inner_text("main")
    assert "secret" not in page.content().lower()
    assert page.get_attribute(".badge.destructive", "title") == "it may change or delete what is there"
    page.click("td >> text=book title")
    assert page.inner_text("dd:has(.badge)") == "non-destructive (it only reads, computes or adds)"
    assert page.locator("dd a").all_inner_texts() == ["roll"]
    page.click("dd a")
    assert (page.inner_text("h1"), page.is_visible("input")) == ("app roll", False)


@pytest.mark.parametrize(
    ("language", "firsts"),
    [
        ("en", {"search": "search", "REPLACE book": "search-replace", "--dry-run": "search-replace", "/roll": "roll"}),
        (
            "ja",
            {
                "置換": "search-replace",
                "さいころ": "roll",
                "ｻｲｺﾛ": "roll",
                "ｒｏｌｌ": "roll",
                "挿絵の追加": "add-illustration",
            },
        ),
        (
            "zh_Hans",
            {"替换": "search-replace", "骰": "roll", "插图添加": "add-illustration", "章节　列出": "list-chapters"},
        ),
    ],
)
def test_search_puts_the_best_command_first(desk, visit, language, firsts):
    page = visit(desk / language / "echo.html")
    assert {query: search(page, query)[0] for query in firsts} == firsts
    assert search(page, "(.*zzz[") == []
    assert page.inner_text("[role=status]") == page.get_attribute("[role=status]", "data-nothing")


def test_search_finds_aliases_but_not_what_every_page_says(project, publish, visit):
    page = visit(publish(project(GROUPED), "html") / "index.html")
    found = [search(page, query) for query in ("heading", "book.title", "delete", "secret title")]
    assert found[:3] == [["book title"], ["book title"], []]
    assert "secret" not in found[3]


def test_search_by_keyboard(desk, visit):
    page = visit(desk / "en/index.html")
    page.keyboard.type("/backup")
    page.wait_for_selector(".results mark")
    page.keyboard.press("Escape")
    assert (page.input_value("input"), page.is_visible(".results")) == ("", False)
    second = search(page, "backup")[1]
    page.dispatch_event("input", "keydown", {"key": "Enter", "isComposing": True, "bubbles": True})
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url(f"**/{second}.html")
    search(page, "roll")
    page.keyboard.press("Enter")
    page.wait_for_url("**/roll.html")


def test_the_language_switch_stays_on_the_command(desk, visit):
    page = visit(desk / "en/roll.html")
    page.click("#section-2 a")
    for name, folder, summary in [("日本語", "ja", "サイコロを振る"), ("中文", "zh_Hans", "掷骰子")]:
        page.click("summary")
        page.click(f".languages a:has-text('{name}')")
        page.wait_for_url(f"**/{folder}/roll.html#section-2")
        assert (page.inner_text(".summary"), page.get_attribute("html", "lang")) == (summary, folder.replace("_", "-"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_until_the_reader_chooses(desk, visit, scheme):
    def is_dark():
        return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    page = visit(desk / "en/index.html", color_scheme=scheme)
    assert is_dark() == (scheme == "dark")
    page.click(".theme")
    assert is_dark() != (scheme == "dark")
    page.goto((desk / "ja/roll.html").as_uri())
    assert is_dark() != (scheme == "dark")


def test_nothing_is_wider_than_a_phone(desk, project, publish, visit):
    long = "w" * 28
    signature = [{"name": long * 2, "option": True, "description": long * 4}]
    wide = {"human_name": long * 3, "signature": signature, "examples": [{"line": f"/x {long * 3}"}]}
    folder = publish(project(json.dumps({"commands": {f"{long}.{long}": wide}}), app=f"name: {long}"), "html")
    paths = [desk / language / f"{name}.html" for language in LANGUAGES for name in ("index", "search-replace")]
    page = visit(paths[0], viewport={"width": 320, "height": 600})
    for path in [*paths, *folder.glob("*.html")]:
        page.goto(path.as_uri())
        assert search(page, "w")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path


def test_a_page_does_not_grow_with_the_project(project, publish, visit):
    commands = {f"c{number:03}": {"human_name": f"Number {number}"} for number in range(1000)}
    folder = publish(project(json.dumps({"commands": commands})), "html")
    assert max(path.stat().st_size for path in folder.glob("c*.html")) < 4000
    page = visit(folder / "c999.html")
    assert page.evaluate("window.commandIndex") is None
    assert len(search(page, "number")) == 50
    assert page.inner_text("[role=status]") == "Results: 50 / 1000"
    assert search(page, "number 99")[0] == "c099"

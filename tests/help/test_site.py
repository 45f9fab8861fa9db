import json
import re
import shutil
from urllib.parse import unquote

import pytest

from cmdloom.runtime.search import WEIGHTS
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
    page.wait_for_function("window.commandIndex && document.querySelector('[role=status]').innerText.at(-1) != '…'")
    return page.locator(".results code").all_inner_texts()


def dead_links(site):
    for path in site.rglob("*.html"):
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


def test_search_has_the_weights_of_the_command_bar(desk, visit):
    assert visit(desk / "en/index.html").evaluate("WEIGHTS") == WEIGHTS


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
    page.goto((folder / "c500.html").as_uri())
    assert page.locator(".side .more").all_inner_texts() == ["… 490 more", "… 489 more"]


PHRASES = {
    "en": {
        "restoring": "restore-backup",
        "search_replace": "search-replace",
        "How do I restore a backup?": "restore-backup",
        "count the words in my novel": "count-words",
        "rolling some dice": "roll",
        "illus": "add-illustration",
        "--book": "--book DIR",
        "DESK_BOOK": "--book DIR",
    },
    "ja": {
        "バックアップを復元する": "restore-backup",
        "語数を数えたい": "count-words",
        "文字数": "count-words",
        "さいころをふる": "roll",
        "文字列を置換するには": "search-replace",
        "--book": "--book DIR",
    },
    "zh_Hans": {
        "如何统计字数": "count-words",
        "文字数": "count-words",
        "我想恢复一个备份": "restore-backup",
        "怎么给书添加插图": "add-illustration",
    },
}


@pytest.mark.parametrize(("language", "label"), [("en", "destructive"), ("ja", "破壊的"), ("zh_Hans", "破坏性")])
def test_search_understands_phrases_options_and_severities(desk, visit, language, label):
    page = visit(desk / language / "index.html")
    assert {query: search(page, query)[0] for query in PHRASES[language]} == PHRASES[language]
    destructive = page.locator("tr:has(.destructive) a").all_inner_texts()
    first, *commands = search(page, label)
    assert (first, sorted(commands)) == (label, sorted(destructive))
    assert search(page, f"{label} backup")[:2] in ([label, "restore-backup"], ["restore-backup", label])
    assert search(page, "--book")[0] == "--book DIR"
    page.keyboard.press("Enter")
    assert "--book" in page.inner_text(":target + table")
    assert not page.is_visible(".results")


@pytest.mark.parametrize(("locale", "folder"), [("ja-JP", "ja"), ("zh-CN", "zh_Hans"), ("de", "en")])
def test_the_top_page_leads_to_the_readers_language(desk, visit, locale, folder):
    page = visit(desk / "en/roll.html", locale=locale)
    page.goto((desk / "index.html").as_uri(), wait_until="commit")
    page.wait_for_url(f"**/{folder}/index.html")
    page.go_back()
    assert page.url.endswith("/en/roll.html")


@pytest.mark.parametrize("wanted", [["zh-TW"], ["zh-HK", "zh", "en"], ["de", "zh-Hant", "en"]])
def test_another_script_of_the_readers_language_is_offered(desk, visit, wanted):
    page = visit(desk / "en/roll.html")
    page.add_init_script(f"Object.defineProperty(navigator, 'languages', {{ value: {json.dumps(wanted)} }})")
    page.goto((desk / "index.html").as_uri())
    page.click(".top a[lang=zh-Hans]")
    page.wait_for_url("**/zh_Hans/index.html")
    page.goto((desk / "index.html").as_uri(), wait_until="commit")
    page.wait_for_url("**/zh_Hans/index.html")


@pytest.mark.parametrize(
    ("language", "heading", "synonyms"),
    [
        ("en", "severity", ["safe", "dangerous"]),
        ("ja", "影響度", ["安全", "危険"]),
        ("zh_Hans", "影响程度", ["安全", "不安全"]),
    ],
)
def test_search_knows_what_the_pages_call_things(desk, visit, language, heading, synonyms):
    page = visit(desk / language / "index.html")
    labels = page.locator("p .badge").all_inner_texts()
    assert sorted(search(page, heading)[:2]) == sorted(labels)
    for label, synonym in zip(labels, synonyms, strict=True):
        assert sorted(search(page, synonym)) == sorted(search(page, label))
    for query in ("-w", "－ｗ", "--whole"):
        assert sorted(search(page, query)) == ["search", "search-replace"]
    assert [search(page, query) for query in ("-n", "-W", "-h")] == [["search-replace"], [], ["-h, --help"]]
    assert search(page, "replace -i")[0] == "search-replace"
    assert "add-illustration" in search(page, page.inner_text("#section-2"))


def test_a_synonym_of_a_severity_hides_no_command(project, publish, visit):
    suite = "commands: {open: {human_name: Open the safe}, peek: {human_name: Peek, read_only: true}}"
    page = visit(publish(project(suite), "html") / "index.html")
    assert (search(page, "safe")[0], search(page, "read-only")[0]) == ("open", "peek")


def test_back_from_a_result_on_the_same_page_keeps_the_search(desk, visit):
    page = visit(desk / "en/index.html")
    search(page, "--book")
    page.keyboard.press("Enter")
    page.wait_for_url("**#section-*")
    page.go_back()
    page.wait_for_selector(".results a")
    assert page.input_value("input") == "--book"


def test_a_badge_stays_on_one_line_and_in_its_cell(desk, visit):
    misfits = """[...document.querySelectorAll("main .badge")].filter((badge) => {
        const range = new Range(), cell = badge.parentNode.getBoundingClientRect();
        range.selectNodeContents(badge);
        return range.getClientRects().length > 1 || range.getBoundingClientRect().right > cell.right;
    }).length"""
    page = visit(desk / "en/index.html")
    for width in (320, 704, 705, 800, 1024, 1025):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(misfits) == 0, width


def test_a_commands_page_has_what_a_reader_needs_to_run_it(desk, visit):
    page = visit(desk / "ja/search-replace.html", viewport={"width": 360, "height": 700})
    assert "--book DIR" in page.inner_text("main")
    told = page.locator(".for-models [lang]")
    assert (told.is_visible(), told.get_attribute("lang")) == (False, "en")
    assert "You work on a copy" in told.text_content()
    assert page.locator(".side a:has(code)").count() == 25
    broken_words = """() => [...document.querySelectorAll("kbd, h1")].flatMap((part) => {
        const walker = document.createTreeWalker(part, NodeFilter.SHOW_TEXT), range = new Range(), broken = [];
        while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\S+/g)) {
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
        return broken;
    })"""
    for width in range(320, 420, 20):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(broken_words) == []


@pytest.mark.parametrize("setup", ["", "delete Navigator.prototype.clipboard"])
def test_the_button_copies_the_command_without_its_output(project, publish, visit, setup):
    suite = "commands: {say: {human_name: Say, examples: [{line: '/say \"a b\" x-y', result: said}]}}"
    page = visit(publish(project(suite, app="name: app"), "html") / "say.html")
    page.evaluate(setup)
    page.click("text='Copy'")
    page.wait_for_selector("text=Copied")
    page.press("input", "ControlOrMeta+v")
    assert page.input_value("input") == "app say 'a b' x-y"


def test_the_keyboard_keeps_its_place(desk, visit):
    page = visit(desk / "en/index.html")
    page.evaluate("scrollTo(0, 600)")
    page.keyboard.type("/backu")
    page.wait_for_selector(".results a")
    for key in ("ArrowDown", "p", "ArrowDown", "s", "ArrowDown", "Backspace"):
        page.keyboard.press(key)
    assert (page.input_value("input"), page.evaluate("scrollY")) == ("backup", 600)
    page.press(".languages summary", "Enter")
    page.press(".languages a >> nth=1", "Escape")
    assert (page.is_visible(".languages a"), page.evaluate("document.activeElement.tagName")) == (False, "SUMMARY")


def test_search_waits_for_a_slow_index_and_retries_a_failed_one(desk, browser):
    with browser.new_context() as context:
        page, requests = context.new_page(), []
        page.route("**/search-index.js", lambda route: requests.append(route))
        page.goto((desk / "en/index.html").as_uri())
        with page.expect_request("**/search-index.js"):
            page.keyboard.type("/dice")
        assert page.inner_text("[role=status]") == "Loading…"
        with page.expect_request("**/search-index.js"):
            requests.pop().abort()
            page.wait_for_selector("text=could not be loaded")
        page.keyboard.press("Enter")
        requests.pop().continue_()
        page.wait_for_url("**/roll.html")


def test_the_theme_reaches_other_tabs_and_cached_pages(served, browser):
    # Playwright turns the back/forward cache off, and can't drive a page that comes from it. So another tab reports.
    program, cache_off = shutil.which("chromium"), ["--disable-back-forward-cache"]
    with browser.browser_type.launch(executable_path=program, ignore_default_args=cache_off) as caching:
        context = caching.new_context(color_scheme="light")
        page, other = context.new_page(), context.new_page()
        for tab in (other, page):
            tab.goto(f"{served}/en/index.html")
        page.evaluate("""addEventListener("pageshow", ({ persisted }) => {
            localStorage.shown = `${persisted} ${document.documentElement.dataset.theme}`;
        })""")
        page.click("td >> text=roll")
        page.click(".theme")
        other.wait_for_selector("[data-theme=dark] .theme[aria-pressed=true]")
        page.evaluate("setTimeout(() => history.back())")
        assert other.wait_for_function("localStorage.shown", polling=20).json_value() == "true dark"

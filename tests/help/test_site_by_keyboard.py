"""A reader's whole job without a mouse, in each browser and each layout."""

import pytest

from browsers import CONTROL, DOWN, ENTER, ESCAPE, SHIFT, TAB, Chromium, eventually

# What keeps a reader from seeing all of the focused element, or null.
FAULT = """(() => {
    const focused = document.activeElement, name = focused.outerHTML.slice(0, 100);
    if (focused === document.body || getComputedStyle(focused).outlineStyle === "none") return `no outline: ${name}`;
    for (const box of (focused.matches("main a:has(code)") ? focused.firstChild : focused).getClientRects()) {
        for (const y of [box.top + 2, box.bottom - 2]) {
            const found = document.elementFromPoint((box.left + box.right) / 2, y);
            if (!focused.contains(found)) return `${found?.tagName ?? "the window's edge"} hides ${name}`;
        }
    }
    return null;
})()"""


@pytest.fixture(params=["chromium", "firefox"])
def reader(request):
    if request.param == "firefox":
        yield request.getfixturevalue("firefox")
    else:
        with request.getfixturevalue("browser").new_context(locale="ja") as context:
            yield Chromium(context.new_page())


def is_on(reader, selector):
    return reader.evaluate(f"document.activeElement.matches({selector!r})")


def move_to(reader, selector, key=TAB, holding=""):
    """Press a key until the focus is there. It must be in plain view at each stop."""
    for _ in range(100):
        reader.type(key, holding)
        assert reader.evaluate(FAULT) is None
        if is_on(reader, selector):
            return
    pytest.fail(f"The keyboard does not reach {selector}")


def follow(reader, path):
    reader.type(ENTER)
    reader.wait_for_page(path)


def query(reader):
    return reader.evaluate("document.querySelector('input').value")


@pytest.mark.parametrize(
    ("width", "language", "words"),
    [(360, "zh_Hans", "替换"), (705, "en", "replace"), (1024, "ja", "置換"), (1280, "en", "-w")],
)
def test_a_readers_whole_job(reader, served, width, language, words):
    reader.resize(width, 520)
    reader.open(served)
    reader.wait_for_page("/ja/index.html")
    assert reader.evaluate("innerWidth") == width

    for folder in dict.fromkeys(["en", language]):
        move_to(reader, ".languages summary")
        reader.type(ENTER)
        move_to(reader, f".languages a[lang={folder.replace('_', '-')}]")
        follow(reader, f"/{folder}/index.html")

    move_to(reader, ".skip")
    follow(reader, "#content")
    move_to(reader, "main > h2:last-of-type a")
    move_to(reader, ".home", holding=SHIFT)

    reader.type("/c")
    eventually(lambda: reader.evaluate("document.querySelectorAll('.results a').length") > 8)
    move_to(reader, ".results li:nth-child(9) a", DOWN)
    reader.type(ESCAPE + words)
    move_to(reader, ".results [href='search-replace.html']", DOWN)
    follow(reader, f"/{language}/search-replace.html")

    move_to(reader, ".sample button")
    reader.type(ENTER)
    eventually(lambda: reader.evaluate("document.activeElement.innerText == document.activeElement.dataset.copied"))
    reader.type("/")
    reader.type("v", CONTROL)
    assert (query(reader), reader.evaluate(FAULT)) == ("desk search-replace Mara Nora --whole-word", None)

    reader.back()
    eventually(lambda: is_on(reader, ".search:has(.results:not([hidden]) a) input"))
    assert (query(reader), reader.evaluate(FAULT)) == (words, None)
    move_to(reader, ".results [href='search-replace.html']", DOWN)
    follow(reader, f"/{language}/search-replace.html")

    move_to(reader, ".side .all")
    move_to(reader, ".trail a", holding=SHIFT)
    move_to(reader, ".side [href='book-title.html']")
    follow(reader, f"/{language}/book-title.html")

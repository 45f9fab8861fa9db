from browsers import DOWN, ENTER, ESCAPE, TAB, eventually


def test_a_page_from_the_back_forward_cache_takes_the_chosen_theme(firefox, served):
    firefox.send("Navigate", url=f"{served}/en/index.html")
    firefox.evaluate("document.body.dataset.visited = 'yes'")
    # Not by a click: Marionette then listens for `unload`, which keeps a page out of the cache.
    firefox.send("Navigate", url=f"{served}/en/roll.html")
    firefox.click(".theme")
    firefox.send("Back")
    shown = firefox.evaluate("[document.body.dataset.visited, getComputedStyle(document.body).colorScheme]")
    assert shown == ["yes", "dark"]


def test_from_the_top_page_to_a_command_by_keyboard(firefox, served):
    firefox.send("Navigate", url=served)
    firefox.wait_for_page("/ja/index.html")
    firefox.evaluate("scrollTo(0, 600)")
    firefox.type("/バックアップを")
    eventually(lambda: firefox.evaluate("document.querySelectorAll('.results a').length"))
    firefox.type(DOWN + "復元する")
    assert firefox.evaluate("[document.querySelector('input').value, scrollY]") == ["バックアップを復元する", 600]
    firefox.type(ENTER)
    firefox.wait_for_page("/ja/restore-backup.html")
    firefox.click(".languages summary")
    firefox.type(TAB + ESCAPE)
    assert firefox.evaluate("document.activeElement.matches('.languages:not([open]) summary')")
    firefox.type(ENTER + TAB + ENTER)
    firefox.wait_for_page("/en/restore-backup.html")
    firefox.send("Navigate", url=served)
    firefox.wait_for_page("/en/index.html")

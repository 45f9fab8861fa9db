"""`i18n add`."""

from gettext import c2py

import pytest


@pytest.mark.parametrize(
    ("tag", "folder", "forms"),
    [
        ("de", "de", [1, 0, 1, 1, 1]),
        ("ru_RU.UTF-8", "ru_RU", [2, 0, 1, 2, 0]),
        ("CS", "cs", [2, 0, 1, 2, 2]),
        ("sr-latn", "sr_Latn", [2, 0, 1, 2, 0]),
        ("ko", "ko", [0, 0, 0, 0, 0]),
    ],
)
def test_both_catalogs_get_the_languages_plural_rule(shop, msgfmt, tag, folder, forms):
    before = shop.files()
    assert shop.data("add", tag)["language"] == folder
    assert before.items() < shop.files().items()
    for domain in ("messages", "cmdloom"):
        assert list(map(c2py(shop.read(folder, domain).plural_expr), (0, 1, 2, 5, 21))) == forms
    assert shop.read(folder)["greet.name"].auto_comments == ["Greet"]
    assert shop.text(folder, "cmdloom").count("msgstr[0]") > 0
    assert msgfmt(shop.files()) == []
    assert not any(folder in path for path in shop.data("extract")["written"])


def test_the_new_catalogs_are_used_as_they_are_filled_in(shop):
    shop("add", "de")
    shop.edit(shop.path("de"), '"greet.hello"\nmsgstr ""', '"greet.hello"\nmsgstr "Hallo, {who}."')
    shop.edit(shop.path("de", "cmdloom"), '"error"\nmsgstr ""', '"error"\nmsgstr "Fehler: {message}"')
    assert shop.tool("run", "greet", "--lang", "de") == (0, "Hallo, Ann.\n", "")
    assert shop.tool("run", "nothing", "--lang", "de").err.startswith("Fehler: ")


@pytest.mark.parametrize("words", [["zh_CN"], ["zh_CN", "--all"], ["zh-hant"], ["zh_HK"]])
def test_a_language_that_cmdloom_has_needs_one_catalog(shop, words):
    assert len(shop.data("add", *words)["written"]) == 1


@pytest.mark.parametrize("tag", ["ja", "JA", "en", "zh", "zh-CN"])
def test_a_language_is_never_started_twice(shop, tag):
    shop("add", "zh_Hans")
    before, outcome = shop.files(), shop("add", tag)
    assert (outcome.code, shop.files()) == (1, before)
    assert "already has" in outcome.err


def test_only_the_catalog_that_is_lacking_is_written(shop):
    shop.write(shop.path("de"), shop.text("en"))
    assert len(shop.data("add", "de")["written"]) == 1
    assert shop.text("de") == shop.text("en")


@pytest.mark.parametrize("tag", ["", "xx", "German", "../de", "de/../..", "de_", "C", "und", "de\n"])
def test_what_is_no_language_is_refused(shop, tag):
    before, outcome = shop.files(), shop("add", tag)
    assert (outcome.code, shop.files()) == (2, before)
    assert "not a known language" in outcome.err

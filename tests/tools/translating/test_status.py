"""`i18n status`, also on the catalogs that this repository ships."""

import json
import shutil

import pytest

from support import REPOSITORY, catalog

KINDS = ("missing", "fuzzy", "stale", "placeholders", "unused")


def faults(shop):
    rows = shop.data("status")["catalogs"]
    return {(row["language"], kind): row[kind] for row in rows for kind in KINDS if row[kind]}


@pytest.mark.parametrize(
    ("language", "old", "new", "expected"),
    [
        ("ja", '"挨拶"', '""', {("ja", "missing"): ["greet.name"]}),
        ("en", '"Greet"', '""', {("en", "missing"): ["greet.name"]}),
        ("ja", 'msgid "greet.name"', '#, fuzzy\nmsgid "greet.name"', {("ja", "fuzzy"): ["greet.name"]}),
        ("en", '"Greet"', '"Wave"', {("ja", "stale"): ["greet.name"]}),
        ("ja", "{who}さん", "{woh}さん", {("ja", "placeholders"): ["greet.hello"]}),
        ("ja", "{who}さん", "｛who｝さん", {("ja", "placeholders"): ["greet.hello"]}),
        ("ja", '"挨拶"', '"挨拶"\nmsgid "x"\nmsgstr "y"', {("ja", "unused"): ["x"]}),
    ],
)
def test_each_fault_is_listed_and_fails_strict(shop, language, old, new, expected):
    shop.extract()
    assert shop("status", "--strict").code == 0
    shop.edit(shop.path(language), old, new)
    before = shop.files()
    assert faults(shop) == expected
    (key,), outcome = *expected.values(), shop("status", "--strict")
    assert (outcome.code, shop.files()) == (1, before)
    assert f": {key}\n" in outcome.out


def test_wrong_placeholders_are_shown_with_their_line(shop):
    shop.extract()
    shop.edit(shop.path("ja"), "{who}さん", "{ID}さん")
    line = shop.text("ja").split("\n").index('msgid "greet.hello"') + 1
    assert f"messages.po:{line}: the translation has {{ID}}, and the source has {{who}}" in shop("status").out


def test_a_plural_that_lacks_a_form_is_missing(shop, msgfmt):
    entries = {"greet.name": ["a", "b"], "greet.hello": "{who}"}
    shop.write(shop.path("ru"), catalog(entries, "nplurals=3; plural=n % 3;"))
    assert faults(shop) == {("ru", "missing"): ["greet.name"]}
    shop.extract()
    assert faults(shop) == {("ru", "missing"): ["greet.name"]}
    assert msgfmt(shop.files()) == []


def test_cmdlooms_messages_count_while_the_project_has_a_catalog_for_them(shop):
    shop.write(shop.path("de"), shop.text("en"))
    assert shop("status", "--strict").code == 0
    shop("add", "de")
    assert "error" in faults(shop)["de", "missing"]
    assert " more\n" in shop("status").out


def test_a_key_cannot_drive_the_terminal(shop):
    shop.append("ja", 'msgid "\x1b[2J"\nmsgstr "x"')
    assert "unused: \\x1b[2J" in shop("status").out


@pytest.mark.parametrize("name", ["starter", "desk", "desk-plugin"])
def test_the_projects_that_come_with_cmdloom_are_complete_and_current(tool, tmp_path, msgfmt, name):
    if name == "starter":
        tool("-C", tmp_path, "init", name)
    else:
        shutil.copytree(REPOSITORY / "examples" / name, tmp_path / name, ignore=shutil.ignore_patterns(".*"))
    assert tool("-C", tmp_path / name, "i18n", "status", "--strict").code == 0
    assert json.loads(tool("-C", tmp_path / name, "i18n", "extract", "--output", "json").out)["written"] == []
    assert msgfmt((tmp_path / name).rglob("*.po*")) == []


def test_msgfmt_accepts_every_catalog_of_the_repository(msgfmt):
    folders = ("locales", "examples", "framework", "docs", "tests")
    assert msgfmt(path for folder in folders for path in (REPOSITORY / folder).rglob("*.po")) == []

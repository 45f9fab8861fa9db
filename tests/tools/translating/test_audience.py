"""`add` and `status` cover the framework's messages that users see, unless asked for all."""

import pytest

from support import catalog

USERS = {"error", "call.unknown_option", "os.disk_full", "shell.welcome", "site.copy", "config.set.name"}
AUTHORS = {"rule.reserved", "diff.none", "hint.add_type", "run.defer_needs_async", "tool.failed", "serve.port"}


def keys(shop, language):
    return {entry.id if isinstance(entry.id, str) else entry.id[0] for entry in shop.read(language, "cmdloom")} - {""}


def state(shop, *words):
    return next(row for row in shop.data("status", *words)["catalogs"] if row["domain"] == "cmdloom")


def test_a_new_language_gets_what_users_see_with_its_notes(shop):
    shop("add", "de")
    shop.extract()
    assert keys(shop, "de") & (USERS | AUTHORS) == USERS
    text, note = shop.read("de", "cmdloom")["type.count"].auto_comments
    assert text == "count"
    assert note.startswith("Translators: ") and "-vvv" in note


def test_all_extends_a_catalog_and_keeps_its_translations(shop):
    shop("add", "de")
    shop.edit(shop.path("de", "cmdloom"), '"error"\nmsgstr ""', '"error"\nmsgstr "Fehler: {message}"')
    assert len(shop.data("add", "de", "--all")["written"]) == 1
    shop.extract()
    assert keys(shop, "de") >= USERS | AUTHORS
    assert shop.read("de", "cmdloom")["error"].string == "Fehler: {message}"
    assert "already has" in shop("add", "de", "--all").err


def test_all_gives_what_a_partly_shipped_language_lacks(shop):
    shop("add", "zh_TW", "--all")
    assert keys(shop, "zh_TW") & (USERS | AUTHORS) == AUTHORS


@pytest.mark.parametrize("words", [[], ["--all"]])
def test_status_misses_the_authors_messages_only_if_asked(shop, words):
    shop("add", "de", *words)
    usual, every = state(shop), state(shop, "--all")
    assert set(usual["missing"]) & (USERS | AUTHORS) == USERS
    assert set(every["missing"]) >= USERS | AUTHORS
    assert (usual["total"], usual["unused"]) == (len(usual["missing"]), [])


def test_a_translated_message_for_authors_is_kept_and_checked(shop):
    shop.write(shop.path("de", "cmdloom"), catalog({"diff.none": "Nichts.", "rule.reserved": "{nome}"}))
    shop.extract()
    assert shop.tool("diff", ".", ".", "--lang", "de").code == 0
    assert shop.read("de", "cmdloom")["diff.none"].string == "Nichts."
    assert (state(shop)["translated"], state(shop)["placeholders"]) == (1, ["rule.reserved"])


def test_the_texts_of_builtins_can_be_translated(shop):
    shop.write("app.yaml", "builtins: [completion]")
    shop.write(shop.path("de", "cmdloom"), catalog({"completion.name": "Ergänzung einrichten"}))
    for language, title in [
        ("de", "Ergänzung einrichten"),
        ("zh_TW", "自動補齊"),
        ("ja", "補完"),
        ("fr", "Set up Tab"),
    ]:
        assert title in shop.tool("run", "--help", "--lang", language).out

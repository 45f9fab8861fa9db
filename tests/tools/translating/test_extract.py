"""`i18n extract`."""

import os
import shutil

import pytest
from babel.messages.mofile import write_mo

from support import catalog, process

JA = ("ja", "messages")
HELLO = "{who}さん、こんにちは。"


def test_entries_carry_their_place_and_the_default_text(shop):
    shop.extract()
    above = '#. Hello, {who}.\n#: handlers.py:2\nmsgid "greet.hello"\n'
    assert f'{above}msgstr "{HELLO}"' in shop.text("ja")
    assert f'{above}msgstr ""' in (shop.root / "locales/messages.pot").read_text("utf-8")
    assert shop.read("en")["greet.name"].locations == [("command_specs/suite.yaml", 4)]
    assert not any(entry.fuzzy for entry in shop.read("ja"))


def test_a_project_without_catalogs_gets_one_in_its_default_language(shop):
    shutil.rmtree(shop.root / "locales")
    shop.write("app.yaml", "language: ru")
    shop.write("handlers.py", 'raise SystemExit\ndef greet(ctx): return ctx.text("cart.apples", n=2)')
    assert shop.extract()["ru", "messages"]["added"] == ["cart.apples", "greet.name"]
    assert shop.read("ru")["cart.apples"].string == ("", "", "")


def test_a_changed_text_marks_its_translations_fuzzy_until_they_are_reviewed(shop):
    shop.extract()
    shop.edit(shop.path("en"), "Hello,", "Goodbye,")
    assert shop.extract()[JA]["fuzzy"] == ["greet.hello"]
    assert shop.tool("run", "greet", "--lang", "ja").out == "Goodbye, Ann.\n"
    shop.edit(shop.path("en"), "Goodbye,", "Bye,")
    shop.extract()
    assert '#. Bye, {who}.\n#: handlers.py:2\n#, fuzzy\n#| msgid "Hello, {who}."\n' in shop.text("ja")
    shop.edit(shop.path("ja"), "#, fuzzy\n", "")
    assert shop.extract()[JA]["fuzzy"] == []
    assert "#|" not in shop.text("ja")
    assert shop.tool("run", "greet", "--lang", "ja").out == "Annさん、こんにちは。\n"


def test_a_wrapped_comment_or_an_emptied_default_is_no_change_of_text(shop):
    shop.extract()
    shop.edit(shop.path("ja"), "#. Hello, {who}.", "#. Hello,\n#. {who}.")
    shop.edit(shop.path("en"), '"Greet"', '""')
    assert shop.extract()[JA]["fuzzy"] == []
    assert shop.read("ja")["greet.name"].auto_comments == ["Greet"]


def test_a_similar_key_lends_no_translation(shop):
    shop.edit(shop.root / "handlers.py", "greet.hello", "greet.hello2")
    changes = shop.extract()[JA]
    assert (changes["added"], changes["obsolete"]) == (["greet.hello2"], ["greet.hello"])
    assert shop.read("ja")["greet.hello2"].string == ""


@pytest.mark.parametrize("reworded", [False, True])
def test_an_obsolete_entry_comes_back_with_its_key(shop, reworded):
    shop.edit(shop.path("ja"), 'msgid "greet.hello"', '# Polite.\nmsgid "greet.hello"')
    shop.edit(shop.root / "handlers.py", "greet.hello", "other")
    shop.extract()
    if reworded:
        shop.edit(shop.path("en"), "Hello,", "Hi,")
    shop.edit(shop.root / "handlers.py", "other", "greet.hello")
    assert shop.extract()[JA]["restored"] == ["greet.hello"]
    entry = shop.read("ja")["greet.hello"]
    assert (entry.string, entry.user_comments[0], entry.fuzzy) == (HELLO, "Polite.", reworded)
    assert "other" not in shop.text("ja")


def test_a_key_written_again_beside_its_obsolete_entry_keeps_both_texts(shop, msgfmt):
    shop.append("ja", '# Old.\n#~ msgid "greet.name"\n#~ msgstr "あいさつ"')
    shop.extract()
    entry = shop.read("ja")["greet.name"]
    assert (entry.string, entry.user_comments) == ("挨拶", ["Old.", 'msgid "greet.name"', 'msgstr "あいさつ"'])
    assert msgfmt(shop.files()) == []


def test_a_text_that_turns_plural_or_back_loses_no_form(shop, msgfmt):
    shop.write(shop.path("de"), catalog({"greet.name": ["Gruß", "Grüße"], "greet.hello": "Hallo, {who}."}))
    shop.extract()
    shop.write(shop.path("en"), catalog({"greet.name": "Greet", "greet.hello": ["Hi, {who}.", "Hi all, {who}."]}))
    shop.extract()
    german = shop.read("de")
    assert (german["greet.name"].string, german["greet.hello"].string) == (("Gruß", "Grüße"), ("Hallo, {who}.", ""))
    assert german["greet.hello"].fuzzy
    assert msgfmt(shop.files()) == []


@pytest.mark.parametrize(
    "text",
    [
        "#  indented, "
        + " and long" * 20
        + '\n#\n# twice\n# twice\n#, max-length:20\n#~ msgctxt "c"\n#~ msgid "x"\n#~ msgstr "y"',
        '#------------\n#~ msgid "gone"\n#~ msgstr ""\n#~ "wrapped "\n#~ "\\343\\201\\202"',
        '#. Was\n#, fuzzy\n#~ msgid "gone"\n#~ msgstr "x"',
        "# A last word.",
    ],
)
def test_what_other_tools_wrote_stays_as_it_is(shop, text):
    shop.edit(shop.path("ja"), "Plural-Forms", "X-Generator: Poedit 3.4\\nPlural-Forms")
    shop.append("ja", text)
    shop.extract()
    assert text in shop.text("ja")
    assert "X-Generator: Poedit 3.4" in shop.text("ja")


def test_the_previous_text_of_an_obsolete_entry_is_no_error(shop):
    shop.append("ja", '#, fuzzy\n#~| msgid "older"\n#~ msgid "gone"\n#~ msgstr "x"')
    assert shop.tool("run", "greet", "--lang", "ja") == (0, "Annさん、こんにちは。\n", "")
    shop.extract()
    assert shop.read("ja").obsolete["gone"].string == "x"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("UTF-8", "Shift_JIS").encode("cp932"),
        lambda text: text.replace("UTF-8", "CHARSET").replace("1; plural=0", "INTEGER; plural=EXPRESSION").encode(),
        lambda text: text.partition("\n\n")[2].encode(),
        lambda text: text.replace("\n\n", "\n").replace("\n", "\r").encode(),
    ],
)
def test_a_catalog_saved_another_way_becomes_utf8_with_a_whole_header(shop, msgfmt, saved):
    shop.write(shop.path("ja"), saved(shop.text("ja")))
    shop.extract()
    assert (shop.read("ja")["greet.hello"].string, shop.read("ja").num_plurals) == (HELLO, 1)
    assert msgfmt(shop.files()) == []


def test_windows_line_ends_are_kept(shop):
    shop.extract()
    for path, data in shop.files().items():
        path.write_bytes(data.replace(b"\n", b"\r\n"))
    assert shop.data("extract")["written"] == []
    shop.edit(shop.root / "handlers.py", "def", "\ndef")
    shop.extract()
    assert b"handlers.py:3\r\n" in shop.path("ja").read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("more.py", 'raise Refusal("error.full")'),
        ("more.py", 'context.text("error.full")'),
        ("more.py", 'ctx.text(f"error.{kind}")'),
        ("more.py", 'ctx.text("error." + kind)'),
        ("more.py", 'ctx.text("error.{}".format(kind))'),
        ("more.py", 'ctx.text("error.%s" % kind)'),
        ("a folder/more.py", "x = 1  # i18n: keep error.*"),
        ("app.yaml", "name: x  # i18n: keep greet.name, error.full"),
        ("extras/registered.yaml", "commands: {x: {human_name: {key: error.full}}}"),
    ],
)
def test_keys_that_no_call_spells_out_are_kept(shop, name, content):
    for language in ("en", "ja"):
        shop.append(language, 'msgid "error.full"\nmsgstr "!"\n\nmsgid "unused"\nmsgstr "?"')
    shop.write(name, content)
    assert shop.extract()[JA]["obsolete"] == ["unused"]
    assert shop.read("ja")["error.full"].locations == [(name, 1)]


def test_a_keep_comment_adds_a_key_that_it_names(shop):
    shop.write("more.py", "# i18n: keep brand.new nothing.*")
    assert shop.extract()[JA]["added"] == ["brand.new"]


def test_a_handler_module_in_a_folder_that_is_passed_over_is_read(shop):
    shop.write("build/steps.py", (shop.root / "handlers.py").read_text())
    (shop.root / "handlers.py").unlink()
    shop.edit(shop.root / "command_specs/suite.yaml", "handlers: handlers", "handlers: build.steps")
    shop.write("build/__init__.py", "")
    shop.extract()
    assert shop.read("ja")["greet.hello"].locations == [("build/steps.py", 2)]


def test_nothing_is_made_obsolete_while_a_handler_module_is_missing(shop):
    shop.extract()
    before = shop.text("ja")
    (shop.root / "handlers.py").unlink()
    outcome = shop("extract")
    assert (outcome.code, shop.text("ja")) == (0, before)
    assert 'were not found: "handlers"' in outcome.err


ENTRY = 'msgid "a"\nmsgstr "b"\n'
PO = "locales/ja/LC_MESSAGES/messages.po"


@pytest.mark.parametrize("words", [["extract"], ["status"], ["add", "de"]])
@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("command_specs/suite.yaml", "commands: [", "suite.yaml:"),
        ("app.yaml", "langauge: ja", "app.yaml:1"),
        ("handlers.py", "x = 1\ndef greet(ctx:\n", "handlers.py:2"),
        ("more.py", b"\xff\x00", "not valid Python"),
        ("locales/en/LC_MESSAGES/messages.po", 'msgid "a"\nmsgstr "b', "messages.po:2"),
        ("locales/de/LC_MESSAGES/cmdloom.po", "nonsense", "cmdloom.po:1"),
        (PO, f"<<<<<<< HEAD\n{ENTRY}", "messages.po:1"),
        (PO, ENTRY + ENTRY, "also on line 1"),
        (PO, ENTRY + 'msgstr "c"', "messages.po:1"),
        (PO, 'msgstr "c"\n' + ENTRY, "messages.po:1"),
        (PO, 'msgid "a"\n#~ msgstr "b"', "messages.po:1"),
        (PO, '#~ msgid "a"\n#~ msgstr bare', "messages.po:2"),
        (PO, 'msgid "a"\nmsgstr "あ"'.encode("cp932"), "save it as UTF-8"),
        (PO, catalog({}, "nplurals=2; plural=n +;"), "Plural-Forms"),
    ],
)
def test_a_broken_file_is_named_and_nothing_is_written(shop, words, name, content, said):
    shop.write(name, content)
    before, outcome = shop.files(), shop(*words)
    assert (outcome.code, shop.files()) == (3, before)
    assert said in outcome.err


def test_a_failed_write_leaves_each_file_whole_and_the_next_run_finishes(shop, monkeypatch):
    shop.extract()
    shop.edit(shop.path("en"), "Hello,", "Hi,")
    before, replace = shop.files(), os.replace

    def full_disk(source, target):
        if "ja" in target.parts:
            raise OSError(28, "No space left on device")
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", full_disk)
        outcome = shop("extract")
    assert (outcome.code, shop.files().keys()) == (1, before.keys())
    assert "No space left" in outcome.err
    assert shop.files()[shop.path("ja")] == before[shop.path("ja")]
    assert shop.extract()[JA]["fuzzy"] == ["greet.hello"]


def test_a_compiled_catalog_is_left_alone(shop):
    with shop.path("en").with_suffix(".mo").open("wb") as file:
        write_mo(file, shop.read("en"))
    shop.path("en").unlink()
    assert "msgunfmt" in shop("extract").err
    assert not shop.path("en").exists()
    assert shop.read("ja")["greet.name"].auto_comments == ["Greet"]
    assert shop("status", "--strict").code == 0


def test_a_text_that_msgfmt_would_refuse_gives_a_warning(shop):
    shop.edit(shop.path("ja"), "挨拶", "挨拶\\n")
    assert '"greet.name" starts or ends with a line break' in shop("extract").err


def test_a_rewording_of_cmdloom_stays_short(shop):
    shop.write(shop.path("ja", "cmdloom"), catalog({"error": "失敗: {message}", "no.such.key": "x"}))
    assert shop.extract()["ja", "cmdloom"]["obsolete"] == ["no.such.key"]
    assert [entry.id for entry in shop.read("ja", "cmdloom") if entry.id] == ["error"]


@pytest.mark.skipif(not shutil.which("msgcat"), reason="needs GNU gettext")
def test_a_catalog_that_gettext_rewrote_is_not_fuzzy(shop):
    shop.edit(shop.path("en"), "Greet", "Greet " + "well-known people " * 12 + "in C:\\\\")
    shop.extract()
    assert process(["msgcat", "--width=30", "-o", shop.path("ja"), shop.path("ja")]).returncode == 0
    assert shop("status", "--strict").code == 0
    assert shop.extract()[JA]["fuzzy"] == []

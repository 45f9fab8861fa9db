"""A plain text is its own msgid."""

import io
import json
import os
import shutil
from threading import Event

import pytest
from babel.messages.frontend import CommandLineInterface
from babel.messages.pofile import write_po

from model_server import SILENCE, ModelServer, error
from support import TOOL_COMMAND, catalog, process

SUITE = """
handlers: handlers
commands:
  greet:
    human_name: Greet
    description: |
      Says "hello", 100% of the time.
      Twice.
    signature:
      - {name: dry-run, type: flag, description: {text: Open, context: verb, note: What one does to a door.}}
      - {name: state, optional: true, description: Open}
      - {name: brand, optional: true, description: {text: Acme, translate: false}}
"""
HANDLERS = """
def greet(ctx, dry_run, state, brand):
    # Translators: who is a first name,
    # and never empty.
    hello = ctx.text("Hello, {who}.", who="Ann")
    return [hello, ctx.plural("{n} file", "{n} files", 3)]
"""
JAPANESE = {
    "Greet": "挨拶",
    'Says "hello", 100% of the time.\nTwice.': "必ず挨拶します。",
    "Open": "営業中",
    "verb": "開く",
    "Hello, {who}.": "{who}さん、こんにちは。",
    "{n} file": ["{n} 個のファイル"],
}


@pytest.fixture
def plain(shop):
    """The workshop with plain texts, and no catalog yet."""
    shutil.rmtree(shop.root / "locales")
    for name, text in (("command_specs/suite.yaml", SUITE), ("handlers.py", HANDLERS), ("app.yaml", "")):
        shop.write(name, text)
    return shop


@pytest.fixture
def translated(plain):
    """Filled in and saved by Babel, as a translator's editor would."""
    plain.data("add", "ja")
    entries, file = plain.read("ja"), io.BytesIO()
    for entry in list(entries)[1:]:
        entry.string = JAPANESE[entry.context or (entry.id[0] if entry.pluralizable else entry.id)]
    write_po(file, entries)
    plain.path("ja").write_bytes(file.getvalue())
    return plain


def run(shop, *words):
    return shop.tool("-C", shop.root, "run", *words).out


def edit_spec(shop, old, new):
    shop.edit(shop.root / "command_specs/suite.yaml", old, new)


def test_add_and_translate_is_all_that_it_takes(translated):
    assert run(translated, "greet", "--lang", "ja") == "Annさん、こんにちは。\n3 個のファイル\n"
    assert run(translated, "greet") == "Hello, Ann.\n3 files\n"
    for _ in ("read", "from the cache"):
        shown = run(translated, "greet", "--help", "--lang", "ja") + run(translated, "--help", "--lang", "ja")
        assert [
            text for text in ("必ず挨拶します。", "開く", "営業中", "Acme", "greet  挨拶") if text not in shown
        ] == []
    translated.extract()
    assert translated("status", "--strict").code == 0
    assert not translated.path("en").exists()
    assert translated.tool("-C", translated.root, "check").code == 0


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_table_headings_and_pages_are_translated(plain):
    from terminals import Screen

    returns = "{type: list, items: {type: object, fields: [{name: t, label: Title}]}}"
    plain.write(
        "command_specs/suite.yaml", f"{{handlers: handlers, commands: {{ls: {{human_name: L, returns: {returns}}}}}}}"
    )
    plain.write("handlers.py", "def ls(): return [{'t': 'Emma'}]")
    plain.data("add", "ja")
    plain.edit(plain.path("ja"), '"Title"\nmsgstr ""', '"Title"\nmsgstr "書名"')
    plain.edit(plain.path("ja"), '"L"\nmsgstr ""', '"L"\nmsgstr "一覧"')
    with Screen([*TOOL_COMMAND, "-C", plain.root, "run", "ls", "--lang", "ja"]) as screen:
        assert (screen.exit_code(), screen.text.split()[0]) == (0, "書名")
    assert plain.tool("-C", plain.root, "docs", "--dir", plain.root / "site").code == 0
    assert "一覧" in (plain.root / "site/ja/ls.md").read_text("utf-8")


def test_the_catalog_has_notes_and_format_flags(plain):
    plain.data("add", "ja")
    entries = plain.read("ja")
    assert entries["Hello, {who}."].auto_comments == ["Translators: who is a first name,", "and never empty."]
    assert entries.get("Open", "verb").auto_comments == ["What one does to a door.", "spec:greet.dry_run.description"]
    assert plain.text("ja").count("#, python-brace-format\n") == 2
    assert "Acme" not in plain.text("ja")


def test_msgfmt_checks_the_placeholders(translated, msgfmt):
    translated.extract()
    assert msgfmt([translated.path("ja"), translated.root / "locales/messages.pot"]) == []
    translated.edit(translated.path("ja"), "{who}さん", "{woh}さん")
    assert msgfmt([translated.path("ja")])
    assert translated.data("status")["catalogs"][0]["placeholders"] == ["Hello, {who}."]
    assert run(translated, "greet", "--lang", "ja").startswith("Hello, Ann.")


def program(*words):
    def use(po, pot):
        if not shutil.which(words[0]):
            pytest.skip(f"needs {words[0]}")
        assert process([word.format(po=po, pot=pot) for word in words]).returncode == 0

    return use


def pybabel(po, pot):
    CommandLineInterface().run(["pybabel", "-q", "update", "-w", "30", "-l", "ja", "-i", str(pot), "-o", str(po)])


def translate_toolkit(po, pot):
    merged = io.BytesIO()
    convert = pytest.importorskip("translate.convert.pot2po").convertpot
    convert(io.BytesIO(pot.read_bytes()), merged, io.BytesIO(po.read_bytes()))
    po.write_bytes(merged.getvalue())


def without_comments(po, pot):
    po.write_bytes(b"".join(line for line in po.read_bytes().splitlines(True) if not line.startswith((b"#.", b"#:"))))


@pytest.mark.parametrize(
    "other_tool",
    [program("msgmerge", "-U", "--no-location", "{po}", "{pot}"), pybabel, translate_toolkit, without_comments],
    ids=["msgmerge", "pybabel", "translate-toolkit", "without-comments"],
)
def test_an_edited_text_is_followed_after_other_tools(translated, other_tool):
    translated.extract()
    other_tool(translated.path("ja"), translated.root / "locales/messages.pot")
    assert translated("status", "--strict").code == 0
    edit_spec(translated, "human_name: Greet", "\n\n    human_name: Welcome somebody")
    edit_spec(translated, "text: Open", "text: Unlock")
    changes = translated.extract()["ja", "messages"]
    assert (changes["fuzzy"], changes["added"]) == (["Welcome somebody", "Unlock (verb)"], [])
    assert '#, fuzzy\n#| msgid "Greet"\nmsgid "Welcome somebody"\nmsgstr "挨拶"' in translated.text("ja")
    assert translated.read("ja").get("Unlock", "verb").string == "開く"


def test_a_similar_text_elsewhere_gets_nothing_and_an_undone_edit_gets_everything_back(translated):
    edit_spec(translated, "{name: state, optional: true, description: Open}", "{name: other, description: Opens}")
    edit_spec(translated, "Greet", "Wave")
    assert translated.extract()["ja", "messages"]["added"] == ["Opens"]
    assert translated.read("ja")["Opens"].string == ""
    translated.write("command_specs/suite.yaml", SUITE)
    translated.extract()
    assert translated("status", "--strict").code == 0


def test_an_edited_plural_is_fuzzy(translated):
    translated.edit(translated.root / "handlers.py", "{n} files", "{n} documents")
    assert translated.data("status")["catalogs"][0]["stale"] == ["{n} file"]
    assert translated.extract()["ja", "messages"]["fuzzy"] == ["{n} file"]
    assert 'msgid_plural "{n} documents"\nmsgstr[0] "{n} 個のファイル"' in translated.text("ja")


def test_keys_stand_beside_plain_texts(shop):
    shop.write("app.yaml", "description: Greetings")
    shop.write("more.py", 'def f(ctx): ctx.text("new.key"), ctx.text("Done.")')
    added = {language: sorted(row["added"]) for (language, _), row in shop.extract().items()}
    assert added == {"en": ["new.key"], "ja": ["Done.", "Greetings", "new.key"]}
    assert run(shop, "greet", "--lang", "ja") == "Annさん、こんにちは。\n"
    problems = json.loads(shop.tool("-C", shop.root, "check", "--output", "json").out)["problems"]
    assert ["new.key" in each["message"] for each in problems if each["code"] == "missing-key"] == [True]


def test_a_registered_suite_in_the_project_is_collected(plain):
    plain.write("extras/more.yaml", "commands: {more: {human_name: Do more}}")
    plain.data("add", "ja")
    assert "Do more" in plain.read("ja")


def test_an_imported_program_is_translated_in_the_same_way(tool, tmp_path, monkeypatch):
    source = "import argparse\nparser = argparse.ArgumentParser('old')\nparser.add_argument('--all', help='Show all')\n"
    (tmp_path / "to_translate.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    assert tool("import", "to_translate:parser", "--dir", "moved").code == 0
    assert tool("-C", "moved", "i18n", "add", "ja").code == 0
    (path,) = tmp_path.rglob("messages.po")
    path.write_text(path.read_text("utf-8").replace('"Show all"\nmsgstr ""', '"Show all"\nmsgstr "すべて"'), "utf-8")
    assert "すべて" in tool("-C", "moved", "run", "--lang", "ja", "--help").out


@pytest.mark.parametrize(("first", "wrong"), [("одно яблоко", ["{n} file"]), ("{n} яблоко", [])])
def test_a_form_for_several_numbers_needs_n(plain, first, wrong):
    plain.data("add", "ru")
    forms = f'[0] "{first}"\nmsgstr[1] "{{n}} яблока"\nmsgstr[2] "{{n}} яблок"'
    plain.edit(plain.path("ru"), '[0] ""\nmsgstr[1] ""\nmsgstr[2] ""', forms)
    assert plain.data("status")["catalogs"][0]["placeholders"] == wrong


@pytest.mark.parametrize("language", ["sr@latin", "ca_ES@valencia", "en_GB"])
def test_a_variant_of_a_language_is_added_and_used(plain, language):
    assert plain.data("add", language)["language"] == language
    plain.edit(plain.path(language), '{who}."\nmsgstr ""', '{who}."\nmsgstr "Oi {who}"')
    assert [run(plain, "greet", "--lang", tag)[:2] for tag in (language, "en")] == ["Oi", "He"]


def test_notes_on_keys_are_carried_along_and_make_nothing_fuzzy(shop):
    shop.edit(shop.path("en"), 'msgid "greet.name"', '#. Translators: a verb.\nmsgid "greet.name"')
    shop.extract()
    shop.edit(shop.path("ja"), "#. Hello, {who}.", "#. Translators: be polite.\n#. Hello, {who}.\n#, python-format")
    shop.edit(shop.path("en"), "a verb.", "an order.")
    assert shop.extract()["ja", "messages"]["fuzzy"] == []
    assert shop.read("ja")["greet.name"].auto_comments == ["Greet", "Translators: an order."]
    assert shop.read("ja")["greet.hello"].auto_comments == ["Hello, {who}.", "Translators: be polite."]
    assert "#, python-format" in shop.text("ja")
    shop.edit(shop.root / "handlers.py", "    return", "    # Translators: at the door.\n    return")
    shop.extract()
    assert shop.read("ja")["greet.hello"].auto_comments == ["Hello, {who}.", "Translators: at the door."]


def model(change=lambda text: f"訳 {text}"):
    """A step of the script that translates every text of its request."""

    def reply(request):
        texts = json.loads((request.get("messages") or request["input"])[-1]["content"]).items()
        data = {id: [change(t["text"])] * len(t["forms"]) if "forms" in t else change(t["text"]) for id, t in texts}
        return f"Here you are:\n```json\n{json.dumps(data)}\n```"

    return reply


def translate(shop, *script, words=(), language="ja"):
    pytest.importorskip("openai")
    with ModelServer(*script) as server:
        return shop("translate", language, "--model", "m", "--base-url", server.url, *words), server


def test_a_model_fills_in_batches_and_its_work_is_marked(plain):
    outcome, server = translate(plain, model(), model(), words=["--batch-size", "3"])
    assert (outcome.code, len(server.requests)) == (0, 2)
    assert "What one does to a door." in server.requests[0]["messages"][1]["content"]
    marks = {(entry.fuzzy, *entry.user_comments) for entry in list(plain.read("ja"))[1:]}
    assert marks == {(True, "Model-translated by m.")}
    assert run(plain, "greet", "--lang", "ja") == "Hello, Ann.\n3 files\n"
    assert translate(plain)[1].requests == []


def test_each_batch_is_saved_before_the_next_over_the_responses_api_too(plain):
    def second(request):
        assert plain.read("ja")["Greet"].string == "訳 Greet"
        return model()(request)

    outcome, server = translate(plain, model(), second, words=["--batch-size", "3", "--api", "responses"])
    assert (outcome.code, server.paths) == (0, ["/v1/responses"] * 2)


def test_accepted_translations_are_shown_and_keys_are_translated_from_their_text(shop):
    shop.path("ja").write_text(catalog({"greet.name": "挨拶"}), "utf-8")
    assert translate(shop, model(), words=["--accept"])[0].code == 0
    assert run(shop, "greet", "--lang", "ja") == "訳 Hello, Ann.\n"
    assert shop.read("ja")["greet.name"].string == "挨拶"


def test_what_is_done_survives_a_failure_and_an_edit_meanwhile_wins(plain):
    def while_a_translator_saves(request):
        plain.edit(plain.path("ja"), 'time.\\nTwice."\nmsgstr ""', 'time.\\nTwice."\nmsgstr "私の訳"')
        return model()(request)

    outcome, _ = translate(plain, model(), while_a_translator_saves, error(400), words=["--batch-size", "1"])
    assert outcome.code == 1
    assert [entry.string for entry in list(plain.read("ja"))[1:4]] == ["訳 Greet", "私の訳", ""]


@pytest.mark.parametrize(
    "reply",
    [
        "Sorry.",
        '{"1": "訳", "2": ["{n} 個"',
        '{"1": "{woh}", "2": ["一つ"]}',
        '{"1": "{who}\\u001b[2J", "2": ["{n}", "{n}"]}',
        '{"1": "{who}\\n", "2": [3]}',
        '{"1": "{who} {", "2": [""]}',
    ],
)
def test_what_fails_the_checks_stays_empty(plain, reply):
    plain.write("command_specs/suite.yaml", "commands: {}")
    outcome, _ = translate(plain, reply, words=["--output", "json"])
    assert (outcome.code, json.loads(outcome.out)["catalogs"][0]["rejected"]) == (1, ["Hello, {who}.", "{n} file"])
    assert len(plain.data("status")["catalogs"][0]["missing"]) == 2


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_progress_is_shown_and_ctrl_c_keeps_what_is_done(plain):
    from terminals import Screen

    pytest.importorskip("openai")
    is_waiting = Event()
    with ModelServer(model(), lambda request: is_waiting.set() or SILENCE) as server:
        words = ["translate", "ja", "--model", "m", "--base-url", server.url, "--batch-size", "1"]
        with Screen([*TOOL_COMMAND, "-C", plain.root, "i18n", *words]) as screen:
            assert is_waiting.wait(60)
            screen.wait_for("Translating into ja")
            screen.type("\x03")
            assert screen.exit_code() == 130
    assert plain.read("ja")["Greet"].string == "訳 Greet"


def test_the_source_language_is_not_translated(plain):
    assert "nothing to translate" in plain("add", "en").err
    assert "nothing to translate" in translate(plain, language="en")[0].err

import io

import pytest
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from support import catalog

ENGLISH = {"hello": "Hello, {name}", "files": ["one file", "{n} files"]}
JAPANESE = catalog({"hello": "こんにちは、{name}", "files": ["{n}個"]}, "nplurals=1; plural=0;")
RUSSIAN_RULE = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"
RUSSIAN = catalog({"files": ["{n} файл", "{n} файла", "{n} файлов"]}, RUSSIAN_RULE)


def say(app, key, language, **values):
    return app.execute("say", {"key": key, "values": values}, language=language).result()


def with_header(line):
    return JAPANESE.replace("Content-Type", f"{line}\\nContent-Type")


@pytest.mark.parametrize(
    "japanese",
    [
        {},
        {"hello": ""},
        {"hello": "やあ"},
        {"hello": "やあ {nmae}"},
        {"hello": "やあ {name} {other}"},
        {"hello": "やあ {name.__class__}"},
        {"hello": "やあ {name} {name[0]}"},
        JAPANESE.replace('msgid "hello"', '#, fuzzy\nmsgid "hello"'),
        JAPANESE.replace('msgid "hello"', '#= fuzzy\nmsgid "hello"'),
        JAPANESE.replace('msgid "hello"', '#, no-wrap\n#=c-format fuzzy\nmsgid "hello"'),
        JAPANESE.replace('msgid "hello"\n', '#~ msgid "hello"\n#~ '),
    ],
    ids=range(11),
)
def test_an_unusable_entry_falls_back_to_the_default_language(speaking, japanese):
    assert say(speaking({"en": ENGLISH, "ja": japanese}), "hello", "ja", name="Ann") == "Hello, Ann"


def test_the_key_is_the_last_resort(speaking):
    app = speaking({"en": {"blank": " "}, "ja": {"odd": "{nmae}"}})
    assert [say(app, key, "ja", name="Ann") for key in ("absent", "blank", "odd")] == ["absent", " ", "odd"]


def test_a_value_stays_as_it_is(speaking):
    assert say(speaking({"en": {"k": "{a} {b} 100%"}}), "k", "en", a="{b}", b=r"\1") == r"{b} \1 100%"


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", {0: "0 files", 1: "one file", 2: "2 files", 1.5: "1.5 files"}),
        ("ja", {1: "1個", 2: "2個"}),
        ("ru", {1: "1 файл", 3: "3 файла", 11: "11 файлов", 21: "21 файл"}),
        ("fr", {0: "0 files", 1: "one file"}),
    ],
)
def test_n_picks_the_plural_by_the_rule_of_the_catalog_that_answers(speaking, language, texts):
    french = catalog({"files": ["{n} fichier", ""]}, "nplurals=2; plural=(n > 1);")
    app = speaking({"en": ENGLISH, "ja": JAPANESE, "ru": RUSSIAN, "fr": french})
    assert {n: say(app, "files", language, n=n) for n in texts} == texts


def test_a_compiled_catalog_is_read_where_it_is_all_there_is(speaking):
    compiled = io.BytesIO()
    write_mo(compiled, read_po(io.StringIO(RUSSIAN), locale="ru"))
    app = speaking({"ru": compiled.getvalue()}, file="messages.mo")
    assert say(app, "files", "ru", n=3) == "3 файла"


def test_the_source_wins_over_a_compiled_catalog(load):
    files = {"locales/en/LC_MESSAGES/messages.po": catalog({"k": "new"}), "locales/en/LC_MESSAGES/messages.mo": b"old"}
    app = load("handlers: handlers\ncommands: {go: {human_name: {key: k}}}", "def go(): ...", files=files)
    assert app.commands["go"].human_name.get("en") == "new"


SAVED = {
    "with a byte-order mark": JAPANESE.encode("utf-8-sig"),
    "as UTF-16": JAPANESE.encode("utf-16"),
    "with CRLF": JAPANESE.replace("\n", "\r\n").encode(),
    "as Shift_JIS": JAPANESE.replace("UTF-8", "Shift_JIS").encode("cp932"),
    "without a header": JAPANESE.partition("\n\n")[2],
    "with a DOS end mark": JAPANESE + "\x1a",
    "with the template's charset": JAPANESE.replace("UTF-8", "CHARSET"),
    "with the template's plural rule": JAPANESE.replace("=1; plural=0", "=INTEGER; plural=EXPRESSION"),
    "with a date but no time": with_header("PO-Revision-Date: 2026-04-30"),
    "with an empty date": with_header("POT-Creation-Date: "),
    "with a language's name": with_header("Language: Japanese (Japan)"),
    "with a plural form too many": JAPANESE + 'msgstr[1] ""\n"x"\nmsgstr[2] ""\n',
    "with octal and hexadecimal escapes": JAPANESE.replace("こん", r"\343\201\223\xe3\x82\x93"),
    "with a language that has a modifier": with_header("Language: sr@latin"),
    "with several strings on a line": JAPANESE.replace("hello", 'he" "l"\n"l""o').replace("こん", 'こ"\t"ん'),
    "with other spacing": JAPANESE.replace('msgid "hello"', 'msgid"hello"  # a note').replace("[0] ", " [0]\t"),
    "with a fuzzy header": "#, fuzzy\n" + JAPANESE,
}


@pytest.mark.parametrize("how", SAVED)
def test_a_catalog_is_read_as_people_save_it(speaking, capsys, how):
    app = speaking({"en": ENGLISH, "ja": SAVED[how]})
    assert (say(app, "hello", "ja", name="Ann"), say(app, "files", "ja", n=2)) == ("こんにちは、Ann", "2個")
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (JAPANESE + "oops\n", "messages.po:10 is ignored: it is not a valid"),
        (JAPANESE.replace('{name}"', "{name}!"), "messages.po:5 is ignored: a text must be in double quotes"),
        (JAPANESE.replace("こん", 'こ"ん'), "messages.po:5 is ignored: a text must be in double quotes"),
        (JAPANESE.encode("cp932"), "messages.po:5 is ignored: it is not in utf-8"),
        (JAPANESE.encode("utf-16-le"), "messages.po:1 is ignored: it is not in utf-8"),
        (JAPANESE.replace("UTF-8", "klingon"), "unknown charset klingon"),
        (JAPANESE.replace("plural=0", "plural=open(n)"), "Plural-Forms"),
    ],
    ids=range(7),
)
def test_a_broken_catalog_is_passed_over_with_one_warning(speaking, capsys, content, complaint):
    app = speaking({"en": ENGLISH, "fr": content})
    assert [say(app, "hello", "fr", name="Ann") for _ in range(2)] == ["Hello, Ann"] * 2
    out, err = capsys.readouterr()
    assert (out, err.count(complaint)) == ("", 1), err


def test_a_project_adds_a_language_to_the_framework(speaking):
    french = {"call.no_command": "Aucune commande.", "call.unknown_command": "Pas de {nom}"}
    app = speaking({"fr": french, "ja": {"call.no_command": "何もなし"}}, file="cmdloom.po")
    assert str(app.execute_line("/", language="fr_CA").exception()) == "Aucune commande."
    assert str(app.execute_line("/x", language="fr").exception()) == 'There is no command "x".'
    assert str(app.execute_line("/", language="ja").exception()) == "何もなし"
    assert "コマンド" in str(app.execute_line("/x", language="ja").exception())
    assert str(speaking({}).execute_line("/", language="fr").exception()) == "No command was given."

"""Each message falls back along the reader's languages."""

import shutil
from decimal import Decimal
from fractions import Fraction

import pytest

import cmdloom
from support import catalog, process, write_files

SUITE = """
handlers: handlers
commands:
  say: {human_name: Say it, signature: [{name: texts, type: list}]}
  call: {human_name: {text: Call, translate: false}, signature: [{name: act, type: any}]}
"""
HANDLERS = """
def say(ctx, texts): return [ctx.text(text) for text in texts]
def call(ctx, act): return act(ctx)
"""
FOLDERS = ("pt_BR", "pt", "uk", "ru", "ca_ES@valencia", "ca@valencia", "ca", "sr@latin")
# One text for each set of catalogs that may have it.
TEXTS = [f"text{number}" for number in range(1 << len(FOLDERS))]


@pytest.fixture
def reading(load):
    def make(catalogs, app=""):
        files = {f"locales/{name}/LC_MESSAGES/messages.po": catalog(entries) for name, entries in catalogs.items()}
        return load(SUITE, HANDLERS, app, files)

    return make


def within(app, act, language=None):
    return app.execute("call", {"act": act}, language=language).result()


@pytest.mark.skipif(not (shutil.which("gettext") and shutil.which("msgfmt")), reason="needs GNU gettext")
def test_every_text_comes_from_the_catalog_that_gnu_gettext_takes(reading, tmp_path, monkeypatch):
    entries = {name: {t: name for n, t in enumerate(TEXTS) if n >> bit & 1} for bit, name in enumerate(FOLDERS)}
    app = reading(entries)
    for name in FOLDERS:
        folder = write_files(tmp_path / "gnu" / name / "LC_MESSAGES", {"m.po": catalog(entries[name])})
        assert process(["msgfmt", "-o", folder / "m.mo", folder / "m.po"]).returncode == 0

    def both(locale, languages):
        monkeypatch.setenv("LC_ALL", locale)
        monkeypatch.setenv("LANGUAGE", languages)
        gnu = process(["gettext", "-s", "-d", "m", *TEXTS], env={"TEXTDOMAINDIR": str(tmp_path / "gnu")})
        return app.execute("say", {"texts": TEXTS}).result(), gnu.stdout.split()

    locales = ("C.UTF-8", "en_US.UTF-8")
    locale = next((name for name in locales if "ru" in both(name, "ru")[1]), None)
    if locale is None:
        pytest.skip("no locale is installed in which gettext translates")
    lists = "pt_BR pt pt_PT pt_BR.UTF-8:ru uk:ru ru:uk:pt_BR xx:ru ::uk: C:ru ru:C:uk POSIX:ru ru_UA:uk"
    lists += " ca_ES@valencia ca_ES.UTF-8@valencia:pt ca@valencia ca_ES ca_AD@valencia sr_RS@latin:ru sr:ru pt_BR@x"
    for setting in [*((locale, languages) for languages in lists.split()), ("C", "ru"), ("POSIX", "ru"), (locale, "")]:
        ours, theirs = both(*setting)
        assert ours == theirs, setting


@pytest.mark.parametrize(
    ("folders", "app", "variables", "found"),
    [
        ("ja", "", "LANGUAGE=zh_CN:ja", "ja"),
        ("ja", "", "LANGUAGE=en:ja", "Say it"),
        ("ja en_GB", "", "LANGUAGE=en_US:ja", "Say it"),
        ("ja en_GB", "", "LANG=en_GB", "en_GB"),
        ("en_GB", "", "LANG=de", "Say it"),
        ("pt_PT", "", "LANG=pt_BR", "pt_PT"),
        ("sr", "", "LANG=sr_RS@latin", "Say it"),
        ("ja", "", "LANGUAGE=ko LANG=ja_JP", "ja"),
        ("ja", "", "LANGUAGE=ja LC_ALL=C", "Say it"),
        ("en", "language: ja\nfallback_language: en", "LANG=de", "en"),
        ("en", "language: ja\nfallback_language: en", "LANG=ja_JP", "Say it"),
        ("en", "language: ja", "LANG=de", "Say it"),
        ("sr", "language: sr@latin", "LANG=sr_RS", "sr"),
    ],
)
def test_the_choice_for_a_plain_text(reading, monkeypatch, folders, app, variables, found):
    loaded = reading({name: {"Say it": name} for name in folders.split()}, app)
    for variable in variables.split():
        monkeypatch.setenv(*variable.split("="))
    assert loaded.commands["say"].human_name.get() == within(loaded, lambda ctx: ctx.text("Say it")) == found


def test_keys_and_the_frameworks_messages_fall_back_too(reading, monkeypatch):
    app = reading({"ja": {"a": "ja", "b": "ja", "c": "ja"}, "uk": {"a": "uk"}, "ru": {"b": "ru"}}, "language: ja")
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    monkeypatch.setenv("LANGUAGE", "uk:ru:zh_CN")
    assert app.execute_line("/say a b c").result() == ["uk", "ru", "ja"]
    assert "命令" in str(app.execute_line("/x").exception())


def test_the_fallback_language_serves_the_frameworks_messages(reading):
    app = reading({"ja": {"a": "ja"}, "en": {"a": "en"}}, "language: ja\nfallback_language: en")
    assert app.execute_line("/say a", language="de").result() == ["en"]
    assert str(app.execute_line("/", language="de").exception()) == "No command was given."


def test_an_empty_application_translates_a_registered_suite(project):
    root = project(SUITE, HANDLERS, files={"locales/ja/LC_MESSAGES/messages.po": catalog({"Say it": "言う"})})
    with cmdloom.App() as app:
        app.register(root / "command_specs/suite.yaml")
        assert app.commands["say"].human_name.get("ja") == "言う"


@pytest.mark.parametrize(
    ("n", "text"), [(Decimal(3), "3 apples"), (Decimal(1), "1 apple"), (Fraction(1, 2), "1/2 apples")]
)
def test_any_number_picks_the_plural(reading, n, text):
    app = reading({"en": {"apples": ["{n} apple", "{n} apples"]}})
    assert within(app, lambda ctx: [ctx.text("apples", n=n), ctx.plural("{n} apple", "{n} apples", n)]) == [text] * 2


@pytest.mark.parametrize("act", [lambda ctx: ctx.text("apples", n="1,000"), lambda ctx: ctx.plural("a", "b", "1,000")])
def test_a_count_that_is_no_number_is_an_error(reading, act):
    with pytest.raises(cmdloom.CommandError, match="n must be a number"):
        within(reading({"en": {"apples": ["{n} apple", "{n} apples"]}}), act)


@pytest.mark.parametrize(("language", "warns"), [("xx", True), ("ja_JP", False), ("C", False), ("pseudo", False)])
def test_an_unknown_language_is_a_warning_that_lists_the_languages(cli, language, warns):
    result = cli(SUITE, HANDLERS)(f"say a --lang {language}")
    assert (result.exit_code, "the languages are en, ja, zh_Hans" in result.stderr) == (0, warns)


def test_the_executable_leaves_that_warning_to_the_project(project, tool):
    root = project(SUITE, HANDLERS, files={"locales/de/LC_MESSAGES/messages.po": catalog({"a": "b"})})
    assert tool("-C", root, "--lang", "de", "run", "say", "a") == (0, "b\n", "")
    assert tool("-C", root, "--lang", "xx", "run", "say", "a").err.count("en, de, ja") == 1


def test_pseudo_alters_exactly_what_can_be_translated(reading):
    app = reading({"en": {"a.key": "Hi, {name}"}})
    assert [app.commands[name].human_name.get("pseudo") for name in ("say", "call")] == ["[Šåý ît ~~]", "Call"]
    said = within(app, lambda ctx: [ctx.text("a.key", name="Ann"), ctx.plural("{n} a", "{n} as", 2)], "pseudo")
    assert said == ["[Hî, Ann ~]", "[2 åš ~]"]
    assert str(app.execute_line("/nothing", language="pseudo").exception()).startswith('[Théré îš ñö çömmåñd "nothing"')

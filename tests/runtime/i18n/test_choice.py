import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest


def greetings(*folders):
    return {name: {"hello": name} for name in folders}


@pytest.mark.parametrize(
    ("explicit", "variables", "chosen"),
    [
        ("ja", "CMDLOOM_LANG=de", "ja"),
        (None, "CMDLOOM_LANG=ja LANGUAGE=de", "ja"),
        (None, "CMDLOOM_LANG= LANGUAGE=ko:ja:de LC_ALL=de", "ja"),
        (None, "LANGUAGE=ko LC_ALL=ja_JP.UTF-8 LC_MESSAGES=de", "ja"),
        (None, "LC_ALL= LC_MESSAGES=ja LANG=de", "ja"),
        (None, "LANG=de_AT.ISO-8859-15@euro", "de"),
        pytest.param(None, "LANG=", "fr", marks=pytest.mark.skipif(os.name == "nt", reason="it has a setting")),
        (None, "LC_ALL=C LANG=ja", "fr"),
        (None, "LC_ALL=ko_KR LANG=ja", "fr"),
        (None, "LANGUAGE=POSIX:ja", "fr"),
        ("C", "LANG=ja", "fr"),
        ("ko", "LANG=ja", "fr"),
        ("../ja", "LANG=de", "fr"),
    ],
)
def test_the_order_of_choice(speaking, monkeypatch, explicit, variables, chosen):
    app = speaking(greetings("fr", "de", "ja"), default="fr")
    for variable in variables.split():
        monkeypatch.setenv(*variable.split("="))
    assert app.execute("language", language=explicit).result() == chosen
    assert app.execute_line("/say hello", language=explicit).result() == chosen
    assert app.commands["say"].human_name.get(explicit) == chosen


@pytest.mark.parametrize(
    ("folders", "tags", "found"),
    [
        *(([name], "zh zh_CN.UTF-8 zh-Hans zh_SG ZH-hans-TW", name) for name in ("zh_Hans", "zh_CN", "zh")),
        *(([name], "zh_TW zh-Hant zh_HK.Big5", "en") for name in ("zh_Hans", "zh_CN", "zh")),
        *((["zh", name], "zh_TW zh-Hant zh_HK", name) for name in ("zh_Hant", "zh_TW")),
        (["zh_TW"], "zh zh_CN", "en"),
        (["pt", "pt_BR"], "pt_BR.UTF-8 pt-br", "pt_BR"),
        (["pt", "pt_BR"], "pt pt_PT", "pt"),
        (["sr", "sr@latin"], "sr-Latn sr_RS@latin", "sr@latin"),
    ],
)
def test_languages_match_by_script(speaking, folders, tags, found):
    app = speaking(greetings("en", *folders))
    assert {app.execute_line("/say hello", language=tag).result() for tag in tags.split()} == {found}


def test_the_frameworks_messages_are_never_simplified_for_a_traditional_reader(speaking):
    app = speaking(greetings("en", "zh_TW"))
    assert str(app.execute_line("/", language="zh_TW").exception()) == "未指定指令。"
    assert not str(app.execute_line("/", language="zh_CN").exception()).isascii()


def test_two_threads_speak_two_languages_at_once(speaking):
    app, both = speaking(greetings("en", "ja", "zh_Hans")), Barrier(2, timeout=30)

    def act(ctx):
        both.wait()
        said = ctx.text("hello"), str(ctx.execute("nothing").exception())
        both.wait()
        return said

    def speak(language):
        return {app.execute("call", {"act": act}, language=language).result() for _ in range(20)}

    with ThreadPoolExecutor(2) as pool:
        ((ja, ja_error),), ((zh, zh_error),) = pool.map(speak, ["ja", "zh"])
    assert (ja, zh) == ("ja", "zh_Hans")
    assert "コマンド" in ja_error
    assert "命令" in zh_error
    assert app.execute("language").result() == "en"


@pytest.mark.parametrize("tag", ["zh_TW.UTF-8", "zh_HK", "zh-Hant"])
def test_traditional_chinese_is_shipped(speaking, tag):
    assert str(speaking({}).execute_line("/", language=tag).exception()) == "未指定指令。"


@pytest.mark.parametrize(("languages", "text"), [("zh_TW", "No changes."), ("zh_TW:zh_CN", "没有变更。")])
def test_a_message_for_authors_goes_on_to_the_readers_next_language(project, tool, monkeypatch, languages, text):
    root = project("commands: {}")
    monkeypatch.delenv("CMDLOOM_LANG", raising=False)
    monkeypatch.setenv("LC_ALL", "zh_TW.UTF-8")
    monkeypatch.setenv("LANGUAGE", languages)
    assert tool("diff", root, root).out.strip() == text

import gc
import weakref
from pathlib import Path

import pytest

import cmdloom
import desk
import desk_plugin
from cmdloom.testing import StatusLog, run_cli
from desk_plugin.handlers import Style

SUITE = Path(desk_plugin.__file__).parent / "command_specs/style.yaml"


@pytest.fixture
def bare_desk(monkeypatch, tmp_path, tmp_path_factory):
    """desk without plugins, with `tmp_path` as its book."""
    monkeypatch.setenv("CMDLOOM_LANG", "en")
    monkeypatch.setenv("CMDLOOM_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "config"))
    monkeypatch.setenv("DESK_BOOK", str(tmp_path))
    with cmdloom.App.load(Path(desk.__file__).parent, plugins=False) as loaded:
        yield loaded


@pytest.fixture
def app(bare_desk):
    bare_desk.register(SUITE)
    return bare_desk


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("The the lamp", ["The the"]),
        ("lit the\n*the* lamp", ["the the"]),
        ("the theory, his is, 10 10, bye bye-law", []),
        ("It was so. So it was.", []),
        ("# Lamp\n\nLamp light", []),
    ],
)
def test_doubled_words(app, tmp_path, text, found):
    (tmp_path / "a.md").write_text(text, "utf-8")
    assert [row["words"] for row in app.execute("style.doubled-words").result()] == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("No. Dr. Webb paid 3.50 for it! Was it so?", ["Dr. Webb paid 3.50 for it!", "Was it so?"]),
        ('"Go home." He **went**.', ['"Go home."', "He went."]),
        ("はい。「灯りが見えた！」父は帰った。", ["「灯りが見えた！」", "父は帰った。"]),
        ("好。愿你的灯一直亮着。", ["愿你的灯一直亮着。"]),
    ],
)
def test_long_sentences_come_longest_first(app, tmp_path, text, found):
    (tmp_path / "a.md").write_text(text, "utf-8")
    assert [row["sentence"] for row in app.execute_line("/style long-sentences --over 3").result()] == found


def test_its_texts_come_from_its_own_catalogs(app, tmp_path):
    (tmp_path / "a.md").touch()
    with StatusLog(app) as log:
        for language in ("en", "ja", "zh"):
            app.execute("style.doubled-words", language=language).result()
    assert (log.status[0], len(set(log.status))) == ("Reading a", 3)


def test_desk_guards_the_chapters_names(app):
    result = run_cli(app, "style doubled-words ../a --lang ja")
    assert (result.exit_code, "本の一部ではありません" in result.stderr) == (1, True)


def test_after_unregister_nothing_keeps_the_handlers_alive(bare_desk):
    handlers = Style()
    suite, alive = bare_desk.register(SUITE, handlers=handlers), weakref.ref(handlers)
    words = ["style doubled-words", "style doubled-words missing", "style long-sentences --help"]
    assert [run_cli(bare_desk, line).exit_code for line in words] == [0, 1, 0]
    bare_desk.unregister(suite)
    del handlers
    gc.collect()
    assert (alive(), run_cli(bare_desk, words[0]).exit_code) == (None, 2)

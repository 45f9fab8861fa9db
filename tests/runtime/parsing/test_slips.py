"""Slips that newcomers make, and the words that lead to the mend."""

import json

import pytest

import cmdloom
from cmdloom.testing import run_cli
from support import catalog, main_command
from terminals import Screen

SUITE = """
handlers: handlers
commands:
  add: {human_name: Add, signature: [{name: n, type: integer}, {name: tag, type: list, option: true, optional: true}]}
  run: {human_name: Run, signature: [{name: code}]}
"""
HANDLERS = "def add(n, tag): return n\ndef run(ctx, code): return eval(code)"


@pytest.mark.parametrize(
    ("code", "is_warned"),
    [
        ("ctx.execute('add', {'n': 'x'}) and None", True),
        ("ctx.execute('add', {'n': 1}) and None", False),
        ("ctx.execute('add', {'n': 'x'}).exception() and None", False),
        ("ctx.execute('add', {'n': 'x'}).exit_code and None", False),
    ],
)
def test_a_nested_failure_that_nobody_read_is_a_warning(load, capsys, code, is_warned):
    assert load(SUITE, HANDLERS).execute("run", {"code": code}).result() is None
    warning = capsys.readouterr().err
    assert ('"add"' in warning and "n must be a whole number" in warning) if is_warned else warning == ""


@pytest.mark.parametrize(
    ("line", "hint"), [("/add 1 --tag a b", "repeat --tag"), ("/add 1 --yes", "whole application")]
)
def test_a_wrong_line(load, line, hint):
    assert hint in str(load(SUITE, HANDLERS).execute_line(line).exception())


@pytest.mark.parametrize(("keywords", "hint"), [({"n": 1}, "mapping"), ({"confirm": True}, "function")])
def test_a_wrong_keyword(load, keywords, hint):
    with pytest.raises(TypeError, match=hint):
        load(SUITE, HANDLERS).execute("add", **keywords)


@pytest.mark.parametrize(
    ("fields", "hint"),
    [
        ("confirm: true", "confirm: Delete {name}?"),
        ("signature: [{name: p, type: 'list[str]'}]", "type: list, items: string"),
        ("signature: [{name: p, type: category}]", "this suite"),
        ("returns: {type: list, fields: [{name: f}]}", "items: {type: object"),
    ],
)
def test_a_wrong_spec(load, fields, hint):
    with pytest.raises(cmdloom.SpecError) as refused:
        load(f"{{handlers: handlers, commands: {{c: {{human_name: C, {fields}}}}}}}", "def c(ctx): pass")
    assert [hint in problem.message for problem in refused.value.problems] == [True]


@pytest.mark.parametrize(
    ("values", "codes"), [("nr=1", ["missing-value"]), ("id=1", []), ("a=1, **more", []), ("", [])]
)
def test_check_compares_a_texts_placeholders_with_the_call(tool, project, values, codes):
    files = {"locales/en/LC_MESSAGES/messages.po": catalog({"gone": "No entry {id}."})}
    root = project(handlers=f"def f(ctx, more): ctx.text('gone', {values})", files=files)
    assert [each["code"] for each in json.loads(tool("-C", root, "check", "--output=json").out)["problems"]] == codes


@pytest.mark.parametrize(("code", "is_bug"), [("{}['a']", True), ("int('x')", False)])
def test_a_terminal_is_told_of_debug_after_a_likely_bug(project, code, is_bug):
    with Screen([*main_command(project(SUITE, HANDLERS)), "run", code]) as screen:
        assert (screen.exit_code(), "--debug" in screen.text) == (1, is_bug)


def test_a_translated_question_offers_a_word_that_is_accepted(project):
    files = {"locales/de/LC_MESSAGES/cmdloom.po": catalog({"confirm.yes_words": "j ja"})}
    command = main_command(project(SUITE, HANDLERS, files=files))
    with Screen([*command, "--lang", "de", "run", "ctx.confirm('Weg?')"]) as screen:
        screen.wait_for("Weg? [j/N]")
        screen.type("j\n")
        screen.wait_for("[j/N] j\ntrue")


@pytest.mark.parametrize("word", ["-f--dry-run", "-f-", "-f-f"])
def test_a_missed_space_between_options_is_refused(project, word):
    flags = "[{name: force, type: flag, short: f}, {name: dry-run, type: flag}]"
    root = project(f"{{handlers: handlers, commands: {{rm: {{human_name: R, signature: {flags}}}}}}}", "def rm(ctx): 1")
    with cmdloom.App.load(root) as app:
        assert f'no option "{word}"' in str(app.execute_line(f"/rm {word}").exception())
        assert run_cli(app, ["rm", word]).exit_code == 2

import json

import pytest

from support import REPOSITORY, catalog

DESCRIBED = "human_name: C, description: D, returns: {type: any}"


@pytest.fixture
def codes(tool, project):
    """The codes that `check` gives for one command `c` with these fields."""

    def check(fields, handlers):
        root = project(f"{{handlers: handlers, commands: {{c: {{{fields}}}}}}}", handlers)
        report = json.loads(tool("-C", root, "check", "--output", "json").out)
        return [problem["code"] or problem["message"] for problem in report["problems"]]

    return check


@pytest.mark.parametrize(
    ("parameter", "annotation", "expected"),
    [
        ("type: integer", "int", None),
        ("type: integer", "float", None),
        ("type: integer", "'str'", "annotation-mismatch"),
        ("type: number", "int", "annotation-mismatch"),
        ("type: path", "Path | str", None),
        ("type: path", "str", "annotation-mismatch"),
        ("type: list, items: integer", "Sequence[int]", None),
        ("type: list, items: integer", "list[str]", "annotation-mismatch"),
        ("optional: true", "Optional[str]", None),
        ("optional: true", "str", "annotation-mismatch"),
        ("convert: 'builtins:int'", "int", None),
        ("type: object", "'NotImported'", None),
        ("allowed: [red, blue]", "Literal['red', 'blue']", None),
        ("allowed: [red, blue]", "Literal['red']", "outdated-spec"),
        ("allowed: [red, blue]", "Colour", None),
        ("allowed: [red, green]", "Colour", "enum-mismatch"),
        ("allowed: [red]", "Colour", "enum-mismatch"),
    ],
)
def test_an_annotation_is_held_to_the_spec(codes, parameter, annotation, expected):
    handlers = f"""
    from enum import Enum
    from pathlib import Path
    from typing import *
    Colour = Enum("Colour", {{"RED": "red", "BLUE": "blue"}})
    def c(x: {annotation}): pass
    """
    assert codes(f"{DESCRIBED}, signature: [{{name: x, {parameter}}}]", handlers) == [expected] * bool(expected)


@pytest.mark.parametrize(("annotation", "expected"), [("int", []), ("str", ["annotation-mismatch"])])
def test_a_return_annotation_is_held_to_returns(codes, annotation, expected):
    fields = "human_name: C, description: D, signature: [], returns: {type: number}"
    assert codes(fields, f"def c() -> {annotation}: pass") == expected


@pytest.mark.parametrize(
    ("signatures", "unreachable"),
    [
        (["{name: text}", "{name: count, type: integer}"], 1),
        (["{name: count, type: integer}", "{name: file, type: path}"], 0),
        (["{name: file, type: path}", "{name: count, type: integer}"], 1),
        (["{name: a}", "{name: b}"], 1),
        (["{name: a}", "{name: a}, {name: b, optional: true}"], 0),
        (["{name: a}", "{name: a, type: list}"], 0),
        (["{name: a}", "{name: b, option: true}"], 0),
        (["", "{name: all, type: flag}"], 0),
    ],
)
def test_a_form_that_words_never_reach_is_a_warning(codes, signatures, unreachable):
    forms = ", ".join(f"{{signature: [{signature}]}}" for signature in signatures)
    assert codes(f"{DESCRIBED}, forms: [{forms}]", "def c(ctx): pass") == ["unreachable-form"] * unreachable


@pytest.mark.parametrize(
    ("fields", "handler", "expected"),
    [
        ("human_name: C, returns: {}, llm_description: L", "*args", ["no-description"]),
        ("human_name: C, returns: {}", "*args", ["no-description"]),
        ("human_name: C, returns: {}, available_for_agent: no", "*args", ["no-description"]),
        ("human_name: C, returns: {}, forms: [{description: D}]", "*args", []),
        ("human_name: C, description: D", "*args", ["no-returns"]),
        ("human_name: C, description: D", "*args) -> (None", []),
        (DESCRIBED, "", ["free-form"]),
        (DESCRIBED, "ctx", ["free-form"]),
        ("human_name: {key: gone}, description: D, returns: {}", "*args", ["missing-key"]),
        (DESCRIBED, "ctx, *args, text=lambda ctx: ctx.text('is.gone')", ["missing-key"]),
    ],
)
def test_what_a_spec_leaves_unsaid(codes, fields, handler, expected):
    assert sorted(codes(fields, f"def c({handler}): pass")) == expected


@pytest.mark.parametrize(
    ("example", "is_bad"),
    [
        ("line: /c 1", False),
        ("line: /c x, error: whole number", False),
        ("line: /c x", True),
        ("line: /c 10", True),
        ("line: /c", True),
        ("line: c 1", True),
        ("line: /d 1", True),
    ],
)
def test_an_example_must_fit_a_form(codes, example, is_bad):
    signature = "[{name: n, type: integer, max: 9}, {name: token, secret: true, env: TOKEN}]"
    found = codes(f"{DESCRIBED}, signature: {signature}, examples: [{{{example}}}]", "def c(ctx): pass")
    assert found == ["bad-example"] * is_bad


def test_a_one_sided_link_is_a_warning_that_a_project_can_turn_off(tool, project):
    suite = f"{{handlers: handlers, commands: {{c: {{{DESCRIBED}, links: d}}, d: {{{DESCRIBED}, handler: c}}}}}}"
    handlers = "def c(*args): pass"
    assert "[one-sided-link]" in tool("-C", project(suite, handlers), "check").out
    assert tool("-C", project(suite, handlers, "disabled_checks: [one-sided-link]"), "check", "--strict").code == 0
    misspelt = tool("-C", project(suite, handlers, "disabled_checks: [one-side-link]"), "check")
    assert (misspelt.code, 'did you mean "one-sided-link"?' in misspelt.out) == (3, True)


def test_an_outdated_spec_can_be_turned_off(tool, project):
    suite = f"{{handlers: handlers, commands: {{c: {{{DESCRIBED}, signature: []}}}}}}"
    handlers = "def c(n: int = 1): pass"
    assert "[outdated-spec]" in tool("-C", project(suite, handlers), "check").out
    assert tool("-C", project(suite, handlers, "disabled_checks: [outdated-spec]"), "check", "--strict").code == 0


def test_a_key_that_the_default_language_lacks_is_an_error(tool, project):
    files = {"locales/en/LC_MESSAGES/messages.po": catalog({"about": "About"})}
    assert tool("-C", project(app="description: {key: about}", files=files), "check").code == 0
    outcome = tool("-C", project(app="{description: {key: about}, language: ja}", files=files), "check")
    assert (outcome.code, "app.yaml:1:15: error: " in outcome.out) == (3, True)


def test_a_warning_fails_only_a_strict_check(tool, project):
    suite = f"{{handlers: handlers, commands: {{c: {{{DESCRIBED}, links: cc}}}}}}"
    root = project(suite, "def c(*args): pass")
    outcome = tool("-C", root, "check")
    assert outcome.code == 0
    assert 'warning: the linked command "cc" does not exist; did you mean "c"? [unknown-link]' in outcome.out
    assert tool("-C", root, "check", "--strict").code == 1


def test_errors_of_specs_and_handlers_come_with_the_warnings(codes):
    found = codes(f"{DESCRIBED}, links: gone, batch: many", "")
    assert len(found) == 3
    assert "unknown-link" in found


def test_the_executables_own_specs_are_clean(tool):
    assert tool("-C", REPOSITORY, "check", "--strict").code == 0


def test_what_a_module_prints_on_import_stays_out_of_the_report(codes):
    assert codes(f"{DESCRIBED}, signature: []", "print('noise')\ndef c(): pass") == []


@pytest.mark.parametrize(
    ("app", "other", "words", "speaks"),
    [
        ("builtins: [shell]", "description: D", [], False),
        ("builtins: [shell]", "description: D", ["--agents"], True),
        ("builtins: [serve]", "description: D", [], True),
        ("builtins: [agent]", "description: D", [], True),
        ("builtins: [shell]", "llm_description: D", [], True),
    ],
)
def test_models_are_mentioned_only_where_they_are_served(project, tool, app, other, words, speaks):
    suite = f"{{handlers: handlers, commands: {{a: {{human_name: A, links: [b]}}, b: {{human_name: B, {other}}}}}}}"
    report = tool("-C", project(suite, "def a(): pass\ndef b(): pass", app), "check", *words).out
    assert [word in report for word in ("a model", "[nothing-for-model]", "agent")] == [speaks] * 3
    assert "[one-sided-link]" in report


def test_a_fresh_import_has_no_warnings_or_guessed_labels(tool, tmp_path, monkeypatch):
    (tmp_path / "sums.py").write_text("def add(a: int) -> int:\n    'Add.'\n    return a\ndef show(a: str): pass\n")
    monkeypatch.chdir(tmp_path)
    assert tool("import", "sums", "--dir", "new").code == 0
    assert tool("-C", "new", "check", "--strict").out == "2 commands, and no problems.\n"
    assert "destructive" not in tool("-C", "new", "run", "--help").out

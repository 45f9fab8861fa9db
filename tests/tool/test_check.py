import json

import pytest

from support import REPOSITORY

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
        ("allowed: [red, blue]", "Literal['red']", "annotation-mismatch"),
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

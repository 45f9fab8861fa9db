"""Wrong uses of the fields of a parameter, and types and parameter sets of a project's own."""

import json

import pytest
import yaml
from jsonschema import Draft7Validator

import cmdloom
from cmdloom.agents import Toolbox

HEAD = "handlers: handlers\ncommands:\n  go:\n    human_name: Go\n    read_only: true\n    signature:\n"
FIRST_LINE = 7
HANDLERS = "def go(**named): return named\ndef one(x): return x * 2\ndef none(): return 1"
TYPES = """types:
  port: {type: integer, min: 1, max: 65535, default: 80}
  level: {option: true, bare: high, switches: {--low: low}}
  pair: {type: tuple, fields: [{name: a}, {name: b}]}
"""


def suite_of(*parameters, more=""):
    return HEAD + "".join(f"      - {{{parameter}}}\n" for parameter in parameters) + more


MISUSES = [
    ("flags: [x]", '"x"'),
    ("flags: ['--']", '"--"'),
    ("flags: ['--a=b']", '"--a=b"'),
    ("flags: --x", "list"),
    ("flags: [-x], short: y", "short"),
    ("flags: [-x], option: false", "option: false"),
    ("switches: [--a]", "mapping"),
    ("switches: {a: b}", '"a"'),
    ("switches: {--a: }", "--a"),
    ("type: integer, switches: {--a: x}", "whole number"),
    ("allowed: [a], switches: {--b: b}", "one of a"),
    ("flags: [--a], switches: {--a: x}", "--a"),
    ("type: mapping, switches: {--a: x}", "switches"),
    ("bare: x", "option: true"),
    ("type: integer, option: true, bare: x", "whole number"),
    ("type: count, bare: 2", "count"),
    ("type: pair, option: true, bare: [a, b]", "bare"),
    ("option: true, attached: true", "bare"),
    ("option: true, greedy: true", "greedy"),
    ("type: list, greedy: true", "option: true"),
    ("separator: ','", "separator"),
    ("type: list, separator: ''", "separator"),
    ("passthrough: rest", "passthrough"),
    ("type: list, passthrough: all", "rest, unknown"),
    ("type: list, option: true, passthrough: rest", "passthrough"),
    ("type: list, items: pair, passthrough: rest", "passthrough"),
    ("ignore_case: true", "ignore_case"),
    ("type: integer, allowed: [1], ignore_case: true", "ignore_case"),
    ("requires: [y]", '"y"'),
    ("requires: [x]", '"x"'),
    ("default_from: missing", '"missing"'),
    ("default_from: one", '"one"'),
    ("default_from: none, default: a", "default"),
    ("convert: none", '"none"'),
    ("env: [A, 'b c']", '"b c"'),
    ("if_exists: file", "if_exists"),
    ("writable: true", "writable"),
    ("type: integer, dash: true", "dash"),
    ("type: path, mode: w", "mode"),
    ("type: file, mode: x", "r, rb, w, wb, a"),
    ("type: file, encoding: klingon", "klingon"),
    ("type: file, encoding: hex", "hex"),
    ("type: file, mode: rb, encoding: utf-8", "encoding"),
    ("type: file, convert: one", "convert"),
    ("type: file, stdin: true", "stdin"),
    ("type: file, exists: directory", "directory"),
    ("type: list, items: file, if_exists: directory", "directory"),
    ("type: tuple", "fields"),
    ("type: tuple, fields: []", "fields"),
    ("type: list, items: tuple", "fields"),
    ("type: tuple, fields: [{name: a}, {name: a}]", '"a"'),
    ("type: tuple, fields: [{name: a, flags: [-a]}]", "flags"),
    ("type: pair, default: [a]", "a, b"),
    ("type: mapping, default: [a]", "default"),
    ("type: mapping, fields: [{name: a}]", "fields"),
    ("type: uuid, min: 1", "min"),
    ("type: url, default: nowhere", "nowhere"),
    ("type: duration, min: 1h, max: 1m", "1h"),
    ("type: size, max: 1kB, default: 1KiB", "1kB"),
    ("type: decimal, allowed: [x]", '"x"'),
    ("type: prot", '"port"'),
    ("type: port, default: 0", "at least 1"),
    ("type: port, max: 0", "0"),
    ("type: port, max: 10", "at most 10"),
    ("type: port, secret: true", "default"),
    ("type: level, allowed: [low]", '"high"'),
    ("type: level, allowed: [high]", '"low"'),
]


def test_each_wrong_use_is_one_error_at_its_line(problems):
    entry = "  c{}: {{human_name: Go, handler: go, signature: [{{name: x, {}}}]}}\n"
    entries = (entry.format(number, fields) for number, (fields, _) in enumerate(MISUSES))
    found = problems(f"handlers: handlers\ncommands:\n{''.join(entries)}{TYPES}", HANDLERS)
    wrong = {}
    for line, (fields, expected) in enumerate(MISUSES, 3):
        messages = [problem.message for problem in found if problem.line == line]
        if len(messages) != 1 or expected not in messages[0]:
            wrong[fields] = messages
    assert wrong == {}
    assert len(found) == len(MISUSES)


SETS = "parameter_sets: {common: [{name: force, type: flag, short: f}], outer: [{use: common}]}\n"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("name: a, flags: [-x]", "name: b, short: x", "-x"),
        ("name: a", "name: b, flags: [--a]", "--a"),
        ("name: a, flags: [--b]", "name: b", "--b"),
        ("name: a, switches: {--s: x}", "name: b, switches: {--s: y}", "--s"),
        ("name: a, type: list, passthrough: rest", "name: b", None),
        ("use: common", "name: file, flags: [-f]", "-f"),
        ("name: file, short: f", "use: outer", "-f"),
        ("use: common", "use: outer", '"force"'),
        ("name: a", "use: comon", '"common"'),
        ("name: a", "use: common, name: b", '"name"'),
    ],
)
@pytest.mark.parametrize("in_app", [False, True])
def test_clashes_are_errors_at_the_later_parameter(problems, first, second, expected, in_app):
    (problem,) = problems(suite_of(first, second, more="" if in_app else SETS), app=SETS if in_app else None)
    assert str(problem.path).endswith("suite.yaml") and problem.line == FIRST_LINE + bool(expected)
    assert (expected or "passthrough") in problem.message


@pytest.mark.parametrize(
    ("definitions", "expected"),
    [
        ("types: {a: {type: b}, b: {type: a}}", '"a"'),
        ("types: {a: {type: list, items: a}}", '"a"'),
        ("types: {a: {type: integer, pattern: x}}", "pattern"),
        ("types: {a: integer}", "mapping"),
        ("parameter_sets: {a: [{use: a}]}", '"a"'),
        ("parameter_sets: {a: {name: x}}", "list"),
        ("parameter_sets: {a: [{name: x, short: s}, {name: y, short: s}]}", "-s"),
    ],
)
@pytest.mark.parametrize("in_app", [False, True])
def test_a_wrong_definition_is_one_error_where_it_stands(problems, definitions, expected, in_app):
    suite = suite_of("use: a" if "sets" in definitions else "name: x, type: a" if "{a:" in definitions else "name: x")
    (problem,) = problems(suite + definitions * (not in_app), app=definitions if in_app else None)
    where = ("app.yaml", 1) if in_app else ("suite.yaml", FIRST_LINE + 1)
    assert str(problem.path).endswith(where[0]) and problem.line == where[1] and expected in problem.message


@pytest.mark.parametrize("in_app", [False, True])
def test_own_types_and_sets_are_used_and_overridden(load, in_app):
    more = TYPES + "  twice: {type: port, convert: 'handlers:one'}\n" + SETS
    parameters = ("name: a, type: port, max: 99", "name: b, type: list, items: twice, default: [1]", "use: outer")
    app = load(suite_of(*parameters, more="" if in_app else more), HANDLERS, more if in_app else None)
    assert app.execute_line("/go").result() == {"a": 80, "b": [2], "force": False}
    assert app.execute_line("/go 9 100 200 -f").result() == {"a": 9, "b": [200, 400], "force": True}
    assert "at most 99" in str(app.execute_line("/go 100").exception())
    assert "at least 1" in str(app.execute_line("/go 1 0").exception())


def test_a_suites_type_hides_the_applications(load):
    app = load(suite_of("name: x, type: port", more=TYPES), HANDLERS, "types: {port: {default: http}}")
    assert app.execute("go").result() == {"x": 80}


@pytest.mark.parametrize("name", ["file", "tuple", "mapping", "size"])
def test_an_enum_may_have_the_name_of_a_newer_type(project, name):
    parameters = (f"name: x, type: {name}", f"name: y, type: list, items: {name}, default: [b]")
    root = project(suite_of(*parameters, more=f"enums: {{{name}: [a, b]}}"), HANDLERS)
    for _ in range(2):
        with cmdloom.App.load(root) as app:
            assert app.execute_line("/go a").result() == {"x": "a", "y": ["b"]}
            assert Toolbox(app).call("go", {"x": "a"}).value == {"x": "a", "y": ["b"]}
            assert isinstance(app.execute_line("/go c").exception(), cmdloom.UsageError)


def test_a_type_may_refine_the_built_in_one_of_its_name(load):
    app = load(suite_of("name: x, type: size", more="types: {size: {type: size, default: 1kB}}"), HANDLERS)
    assert app.execute("go").result() == {"x": 1000}


def test_editing_the_applications_definitions_reaches_cached_suites(project):
    root = project(suite_of("name: x, type: own", "use: more"), HANDLERS)
    for x, y in ("aa", "ba", "bb", "aa"):
        text = f"types: {{own: {{default: {x}}}}}\nparameter_sets: {{more: [{{name: y, default: {y}}}]}}"
        (root / "app.yaml").write_text(text)
        with cmdloom.App.load(root) as app:
            assert app.execute("go").result() == {"x": x, "y": y}


def test_the_schema_for_editors_knows_these_fields(tool):
    validator = Draft7Validator(json.loads(tool("schema").out))
    good = ("use: outer", "name: x, flags: [-x, '-0'], env: [A, B], type: file, mode: w", "name: y, type: port")
    validator.validate(yaml.safe_load(suite_of(*good, more=TYPES + SETS)))
    for bad in ("use: outer, name: x", "name: x, flags: [x]", "name: x, switches: {a: 1}", "name: x, mode: x"):
        assert not validator.is_valid(yaml.safe_load(suite_of(bad))), bad

"""What a suite's fields become in `app.commands`."""

from dataclasses import FrozenInstanceError
from datetime import date, datetime
from operator import attrgetter
from pathlib import Path

import pytest

from support import catalog


@pytest.mark.parametrize(
    ("field", "attribute", "default", "value"),
    [
        ("severity: NON_Destructive", "severity", "destructive", "non-destructive"),
        ("read_only: Yes", "read_only", False, True),
        ("read_only: true", "severity", "destructive", "non-destructive"),
        ("batch: Single", "batch", "batchable", "single"),
        ("available_for_agent: off", "available_for_agent", True, False),
        ("links: a, b,a", "links", (), ("a", "b")),
        ("links: [a, b]", "links", (), ("a", "b")),
        ("async: true", "is_async", False, True),
        ("hidden: TRUE", "hidden", False, True),
        ("aliases: [g, run.it, g]", "aliases", (), ("g", "run.it")),
        ("handler: handlers:go", "handler", "go", "handlers:go"),
        ("signature: []", "signature", None, ()),
        (
            "signature: [{name: a-b, type: flag}, {name: c, type: flag}]\nexclusive: [[a-b, c]]",
            "exclusive",
            (),
            (("a_b", "c"),),
        ),
    ],
)
def test_a_command_field_and_its_default(command, field, attribute, default, value):
    assert getattr(command(), attribute) == default
    assert getattr(command(field), attribute) == value


@pytest.mark.parametrize("field", ["description", "llm_description", "deprecated"])
def test_a_text_is_plain_or_looked_up(command, load, suite, field):
    assert getattr(command(), field) is None
    assert getattr(command(f"{field}: 1.10"), field).get("ja") == "1.10"
    files = {
        f"locales/{tag}/LC_MESSAGES/messages.po": catalog({"k": text}) for tag, text in [("en", "Go"), ("ja", "行く")]
    }
    text = getattr(load(suite(f"{field}: {{key: k}}"), "def go(): ...", files=files).commands["go"], field)
    assert (text.get("en"), text.get("ja"), text.get("fr")) == ("Go", "行く", "Go")


def test_a_form_has_what_its_command_says_unless_it_says_otherwise(command):
    first, second = command("""
        async: true
        returns: {name: rows, type: list, items: integer, description: All}
        forms:
          - {signature: []}
          - {description: Two, llm_description: Second, async: false, returns: {type: object, fields: [{name: a}]}}
    """).forms
    assert (first.is_async, first.returns.name, first.returns.items.type) == (True, "rows", "integer")
    assert first.returns.description.get() == "All"
    assert (second.is_async, second.signature, second.returns.fields[0].name) == (False, None, "a")
    assert (second.description.get(), second.llm_description.get()) == ("Two", "Second")


def test_an_example_result_is_read_as_what_the_command_returns(command):
    examples = "examples: [{line: /go, result: 010, description: Ten}, {line: /go x, error: no}]"
    first, second = command(f"returns: {{type: string}}\n{examples}").examples
    assert (first.line, first.result, first.description.get(), second.error) == ("/go", "010", "Ten", "no")
    assert command(examples).examples[0].result == 10


def test_the_model_is_frozen(command):
    with pytest.raises(FrozenInstanceError):
        command().hidden = True


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("", {"type": "string", "required": True, "default": None, "option": False, "secret": False}),
        ("optional: yes", {"required": False, "default": None}),
        ("default: ~", {"required": True}),
        ("default: ''", {"required": False}),
        ("type: Flag", {"type": "boolean", "option": True, "default": False}),
        ("type: count, short: v", {"type": "integer", "option": True, "default": 0, "short": "v"}),
        ("description: D, metavar: N, prompt: P", {"description.plain": "D", "metavar": "N", "prompt.plain": "P"}),
        ("option: on, env: X_1, stdin: on, secret: on", {"option": True, "env": "X_1", "stdin": True, "secret": True}),
        ("convert: go, complete: 'handlers:go'", {"convert": "go", "complete": "handlers:go"}),
        ("type: integer, min: 01, max: 010, allowed: [1, 02]", {"min": 1, "max": 10, "allowed": (1, 2)}),
        ("min: 1, max: 3, pattern: '[[a]+'", {"min": 1, "max": 3, "pattern": "[[a]+"}),
        ("allowed: [no, 1.10]", {"allowed": ("no", "1.10")}),
        ("type: date, min: 2024-01-01", {"min": date(2024, 1, 1)}),
        ("type: PATH, exists: Directory", {"type": "path", "exists": "directory"}),
        ("type: list, min: 1, allowed: [a]", {"items.type": "string", "min": 1, "items.allowed": ("a",)}),
        ("type: list, items: path, exists: file", {"items.exists": "file"}),
        ("type: list, items: {type: integer, min: 2}", {"min": None, "items.min": 2}),
        ("type: attachments, max: 2", {"type": "attachments", "max": 2}),
    ],
)
def test_parameter_fields(parameter, fields, expected):
    found = parameter(fields)
    assert {name: attrgetter(name)(found) for name in expected} == expected


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        *(("string", text, text) for text in ["no", "on", "1.10", "010", "12:30", "2024-01-01", "0x1F", "1e3", "true"]),
        ("string", "'null'", "null"),
        ("string", "!!str null", "null"),
        ("integer", "010", 10),
        ("integer", "'7'", 7),
        ("integer", "１２", 12),
        ("number", "1", 1.0),
        ("number", "1e3", 1000.0),
        ("boolean", "No", False),
        ("path", "010", Path("010")),
        ("date", "2024-01-31", date(2024, 1, 31)),
        ("datetime", "2024-01-31 12:30:00", datetime(2024, 1, 31, 12, 30)),
        ("list", "[no, 1.10]", ["no", "1.10"]),
        ("list, items: integer", "[010]", [10]),
        ("any", "[no, 010, 0o10, 0x10, 1.10, 12:30, True, ~, '1']", ["no", 10, 8, 16, 1.1, "12:30", True, None, "1"]),
        ("any", "2024-01-01", "2024-01-01"),
        ("object", "{1: on, b: 2}", {"1": "on", "b": 2}),
        ("object, fields: [{name: a}, {name: b, type: integer}]", "{a: 010, b: 010}", {"a": "010", "b": 10}),
    ],
)
def test_a_scalar_means_what_its_type_says(parameter, kind, written, value):
    assert repr(parameter(f"type: {kind}, default: {written}").default) == repr(value)


def test_anchors_merges_and_free_keys(load):
    suite = """
        version: 1
        x-safe: &safe {read_only: true, handler: go, human_name: Shared}
        x-quiet: &quiet {hidden: true, read_only: false}
        x-size: &size {name: size, type: size, default: 010}
        handlers: handlers
        enums: {size: [010, no]}
        commands:
          a: {<<: [*safe, *quiet], signature: [*size]}
          b: {human_name: Own, <<: *safe, signature: [{<<: *size, default: no}]}
    """
    a, b = load(suite, "def go(size): ...").commands.values()
    assert (a.human_name.get(), a.read_only, a.hidden, a.signature[0].default) == ("Shared", True, True, "010")
    assert (b.human_name.get(), b.hidden, b.signature[0].default) == ("Own", False, "no")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_suite_is_read_as_editors_save_it(load, suite, encoding, line_end):
    data = suite("description: |\n  一\n  二").replace("\n", line_end).encode(encoding)
    assert load(data, "def go(): ...").commands["go"].description.get() == "一\n二\n"


def test_suites_are_found_at_any_depth_and_editors_leavings_are_not(load, suite):
    files = {"command_specs/a/b.yml": suite(), "command_specs/.#b.yaml": "[", "command_specs/empty.yaml": "# Soon"}
    assert list(load(None, "def go(): ...", files=files).commands) == ["go"]

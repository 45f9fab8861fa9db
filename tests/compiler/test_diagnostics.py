"""Each mistake is reported once, at its place, with a way to mend it."""

import re

import pytest

SYNTAX = [
    ("description: a: b", 5, 19, "put it in quotes"),
    ("description: {name} is here", 5, 18, 'can\'t start with "{"'),
    ("description: `a`", 5, 18, 'can\'t start with "`"'),
    ("description: 'a", 5, 18, "quote is never closed"),
    ('description: "C:\\dir"', 5, 21, "single quotes"),
    ("description:x", 5, 5, "a colon and a space"),
    ("description： x", 5, 5, 'U+FF1A only looks like ":"'),
    ("description:\xa0x", 5, 5, 'U+00A0 only looks like " "'),
    ("\u3000hidden: true", 5, 5, "U+3000"),
    ("hidden: true\n\tbatch: single", 6, 5, "tab here; use spaces"),
    ("hidden: true\n batch: single", 6, 6, "align it"),
    ("description: \x07", 5, 18, "does not allow the character"),
    ("signature: [{name: x}\nhidden: true", 5, 16, "close it with ]"),
    ("signature:\n  name: x", 6, 7, "with a dash"),
    ("signature:\n  - name: x\n    type: path\n    name: y\n    type: path", 8, 9, "with a dash"),
    ("signature:\n  - name: x\n  type: path", 7, 7, "indent it if it continues the item"),
    ("signature:\n  - {name: x}\n  {name: y}", 7, 7, "with a dash"),
    ("signature:\n  -name: x", 6, 7, "a space after its dash"),
    ("signature:\n  -name: x\n   type: path", 6, 7, "a space after its dash"),
    ("forms:\n  handler: a\n  signature: []\n  handler: b", 6, 7, "with a dash"),
    ("human_name: Again", 5, 5, "on line 4 and on line 5"),
    ("description: !!python/name:os.getcwd ''", 5, 18, "is not allowed"),
    ("description: *gone", 5, 18, 'no anchor "gone"'),
    ("signature: &loop [*loop]", 5, 23, "contains itself"),
    ("<<: text", 5, 9, "takes a mapping"),
    ("description: " + "[" * 100, 5, 79, "levels deep"),
]
COMMANDS = [
    ("descripton: x", 5, 5, 'unknown field "descripton"; did you mean "description"?'),
    ("params: []", 5, 5, 'did you mean "signature"?'),
    ("description: [a]", 5, 18, "must be a string, { text: ... } or { key: ... }"),
    ("description: {name}", 5, 19, "starts with a brace needs quotes"),
    ("hidden: 1", 5, 13, "true or false"),
    ("batch: singel", 5, 12, 'did you mean "single"?'),
    ("severity: destructive\nread_only: yes", 5, 15, "can't be destructive"),
    ("links: [b, go]", 5, 16, "links to itself"),
    ("aliases: g", 5, 14, "write [g]"),
    ("aliases: [g, go]", 5, 18, "already taken at"),
    ("returns: integer", 5, 14, "write {type: integer}"),
    ("examples: [/go]", 5, 16, "write {line: /go}"),
    ("examples: [{line: /go, result: 1, error: x}]", 5, 39, "not both"),
    ("exclusive: [x, y]", 5, 16, "write [[x, y]]"),
    ("signature: [{name: x}]\nexclusive: [[x, y]]", 6, 21, '"y", which is not a parameter'),
    ("signature: [{name: x}, {name: y}]\nexclusive: [[x, y]]", 6, 17, "are all required"),
    ("forms: []", 5, 12, "must not be empty"),
    ("signature: []\nforms: [{}]", 5, 5, 'together with "forms"'),
    ("forms: [{severity: destructive}]", 5, 14, "belongs to the command"),
    ("forms:\n- signature: [{name: x}]\n- signature: [{name: x, min: 1}]", 7, 7, "the one on line 6"),
    ("signature: [x]", 5, 17, "write {name: x}"),
    ("signature: [x: integer]", 5, 17, "write {name: x, type: integer}"),
    ("signature: [{type: path}]", 5, 17, 'required field "name"'),
    ("signature: [{name: ctx}]", 5, 24, "reserved"),
    ("signature: [{name: a-b}, {name: a_b}]", 5, 37, "already a parameter"),
    ("signature: [{name: a, short: s}, {name: b, short: s}]", 5, 55, '-s already belongs to "a"'),
]
FILES = [
    ("- a", 1, 1, "must be a mapping"),
    ("```yaml\ncommands: {}\n```", 1, 1, "Markdown code fence"),
    ("version: 2\nnew: field", 1, 10, "format version"),
    ("commands: {}\n---\ncommands: {}", 3, 1, "second YAML document"),
    ("# サイコロ\n".encode("shift_jis"), 1, 3, "save it as UTF-8"),
    ("go:\n  human_name: Go", 1, 1, 'directly under "commands"'),
    ("handlers: handlers\ncommands:\n  go:\n", 3, 3, 'required field "human_name"'),
    ("commands:\n  go:\n  human_name: {key: go}\n  description: D", 3, 3, 'is at the same level as "go"'),
    ("handlers: handlers\ncommands:\n  go:\n    human_name:", 4, 5, "must not be empty"),
    ("handlers: handlers\ncommands:\n  a b: {human_name: A}", 3, 3, "is not a name"),
    ("handler: handlers\ncommands:\n  go: {human_name: A}", 1, 1, 'did you mean "handlers"?'),
    ("commands:\n  go: {human_name: A}\n  stop: {human_name: B}", 2, 3, 'add "handlers: MODULE"'),
    ("{enums: {a: [b]}, types: {a: {}}}", 1, 27, "name of an enum"),
    ("enums: [c]\nhandlers: handlers\ncommands: {go: {human_name: A, returns: {type: c}}}", 1, 8, "must be a mapping"),
    ("enum: {c: [r]}\nhandlers: handlers\ncommands: {go: {human_name: A, returns: {type: c}}}", 1, 1, '"enums"?'),
    ("x-a: &a {human_name: A, handler: 'handlers:go', hiden: on}\ncommands: {a: *a, b: *a}", 1, 49, '"hidden"?'),
    (f"commands:\n  {'a' * 65}: {{human_name: A, handler: 'handlers:go'}}", 2, 3, "longer than 64"),
]


def assert_one(found, line, column, words):
    assert [(problem.line, problem.column) for problem in found] == [(line, column)], found
    assert words in found[0].message


@pytest.mark.parametrize(("fields", "line", "column", "words"), SYNTAX + COMMANDS)
def test_a_mistake_in_a_command(problems, suite, fields, line, column, words):
    assert_one(problems(suite(fields)), line, column, words)


@pytest.mark.parametrize(("text", "line", "column", "words"), FILES)
def test_a_mistake_in_a_file(problems, text, line, column, words):
    assert_one(problems(text), line, column, words)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("type: ^int, default: a", 'did you mean "integer"?'),
        ("^typ: integer, min: -1", 'did you mean "type"?'),
        ("^type:integer", "a colon and a space"),
        ("description: one, ^two", "a comma needs quotes"),
        ("^required: true", "is required unless"),
        ("^help: x", 'did you mean "description"?'),
        ("^choices: [a]", 'did you mean "allowed"?'),
        ("type: integer, min: 1, default: ^0", "at least 1, not 0"),
        ("type: integer, min: ^a", "a whole number"),
        ("type: integer, min: 5, max: ^1, default: 3", "above the maximum"),
        ("type: boolean, ^min: 1", "does not apply"),
        ("type: date, ^exists: file", "it applies to file, path"),
        ("^items: integer, default: [1]", 'add "type: list"'),
        ("pattern: ^'('", "not a valid regular expression"),
        ("pattern: ^'[[:alpha:]]+'", "no class [:alpha:]"),
        ("allowed: ^[]", "must not be empty"),
        ("allowed: [a], default: ^b", "one of a"),
        ("secret: true, ^default: a", "can't have a default"),
        ("short: ^ab", "one ASCII letter"),
        ("type: flag, option: ^no", "always an option"),
        ("type: date, default: ^01/02/2024", "year, month and day"),
        ("type: list, items: {type: integer, min: 1}, default: ^[0]", "at least 1"),
        ("type: object, fields: [{name: y}], default: ^{}", "default.y is missing"),
        ("convert: ^absent", 'no function "absent"'),
    ],
)
def test_a_mistake_in_a_parameter_at_the_caret(problems, suite, marked, words):
    line = f"signature: [{{name: x, {marked}}}]"
    assert_one(problems(suite(line.replace("^", ""))), 5, line.index("^") + 5, words)


def test_every_mistake_of_every_file_comes_at_once_and_in_order(problems, suite):
    text = suite("hiden: true\nbatch: x\nsignature: [{name: a, type: nope}]\nhandler: absent")
    found = problems(text, app="nmae: x", files={"command_specs/z.yaml": "a: 'b"})
    assert [(problem.path.name, problem.line) for problem in found] == [
        ("app.yaml", 1),
        *(("suite.yaml", line) for line in (5, 6, 7, 8)),
        ("z.yaml", 1),
    ]


def test_the_caret_stands_under_the_mistake_after_wide_characters(problems, suite, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (problem,) = problems(suite("returns: {name: 出目, type: int}"))
    assert str(problem).replace("\\", "/").splitlines() == [
        'project1/command_specs/suite.yaml:5:31: error: unknown type "int"; did you mean "integer"?',
        "    5 |     returns: {name: 出目, type: int}",
        "      |                                 ^",
    ]


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("a: {<<: *c}", "a: {<<: *c}", "already taken"),
        ("b: {<<: *c, aliases: [a]}", "a: {<<: *c}", "already taken"),
        ("a: {<<: *c}", "a.b: {<<: *c}", "can't be a group"),
        ("a.b: {<<: *c}", "a: {<<: *c}", "can't be a command"),
        ("a.b: {<<: *c}", "a__b: {<<: *c}", "tool name"),
    ],
)
def test_a_clash_between_suites_names_both_places(problems, first, second, words):
    head = "x-c: &c {human_name: C, handler: 'handlers:go'}\ncommands:\n  "
    (problem,) = problems(head + first, files={"command_specs/z.yaml": head + second})
    assert (problem.path.name, problem.line) == ("z.yaml", 3)
    assert words in problem.message
    assert "suite.yaml:3:" in problem.message


@pytest.mark.parametrize(("language", "label"), [("ja", "エラー"), ("zh_CN", "错误")])
def test_diagnostics_are_translated(problems, suite, monkeypatch, language, label):
    monkeypatch.setenv("CMDLOOM_LANG", language)
    texts = [suite(case[0]) for case in SYNTAX + COMMANDS] + [case[0] for case in FILES]
    for problem in problems(None, files={f"command_specs/{n}.yaml": text for n, text in enumerate(texts)}):
        assert f": {label}: " in str(problem)
        own_words = re.sub(r'"[^"]*"|\S+\.yaml', "", problem.message)
        assert not re.search(r"[a-z]+ [a-z]+ [a-z]+|\b(hint|rule|shape|syntax|structure|record)\.\w", own_words)

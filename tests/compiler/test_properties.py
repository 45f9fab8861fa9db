"""What holds for any suite."""

import json
import random
import re

import pytest

import cmdloom
from cmdloom.runtime.specs import from_json, to_json

SUITE = """\
version: 1
x-base: &base {human_name: {key: name}, handler: go, read_only: true}
enums: {colour: [red, green]}
groups: {book: {description: Books}}
commands:
  book.add:
    <<: *base
    aliases: [new, b.a]
    links: go
    returns: {name: rows, type: list, items: {type: object, fields: [{name: a, type: date}]}}
    signature:
      - {name: size, type: number, min: 0, max: 9.5, default: 1, short: s, env: SIZE}
      - name: tags
        type: list
        items: colour
        allowed: [red]
        default: [red]
      - {name: when, type: datetime, min: 2024-01-01, default: 2024-02-01T10:00:00+09:00}
      - {name: file, type: path, exists: file, pattern: '.+', default: a/b, convert: go}
      - {name: data, type: any, default: {list: [path, 1.5, ~], date: {}}}
      - {name: spot, type: object, fields: [{name: x, type: integer, default: 0}], default: {x: 1}}
      - {name: loud, type: count}
    exclusive: [[size, loud]]
    examples:
      - {line: /book add, result: [{a: 2024-01-01}]}
  go:
    human_name: "Go"
    deprecated: Old
    forms:
      - {signature: [{name: key, secret: true, prompt: Key}], async: true}
      - description: Free
"""
HANDLERS = {"go": lambda *args, **named: None}
PIECES = [
    *re.findall(r"\w+", SUITE),
    *"{}[]:,-&*!|>'\"#%@?\t\n\0\x85\u2028\u3000：語~" * 3,
    *["[]", "{}", "[[]]", "[~]", "{a: b}", "*base", "<<", "''", ".nan", "-1", "9" * 5000, "attachments", "flag", "---"]
    * 4,
]


def mutated(chance):
    tokens = re.findall(r"\w+|\{[^{}]*\}|\[[^\[\]]*\]|\W" if chance.random() < 0.4 else r"\w+|\W", SUITE)
    solid = [index for index, token in enumerate(tokens) if len(token) > 1]
    for _ in range(chance.randint(1, 3)):
        index = chance.choice(solid) if chance.random() < 0.8 else chance.randrange(len(tokens))
        tokens[index] = chance.choice(["", chance.choice(PIECES), tokens[chance.choice(solid)]])
    return "".join(tokens)


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_suite_loads_whole_or_raises_a_spec_error(tmp_path, seed):
    chance, path, refused = random.Random(seed), tmp_path / "suite.yaml", 0
    for _ in range(60):
        text = mutated(chance)
        path.write_text(text, encoding="utf-8")
        app = cmdloom.App()
        try:
            app.register(path, HANDLERS)
        except cmdloom.SpecError as error:
            refused += 1
            assert not app.commands
            assert error.problems
            assert all(f":{p.line}:{p.column}: error: " in str(p) and p.line > 0 < p.column for p in error.problems)
        else:
            assert all(
                command.forms and all(form.handler for form in command.forms) for command in app.commands.values()
            )
    assert 0 < refused < 60


def test_the_model_survives_json(tmp_path):
    path = tmp_path / "suite.yaml"
    path.write_text(SUITE)
    suite = cmdloom.App().register(path, HANDLERS)
    saved = json.dumps(to_json(suite))
    again = from_json(json.loads(saved), None)
    assert again.commands == suite.commands
    assert repr(again) == repr(suite)
    assert json.dumps(to_json(again)) == saved

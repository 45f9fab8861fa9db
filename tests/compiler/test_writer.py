"""What the writer writes reads back the same."""

import random
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from cmdloom.runtime.model import Command, Form, Parameter, Text, replace
from cmdloom.tools.importing.layout import Document, dump, styled
from cmdloom.tools.importing.writing import command_data

PIECES = [
    *"ab -:#?,[]{}&*!|>'\"%@`~\\\n\t章\x1b\x85\u2028\u3000😀",
    "null",
    "no",
    "1.10",
    "010",
    ": ",
    " #",
    "---",
    "\n\n",
    "word " * 30,
]
VALUES = {
    "integer": [0, -3],
    "number": [0.0, 1e20, 2.5],
    "boolean": [True, False],
    "date": [date(2024, 1, 5)],
    "path": [Path("~/a b"), Path("-")],
    "decimal": [Decimal("1.10")],
    "duration": [timedelta(minutes=90)],
    "size": [0, 2048],
}


def words(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(0, 6)))


def parameter(rng, name):
    kind = rng.choice(["string"] * 5 + list(VALUES))

    def value():
        return words(rng) if kind == "string" else rng.choice(VALUES[kind])

    made, default = Parameter(type=kind), value()
    if rng.random() < 0.3:
        made = replace(made, allowed=(default, value()))
    switches = {f"--{name}-on": default} if rng.random() < 0.3 else {}
    bare = default if rng.random() < 0.2 else None
    if (shape := rng.random()) < 0.2:
        made, default = Parameter(type="list", items=made), [default] * rng.randint(0, 2)
    elif shape < 0.3:
        made, default, switches, bare = (
            Parameter(type="tuple", fields=(replace(made, name="a"),)),
            {"a": default},
            {},
            None,
        )
    elif shape < 0.4:
        made, default, switches, bare = Parameter(type="mapping", items=made), {words(rng): default}, {}, None
    flags = rng.choice([None, (), (f"--{name}", f"-{name[-1]}", f"-?{name}")])
    made = replace(
        made, name=name, option=True, flags=flags, switches=switches, bare=bare, env=rng.choice([None, "A", ("A", "B")])
    )
    return replace(
        made, default=rng.choice([default, None]), description=Text(plain=words(rng)), hidden=rng.random() < 0.2
    )


@pytest.mark.parametrize("seed", range(2))
def test_round_trip(load, seed):
    rng, commands = random.Random(seed), {}
    for name in (f"c{number}" for number in range(30)):
        form = Form(handler="go", signature=tuple(parameter(rng, f"p{number}") for number in range(4)))
        texts = {field: Text(plain=words(rng)) for field in ("human_name", "description", "footer")}
        commands[name] = Command(name=name, forms=(form,), **texts)
    text = dump(
        styled({"handlers": "handlers", "commands": {name: command_data(each) for name, each in commands.items()}})
    )
    app = load(None, "def go(ctx): ...", None, {"command_specs/written.yaml": text.encode()})
    for name, command in commands.items():
        assert app.commands[name] == command


def test_a_list_inside_a_text_does_not_decide_how_a_file_is_indented():
    source = "description: |\n  Examples:\n  - one\noptions:\n  - {name: a}\n"
    document = Document(source)
    document.data["options"].append(styled({"name": "b"}, 4))
    assert document.text() == source + "  - {name: b}\n"

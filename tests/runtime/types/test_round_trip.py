"""Whatever cmdloom prints for a value, it reads back as that value."""

import csv
import io
import json
import random
import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pytest
import yaml
from click.testing import CliRunner

import cmdloom
from cmdloom.runtime.types import all_types

TEXTS = [
    "no",
    "1.10",
    "1:30:00",
    "null",
    "~x",
    "a, b",
    'say "hi"',
    "=1+1",
    "-x",
    "日本語",
    "a\\b",
    "[1]",
    "0x10",
    "1e3",
]
PAIR = [{"name": "wait", "type": "duration"}, {"name": "day", "type": "date"}]


def whole(rng, digits):
    return rng.choice((1, -1)) * rng.randrange(10 ** rng.randint(0, digits))


def duration(rng):
    return whole(rng, 7) * timedelta(**{rng.choice(["microseconds", "seconds", "minutes", "days"]): 1})


def moment(rng):
    zone = rng.choice([None, timezone(timedelta(minutes=rng.randint(-900, 900))), timezone(timedelta())])
    return datetime(2, 1, 1, tzinfo=zone) + timedelta(rng.randrange(3_000_000), abs(whole(rng, 5)), abs(whole(rng, 6)))


def pair(rng):
    return {"wait": duration(rng), "day": moment(rng).date()}


KINDS = {
    "string": ({}, lambda rng: rng.choice(TEXTS)),
    "any": ({}, lambda rng: rng.choice(TEXTS)),  # A word is always text to it.
    "choice": ({}, lambda rng: rng.choice(["no", "1", "red"])),
    "integer": ({}, lambda rng: whole(rng, 18)),
    "number": ({}, lambda rng: whole(rng, 17) * 10.0 ** rng.randint(-30, 30)),
    "boolean": ({"bare": True}, lambda rng: rng.random() < 0.5),
    "decimal": ({}, lambda rng: Decimal(f"{whole(rng, 40)}E{rng.randint(-20, 20)}")),
    "duration": ({}, duration),
    "size": ({}, lambda rng: abs(whole(rng, 4)) * rng.choice((1000, 1024)) ** rng.randint(0, 4)),
    "date": ({}, lambda rng: moment(rng).date()),
    "datetime": ({}, moment),
    "uuid": ({}, lambda rng: UUID(int=rng.getrandbits(128))),
    "url": ({}, lambda rng: f"https://example.com/a,b?q={whole(rng, 5)}#c"),
    "path": ({}, lambda rng: Path.cwd() / rng.choice(["no", "a, b", "日本語", "-"])),
    "list": ({"items": "duration"}, lambda rng: [duration(rng) for _ in range(rng.randint(1, 3))]),
    "mapping": ({"items": "datetime"}, lambda rng: {rng.choice(TEXTS): moment(rng)}),
    "object": ({"fields": PAIR}, pair),
    "tuple": ({"fields": PAIR}, pair),
}
ROW = "[?key == 'take.v'].{v: value}"
READERS = {
    "text": lambda text: text.split("\n")[1],
    "json": lambda text: json.loads(text)[0]["v"],
    "jsonl": lambda text: json.loads(text)["v"],
    "yaml": lambda text: yaml.safe_load(text)[0]["v"],
    "csv": lambda text: next(csv.DictReader(io.StringIO(text)))["v"],
}


def test_every_type_is_tried():
    """A handler gets the content of a `file` or an attachment, and its name is a path."""
    assert all_types().keys() - KINDS.keys() == {"file", "attachments"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_what_is_printed_is_read_back(load, tmp_path, kind, seed):
    (fields, make), rng, seen = KINDS[kind], random.Random(f"{kind}{seed}"), []
    values = [make(rng) for _ in range(4)]
    default = json.loads(json.dumps(values[0], default=str))
    parameter = {"name": "v", "type": kind, "option": True, "env": "V", "default": default, **fields}
    commands = {"take": {"human_name": "Take", "signature": [parameter]}, "give": {"human_name": "Give"}}
    (suite := tmp_path / "suite.yaml").write_text(
        json.dumps({"enums": {"choice": ["no", "1", "red"]}, "commands": commands})
    )
    app, file = load(app="{name: app, config: true, builtins: [config]}"), tmp_path / "c.toml"
    app.register(
        suite, {"take": lambda v: seen.append(v._asdict() if kind == "tuple" else v), "give": lambda: [{"v": value}]}
    )

    def run(*words, **env):
        done = CliRunner().invoke(app.cli, words, env={"COLUMNS": "999", **env}, catch_exceptions=False)
        assert (done.exit_code, done.stderr) == (0, ""), words
        return done.stdout

    def read(printed, style=None):
        """A container is printed as JSON, which a variable takes; the command line takes its items."""
        if style == "csv" and kind in ("string", "any"):
            printed = printed.removeprefix("'")  # It guards against a spreadsheet's formulas.
        if not isinstance(printed, str):
            app.execute("take", {"v": printed}).result()
        elif kind in ("list", "mapping", "tuple"):
            run("take", V=printed)
        else:
            run("take", f"--v={printed}")
        return seen.pop()

    page = " ".join(run("take", "--help").split())
    assert read(re.search("default: (.*?); ", page)[1]) == values[0]
    for value in values:
        for style, reader in READERS.items():
            assert read(reader(run("give", "--output", style)), style) == value, style
        run("config", "set", "--config", str(file), "take.v", "--", READERS["text"](run("give")))
        run("take", "--config", str(file))
        assert seen.pop() == value
        assert read(json.loads(run("config", "get", "take.v", "--config", str(file), "--output", "json"))) == value
        for style, reader in READERS.items():
            listed = run("config", "list", "--config", str(file), "--query", ROW, "--output", style)
            assert read(reader(listed), style) == value, style


@pytest.mark.parametrize(
    ("kind", "texts", "value"),
    [
        ("duration", "PT1H30M|pt1,5h|P0DT90M|90min|1 hour, 30 mins|1hr30m|1:30:00|01:30:00.0", timedelta(minutes=90)),
        ("duration", "P1W2D|9 days|9 days, 0:00:00|216:00:00", timedelta(days=9)),
        ("duration", "-PT1H|-1:00:00|-1 day, 23:00:00|-1h", timedelta(hours=-1)),
        ("duration", "5µs|5μs|5 microseconds|PT0.000005S", timedelta(microseconds=5)),
        ("size", "4Gi|4 gi|4096Mi|4294967296 bytes", 4 << 30),
        ("duration", "1:30|P1M|P1Y|P|PT|P1DT|1:60:00|1 month|1h,|--1h", None),
        ("size", "512M|1k|4i|4G", None),
    ],
)
def test_other_programs_spellings(command, kind, texts, value):
    app = command(f"{{name: v, type: {kind}}}")
    for text in texts.split("|"):
        run = app.execute("go", {"v": text})
        if value is None:
            assert isinstance(run.exception(), cmdloom.UsageError) and f"must be a {kind} such as" in str(
                run.exception()
            )
        else:
            assert run.result() == {"v": value}, text

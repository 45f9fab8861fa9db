"""No option is read as data, and ordinary input is accepted."""

import json
import os
import random
import unicodedata
from datetime import date, datetime
from pathlib import Path

import pytest

import cmdloom

SAY = """
handlers: handlers
commands:
  say:
    human_name: Say
    signature:
      - {name: words, type: list, default: []}
      - {name: label, option: true, short: l, optional: true}
      - {name: dry_run, type: flag, short: n}
      - {name: no-color, type: flag}
"""
HANDLERS = "def say(ctx): return dict(ctx.arguments)\ngo = say"
SPACES = "\u3000\xa0\u2003\u2009\u202f\u200b\ufeff\u2028"
DASHES = "ーｰ－‐‑‒–—―−﹣─"


@pytest.fixture
def say(cli):
    return cli(SAY, HANDLERS)


def test_an_option_behind_look_alikes_is_refused(say):
    words = [f"a{space}--dry-run" for space in SPACES] + [dash * n + "dry-run" for dash in DASHES for n in (1, 2)]
    for word in [
        *words,
        "－－ｄｒｙ－ｒｕｎ",
        "ーn",
        "—label=x",
        "—label＝x",
        "ーーhelp",
        "--dry-run\u3000a",
        "-l\u3000a",
    ]:
        result = say(f"say a '{word}'")
        assert (result.exit_code, result.stdout, "only looks like" in result.stderr) == (2, "", True), ascii(word)
        assert json.loads(say(f"--output json say -- '{word}'").stdout)["words"] == [word]
    assert say("say --label 'x\u3000--dry-run'").exit_code == say("say '--label=x\u3000-n'").exit_code == 2


@pytest.mark.parametrize(
    "word", ["コーヒー", "ーー", "—unknown", "a\u3000b", "use —dry-run here", "- milk", "---", "->"]
)
def test_other_words_are_data(say, word):
    assert json.loads(say(f"say --output json '{word}' '--label={word}'").stdout)["words"] == [word]


@pytest.mark.parametrize("seed", range(2))
def test_a_flag_is_never_lost(load, seed):
    app, pick = load(SAY, HANDLERS), random.Random(seed).choice
    for _ in range(200):
        flag = "".join(pick("---" + DASHES) if char == "-" else char for char in pick(["--dry-run", "-n"]))
        run = app.execute_line(f"/say {pick(['a', '章', '-l x', '--label=x'])}{pick(' ' + SPACES)}{flag}")
        assert isinstance(run.exception(), cmdloom.UsageError) or run.result()["dry_run"]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("--label --dry-run", "--label=--dry-run"),
        ("-l --help", "--label=--help"),
        ("-label x", "write --label"),
    ],
)
def test_an_option_as_a_value(say, words, advice):
    result = say(f"--output json say {words}")
    assert advice in result.stderr
    assert result.exit_code == 2


@pytest.mark.parametrize("words", ["--label=--dry-run", "--label --other", "-lx", "--label -n"])
def test_a_deliberate_value_passes_in_silence(say, words):
    assert (say(f"say {words}").exit_code, say(f"say {words}").stderr) == (0, "")


def test_an_option_that_starts_with_no_is_suggested(say):
    assert 'did you mean "--no-color"' in say("say --no-colr").stderr


@pytest.mark.parametrize("order", [1, -1])
def test_a_global_option_is_not_another_forms_value(cli, order):
    forms = ["{handler: say, signature: [{name: all, type: flag}]}"]
    forms += ["{handler: say, signature: [{name: all, option: true}, {name: path}]}"]
    log = cli(
        f"{{handlers: handlers, commands: {{log: {{human_name: L, forms: [{', '.join(forms[::order])}]}}}}}}", HANDLERS
    )
    assert log("log --all --output json").stdout == '{"all": true}\n'


def one(fields):
    return (
        "handlers: handlers\nenums: {kind: [がくぶ]}\ncommands:\n go:\n  human_name: G\n  signature:\n  - name: p\n"
        + "".join(f"    {line}\n" for line in fields.split(";"))
    )


@pytest.mark.parametrize(
    ("fields", "word", "value"),
    [
        *[
            ("type: date", word, date(2024, 1, 5))
            for word in ("2024/1/5", "2024年1月5日", "２０２４．１．５", "2024ー1ー5")
        ],
        *[("type: datetime", w, datetime(2024, 1, 5, 9, 30)) for w in ("2024-01-05 9:30", "2024年1月5日9時30分")],
        *[("type: integer", word, 16) for word in ("0x10", "0o20", "0b10000", "١٦")],
        *[("type: number", word, -1.5) for word in ("ー１。５", "–1.5")],
        *[(f, unicodedata.normalize("NFD", "がくぶ"), "がくぶ") for f in ("type: kind", "allowed: [がくぶ]")],
        *[("type: date", word, None) for word in ("5/1/2024", "2024/13/1", "2024/1/5 9:30", "24/1/5")],
        *[("type: integer", word, None) for word in ("2²", "0xg", "1,000", "_1")],
    ],
)
def test_other_spellings_of_a_value(load, fields, word, value):
    run = load(one(fields), HANDLERS).execute("go", {"p": word})
    assert run.exit_code == 2 if value is None else run.result() == {"p": value}


def test_a_type_reads_all_its_spellings_alike(load):
    forms = "[{handler: say, signature: [{name: n, type: integer}]}, {handler: say}]"
    app = load(f"{{handlers: handlers, commands: {{go: {{human_name: G, forms: {forms}}}}}}}", HANDLERS)
    assert [app.execute_line(f"/go {word}").result() for word in ("16", "0x10")] == [{"n": 16}] * 2


@pytest.mark.parametrize(
    ("fields", "text", "value"),
    [
        *[("type: flag", text, text in "1yT") for text in "1yT0n"],
        *[("type: list", text, ["a", "b"]) for text in ("a,b", "a, b,", "a、b", '["a", "b"]')],
        ("type: list", "a b", ["a b"]),
        ("type: list;items: path", f"a{os.pathsep}b", [Path("a"), Path("b")]),
    ],
)
def test_variables(load, monkeypatch, fields, text, value):
    monkeypatch.setenv("P", text)
    assert load(one(f"env: P;{fields}"), HANDLERS).execute("go").result() == {"p": value}


@pytest.mark.skipif(os.name == "nt", reason="needs /dev/fd")
def test_a_pipe_is_a_file(load):
    app = load(one("type: path;exists: file"), "def go(p): return p.read_text()")
    reader, writer = os.pipe()
    os.write(writer, b"hi")
    os.close(writer)
    assert [app.execute("go", {"p": p}).result() for p in (f"/dev/fd/{reader}", os.devnull)] == ["hi", ""]
    os.close(reader)

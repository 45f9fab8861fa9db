"""`app.cli` under `CliRunner` and `cmdloom.main` give the same output and exit code for any words."""

import gc
import io
import sys
from random import Random

import pytest
from click.testing import CliRunner

import cmdloom

SUITE = """
handlers: handlers
enums: {tone: [soft, loud]}
groups: {book: {description: Books}}
commands:
  say:
    human_name: Say
    handler: show
    aliases: [s]
    exclusive: [[dry_run, verbose]]
    signature:
      - {name: words, type: list, optional: true}
      - {name: label, option: true, optional: true, short: l}
      - {name: dry_run, type: flag, short: n}
      - {name: verbose, type: count, short: v}
      - {name: tone, type: tone, option: true, default: soft}
  book.add:
    human_name: Add
    forms:
      - {handler: show, signature: [{name: count, type: integer, max: 9}, {name: all, type: flag}]}
      - {handler: show, signature: [{name: title}, {name: sure, type: boolean, default: no}]}
      - {handler: show, signature: [{name: day, type: date}, {name: output, option: true, optional: true}]}
  book.fail: {human_name: Fail, handler: fail}
"""
HANDLERS = """
def show(ctx): return {**ctx.arguments, "shelf": ctx.options["shelf"]}
def fail(*words): raise ValueError(words)
"""
STARTS = ["", "say", "s", "book", "book add", "book.add", "book fail", "--lang ja say", "--shelf x book", "--"]
WORDS = """a 7 70 -4 - -- yes loud 2024-01-31 add 章 --label --label=x -l -lx -nv -vv -x --dry-run --no-dry-run --tone
--all --sure --count --title --shelf -S --lang ja --output json yaml --output=json --help -h
--version --quiet""".split()  # noqa: SIM905


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("main", ["", "main: say"])
def test_random_words(project, monkeypatch, capsys, seed, main):
    root = project(
        SUITE, HANDLERS, f"name: app\nversion: 1\noptions: [{{name: shelf, short: S, default: top}}]\n{main}"
    )
    random, codes = Random(seed), set()
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setattr(gc, "freeze", lambda: None)
    with cmdloom.App.load(root) as app:
        for _ in range(100):
            words = [*random.choice(STARTS).split(), *random.choices(WORDS, k=random.randrange(5))]
            monkeypatch.setattr(sys, "argv", ["app", *words])
            with pytest.raises(SystemExit) as ended:
                cmdloom.main(root)
            direct = (ended.value.code, *capsys.readouterr())
            result = CliRunner().invoke(app.cli, words, prog_name="app", catch_exceptions=False)
            assert (result.exit_code, result.stdout, result.stderr) == direct, words
            codes.add(result.exit_code)
    assert codes >= {0, 2}

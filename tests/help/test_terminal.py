import random
import re

import pytest

from support import catalog, cells, main_command, process

SUITE = """
handlers: handlers
enums: {x_kind: [x_a, x_b]}
groups: {x_group: {description: {key: long}}}
commands:
  x_all:
    human_name: {key: name}
    description: {key: long}
    severity: non-destructive
    batch: single
    available_for_agent: false
    links: [x_group.x_one]
    aliases: [x_every]
    deprecated: {key: name}
    exclusive: [[x_flag, x_count]]
    returns: {name: x_result, type: list, items: {type: object, fields: [{name: x_field, type: date}]}}
    examples: [{line: /x_all 1 "x_a x_b", result: 1, description: {key: name}}, {line: /x_all 0, error: x_number}]
    forms:
      - {handler: show}
      - handler: show
        description: {key: long}
        signature:
          - {name: x_number, type: number, min: 1, max: 9, description: {key: long}}
          - {name: x_text, pattern: '[0-9]+', min: 1, stdin: true, prompt: {key: name}, optional: true}
          - {name: x_flag, type: flag, short: f}
          - {name: x_count, type: count}
          - {name: x_choice, type: x_kind, option: true, default: x_a}
          - {name: x_files, type: list, items: path, exists: file, option: true, max: 3, optional: true}
          - {name: x_token, secret: true, env: X_TOKEN, option: true}
          - {name: x_images, type: attachments, option: true, optional: true}
  x_group.x_one: {human_name: {key: name}, handler: show, read_only: true, signature: []}
  x_hidden: {human_name: {key: name}, handler: show, hidden: true}
"""
TEXTS = {
    "en": {"name": "Everything", "long": "It has a long description, which wraps. " * 4},
    "ja": {
        "name": "すべて",
        "long": "これは「長い説明」で、端末の幅（８０桁）を超えるため、ちょっと折り返されます。" * 3,
    },
    "zh_Hans": {"name": "全部", "long": "这是一段“很长的说明”，超过了终端的宽度（八十列），所以会换行。" * 3},
}
CATALOGS = {f"locales/{language}/LC_MESSAGES/messages.po": catalog(texts) for language, texts in TEXTS.items()}
IDENTIFIERS = (
    r"(?i)x[_-][a-z_.\[\]-]+|--[a-z-]+|-[a-z]\b"
    r"|\b(app|LANG|FORMAT|QUERY|JMESPath|en|ja|zh|text|jsonl?|yaml|csv|nope)\b"
)
CLOSING = "、。，）」”！？：；"


@pytest.fixture
def run(cli):
    return cli(SUITE, "def show(ctx): pass", files=CATALOGS)


def test_a_list_shows_name_and_human_name(run):
    assert re.search(r"\n  x_one  Everything\n", run("x_group --help").stdout)
    listing = run("--help").stdout
    assert re.search(r"\n  x_group \.\.\. +It has a long", listing)
    assert "x_hidden" not in listing


def test_a_command_page_has_all_that_the_spec_says(run):
    page = " ".join(run("x_all --help-all").stdout.split())
    parts = [
        "app x_all: Everything It has a long description",
        "Usage: app x_all [ARGS]... app x_all [OPTIONS] --x-token X_TOKEN X_NUMBER [X_TEXT]",
        "Severity: non-destructive (it only reads, computes or adds)",
        "Read-only: no",
        "Batch: single",
        "Links: x_group x_one",
        "Aliases: x_every",
        "At most one of: --x-flag, --x-count",
        "(1 to 9)",
        "(default: x_a; one of x_a, x_b)",
        "(required; env: X_TOKEN; secret)",
        "each: an existing file",
        "Returns: x_result (object list)",
        "x_result[].x_field (date)",
        "$ app x_all 1 'x_a x_b' 1",
        "$ app x_all 0 Error: ... x_number ...",
    ]
    assert [part for part in parts if part not in page] == []


@pytest.mark.parametrize("language", ["ja", "zh"])
@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "x_group -h",
        "x_all -h",
        "x_all --help-all",
        "x_group x_one -h",
        "nope",
        "--nope",
        "x_group x_one 1",
        "x_all --x-count",
    ],
)
def test_no_english_is_left(run, language, line):
    output = run(f"{line} --lang {language}").output
    assert output
    assert re.findall("[A-Za-z]+", re.sub(IDENTIFIERS, "", output)) == []


@pytest.mark.parametrize("language", ["en", "ja", "zh"])
@pytest.mark.parametrize("width", [40, 61, 80])
def test_help_fits_the_terminal(run, language, width):
    for line in ("--help", "x_all --help", "x_all --help-all"):
        lines = run(f"--lang {language} {line}", env={"COLUMNS": str(width)}).stdout.splitlines()
        assert max(map(cells, lines)) <= width
        assert [line for line in lines if line.strip() and line.strip()[0] in CLOSING] == []


def test_columns_are_aligned_by_cells(run):
    lines = run("--lang ja --help").stdout.splitlines()
    starts = {cells(line[: line.index(text)]) for line in lines for text in ("表示言語", "このヘルプ") if text in line}
    assert len(starts) == 1


@pytest.mark.parametrize("seed", range(20))
def test_wrapping_loses_nothing(cli, seed):
    chance = random.Random(seed)
    pieces = ["漢", "かな", "字、", "文。", "「引」", "word ", "x" * 50, "漢word", "(a) "]
    text = "".join(chance.choices(pieces, k=80)).strip()
    run = cli(app=f"description: '{text}'")
    width = chance.randint(30, 80)
    lines = run("--help", env={"COLUMNS": str(width)}).stdout.split("\n\n")[1].splitlines()
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(cells(line) <= width and line[0] not in CLOSING and line[-1] != "「" for line in lines)


def test_help_imports_no_handler_and_a_run_only_its_own(project):
    other = "{handlers: broken, commands: {other: {human_name: Other}}}"
    files = {"command_specs/other.yaml": other, "broken.py": "1 / 0"}
    command = main_command(project(SUITE, "def show(ctx): return 'ran'", files=files | CATALOGS))
    assert process([*command, "other", "--help"]).returncode == 0
    assert process([*command, "x_hidden"]).stdout == "ran\n"
    failed = process([*command, "other", "--lang", "ja"])
    assert failed.returncode == 3
    assert "other.yaml:1:12: エラー: " in failed.stderr


def test_importing_the_package_loads_nothing_else():
    code = "import sys; known = set(sys.modules); import cmdloom; print(*set(sys.modules) - known)"
    assert process([main_command("")[0], "-c", code]).stdout == "cmdloom\n"

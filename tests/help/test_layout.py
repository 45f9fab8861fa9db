"""What help in a terminal says to a person, and how it looks."""

import json
import re

import pytest

import cmdloom

SUITE = """
handlers: handlers
commands:
  add:
    human_name: Add
    severity: non-destructive
    links: [drop]
    returns: {name: total, type: integer}
    signature:
      - {name: title}
      - {name: tag, type: list, items: string, option: true, default: [], short: t, description: A label}
      - {name: max_size, type: integer, option: true, default: 1, max: 3, description: The limit}
      - {name: width, type: integer, option: true, optional: true, metavar: N, description: Cells}
      - {name: log_file, type: path, option: true, optional: true, description: The log}
      - {name: fast, type: boolean, switches: {--fast: true, --safe: false}, flags: [], default: false}
  drop: {human_name: Drop, severity: destructive, signature: []}
  plain: {human_name: Plain, signature: []}
"""
HANDLERS = "def add(**values): pass\ndef drop(): pass\ndef plain(): pass"
APP = "builtins: [shell, docs]\n"
ESCAPE = re.compile(r"\x1b\[[\d;]*m")


@pytest.fixture
def run(cli):
    return cli(SUITE, HANDLERS, APP)


def test_a_note_names_an_argument_as_the_usage_line_does(cli):
    signature = "[{name: file, optional: true}, {name: mode, option: true, optional: true, requires: [file]}]"
    run = cli(f"{{handlers: handlers, commands: {{x: {{human_name: X, signature: {signature}}}}}}}", "def x(**a): pass")
    assert "requires FILE" in run("x --help").stdout


def test_a_commands_help(run):
    assert run("add --help").stdout.partition("\nGlobal options: --lang, --output, ")[0] == (
        "app add: Add\n\n"
        "Usage: app add [OPTIONS] TITLE\n\n"
        "Severity: non-destructive (it only reads, computes or adds)\n\n"
        "Options\n"
        "  -t, --tag TAG            A label (can be repeated)\n"
        "      --max-size MAX_SIZE  The limit (integer; default: 1; at most 3)\n"
        "      --width N            Cells\n"
        "      --log-file LOG_FILE  The log\n"
        "      --fast, --safe       (default: --safe)\n"
    )


@pytest.mark.parametrize("part", ["Batch:", "Read-only:", "Links:", "total (integer)", "Show tracebacks"])
def test_help_all_adds_the_rest(run, part):
    assert (part in run("add --help").stdout, part in run("add --help-all").stdout) == (False, True)


def test_a_list_marks_only_the_projects_destructive_commands(run):
    assert (
        "Commands\n  add    Add\n  drop   Drop (destructive)\n  plain  Plain (destructive)\n\n"
        "Built-in commands\n  docs   Write help pages\n  shell  Open the command bar\n"
    ) in run("--help").stdout


def test_an_application_can_hide_undeclared_severities(project, tool, tmp_path):
    root = project(SUITE, HANDLERS, APP + "help: {severity: false}")
    for _ in ("from the specs", "from the cache"):
        assert "Drop (destructive)\n  plain  Plain\n" in tool("-C", root, "run", "--help").out
        pages = [tool("-C", root, "run", name, "--help").out for name in ("add", "drop", "plain")]
        assert ["Severity" in page for page in pages] == [True, True, False]
    assert tool("-C", root, "docs", "--dir", tmp_path / "pages").code == 0
    assert "destructive" in (tmp_path / "pages/en/plain.md").read_text("utf-8")


def test_the_command_bar_keeps_both_labels_and_has_help_all(run):
    assert re.search(r"add +Add +non-destructive\n.*\n +drop +Drop +destructive", run("shell", input="/help\n").stdout)
    assert ["Batch" in run("shell", input=f"/add {word}\n").stdout for word in ("-h", "--help-all")] == [False, True]


def test_a_prefix_of_help_is_still_help(cli):
    run = cli(SUITE, HANDLERS, "abbreviations: true")
    assert [run(f"add {word}").stdout for word in ("--he", "--help-a")] == [
        run("add -h").stdout,
        run("add --help-all").stdout,
    ]


def test_a_projects_own_help_all_wins(cli):
    run = cli(
        "{handlers: handlers, commands: {c: {human_name: C, signature: [{name: help_all, type: flag}]}}}",
        "def c(help_all): return str(help_all)",
    )
    assert (run("c --help-all").stdout, "more:" in run("c -h").stdout) == ("True\n", False)


def test_a_required_option_of_the_application_is_described(cli):
    app = "options: [{name: book, description: The book}, {name: shelf, optional: true, description: The shelf}]"
    page = cli(SUITE, HANDLERS, app)("add -h").stdout
    assert ("The book (required)" in page, "The shelf" in page, "Global options: --shelf," in page) == (
        True,
        False,
        True,
    )


@pytest.mark.parametrize(("words", "is_offered"), [([], False), (["old"], False), (["moved"], True)])
def test_options_that_the_original_would_get_are_not_offered(project, tool, monkeypatch, capsys, words, is_offered):
    suite = (
        "{handlers: handlers, commands: {old: {human_name: O, wrapped: true, signature: []}, moved: {human_name: M}}}"
    )
    root = project(suite, "def moved(): pass", "wraps: original:main")
    for option in ("--help", "--help-all"):
        page = tool("-C", root, "run", *words, option).out
        assert ("--lang" in page, "--output" in page, "--debug" in page) == (True, is_offered, is_offered)
    monkeypatch.setenv("CMDLOOM_COMPLETE", "fish")
    monkeypatch.setenv("CMDLOOM_COMPLETE_LINE", " ".join(["app", *words, "--"]))
    with pytest.raises(SystemExit):
        cmdloom.main(root)
    completions = capsys.readouterr().out
    assert ("--lang" in completions, "--output" in completions) == (True, is_offered)


def test_a_tuples_words_are_described_by_their_placeholders(cli):
    pair = "{name: pair, type: tuple, option: true, fields: [{name: key}, {name: age, type: integer}]}"
    suite = f"{{handlers: handlers, commands: {{add: {{human_name: A, signature: [{pair}]}}}}}}"
    assert "--pair KEY AGE  (required)\n        AGE       (integer)\n\n" in cli(suite, HANDLERS)("add -h").stdout


def test_long_descriptions_go_under_their_names(cli):
    signature = [{"name": f"a_long_name_{n}", "type": "flag", "description": "word " * 40} for n in range(3)]
    run = cli(
        json.dumps({"handlers": "handlers", "commands": {"add": {"human_name": "A", "signature": signature}}}), HANDLERS
    )
    assert "  --a-long-name-1\n          word word" in run("add -h", env={"COLUMNS": "50"}).stdout


URL = "https://example.com/" + "long/" * 8


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"See {URL} for more", ["See", URL, "for more"]),
        (f"詳細は{URL}を参照", ["詳細は", URL, "を参照"]),
        (f"- {URL}", [f"- {URL}"]),
        ("- " + "word " * 7 + "end", ["- word word word word word", "  word word end"]),
        ("A\n  12. " + "word " * 5 + "end", ["A", "  12. word word word word word", "      end"]),
        ("A\n    " + "word " * 6 + "end", ["A", "    word word word word word", "    word end"]),
        ("・" + "長" * 16, ["・" + "長" * 14, "  長長"]),
    ],
)
def test_a_url_stays_whole_and_an_item_hangs(cli, text, lines):
    page = cli(app=json.dumps({"description": text}, ensure_ascii=False))("--help", env={"COLUMNS": "30"}).stdout
    assert page.split("\n\n")[1].splitlines() == lines


@pytest.mark.parametrize(
    ("env", "has_colour"),
    [
        ({}, False),
        ({"FORCE_COLOR": "1"}, True),
        ({"FORCE_COLOR": "0"}, False),
        ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False),
    ],
)
def test_colour_in_a_pipe(run, env, has_colour):
    assert ("\x1b" in run("--help", env=env).stdout) == has_colour


@pytest.mark.parametrize("language", ["en", "ja", "zh"])
@pytest.mark.parametrize("width", ["30", "60", "120"])
def test_colour_changes_no_text_and_ends_with_each_line(run, language, width):
    for line in (f"--lang {language} --help", f"--lang {language} add --help-all"):
        plain, coloured = (run(line, env={"COLUMNS": width, "FORCE_COLOR": on}).stdout for on in "01")
        assert ESCAPE.sub("", coloured) == plain
        assert all(codes[-1] == "\x1b[0m" for codes in map(ESCAPE.findall, coloured.splitlines()) if codes)


def test_what_is_coloured(run):
    env = {"FORCE_COLOR": "1", "COLUMNS": "40"}
    page = run("add -h", env=env).stdout
    assert "\x1b[1mOptions\x1b[0m" in page
    assert "\x1b[1;36m--width\x1b[0m \x1b[36mN\x1b[0m" in page
    assert re.search(r"\n +\x1b\[1;36m--(yes|quiet|debug|version)\x1b\[0m", page)
    assert "Drop (\x1b[31mdestructive\x1b[0m)" in run("--help", env=env).stdout


@pytest.mark.parametrize(
    ("language", "row"),
    [
        ("en", "Old (default; deprecated; destructive)"),
        ("ja", "Old（既定。非推奨。破壊的）"),
        ("zh", "Old（默认；已弃用；破坏性）"),
    ],
)
def test_a_row_has_one_pair_of_brackets(cli, language, row):
    run = cli(
        "{handlers: handlers, commands: {plain: {human_name: Old, deprecated: Gone}}}", HANDLERS, "default: plain"
    )
    assert f"  plain  {row}\n" in run(f"--lang {language} --help").stdout


@pytest.mark.parametrize(
    ("width", "lines"),
    [
        (60, ["How many (integer; default: 30; 1 to 500)"]),
        (52, ["How many", "(integer; default: 30; 1 to 500)"]),
        (40, ["How many (integer;", "default: 30; 1 to 500)"]),
    ],
)
def test_a_note_is_not_split_between_lines(cli, width, lines):
    option = "{name: top, type: integer, option: true, default: 30, min: 1, max: 500, description: How many}"
    run = cli(f"{{handlers: handlers, commands: {{add: {{human_name: Add, signature: [{option}]}}}}}}", HANDLERS)
    shown = (
        run("add --help", env={"COLUMNS": str(width)}).stdout.partition("Options\n  --top TOP")[2].partition("\n\n")[0]
    )
    assert [line.strip() for line in shown.strip().splitlines()] == lines


@pytest.mark.parametrize(
    ("line", "code"), [("add -hunter2", 2), ("-hunter2", 2), ("add -htx", 0), ("add --no -h", 0), ("add --help -hx", 0)]
)
def test_a_word_that_only_starts_with_h_is_no_request_for_help(run, line, code):
    assert run(line).exit_code == code

import random
import re

import pytest

import cmdloom

SUITE = """
handlers: handlers
commands:
  echo: {human_name: Echo}
  bare: {human_name: Bare}
  pr.list: {human_name: List, handler: echo, aliases: [ls, all.prs]}
  pr.review.add: {human_name: Add, handler: echo}
  pr.purge: {human_name: Purge, handler: echo, hidden: true}
  old: {human_name: Old, handler: echo, deprecated: use echo}
"""


@pytest.fixture
def app(load):
    return load(SUITE, "def echo(*args): return list(args)\ndef bare(): return 'bare'\n")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("/echo", []),
        ("  /echo  a\tb\u3000c \r\n", ["a", "b", "c"]),
        ('/echo "a b" "" c"d e"f', ["a b", "", "cd ef"]),
        (r"/echo a\ b \" \\", ["a b", '"', "\\"]),
        (r'/echo C:\dir "C:\new dir"', [r"C:\dir", r"C:\new dir"]),
        ("/echo end\\", ["end\\"]),
        ("/echo it's $HOME * #1 a\u00a0b", ["it's", "$HOME", "*", "#1", "a\u00a0b"]),
        ("/echo -4 -.5 - -- -- -x", ["-4", "-.5", "-", "--", "-x"]),
        ("／echo 日本", ["日本"]),
    ],
)
def test_a_line_is_split_into_words(app, line, words):
    assert app.execute_line(line).result() == words


@pytest.mark.parametrize(
    "name", ["pr.list", "pr list", "pr ls", "pr.ls", "all prs", "all.prs", "pr review add", "pr review.add", "pr purge"]
)
def test_groups_and_aliases_lead_to_the_command(app, name):
    assert app.execute_line(f"/{name} list").result() == ["list"]
    assert app.execute_positional(name.replace(" ", "."), [1]).result() == [1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("echo", 'A line must start with "/".'),
        ("", 'A line must start with "/".'),
        ("/", "No command was given."),
        ('/echo "a', "A quote is not closed."),
        ("/ecoh", 'There is no command "ecoh". Hint: did you mean "echo"?'),
        ("/pr", '"pr" is a group. Name one of its commands: list, review.'),
        ("/pr lsit", 'There is no command "pr lsit". Hint: did you mean "list"?'),
        ("/pr purg", 'There is no command "pr purg".'),
        ("/ls", 'There is no command "ls". Hint: did you mean "pr ls"?'),
        ("/pr a.txt", 'There is no command "pr a.txt".'),
        ("/echo --long ja", 'There is no option "--long".'),
    ],
)
def test_a_bad_line_names_its_fault(app, refusal, line, message):
    assert refusal(app.execute_line(line)).splitlines()[0] == message


def test_a_huge_line_is_refused(app, refusal):
    assert refusal(app.execute_line("/echo " + "あ" * 400_000)) == "The line is longer than 1 MB."


def test_a_free_form_refuses_names_and_arguments_that_its_handler_cannot_take(app, refusal):
    assert app.execute_line("/bare").result() == "bare"
    assert "one argument too many" in refusal(app.execute_line("/bare a"))
    assert 'no parameter "a"' in refusal(app.execute("echo", {"a": 1}))


def test_a_deprecated_command_warns_and_runs(app, capsys):
    assert app.execute_line("/old a").result() == ["a"]
    assert capsys.readouterr() == ("", 'Warning: "old" is deprecated: use echo\n')


def modelled_words(text):
    """The grammar as regular expressions; None for an unclosed quote."""
    escape = r'\\[ \u3000"\\]'
    double = rf'"(?:{escape}|[^"])*+"'
    single_word = rf"""(?=')(?:{escape}|{double}|'[^']*'|[^ \u3000"'])++"""
    other_word = rf"""(?!')(?:{escape}|{double}|[^ \u3000"])++"""
    word = rf"(?:{single_word}|{other_word})(?![^ \u3000])"
    if not re.fullmatch(rf"(?:{word}|[ \u3000])*+", text):
        return None

    def unquoted(piece):
        return piece[0][1:-1] if piece[0][0] == "'" else re.sub(f'{escape}|"', lambda found: found[0][1:], piece[0])

    return [
        re.sub(f"{escape}|{double}" + "|'[^']*'" * (each[0] == "'"), unquoted, each) for each in re.findall(word, text)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_grammar_agrees_with_a_simple_model(app, seed):
    rng = random.Random(seed)
    for _ in range(600):
        text = "".join(rng.choices("ab 語\u3000\"\\'", k=rng.randint(0, 12)))
        run = app.execute_line(f"/echo {text}")
        words = None if isinstance(run.exception(), cmdloom.UsageError) else run.result()
        assert words == modelled_words(text), text

"""Groups and spellings in the command bar."""

from random import Random

import pytest

from cmdloom.loading import load_engine
from cmdloom.terminal.bar.loop import run_line
from cmdloom.terminal.bar.menu import Adviser
from cmdloom.terminal.bar.prompt import Panel
from cmdloom.terminal.bar.secrets import for_history, secret_spans
from cmdloom.terminal.bar.session import Session
from group_project import git_folder_fixture  # noqa: F401


@pytest.fixture
def session(git_folder):
    return Session(load_engine(git_folder)[0], {}, None)


def hints(session, line):
    rows = Panel(session.say, 100, 20).rows(Adviser(session, set()).advise(line, asked=False), 0)
    return "\n".join("".join(text for _, text in row) for row in rows)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/far", "/remote add "),
        ("/far tw", "/remote branch show "),
        ("/remote -v a", "/remote -v add "),
        ("/remote --proto h", "/remote --proto https "),
        ("/remote --pr", "/remote --proto "),
        ("/far twig --tint b", "/far twig --tint blue "),
        ("/debug ", "/debug dump "),
        ("/dum", None),
        ("/--sh", "/--short "),
        ("/ls --tags aa,b", "/ls --tags aa,bb "),
    ],
)
def test_the_first_choice(session, line, expected):
    choices = Adviser(session, set()).advise(line, asked=False).choices
    assert next((line[: choice.start] + choice.text for choice in choices), None) == expected


@pytest.mark.parametrize(
    ("line", "language", "expected"),
    [
        ("/remote add a --proto x", "en", "The protocol"),
        ("/remote add --proto x", "ja", "通信方式"),
        ("/remote add a --token x", "zh", "[--token TOKEN] NAME"),
        ("/ls here -0", "en", "[-0]"),
    ],
)
def test_hints(session, line, language, expected):
    session.language = language
    assert expected in hints(session, line)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/remote --token hunter2 add a", "/remote --token *** add a"),
        ("/far new a --tok=hunter2", "/far new a --tok=***"),
        ("/remote --token hunter2", "/remote --token ***"),
        ("/remote --token hunter2 add a b", "/remote --token *** add *** ***"),
        ("/far twig --tokn=hunter2", "/far twig ***"),
        ("/far twig --tokn=hunter2 show", "/far twig *** ***"),
        ("/far twig --token hunter2", "/far twig --token ***"),
        ("/run -e A=hunter2 img", "/run -e *** img"),
        ("/ls --login me hunter2 here", "/ls --login *** *** here"),
    ],
)
def test_secrets_stay_out_of_the_history(session, line, expected):
    assert for_history(session, line) == expected


@pytest.mark.parametrize(
    ("line", "code", "expected"),
    [
        ("/far --proto https", 0, "./https"),
        ("/word", 0, "paths=['word']"),
        ("/", 0, "See the manual."),
        ("/--help", 0, "See the manual."),
        ("/help far", 0, "Remote footer."),
        ("/remote -v --help", 0, "Manage remotes."),
        ("/stash --help", 0, "Options of stash"),
        ("/stash -h", 0, "Options of stash"),
        ("/far new -?", 0, "Add footer."),
        ("/wrap --help", 0, "Usage: /wrap"),
        ("/run img --help", 0, "words=['--help']"),
        ("/stash --prot0 x push", 2, '"--proto"'),
    ],
)
def test_lines(session, capsys, line, code, expected):
    assert run_line(session, line, has_stdin=False) == code
    assert expected in "".join(capsys.readouterr())


def test_random_lines(session, capsys):
    random = Random(0)
    starts = ["", "far", "remote twig", "stash", "ls", "run", "wrap", "help far", "dbg"]
    words = ["--", "-", "-v", "--proto", "--tint", "--t", "--token=", "add", "show", "--help", "a"]
    words += ["-p", "-0", "--kinds", "--login", "--color=", "-e"]
    for _ in range(150):
        line = " ".join([f"/{random.choice(starts)}", *random.choices([*words, ""], k=random.randrange(5))])
        hints(session, line)
        assert all(0 <= start <= end <= len(line) for start, end in secret_spans(session, line)), line
        assert "hunter2" not in (for_history(session, f"/far --token hunter2 {line[1:]}") or ""), line
        assert run_line(session, line, has_stdin=False) in (0, 1, 2), line
        assert "Traceback" not in capsys.readouterr().err

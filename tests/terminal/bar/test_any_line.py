"""Whatever is typed, the bar can draw it, keep it and run it."""

from random import Random

import pytest

from cmdloom.loading import load_engine
from cmdloom.terminal.bar.loop import run_line
from cmdloom.terminal.bar.menu import Adviser
from cmdloom.terminal.bar.prompt import Panel
from cmdloom.terminal.bar.secrets import for_history, secret_spans
from cmdloom.terminal.bar.session import Session
from support import cells

STARTS = ["", "/", "／", "//", "roll ", "order ", "login ", "room ", "echo ", "help ", "/help /", "lang ", "exit "]
PIECES = [
    *'   　"\\/.-=*(~章\x00\x1b\u0301',
    *["--", "-h", "--help", "--bill=", "--guest ", "--iced", "--token ", "--no-", "tea", "6", "ja", "book", "help"],
]


@pytest.mark.parametrize("seed", range(3))
def test_random_lines(inn, capsys, monkeypatch, seed):
    monkeypatch.chdir(inn)
    random, session = Random(seed), Session(load_engine(inn)[0], {}, None)
    for _ in range(200):
        line = random.choice(STARTS) + "".join(random.choices(PIECES, k=random.randrange(6)))
        width, height = random.randint(5, 100), random.randint(1, 30)
        advice = Adviser(session, set()).advise(line, asked=random.random() < 0.5)
        rows = ["".join(text for _, text in row) for row in Panel(session.say, width, height).rows(advice, 0)]
        assert len(rows) <= height, line
        assert all(cells(row.replace("\u0301", "")) <= width and "\x1b" not in row for row in rows), line
        assert all(0 <= start <= end <= len(line) for start, end in secret_spans(session, line)), line
        assert "hunter2" not in (for_history(session, f"login --token hunter2 {line}") or ""), line
        assert run_line(session, line, has_stdin=False) in (0, 1, 2), line
        assert "Traceback" not in capsys.readouterr().err

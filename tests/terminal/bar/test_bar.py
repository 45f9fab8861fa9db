"""The command bar, in a pseudo-terminal."""

import os
import re
from pathlib import Path

import pytest

from support import TOOL_COMMAND, cells

CLEAR, CTRL_C, CTRL_D, CTRL_R, UP, DOWN = "\x15", "\x03", "\x04", "\x12", "\x1b[A", "\x1b[B"


def test_a_slash_lists_the_commands(open_bar):
    bar = open_bar()
    bar.type("/")
    bar.wait_for("1/15")
    assert re.search(r"/burn +Burn the payroll +destructive +Leaves only ash\.", bar.text, re.IGNORECASE)
    assert "<b>[red]Repeats" in bar.text
    assert (set(bar.text_with(fg="red").split()), bar.text_with(fg="green")) == ({"destructive"}, "non-destructive")


def test_a_prefix_comes_before_a_word(open_bar):
    bar = open_bar()
    for typed, names in [
        ("/rol", ["/roll", "/tally"]),
        ("／ＰＡＹ", ["/burn"]),
        ("leaves chance", ["/roll"]),
        ("room ", ["/room book"]),
        ("help tal", ["/help [COMMAND]...", "/tally"]),
    ]:
        bar.type(CLEAR + typed)
        bar.wait_for_menu(*names)
    for typed in ("/unsee", "/shel"):
        bar.type(CLEAR + typed)
        bar.wait_for(f"inn> {typed}\n  No command matches.")


@pytest.mark.parametrize(
    ("language", "word", "row", "too_many"),
    [
        ("ja", "運", "サイコロを振る  非破壊的", "引数が 1 個多すぎます。"),
        ("zh", "骰子", "掷骰子  非破坏性", "多了 1 个参数。"),
    ],
)
def test_another_language(open_bar, language, word, row, too_many):
    bar = open_bar()
    bar.enter(f"lang {language}")
    bar.type(f"／{word}")
    bar.wait_for(row)
    bar.type("\tgo　2　3")
    bar.wait_for("／roll go　2　3", too_many)


def test_columns_line_up_on_a_narrow_screen(open_bar):
    bar = open_bar("--lang", "ja", columns=44)
    bar.type("/")
    bar.wait_for("1/15")
    rows = [row for row in bar.text.splitlines() if row.startswith("  /")]
    assert len(rows) == 10
    assert len({cells(re.split("非?破壊的", row)[0]) for row in rows}) == 1


def test_hints_follow_the_arguments(open_bar):
    bar = open_bar()
    bar.type("/roll ")
    bar.wait_for("/roll SIDES", "/roll GAME TIMES", "How many faces", "Whose rules")
    bar.type("go ")
    bar.wait_for("/roll GAME TIMES", "How often")
    assert "SIDES" not in bar.text
    assert bar.text_with(underscore=True) == "TIMES"
    bar.type("2 3 4")
    bar.wait_for("2 arguments too many.")


def test_tab_completes_values_options_and_paths(open_bar):
    bar = open_bar()
    bar.type("ord\t")
    bar.wait_for("  tea\n  green tea\n  coffee")
    bar.type("g\t--i")
    bar.wait_for("--iced  Served cold")
    bar.type("\t--guest ")
    bar.wait_for("Mara  the keeper")
    bar.type(DOWN + "\r--bill=hand\t\r")
    bar.wait_for_prompt("served green tea, True, Nora, handlers.py")


def test_an_unfinished_value_gets_no_space(open_bar):
    bar = open_bar()
    bar.type("order tea --guest=r\t4\r")
    bar.wait_for("served tea, False, row=4")


def test_enter_never_runs_a_guess(open_bar):
    bar = open_bar()
    bar.enter("/bur", "Error: ")
    assert "Really?" not in bar.text


def test_nothing_but_leaving_ends_it(open_bar):
    bar = open_bar()
    for line, shown in [
        ("nonsense", '"nonsense"'),
        ("roll", "Usage: /roll SIDES"),
        ('echo "open', "Error: "),
        ("crash", "the roof fell"),
        ("walk-out", "inn> walk-out"),
        ("shell", "already open"),
        ("lang xx", '"xx"'),
        ("help room book", "Usage: /room book"),
    ]:
        bar.enter(line, shown)
    bar.type("half a line" + CTRL_C)
    bar.wait_for_prompt("inn> half a line\n")
    for line, shown in [("wait", "waiting"), ("burn", "Really?")]:
        bar.enter("roll 1", "rolled 1")
        bar.type(line + "\r")
        bar.wait_for(shown)
        bar.type(CTRL_C)
        bar.wait_for_prompt("Stopped")
    bar.type("burn\r")
    bar.wait_until(lambda shown: shown.count("Really?") == 2)
    bar.type("y\r")
    bar.wait_for_prompt("burnt")
    bar.type(CTRL_D)
    assert bar.exit_code() == 0
    assert b"Traceback" not in bar.raw


def test_history_lasts_and_holds_no_secret(open_bar):
    bar = open_bar()
    bar.enter("echo kept", "said kept")
    bar.enter(" echo private", "said private")
    bar.enter("login mara --token hunter2", "--token *******", "welcome mara, 7")
    assert b"hunter2" not in bar.raw
    for line in ("logn mara --token hunter2", "login mara --tokn hunter2", "login mara hunter2"):
        bar.enter(line, "Error: ")
    bar.enter("login mara --token=hunter2", "welcome")
    bar.type("exit\r")
    assert bar.exit_code() == 0
    files = [file for file in Path(os.environ["XDG_STATE_HOME"]).rglob("inn-*") if "echo kept" in file.read_text()]
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600]
    assert not re.search("hunter2|private", files[0].read_text())

    bar = open_bar()
    bar.type(UP)
    bar.wait_for("inn> exit")
    bar.type(UP + "\r")
    bar.wait_for_prompt("Secrets are not saved in the history.")
    bar.type(CTRL_R + "kep")
    bar.wait_for("inn> echo kept")
    bar.type("\r\r")
    bar.wait_for_prompt("said kept")


def test_reload_keeps_the_old_commands_when_the_new_are_broken(open_bar, inn):
    bar = open_bar(command=TOOL_COMMAND)
    spec = inn / "command_specs/suite.yaml"
    sound = spec.read_text()
    for mistake in ("  odd: [\n", "  odd: {human_name: Odd, signature: []}\n"):
        spec.write_text(sound + mistake)
        bar.enter("reload", "suite.yaml:", "Nothing was reloaded.")
        bar.enter("roll 4", "rolled 4")
    spec.write_text(sound + "  toss: {human_name: Toss, handler: tally, signature: []}\n")
    bar.enter("reload", "Reloaded")
    bar.type("/tos")
    bar.wait_for_menu("/toss")
    bar.enter("toss", "rolls")


def test_pasted_lines_stop_at_a_failure(open_bar):
    bar = open_bar()
    bar.enter("\x1b[200~roll 1\rcrash\rroll 2\x1b[201~", "rolled 1", "the roof fell")
    assert "rolled 2" not in bar.text


def test_a_dumb_terminal_gets_a_plain_prompt(open_bar):
    bar = open_bar(env={"TERM": "dumb"})
    bar.type("roll 5\r")
    bar.wait_for_prompt("rolled 5")
    bar.type(CTRL_D)
    assert (bar.exit_code(), b"\x1b" in bar.raw) == (0, False)

"""Rich results, a generator's table, menus, and a progress display that makes room."""

import json
import os
from unittest import mock

import pytest

from cmdloom.agents import Toolbox
from cmdloom.testing import Answers, run_cli
from support import cells, main_command, process
from terminals import Screen

SUITE = """
handlers: handlers
x-gate: &gate [{name: gate, type: path}]
x-rows: &rows
  type: list
  items: {type: object, fields: [{name: name}, {name: size, type: integer}, {name: row_id, hidden: true}]}
commands:
  drawn: {human_name: D, read_only: true}
  drawn-items: {human_name: D}
  record: {human_name: R, signature: [{name: draws, type: boolean}]}
  rows: {human_name: R, signature: *gate, returns: *rows}
  listed: {human_name: L, signature: *gate, returns: *rows}
  pick:
    human_name: P
    signature:
      - {name: region, allowed: [east, 西], prompt: Region}
      - {name: zone, complete: zones, prompt: Zone}
  tag: {human_name: T, signature: [{name: tags, type: list, items: {allowed: [a b, c]}, prompt: Tags}]}
  clear: {human_name: C, signature: *gate}
  clear-async: {human_name: C, handler: clear, async: true, signature: *gate}
  lend: {human_name: L, signature: *gate}
  log: {human_name: L, signature: *gate}
  many: {human_name: M, signature: [{name: gate, type: path}, {name: count, type: integer}]}
  part: {human_name: P, async: true, signature: [{name: gate, type: path}, {name: done, type: integer}]}
  outer: {human_name: O, async: true, signature: *gate}
  drop: {human_name: D, signature: [{name: count, type: integer, prompt: How many}]}
"""
HANDLERS = """
import logging, sys, time

LOG = logging.Logger("early")
LOG.addHandler(logging.StreamHandler())

def wait_for(gate):
    while not gate.exists():
        time.sleep(0.01)

def drawn():
    from rich.table import Table
    table = Table("name", "note", box=None, pad_edge=False)
    table.add_row("[red]章[/red]", "\\x1b[2J" + "x" * 100)
    return table

def drawn_items():
    from rich.text import Text
    yield Text("one", "bold")
    yield {"cell": Text("two", "bold")}

def record(draws):
    import pydantic
    class Plain(pydantic.BaseModel):
        name: str = "web"
    class Drawn(Plain):
        def __rich__(self): return "[b]drawn"
    return Drawn() if draws else Plain()

def rows(gate):
    yield {"name": "a", "size": 1, "row_id": "id1"}
    yield {"name": "日本語", "size": 1200, "row_id": "id2"}
    wait_for(gate)
    yield {"name": "とても長い名前のサービスです", "size": 3, "row_id": "id3"}
    yield {"name": "b", "size": 4, "row_id": "id4"}

def listed(gate): return list(rows(gate))
def zones(ctx, prefix): return {f"{ctx.get('region')}-1": "Nearest", f"{ctx.get('region')}-2": ""}
def pick(region, zone): return f"picked {region} {zone}"
def tag(tags): return repr(tags)

def clear(ctx, gate):
    ctx.set_status("Busy")
    wait_for(gate)
    ctx.set_status(None)
    print("Name: ", end="", file=open(1, "w", closefd=False), flush=True)  # As another program would.
    time.sleep(0.3)
    return input("Really: ")

def lend(ctx, gate):
    ctx.set_status("Busy")
    wait_for(gate)
    with ctx.terminal():
        assert (sys.stdout, sys.stderr) == (sys.__stdout__, sys.__stderr__)
        ctx.set_status("Still busy")
        input("Name: ")
    ctx.sleep(600)

def log(ctx, gate):
    ctx.set_status("Busy")
    wait_for(gate)
    for number in range(3):
        LOG.warning("[b]line %d", number)
        time.sleep(0.15)

def many(ctx, gate, count):
    for run in [ctx.execute("part", {"gate": gate, "done": 1 + 4 * each}) for each in range(count)]:
        run.result()
    return input("Name: ")

def part(ctx, gate, done):
    ctx.set_status(f"部分 {done}")
    ctx.set_progress(done, 10)
    wait_for(gate)

async def outer(ctx, gate):
    ctx.set_status("Busy")
    wait_for(gate)
    return ctx.execute("tag").result()

def drop(ctx, count):
    return f"dropped {count} of {ctx.scope}" if ctx.confirm("Sure?") else "kept"

def open_scope():
    return "real"
"""


@pytest.fixture
def gate(tmp_path):
    return tmp_path / "gate"


@pytest.fixture
def command(project):
    return main_command(project(SUITE, HANDLERS))


@pytest.fixture
def app(load):
    return load(SUITE, HANDLERS, "scope: handlers:open_scope")


def test_rich_draws_a_result_on_a_terminal(command):
    with Screen([*command, "drawn"], columns=140) as screen:
        assert screen.exit_code() == 0
        assert screen.text.split() == ["name", "note", "章", "\\x1b[2J" + "x" * 100]
        assert screen.screen.buffer[1][0].fg == "red"


def test_anywhere_else_it_is_plain_text_and_whole(app):
    from cmdloom.agents import Toolbox

    text = "name  note\n章    \x1b[2J" + "x" * 100
    assert run_cli(app, "drawn", env={"FORCE_COLOR": "1"}).stdout == text + "\n"
    assert json.loads(run_cli(app, "drawn --output json").stdout) == text
    assert Toolbox(app).call("drawn", {}).text == text
    assert run_cli(app, "drawn-items").stdout == "one\ncell\ntwo\n"
    assert json.loads(run_cli(app, "drawn-items --output json").stdout) == ["one", {"cell": "two"}]


def test_a_record_stays_data(app):
    assert run_cli(app, "record false").stdout == "name: web\n"
    assert run_cli(app, "record true").stdout == "drawn\n"
    assert json.loads(run_cli(app, "record true --output json").stdout) == {"name": "web"}


def test_a_generators_rows_are_aligned_as_they_arrive(command, gate):
    with Screen([*command, "rows", gate]) as screen:
        screen.wait_for("1200")
        gate.touch()
        assert screen.exit_code() == 0
        tables = [table.splitlines() for table in screen.text.split("\n\n")]
    assert [[line.split()[-1] for line in table[2:]] for table in tables] == [["1", "1200"], ["3", "4"]]
    for table in tables:
        assert table[0].split() == ["name", "size"]
        assert len(set(map(cells, table))) == 1


@pytest.mark.parametrize("name", ["rows", "listed"])
def test_a_hidden_field_is_left_out_of_the_table_only(app, gate, name):
    gate.touch()
    assert run_cli(app, [name, gate]).stdout.startswith("name\tsize\na\t1\n")
    for options in (["--output", "csv"], ["--output", "json"], ["--query", "[]"]):
        assert "id1" in run_cli(app, [name, gate, *options]).stdout


def test_a_prompt_offers_its_choices_and_what_its_function_completes(command):
    with Screen([*command, "pick"]) as screen:
        screen.wait_for("Region:", "east", "西")
        screen.type("\x1b[B\x1b[B\r")
        screen.wait_for("Zone:", "西-1", "Nearest", "西-2")
        screen.type("other\r")
        assert (screen.exit_code(), screen.text) == (0, "Region: 西\nZone: other\npicked 西 other")


@pytest.mark.parametrize(("key", "code"), [("\x03", 130), ("\x04", 2)])
def test_a_menu_can_be_left(command, key, code):
    with Screen([*command, "pick"]) as screen:
        screen.wait_for("east")
        screen.type(key)
        assert (screen.exit_code(), "Traceback" in screen.text) == (code, False)


def test_a_dumb_terminal_gets_the_choices_in_the_question(command):
    with Screen([*command, "pick"], env={"TERM": "dumb"}) as screen:
        screen.wait_for("Region (east/西):")
        screen.type("east\n")
        screen.wait_for("Zone (east-1/east-2):")
        screen.type("east-2\n")
        assert (screen.exit_code(), b"\x1b" in screen.raw) == (0, False)
        assert screen.text.endswith("picked east east-2")


def test_a_nested_runs_menu_takes_the_displays_place(command, gate):
    with Screen([*command, "outer", gate]) as screen:
        screen.wait_for("Busy")
        gate.touch()
        screen.wait_until(lambda text: "a b" in text and "Busy" not in text)
        screen.type("\t c\r")
        assert (screen.exit_code(), screen.text.splitlines()[-1]) == (0, "['a b', 'c']")


@pytest.mark.parametrize("name", ["clear", "clear-async"])
def test_the_display_goes_as_soon_as_it_is_cleared(command, gate, name):
    with Screen([*command, name, gate]) as screen:
        screen.wait_for("Busy")
        gate.touch()
        screen.wait_for("Really:")
        screen.type("Ann\n")
        assert (screen.exit_code(), screen.text) == (0, "Name: Really: Ann\nAnn")


def test_a_handler_borrows_the_terminal(command, gate):
    with Screen([*command, "lend", gate]) as screen:
        screen.wait_for("Busy")
        gate.touch()
        screen.wait_until(lambda text: text == "Name:")
        screen.type("Ann\n")
        screen.wait_for("Name: Ann\nStill busy")


def test_logging_appears_above_the_display(command, gate):
    with Screen([*command, "log", gate]) as screen:
        screen.wait_for("Busy")
        gate.touch()
        assert (screen.exit_code(), screen.text) == (0, "[b]line 0\n[b]line 1\n[b]line 2")


@pytest.mark.parametrize(("count", "shown"), [(3, [f"{n}/10  部分 {n}" for n in (1, 5, 9)]), (12, ["+7"])])
def test_each_nested_run_has_a_row(command, gate, count, shown):
    with Screen([*command, "many", gate, count], rows=10) as screen:
        screen.wait_for(*shown)
        gate.touch()
        screen.wait_for("Name:")
        screen.type("Ann\n")
        assert (screen.exit_code(), screen.text) == (0, "Name: Ann\nAnn")


def test_a_menu_is_not_offered_to_a_pipe(command):
    assert process([*command, "pick"], input="east\n").returncode == 2


def test_run_cli_takes_a_scope_and_answers(app):
    answers = Answers("many", 2, True)
    result = run_cli(app, "drop --lang en", scope="fake", answers=answers)
    assert (result.stdout, answers.questions) == ("dropped 2 of fake\n", ["How many", "How many", "Sure?"])
    assert "must be a whole number" in result.stderr
    assert run_cli(app, "drop 1", answers=["y"]).stdout == "dropped 1 of real\n"
    for no in (False, "n", ""):
        assert run_cli(app, "drop 1", answers=[no])[:2] == (0, "kept\n")
    assert run_cli(app, "drop 1").exit_code == 2


@pytest.mark.parametrize(("answers", "question"), [([], "How many"), (["1"], "Sure")])
def test_too_few_answers_fail_the_test(app, answers, question):
    with pytest.raises(AssertionError, match=f"No answer was scripted for the question '{question}"):
        run_cli(app, "drop", answers=answers)


@pytest.mark.parametrize("drawn", ["table", "Markdown('word ' * 12 + key)", "Panel(key, width=12)"])
def test_a_secret_that_rich_would_fold_is_masked_for_a_model(load, drawn):
    app = load(
        "handlers: handlers\n"
        "commands: {go: {human_name: G, read_only: true, signature: [{name: key, secret: true, env: K}]}}",
        f"""
from rich.markdown import Markdown
from rich.panel import Panel
from rich.table import Column, Table

def go(key):
    table = Table(Column("key", width=10, overflow="fold"))
    table.add_row(key)
    return {drawn}
""",
    )
    with mock.patch.dict(os.environ, K="hush" * 30):
        text = Toolbox(app).call("go").text
    assert ("***" in text, "hush" in text) == (True, False)

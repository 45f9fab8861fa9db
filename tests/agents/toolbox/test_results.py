"""What a model is told: exit codes, partial results, printed output, images, cuts and timeouts."""

import asyncio
import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event, get_ident

import click
import pytest

import cmdloom
from cmdloom.agents import ModelClient, Toolbox, run_agent
from model_server import ModelServer, calls
from toolboxes import DESTROYS, PNG, bench_fixture, calling, taking  # noqa: F401

IMAGE = cmdloom.Attachment(data=PNG, media_type="image/png", name="plot.png")


def test_an_exit_code_is_an_error_with_the_result(bench):
    result = bench.box({"x": taking(does=lambda ctx: ctx.set_exit_code(4) or {"bad": 2})}).call("x")
    assert (result.is_error, result.value) == (True, {"bad": 2})
    assert result.text == 'The command failed with exit code 4.\nIts result was:\n{"bad": 2}'


@pytest.mark.parametrize("is_async", [False, True])
def test_a_failed_generator_keeps_its_items(bench, is_async):
    result = bench.box({"x": taking(does=lambda ctx: (6 // n for n in (2, 1, 0)), **{"async": is_async})}).call("x")
    assert (result.is_error, result.value) == (True, None)
    assert "by zero" in result.text
    assert result.text.endswith("\n[3, 6]")


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    ("does", "text"),
    [
        (lambda ctx: print("日本", ctx.get("key")), "日本 ***\n"),
        (lambda ctx: click.echo("日本") or click.echo(b"bytes"), "日本\nbytes\n"),
        (lambda ctx: print("日本") or 5, "5"),
        (lambda ctx: print("日本") or sys.exit("no ink"), "no ink\nIt printed:\n日本\n"),
        (
            lambda ctx: print("日本") or ctx.set_exit_code(3),
            "The command failed with exit code 3.\nIt printed:\n日本\n",
        ),
        (calling("inner"), "日本\n"),
    ],
)
def test_printed_output(bench, capsys, monkeypatch, does, text, is_async):
    monkeypatch.setenv("KEY", "hunter2")
    command = taking({"name": "key", "secret": True, "env": "KEY"}, does=does, **{"async": is_async})
    before = sys.stdout
    assert bench.box({"x": command, "inner": taking(does=lambda ctx: print("日本"))}).call("x").text == text
    out, err = capsys.readouterr()
    assert (out, err[:1], sys.stdout) == ("", "日", before)


def test_overlapping_calls_and_other_threads_keep_their_own_output(bench, capsys):
    together = Barrier(4, timeout=30)

    def speak(name):
        for _ in range(3):
            together.wait()
            print(name, end="")
        together.wait()

    box = bench.box({"x": taking({"name": "name"}, does=lambda ctx: speak(ctx.get("name")))})
    with ThreadPoolExecutor(3) as pool:
        results = [pool.submit(box.call, "x", {"name": name}) for name in "abc"]
        speak("-")
    assert [each.result().text for each in results] == ["aaa", "bbb", "ccc"]
    assert capsys.readouterr().out == "---"


def test_what_approve_prints_is_for_the_user(bench, capsys):
    box = bench.box({"x": {"does": lambda ctx: print("done")}}, approve=lambda *_: print("Sure?") or True)
    assert (box.call("x").text, capsys.readouterr().out) == ("done\n", "Sure?\n")


def test_an_attachment_is_an_image(bench, tmp_path):
    box = bench.box({"x": taking(does=lambda ctx: {"plots": [IMAGE]}), "y": taking()})
    result = box.call("x")
    assert (result.images, result.value) == ((IMAGE,), {"plots": [IMAGE]})
    assert json.loads(result.text) == {"plots": [{"name": "plot.png", "media_type": "image/png"}]}
    with ModelServer(calls(("x", {}), ("y", {})), "Seen.") as server:
        run_agent(box, ModelClient("m", server.url), "Look", transcript=tmp_path / "chat")
    assert [message["role"] for message in server.messages] == ["user", "assistant", "tool", "tool", "user"]
    assert server.messages[-1]["content"][1]["image_url"]["url"].startswith("data:image/png;base64,iVBORw0KGg")


def test_cut_json_keeps_both_ends_and_its_small_fields(bench):
    value = {"rows": [{"n": n} for n in range(1000)], "log": "A" + '"' * 5000 + "Z", "total": 1000}
    result = bench.box({"x": taking(does=lambda ctx: value)}, max_result=600).call("x")
    rows, log, total = json.loads(result.text).values()
    assert (rows[0], rows[-1], log[0], log[-1], total, result.value) == ({"n": 0}, {"n": 999}, "A", "Z", 1000, value)
    assert f"{1000 - len(rows) + 1} items left out" in result.text


def grown(pick, depth):
    if not depth or pick.random() < 0.2:
        return pick.choice([1, None, 10**300, "", "\0" * 300, "語" * 90, "x" * 700])
    items = [grown(pick, depth - 1) for _ in range(pick.choice([0, 1, 3, 12]))]
    return items if pick.random() < 0.5 else {str(n) * pick.choice([1, 1, 150]): item for n, item in enumerate(items)}


@pytest.mark.parametrize("limit", [200, 1500])
def test_any_cut_json_is_valid_and_within_the_limit(bench, limit):
    pick = random.Random(limit)
    box = bench.box({"x": taking(does=lambda ctx: [grown(pick, 3)])}, max_result=limit)
    for _ in range(60):
        text = box.call("x").text
        assert len(text) <= limit
        assert json.loads(text)


def test_a_limit_too_small_for_a_note_is_refused(bench):
    with pytest.raises(ValueError, match="at least 200"):
        Toolbox(bench.app, max_result=10)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_timeout_cancels_only_that_call(bench, is_async):
    slow = taking(does=lambda ctx: ctx.sleep(600), timeout=0.01, **{"async": is_async})
    late, quick = bench.box({"slow": slow, "quick": taking(timeout=600)}).run_round([("slow", {}), ("quick", {})])
    assert (late.is_error, quick.is_error) == (True, False)
    assert "time limit of 0.01 s" in late.text


@pytest.mark.parametrize("timeout", [0, -1, "soon", True, [1], 1e300])
def test_a_bad_timeout_is_a_spec_error(bench, timeout):
    with pytest.raises(cmdloom.SpecError, match="timeout"):
        bench.add({"x": taking(timeout=timeout)})


def test_acall_answers_a_timeout_although_the_handler_is_stuck(bench):
    release = Event()
    box = bench.box({"x": taking(does=lambda ctx: release.wait(), timeout=0.01)})
    try:
        assert "time limit" in asyncio.run(asyncio.wait_for(box.acall("x"), 30)).text
    finally:
        release.set()


def test_an_async_approve_runs_on_the_callers_loop(bench):
    answers, threads = [False, True], []

    async def approve(command, arguments):
        threads.append(get_ident())
        return answers.pop(0)

    box = bench.box({"x": DESTROYS}, approve=approve)
    assert "acall" in box.call("x").text
    assert [asyncio.run(box.acall("x")).is_error for _ in range(2)] == [True, False]
    assert (bench.names, threads) == (["x"], [get_ident()] * 2)


@pytest.mark.parametrize("name", ["asks", "sleeps"])
def test_cancelling_the_task_cancels_the_call(bench, name):
    began, ended = Event(), Event()

    async def approve(command, arguments):
        try:
            began.set()
            await asyncio.sleep(600)
        finally:
            ended.set()

    async def main():
        task = asyncio.create_task(box.acall(name))
        await asyncio.to_thread(began.wait, 30)
        task.cancel()
        assert await asyncio.to_thread(ended.wait, 30)
        assert task.cancelled()

    sleeps = taking(does=lambda ctx: (began.set(), ctx.sleep(600), ended.set()))
    box = bench.box({"asks": DESTROYS, "sleeps": sleeps}, approve=approve)
    asyncio.run(main())
    assert "asks" not in bench.names


SCOPED = """
handlers: handlers
groups: {g: {scope: inner}}
commands:
  g.add: {human_name: Add, severity: non-destructive, handler: add, signature: [{name: word}]}
"""
SCOPES = """
from contextlib import contextmanager

@contextmanager
def outer(log, seen):
    log.write("opened ")
    try:
        yield log
    except OSError:
        seen.write_text("rolled back")
    else:
        log.write("saved")

@contextmanager
def inner(parent):
    words = []
    yield words
    if "bad" in words:
        raise OSError("disk full")

def add(ctx, word):
    ctx.scope.append(word)
    ctx.options["log"].write(word + " ")
"""
OPTIONS = "scope: handlers:outer\noptions: [{name: log, type: file, mode: w}, {name: seen, type: path}]"


@pytest.mark.parametrize(("word", "logged"), [("b", "opened a b saved"), ("bad", "old")])
def test_a_rounds_scopes_and_their_files_are_saved_together(load, tmp_path, word, logged):
    (folder := tmp_path / "out").mkdir()
    (log := folder / "log").write_text("old")
    box = Toolbox(load(SCOPED, SCOPES, OPTIONS), options={"log": log, "seen": folder / "seen"}, destructive="auto")
    first, last = box.run_round([("g.add", {"word": "a"}), ("g.add", {"word": word})])
    assert (first.is_error, "disk full" in last.text) == (False, word == "bad")
    expected = {"log": logged} | ({"seen": "rolled back"} if word == "bad" else {})
    assert {path.name: path.read_text() for path in folder.iterdir()} == expected


def test_only_an_image_that_models_take_is_one(bench):
    drawing = cmdloom.Attachment(data=b"<svg/>", media_type="image/svg+xml", name="a.svg")
    mislabelled = cmdloom.Attachment(data=PNG, media_type="image/jpg", name="b.jpg")
    result = bench.box({"x": taking(does=lambda ctx: [drawing, mislabelled])}).call("x")
    assert [(image.name, image.media_type) for image in result.images] == [("b.jpg", "image/png")]
    assert result.value[0] == drawing and "a.svg" in result.text

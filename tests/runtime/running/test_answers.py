"""Where a run works, how it answers, and who hears of it."""

import asyncio
import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import cmdloom
from cmdloom.testing import Answers, StatusLog


def test_an_async_command_runs_elsewhere_with_the_callers_context(commands):
    variable, go = contextvars.ContextVar("variable"), threading.Event()

    def here():
        return threading.get_ident()

    def there_later():
        go.wait()
        return threading.get_ident(), variable.get()

    app = commands(here, there_later)
    variable.set("mine")
    assert app.execute("here").result(0) == threading.get_ident()
    run = app.execute("there_later")
    assert (run.done(), run.exit_code) == (False, None)
    with pytest.raises(TimeoutError):
        run.result(0.01)
    go.set()
    assert run.result()[0] != threading.get_ident()
    assert (run.result()[1], run.exit_code) == ("mine", 0)


@pytest.mark.parametrize("first", ["value", "failure"])
def test_the_first_late_answer_counts(commands, first):
    held, returned = [], threading.Event()

    def slow_later(ctx):
        ctx.defer()
        held.append(ctx)
        returned.set()
        return "ignored"

    run = commands(slow_later).execute("slow_later")
    returned.wait()
    with pytest.raises(TimeoutError):
        run.result(0.05)
    answers = [lambda: held[0].set_return(1), lambda: held[0].fail(OSError("gone"))]
    with ThreadPoolExecutor(1) as pool:
        for answer in answers if first == "value" else answers[::-1]:
            pool.submit(answer).result()
    if first == "value":
        assert run.result() == 1
    else:
        assert (str(run.exception()), type(run.exception().__cause__)) == ("gone", OSError)


def test_defer_needs_an_async_command(commands):
    def plain(ctx):
        ctx.defer()

    with pytest.raises(cmdloom.CommandError, match="async: true"):
        commands(plain).execute("plain").result()


def test_coroutines_run_and_runs_can_be_awaited(commands):
    async def inner_later():
        for number in (1, 2):
            await asyncio.sleep(0)
            yield number

    async def outer_later(ctx):
        return await ctx.execute("inner_later")

    async def main():
        return await app.execute("outer_later")

    app = commands(inner_later, outer_later)
    assert asyncio.run(main()) == [1, 2]


def test_listeners_hear_each_change_outside_locks_and_their_failures_are_logged(commands, caplog):
    go, heard = threading.Event(), []

    def work_later(ctx):
        go.wait()
        ctx.set_status("one")
        ctx.set_sub_status("two")
        ctx.set_progress(1, 4)
        ctx.set_status(None)
        return "done"

    def listen(run):
        run.add_done_callback(lambda run: None)  # Takes the run's lock.
        heard.append((run.status, run.sub_status, run.progress, run.done()))

    app = commands(work_later)
    run = app.execute("work_later")
    run.add_listener(lambda run: 1 / 0)
    run.add_listener(listen)
    go.set()
    assert run.result() == "done"
    app.close()
    assert heard == [
        ("one", None, None, False),
        ("one", "two", None, False),
        ("one", "two", (1, 4), False),
        (None, "two", (1, 4), False),
        (None, "two", (1, 4), True),
    ]
    assert "ZeroDivisionError" in caplog.text


def test_a_nested_run_has_its_parents_scope_language_and_caller(commands):
    def inner(ctx):
        return ctx.scope, ctx.language, ctx.confirm("Inner?")

    def outer_later(ctx):
        return ctx.execute("inner", {}).result()

    answers = Answers(True)
    run = commands(inner, outer_later).execute("outer_later", scope="book", language="ja", confirm=answers)
    assert (run.result(), answers.questions) == (("book", "ja", True), ["Inner?"])


def test_with_nobody_to_ask_the_answer_is_no(commands):
    def ask(ctx):
        return ctx.confirm("Sure?")

    app = commands(ask)
    assert app.execute("ask").result() is False
    with pytest.raises(cmdloom.CommandError, match="No answer was scripted"):
        app.execute("ask", confirm=Answers()).result()


def test_a_status_log_records_plain_runs_while_it_is_open(commands):
    def work(ctx):
        ctx.set_status("a")
        ctx.set_progress(1, 2)
        ctx.set_sub_status("b")
        ctx.set_status(None)

    app = commands(work)
    with StatusLog(app) as log:
        app.execute("work")
    app.execute("work")
    assert (log.status, log.sub_status, log.progress) == (["a", None], ["b"], [(1, 2)])

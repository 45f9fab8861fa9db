import asyncio
import threading
from concurrent.futures import CancelledError
from queue import Queue

import pytest

import cmdloom


def test_cancel_ends_the_run_at_once_and_wakes_its_handler(commands):
    events = Queue()

    def nap_later(ctx):
        ctx.on_cancel(lambda: events.put("callback"))
        events.put("asleep")
        ctx.sleep(600)
        events.put(f"terminated {ctx.terminated}")
        return "too late"

    run = commands(nap_later).execute("nap_later")
    assert events.get() == "asleep"
    assert (run.cancel(), run.done(), run.cancelled(), run.exit_code) == (True, True, True, 130)
    assert {events.get(), events.get()} == {"callback", "terminated True"}
    with pytest.raises(CancelledError):
        run.result()


def test_a_finished_run_cannot_be_cancelled(commands):
    def quick():
        return 1

    run = commands(quick).execute("quick")
    assert (run.cancel(), run.cancelled(), run.result()) == (False, False, 1)


def test_cancel_reaches_a_coroutine(commands):
    events = Queue()

    async def nap_later():
        try:
            events.put("asleep")
            await asyncio.sleep(600)
        except asyncio.CancelledError:
            events.put("cancelled")
            raise

    run = commands(nap_later).execute("nap_later")
    events.get()
    run.cancel()
    assert events.get(timeout=10) == "cancelled"


def test_cancel_ends_a_pending_question_with_no(commands):
    events, never = Queue(), threading.Event()

    def ask_later(ctx):
        events.put(ctx.confirm("Sure?"))

    run = commands(ask_later).execute("ask_later", confirm=lambda question: (events.put(question), never.wait()))
    assert events.get() == "Sure?"
    run.cancel()
    assert events.get(timeout=10) is False
    never.set()


@pytest.mark.parametrize("name", ["guarded_later", "outer_later"])
def test_an_uninterruptible_section_refuses_cancel_also_when_nested(commands, name):
    events, go = Queue(), threading.Event()

    def guarded_later(ctx):
        with ctx.uninterruptible():
            events.put("inside")
            go.wait()
        events.put(f"terminated {ctx.terminated}")
        ctx.sleep(600)

    def outer_later(ctx):
        ctx.execute("guarded_later").result()

    run = commands(guarded_later, outer_later).execute(name)
    events.get()
    assert (run.uninterruptible, run.cancel()) == (True, False)
    go.set()
    assert events.get() == "terminated False"
    assert (run.uninterruptible, run.cancel()) == (False, True)


def test_a_run_started_uninterruptible_stays_so(commands):
    go = threading.Event()

    def inner_later():
        go.wait()
        return "whole"

    def outer_later(ctx):
        nested = ctx.execute("inner_later")
        return nested.cancel(), nested.result()

    run = commands(inner_later, outer_later).execute("outer_later", uninterruptible=True)
    assert run.cancel() is False
    go.set()
    assert run.result() == (False, "whole")


def test_after_a_cancellation_no_guarded_or_nested_work_starts(commands):
    events = Queue()

    def inner():
        events.put("nested work")

    def outer_later(ctx):
        events.put("asleep")
        ctx.sleep(600)
        events.put(ctx.execute("inner").cancelled())
        with ctx.uninterruptible():
            events.put("guarded work")

    app = commands(inner, outer_later)
    run = app.execute("outer_later")
    events.get()
    run.cancel()
    app.close()
    assert list(events.queue) == [True]


def test_close_cancels_what_it_can_and_waits_for_the_rest(commands):
    ready, cleaned = threading.Barrier(3), threading.Event()

    def nap_later(ctx):
        ready.wait()
        ctx.sleep(600)
        cleaned.set()

    def guarded_later(ctx):
        with ctx.uninterruptible():
            ready.wait()
            ctx.set_return(cleaned.wait())

    app = commands(nap_later, guarded_later)
    nap, guarded = app.execute("nap_later"), app.execute("guarded_later")
    ready.wait()
    app.close()
    assert (nap.cancelled(), guarded.result(0)) == (True, True)
    with pytest.raises(cmdloom.UsageError, match="closed"):
        app.execute("nap_later").result()


def test_cancelling_the_awaiting_task_cancels_the_run(commands):
    def nap_later(ctx):
        ctx.sleep(600)

    async def impatient():
        await asyncio.wait_for(run, 0.01)

    run = commands(nap_later).execute("nap_later")
    with pytest.raises(TimeoutError):
        asyncio.run(impatient())
    assert run.cancelled()

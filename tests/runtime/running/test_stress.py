"""Cancelling, answering, registering and unregistering, raced from many threads."""

import gc
import random
import sys
import threading
import weakref
from collections import Counter
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest

import cmdloom

STYLES = ["plain", "threaded", "deferred", "guarded", "nested", "coroutine"]
SUITE = "commands:\n" + "".join(
    f"  {{prefix}}{style}: {{{{human_name: X, handler: {style}, async: {style != 'plain'}, "
    "signature: [{{name: token}}]}}\n"
    for style in STYLES
)


class Handlers:
    def __init__(self, pool):
        self.pool = pool
        self.broken_guards = []

    def plain(self, ctx, token):
        ctx.set_status(token)
        return token, ctx.get("token"), ctx.scope, ctx.language

    threaded = plain

    def deferred(self, ctx, token):
        ctx.defer()
        self.pool.submit(ctx.fail, RuntimeError(token))
        self.pool.submit(ctx.set_return, self.plain(ctx, token))

    def guarded(self, ctx, token):
        with ctx.uninterruptible():
            ctx.sleep(0.0005)
            if ctx.terminated:
                self.broken_guards.append(token)
        return self.plain(ctx, token)

    def nested(self, ctx, token):
        return ctx.execute("guarded", {"token": token}).result()

    async def coroutine(self, ctx, token):
        return await ctx.execute("threaded", {"token": token})


@pytest.fixture
def eager_switching():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.parametrize("seed", range(3))
def test_every_run_ends_once_with_its_own_data(tmp_path, eager_switching, caplog, seed):
    threads_before, app = set(threading.enumerate()), cmdloom.App()
    for prefix in ("", "more."):
        (tmp_path / f"{prefix}suite.yaml").write_text(SUITE.format(prefix=prefix))
    calls, endings, stop = [], [], threading.Event()

    def call_many(number):
        chance = random.Random(f"{seed}.{number}")
        for index in range(80):
            token, language = f"{number}.{index}", chance.choice(["en", "ja", "zh_Hans"])
            name = chance.choice(["", "more."]) + chance.choice(STYLES)
            run = app.execute(name, {"token": token}, scope=f"scope {token}", language=language)
            run.add_done_callback(lambda run, token=token: endings.append(token))
            calls.append((name, token, language, run))
            for _ in range(chance.choice([0, 0, 2])):
                pool.submit(chance.choice(calls[-4:])[3].cancel)

    def come_and_go():
        while not stop.wait(0.002):
            try:
                suite = app.register(tmp_path / "more.suite.yaml", handlers=handlers)
            except cmdloom.SpecError:
                continue  # The other thread holds the names.
            stop.wait(0.01)
            app.unregister(suite)

    with ThreadPoolExecutor(4) as pool, ThreadPoolExecutor(8) as workers:
        handlers = Handlers(pool)
        app.register(tmp_path / "suite.yaml", handlers=handlers)
        churning = [workers.submit(come_and_go) for _ in range(2)]
        try:
            for work in [workers.submit(call_many, number) for number in range(6)]:
                work.result(120)
        finally:
            stop.set()
        outcomes = Counter(outcome(*call) for call in calls)
        for work in churning:
            work.result(120)
        app.close()

    assert sorted(endings) == sorted(token for _, token, _, _ in calls)
    assert outcomes["answered"] > 0
    assert outcomes["cancelled"] > 0
    assert (handlers.broken_guards, caplog.text) == ([], "")
    assert set(threading.enumerate()) <= threads_before
    assert sorted(app.commands) == sorted(STYLES)


def outcome(name, token, language, run):
    try:
        assert run.result(60) == (token, token, f"scope {token}", language)
        assert run.status in (None, token)
    except CancelledError:
        return "cancelled"
    except cmdloom.UsageError:
        assert name.startswith("more.")
        return "unregistered"
    except cmdloom.CommandError as error:
        assert str(error) == token
        return "failed"
    return "answered"


def test_after_unregister_nothing_keeps_the_handlers_alive(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE.format(prefix=""))
    with cmdloom.App() as app:
        handlers = Handlers(None)
        suite, alive = app.register(tmp_path / "suite.yaml", handlers=handlers), weakref.ref(handlers)
        run, command = app.execute("plain", {"token": "t"}), app.cli.commands["plain"]
        app.unregister(suite)
        del handlers
        gc.collect()
        assert alive() is None
        assert (run.result()[0], command.name) == ("t", "plain")

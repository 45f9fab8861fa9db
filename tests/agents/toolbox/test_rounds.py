"""Rounds: their order, checkpoints, scope and cancellation."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier, Event

import pytest

from cmdloom.agents import Toolbox
from toolboxes import ADDS, DESTROYS, READS, bench_fixture, calling, raising  # noqa: F401

PATIENCE = 30
COMMANDS = {
    "read": READS,
    "add": ADDS,
    "burn": DESTROYS,
    "fail": {**ADDS, "does": raising(ValueError("no ink"))},
    "alone": {**READS, "batch": "single"},
    "strict": {**ADDS, "signature": [{"name": "needed"}]},
    "sly": {**READS, "does": calling("add")},
    "slow": {**ADDS, "async": True, "does": lambda ctx: ctx.sleep(0.01)},
}


def round_of(box, names):
    return box.run_round((name, {}) for name in names.split())


@pytest.mark.parametrize(
    ("names", "ignore_batch", "made"),
    [
        ("", False, ""),
        ("slow read add", False, "slow read add"),
        ("unknown strict read", False, "read"),
        ("alone", False, "alone"),
        ("alone read add", False, "alone"),
        ("alone alone", False, "alone"),
        ("read alone add", False, "read"),
        ("unknown alone", False, ""),
        ("read alone add alone", True, "read alone add alone"),
    ],
)
def test_batches(bench, names, ignore_batch, made):
    box = bench.box(COMMANDS, ignore_batch=ignore_batch)
    results = round_of(box, names)
    assert bench.names == made.split()
    assert len(results) == len(names.split())
    assert sum(not result.is_error for result in results) == len(made.split())
    for name, result in zip(names.split(), results, strict=True):
        if result.is_error and name not in ("unknown", "strict"):
            assert result.text.startswith('The call was not made: "alone" must be called alone.')
    assert not box.call("alone").is_error


def test_a_failed_call_does_not_end_the_round(bench):
    assert [result.text for result in round_of(bench.box(COMMANDS), "fail read")] == ["no ink", "{}"]


class Book:
    def __init__(self, bench, error=None):
        self._bench, self._error = bench, error

    def checkpoint(self):
        self._bench.reached.append(("checkpoint", {}))
        if self._error:
            raise self._error


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("read read", "read read"),
        ("read add read add", "read checkpoint add read add"),
        ("fail add", "checkpoint fail add"),
        ("strict burn unknown read", "read"),
        ("sly", "sly checkpoint add"),
    ],
)
def test_one_checkpoint_a_round_before_its_first_change(bench, names, expected):
    box = bench.box(COMMANDS, scope=Book(bench))
    round_of(box, names)
    round_of(box, names)
    assert bench.names == expected.split() * 2


@pytest.mark.parametrize("error", [OSError("disk full"), SystemExit("disk full")])
def test_without_its_checkpoint_no_change_is_made(bench, error):
    first, read, second = round_of(bench.box(COMMANDS, scope=Book(bench, error)), "add read add")
    assert bench.names == ["checkpoint", "read"]
    assert (first.is_error, read.is_error, second) == (True, False, first)
    assert first.text == "The call was not made, because a checkpoint could not be taken: disk full"


def test_the_given_scope_is_the_handlers(bench):
    scope = []
    assert bench.box({"x": {**ADDS, "does": lambda ctx: ctx.scope}}, scope=scope).call("x").value is scope


@pytest.fixture
def log(bench, load, monkeypatch):
    """Gives the bench an application whose scope function notes what happens to it."""
    events = []

    @contextmanager
    def open_book(book, for_agent):
        events.append(f"open {book} for {'an agent' if for_agent else 'a person'}")
        try:
            yield Book(bench)
        except BaseException:
            events.append("roll back")
            raise
        if book == "locked":
            raise OSError("it is locked")
        events.append("save")

    monkeypatch.setattr("toolboxes.open_book", open_book, raising=False)
    bench.app = load(app="{scope: 'toolboxes:open_book', options: [{name: book, default: novel}]}")
    bench.add({**COMMANDS, "look": {**READS, "does": lambda ctx: id(ctx.scope)}})
    return events


@pytest.mark.parametrize(
    ("names", "end"),
    [
        ("read", None),
        ("look look", "save"),
        ("add slow look unknown", "save"),
        ("look fail", "roll back"),
        ("add fail", "save"),
    ],
)
def test_a_round_opens_the_scope_once_and_keeps_what_it_reported_as_done(bench, log, names, end):
    round_of(Toolbox(bench.app, options={"book": "odes"}), names)
    assert log == (["open odes for an agent", end] if end else [])


def test_an_exception_with_nothing_to_save_is_rolled_back_before_the_next_call(bench, log):
    round_of(Toolbox(bench.app, options={"book": "odes"}), "fail add")
    assert log == ["open odes for an agent", "roll back", "open odes for an agent", "save"]


def test_a_scope_knows_a_person_from_an_agent(bench, log):
    bench.app.execute("look").result()
    assert log == ["open novel for a person", "save"]


def test_a_scope_that_cannot_be_saved_is_reported(bench, log):
    *_, last = round_of(Toolbox(bench.app, options={"book": "locked"}), "add look")
    assert last.is_error
    assert "could not be saved: OSError: it is locked" in last.text


def test_a_stopped_handler_that_outlasts_the_round_undoes_no_earlier_call(bench, log):
    box, over = Toolbox(bench.app), Event()
    bench.add({"linger": {**ADDS, "async": True, "does": lambda ctx: (box.cancel(), over.wait(PATIENCE))}})
    assert [result.is_error for result in round_of(box, "add linger")] == [False, True]
    assert log == ["open novel for an agent"]
    over.set()
    bench.app.close()
    assert log[1:] == ["save"]


@pytest.mark.parametrize("is_async", [False, True])
def test_cancel_stops_the_round_but_not_the_next(bench, is_async):
    began = Event()
    waiting = {**READS, "async": is_async, "does": lambda ctx: (began.set(), ctx.sleep(PATIENCE * 2))}
    box = bench.box({**COMMANDS, "wait": waiting, "outer": {**READS, "does": calling("wait")}})
    box.cancel()
    with ThreadPoolExecutor() as pool:
        results = pool.submit(round_of, box, "read outer add")
        assert began.wait(PATIENCE)
        box.cancel()
        done, stopped, skipped = results.result(PATIENCE)
    assert (done.is_error, stopped.is_error, skipped.is_error) == (False, True, True)
    assert "was stopped" in stopped.text
    assert "not made" in skipped.text
    assert bench.names == ["read", "outer", "wait"]
    assert not box.call("add").is_error


def test_an_uninterruptible_section_finishes(bench):
    def save(ctx):
        with ctx.uninterruptible():
            box.cancel()
        return "saved"

    box = bench.box({**COMMANDS, "save": {**ADDS, "does": save}})
    assert [result.value for result in round_of(box, "save add")] == ["saved", None]
    assert bench.names == ["save"]


def test_a_call_cancelled_while_it_is_approved_never_starts(bench):
    box = bench.box(COMMANDS, approve=lambda command, arguments: not box.cancel())
    assert box.call("burn").is_error
    assert bench.reached == []


def test_ctrl_c_reaches_the_caller_after_the_scope_is_left(bench, log):
    bench.add({"press": {**ADDS, "does": raising(KeyboardInterrupt())}})
    with pytest.raises(KeyboardInterrupt):
        round_of(Toolbox(bench.app), "press read")
    assert (bench.names, log[1:]) == (["checkpoint", "press"], ["roll back"])


def test_threads_share_a_toolbox(bench):
    barrier = Barrier(3, timeout=PATIENCE)
    box = bench.box({"meet": {**READS, "does": lambda ctx: barrier.wait()}})
    with ThreadPoolExecutor(3) as pool:
        assert {result.value for result in pool.map(box.call, ["meet"] * 3)} == {0, 1, 2}

import pytest

import cmdloom

SUITE = """
handlers: handlers
commands:
  go:
    human_name: Go
    signature: [{name: act, type: any}, {name: from, default: here}, {name: dry-run, type: flag}]
"""
HANDLERS = """
from contextlib import contextmanager

def go(ctx, act, **others):
    return act(ctx)

@contextmanager
def open_book(book, log):
    log.append(f"open {book}")
    try:
        yield book.upper()
    finally:
        log.append("close")
"""
APP = """
scope: handlers:open_book
options: [{name: book, default: mine, max: 6}, {name: log, type: any, optional: true}]
"""


@pytest.fixture
def within(load):
    """Run a function of `ctx` as a handler."""
    app = load(SUITE, HANDLERS, APP)
    return lambda act, **keywords: app.execute("go", {"act": act}, **keywords)


def test_the_context_has_every_argument(within):
    def look(ctx):
        return dict(ctx.arguments), ctx.positional, [ctx.get(name) for name in ("from", "from_", "dry-run", "other")]

    arguments, positional, got = within(look).result()
    assert arguments == {"act": look, "from": "here", "dry_run": False}
    assert positional == [look, "here"]
    assert got == ["here", "here", False, None]


def test_options_have_their_defaults_and_are_read_only(within):
    options = within(lambda ctx: ctx.options, options={"book": "yours", "quiet": "yes"}).result()
    assert (options["book"], options["quiet"], options["output"]) == ("yours", True, "text")
    assert within(lambda ctx: ctx.options["book"]).result() == "mine"
    with pytest.raises(TypeError):
        options["book"] = "other"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"boko": "a"}, 'did you mean "book"?'), ({"book": "too long"}, "at most 6"), ({"output": "xml"}, "text, json")],
)
def test_bad_options_are_refused(within, refusal, options, message):
    assert message in refusal(within(lambda ctx: None, options=options))


@pytest.mark.parametrize(
    ("act", "keywords", "result", "events"),
    [
        (lambda ctx: ctx.scope + ctx.scope, {}, "MINEMINE", ["open mine", "close"]),
        (lambda ctx: "unused", {}, "unused", []),
        (lambda ctx: ctx.scope, {"scope": []}, [], []),
    ],
)
def test_the_scope_is_opened_once_and_only_when_needed(within, act, keywords, result, events):
    log = []
    assert within(act, options={"log": log}, **keywords).result() == result
    assert log == events


def test_the_scope_is_left_when_the_handler_fails(within):
    log = []
    assert isinstance(within(lambda ctx: ctx.scope / 0, options={"log": log}).exception(), cmdloom.CommandError)
    assert log == ["open mine", "close"]


def test_without_a_scope_it_is_none(load):
    assert load(SUITE, HANDLERS).execute("go", {"act": lambda ctx: [ctx.scope]}).result() == [None]


def test_an_exit_code_keeps_the_result(within):
    run = within(lambda ctx: ctx.set_exit_code(4) or "found")
    assert (run.result(), run.exit_code) == ("found", 4)
    assert within(lambda ctx: None).exit_code == 0


def test_a_generators_items_are_the_result(within):
    assert within(lambda ctx: (n for n in range(3))).result() == [0, 1, 2]


def raising(error):
    def act(ctx):
        raise error

    return act


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ValueError("bad {n}"), "bad {n}"),
        (RuntimeError(), "RuntimeError"),
        (KeyError("id"), "KeyError: 'id'"),
        (SystemExit("enough"), "enough"),
    ],
)
def test_an_exception_fails_the_run_and_is_its_cause(within, error, message):
    run = within(raising(error))
    with pytest.raises(cmdloom.CommandError) as failure:
        run.result()
    assert (str(failure.value), failure.value.__cause__, run.exit_code) == (message, error, 1)


@pytest.mark.parametrize(("error", "code"), [(cmdloom.UsageError("no"), 2), (cmdloom.CommandError("no", 7), 7)])
def test_a_handlers_own_error_keeps_its_kind_and_code(within, error, code):
    run = within(raising(error))
    assert (type(run.exception()), str(run.exception()), run.exit_code) == (type(error), "no", code)

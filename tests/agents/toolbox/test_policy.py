"""What the policy decides beyond a command's label: a handler's questions, and the files that a call writes."""

import json

import pytest

from cmdloom.agents import Toolbox
from toolboxes import bench_fixture, calling, raising, taking  # noqa: F401

READS = taking()
ADDS = {"severity": "non-destructive", "signature": []}
DESTROYS = {"signature": []}


class Approver(list):
    """Keeps what it was asked."""

    def __init__(self, answer):
        self.answer = answer

    def __call__(self, command, arguments):
        self.append((command.name, arguments))
        return self.answer

    def __bool__(self):
        return True


def asks(ctx):
    return ctx.confirm("Overwrite?", default=True)


QUESTION = {"ctx.confirm": "Overwrite?"}
ASKING = {
    "add": {**ADDS, "does": asks},
    "read": {**READS, "does": asks},
    "burn": {**DESTROYS, "does": asks},
    "outer": {**ADDS, "does": calling("add")},
    "burn-outer": {**DESTROYS, "does": calling("add")},
    "later": {**ADDS, "async": True, "does": asks},
}


@pytest.mark.parametrize(
    ("name", "settings", "answer", "expected", "asked"),
    [
        ("add", {}, True, True, [("add", QUESTION)]),
        ("add", {}, False, False, [("add", QUESTION)]),
        ("read", {}, False, False, [("read", QUESTION)]),
        ("later", {}, False, False, [("later", QUESTION)]),
        ("outer", {}, False, False, [("add", QUESTION)]),
        ("add", {"approve": None}, True, False, []),
        ("add", {"approve": raising(OSError())}, True, False, []),
        ("add", {"destructive": "deny"}, True, False, []),
        ("add", {"destructive": "auto"}, False, True, []),
        ("add", {"auto_approve": "add"}, False, True, []),
        ("outer", {"auto_approve": "outer"}, False, False, [("add", QUESTION)]),
        ("burn", {}, True, True, [("burn", {})]),
        ("burn-outer", {}, True, True, [("burn-outer", {})]),
    ],
)
def test_the_policy_answers_a_handlers_question(bench, name, settings, answer, expected, asked):
    approve = Approver(answer)
    assert bench.box(ASKING, **{"approve": approve} | settings).call(name).value is expected
    assert approve == asked


def test_a_yes_answers_only_that_question(bench):
    approve = Approver(True)
    twice = {**ADDS, "does": lambda ctx: (asks(ctx), asks(ctx), ctx.execute("burn").result())}
    bench.box({**ASKING, "twice": twice}, approve=approve).call("twice")
    assert approve == [("twice", QUESTION), ("twice", QUESTION), ("burn", {})]


@pytest.mark.parametrize(
    ("approve", "sentence", "decision"),
    [(None, "could not be asked", "denied"), (lambda *_: False, "The user answered no.", "declined")],
)
def test_a_handler_that_gives_up_in_silence_does_not_pass_for_done(bench, tmp_path, approve, sentence, decision):
    quiet = {**ADDS, "does": lambda ctx: "done" if asks(ctx) else None}
    result = bench.box({"x": quiet}, approve=approve, audit=tmp_path / "audit").call("x")
    assert (result.is_error, sentence in result.text, result.text.endswith("Overwrite?")) == (True, True, True)
    call, question, *_ = map(json.loads, (tmp_path / "audit").read_text().splitlines())
    assert (question["parent"], question["arguments"], question["decision"]) == (call["id"], QUESTION, decision)


def test_run_read_only_asks_nobody(bench):
    approve = Approver(True)
    box = bench.box(ASKING, approve=approve, discover=True)
    assert (box.call("run_read_only", {"name": "read"}).value, approve) == (False, [])
    assert box.call("run_command", {"name": "read"}).value is True


OUT = {"type": "file", "mode": "w"}
WRITING = {
    "argument": (OUT, "out", lambda value: value),
    "binary": ({**OUT, "mode": "wb"}, "out", lambda value: value),
    "default": ({**OUT, "default": "out"}, None, lambda value: value),
    "variable": ({**OUT, "env": "TEST_OUT"}, None, lambda value: value),
    "list": ({"type": "list", "items": OUT}, ["out"], lambda value: value[0]),
    "mapping": ({"type": "mapping", "items": OUT}, {"k": "out"}, lambda value: value["k"]),
    "tuple": ({"type": "tuple", "fields": [{"name": "a"}, {"name": "f", **OUT}]}, ["a", "out"], lambda value: value.f),
    "object": ({"type": "object", "fields": [{"name": "f", **OUT, "default": "out"}]}, {}, lambda value: value["f"]),
}


@pytest.fixture(params=[*WRITING, "option", "nested"])
def writing(request, bench, load, tmp_path, monkeypatch):
    """Gives the bench a read-only `x` that writes the file `out`; the value is its arguments."""
    monkeypatch.setenv("TEST_OUT", "out")
    parameter, value, pick = WRITING.get(request.param, WRITING["argument"])

    def write(ctx):
        pick(ctx.get("p") or ctx.options["p"]).write(b"new" if request.param == "binary" else "new")

    if request.param == "option":
        bench.app = load(app=json.dumps({"options": [{"name": "p", **OUT, "default": str(tmp_path / "out")}]}))
        bench.add({"x": taking(does=write)})
    elif request.param == "nested":
        outer = taking(does=calling("inner", {"p": tmp_path / "out"}))
        bench.add({"x": outer, "inner": taking({"name": "p", **OUT}, does=write)})
    else:
        bench.add({"x": taking({"name": "p", **parameter}, does=write)})
        return {"p": value}
    return {}


@pytest.mark.parametrize("settings", [{"destructive": "deny"}, {}, {"approve": lambda *_: False}])
def test_replacing_a_file_is_destructive_and_making_one_is_not(bench, tmp_path, writing, settings):
    box, out = Toolbox(bench.app, workspace=tmp_path, **settings), tmp_path / "out"
    assert (box.call("x", writing).is_error, out.read_text()) == (False, "new")
    out.write_text("old")
    result = box.call("x", writing)
    assert (result.is_error, out.read_text()) == (True, "old")
    assert "It would replace an existing file, through p" in result.text


def test_the_approver_sees_the_file_that_is_replaced(bench, tmp_path, writing):
    (out := tmp_path / "out").write_text("old")
    approve = Approver(True)
    assert not Toolbox(bench.app, workspace=tmp_path, approve=approve).call("x", writing).is_error
    assert (out.read_text(), len(approve), repr(out.resolve()) in repr(approve)) == ("new", 1, True)


def test_run_read_only_writes_no_file(bench, tmp_path, writing):
    box = Toolbox(bench.app, workspace=tmp_path, discover=True, destructive="auto")
    assert "Use run_command" in box.call("run_read_only", {"name": "x", "arguments": writing}).text
    assert not (tmp_path / "out").exists()
    assert not box.call("run_command", {"name": "x", "arguments": writing}).is_error


def test_appending_is_not_destructive_and_not_read_only(bench, tmp_path):
    (log := tmp_path / "log").write_text("old")
    bench.add({"x": taking({"name": "p", **OUT, "mode": "a"}, does=lambda ctx: ctx.get("p").write("!"))})
    box = Toolbox(bench.app, workspace=tmp_path, discover=True, destructive="deny")
    results = [box.call(tool, {"name": "x", "arguments": {"p": "log"}}) for tool in ("run_read_only", "run_command")]
    assert ([result.is_error for result in results], log.read_text()) == ([True, False], "old!")
    assert box.call("find_commands", {"query": "x"}).value[0]["read_only"] is False


@pytest.mark.parametrize(("mode", "hints"), [("r", (True, False)), ("a", (False, False)), ("w", (False, True))])
def test_a_client_is_told_that_a_tool_writes(bench, mode, hints):
    (tool,) = bench.box({"x": taking({"name": "p", **OUT, "mode": mode})}).schemas("mcp")
    assert (tool["annotations"]["readOnlyHint"], tool["annotations"]["destructiveHint"]) == hints


@pytest.mark.parametrize(("names", "kept"), [("code", True), ("note fail", True), ("fail", False)])
def test_a_rounds_file_keeps_what_a_handler_that_returned_wrote(bench, load, tmp_path, names, kept):
    def note(ctx):
        ctx.scope.write("noted")

    app = "{scope: 'handlers:scope', options: [{name: log, type: file, mode: w}]}"
    bench.app = load("commands: {}", "from contextlib import nullcontext\ndef scope(log): return nullcontext(log)", app)
    commands = {
        "note": note,
        "code": lambda ctx: (note(ctx), ctx.set_exit_code(1)),
        "fail": lambda ctx: (note(ctx), 1 / 0),
    }
    box = bench.box({name: taking(does=does) for name, does in commands.items()}, options={"log": tmp_path / "log"})
    box.run_round((name, {}) for name in names.split())
    assert (tmp_path / "log").exists() == kept


@pytest.mark.parametrize(("code", "content"), [(0, "OLD"), (1, "old")])
def test_a_rounds_file_that_is_also_read_is_replaced_only_on_exit_code_0(bench, load, tmp_path, capsys, code, content):
    (book := tmp_path / "book").write_text("old")
    app = "{scope: 'handlers:scope', options: [{name: old, type: file}, {name: new, type: file, mode: w}]}"
    bench.app = load("commands: {}", "def scope(old, new): new.write(old.read().upper())", app)
    command = {**ADDS, "does": lambda ctx: ctx.set_exit_code(code)}
    bench.box({"x": command}, options={"old": book, "new": book}, destructive="auto").call("x")
    assert (book.read_text(), "book" in capsys.readouterr().err) == (content, bool(code))

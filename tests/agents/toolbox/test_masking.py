"""No secret of the application reaches a model, and masking changes nothing else."""

from base64 import b64decode
from datetime import date

import pytest

from cmdloom import Attachment
from cmdloom.agents import Toolbox
from toolboxes import bench_fixture, raising, taking  # noqa: F401

KEY = {"name": "key", "secret": True, "env": "TEST_KEY"}
LOGIN = {
    "name": "login",
    "type": "object",
    "env": "TEST_KEY",
    "fields": [{"name": "user"}, {"name": "key", "secret": True}],
}


@pytest.mark.parametrize(
    "does", [lambda ctx: "bob hunter2", lambda ctx: print("bob hunter2", end=""), raising(OSError("bob hunter2"))]
)
@pytest.mark.parametrize(
    ("suite", "variable"),
    [
        ({"commands": {"other": taking(KEY)}}, "hunter2\n"),
        ({"commands": {"other": taking(KEY, available_for_agent=False)}}, "hunter2"),
        ({"commands": {"other": taking({**KEY, "type": "list"})}}, "first,hunter2"),
        ({"commands": {"other": taking(LOGIN)}}, '{"user": "bob", "key": "hunter2"}'),
        ({"commands": {"g.other": taking()}, "groups": {"g": {"options": [KEY]}}}, "hunter2"),
    ],
)
def test_a_secret_that_is_declared_elsewhere_is_masked(bench, monkeypatch, suite, variable, does):
    box = bench.box({"x": taking(does=does)}, ["x"])
    assert box.call("x").text == "bob hunter2"
    bench.add(**suite)
    monkeypatch.setenv("TEST_KEY", variable)
    assert box.call("x").text == "bob ***"


def test_a_secret_option_of_another_group_is_masked(bench):
    groups = {name: {"options": [{"name": "key", "secret": name == "g", "optional": True}]} for name in "gh"}
    bench.add({"g.other": taking(), "h.x": taking(does=lambda ctx: ctx.options["key"])}, groups=groups)
    assert Toolbox(bench.app, options={"key": "hunter2"}).call("h.x").text == "***"


def test_a_secret_that_an_earlier_call_stored_is_masked(bench, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "hunter2")
    stored = []
    store = taking({**KEY, "convert": "string:capwords"}, does=lambda ctx: stored.append(ctx.get("key")))
    box = bench.box({"store": store, "show": taking(does=lambda ctx: stored)})
    box.call("store")
    assert (stored, box.call("show").value) == (["Hunter2"], ["***"])


@pytest.mark.parametrize(
    ("secret", "value", "masked"),
    [
        ("1234", {"n": 112340, "price": 1234.5, "debt": -1234, "id": "112340"}, None),
        ("2024", [date(2024, 1, 31)], None),
        ("admin", {"admin_count": "administrator"}, None),
        ("1234", [1234, "1234", "pin 1234"], ["***", "***", "pin ***"]),
        ("ab,cd", {"ab": 1, "cd": 2, "***": 3}, {"*** (2)": 1, "*** (3)": 2, "***": 3}),
    ],
)
def test_masking_changes_no_other_value(bench, monkeypatch, secret, value, masked):
    monkeypatch.setenv("TEST_KEY", secret)
    box = bench.box({"x": taking({**KEY, "type": "list"}, does=lambda ctx: value)})
    assert box.call("x").value == (masked or value)


def test_bytes_and_attachments_are_masked(bench, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "hunter2")
    attached = Attachment(data=b"\xff hunter2", media_type="application/octet-stream", name="hunter2.bin")
    result = bench.box({"x": taking(KEY, does=lambda ctx: [b"key hunter2", attached])}).call("x")
    assert b64decode(result.value[0]) == b"key ***"
    assert [(image.name, image.data) for image in result.images] == [("***.bin", b"\xff ***")]

"""A model's paths stay in the workspace."""

import json
import os
import random
from pathlib import Path

import pytest

from cmdloom import Attachment
from cmdloom.memory import Agent, Memory
from support import write_files
from toolboxes import PNG, bench_fixture, calling, overloaded, taking  # noqa: F401

FILE = {"name": "p", "type": "path"}
IMAGES = {"name": "p", "type": "attachments"}
LINKS = {
    "near": "sub",
    "sub/up": "..",
    "out": "../outside",
    "sub/leak.png": "../../outside/b.png",
    "dangling": "../outside/new",
    "chain": "out",
    "loop": "loop",
    "../outside/back": "../work",
    "../outside/pointer": "../work/sub",
    "../door": "work",
}


@pytest.fixture
def work(tmp_path):
    files = {"work/a.png": PNG, "work/sub/notes": "text", "outside/b.png": PNG + b"!", "work2/b.png": PNG + b"!"}
    folder = write_files(tmp_path.resolve(), files) / "work"
    try:
        for name, target in LINKS.items():
            (folder / name).symlink_to(Path(target), target_is_directory=not name.endswith(".png"))
            (folder / name).readlink()  # Wine reports success and makes none.
    except OSError:
        pytest.skip("this user can't make symbolic links")
    return folder


@pytest.mark.parametrize("workspace", ["work", "door"])
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("a.png", "a.png"),
        (".", "."),
        ("new/file", "new/file"),
        ("sub/../a.png", "a.png"),
        ("near", "near"),
        ("near/up", "sub/up"),
        ("near/notes", "sub/notes"),
        ("{work}/a.png", "a.png"),
        ("out/back/a.png", "a.png"),
        ("~/x", "~/x"),
        *(
            (path, None)
            for path in [
                "..",
                "../work2/b.png",
                "{work}2/b.png",
                "new/../../outside",
                "out",
                "out/..",
                "../outside/pointer",
                "out/new",
                "chain/b.png",
                "dangling",
                "sub/leak.png",
                "sub/up/..",
                "loop",
                "loop/../out/b.png",
            ]
        ),
    ],
)
def test_a_path_starts_from_the_workspace_and_must_end_in_it(bench, work, workspace, given, expected):
    box = bench.box({"x": taking(FILE)}, workspace=work.parent / workspace)
    result = box.call("x", {"p": given.format(work=work)})
    assert bench.reached == ([("x", {"p": work / expected})] if expected else [])
    assert expected or "p must be a path inside the workspace" in result.text


@pytest.mark.parametrize(("parameter", "value"), [(FILE, "a.png"), (IMAGES, ["a.png"])])
def test_without_a_workspace_paths_are_refused(bench, work, monkeypatch, parameter, value):
    monkeypatch.chdir(work)
    box = bench.box({"x": taking({**parameter, "optional": True})})
    assert "the user has set no workspace" in box.call("x", {"p": value}).text
    assert box.call("x").value == {"p": None}


@pytest.mark.skipif(os.name != "nt", reason="these are ordinary names elsewhere")
@pytest.mark.parametrize(
    "given", ["NUL", "sub/con.txt", "notes:hidden", "notes.", ".. /x", "*", "\\x", "B:x", "//./NUL"]
)
def test_what_windows_reads_as_no_plain_file_is_refused(bench, tmp_path, given):
    result = bench.box({"x": taking(FILE)}, workspace=tmp_path).call("x", {"p": given})
    assert "p must be a path inside the workspace" in result.text


@pytest.mark.skipif(os.name != "nt", reason="letter case counts elsewhere")
def test_the_workspace_may_be_spelled_in_any_case(bench, tmp_path):
    box = bench.box({"x": taking(FILE)}, workspace=tmp_path)
    assert box.call("x", {"p": str(tmp_path / "a").swapcase()}).value == {"p": tmp_path / "a"}


def test_a_relative_workspace_stays_where_it_was(bench, work, monkeypatch):
    monkeypatch.chdir(work)
    box = bench.box({"x": taking(FILE)}, workspace="sub")
    monkeypatch.chdir(work.parent)
    assert box.call("x", {"p": "notes"}).value == {"p": work / "sub/notes"}


def test_exists_looks_in_the_workspace_and_tells_nothing_of_the_outside(bench, work):
    box = bench.box({"x": taking({**FILE, "exists": "file"})}, workspace=work)
    assert [box.call("x", {"p": path}).is_error for path in ("a.png", "b.png", "sub")] == [False, True, True]
    present, absent = (box.call("x", {"p": f"out/{name}.png"}).text for name in "bc")
    assert present.replace("b.png", "c.png") == absent


def test_attachments_arrive_loaded(bench, work):
    box = bench.box({"x": taking(IMAGES)}, workspace=work)
    assert box.call("x", {"p": ["a.png"]}).value == {"p": [Attachment(data=PNG, media_type="image/png", name="a.png")]}
    assert all(box.call("x", {"p": [path]}).is_error for path in ("sub/notes", "sub", "gone.png", "sub/leak.png"))


@pytest.mark.parametrize(("default", "expected"), [(".", "."), ("../outside", "../outside")])
def test_the_authors_default_starts_from_the_workspace(bench, work, default, expected):
    box = bench.box({"x": taking({**FILE, "default": default})}, workspace=work)
    assert box.call("x").value == {"p": work / expected}


def test_a_handlers_own_paths_are_trusted(bench, work):
    outside = {"p": work.parent / "outside"}
    box = bench.box({"x": taking(does=calling("inner", outside)), "inner": taking(FILE)}, workspace=work)
    assert box.call("x").value == outside


def nested(pick, leaf, value):
    """The parameter, and a value for it, inside a few lists and objects."""
    for _ in range(pick.randint(0, 3)):
        if pick.random() < 0.5 and leaf["type"] != "attachments":
            leaf, value = {"type": "list", "items": leaf}, lambda path, inner=value: [inner("a.png"), inner(path)]
        else:
            leaf = {"type": "object", "fields": [{"name": "f", **leaf}]}
            encode = pick.choice([json.dumps, dict])
            value = lambda path, inner=value, encode=encode: encode({"f": inner(path)})  # noqa: E731
    return {"name": "p", **leaf}, value


def leaves(value):
    if not isinstance(value, list | dict):
        return [value]
    return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)]


@pytest.mark.parametrize("seed", range(30))
def test_no_path_at_any_depth_leads_outside(bench, work, seed):
    pick = random.Random(seed)
    kind = pick.choice(["path", "path", "attachments"])
    parameter, wrap = nested(pick, {"type": kind}, lambda path: path if kind == "path" else [path])
    others = [{"name": "other", "optional": True}] * pick.randint(0, 1)
    box = bench.box({"x": overloaded([], [parameter, *others], None)}, workspace=work)
    parts = ["..", "..", ".", "sub", "up", "near", "out", "back", "chain", "loop", "dangling", "work", "work2", "new"]
    paths = ["a.png", "out/b.png"]
    for _ in range(80):
        start = pick.choice([[], [], [str(work)], [str(work.parent)]])
        end = pick.choice([[], ["a.png"], ["b.png"], ["leak.png"]])
        paths.append("/".join([*start, *pick.choices(parts, k=pick.randint(1, 4)), *end]))
    refused = [box.call("x", {"p": wrap(path)}).is_error for path in paths]
    assert refused[:2] == [False, True]

    outside = [os.stat(work.parent / name) for name in (".", "outside", "outside/b.png", "work2", "work2/b.png")]
    for leaf in leaves([arguments["p"] for _, arguments in bench.reached]):
        if kind == "attachments":
            assert leaf.data == PNG
        else:
            assert leaf.is_relative_to(work)
            assert ".." not in leaf.parts
            assert not any(part.is_symlink() for part in leaf.parents)
            assert leaf.resolve().is_relative_to(work)
            assert not (leaf.exists() and any(os.path.samestat(leaf.stat(), other) for other in outside))


def test_deleting_a_link_leaves_its_target(bench, work):
    (work / "latest").symlink_to("a.png")
    shown = []
    delete = {"signature": [{**FILE, "exists": "file"}], "does": lambda ctx: ctx.get("p").unlink()}
    box = bench.box({"x": delete}, workspace=work, approve=lambda command, arguments: not shown.append(arguments))
    assert not box.call("x", {"p": "latest"}).is_error
    assert (shown, (work / "latest").is_symlink(), (work / "a.png").exists()) == ([{"p": work / "latest"}], False, True)


def test_the_audit_file_is_out_of_reach(bench, work):
    (work / "alias").symlink_to("audit.jsonl")
    box = bench.box({"x": taking(FILE)}, workspace=work, audit=work / "audit.jsonl")
    for path in ("audit.jsonl", "near/../audit.jsonl", "alias"):
        assert box.call("x", {"p": path}).text.startswith("p must not be the audit file")


def test_the_memory_file_is_out_of_reach(bench, work):
    with Memory(work / "m.db") as memory:
        box = bench.box({"x": taking(FILE)}, workspace=work, agent=Agent(memory))
        assert [box.call("x", {"p": path}).is_error for path in ("m.db", "m.db-journal", "m")] == [True, True, False]

"""`file` parameters, and the fields of a path."""

import csv
import io
import json
import os
import queue
import shutil
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from cmdloom.agents import Toolbox
from support import main_command, process, write_files
from toolboxes import DESTROYS, bench_fixture, raising, taking  # noqa: F401

SOURCE = {"name": "source", "type": "file"}
TARGET = {"name": "target", "type": "file", "mode": "w"}
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links, devices and permissions")


@pytest.fixture
def work(tmp_path, monkeypatch):
    write_files(tmp_path, {"work/in": b"old", "work/sub/x": b"", "outside/key": b"private"})
    monkeypatch.chdir(tmp_path / "work")
    yield Path.cwd()
    assert list(tmp_path.rglob(".cmdloom-*")) == []


def copy(ctx):
    ctx.arguments["target"].write(ctx.arguments["source"].read().upper())


def read(ctx):
    return ctx.arguments["source"].read()


def writing(then=lambda ctx: None, **fields):
    def does(ctx):
        ctx.arguments["target"].write("new")
        ctx.arguments["target"].flush()
        return then(ctx)

    return {"signature": [TARGET], "does": does, **fields}


def typed(bench, line, **keywords):
    return CliRunner().invoke(bench.app.cli, line.split(), catch_exceptions=False, **keywords)


@pytest.mark.parametrize(
    ("fields", "data", "value"),
    [
        ({}, b"\xef\xbb\xbf\xc3\xa9\r\n", "é\n"),
        ({"mode": "rb"}, b"\xff\r\n", b"\xff\r\n"),
        ({"encoding": "shift_jis"}, "日本".encode("shift_jis"), "日本"),
    ],
)
def test_reading_a_file_or_standard_input(bench, work, fields, data, value):
    got = []
    bench.add({"go": taking(SOURCE | fields, does=lambda ctx: got.append(read(ctx)))})
    (work / "in").write_bytes(data)
    assert (typed(bench, "go in").exit_code, typed(bench, "go -", input=data).exit_code) == (0, 0)
    assert got == [value, value]
    assert all(arguments["source"].closed for _, arguments in bench.reached)


@pytest.mark.parametrize(
    ("fields", "value", "data", "before"),
    [
        ({}, "é", b"\xc3\xa9", b""),
        ({"mode": "wb"}, b"\xff", b"\xff", b""),
        ({"mode": "a", "encoding": "latin-1"}, "é", b"\xe9", b"old"),
    ],
)
def test_writing_a_file_or_standard_output(bench, work, fields, value, data, before):
    bench.add({"go": taking(TARGET | fields, does=lambda ctx: ctx.arguments["target"].write(value) and None)})
    assert [typed(bench, f"go {name}").stdout_bytes for name in ("in", "./-", "-")] == [b"", b"", data]
    assert ((work / "in").read_bytes(), (work / "-").read_bytes()) == (before + data, data)


def test_standard_input_is_read_once(bench):
    bench.add({"go": taking(SOURCE | {"type": "list", "items": "file"})})
    assert typed(bench, "go - -", input="x").exit_code == 2


def test_files_come_from_variables_defaults_and_python(bench, work, monkeypatch):
    bench.add({"go": taking(SOURCE | {"env": "SOURCE"}, TARGET | {"default": "out"}, does=copy)})
    monkeypatch.setenv("SOURCE", "in")
    bench.app.execute("go").result()
    assert (work / "out").read_text() == "OLD"
    target = io.StringIO()
    bench.app.execute("go", {"source": io.StringIO("a"), "target": target}).result()
    assert target.getvalue() == "A"


def test_a_path_object_that_can_read_is_still_a_path(bench, work):
    local = type("Local", (), {"__fspath__": lambda self: "in", "read": lambda self: "unopened"})
    bench.add({"go": taking(SOURCE, does=read)})
    assert bench.app.execute("go", {"source": local()}).result() == "old"


def test_a_lazy_result_is_read_before_its_file_is_closed(bench, work):
    bench.add({"go": taking(SOURCE, does=lambda ctx: map(str.upper, ctx.arguments["source"]))})
    assert typed(bench, "go in").output == "OLD\n"


@pytest.mark.parametrize("line", ["go missing out", "go sub out", "go in sub", "go in no/out", "go in out surplus"])
def test_a_usage_error_opens_nothing(bench, work, line):
    bench.add({"go": taking(SOURCE, TARGET | {"mode": "a"})})
    assert (typed(bench, line).exit_code, bench.reached, sorted(os.listdir())) == (2, [], ["in", "sub"])


@pytest.mark.parametrize(
    ("then", "code"),
    [
        (raising(ValueError("no")), 1),
        (raising(SystemExit(3)), 3),
        (raising(KeyboardInterrupt()), 130),
        (lambda ctx: ctx.fail("no"), 1),
        (lambda ctx: (1 / n for n in (1, 0)), 1),
    ],
)
def test_a_failure_drops_the_output_and_names_it(bench, work, then, code):
    bench.add({"go": writing(then)})
    for name in ("in", "out"):
        result = typed(bench, f"go {name}")
        assert (result.exit_code, result.stderr.count(f'"{name}" was not written')) == (code, 1)
    assert ((work / "in").read_text(), sorted(os.listdir())) == ("old", ["in", "sub"])


@pytest.mark.parametrize(("code", "text"), [(0, "new"), (4, "old")])
def test_sys_exit_decides(cli, work, code, text):
    suite = json.dumps({"handlers": "handlers", "commands": {"go": {"human_name": "Go", "signature": [TARGET]}}})
    run = cli(suite, f"def go(target):\n    with target: target.write('new')\n    raise SystemExit({code})")
    assert (run("go in").exit_code, (work / "in").read_text()) == (code, text)


def test_a_cancelled_run_replaces_nothing(bench, work):
    written = threading.Event()
    bench.add({"go": writing(lambda ctx: (written.set(), ctx.sleep(30)), **{"async": True})})
    run = bench.app.execute_line("/go in")
    assert written.wait(10) and run.cancel()
    bench.app.close()
    assert (work / "in").read_text() == "old"


def test_a_deferred_run_keeps_its_file_until_it_answers(bench, work):
    contexts = queue.Queue()
    bench.add({"go": writing(lambda ctx: (ctx.defer(), contexts.put(ctx)), **{"async": True})})
    run, ctx = bench.app.execute_line("/go in"), contexts.get(timeout=10)
    ctx.arguments["target"].write("er")
    assert (work / "in").read_text() == "old"
    ctx.set_return(1)
    bench.app.close()
    assert (run.result(), (work / "in").read_text()) == (1, "newer")


@posix_only
def test_a_handler_that_is_abandoned_leaves_no_draft(project, work):
    go = {"human_name": "Go", "signature": [TARGET], "async": True}
    handlers = "import time\ndef go(target):\n    print('started', flush=True)\n    time.sleep(30)"
    root = project(json.dumps({"handlers": "handlers", "commands": {"go": go}}), handlers)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*main_command(root), "go", "in"], **streams) as child:
        child.stdout.readline()
        while child.poll() is None:
            child.send_signal(signal.SIGTERM)
            threading.Event().wait(0.1)
    assert (work / "in").read_text() == "old"


def test_the_same_file_in_and_out(bench, work):
    bench.add({"go": taking(SOURCE, TARGET, does=copy)})
    assert (typed(bench, "go in in").exit_code, (work / "in").read_text()) == (0, "OLD")


@posix_only
def test_links_permissions_and_devices_stay(bench, work):
    bench.add({"go": writing()})
    (work / "link").symlink_to("in")
    (work / "in").chmod(0o751)
    (work / "usual").touch()
    assert [typed(bench, f"go {name}").exit_code for name in ("link", "out", os.devnull)] == [0, 0, 0]
    assert (work / "link").is_symlink() and (work / "in").read_text() == "new"
    assert stat.S_IMODE(os.stat("in").st_mode) == 0o751 and os.stat("out").st_mode == os.stat("usual").st_mode
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_stays(bench, work):
    bench.add({"go": writing()})
    os.chown("in", 1234, 1234)
    typed(bench, "go in")
    assert (os.stat("in").st_uid, os.stat("in").st_gid, (work / "in").read_text()) == (1234, 1234, "new")


def test_a_file_that_can_be_written_but_not_replaced(bench, work, monkeypatch):
    """Such as one that is mounted into a container."""
    bench.add({"go": writing()})
    monkeypatch.setattr(os, "replace", raising(OSError(16, "Device or resource busy")))
    assert (typed(bench, "go in").exit_code, (work / "in").read_text()) == (0, "new")


def test_an_option_of_the_application_is_opened_once_for_nested_runs(cli, work):
    suite = "{handlers: handlers, commands: {a: {human_name: A}, b: {human_name: B}}}"
    handlers = (
        "def a(ctx):\n    ctx.options['log'].write('a')\n    ctx.execute('b').result()\n"
        "def b(ctx): ctx.options['log'].write('b')"
    )
    run = cli(suite, handlers, "options: [{name: log, type: file, mode: w, optional: true}]")
    assert (run("a --log in").exit_code, (work / "in").read_text()) == (0, "ab")


@pytest.mark.parametrize(
    ("fields", "accepted", "refused"),
    [
        ({"if_exists": "file"}, ["in", "new"], ["sub"]),
        ({"if_exists": "directory"}, ["sub", "new"], ["in"]),
        ({"writable": True}, ["in", "sub", "sub/new"], ["no/new", "in/new"]),
        ({"exists": "file"}, ["in"], ["-"]),
        ({"exists": "file", "dash": True}, ["in", "-"], ["./-"]),
    ],
)
def test_the_fields_of_a_path(bench, work, fields, accepted, refused):
    bench.add({"go": taking({"name": "p", "type": "path", **fields})})
    assert [word for word in accepted + refused if typed(bench, f"go {word}").exit_code] == refused


PAIR = {"type": "tuple", "fields": [{"name": "n", "type": "integer"}, SOURCE]}
CONTAINERS = [
    ({"type": "file"}, lambda path: path),
    ({"type": "file", "mode": "w"}, lambda path: path),
    ({"type": "file", "mode": "a"}, lambda path: path),
    ({"type": "path", "dash": True}, lambda path: path),
    (PAIR, lambda path: {"n": 1, "source": path}),
    (PAIR, lambda path: json.dumps([1, path])),
    ({"type": "list", "items": PAIR}, lambda path: [json.dumps([1, path])]),
    ({"type": "list", "items": {"type": "list", "items": "file"}}, lambda path: [["in"], [path]]),
    ({"type": "mapping", "items": "path", "dash": True}, lambda path: {"a": path}),
    ({"type": "mapping", "items": "file", "mode": "a"}, lambda path: json.dumps({"a": path})),
    ({"type": "mapping", "items": {"type": "list", "items": PAIR}}, lambda path: {"a": [[1, path]]}),
]


@posix_only
@pytest.mark.parametrize(("fields", "holding"), CONTAINERS)
def test_a_model_stays_in_the_workspace(bench, work, monkeypatch, fields, holding):
    outside = work.parent / "outside"
    for name, target in {"door": outside, "key": outside / "key", "dangling": outside / "new"}.items():
        (work / name).symlink_to(target)
    monkeypatch.chdir(outside)
    box = bench.box(
        {"go": taking({"name": "p", **fields}, does=lambda ctx: "done")}, workspace=work, destructive="auto"
    )
    paths = ["../outside/key", str(outside / "key"), "door/key", "door/new", "key", "dangling", "-", "-/", os.devnull]
    assert [path for path in paths if not box.call("go", {"p": holding(path)}).is_error] == []
    assert Toolbox(bench.app).call("go", {"p": holding("in")}).is_error
    assert bench.reached == []
    assert box.call("go", {"p": holding("in")}).text == "done"
    assert (os.listdir(outside), (outside / "key").read_text()) == (["key"], "private")


def test_a_default_gives_a_model_no_standard_input(bench, work, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("the host's own input"))
    box = bench.box({"go": taking(SOURCE | {"default": "-"}, does=read)}, workspace=work)
    assert box.call("go").is_error and bench.reached == []
    assert "default" not in box.schemas("mcp")[0]["inputSchema"]["properties"]["source"]
    assert bench.app.execute("go").result() == "the host's own input"


@pytest.mark.parametrize("mode", ["w", "a"])
@pytest.mark.parametrize("answer", [False, True])
def test_nothing_is_created_or_truncated_before_approval(bench, work, mode, answer):
    seen = []

    def approve(command, arguments):
        seen.append((arguments["target"], sorted(os.listdir()), (work / "in").read_text()))
        return answer

    box = bench.box({"go": writing(signature=[TARGET | {"mode": mode}], **DESTROYS)}, workspace=work, approve=approve)
    assert [box.call("go", {"target": name}).is_error for name in ("in", "out")] == [not answer] * 2
    assert seen[0] == (work / "in", ["in", "sub"], "old") and seen[1][:2] == (work / "out", ["in", "sub"])
    assert ((work / "in").read_text() != "old", (work / "out").exists()) == (answer, answer)


def test_a_handler_that_returns_keeps_its_output_whatever_its_exit_code(bench, work):
    bench.add({"go": writing(lambda ctx: ctx.set_exit_code(1))})
    assert (typed(bench, "go in").exit_code, (work / "in").read_text()) == (1, "new")


@pytest.mark.parametrize("kind", ["file", "path"])
@pytest.mark.parametrize(("code", "text"), [(0, "new"), (1, "old")])
def test_an_input_is_replaced_only_on_exit_code_0(bench, work, kind, code, text):
    bench.add({"go": writing(lambda ctx: ctx.set_exit_code(code), signature=[SOURCE | {"type": kind}, TARGET])})
    result = typed(bench, "go ./sub/../in in")
    assert ((work / "in").read_text(), "was not written" in result.stderr) == (text, bool(code))


@pytest.mark.parametrize("mode", ["w", "wb", "a"])
@pytest.mark.parametrize(
    "looks",
    [id, repr, bool, csv.writer, lambda f: (f.name, f.mode, hasattr(f, "write")), lambda f: f.__enter__().close()],
)
def test_an_unused_output_is_left_as_it_was(bench, work, mode, looks):
    bench.add({"go": taking(TARGET | {"mode": mode}, does=lambda ctx: looks(ctx.arguments["target"]) and None)})
    assert [typed(bench, f"go {name}").exit_code for name in ("in", "out")] == [0, 0]
    assert ((work / "in").read_text(), sorted(os.listdir())) == ("old", ["in", "sub"])


def test_an_output_can_be_emptied_on_purpose(bench, work):
    bench.add({"go": taking(TARGET, does=lambda ctx: ctx.arguments["target"].writelines([]))})
    assert (typed(bench, "go in").exit_code, (work / "in").read_text()) == (0, "")


def test_a_file_passes_for_a_real_one_after_the_folder_changes(bench, work):
    def does(ctx):
        os.chdir("sub")
        source, target = ctx.arguments.values()
        assert isinstance(source, io.TextIOBase) and isinstance(target, io.BufferedIOBase)
        print(next(source).upper(), end="", file=(text := io.TextIOWrapper(target, "utf-8")))
        text.detach()

    bench.add({"go": taking(SOURCE, TARGET | {"mode": "wb"}, does=does)})
    assert (typed(bench, "go in out").stderr, (work / "out").read_text()) == ("", "OLD")


@pytest.mark.parametrize("opens", [False, True])
@pytest.mark.parametrize("name", ["in", "out"])
def test_an_output_that_is_written_by_its_name(bench, work, name, opens):
    def does(ctx):
        target = ctx.arguments["target"]
        shutil.copyfile("../outside/key", target.name if not opens or target.fileno() else None)

    bench.add({"go": taking(TARGET, does=does)})
    assert (typed(bench, f"go {name}").exit_code, (work / name).read_text()) == (0, "private")


def writer(project, body="target.write('new')", parameter=TARGET):
    go = {"human_name": "Go", "signature": [parameter]}
    suite = json.dumps({"handlers": "handlers", "commands": {"go": go}})
    return [*main_command(project(suite, f"def go({parameter['name']}):\n    {body}")), "go"]


@posix_only
@pytest.mark.parametrize(
    "words", ["/dev/stderr 2>> in", "/dev/stdout >> in", "/dev/fd/3 3>> in", "link 2>> in", "in 2>> in"]
)
def test_a_redirected_stream_is_appended_to(project, work, words):
    (work / "link").symlink_to("/dev/stderr")
    assert process(["sh", "-c", f'"$@" {words}', "sh", *writer(project)]).returncode == 0
    assert (work / "in").read_text() == "oldnew"


@posix_only
def test_many_files_are_open_one_at_a_time(project, work):
    body = "count = 0\n    for each in source:\n        with each: count += len(each.read())\n    return count"
    command = writer(project, body, SOURCE | {"type": "list", "items": "file"})
    assert process(["sh", "-c", 'ulimit -n 256; "$@"', "sh", *command, *["in"] * 1500]).stdout == "4500\n"


@posix_only
def test_both_names_of_a_hard_link_get_the_new_text(bench, work):
    bench.add({"go": writing()})
    os.link("in", "twin")
    assert (typed(bench, "go in").exit_code, (work / "twin").read_text(), os.stat("in").st_nlink) == (0, "new", 2)


def test_a_write_in_place_that_fails_names_a_whole_copy(bench, work, monkeypatch):
    bench.add({"go": writing()})
    monkeypatch.setattr(os, "replace", raising(OSError(16, "Device or resource busy")))
    monkeypatch.setattr(shutil, "copyfile", raising(OSError(28, "No space left on device")))
    result, (copy,) = typed(bench, "go in"), work.glob(".cmdloom-*")
    assert (result.exit_code, str(copy) in result.stderr, copy.read_text()) == (1, True, "new")
    copy.unlink()


@posix_only
@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("by_name", [False, True])
def test_the_handlers_permissions_stay(bench, work, linked, by_name):
    def restrict(ctx):
        target = ctx.arguments["target"]
        os.chmod(target.name if by_name else target.fileno(), 0o600)

    bench.add({"go": writing(restrict)})
    os.chmod("in", 0o644)
    if linked:
        os.link("in", "twin")
    assert (typed(bench, "go in").exit_code, stat.S_IMODE(os.stat("in").st_mode)) == (0, 0o600)


def test_a_scope_can_write_a_file_as_it_closes(cli, work):
    handlers = "import contextlib\n@contextlib.contextmanager\ndef opened(log):\n yield\n log.write('bye')\n"
    app = "{scope: 'handlers:opened', options: [{name: log, type: file, mode: w}]}"
    run = cli("{handlers: handlers, commands: {a: {human_name: A}}}", handlers + "def a(ctx): ctx.scope", app)
    assert (run("a --log in").exit_code, (work / "in").read_text()) == (0, "bye")


def test_a_file_that_changed_meanwhile_keeps_both_versions(bench, work):
    bench.add({"go": writing(lambda ctx: (work / "in").write_text("by name"))})
    result, (copy,) = typed(bench, "go in"), work.glob(".cmdloom-*")
    assert (result.exit_code, str(copy) in result.stderr) == (1, True)
    assert ((work / "in").read_text(), copy.read_text()) == ("by name", "new")
    copy.unlink()


def test_one_file_cannot_be_two_outputs(bench, work):
    bench.add({"go": taking(TARGET, TARGET | {"name": "other"}, does=lambda ctx: None)})
    lines = ("in ./in", "out sub/../out", "in out", f"{os.devnull} {os.devnull}")
    assert [typed(bench, f"go {line}").exit_code for line in lines] == [2, 2, 0, 0]


@pytest.mark.parametrize("order", [1, -1])
def test_an_input_cannot_be_appended_to(bench, work, order):
    bench.add({"go": taking(*[SOURCE, TARGET | {"mode": "a"}][::order], does=copy)})
    assert [typed(bench, f"go {line}").exit_code for line in ("in ./in", f"{os.devnull} {os.devnull}")] == [2, 0]
    assert (work / "in").read_text() == "old"


@posix_only
@pytest.mark.parametrize("words", ["in - >> in", "in /dev/stdout >> in", "- - < in >> in"])
def test_nor_through_a_standard_stream(project, work, words):
    go = {"human_name": "Go", "signature": [SOURCE, TARGET]}
    suite = json.dumps({"handlers": "handlers", "commands": {"go": go}})
    command = main_command(project(suite, "def go(source, target): target.write(source.read())"))
    assert process(["sh", "-c", f'"$@" go {words}', "sh", *command]).returncode == 2
    assert (work / "in").read_text() == "old"


@pytest.mark.parametrize("kind", ["file", "path"])
def test_an_input_that_changed_before_the_first_write_is_not_replaced(bench, work, kind):
    def does(ctx):
        (work / "other").write_text("theirs")
        os.replace("other", "in")
        ctx.arguments["target"].write("ours")

    bench.add({"go": taking(SOURCE | {"type": kind}, TARGET, does=does)})
    result, (copy,) = typed(bench, "go in in"), work.glob(".cmdloom-*")
    assert (result.exit_code, (work / "in").read_text(), copy.read_text()) == (1, "theirs", "ours")
    copy.unlink()
